//! This crate's own files, so that an installed specgen can build a query far from any checkout.

use std::path::{Path, PathBuf};

use include_dir::{Dir, include_dir};

static SOURCE: Dir = include_dir!("$CARGO_MANIFEST_DIR/src");

/// Each file's path in the crate, and its contents.
pub fn files() -> Vec<(PathBuf, &'static [u8])> {
    let mut files = vec![("Cargo.toml".into(), include_bytes!("../Cargo.toml").as_slice())];
    let mut folders = vec![&SOURCE];
    while let Some(folder) = folders.pop() {
        folders.extend(folder.dirs());
        files.extend(
            folder.files().map(|file| (Path::new("src").join(file.path()), file.contents())),
        );
    }
    files
}
