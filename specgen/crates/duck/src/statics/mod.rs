//! Loads the static tables, and reads every other data file in the same way.

pub mod catalogs;
mod cells;
mod csv;
mod data;
mod doubt;
mod exact;
mod files;
mod find;
mod forms;
mod header;
mod json;
mod meaning;
pub mod note;
mod parquet;
mod reading;
mod tidy;
mod uses;

use std::path::{Path, PathBuf};

use specgen_ir::error::Result;
use specgen_ir::sql::{Ident, Quoted};
use specgen_ir::types::Column;

pub use self::data::Data;
pub use self::doubt::blame;
pub use self::exact::{match_names, select_found};
pub use self::files::{Format, entries, unreadable};
pub use self::find::{Content, FITTED, Sources, Static, is_fitted, split_name};
pub use self::uses::Uses;
use crate::db::Db;

/// A query for the rows of a data file: the given columns, matched by name, with their types.
pub fn rows_sql(db: &Db, path: &Path, columns: &[Column]) -> Result<String> {
    Data::find(path)?.select_columns(db, columns)
}

impl Sources {
    /// Whether the statics may hold views and macros.
    pub fn has_definitions(&self) -> bool {
        self.statics.iter().any(|source| !matches!(source.content, Content::Table { .. }))
    }

    /// Loads the statics but the scripts, and from then on lets DuckDB open only the named files and `rows`.
    /// A file that lies in a folder is skipped unless `is_used` accepts its table's name.
    pub fn load(&self, db: &Db, rows: Option<&Data>, is_used: impl Fn(&str) -> bool) -> Result<()> {
        let mut allowed: Vec<PathBuf> = self.statics.iter().flat_map(Static::files).collect();
        allowed.extend(self.fit.iter().chain(rows).flat_map(|data| data.files.clone()));
        allowed.extend(self.fitted.iter().flat_map(|path| with_logs(path)));
        for Static { name, content } in &self.statics {
            let Content::Table { data, is_found } = content else { continue };
            if !is_found || is_used(name) || data.uses.named.contains(&name.to_lowercase()) {
                load_table(db, name, data)?;
            } else if self.has_definitions() {
                // A view may read it. If one does and this fails, the table is reported as missing.
                let _ = load_table(db, name, data);
            }
        }
        for source in &self.statics {
            if let Content::Database(path) = &source.content {
                copy_database(db, path).map_err(|error| blame(path, &error))?;
            }
        }
        for Static { name, content } in &self.statics {
            if let Content::Database(_) = content {
                catalogs::mirror(db, name, is_used(name))?;
            }
        }
        confine(db, &allowed)
    }
}

/// A database's path, and those of the logs that DuckDB looks for beside it.
pub fn with_logs(path: &Path) -> Vec<PathBuf> {
    let logs = ["wal", "wal.checkpoint", "wal.recovery"].map(|end| path.with_added_extension(end));
    [path.to_owned()].into_iter().chain(logs).collect()
}

fn load_table(db: &Db, name: &str, data: &Data) -> Result<()> {
    let create = format!("CREATE TABLE {} AS {}", Ident(name), data.select(db)?);
    db.execute(&create).map_err(|error| data.blame(&error))
}

fn copy_database(db: &Db, path: &Path) -> Result<()> {
    let path = path.to_string_lossy();
    db.execute(&format!("ATTACH {} AS __source (TYPE duckdb, READ_ONLY)", Quoted(&path)))?;
    db.define(|| db.execute("COPY FROM DATABASE __source TO memory; DETACH __source"))
}

/// Turns off DuckDB's access to all files but these and any that the caller allowed before.
fn confine(db: &Db, files: &[PathBuf]) -> Result<()> {
    allow(db, files)?;
    db.execute("SET enable_external_access = false")
}

/// Lets DuckDB open these files even once the statics are loaded.
pub fn allow(db: &Db, files: &[PathBuf]) -> Result<()> {
    if !files.is_empty() {
        let paths =
            files.iter().flat_map(|file| [file.display().to_string(), files::pattern(file)]);
        let paths: Vec<String> = paths.map(|path| Quoted(&path).to_string()).collect();
        let paths = paths.join(", ");
        db.execute(&format!("SET allowed_paths = current_setting('allowed_paths') || [{paths}]"))?;
    }
    Ok(())
}
