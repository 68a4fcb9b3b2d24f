//! Times a backend at each batch size.

use std::hint::black_box;

use specgen_ir::error::{Error, Result};
use specgen_ir::interp::Interpreter;

use super::cargo::Profile;
use super::driver::{Calls, SIZES, measure};
use super::duckdb::Duckdb;
use super::{Backend, Row, Trapped, build, interpret};
use crate::query::Session;

#[derive(Debug, serde::Serialize)]
pub struct Timing {
    pub backend: Backend,
    /// The requests in a call.
    pub n: usize,
    pub p50_ns: f64,
    pub p99_ns: f64,
    pub ns_per_row: f64,
}

/// A request that traps stops it, since a batch that ends early would seem quick.
pub fn bench(
    session: &Session,
    backend: Backend,
    requests: &[Row],
) -> Result<Result<Vec<Timing>, Trapped>> {
    if requests.is_empty() {
        return Err(Error::usage("there are no rows to time"));
    }
    // A file that is shorter than the largest batch is repeated.
    let count = SIZES.into_iter().fold(requests.len(), usize::max);
    let requests: &[Row] = &requests.iter().cycle().take(count).cloned().collect::<Vec<_>>();
    let all = |calls: Calls| SIZES.map(|n| measure(count, n, calls)).to_vec();
    let mut interpreter = Interpreter::new(&session.compiled.program);
    let figures = match backend {
        Backend::Compiled => {
            let mut process = build(session, Profile::Fastest)?.start(0)?;
            match first_trap(requests, |batch| process.run(batch))? {
                None => Ok(process.bench(requests)?),
                Some(trapped) => Err(trapped),
            }
        }
        Backend::Interpreter | Backend::Duckdb => {
            match first_trap(requests, |batch| Ok(interpret(&mut interpreter, batch)))? {
                Some(trapped) => Err(trapped),
                None if backend == Backend::Interpreter => Ok(all(&mut |n, range| {
                    for batch in requests[range].chunks(n) {
                        black_box(&interpret(&mut interpreter, batch));
                    }
                })),
                None => {
                    let (mut duckdb, mut failed) = (Duckdb::new(session), None);
                    let figures = all(&mut |n, range| {
                        let ran =
                            requests[range].chunks(n).try_for_each(|batch| duckdb.call(batch));
                        failed = failed.take().or(ran.err());
                    });
                    Ok(failed.map_or(Ok(figures), Err)?)
                }
            }
        }
    };
    let timing = |(n, figures): (usize, [f64; 3])| {
        let [p50_ns, p99_ns, ns_per_row] = figures.map(|ns| (ns * 100.0).round() / 100.0);
        Timing { backend, n, p50_ns, p99_ns, ns_per_row }
    };
    Ok(figures.map(|figures| SIZES.into_iter().zip(figures).map(timing).collect()))
}

fn first_trap(
    requests: &[Row],
    mut run: impl FnMut(&[Row]) -> Result<super::Outcome>,
) -> Result<Option<Trapped>> {
    const BATCH: usize = 1024;
    for (batch, first) in requests.chunks(BATCH).zip((0..).step_by(BATCH)) {
        if let Err(trapped) = run(batch)? {
            return Ok(Some(trapped.after(first)));
        }
    }
    Ok(None)
}
