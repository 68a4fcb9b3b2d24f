//! The functions that open a pack for C.

use core::ffi::{CStr, c_char};
use core::ptr;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use super::import::bytes;
use crate::__shell::data::Open;

/// Defines them, under the names given.
#[doc(hidden)]
#[macro_export]
macro_rules! __specgen_c_pack {
    ($data:ty: $open:ident $from_bytes:ident $free:ident $fingerprint:ident) => {
        use ::core::ffi::c_char;
        use $crate::__shell::c::pack::{Message, Pack};

        #[unsafe(no_mangle)]
        unsafe extern "C" fn $open(
            path: *const c_char,
            error: *mut c_char,
            error_size: usize,
        ) -> Option<Box<Pack<$data>>> {
            // SAFETY: the header asks of the caller what these do.
            unsafe { Pack::open(path, Message::new(error, error_size)) }
        }

        #[unsafe(no_mangle)]
        unsafe extern "C" fn $from_bytes(
            bytes: *const u8,
            len: usize,
            error: *mut c_char,
            error_size: usize,
        ) -> Option<Box<Pack<$data>>> {
            // SAFETY: the header asks of the caller what these do.
            unsafe { Pack::from_bytes(bytes, len, Message::new(error, error_size)) }
        }

        #[unsafe(no_mangle)]
        extern "C" fn $free(_data: Option<Box<Pack<$data>>>) {}

        #[unsafe(no_mangle)]
        extern "C" fn $fingerprint(data: Option<&Pack<$data>>) -> *const c_char {
            data.map_or(c"".as_ptr(), Pack::fingerprint)
        }
    };
}

pub use __specgen_c_pack as functions;

/// What C knows as the data.
pub struct Pack<D> {
    data: D,
    /// It ends with a NUL.
    fingerprint: String,
}

impl<D: Open> Pack<D> {
    /// Opens a file.
    ///
    /// # Safety
    ///
    /// Unless it is null, `path` points to text that ends with a NUL.
    pub unsafe fn open(path: *const c_char, message: Message) -> Option<Box<Self>> {
        Self::new(message, || {
            if path.is_null() {
                return Err("the path is a null pointer".to_owned());
            }
            // SAFETY: the caller promises it.
            let path = as_path(unsafe { CStr::from_ptr(path) }).ok_or("the path is not UTF-8")?;
            D::open(path).map_err(|error| error.to_string())
        })
    }

    /// Copies a pack.
    ///
    /// # Safety
    ///
    /// Unless it is null, `start` points to `len` bytes.
    pub unsafe fn from_bytes(start: *const u8, len: usize, message: Message) -> Option<Box<Self>> {
        Self::new(message, || {
            // SAFETY: the caller promises the bytes.
            let bytes = unsafe { bytes(start, len) }.map_err(|failure| failure.cause)?;
            D::from_bytes(bytes).map_err(|error| error.to_string())
        })
    }

    fn new(message: Message, open: impl FnOnce() -> Result<D, String>) -> Option<Box<Self>> {
        let data = message.unless(open)?;
        Some(Box::new(Self { fingerprint: format!("{}\0", data.fingerprint()), data }))
    }

    /// The generated `Data`.
    pub fn data(&self) -> &D {
        &self.data
    }

    /// It lasts as long as the pack.
    pub fn fingerprint(&self) -> *const c_char {
        self.fingerprint.as_ptr().cast()
    }
}

#[cfg(unix)]
#[allow(clippy::unnecessary_wraps, reason = "elsewhere not all bytes are a path")]
fn as_path(text: &CStr) -> Option<&Path> {
    use std::os::unix::ffi::OsStrExt;
    Some(std::ffi::OsStr::from_bytes(text.to_bytes()).as_ref())
}

#[cfg(not(unix))]
fn as_path(text: &CStr) -> Option<&Path> {
    text.to_str().ok().map(Path::new)
}

/// The caller's room for why a pack or a state did not open.
pub struct Message {
    start: *mut u8,
    size: usize,
}

impl Message {
    /// Nothing is written until there is an error.
    ///
    /// # Safety
    ///
    /// Unless it is null, `start` points to room for `size` bytes for as long as this lasts.
    pub unsafe fn new(start: *mut c_char, size: usize) -> Self {
        Self { start: start.cast(), size: if start.is_null() { 0 } else { size } }
    }

    /// Gives what `open` does, or else says why it failed.
    pub(super) fn unless<T>(self, open: impl FnOnce() -> Result<T, String>) -> Option<T> {
        let opened = catch_unwind(AssertUnwindSafe(open));
        let opened = opened.unwrap_or_else(|_| Err("a fault of specgen's".to_owned()));
        opened.map_err(|cause| self.set(&cause)).ok()
    }

    fn set(self, text: &str) {
        let Some(room) = self.size.checked_sub(1) else { return };
        let len = (0..=room.min(text.len())).rfind(|&len| text.is_char_boundary(len)).unwrap_or(0);
        // SAFETY: `len` is less than the size that `new` was promised, and the text is our own.
        unsafe {
            ptr::copy_nonoverlapping(text.as_ptr(), self.start, len);
            self.start.add(len).write(0);
        }
    }
}
