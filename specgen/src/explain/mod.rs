//! Tells a person about a query, a pack, or what changed between two packs.

mod change;
mod pack;
mod query;
mod report;

use std::fs::File;
use std::io::Read;
use std::path::Path;

use specgen_duck::statics::unreadable;
use specgen_ir::error::Result;
use specgen_runtime::__v1::pack::{MAGIC, read_file};

pub use self::query::explain;

pub fn is_pack(path: &Path) -> bool {
    let mut start = [0; MAGIC.len()];
    let is_read =
        path.is_file() && File::open(path).and_then(|mut it| it.read_exact(&mut start)).is_ok();
    (is_read && start == *MAGIC) || path.extension().is_some_and(|end| end == "pack")
}

/// What a pack holds, or else how a later one differs from it.
pub fn packs(path: &Path, later: Option<&Path>) -> Result<String> {
    let read = |path: &Path| read_file(path).map_err(|cause| unreadable(path, cause));
    let bytes = read(path)?;
    pack::with(bytes.as_ref(), path.display(), |old| match later {
        None => Ok(pack::describe(old, bytes.as_ref().len())),
        Some(later) => {
            pack::with(read(later)?.as_ref(), later.display(), |new| change::describe(old, new))
        }
    })?
}
