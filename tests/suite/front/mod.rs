//! Statics, inference, staging, fitting and diagnostics.

mod errors;
mod exact;
mod files;
mod fingerprint;
mod fit;
mod inference;
mod numbered;
mod saved;
mod signatures;
mod skew;
mod staging;
mod warehouse;
mod zones;

use std::fs;
use std::path::PathBuf;

use specgen::Result;
use specgen_duck::check;
use specgen_duck::compile::{Compiled, compile, on_big_stack};
use specgen_duck::db::{Db, Rows};
use specgen_duck::front::{self, Prepared};
use specgen_ir::options::Options;
use specgen_ir::sql::Ident;
use specgen_ir::types::Column;
use specgen_ir::value::Value;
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

/// A prepared query whose request table holds the rows that the options give.
struct Built {
    db: Db,
    prepared: Prepared,
}

impl Built {
    /// The types and the sorted rows of a query.
    #[track_caller]
    fn answer(&self, sql: &str) -> Vec<String> {
        let rows = self.db.as_user(|| self.db.query(sql));
        let rows: Rows = rows.unwrap_or_else(|error| panic!("{sql}\n{error}"));
        shown(rows.rows(), &rows.columns)
    }

    #[track_caller]
    fn compiled(&self, widen: bool) -> Compiled {
        let (options, text) = (Options { widen, ..Options::default() }, &self.prepared.text);
        let compiled = on_big_stack(|| compile(&self.db, &self.prepared, &options));
        compiled.unwrap_or_else(|error| panic!("{text}\n{error}"))
    }

    /// What the interpreter gives for the requests, in the form of [`Built::answer`].
    #[track_caller]
    fn served(&self) -> Vec<String> {
        let requests =
            self.db.query(&format!("FROM {}", Ident(&self.prepared.this))).unwrap().rows();
        let program = self.compiled(true).program;
        let answers = check::interpret(&program, &requests).into_iter();
        shown(answers.flat_map(|answer| answer.unwrap()).collect(), &program.outputs)
    }

    /// The label and the size of each frozen part.
    fn frozen(&self) -> String {
        let parts = self.prepared.frozen.iter().map(|part| format!("{}:{}", part.label, part.rows));
        parts.collect::<Vec<_>>().join(" ")
    }
}

fn shown(rows: Vec<Vec<Value>>, columns: &[Column]) -> Vec<String> {
    let mut lines: Vec<String> = rows.iter().map(|row| format!("{row:?}")).collect();
    lines.sort();
    lines.extend(columns.iter().map(|column| column.ty.to_string()));
    lines
}
