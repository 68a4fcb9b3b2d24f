//! What a function's name means: the user's macro in the user's SQL, and DuckDB's own in specgen's.
//!
//! DuckDB looks up every function by the search path, even `+`, `count(*)` and `[..]`, so a macro
//! can stand in for any of them. Where one does, the path is changed to suit whose SQL is run.

use std::sync::{MutexGuard, PoisonError};

use specgen_ir::error::Result;

use super::Db;

/// The database of the macros that [`Db::guard`] makes.
pub const GUARDS: &str = "__guards";

#[derive(Clone, Copy, Default, PartialEq)]
enum Path {
    /// No macro hides a built-in, so DuckDB's default serves everyone.
    #[default]
    Shared,
    Own,
    User,
    /// The user's, with the guards before the built-ins.
    Guarded,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Names {
    path: Path,
    has_guards: bool,
}

impl Db {
    /// Runs statements of the user's that may define macros.
    pub fn define<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.execute("CREATE SCHEMA IF NOT EXISTS memory.__specgen")?;
        self.switch(Path::Own)?;
        let value = self.as_user(work)?;
        let hidden = self.query(&format!(
            "SELECT 1 FROM duckdb_functions() WHERE database_name <> '{GUARDS}' \
             GROUP BY lower(function_name) HAVING min(internal) <> max(internal)"
        ))?;
        if hidden.len == 0 {
            self.switch(Path::Shared)?;
        }
        Ok(value)
    }

    /// Runs SQL that holds the user's text. Outside this, all SQL is taken for specgen's own.
    pub fn as_user<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        if self.names().path == Path::Shared { work() } else { self.with(Path::User, work) }
    }

    /// Runs specgen's own SQL in the midst of the user's.
    pub fn as_own<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        if self.names().path == Path::Shared { work() } else { self.with(Path::Own, work) }
    }

    /// Makes, once, macros that stand in for built-ins within [`Db::guarded`]. Each definition is
    /// what follows `CREATE MACRO`.
    pub fn guard(&self, definitions: impl Iterator<Item = String>) -> Result<()> {
        if self.names().has_guards {
            return Ok(());
        }
        let macros: String = definitions.map(|it| format!("CREATE MACRO {GUARDS}.{it};")).collect();
        self.execute("CREATE SCHEMA IF NOT EXISTS memory.__specgen")?;
        self.execute(&format!("ATTACH ':memory:' AS {GUARDS}; {macros}"))?;
        self.names().has_guards = true;
        Ok(())
    }

    /// As [`Db::as_user`], but with the guards in place of the built-ins of their names.
    pub fn guarded<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        if self.names().has_guards { self.with(Path::Guarded, work) } else { self.as_user(work) }
    }

    /// Makes a new connection to the database of `other` safe for specgen's own SQL.
    pub(super) fn follow(&self, other: &Self) -> Result<()> {
        let names = *other.names();
        self.names().has_guards = names.has_guards;
        if names.path == Path::Shared { Ok(()) } else { self.switch(Path::Own) }
    }

    fn names(&self) -> MutexGuard<'_, Names> {
        self.1.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn with<T>(&self, path: Path, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let before = self.names().path;
        if before == path {
            return work();
        }
        self.switch(path)?;
        let outcome = work();
        let restored = self.switch(before);
        outcome.and_then(|value| restored.map(|()| value))
    }

    fn switch(&self, path: Path) -> Result<()> {
        // New tables go to the first schema, which therefore cannot be the system's.
        let schemas = match path {
            Path::Shared => "",
            Path::Own => "memory.__specgen,system.main,memory.main",
            Path::User => "memory.main,memory.__specgen",
            Path::Guarded => &format!("memory.main,memory.__specgen,{GUARDS}.main"),
        };
        self.execute(&format!("SET search_path = '{schemas}'"))?;
        self.names().path = path;
        Ok(())
    }
}
