//! The queries of `tests/data/packs`, with data of any size.

use std::fs;

use specgen::backend::Row;
use specgen::{Error, Result, Storage};
use specgen_duck::db::Db;
use specgen_duck::front;
use specgen_ir::options::{Options, Shape};
use specgen_ir::sql::Quoted;
use tempfile::TempDir;

use crate::path;
use crate::run::Built;

/// Their names.
pub const QUERIES: [&str; 2] = ["lookups", "matches"];

/// Requests that hit each table, come near its keys, and miss.
const REQUESTS: &str = "(SELECT n, s, x FROM t LIMIT 8) UNION ALL (SELECT n + 1, s, x + 1 FROM t LIMIT 4) \
    UNION ALL VALUES (NULL, NULL, NULL), (0, '', -0.0::DOUBLE), (-7, 'a key that no table has', 0.3), (1000, 'k0', 1)";

/// One day's data.
#[derive(Clone, Copy, Debug)]
pub struct Refit {
    /// Of the first table. The others, and the training rows, follow from it.
    pub rows: usize,
    /// Whether it has NULLs, wide numbers and long keys.
    pub is_odd: bool,
    /// Which of the three trainings the models are from.
    pub training: usize,
}

impl Refit {
    /// That of the stored packs.
    pub const STORED: Self = Self { rows: 10, is_odd: false, training: 1 };
}

/// The files of a refit.
pub struct Sample {
    options: Options,
    /// For either query.
    pub requests: Vec<Row>,
    _folder: TempDir,
}

fn read(file: &str) -> Result<String> {
    fs::read_to_string(path("data").join(file)).map_err(Error::io)
}

impl Sample {
    /// Writes them.
    pub fn new(Refit { rows, is_odd, training }: Refit) -> Result<Self> {
        let (db, folder) = (Db::open()?, tempfile::tempdir().map_err(Error::io)?);
        let [script, fit] = ["tables.sql", "train.parquet"].map(|name| folder.path().join(name));
        let macros = format!("CREATE MACRO size() AS {rows}; CREATE MACRO is_odd() AS {is_odd};");
        let tables = macros + &read("packs/tables.sql")?;
        fs::write(&script, &tables).map_err(Error::io)?;
        let file = Quoted(&fit.to_string_lossy()).to_string();
        db.execute(&format!("{tables} COPY (SELECT n, s, mark AS x FROM events) TO {file}"))?;
        let models =
            [("lightgbm", "numbers.txt"), ("onnx", "network.onnx")].map(|(library, file)| {
                path(&format!("data/trained/retrained_{library}_{training}/models/{file}"))
            });
        let (statics, models, fit) = (vec![script], models.into(), Some(fit));
        let options = Options { statics, models, fit, ..Options::default() };
        Ok(Self { options, requests: db.query(REQUESTS)?.rows(), _folder: folder })
    }

    /// Compiles one of [`QUERIES`].
    pub fn build(&self, query: &str, data: Storage) -> Result<(Db, Built)> {
        let shape = Some(if query == QUERIES[0] { Shape::Map } else { Shape::Many });
        let (db, options) = (Db::open()?, Options { data, shape, ..self.options.clone() });
        let built = Built::new(&db, &read(&format!("packs/{query}.sql"))?, options)?;
        Ok((db, built))
    }
}

/// A folder of `tests/data/trained`, compiled for a pack, and its requests.
pub fn trained(name: &str) -> Result<(Built, Vec<Row>)> {
    let (db, folder) = (Db::open()?, path("data/trained").join(name));
    let options = Options {
        models: vec![folder.join("models")],
        input: read(&format!("trained/{name}/input.txt")).ok(),
        rows: Some(folder.join("requests.parquet")),
        data: Storage::Pack,
        ..Options::default()
    };
    let built = Built::new(&db, &read(&format!("trained/{name}/query.sql"))?, options.clone())?;
    let requests = front::rows_sql(&db, &built.prepared, &options)?.unwrap_or_default();
    Ok((built, db.query(&requests)?.rows()))
}
