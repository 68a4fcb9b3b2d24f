//! Downloads DuckDB's own prebuilt library.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, SystemTime};

use sha2::{Digest, Sha256};

pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

pub const VERSION: &str = "2.0.0";
const NPM_REVISION: &str = "r.1";
const RELEASES: &str = "https://github.com/duckdb/duckdb/releases/download";

pub struct Platform {
    /// The library's file name.
    pub file: &'static str,
    /// The name in npm's package, and the package's SHA-256.
    npm: (&'static str, &'static str),
    /// The name in the release archive.
    release: &'static str,
}

impl Platform {
    pub fn of(target: &str) -> Option<Self> {
        let (linux, mac, windows) = ("libduckdb.so", "libduckdb.dylib", "duckdb.dll");
        let new = |file, npm, hash, release| Self { file, npm: (npm, hash), release };
        Some(match target {
            "x86_64-unknown-linux-gnu" => new(
                linux,
                "linux-x64",
                "2f9b6e86ad150db10be37ba9488840ef80d13e5bc19cc9c38a67f0969ef3e556",
                "linux-amd64",
            ),
            "aarch64-unknown-linux-gnu" => new(
                linux,
                "linux-arm64",
                "7beb1a3497a24a5ae4de0fbd530d369ef32c557e64fef2ccf332ae4e1308a2d5",
                "linux-arm64",
            ),
            "x86_64-unknown-linux-musl" | "x86_64-alpine-linux-musl" => new(
                linux,
                "linux-x64-musl",
                "ff63bc995d90ebe6b8301539aa53128ce13e3ddd7fc3b743d09ed0b4c2333e00",
                "linux-amd64-musl",
            ),
            "aarch64-unknown-linux-musl" | "aarch64-alpine-linux-musl" => new(
                linux,
                "linux-arm64-musl",
                "6a708e5be8bd0ca4fd82f6f0c974477cfabab882a49571f8e7f4ba8fc47e0be4",
                "linux-arm64-musl",
            ),
            "x86_64-apple-darwin" => new(
                mac,
                "darwin-x64",
                "ecbc922062aaea4150916e35d242553aa5dcfe22f9009867b27b9c7303bdabec",
                "osx-universal",
            ),
            "aarch64-apple-darwin" => new(
                mac,
                "darwin-arm64",
                "8a9423d21189b73bdff0436eebbf42aeaa2ae6b13fc97c0d9ca293e27ba06877",
                "osx-universal",
            ),
            "x86_64-pc-windows-msvc" => new(
                windows,
                "win32-x64",
                "f45d48aeebc436a3cbe65ea3783d31959274b1f6d825263c43a819f2f9bd6324",
                "windows-amd64",
            ),
            "aarch64-pc-windows-msvc" => new(
                windows,
                "win32-arm64",
                "2ade73a7620499ffd490f596d007967429816169d96472494c7350af468d069f",
                "windows-arm64",
            ),
            _ => return None,
        })
    }

    /// Puts the library in `folder`, unless it is there. `mirror` replaces both npm and GitHub.
    ///
    /// The file appears whole or not at all, so builds may run this side by side.
    pub fn install(&self, folder: &Path, mirror: Option<&str>) -> Result<()> {
        if folder.join(self.file).is_file() {
            return Ok(());
        }
        fs::create_dir_all(folder)?;
        let work = tempfile::tempdir_in(folder)?;
        let archive = match mirror {
            Some(mirror) => self.download(mirror, work.path())?,
            None if run(Command::new("npm").arg("--version")).is_ok() => {
                pack(self.npm.0, self.npm.1, work.path())?
            }
            None => self.download(&format!("{RELEASES}/v{VERSION}"), work.path())?,
        };
        self.unpack(&archive, work.path())?;
        fs::rename(work.path().join(self.file), folder.join(self.file))
            .map_err(|cause| format!("cannot take {} from the archive: {cause}", self.file).into())
    }

    fn download(&self, releases: &str, work: &Path) -> Result<PathBuf> {
        let name = format!("duckdb-shared-libs-{}.tar.gz", self.release);
        let url = format!("{}/{name}", releases.trim_end_matches('/'));
        let flags = ["--fail", "--silent", "--show-error", "--location", "--connect-timeout", "20"];
        let mut curl = Command::new("curl");
        curl.args(flags).args(["--speed-time", "60", "--output", &name, "--url", &url]);
        run(curl.current_dir(work)).map_err(|cause| format!("{url}: {cause}"))?;
        Ok(work.join(name))
    }

    fn unpack(&self, archive: &Path, work: &Path) -> Result<()> {
        let mut archive = tar::Archive::new(flate2::read::GzDecoder::new(File::open(archive)?));
        for entry in archive.entries()? {
            let mut entry = entry?;
            if entry.path()?.ends_with(self.file) {
                let mut file = File::create(work.join(self.file))?;
                std::io::copy(&mut entry, &mut file)?;
                // Cargo would take a file newer than this run for a change, and build again.
                file.set_modified(SystemTime::UNIX_EPOCH + Duration::from_secs(1 << 30))?;
                file.sync_all()?;
            }
        }
        Ok(())
    }
}

fn pack(name: &str, hash: &str, work: &Path) -> Result<PathBuf> {
    let package = format!("@duckdb/node-bindings-{name}@{VERSION}-{NPM_REVISION}");
    run(Command::new("npm").args(["pack", "--ignore-scripts", &package]).current_dir(work))?;
    let archive = work.join(format!("duckdb-node-bindings-{name}-{VERSION}-{NPM_REVISION}.tgz"));
    let digest = Sha256::digest(fs::read(&archive)?);
    let found: String = digest.iter().map(|byte| format!("{byte:02x}")).collect();
    if found != hash {
        return Err(format!("{package} has the SHA-256 {found}, and not {hash}").into());
    }
    Ok(archive)
}

fn run(command: &mut Command) -> Result<()> {
    let program = command.get_program().display().to_string();
    let output = command.output().map_err(|cause| format!("cannot run {program}: {cause}"))?;
    if !output.status.success() {
        let said = String::from_utf8_lossy(&output.stderr);
        return Err(format!("{program} failed: {}", said.trim()).into());
    }
    Ok(())
}
