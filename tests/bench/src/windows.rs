//! Windows within a request and over a stream. Each part's program is in `windows`, and prints its rows.

use std::ffi::OsStr;
use std::process::Command;

use cpu_time::ProcessTime;
use specgen::{Query, Result, Session};
use specgen_ir::sql::Ident;

use crate::app::App;
use crate::by_hand::Setup;
use crate::report::{Report, figure, optional};
use crate::workload::{BY_HAND_NEEDS, Workload, generate};

const DUCKDB_PASSES: usize = 20;

const EVENT: &str = "card BIGINT NOT NULL, t BIGINT NOT NULL, amount BIGINT NOT NULL";
const AGGREGATES: [&str; 6] = [
    "count(*)",
    "sum(amount)",
    "avg(amount::DOUBLE)",
    "max(amount)",
    "count(DISTINCT amount)",
    "median(amount)",
];
const PEERS_NEED: &str = r#"
dbsp = "=0.349.0"
redis = { version = "1.8", default-features = false }
"#;

/// `search_rank` beside its peers, and as a request grows.
pub fn groups(_: &[Workload]) -> Setup<Report> {
    let workload = Workload::named("search_rank")?;
    let query = workload.query()?.group("search_id");
    race(&workload, &query, "Requests", include_str!("windows/groups.rs"))
}

/// `flights_stream` beside its peers.
pub fn stream(_: &[Workload]) -> Setup<Report> {
    let workload = Workload::named("flights_stream")?;
    let query = workload.query()?.stream("left_at");
    race(&workload, &query, "Workload", include_str!("windows/stream.rs"))
}

/// Each aggregate over a window, and over one a hundred times as long.
pub fn spans(_: &[Workload]) -> Setup<Report> {
    let (app, mut calls) = (App::new("spans", "")?, String::new());
    for (at, aggregate) in AGGREGATES.into_iter().enumerate() {
        for (name, span) in [("short", 1600), ("long", 160_000)] {
            app.write(format!("src/{name}{at}.rs"), rolling(aggregate, span)?)?;
        }
        calls += &format!("short{at} long{at} {aggregate:?} ");
    }
    app.write("src/main.rs", format!("{}race!({calls});", include_str!("windows/spans.rs")))?;
    let report = Report::new(&["Aggregate"], &["100 events", "10,000 events", "Ratio"]);
    printed(report, &app, "fastest", &[], |_| None)
}

/// The memory of a state whose keys come and go.
pub fn churn(_: &[Workload]) -> Setup<Report> {
    let app = App::new("churn", "")?;
    app.write("src/query.rs", rolling("count(DISTINCT amount)", 100_000)?)?;
    app.write("src/main.rs", include_str!("windows/churn.rs"))?;
    let report = Report::new(&["Events"], &["`bytes()`, MB", "The process's peak, MB"]);
    printed(report, &app, "fastest", &[], |_| None)
}

/// A rolling sum beside `dbsp` and Redis, whose `redis-server` must be on the PATH.
pub fn peers(_: &[Workload]) -> Setup<Report> {
    let app = App::new("peers", PEERS_NEED)?;
    app.write("src/query.rs", rolling("sum(amount)::BIGINT", 3600)?)?;
    app.write("src/main.rs", include_str!("windows/peers.rs"))?;
    let report = Report::new(&["Engine"], &["One event a call", "1,000 a call"]);
    printed(report, &app, "release", &[], |_| None)
}

/// The source of an aggregate over each card's recent events.
fn rolling(aggregate: &str, span: usize) -> Setup<String> {
    let (call, cast) = aggregate.split_at(aggregate.rfind(')').map_or(0, |at| at + 1));
    let window = format!("PARTITION BY card ORDER BY t RANGE {span} PRECEDING EXCLUDE TIES");
    let sql = format!("SELECT ({call} OVER ({window})){cast} AS answer FROM __THIS__");
    Ok(generate(&Query::sql(sql).input(EVENT).stream("t"))?.0)
}

fn race(workload: &Workload, query: &Query, label: &str, main: &str) -> Setup<Report> {
    let app = App::new(&workload.name, BY_HAND_NEEDS)?;
    app.write("src/query.rs", generate(query)?.0)?;
    app.write("src/main.rs", main)?;
    app.include("tests/bench/src/by_hand")?;
    let (data, duckdb) = (workload.export(&app)?, query.session(|it| whole_file(workload, it))?);
    let report = Report::new(&[label], &["specgen", "By hand", "DuckDB"]);
    printed(report, &app, "fastest", &[data.as_ref()], |at| {
        Some(optional((at == 0).then_some(duckdb)))
    })
}

/// Adds a row for each line that a program prints: a label and figures, and then what `more` gives.
fn printed(
    mut report: Report,
    app: &App,
    profile: &str,
    args: &[&OsStr],
    more: impl Fn(usize) -> Option<String>,
) -> Setup<Report> {
    let output = Command::new(app.build(profile)?.program).args(args).output()?;
    if !output.status.success() {
        return Err(String::from_utf8_lossy(&output.stderr).into());
    }
    for (at, line) in String::from_utf8(output.stdout)?.lines().enumerate() {
        let mut cells = line.split('\t');
        let label = cells.next().unwrap_or_default();
        let figures = cells.map(|cell| Ok(figure(cell.parse()?))).collect::<Setup<Vec<_>>>()?;
        report.row(&[label], figures.into_iter().chain(more(at)));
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
