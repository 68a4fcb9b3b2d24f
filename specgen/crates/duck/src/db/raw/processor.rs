//! Whether this processor can run DuckDB's prebuilt library, which does not ask before it dies.

use std::fs;
use std::path::Path;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use sha2::{Digest, Sha256};
use specgen_ir::error::{Error, Result};

/// For x86-64 Linux and Windows it is compiled for the level v3. The others need nothing special.
fn missing_features() -> Vec<&'static str> {
    #[cfg(all(target_arch = "x86_64", not(target_os = "macos")))]
    {
        macro_rules! missing {
            ($($name:tt)+) => {
                [$((!is_x86_feature_detected!($name)).then_some($name)),+]
            };
        }
        missing!("avx" "avx2" "bmi1" "bmi2" "f16c" "fma" "lzcnt" "movbe")
            .into_iter()
            .flatten()
            .collect()
    }
    #[cfg(not(all(target_arch = "x86_64", not(target_os = "macos"))))]
    Vec::new()
}

pub(super) fn check(library: &Path) -> Result<()> {
    static HAS_PASSED: AtomicBool = AtomicBool::new(false);
    if !HAS_PASSED.load(Relaxed) {
        check_for(&missing_features(), library, env!("SPECGEN_DUCKDB_SHA256"))?;
        HAS_PASSED.store(true, Relaxed);
    }
    Ok(())
}

/// Any library but the one whose hash is `prebuilt` may have been compiled for this processor.
fn check_for(missing: &[&str], library: &Path, prebuilt: &str) -> Result<()> {
    let is_prebuilt = |bytes: Vec<u8>| {
        let hash: String = Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect();
        hash == prebuilt
    };
    if missing.is_empty() || !fs::read(library).is_ok_and(is_prebuilt) {
        return Ok(());
    }
    let missing = missing.join(", ");
    Err(Error::io(format!(
        "DuckDB's prebuilt library needs an x86-64-v3 processor, and this one lacks {missing}"
    ))
    .help("in a virtual machine, pass the host's processor through")
    .help("or set DUCKDB_LIB_DIR to a DuckDB that was compiled here, or use the `bundled` feature")
    .help("the code that specgen emits has no such need, so it can be made on another machine"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_old_processor_is_refused_the_prebuilt_library_alone() {
        let empty = "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855";
        let library = tempfile::NamedTempFile::new().unwrap();
        let error = check_for(&["avx2", "fma"], library.path(), empty).unwrap_err();
        assert!(error.message().ends_with("lacks avx2, fma"));
        check_for(&[], library.path(), empty).unwrap();
        fs::write(&library, "compiled here").unwrap();
        check_for(&["avx2"], library.path(), empty).unwrap();
    }
}
