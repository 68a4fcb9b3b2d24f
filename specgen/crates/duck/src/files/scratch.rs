//! Folders for work in progress, which only their owner can read and which no run leaves for long.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tempfile::TempDir;

const PREFIX: &str = ".specgen-";
/// How many random letters follow it.
const LETTERS: usize = 6;
/// A file whose lock shows that the folder around it is in use. The system frees it at any death.
pub const LOCK: &str = "lock";
/// When a folder that has no lock to tell by counts as left behind.
const SILENCE: Duration = Duration::from_secs(24 * 3600);

/// The folder of each [`Scratch`] that exists.
static LIVE: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

fn live() -> MutexGuard<'static, Vec<PathBuf>> {
    LIVE.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A hidden folder that is removed when it is dropped, when the command is interrupted, or else
/// when the next one is made beside it.
pub struct Scratch {
    work: PathBuf,
    _lock: File,
    folder: TempDir,
}

impl Scratch {
    pub fn new_in(parent: &Path) -> io::Result<Self> {
        sweep(parent);
        let mut all = live();
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let folder = builder.prefix(PREFIX).rand_bytes(LETTERS).tempdir_in(parent)?;
        // The file gets its name only once it is locked, so that no sweep finds it free.
        let unnamed = folder.path().join("new");
        let lock = File::create(&unnamed)?;
        if lock.try_lock().is_ok() {
            fs::rename(unnamed, folder.path().join(LOCK))?;
        }
        let work = folder.path().join("work");
        fs::create_dir(&work)?;
        all.push(folder.path().to_owned());
        Ok(Self { work, _lock: lock, folder })
    }

    pub fn path(&self) -> &Path {
        &self.work
    }

    /// From now on, SIGINT and SIGTERM remove these folders before they end the process.
    #[cfg(unix)]
    pub fn remove_on_signal() {
        use signal_hook::consts::{SIGINT, SIGTERM};
        let Ok(mut signals) = signal_hook::iterator::Signals::new([SIGINT, SIGTERM]) else {
            return;
        };
        std::thread::spawn(move || {
            for signal in &mut signals {
                let all = live();
                all.iter().for_each(|folder| drop(fs::remove_dir_all(folder)));
                let _ = signal_hook::low_level::emulate_default_handler(signal);
            }
        });
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        live().retain(|folder| folder != self.folder.path());
    }
}

/// Removes the folders that killed runs left in `parent`.
pub fn sweep(parent: &Path) {
    for entry in fs::read_dir(parent).into_iter().flatten().flatten() {
        let name = entry.file_name();
        let letters = name.to_str().and_then(|name| name.strip_prefix(PREFIX));
        let is_scratch = letters.is_some_and(|letters| letters.len() == LETTERS)
            && entry.file_type().is_ok_and(|kind| kind.is_dir());
        // Some file systems let a process take a lock that it already holds.
        let is_ours = || live().iter().any(|folder| folder.ends_with(&name));
        if is_scratch && !is_ours() && is_abandoned(&entry.path()) {
            let _ = fs::remove_dir_all(entry.path());
        }
    }
}

fn is_abandoned(folder: &Path) -> bool {
    let lock = folder.join(LOCK);
    if fs::symlink_metadata(&lock).is_ok_and(|found| found.is_file()) {
        return File::options().write(true).open(lock).is_ok_and(|lock| lock.try_lock().is_ok());
    }
    is_silent(folder)
}

/// Whether nothing at or below `path` has changed for a long time.
fn is_silent(path: &Path) -> bool {
    let Ok(found) = fs::symlink_metadata(path) else { return false };
    let age = found.modified().ok().and_then(|time| time.elapsed().ok());
    let below = found.is_dir().then(|| fs::read_dir(path)).into_iter().flatten().flatten();
    age.is_some_and(|age| age > SILENCE) && below.flatten().all(|entry| is_silent(&entry.path()))
}
