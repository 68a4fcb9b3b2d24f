//! Every workload: its speed beside its peers', its build time and its size.

use cpu_time::ProcessTime;
use specgen::{Result, Session};
use specgen_ir::sql::Ident;

use crate::app::{App, KEEPS_QUERY};
use crate::by_hand::Setup;
use crate::chart::{self, Group};
use crate::report::{Report, figure, optional};
use crate::workload::{Race, Timings, Workload, generate};

pub const NAMES: [&str; 15] = [
    "zscore",
    "flights",
    "flights_time",
    "flights_json",
    "loans",
    "cities",
    "diamonds",
    "housing",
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
/// DuckDB makes no further pass once it has run for this long.
const BULK_SECONDS: f64 = 3.0;

pub fn run(asked: &[Workload]) -> Setup<Report> {
    let columns = [
        "n = 1",
        "Cold",
        "n = 1024",
        "By hand",
        "DuckDB",
        "Gain",
        "specgen, s",
        "rustc, s",
        "Size, kB",
    ];
    let mut report = Report::new(&["Workload"], &columns);
    let mut groups = Vec::new();
    for workload in Workload::or_named(asked, &NAMES)? {
        let (source, generating) = generate(&workload.query()?)?;
        let files = [("src/main.rs", format!("mod query {{\n{source}}}\n{KEEPS_QUERY}"))];
        let (build, bytes) = App::new("alone", "")?.build_afresh("release", &files)?;

        let (name, costs) =
            (format!("`{}`", workload.name), [generating, build.used.seconds, bytes as f64 / 1e3]);
        // The models' own benchmark times those, beside their libraries.
        if workload.has_models() && asked.is_empty() {
            report.row(&[&name], [None; 6].into_iter().map(optional).chain(costs.map(figure)));
            continue;
        }
        let Race { compiled, by_hand, .. } = workload.race()?;
        let duckdb = workload.query()?.session(|session| bulk(&workload, session))?;
        let by_hand = by_hand.as_ref().map(Timings::per_row_in_largest_batch);
        let batched = [Some(compiled.per_row_in_largest_batch()), by_hand, duckdb];
        let alone = [Some(compiled.warm[0][2]), compiled.cold];
        let gain = by_hand.map(|by_hand| by_hand / compiled.per_row_in_largest_batch());
        let figures = alone.into_iter().chain(batched).chain([gain]).map(optional);
        report.row(&[&name], figures.chain(costs.map(figure)));
        groups.push(Group { name: workload.name, nanoseconds: batched });
    }
    report.chart = Some(chart::draw(&groups));
    Ok(report)
}

/// DuckDB's nanoseconds a request, with its optimiser on, from a table in memory to no output.
/// It cannot run a query that calls a model.
fn bulk(workload: &Workload, session: &Session) -> Result<Option<f64>> {
    let Session { db, prepared, .. } = session;
    if workload.has_models() {
        return Ok(None);
    }
    let (this, requests) = (Ident(&prepared.this), workload.requests_sql(session)?);
    let count = workload.requests(session)?.len();
    // Each request of a query that groups needs an id of its own, and gives many rows.
    let copies = BULK_ROWS / count / if session.compiled.runs_alone { 32 } else { 1 };
    db.execute(&format!(
        "PRAGMA enable_optimizer;
         INSERT INTO {this} SELECT r.* REPLACE (row_id + copy * {count} AS row_id)
         FROM range({copies}) AS copies(copy), ({requests}) AS r"
    ))?;
    let mut passes = Vec::new();
    while passes.len() < BULK_PASSES && passes.iter().sum::<f64>() < BULK_SECONDS {
        let start = ProcessTime::now();
        db.execute(&format!("EXPLAIN ANALYZE {}", prepared.reference))?;
        passes.push(start.elapsed().as_secs_f64());
    }
    Ok(passes.into_iter().reduce(f64::min).map(|best| best * 1e9 / (copies * count) as f64))
}
