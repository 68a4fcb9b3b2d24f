//! Every workload: its speed beside DuckDB's over a million rows, its build time and its size.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Instant;

use specgen::backend::{self, Backend, Row, bench};
use specgen::sql::Ident;
use specgen::{Error, Query, Result, Session, statics};

use crate::by_hand::Setup;
use crate::{figure, header};

const NAMES: [&str; 10] = [
    "zscore",
    "flights",
    "flights_time",
    "penguins_fit",
    "orbital_linear",
    "orbital_gbt",
    "matvec",
    "delay_lightgbm",
    "delay_xgboost",
    "mlp_onnx",
];
const BULK_ROWS: usize = 1 << 20;
const BULK_PASSES: usize = 3;

pub fn folder(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/data/workloads").join(name)
}

pub fn query(name: &str) -> Setup<Query> {
    let folder = folder(name);
    let input = fs::read_to_string(folder.join("input.txt"))?;
    let mut query = Query::file(folder.join("query.sql")).input(input);
    let options: [(_, fn(Query, PathBuf) -> Query); 3] =
        [("statics", Query::statics), ("models", Query::models), ("train.parquet", Query::fit)];
    for (file, option) in options.into_iter().filter(|(file, _)| folder.join(file).exists()) {
        query = option(query, folder.join(file));
    }
    Ok(query)
}

fn requests_sql(name: &str, session: &Session) -> Result<String> {
    statics::rows_sql(session.db, &folder(name).join("requests.parquet"), &session.prepared.inputs)
}

pub fn requests(name: &str, session: &Session) -> Result<Vec<Row>> {
    Ok(session.db.query(&requests_sql(name, session)?)?.rows())
}

/// Builds a query as an optimised program: the seconds that rustc took, and the program's bytes.
fn build(session: &Session) -> Result<(f64, u64)> {
    let start = Instant::now();
    let program = backend::program(session)?;
    Ok((start.elapsed().as_secs_f64(), fs::metadata(program).map_err(Error::io)?.len()))
}

pub fn run() -> Setup<()> {
    // Building this first leaves the runtime out of every other build's time.
    let least = Query::sql("SELECT a FROM __THIS__").input("a BIGINT NOT NULL");
    let (_, least_bytes) = least.session(build)?;
    let columns =
        ["n = 1", "n = 1024", "DuckDB, a million rows", "specgen, s", "rustc, s", "Added kB"];
    header(1, &[&["Workload"], &columns[..]].concat());
    for name in NAMES {
        let start = Instant::now();
        query(name)?.to_source()?;
        let generating = start.elapsed().as_secs_f64();
        query(name)?.session(|session| {
            let (compiling, bytes) = build(session)?;
            let requests = requests(name, session)?;
            let timings = bench(session, Backend::Compiled, &requests)?.map_err(Error::internal)?;
            let [one, batch] = [&timings[0], &timings[timings.len() - 1]].map(|at| figure(at.ns_per_row));
            let duckdb = session.compiled.program.models.is_empty().then(|| bulk(name, session, requests.len()));
            let duckdb = duckdb.transpose()?.map(figure).unwrap_or_default();
            let kilobytes = bytes.saturating_sub(least_bytes) as f64 / 1e3;
            let [generating, compiling, kilobytes] = [generating, compiling, kilobytes].map(figure);
            println!("| `{name}` | {one} | {batch} | {duckdb} | {generating} | {compiling} | {kilobytes} |");
            Ok(())
        })?;
    }
    Ok(())
}

/// DuckDB's nanoseconds a row, with its optimiser on, from a table in memory to one that it drops.
fn bulk(name: &str, session: &Session, count: usize) -> Result<f64> {
    let Session { db, prepared, .. } = session;
    let (this, requests) = (Ident(&prepared.this), requests_sql(name, session)?);
    // Each request of a query that groups needs an id of its own, and gives many rows.
    let copies = BULK_ROWS / count / if session.compiled.runs_alone { 16 } else { 1 };
    db.execute(&format!(
        "PRAGMA enable_optimizer;
         INSERT INTO {this} SELECT r.* REPLACE (row_id + copy * {count} AS row_id)
         FROM range({copies}) AS copies(copy), ({requests}) AS r"
    ))?;
    let mut best = f64::INFINITY;
    for _ in 0..BULK_PASSES {
        let start = Instant::now();
        db.execute(&format!("EXPLAIN ANALYZE {}", prepared.reference))?;
        best = best.min(start.elapsed().as_secs_f64());
    }
    Ok(best * 1e9 / (copies * count) as f64)
}
