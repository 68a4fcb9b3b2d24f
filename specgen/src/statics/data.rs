//! Data files, and the SQL that has DuckDB read them.

use std::fmt::Display;
use std::fs;
use std::path::{Path, PathBuf};

use super::blame;
use crate::db::Db;
use crate::error::{Error, Result};
use crate::sql::{Ident, Quoted};
use crate::types::{Column, Type};

/// How deep the partition folders of one table may nest. It also ends a loop of links.
const MAX_PARTITION_DEPTH: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Parquet,
    Csv,
    Tsv,
    Json,
}

/// One table's rows: a file, or a folder of parts as Spark and Arrow write them.
#[derive(Clone, Debug)]
pub struct Data {
    pub path: PathBuf,
    pub format: Format,
    /// The files in the order in which they are read.
    pub files: Vec<PathBuf>,
    /// The folders that were listed to find them.
    pub folders: Vec<PathBuf>,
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
        !(name.starts_with(['.', '~']) || name.starts_with('_') && Format::of(path).is_none())
    });
    paths.sort();
    Ok(paths)
}

fn is_partition(path: &Path) -> bool {
    path.is_dir() && path.file_name().is_some_and(|name| name.to_string_lossy().contains('='))
}

/// Whether a folder holds the parts of one table, and not a table in each file.
pub fn is_parts(folder: &Path) -> bool {
    let is_part = |path: &PathBuf| {
        let (stem, _) = split_name(path);
        let number = stem.strip_prefix("part-").or_else(|| stem.strip_prefix("part."));
        is_partition(path) || number.is_some_and(|n| n.starts_with(|c: char| c.is_ascii_digit()))
    };
    Format::of(folder).is_some()
        || folder.join("_SUCCESS").exists()
        || entries(folder).is_ok_and(|paths| !paths.is_empty() && paths.iter().all(is_part))
}

/// A path as DuckDB must be given it, since it reads `*`, `?` and `[` as a pattern.
pub fn pattern(path: &Path) -> String {
    let path = path.to_string_lossy();
    path.replace('[', "[[]").replace('*', "[*]").replace('?', "[?]")
}

impl Data {
    pub fn find(path: &Path) -> Result<Self> {
        let metadata = fs::metadata(path).map_err(|cause| unreadable(path, cause))?;
        let (mut files, mut folders) = (Vec::new(), Vec::new());
        if metadata.is_dir() {
            collect_parts(path, MAX_PARTITION_DEPTH, &mut files, &mut folders)?;
        } else if metadata.is_file() {
            files.push(path.to_owned());
        } else {
            return Err(unreadable(path, "it is not a regular file"));
        }
        let shown = path.display();
        let Some(format) = files.first().and_then(|file| Format::of(file)) else {
            return Err(Error::refused(format!("{shown} is not a Parquet, CSV, TSV or JSON file"))
                .help("the extension gives the format: .parquet, .csv, .tsv, .json or .jsonl"));
        };
        if files.iter().any(|file| Format::of(file) != Some(format)) {
            return Err(Error::refused(format!("the parts in {shown} are of several formats")));
        }
        Ok(Self { path: path.to_owned(), format, files, folders })
    }

    /// The call that reads the file, with more of the reader's options in `extra`.
    fn reader(&self, extra: &str) -> String {
        let files: Vec<String> =
            self.files.iter().map(|file| Quoted(&pattern(file)).to_string()).collect();
        let files = files.join(", ");
        // Left to itself, DuckDB makes a column of any `a=b` in the path.
        let options = format!("hive_partitioning = {}{extra}", self.folders.len() > 1);
        // It would also drop each row that starts with `#`, and read a wide record as one MAP.
        let (function, fixed) = match self.format {
            Format::Parquet => ("read_parquet", ""),
            Format::Csv => ("read_csv", ", header = true, comment = ''"),
            Format::Tsv => ("read_csv", ", header = true, comment = '', delim = '\t'"),
            Format::Json => ("read_json", ", map_inference_threshold = -1"),
        };
        format!("{function}([{files}], {options}{fixed})")
    }

    /// A query for the rows, with the types that DuckDB finds from all of them.
    pub fn select(&self) -> String {
        let whole = if self.format == Format::Parquet { "" } else { ", sample_size = -1" };
        format!("SELECT * FROM {}", self.reader(whole))
    }

    /// The same, with the types that a Parquet file's note gives.
    pub fn typed(&self, db: &Db) -> Result<String> {
        if self.format != Format::Parquet {
            return Ok(self.select());
        }
        super::note::typed(db, &self.files[0], self.select()).map_err(|error| self.blame(&error))
    }

    pub fn columns(&self, db: &Db) -> Result<Vec<Column>> {
        db.describe(&self.typed(db)?).map_err(|error| self.blame(&error))
    }

    /// The reader that guesses no types, since a guessed one would change a text such as 1.10.
    fn plain_reader(&self) -> String {
        match self.format {
            Format::Csv | Format::Tsv => self.reader(", all_varchar = true"),
            Format::Parquet => self.reader(""),
            Format::Json => self.reader(", sample_size = -1, maximum_depth = 1"),
        }
    }

    /// The columns, of which only the names count.
    pub fn header(&self, db: &Db) -> Result<Vec<Column>> {
        db.describe(&format!("FROM {}", self.plain_reader())).map_err(|error| self.blame(&error))
    }

    /// A query for the given columns, matched by name in any case, with their types.
    pub fn select_columns(&self, db: &Db, columns: &[Column]) -> Result<String> {
        let (mut source, found) = (self.plain_reader(), self.header(db)?);
        let names = match_names(self.path.display(), columns, &found)
            .map_err(|error| self.doubt(&found).iter().fold(error, Error::help))?;
        if self.format == Format::Json {
            let typed = names.iter().zip(columns).map(|(name, column)| {
                // The reader rounds a JSON number to a DOUBLE on its way to a DECIMAL.
                let is_exact = matches!(column.ty, Type::Decimal { .. });
                let ty = if is_exact { &Type::Varchar } else { &column.ty };
                format!("{}: {}", Quoted(name), Quoted(&ty.to_string()))
            });
            let typed = typed.collect::<Vec<_>>().join(", ");
            source = self.reader(&format!(", records = true, columns = {{{typed}}}"));
        }
        Ok(select_as(&source, &names, columns))
    }

    /// DuckDB's error on reading the file, as one that names the file.
    pub fn blame(&self, error: &Error) -> Error {
        blame(&self.path, error)
    }
}

/// What each wanted column is called among those that were found in `place`.
pub fn match_names<'a>(
    place: impl Display,
    wanted: &[Column],
    found: &'a [Column],
) -> Result<Vec<&'a str>> {
    let names = || found.iter().map(|column| column.name.as_str());
    let matched = wanted.iter().map(|wanted| {
        names().find(|name| name.eq_ignore_ascii_case(&wanted.name)).ok_or_else(|| {
            let listed: Vec<String> = names().map(|name| Ident(name).to_string()).collect();
            Error::refused(format!("{place} has no column {}", Ident(&wanted.name)))
                .help(format!("its columns are {}", listed.join(", ")))
        })
    });
    matched.collect()
}

/// A query for the columns of `source` that have these names, as `columns`.
pub fn select_as(source: &str, names: &[&str], columns: &[Column]) -> String {
    let list = names
        .iter()
        .zip(columns)
        .map(|(name, column)| pinned(&format!("file.{}", Ident(name)), column));
    format!("SELECT {} FROM {source} AS file", list.collect::<Vec<_>>().join(", "))
}

/// A select item that gives `value` the column's name and type, and fails on a forbidden NULL.
fn pinned(value: &str, column: &Column) -> String {
    let (name, value) = (Ident(&column.name), format!("CAST({value} AS {})", column.ty));
    if column.nullable {
        return format!("{value} AS {name}");
    }
    let cause = format!("column {name} is NOT NULL, but a row has none");
    format!("coalesce({value}, error({})) AS {name}", Quoted(&cause))
}

fn collect_parts(
    folder: &Path,
    depth: usize,
    files: &mut Vec<PathBuf>,
    folders: &mut Vec<PathBuf>,
) -> Result<()> {
    folders.push(folder.to_owned());
    for path in entries(folder)? {
        if is_partition(&path) {
            let deeper = depth.checked_sub(1);
            let deeper = deeper.ok_or_else(|| unreadable(&path, "its folders nest too deeply"))?;
            collect_parts(&path, deeper, files, folders)?;
        } else if path.is_file() && Format::of(&path).is_some() {
            files.push(path);
        }
    }
    Ok(())
}
