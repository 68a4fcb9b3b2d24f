//! Statics, inference, staging, fitting and diagnostics.

mod errors;
mod files;
mod fingerprint;
mod fit;
mod inference;
mod staging;

use std::fs;
use std::path::PathBuf;

use specgen::Result;
use specgen::db::{Db, Rows};
use specgen::front::{self, Prepared};
use specgen::options::Options;
use specgen::sql::Ident;
use tempfile::TempDir;

/// A folder of files, and options that start from it.
struct Project {
    folder: TempDir,
    options: Options,
}

impl Project {
    fn new() -> Self {
        let folder = TempDir::new().unwrap();
        let options = Options { base: folder.path().to_owned(), ..Options::default() };
        Self { folder, options }
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    fn with_static(mut self, name: &str, content: impl AsRef<[u8]>) -> Self {
        self.write(name, content);
        self.options.statics.push(name.into());
        self
    }

    fn with(mut self, change: impl FnOnce(&mut Options)) -> Self {
        change(&mut self.options);
        self
    }

    fn prepare(&self, sql: &str) -> Result<Built> {
        let db = Db::open()?;
        let prepared = on_big_stack(|| front::prepare(&db, sql, &self.options))?;
        if let Some(rows) = front::rows_sql(&db, &prepared, &self.options)? {
            db.execute(&format!("INSERT INTO {} {rows}", Ident(&prepared.this)))?;
        }
        Ok(Built { db, prepared })
    }

    #[track_caller]
    fn built(&self, sql: &str) -> Built {
        self.prepare(sql).unwrap_or_else(|error| panic!("{sql}\n{error}"))
    }

    /// The error as it is shown, without the folder's path.
    #[track_caller]
    fn error(&self, sql: &str) -> String {
        let Err(error) = self.prepare(sql) else { panic!("{sql} was accepted") };
        error.to_string().replace(&format!("{}/", self.folder.path().display()), "")
    }
}

fn on_big_stack<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    std::thread::scope(|scope| {
        std::thread::Builder::new()
            .stack_size(1 << 30)
            .spawn_scoped(scope, work)
            .unwrap()
            .join()
            .unwrap()
    })
}

/// A prepared query whose request table holds the rows that the options give.
struct Built {
    db: Db,
    prepared: Prepared,
}

impl Built {
    /// The types and the sorted rows of a query.
    #[track_caller]
    fn answer(&self, sql: &str) -> Vec<String> {
        let rows: Rows = self.db.query(sql).unwrap_or_else(|error| panic!("{sql}\n{error}"));
        let mut lines: Vec<String> = rows.rows().iter().map(|row| format!("{row:?}")).collect();
        lines.sort();
        lines.extend(rows.columns.iter().map(|column| column.ty.to_string()));
        lines
    }

    /// The label and the size of each frozen part.
    fn frozen(&self) -> String {
        let parts = self.prepared.frozen.iter().map(|part| format!("{}:{}", part.label, part.rows));
        parts.collect::<Vec<_>>().join(" ")
    }
}
