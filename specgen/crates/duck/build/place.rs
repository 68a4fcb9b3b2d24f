//! Where the library is kept.

use std::path::{Path, PathBuf};

/// The folders that may hold it, the best first. An installed CLI goes on loading it from there, so
/// the user's cache will not do, and `out` only if nothing else can be written.
pub fn folders(lasting: [Option<PathBuf>; 2], out: &Path, name: &str) -> Vec<PathBuf> {
    // `cargo install` builds in a folder of such a name, and then deletes it.
    let is_doomed = out.iter().any(|part| part.to_string_lossy().starts_with("cargo-install"));
    let lasting = lasting.into_iter().flatten().map(|home| home.join("specgen"));
    lasting.chain((!is_doomed).then(|| out.to_owned())).map(|home| home.join(name)).collect()
}
