//! The contract: DuckDB's answer, or a refusal.

mod cases;
mod check;
mod documents;
mod generated;
mod verifier;
mod workloads;

/// Fails with all of `failures`, if there are any.
#[track_caller]
fn assert_none(failures: &[String]) {
    assert!(failures.is_empty(), "{} failed:\n{}", failures.len(), failures.join("\n"));
}
