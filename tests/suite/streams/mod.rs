//! A stream's state: its answers, its limits, and saving it.

mod saved;

use std::process::Command;

use specgen::backend::cargo::{Package, Profile};
use specgen_duck::compile::on_big_stack;
use specgen_duck::db::Db;
use specgen_ir::options::Options;
use specgen_tests::run::{Backend, Built};
use specgen_tests::streams::{self, Args};

const EVENT: &str = "t BIGINT NOT NULL, card VARCHAR NOT NULL, amount DOUBLE NOT NULL";

fn build(db: &Db, sql: &str, input: &str) -> Built {
    let [input, stream, lateness] = [input, "t", "5"].map(|text| Some(text.into()));
    Built::new(db, sql, Options { input, stream, lateness, ..Options::default() }).unwrap()
}

fn holds(args: Args) {
    let summary = on_big_stack(|| streams::run(&args)).unwrap();
    assert!(summary.failures.is_empty() && summary.agreed == args.count, "{summary}");
    assert!(summary.unordered > 0 && summary.late > 0, "too few prove anything: {summary}");
}

#[test]
fn queries_agree_with_duckdb_and_survive_damaged_states() {
    holds(Args { count: 60, mutations: 5, ..Args::default() });
}

#[test]
fn queries_agree_compiled_from_packs() {
    holds(Args { count: 15, seed: 100, backend: Backend::Compiled, pack: true, mutations: 0 });
}

/// Runs one of the scenes of `scenes.rs`.
fn play(scene: &str) {
    const SQL: &str = "SELECT sum(amount) OVER w AS total, count(DISTINCT amount) OVER w AS kinds,
        median(amount) OVER w AS middle, (amount / 1e17)::TINYINT AS narrow FROM __THIS__
        WINDOW w AS (PARTITION BY card ORDER BY t RANGE 20 PRECEDING EXCLUDE TIES)";
    let source = on_big_stack(|| build(&Db::open().unwrap(), SQL, EVENT).emit().unwrap().source);
    let files = [
        ("src/main.rs", include_str!("scenes.rs")),
        ("src/counted.rs", include_str!("../emitted/counted.rs")),
        ("src/query.rs", &source),
    ];
    let profile = Profile::Optimised;
    let package = Package { manifest: "", runtime_features: &[], files: &files, profile };
    let program = package.build(&[&format!("query{}", std::env::consts::EXE_SUFFIX)]).unwrap();
    let output = Command::new(&program[0]).arg(scene).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

#[test]
fn a_huge_value_leaves_no_trace_in_ten_million_sums() {
    play("drift");
}

#[test]
fn keys_that_come_and_go_allocate_nothing_once_warm() {
    play("churn");
}

#[test]
fn a_full_state_traps_whole_and_recovers_as_time_passes() {
    play("full");
}

#[test]
fn a_trap_and_a_peek_record_nothing() {
    play("traps");
}

#[test]
fn one_time_far_in_the_future_makes_no_event_late() {
    play("future");
}
