//! Writes that leave the old file whole if they fail.

mod scratch;

use std::fmt::Display;
use std::path::Path;
use std::{fs, io};

use specgen_ir::error::{Error, Result};

pub use self::scratch::{LOCK, Scratch};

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
        fs::canonicalize(path).iter().filter_map(|real| real.parent()).for_each(scratch::sweep);
        return Ok(());
    }
    replace(path, |draft| fs::write(draft, contents).map_err(|cause| unwritable(path, cause)))
}
