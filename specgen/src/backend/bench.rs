//! Times a backend at each batch size.

use std::hint::black_box;

use specgen_ir::error::{Error, Result};
use specgen_ir::interp::Interpreter;
use specgen_ir::requests::Batch;

use super::cargo::Profile;
use super::driver::{SIZES, measure_in_rounds};
use super::duckdb::Duckdb;
use super::{Backend, Row, Trapped, build, interpret};
use crate::query::Session;

/// How many requests are tried at once for a trap.
const BATCH: usize = 1024;

#[derive(Debug, serde::Serialize)]
pub struct Timing {
    pub backend: Backend,
    /// The requests in a call.
    pub n: usize,
    pub p50_ns: f64,
    pub p99_ns: f64,
    /// For each input row.
    pub ns_per_row: f64,
}

/// A request that traps stops it, since a batch that ends early would seem quick.
pub fn bench(
    session: &Session,
    backend: Backend,
    Batch { requests, firsts }: &Batch,
) -> Result<Result<Vec<Timing>, Trapped>> {
    if requests.is_empty() {
        return Err(Error::usage("there are no rows to time"));
    }
    let program = &session.compiled.program;
    // A file that is shorter than the largest batch is repeated, unless that would join requests
    // or turn a stream back.
    let may_repeat = program.group.is_empty()
        && program.stream.is_none()
        && (program.key.is_empty() || backend != Backend::Duckdb);
    let count = SIZES.into_iter().filter(|_| may_repeat).fold(requests.len(), usize::max);
    let repeated: &[Row] = &requests.iter().cycle().take(count).cloned().collect::<Vec<_>>();
    let mut bounds = vec![0];
    for request in repeated {
        bounds
            .push(bounds[bounds.len() - 1] + (request.len() / program.inputs.len().max(1)).max(1));
    }
    let mut interpreter = Interpreter::new(program);
    let mut process = (backend == Backend::Compiled)
        .then(|| build(session, Profile::Fastest)?.start(0))
        .transpose()?;
    for (batch, firsts) in requests.chunks(BATCH).zip(firsts.chunks(BATCH)) {
        let outcome = match &mut process {
            Some(process) => process.run(batch)?,
            None => interpret(&mut interpreter, batch),
        };
        if let Err(trapped) = outcome {
            return Ok(Err(trapped.placed(firsts)));
        }
    }
    let figures = match &mut process {
        Some(process) => process.bench(repeated)?,
        None if backend == Backend::Interpreter => measure_in_rounds(&bounds, |_, batch| {
            if batch.start == 0 && program.stream.is_some() {
                interpreter = Interpreter::new(program);
            }
            black_box(&interpret(&mut interpreter, &repeated[batch]));
        })
        .to_vec(),
        None => {
            let (mut duckdb, mut failed) = (Duckdb::new(session), None);
            let figures = measure_in_rounds(&bounds, |_, batch| {
                failed = failed.take().or_else(|| duckdb.call(&repeated[batch]).err());
            });
            failed.map_or(Ok(figures.to_vec()), Err)?
        }
    };
    let timing = |(n, figures): (usize, [f64; 3])| {
        let [p50_ns, p99_ns, ns_per_row] = figures.map(|ns| (ns * 100.0).round() / 100.0);
        Timing { backend, n, p50_ns, p99_ns, ns_per_row }
    };
    Ok(Ok(SIZES.into_iter().zip(figures).map(timing).collect()))
}
