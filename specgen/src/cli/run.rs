//! `specgen run` and `specgen bench`.

use std::io::{self, IsTerminal, Write};
use std::path::Path;

use clap::ValueEnum;
use indicatif::{HumanCount, ProgressBar};
use specgen_duck::{check, evidence};
use specgen_ir::error::{Error, Result};

use super::arguments::QueryArgs;
use super::output::Inputs;
use super::{Status, print};
use crate::Query;
use crate::backend::{self, Backend, Requests, Sink, Timing};
use crate::query::Session;

pub fn run(
    query: QueryArgs,
    out: Option<&Path>,
    backend: Backend,
    progress: &ProgressBar,
) -> Result<Status> {
    let (sink, file) = (Sink::new(out)?, query.file.clone());
    with_requests(&query.widened(), |session, requests| {
        if let Some(out) = out {
            Inputs::new(&file, &session.prepared.read, session.options)?.spare_from_file(out)?;
        }
        if backend != Backend::Duckdb {
            check::examples(session.db, session.prepared, session.compiled)?;
        }
        progress.set_message("building the query");
        let (counter, shares_screen) =
            (progress.clone(), out.is_none() && io::stdout().is_terminal());
        let advance = move |count: usize| {
            counter.inc(count as u64);
            counter.set_message(format!("{} rows", HumanCount(counter.position())));
            if shares_screen && !counter.is_finished() {
                counter.finish_and_clear();
            }
        };
        let trapped = backend::run(session, backend, requests, &sink, advance)?;
        if let Some(trapped) = trapped {
            return Ok(Status::Finding(trapped.to_string()));
        }
        let Session { db, prepared, compiled, options } = session;
        let misses = evidence::misses(db, prepared, options, &compiled.outline)?;
        progress.finish_and_clear();
        for misses in misses.iter().filter(|misses| misses.count > 0) {
            let _ = writeln!(io::stderr(), "note: {misses}");
        }
        Ok(Status::Success)
    })
}

pub fn bench(
    query: &Query,
    only: Option<Backend>,
    json: bool,
    progress: &ProgressBar,
) -> Result<Status> {
    with_requests(query, |session, requests| {
        let rows = requests.all()?;
        let mut results = Vec::new();
        for &backend in only.as_ref().map_or(Backend::value_variants(), std::slice::from_ref) {
            progress.set_message(format!("timing the {backend} backend"));
            match backend::bench(session, backend, &rows)? {
                Ok(timings) => results.extend(timings),
                Err(trapped) => return Ok(Status::Finding(trapped.to_string())),
            }
        }
        progress.finish_and_clear();
        print(&if json {
            format!("{}\n", serde_json::json!({ "results": results }))
        } else {
            table(&results)
        })
    })
}

fn table(results: &[Timing]) -> String {
    let line = |Timing { backend, n, p50_ns, p99_ns, ns_per_row }: &Timing| {
        format!("{backend:<11} {n:>5} {p50_ns:>14.1} {p99_ns:>14.1} {ns_per_row:>14.1}\n")
    };
    let head = "backend         n         p50 ns         p99 ns     ns per row\n";
    results.iter().map(line).fold(head.to_owned(), |table, line| table + &line)
}

fn with_requests(
    query: &Query,
    work: impl FnOnce(&Session, &Requests) -> Result<Status> + Send,
) -> Result<Status> {
    let missing = || {
        Error::usage("there are no rows to run the query on")
            .help("pass `--rows FILE`, or name a static table with `--this`")
    };
    if query.options.rows.is_none() && query.options.this.is_none() {
        return Err(missing());
    }
    query.session(|session| work(session, &Requests::find(session)?.ok_or_else(missing)?))
}
