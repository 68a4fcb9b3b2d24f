//! The wheel of a module and its stubs.

use std::env::consts::{ARCH, OS};
use std::fs;
use std::io::{Cursor, Write};
use std::path::Path;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use sha2::{Digest, Sha256};
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use crate::error::{Error, Result};
use crate::files::unwritable;
use crate::host::Product;

/// The stable ABI that the runtime asks of PyO3.
const ABI: &str = "cp310-abi3";

/// Its version ends in a hash of the module, so that pip installs a refit over the last one.
pub fn wheel(name: &str, (file, module): &Product, stubs: &[u8]) -> Result<Product> {
    let hash = crate::cache::hex(Sha256::new_with_prefix(module));
    // With a letter in front, the hash is never read as a number.
    let version = format!("0+h{}", &hash[..12]);
    let (project, tag) = (project(name), format!("{ABI}-{}", platform()));
    let info = format!("{project}-{version}.dist-info");
    let metadata = format!(
        "Metadata-Version: 2.1\nName: {project}\nVersion: {version}\n\
         Summary: A query that specgen compiled\nRequires-Python: >=3.10\n"
    );
    let about =
        format!("Wheel-Version: 1.0\nGenerator: specgen\nRoot-Is-Purelib: false\nTag: {tag}\n");
    let mut files = vec![
        (file.clone(), &module[..]),
        // Type checkers look for an installed module's stubs only in a package.
        (format!("{name}-stubs/__init__.pyi"), stubs),
        (format!("{info}/METADATA"), metadata.as_bytes()),
        (format!("{info}/WHEEL"), about.as_bytes()),
    ];
    let line = |(path, contents): &(String, &[u8])| {
        let hash = URL_SAFE_NO_PAD.encode(Sha256::digest(contents));
        format!("{path},sha256={hash},{}\n", contents.len())
    };
    let record = files.iter().map(line).collect::<String>() + &format!("{info}/RECORD,,\n");
    files.push((format!("{info}/RECORD"), record.as_bytes()));
    let archive =
        zip(&files).map_err(|cause| Error::io(format!("cannot pack the wheel: {cause}")))?;
    Ok((format!("{project}-{version}-{tag}.whl"), archive))
}

/// Removes the module's wheels from earlier builds, which `pip install DIR/*.whl` would trip on.
pub fn remove_others(folder: &Path, name: &str, kept: &[String]) -> Result<()> {
    let (start, end) = (format!("{}-0+h", project(name)), format!("-{ABI}-{}.whl", platform()));
    for entry in fs::read_dir(folder).map_err(|cause| unwritable(folder, cause))?.flatten() {
        let file = entry.file_name().to_string_lossy().into_owned();
        if file.starts_with(&start) && file.ends_with(&end) && !kept.contains(&file) {
            fs::remove_file(entry.path()).map_err(|cause| unwritable(&entry.path(), cause))?;
        }
    }
    Ok(())
}

/// The module's name as a wheel's file name must spell it.
fn project(name: &str) -> String {
    let words: Vec<_> = name.split('_').filter(|word| !word.is_empty()).collect();
    words.join("_").to_ascii_lowercase()
}

/// With the oldest macOS that Rust builds for.
fn platform() -> String {
    match (OS, ARCH) {
        ("macos", "aarch64") => "macosx_11_0_arm64".to_owned(),
        ("macos", _) => "macosx_10_12_x86_64".to_owned(),
        ("windows", "aarch64") => "win_arm64".to_owned(),
        ("windows", _) => "win_amd64".to_owned(),
        _ => format!("{OS}_{ARCH}"),
    }
}

fn zip(files: &[(String, &[u8])]) -> zip::result::ZipResult<Vec<u8>> {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    for (path, contents) in files {
        archive.start_file(path, SimpleFileOptions::default())?;
        archive.write_all(contents)?;
    }
    Ok(archive.finish()?.into_inner())
}
