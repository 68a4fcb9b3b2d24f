//! Which files make up a table, and in what order.

use std::fmt::Display;
use std::fs;
use std::path::{Path, PathBuf};

use specgen_ir::error::{Error, Result};
use specgen_ir::sql::Quoted;

/// How deep the folders of one table may nest. It also ends a loop of links.
const MAX_DEPTH: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Parquet,
    Csv,
    Tsv,
    Json,
}

/// A file's name without its extensions, and its format's extension in lower case.
pub fn split_name(path: &Path) -> (String, String) {
    let split = |path: &Path| {
        let part = |part: Option<&std::ffi::OsStr>| part.unwrap_or_default().display().to_string();
        (part(path.file_stem()), part(path.extension()).to_ascii_lowercase())
    };
    match split(path) {
        (stem, extension) if matches!(&*extension, "gz" | "zst") => split(Path::new(&stem)),
        plain => plain,
    }
}

impl Format {
    pub fn of(path: &Path) -> Option<Self> {
        Some(match &*split_name(path).1 {
            "parquet" | "pq" => Self::Parquet,
            "csv" => Self::Csv,
            "tsv" => Self::Tsv,
            "json" | "jsonl" | "ndjson" => Self::Json,
            _ => return None,
        })
    }
}

pub fn unreadable(path: &Path, cause: impl Display) -> Error {
    Error::io(format!("cannot read {}: {cause}", path.display()))
}

/// What a folder holds, by name, without the hidden files and markers that tools leave there.
pub fn entries(folder: &Path) -> Result<Vec<PathBuf>> {
    let listed: std::io::Result<Vec<PathBuf>> =
        fs::read_dir(folder).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut paths = listed.map_err(|cause| unreadable(folder, cause))?;
    paths.retain(|path| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let is_marker = name.starts_with('_') && Format::of(path).is_none() && !is_partition(path);
        !(name.starts_with(['.', '~']) || is_marker)
    });
    paths.sort();
    Ok(paths)
}

pub fn is_partition(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.to_string_lossy().contains('=')) && path.is_dir()
}

/// Whether a folder holds the parts of one table, and not a table in each file.
pub fn is_parts(folder: &Path) -> bool {
    let is_part = |path: &PathBuf| {
        let (stem, _) = split_name(path);
        let number = stem.strip_prefix("part-").or_else(|| stem.strip_prefix("part."));
        is_partition(path) || number.is_some_and(|n| n.starts_with(|c: char| c.is_ascii_digit()))
    };
    let holds_parts = |paths: Vec<PathBuf>| {
        paths.iter().any(is_part) && paths.iter().all(|path| is_part(path) || path.is_dir())
    };
    Format::of(folder).is_some()
        || folder.join("_SUCCESS").exists()
        || entries(folder).is_ok_and(holds_parts)
}

/// The data files below a folder, in the order of their numbers, and the folders that were listed.
pub fn parts(folder: &Path) -> Result<(Vec<PathBuf>, Vec<PathBuf>)> {
    let (mut files, mut folders) = (Vec::new(), Vec::new());
    let mut open = vec![(folder.to_owned(), 0)];
    while let Some((path, depth)) = open.pop() {
        if path.is_dir() {
            if depth > MAX_DEPTH {
                return Err(unreadable(&path, "its folders nest too deeply"));
            }
            let mut inner = entries(&path)?;
            alphanumeric_sort::sort_path_slice(&mut inner);
            open.extend(inner.into_iter().rev().map(|path| (path, depth + 1)));
            folders.push(path);
        } else if path.is_file() && Format::of(&path).is_some() {
            files.push(path);
        }
    }
    Ok((files, folders))
}

/// A path as DuckDB must be given it, since it reads `*`, `?` and `[` as a pattern.
pub fn pattern(path: &Path) -> String {
    let path = path.to_string_lossy();
    path.replace('[', "[[]").replace('*', "[*]").replace('?', "[?]")
}

/// The files as the first argument of one of DuckDB's readers.
pub fn listed(files: &[PathBuf]) -> String {
    let files: Vec<String> = files.iter().map(|file| Quoted(&pattern(file)).to_string()).collect();
    format!("[{}]", files.join(", "))
}
