//! Has cargo build the calling crate again when what a query read has changed.
//!
//! rustc lists each file that a crate includes, as a Makefile does, and cargo compares the time of
//! each path in that list.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use proc_macro2::TokenStream;
use quote::quote;

/// Items that put each of these files and folders in the list.
pub fn items(read: &[PathBuf]) -> TokenStream {
    let files = read.iter().filter_map(|path| match path.is_dir() {
        true => stand_in(path).ok()?.into_os_string().into_string().ok(),
        false => path.to_str().map(str::to_owned),
    });
    quote!(#(const _: &[u8] = ::core::include_bytes!(#files);)*)
}

/// An empty file that stands for a folder, whose time changes when a file is added to it.
///
/// Only a file can be included. But a tab separates paths in the list, so this file's path is
/// `EMPTY <tab> FOLDER <tab> EMPTY`. Where no name may hold a tab, the folder goes unwatched.
fn stand_in(folder: &Path) -> io::Result<PathBuf> {
    let empty = Path::new(env!("OUT_DIR")).join("empty");
    let folder = fs::canonicalize(folder)?;
    let path = PathBuf::from(format!("{0}\t{1}\t{0}", empty.display(), folder.display()));
    for file in [&empty, &path].into_iter().filter(|file| !file.exists()) {
        fs::create_dir_all(file.parent().unwrap_or(file))?;
        // Cargo would take a file newer than this run for a change.
        File::create(file)?.set_modified(SystemTime::UNIX_EPOCH)?;
    }
    Ok(path)
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn the_list_names_a_folder_and_otherwise_only_what_never_changes() {
        let outer = fs::canonicalize(env!("CARGO_MANIFEST_DIR")).unwrap();
        for folder in [outer.join("src"), outer] {
            let path = stand_in(&folder).unwrap();
            assert!(fs::read(&path).unwrap().is_empty());
            let listed = path.to_str().unwrap().split('\t').map(Path::new);
            let is_new = |path: &&Path| {
                fs::metadata(path).unwrap().modified().unwrap() > SystemTime::UNIX_EPOCH
            };
            assert_eq!(listed.filter(is_new).collect::<Vec<_>>(), [folder]);
        }
    }
}
