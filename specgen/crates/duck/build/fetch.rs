//! Downloads DuckDB's own prebuilt library, and checks it.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, SystemTime};

use sha2::{Digest, Sha256};

use super::platform::{Platform, Route};

pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Far more bytes than any archive or library has, so that a bad mirror cannot fill the disk.
const MOST_BYTES: u64 = 1 << 29;

/// Beside the library, the note that it had the right hash. Hashing it takes a build script seconds.
const RECEIPT: &str = "checked";

/// The first of `folders` that holds the right library, or else the first that it can be put in.
///
/// The file appears whole or not at all, so builds may run this side by side.
pub fn install(platform: &Platform, folders: &[PathBuf], routes: &[Route]) -> Result<PathBuf> {
    if let Some(folder) = folders.iter().find(|folder| is_installed(platform, folder)) {
        return Ok(folder.clone());
    }
    let is_writable = |folder: &&PathBuf| {
        fs::create_dir_all(folder).is_ok() && tempfile::tempfile_in(folder).is_ok()
    };
    let folder = folders.iter().find(is_writable);
    let folder = folder.ok_or_else(|| format!("none of {folders:?} can be written"))?;
    let mut failures = String::from("each way to fetch it failed");
    for route in routes {
        match fetch(platform, route, folder) {
            Ok(()) => return Ok(folder.clone()),
            Err(cause) => failures += &format!("\n  {}: {cause}", shown(route)),
        }
    }
    Err(failures.into())
}

fn is_installed(platform: &Platform, folder: &Path) -> bool {
    let library = folder.join(platform.file);
    let Ok(expected) = receipt(platform, &library) else { return false };
    if fs::read_to_string(folder.join(RECEIPT)).is_ok_and(|found| found == expected) {
        return true;
    }
    let is_right = check(platform, &library).is_ok();
    if is_right {
        let _ = fs::write(folder.join(RECEIPT), expected);
    }
    is_right
}

fn receipt(platform: &Platform, library: &Path) -> Result<String> {
    let found = fs::metadata(library)?;
    let modified = found.modified()?.duration_since(SystemTime::UNIX_EPOCH)?;
    Ok(format!("{} {} {}\n", platform.hash, found.len(), modified.as_nanos()))
}

fn check(platform: &Platform, library: &Path) -> Result<()> {
    let digest = Sha256::digest(fs::read(library)?);
    let found: String = digest.iter().map(|byte| format!("{byte:02x}")).collect();
    if found != platform.hash {
        let Platform { file, hash, .. } = platform;
        return Err(format!("its {file} has the SHA-256 {found}, and not {hash}").into());
    }
    Ok(())
}

fn fetch(platform: &Platform, route: &Route, folder: &Path) -> Result<()> {
    let work = tempfile::tempdir_in(folder)?;
    let archive = download(route, work.path())?;
    let library = work.path().join(platform.file);
    unpack(&archive, platform.file, &library)?;
    check(platform, &library)?;
    let receipt = receipt(platform, &library)?;
    // Windows will not replace a library that another build has just installed and loaded.
    match fs::rename(library, folder.join(platform.file)) {
        Ok(()) => Ok(fs::write(folder.join(RECEIPT), receipt)?),
        Err(_) if is_installed(platform, folder) => Ok(()),
        Err(cause) => Err(cause.into()),
    }
}

fn download(route: &Route, work: &Path) -> Result<PathBuf> {
    let mut command = match route {
        Route::Npm { program, package } => {
            let mut npm = Command::new(program);
            npm.args(["pack", "--ignore-scripts", package]);
            npm
        }
        Route::Curl(url) => {
            let mut curl = Command::new("curl");
            curl.args(["--fail", "--silent", "--show-error", "--location", "--globoff"]);
            curl.args(["--connect-timeout", "20", "--speed-time", "60"]);
            curl.args(["--max-filesize", &MOST_BYTES.to_string()]);
            curl.args(["--output", "archive.tgz", "--url", url]);
            curl
        }
    };
    let program = command.get_program().display().to_string();
    let output = command.current_dir(work).output();
    let output = output.map_err(|cause| format!("cannot run {program}: {cause}"))?;
    if !output.status.success() {
        let said = String::from_utf8_lossy(&output.stderr);
        return Err(format!("{program} failed: {}", said.trim().replace('\n', "\n    ")).into());
    }
    let mut files = fs::read_dir(work)?.flatten().map(|entry| entry.path());
    let archive = files.find(|path| path.extension().is_some_and(|end| end == "tgz"));
    archive.ok_or_else(|| format!("{program} gave no archive").into())
}

fn unpack(archive: &Path, name: &str, library: &Path) -> Result<()> {
    let bytes = flate2::read::GzDecoder::new(File::open(archive)?).take(MOST_BYTES);
    for entry in tar::Archive::new(bytes).entries()? {
        let mut entry = entry?;
        if entry.path()?.ends_with(name) {
            let mut file = File::create(library)?;
            std::io::copy(&mut entry, &mut file)?;
            // Cargo would take a file newer than this run for a change, and build again.
            file.set_modified(SystemTime::UNIX_EPOCH + Duration::from_secs(1 << 30))?;
            return Ok(file.sync_all()?);
        }
    }
    Err(format!("the archive holds no {name}").into())
}

/// Without the password that an address may hold, since the text goes into build logs.
fn shown(route: &Route) -> String {
    match route {
        Route::Npm { package, .. } => package.clone(),
        Route::Curl(url) => {
            let host = url.find("//").map_or(0, |at| at + 2);
            let login = url[host..].split('/').next().and_then(|it| it.rfind('@'));
            [&url[..host], &url[host + login.map_or(0, |at| at + 1)..]].concat()
        }
    }
}
