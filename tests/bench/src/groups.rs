//! `search_rank`, whose requests are several rows each: beside its peers, and as a request grows.

use std::process::Command;

use cpu_time::ProcessTime;
use specgen::{Result, Session};
use specgen_ir::sql::Ident;

use crate::app::App;
use crate::by_hand::Setup;
use crate::report::{Report, figure, optional};
use crate::workload::{BY_HAND_NEEDS, Workload, generate};

const DUCKDB_PASSES: usize = 20;

pub fn run(_: &[Workload]) -> Setup<Report> {
    let workload = Workload::named("search_rank")?;
    let (query, app) = (workload.query()?.group("search_id"), App::new("groups", BY_HAND_NEEDS)?);
    app.write("src/query.rs", generate(&query)?.0)?;
    app.write("src/main.rs", include_str!("groups/race.rs"))?;
    app.include("tests/bench/src/by_hand")?;
    let data = workload.export(&app)?;
    let output = Command::new(app.build("fastest")?.program).arg(data).output()?;
    if !output.status.success() {
        return Err(String::from_utf8_lossy(&output.stderr).into());
    }
    let duckdb = query.session(|session| whole_file(&workload, session))?;
    let mut report = Report::new(&["Requests"], &["specgen", "By hand", "DuckDB"]);
    for (at, line) in String::from_utf8(output.stdout)?.lines().enumerate() {
        let mut cells = line.split('\t');
        let label = cells.next().unwrap_or_default();
        let figures = cells.map(|cell| Ok(figure(cell.parse()?))).collect::<Setup<Vec<_>>>()?;
        report.row(&[label], figures.into_iter().chain([optional((at == 0).then_some(duckdb))]));
    }
    Ok(report)
}

/// DuckDB's nanoseconds a row, with its optimiser on, from a table in memory to another.
fn whole_file(workload: &Workload, session: &Session) -> Result<f64> {
    let Session { db, prepared, .. } = session;
    let (this, requests) = (Ident(&prepared.this), workload.requests_sql(session)?);
    db.execute(&format!(
        "SET debug_disable_optimizer = false; PRAGMA enable_optimizer; INSERT INTO {this} {requests}"
    ))?;
    let (rows, mut best) = (db.query(&format!("FROM {this}"))?.len, f64::INFINITY);
    for _ in 0..DUCKDB_PASSES {
        let start = ProcessTime::now();
        db.execute(&format!("CREATE OR REPLACE TEMP TABLE answer AS {}", prepared.reference))?;
        best = best.min(start.elapsed().as_secs_f64());
    }
    Ok(best * 1e9 / rows as f64)
}
