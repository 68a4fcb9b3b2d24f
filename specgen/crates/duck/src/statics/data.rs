//! The one door to a data file, whether it holds a static, the training rows or requests.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use specgen_ir::error::{Error, Result};
use specgen_ir::types::Column;

use super::exact::{match_names, select_as};
use super::files::{self, Format, unreadable};
use super::meaning::Harm;
use super::reading::{Field, Reading, Wanted};
use super::uses::Uses;
use super::{blame, csv, json, parquet};
use crate::db::Db;

/// One table's rows: a file, or a folder of parts as Spark and Arrow write them.
#[derive(Clone)]
pub struct Data {
    pub path: PathBuf,
    pub format: Format,
    /// The files in the order in which they are read.
    pub files: Vec<PathBuf>,
    /// The folders that were listed to find them.
    pub folders: Vec<PathBuf>,
    pub(super) uses: Arc<Uses>,
    /// What was found of all the columns. It is kept, since it takes a pass over a text file.
    pub(super) whole: OnceLock<Arc<Reading>>,
}

impl Data {
    pub fn find(path: &Path) -> Result<Self> {
        let metadata = fs::metadata(path).map_err(|cause| unreadable(path, cause))?;
        let (files, folders) = if metadata.is_dir() {
            files::parts(path)?
        } else if metadata.is_file() {
            (vec![path.to_owned()], Vec::new())
        } else {
            return Err(unreadable(path, "it is not a regular file"));
        };
        let shown = path.display();
        let Some(format) = files.first().and_then(|file| Format::of(file)) else {
            return Err(Error::refused(format!("{shown} is not a Parquet, CSV, TSV or JSON file"))
                .help("the extension gives the format: .parquet, .csv, .tsv, .json or .jsonl"));
        };
        if let Some(other) = files.iter().find(|file| Format::of(file) != Some(format)) {
            return Err(Error::refused(format!("the parts in {shown} are of several formats"))
                .help(format!("{} differs from {}", other.display(), files[0].display())));
        }
        let (uses, whole) = (Arc::default(), OnceLock::new());
        Ok(Self { path: path.to_owned(), format, files, folders, uses, whole })
    }

    /// Says what the query does with the columns, before they are read.
    pub fn used_by(&mut self, uses: &Arc<Uses>) {
        self.uses = Arc::clone(uses);
    }

    /// The columns, with the types that hold all their values.
    pub fn columns(&self, db: &Db) -> Result<Vec<Column>> {
        Ok(self.read(db, None)?.fields.iter().map(Field::column).collect())
    }

    /// A query for the rows, with those columns.
    pub fn select(&self, db: &Db) -> Result<String> {
        let (reading, columns) = (self.read(db, None)?, self.columns(db)?);
        let places: Vec<_> = (0..columns.len()).map(Some).collect();
        self.select_at(&reading, &places, &columns)
    }

    /// A query for the given columns, matched by name in any case, with their types. It fails on a
    /// value that does not fit its type, with an error for [`Data::blame`].
    pub fn select_columns(&self, db: &Db, columns: &[Column]) -> Result<String> {
        self.select_where_needed(db, columns, |_| true)
    }

    /// The same, but a column that the file lacks is NULL, unless `is_needed` accepts its position.
    pub fn select_where_needed(
        &self,
        db: &Db,
        columns: &[Column],
        is_needed: impl Fn(usize) -> bool,
    ) -> Result<String> {
        let reading = self.read(db, Some(columns))?;
        let found: Vec<Column> = reading.fields.iter().map(Field::column).collect();
        let is_csv = matches!(self.format, Format::Csv | Format::Tsv);
        let place =
            format!("{}{}", if is_csv { "the header of " } else { "" }, self.path.display());
        let places = match_names(place, columns, &found, is_needed)
            .map_err(|error| self.doubt_in(&reading).iter().fold(error, Error::help))?;
        for field in places.iter().flatten().map(|&at| &reading.fields[at]) {
            if let Some(doubt) = field.doubt.as_ref().filter(|doubt| doubt.harm == Harm::Lost) {
                return Err(self.blame(&doubt.error(&field.name)));
            }
        }
        self.select_at(&reading, &places, columns)
    }

    fn select_at(
        &self,
        reading: &Reading,
        places: &[Option<usize>],
        columns: &[Column],
    ) -> Result<String> {
        let (source, values) = reading.values(places, columns).map_err(|e| self.blame(&e))?;
        Ok(select_as(&source, &values, columns))
    }

    /// DuckDB's error on reading the file, as one that names the file.
    pub fn blame(&self, error: &Error) -> Error {
        blame(&self.path, error)
    }

    /// Looks at the given columns, or at all.
    fn read(&self, db: &Db, columns: Option<&[Column]>) -> Result<Arc<Reading>> {
        if let Some(whole) = self.whole.get() {
            return Ok(Arc::clone(whole));
        }
        let wanted = Wanted::new(columns);
        let reading = match self.format {
            Format::Parquet => parquet::read(db, self),
            Format::Csv | Format::Tsv => csv::read(db, self, &wanted),
            Format::Json => json::read(db, self, &wanted),
        };
        let mut reading = reading.map_err(|error| self.blame(&error))?;
        if columns.is_none() || self.format == Format::Parquet {
            reading.infer(&self.uses);
            return Ok(Arc::clone(self.whole.get_or_init(|| Arc::new(reading))));
        }
        if reading.needs_other_columns() { self.read(db, None) } else { Ok(Arc::new(reading)) }
    }

    /// The reader's option for `key=value` folders. Left to itself, DuckDB makes a column of any
    /// `a=b` in the path.
    pub(super) fn partitions(&self) -> String {
        let has_any = self.folders.iter().skip(1).any(|folder| files::is_partition(folder));
        format!("hive_partitioning = {has_any}")
    }
}
