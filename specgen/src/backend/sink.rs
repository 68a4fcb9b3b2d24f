//! Where `run` puts its rows. DuckDB writes every format.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::sync::mpsc::channel;

use specgen_duck::db::{Db, Rows};
use specgen_duck::files::{Scratch, replace, unwritable};
use specgen_ir::error::{Error, Result};
use specgen_ir::sql::{Ident, Quoted};
use specgen_ir::types::Column;

use super::Trapped;

/// What a batch adds to the output: its rows, by column, or its first trap.
pub(super) type Written = Result<Rows, Trapped>;

pub enum Sink {
    /// CSV on the standard output.
    Print,
    /// A file, with the options of `COPY` that give its format.
    Copy(PathBuf, &'static str),
    /// The table `result` of a database, whose other tables stay.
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
        mut next: impl FnMut() -> Option<Result<Written>> + Send + 'static,
    ) -> Result<Option<Trapped>> {
        let next = move || match next()? {
            Ok(outcome) => Some(outcome.map_err(Stop::Trap)),
            Err(error) => Some(Err(Stop::Error(error))),
        };
        let written = match self {
            Self::Print => print(columns, next),
            Self::Copy(path, options) => replace(path, |draft| {
                store(path, columns, next, |select| {
                    format!("COPY ({select}) TO {} ({options}, USE_TMP_FILE false)", quoted(draft))
                })
            }),
            Self::Database(path) if is_database(path) => add_to_database(path, columns, next),
            Self::Database(path) => replace(path, |draft| {
                store(path, columns, next, |select| fill_draft(draft, select) + "DETACH draft")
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
    next: impl FnMut() -> Option<Result<Rows>> + Send + 'static,
) -> Result<(Db, String)> {
    // A result may repeat a name, but a table function may not.
    let numbered =
        |(at, column): (usize, &Column)| Column { name: format!("c{at}"), ..column.clone() };
    let db = Db::open()?;
    db.source("batches", &columns.iter().enumerate().map(numbered).collect::<Vec<_>>(), next)?;
    let items = columns.iter().enumerate().map(|(at, c)| format!("b.c{at} AS {}", Ident(&c.name)));
    Ok((db, format!("SELECT {} FROM batches() AS b", items.collect::<Vec<_>>().join(", "))))
}

fn quoted(path: &Path) -> String {
    Quoted(&path.to_string_lossy()).to_string()
}

/// Whether a file has DuckDB's mark, which follows the checksum of its first block.
fn is_database(path: &Path) -> bool {
    let mut head = [0; 12];
    path.is_file()
        && match File::open(path) {
            Ok(mut file) => file.read_exact(&mut head).is_ok() && head.ends_with(b"DUCK"),
            // What cannot be read must not be replaced unseen.
            Err(_) => true,
        }
}

fn fill_draft(draft: &Path, select: &str) -> String {
    let attach = format!("ATTACH {} AS draft (STORAGE_VERSION 'latest')", quoted(draft));
    format!("{attach}; CREATE TABLE draft.result AS {select};")
}

/// The database is opened for writing only when all the rows are in a draft, and then changes by
/// one transaction. A copy that took its place would lose what another program wrote meanwhile.
fn add_to_database(
    path: &Path,
    columns: &[Column],
    next: impl FnMut() -> Option<Result<Rows, Stop>> + Send + 'static,
) -> Result<(), Stop> {
    let real = fs::canonicalize(path).map_err(|cause| unwritable(path, cause))?;
    let attach = |mode| format!("ATTACH {} AS file (TYPE duckdb, {mode});", quoted(&real));
    let work = Scratch::new_in(real.parent().unwrap_or(&real));
    let work = work.map_err(|cause| unwritable(path, cause.kind()))?;
    store(path, columns, next, |select| {
        // The first look tells at once of a database that is damaged or in use.
        let steps = [
            &attach("READ_ONLY"),
            "DETACH file;",
            &fill_draft(&work.path().join("draft.duckdb"), select),
            &attach("READ_WRITE"),
            "CREATE OR REPLACE TABLE file.main.result AS FROM draft.result; DETACH file",
        ];
        steps.concat()
    })
}

/// Runs the statements that write the rows of a query to `path`, or to its draft.
fn store(
    path: &Path,
    columns: &[Column],
    mut next: impl FnMut() -> Option<Result<Rows, Stop>> + Send + 'static,
    statements: impl FnOnce(&str) -> String,
) -> Result<(), Stop> {
    // Only a message can pass through DuckDB, so the reason goes round it.
    let (stopped, reason) = channel();
    let (db, select) = source(columns, move || {
        Some(next()?.map_err(|stop| {
            let _ = stopped.send(stop);
            Error::internal("the rows ended early")
        }))
    })?;
    db.execute(&statements(&select)).map_err(|error| {
        reason.try_recv().unwrap_or_else(|_| unwritable(path, error.message()).into())
    })
}

/// Each batch passes through a scratch file, since DuckDB can write only to a path.
fn print(
    columns: &[Column],
    mut next: impl FnMut() -> Option<Result<Rows, Stop>>,
) -> Result<(), Stop> {
    let failed = |cause: io::Error| Error::io(format!("cannot print the rows: {cause}"));
    let folder = Scratch::new_in(&std::env::temp_dir()).map_err(failed)?;
    let scratch = folder.path().join("rows.csv");
    let (feed, fed) = channel();
    let (db, select) = source(columns, move || fed.try_recv().ok())?;
    let mut is_first = true;
    while let Some(rows) = next().transpose()?.or_else(|| is_first.then(Rows::default)) {
        let _ = feed.send(Ok(rows));
        let options = format!("FORMAT csv, HEADER {is_first}, USE_TMP_FILE false");
        db.execute(&format!("COPY ({select}) TO {} ({options})", quoted(&scratch)))
            .map_err(|error| unwritable(&scratch, error.message()))?;
        is_first = false;
        match File::open(&scratch).and_then(|mut file| io::copy(&mut file, &mut io::stdout())) {
            Err(cause) if cause.kind() == ErrorKind::BrokenPipe => break,
            copied => copied.map_err(failed)?,
        };
    }
    Ok(())
}
