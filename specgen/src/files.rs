//! Writes that leave the old file whole if they fail.

use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::{fs, io};

use tempfile::TempDir;

use crate::error::{Error, Result};

/// The path of each [`Scratch`] that exists.
static SCRATCH: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

fn scratch() -> MutexGuard<'static, Vec<PathBuf>> {
    SCRATCH.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A hidden folder that is removed when it is dropped, or when the command is interrupted.
pub struct Scratch(TempDir);

impl Scratch {
    pub fn new_in(parent: &Path) -> io::Result<Self> {
        let mut all = scratch();
        let folder = tempfile::Builder::new().prefix(".specgen-").tempdir_in(parent)?;
        all.push(folder.path().to_owned());
        Ok(Self(folder))
    }

    pub fn path(&self) -> &Path {
        self.0.path()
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
                let all = scratch();
                all.iter().for_each(|folder| drop(fs::remove_dir_all(folder)));
                let _ = signal_hook::low_level::emulate_default_handler(signal);
            }
        });
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        scratch().retain(|folder| folder != self.path());
    }
}

pub fn unwritable(path: &Path, cause: impl Display) -> Error {
    Error::io(format!("cannot write {}: {cause}", path.display()))
}

/// Has `write` make a draft with the same name, which then takes the place of `path`.
pub fn replace<E: From<Error>>(
    path: &Path,
    write: impl FnOnce(&Path) -> Result<(), E>,
) -> Result<(), E> {
    let failed = |cause: io::Error| unwritable(path, cause);
    let old = fs::metadata(path).ok();
    match &old {
        Some(old) if old.is_dir() => return Err(unwritable(path, "it is a folder").into()),
        // A device or a pipe must stay what it is.
        Some(old) if !old.is_file() => return write(path),
        _ => {}
    }
    let target = fs::canonicalize(path).or_else(|_| std::path::absolute(path)).map_err(failed)?;
    let (Some(folder), Some(name)) = (target.parent(), path.file_name()) else {
        return Err(unwritable(path, "it names no file").into());
    };
    let work = Scratch::new_in(folder).map_err(|cause| unwritable(path, cause.kind()))?;
    let draft = work.path().join(name);
    write(&draft)?;
    if let Some(old) = old {
        fs::set_permissions(&draft, old.permissions()).map_err(failed)?;
    }
    Ok(fs::rename(draft, target).map_err(failed)?)
}

/// Writes `contents`, unless the file already has them.
pub fn update(path: &Path, contents: &[u8]) -> Result<()> {
    if path.is_file() && fs::read(path).is_ok_and(|old| old == contents) {
        return Ok(());
    }
    replace(path, |draft| fs::write(draft, contents).map_err(|cause| unwritable(path, cause)))
}
