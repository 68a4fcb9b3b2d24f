//! The wheel of a module and its stubs.

use std::fs;
use std::io::{Cursor, Write};
use std::path::Path;
use std::time::UNIX_EPOCH;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use sha2::{Digest, Sha256};
use specgen_duck::files::unwritable;
use specgen_ir::error::{Error, Result};
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use super::tag;
use crate::host::Platform;
use crate::host::shell::Product;

/// The stable ABI that the runtime asks of PyO3.
const ABI: &str = "cp310-abi3";

/// Its version grows with each build, even one that goes back to earlier data, so that pip takes
/// the last for the upgrade. It ends in a hash of the module.
pub fn wheel(
    name: &str,
    (file, module): &Product,
    stubs: &[u8],
    platform: Platform,
    folder: &Path,
) -> Result<Product> {
    let hash = specgen_duck::digest::hex(Sha256::new_with_prefix(module));
    // With a letter in front, the hash is never read as a number.
    let version = format!("1.{}+h{}", next_build(folder, name), &hash[..12]);
    let (project, tag) = (project(name), format!("{ABI}-{}", tag::of(platform, module)));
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
pub fn remove_others(folder: &Path, name: &str, platform: Platform, kept: &[String]) -> Result<()> {
    for Found { file, tag, .. } in found(folder, name) {
        if tag::is_for(platform, &tag) && !kept.contains(&file) {
            let path = folder.join(file);
            fs::remove_file(&path).map_err(|cause| unwritable(&path, cause))?;
        }
    }
    Ok(())
}

/// A wheel that specgen wrote.
struct Found {
    file: String,
    /// The number of its build. The first release of specgen gave none, which counts as 0.
    build: u128,
    tag: String,
}

fn found(folder: &Path, name: &str) -> Vec<Found> {
    let (start, abi) = (format!("{}-", project(name)), format!("-{ABI}-"));
    let parse = |entry: fs::DirEntry| {
        let file = entry.file_name().into_string().ok()?;
        let (version, tag) = file.strip_prefix(&start)?.strip_suffix(".whl")?.split_once(&abi)?;
        let build = match version.split_once("+h")?.0 {
            "0" => 0,
            release => release.strip_prefix("1.")?.parse::<u64>().ok()?.into(),
        };
        Some(Found { build, tag: tag.to_owned(), file })
    };
    fs::read_dir(folder).into_iter().flatten().flatten().filter_map(parse).collect()
}

/// The microseconds since 1970, or more if a wheel in `folder` came from a clock that was ahead.
fn next_build(folder: &Path, name: &str) -> u128 {
    let now = UNIX_EPOCH.elapsed().unwrap_or_default().as_micros();
    found(folder, name).iter().map(|earlier| earlier.build + 1).fold(now, u128::max)
}

/// The module's name as a wheel's file name must spell it.
fn project(name: &str) -> String {
    let words: Vec<_> = name.split('_').filter(|word| !word.is_empty()).collect();
    words.join("_").to_ascii_lowercase()
}

fn zip(files: &[(String, &[u8])]) -> zip::result::ZipResult<Vec<u8>> {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    for (path, contents) in files {
        archive.start_file(path, SimpleFileOptions::default())?;
        archive.write_all(contents)?;
    }
    Ok(archive.finish()?.into_inner())
}
