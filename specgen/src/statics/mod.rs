//! Loads the static tables.

mod data;
mod doubt;
mod find;
pub mod note;

use std::fs;
use std::path::{Path, PathBuf};

pub use self::data::{Data, Format, entries, match_names, select_as, unreadable};
pub use self::doubt::blame;
pub use self::find::{Content, Source, Sources, split_name};
use crate::db::Db;
use crate::error::Result;
use crate::sql::{Ident, Quoted};
use crate::types::Column;

/// A query for the rows of a data file: the given columns, matched by name, with their types.
pub fn rows_sql(db: &Db, path: &Path, columns: &[Column]) -> Result<String> {
    Data::find(path)?.select_columns(db, columns)
}

impl Sources {
    /// Whether the statics may hold views and macros.
    pub fn has_definitions(&self) -> bool {
        self.statics.iter().any(|source| !matches!(source.content, Content::Table { .. }))
    }

    /// Loads the statics, and from then on lets DuckDB open only the named files and `rows`.
    /// A file that lies in a folder is skipped unless `is_used` accepts its table's name.
    pub fn load(&self, db: &Db, rows: Option<&Data>, is_used: impl Fn(&str) -> bool) -> Result<()> {
        let mut allowed: Vec<PathBuf> = self.statics.iter().flat_map(Source::files).collect();
        allowed.extend(self.fit.iter().chain(rows).flat_map(|data| data.files.clone()));
        let has_definitions = self.has_definitions();
        for Source { name, content } in &self.statics {
            match content {
                Content::Table { data, is_found } => {
                    if !is_found || has_definitions || is_used(name) {
                        let create = format!("CREATE TABLE {} AS {}", Ident(name), data.typed(db)?);
                        db.execute(&create).map_err(|error| data.blame(&error))?;
                    }
                }
                Content::Database(path) => {
                    copy_database(db, path).map_err(|error| blame(path, &error))?;
                }
                Content::Script(_) => {}
            }
        }
        confine(db, &allowed)?;
        self.statics.iter().try_for_each(|source| match &source.content {
            Content::Script(path) => run_script(db, path),
            _ => Ok(()),
        })
    }
}

fn copy_database(db: &Db, path: &Path) -> Result<()> {
    let path = path.to_string_lossy();
    db.execute(&format!("ATTACH {} AS __source (TYPE duckdb, READ_ONLY)", Quoted(&path)))?;
    db.execute("COPY FROM DATABASE __source TO memory; DETACH __source")
}

/// Turns off DuckDB's access to all files but these and any that the caller allowed before.
fn confine(db: &Db, files: &[PathBuf]) -> Result<()> {
    allow(db, files)?;
    db.execute("SET enable_external_access = false")
}

/// Lets DuckDB open these files even once the statics are loaded.
pub fn allow(db: &Db, files: &[PathBuf]) -> Result<()> {
    if !files.is_empty() {
        let paths = files.iter().flat_map(|file| [file.display().to_string(), data::pattern(file)]);
        let paths: Vec<String> = paths.map(|path| Quoted(&path).to_string()).collect();
        let paths = paths.join(", ");
        db.execute(&format!("SET allowed_paths = current_setting('allowed_paths') || [{paths}]"))?;
    }
    Ok(())
}

fn run_script(db: &Db, path: &Path) -> Result<()> {
    let script = fs::read_to_string(path).map_err(|cause| unreadable(path, cause))?;
    let script = script.trim_start_matches('\u{feff}');
    let origin = path.display().to_string();
    crate::front::script::run(db, script).map_err(|error| error.in_source(script, Some(&origin)))
}
