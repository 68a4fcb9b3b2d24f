//! The examples' checked-in code is current, gives DuckDB's answers, and does not allocate.

use std::fs;
use std::path::PathBuf;

use specgen::backend::cargo::Profile;
use specgen::backend::{Process, Row};
use specgen::{Query, Storage};
use specgen_duck::check;
use specgen_duck::db::Db;
use specgen_duck::statics;
use specgen_emit::{self, Emitted};
use specgen_ir::requests::Batch;
use specgen_ir::sql::Quoted;
use specgen_tests::{path, wrapped};

/// The expected answers, and those in the emitted tests, have glibc's bits.
const HAS_GLIBC: bool = cfg!(all(target_os = "linux", target_env = "gnu"));

struct Workload {
    emitted: Emitted,
    requests: Vec<Row>,
    expected: Vec<Row>,
}

fn workload(name: &str) -> Workload {
    workload_by(name, None)
}

fn workload_by(name: &str, group: Option<&str>) -> Workload {
    let folder = path("data/workloads").join(name);
    let input = fs::read_to_string(folder.join("input.txt")).unwrap();
    let mut query = Query::file(folder.join("query.sql")).input(input);
    query = group.into_iter().fold(query, Query::group);
    for (part, option) in [("statics", Query::statics as fn(_, _) -> _), ("models", Query::models)]
    {
        if folder.join(part).exists() {
            query = option(query, folder.join(part));
        }
    }
    let expected = folder.join("expected.parquet");
    let expected = format!("FROM read_parquet({})", Quoted(&expected.to_string_lossy()));
    let expected = Db::open().unwrap().query(&expected).unwrap().rows();
    let workload = query.rows(folder.join("requests.parquet")).session(|session| {
        let (db, prepared, compiled) = (session.db, session.prepared, session.compiled);
        let examples = check::examples(db, prepared, compiled)?;
        let emitted = specgen::emit(prepared, compiled, session.options, &examples)?;
        let requests = statics::rows_sql(db, &folder.join("requests.parquet"), &prepared.inputs)?;
        let requests = Batch::of(db.query(&requests)?.rows(), &prepared.group).requests;
        Ok(Workload { emitted, requests, expected })
    });
    workload.unwrap()
}

/// The workload of an example, with the code that is checked in.
fn example(name: &str) -> Workload {
    let (workload, file) = (workload(name), path(&format!("../examples/{name}/emitted.rs")));
    if std::env::var_os("INSTA_UPDATE").is_some_and(|mode| mode == "always") {
        fs::write(&file, &workload.emitted.source).unwrap();
    }
    let source = fs::read_to_string(&file).unwrap();
    let is_current = source.lines().eq(workload.emitted.source.lines());
    assert!(is_current || !HAS_GLIBC, "{file:?} is stale: run this test with INSTA_UPDATE=always");
    Workload { emitted: Emitted { source, ..workload.emitted }, ..workload }
}

/// One program, in which each workload's functions count their allocations.
fn build(workloads: &[Workload]) -> PathBuf {
    let queries: Vec<_> = workloads.iter().map(|workload| &workload.emitted).collect();
    wrapped::build(&queries, include_str!("counted.rs"), Profile::Quick, Storage::Embedded).unwrap()
}

#[test]
fn snapshots_give_duckdbs_answers_and_a_warm_call_allocates_nothing() {
    let workloads =
        [example("zscore"), example("flights"), workload("flights_time"), workload("flights_json")];
    let program = build(&workloads);
    for (at, Workload { requests, expected, .. }) in workloads.iter().enumerate() {
        let answers = Process::start(&program, at).unwrap().answers(requests).unwrap();
        let rows: Vec<Row> = answers.into_iter().flat_map(Result::unwrap).collect();
        assert_eq!(rows.len(), expected.len());
        for (row, expected) in rows.iter().zip(expected).filter(|_| HAS_GLIBC) {
            assert_eq!(row, expected);
        }
    }
}

/// Between them, they run each kind of kernel, alone and in a batch.
#[test]
fn a_warm_call_of_a_model_allocates_nothing() {
    let workloads = [
        "delay_xgboost",
        "orbital_gbt",
        "mlp_onnx",
        "matvec",
        "../reported/model_catboost_categories",
        "../reported/model_lgb_contributions",
    ]
    .map(workload);
    let program = build(&workloads);
    for (at, Workload { requests, .. }) in workloads.iter().enumerate() {
        let answers = Process::start(&program, at)
            .unwrap()
            .answers(&requests[..requests.len().min(200)])
            .unwrap();
        assert!(answers.iter().all(Result::is_ok));
    }
}

/// Each function is also called with the requests' rows dealt apart.
#[test]
fn a_warm_call_with_groups_allocates_nothing() {
    let workloads = [
        workload_by("delay_xgboost", Some("carrier")),
        workload_by("search_rank", Some("search_id")),
    ];
    let program = build(&workloads);
    for (at, Workload { emitted, requests, .. }) in workloads.iter().enumerate() {
        let width = Some(emitted.structs[0].fields.len());
        let mut process = Process::start(&program, at).unwrap().with_groups(width);
        assert!(process.answers(&requests[..8]).unwrap().iter().all(Result::is_ok));
    }
}
