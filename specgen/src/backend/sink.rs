//! Where `run` puts its rows. DuckDB writes every format.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::mpsc::channel;

use super::{Outcome, Row, Trapped};
use crate::db::Db;
use crate::error::{Error, Result};
use crate::files::{Scratch, replace, unwritable};
use crate::sql::{Ident, Quoted};
use crate::types::Column;

pub enum Sink {
    /// CSV on the standard output.
    Print,
    /// A file, with the options of `COPY` that give its format.
    Copy(PathBuf, &'static str),
    /// The table `result` of a new database.
    Database(PathBuf),
}

/// Why the rows ended early.
enum Stop {
    Trap(Trapped),
    Error(Error),
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Error(error)
    }
}

impl Sink {
    pub fn new(path: Option<&Path>) -> Result<Self> {
        let Some(path) = path else { return Ok(Self::Print) };
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
        // `COPY` compresses a text format by these endings.
        let plain = name.strip_suffix(".gz").or(name.strip_suffix(".zst")).unwrap_or(&name);
        let options = match plain.rsplit_once('.').map_or("", |(_, extension)| extension) {
            "duckdb" if plain == name => return Ok(Self::Database(path.to_owned())),
            "parquet" if plain == name => "FORMAT parquet",
            "csv" => "FORMAT csv",
            "tsv" => "FORMAT csv, DELIMITER '\t'",
            "json" | "jsonl" | "ndjson" => "FORMAT json",
            _ => {
                return Err(Error::usage(format!("cannot tell the format of {}", path.display()))
                    .help("end its name with .parquet, .csv, .tsv, .jsonl or .duckdb"));
            }
        };
        Ok(Self::Copy(path.to_owned(), options))
    }

    /// Writes the batches that `next` gives. At a trap or an error, a file stays as it was.
    pub(super) fn write(
        &self,
        columns: &[Column],
        mut next: impl FnMut() -> Option<Result<Outcome>> + Send + 'static,
    ) -> Result<Option<Trapped>> {
        let next = move || match next()? {
            Ok(outcome) => Some(outcome.map_err(Stop::Trap)),
            Err(error) => Some(Err(Stop::Error(error))),
        };
        let written = match self {
            Self::Print => print(columns, next),
            Self::Copy(path, options) => store(path, columns, next, |select, draft| {
                format!("COPY ({select}) TO {draft} ({options}, USE_TMP_FILE false)")
            }),
            Self::Database(path) => store(path, columns, next, |select, draft| {
                let attach = format!("ATTACH {draft} AS file (STORAGE_VERSION 'latest')");
                format!("{attach}; CREATE TABLE file.result AS {select}; DETACH file")
            })
            // An old log would be replayed on the new database.
            .inspect(|()| drop(fs::remove_file(path.with_added_extension("wal")))),
        };
        match written {
            Ok(()) => Ok(None),
            Err(Stop::Trap(trapped)) => Ok(Some(trapped)),
            Err(Stop::Error(error)) => Err(error),
        }
    }
}

/// A database, and a query in it for the rows that `next` gives.
fn source(
    columns: &[Column],
    next: impl FnMut() -> Option<Result<Vec<Row>>> + Send + 'static,
) -> Result<(Db, String)> {
    // A result may repeat a name, but a table function may not.
    let numbered =
        |(at, column): (usize, &Column)| Column { name: format!("c{at}"), ..column.clone() };
    let db = Db::open()?;
    db.source("batches", &columns.iter().enumerate().map(numbered).collect::<Vec<_>>(), next)?;
    let items = columns.iter().enumerate().map(|(at, c)| format!("b.c{at} AS {}", Ident(&c.name)));
    Ok((db, format!("SELECT {} FROM batches() AS b", items.collect::<Vec<_>>().join(", "))))
}

fn store(
    path: &Path,
    columns: &[Column],
    mut next: impl FnMut() -> Option<Result<Vec<Row>, Stop>> + Send + 'static,
    statement: impl FnOnce(&str, Quoted) -> String,
) -> Result<(), Stop> {
    // Only a message can pass through DuckDB, so the reason goes round it.
    let (stopped, reason) = channel();
    let (db, select) = source(columns, move || {
        Some(next()?.map_err(|stop| {
            let _ = stopped.send(stop);
            Error::internal("the rows ended early")
        }))
    })?;
    replace(path, |draft| {
        db.execute(&statement(&select, Quoted(&draft.to_string_lossy()))).map_err(|error| {
            reason.try_recv().unwrap_or_else(|_| unwritable(path, error.message()).into())
        })
    })
}

/// Each batch passes through a scratch file, since DuckDB can write only to a path.
fn print(
    columns: &[Column],
    mut next: impl FnMut() -> Option<Result<Vec<Row>, Stop>>,
) -> Result<(), Stop> {
    let failed = |cause: io::Error| Error::io(format!("cannot print the rows: {cause}"));
    let folder = Scratch::new_in(&std::env::temp_dir()).map_err(failed)?;
    let scratch = folder.path().join("rows.csv");
    let (feed, fed) = channel();
    let (db, select) = source(columns, move || fed.try_recv().ok())?;
    let mut is_first = true;
    while let Some(rows) = next().transpose()?.or_else(|| is_first.then(Vec::new)) {
        let _ = feed.send(Ok(rows));
        let options = format!("FORMAT csv, HEADER {is_first}, USE_TMP_FILE false");
        db.execute(&format!(
            "COPY ({select}) TO {} ({options})",
            Quoted(&scratch.to_string_lossy())
        ))
        .map_err(|error| unwritable(&scratch, error.message()))?;
        is_first = false;
        match File::open(&scratch).and_then(|mut file| io::copy(&mut file, &mut io::stdout())) {
            Err(cause) if cause.kind() == ErrorKind::BrokenPipe => break,
            copied => copied.map_err(failed)?,
        };
    }
    Ok(())
}
