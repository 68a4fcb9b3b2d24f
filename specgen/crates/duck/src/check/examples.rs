//! The check that every build makes, and the requests that emitted code carries as its test.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use specgen_ir::error::{Error, Result};
use specgen_ir::value::Value;

use super::requests::ordinary_requests;
use super::verdict::are_both_right;
use super::{Answer, Example, Finding, Oracle, Verdict, describe, interpret_made_up};
use crate::compile::Compiled;
use crate::db::Db;
use crate::front::Prepared;

const CANDIDATES: usize = 24;
/// Each request scans the tables, so with one of this many rows there are only as many as are kept.
const MANY_ROWS: usize = 1 << 16;
const MOST_EXAMPLES: usize = 6;
/// The values in one example, past which it would swamp the emitted code.
const MOST_VALUES: usize = 512;
const TIME_LIMIT: Duration = Duration::from_secs(5);

/// Compares the interpreter with DuckDB on a few made-up requests, and fails if they differ in a
/// way that the contract does not allow.
pub fn examples(db: &Db, prepared: &Prepared, compiled: &Compiled) -> Result<Vec<Example>> {
    if compiled.binding.as_ref().is_some_and(|binding| !binding.has_values) {
        return Ok(Vec::new());
    }
    let (requests, ours): (Vec<_>, Vec<_>) = varied(compiled).into_iter().unzip();
    let mut oracle = Oracle::new(db, prepared, compiled);
    let start = Instant::now();
    oracle.deadline = Some(start + TIME_LIMIT);
    let mut findings = db.within(TIME_LIMIT, || oracle.judge(&requests, &ours));
    if start.elapsed() >= TIME_LIMIT {
        // What there was no time to ask stays, so that a slow machine emits the same source.
        findings.retain(|finding| finding.verdict != Verdict::Unknown);
    }
    let fault = findings.iter().filter(|found| found.verdict.is_fault()).find(|found| {
        let leeway = oracle.leeway(&requests[found.request]);
        let theirs = found.theirs.as_ref();
        theirs.is_some_and(|theirs| !are_both_right(&ours[found.request], theirs, &leeway))
    });
    if let Some(&Finding { request: at, theirs: Some(ref theirs), verdict }) = fault {
        let name =
            if verdict == Verdict::Entangled { "DuckDB, among other requests" } else { "DuckDB" };
        let sides = ((name, theirs), ("specgen", &ours[at]));
        return Err(Error::internal("the compiled query would not give DuckDB's answer")
            .help(describe(&compiled.program, &requests[at], sides.0, sides.1))
            .help("this is a fault of specgen's; please report it with the query"));
    }
    let examples = requests.into_iter().zip(ours).enumerate();
    let examples = examples.map(|(at, (request, answer))| {
        let is_agreed = findings.iter().all(|found| found.request != at);
        Some(Example { request, answer }).filter(|it| is_agreed && size(it) <= MOST_VALUES)
    });
    // An event's answer needs all those before it.
    Ok(match compiled.program.stream {
        Some(_) => examples.map_while(|example| example).collect(),
        None => examples.flatten().collect(),
    })
}

/// A few requests with their answers: first one for each kind of outcome, then any with rows.
fn varied(compiled: &Compiled) -> Vec<(Vec<Value>, Answer)> {
    let is_large = compiled.program.tables.iter().any(|table| table.rows >= MANY_ROWS);
    let count = if is_large { MOST_EXAMPLES } else { CANDIDATES };
    let requests = ordinary_requests(&compiled.program, count);
    let answers = interpret_made_up(&compiled.program, &requests);
    if compiled.program.stream.is_some() {
        let events = requests.into_iter().zip(answers).filter(|(_, answer)| answer.is_ok());
        return events.take(MOST_EXAMPLES).collect();
    }
    let (mut asked, mut outcomes) = (HashSet::new(), HashSet::new());
    let mut ranked = Vec::new();
    for (request, answer) in requests.into_iter().zip(answers) {
        let nulls = |row: &Vec<Value>| row.iter().any(Value::is_null);
        let outcome = answer.as_ref().map(|rows| (rows.len().min(2), rows.iter().any(nulls)));
        let outcome = outcome.map_err(|kind| *kind);
        if !outcome.as_ref().is_err_and(|kind| kind.is_limit()) && asked.insert(request.clone()) {
            let rank = (!outcomes.insert(outcome), !matches!(outcome, Ok((1.., _))));
            ranked.push((rank, (request, answer)));
        }
    }
    ranked.sort_by_key(|(rank, _)| *rank);
    ranked.into_iter().take(MOST_EXAMPLES).map(|(_, pair)| pair).collect()
}

fn size(example: &Example) -> usize {
    fn size(value: &Value) -> usize {
        match value {
            Value::Text(text) => 1 + text.len() / 16,
            Value::Blob(bytes) => 1 + bytes.len() / 4,
            _ => 1 + value.items().into_iter().flatten().map(size).sum::<usize>(),
        }
    }
    example.request.iter().chain(example.answer.iter().flatten().flatten()).map(size).sum()
}
