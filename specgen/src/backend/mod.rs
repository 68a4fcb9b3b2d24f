//! The three ways to run a query over a file of rows.

mod batches;
mod bench;
pub mod cargo;
mod compiled;
pub mod driver;
mod duckdb;
mod process;
mod replay;
mod sink;
mod toolchain;

use std::fmt;

use specgen_ir::Failure;
use specgen_ir::error::Result;
use specgen_ir::interp::Interpreter;
use specgen_ir::value::Value;

pub use self::batches::Requests;
pub use self::bench::{Timing, bench};
use self::cargo::Profile;
pub use self::compiled::{Executable, Unit, build as build_many, run_many};
pub use self::process::Process;
pub use self::sink::Sink;
use crate::query::Session;

/// A row, or a request: the values of one row after another.
pub type Row = Vec<Value>;

/// What a batch of requests gives: all its rows, or its first trap.
pub type Outcome = Result<Vec<Row>, Trapped>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Backend {
    /// The emitted Rust, built with cargo
    Compiled,
    /// specgen's own interpreter, which needs no Rust toolchain
    Interpreter,
    /// DuckDB itself
    Duckdb,
}

impl fmt::Display for Backend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

/// A request that raised a SQL error.
#[derive(Debug)]
pub struct Trapped {
    /// Its position among requests, or in a file that of its first row.
    pub request: usize,
    pub failure: Failure,
}

impl Trapped {
    /// The same trap, given where the first row of each request is.
    fn placed(self, firsts: &[usize]) -> Self {
        Self { request: firsts[self.request], ..self }
    }
}

impl fmt::Display for Trapped {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Failure { kind, cause, site } = &self.failure;
        write!(f, "{kind}: {cause}")?;
        for (word, name) in [(", in", &site.operation), (" of", &site.column)] {
            if !name.is_empty() {
                write!(f, "{word} `{name}`")?;
            }
        }
        write!(f, " (request {})", self.request)
    }
}

/// Writes the answers to `requests`, and gives the first trap if there is one. `progress` hears how
/// many rows each batch had.
pub fn run(
    session: &Session,
    backend: Backend,
    requests: &Requests,
    sink: &Sink,
    progress: impl Fn(usize) + Send + 'static,
) -> Result<Option<Trapped>> {
    match session.compiled.program.stream {
        Some(_) => replay::run(session, backend, requests, sink, progress),
        None => batches::run(session, backend, requests, sink, progress),
    }
}

/// The session's query as an optimised program, in which it has position 0.
pub fn program(session: &Session) -> Result<Executable> {
    build(session, Profile::Optimised)
}

fn build(session: &Session, profile: Profile) -> Result<Executable> {
    compiled::build(&[&Unit::new(session.prepared, session.compiled, session.options)?], profile)
}

fn interpret(interpreter: &mut Interpreter, requests: &[Row]) -> Outcome {
    let mut rows = Vec::with_capacity(requests.len());
    for (request, values) in requests.iter().enumerate() {
        rows.extend(interpreter.run(values).map_err(|failure| Trapped { request, failure })?);
    }
    Ok(rows)
}

pub(crate) fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}
