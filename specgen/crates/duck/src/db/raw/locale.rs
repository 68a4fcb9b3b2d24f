//! Lets DuckDB's library share a process with rustc, as it does in the macro.
//!
//! rustc's LLVM exports a copy of the C++ library, and DuckDB names the constructor of a string stream
//! without a version. So a stream is made by LLVM's copy, which does not count a use of its classic
//! locale, and is destroyed by the system's, which takes one off. The third would free that locale.

use std::sync::atomic::AtomicI32;
use std::sync::atomic::Ordering::Relaxed;

/// Gives the classic locale of the process's own C++ library, if it has one, more uses than any
/// build could take off.
pub fn pin_classic() {
    type Classic = unsafe extern "C" fn() -> *const *const AtomicI32;
    let process = libloading::os::unix::Library::this();
    // SAFETY: this is `std::locale::classic()`. By libstdc++'s stable ABI, a locale is a pointer to
    // an object that starts with its atomic count of uses, and the classic one is never freed.
    unsafe {
        if let Ok(classic) = process.get::<Classic>("_ZNSt6locale7classicEv") {
            (**classic()).store(i32::MAX / 2, Relaxed);
        }
    }
}
