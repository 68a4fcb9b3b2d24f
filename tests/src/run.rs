//! Builds many queries on one connection, and runs them on either backend.

use std::panic::{AssertUnwindSafe, catch_unwind};

use specgen::backend::{self, Unit};
use specgen::{Error, Result, Storage};
use specgen_duck::check::{self, Answer};
use specgen_duck::compile::{self, Compiled};
use specgen_duck::db::Db;
use specgen_duck::front::{self, Prepared};
use specgen_emit::{self, Emitted};
use specgen_ir::Verified;
use specgen_ir::options::Options;
use specgen_ir::value::Value;

/// The most queries in one crate, which bounds rustc's memory.
pub const CRATE_SIZE: usize = 500;

/// What runs a program.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Backend {
    /// The IR's interpreter.
    #[default]
    Interpreter,
    /// The emitted code, many queries to a crate.
    Compiled,
}

/// Where the data is, for a command's `--pack`.
pub fn storage(is_pack: bool) -> Storage {
    if is_pack { Storage::Pack } else { Storage::Embedded }
}

/// A connection that is emptied between queries, since opening one costs as much as ten of them.
#[derive(Default)]
pub struct Session(Option<Db>);

impl Session {
    /// A database with nothing in it.
    pub fn empty(&mut self) -> Result<&Db> {
        // Some column names hold the database's name, so the new one is `memory` too.
        const RESET: &str = "ATTACH IF NOT EXISTS ':memory:' AS spare; USE spare; DETACH memory; \
                             ATTACH ':memory:' AS memory; USE memory";
        // An internal error of DuckDB's leaves the connection unusable.
        let db = match self.0.take().filter(|db| db.execute(RESET).is_ok()) {
            Some(db) => db,
            None => Db::open()?,
        };
        Ok(self.0.insert(db))
    }
}

/// A query that compiled.
pub struct Built {
    /// The bound query.
    pub prepared: Prepared,
    /// Its program.
    pub compiled: Compiled,
    options: Options,
}

impl Built {
    /// Compiles a query over the tables of `db`, in whatever shape it needs.
    pub fn new(db: &Db, sql: &str, options: Options) -> Result<Self> {
        let options = Options { widen: true, ..options };
        caught(|| {
            let prepared = front::prepare(db, sql, &options)?;
            let compiled = compile::compile(db, &prepared, &options)?;
            Ok(Self { prepared, compiled, options })
        })
    }

    /// The query's Rust source, with no generated test.
    pub fn emit(&self) -> Result<Emitted> {
        specgen::emit(&self.prepared, &self.compiled, &self.options, &[])
    }

    /// The query with its requests, ready for a backend.
    pub fn job(&self, backend: Backend, requests: Vec<Vec<Value>>) -> Result<Job> {
        let emit = || caught(|| Unit::new(&self.prepared, &self.compiled, &self.options));
        let unit = (backend == Backend::Compiled).then(emit).transpose()?;
        Ok(Job { program: self.compiled.program.clone(), requests, unit })
    }
}

/// A program and its requests. It needs no database.
pub struct Job {
    /// What the interpreter runs, and what the unit was emitted from.
    pub program: Verified,
    /// A value for each input, in each.
    pub requests: Vec<Vec<Value>>,
    /// Its code, for the compiled backend.
    pub unit: Option<Unit>,
}

/// Each job's answers. The jobs must be for one backend.
pub fn run(jobs: &[&Job]) -> Vec<Result<Vec<Answer>>> {
    let units = jobs.iter().map(|job| Some((job.unit.as_ref()?, &job.requests[..])));
    match units.collect::<Option<Vec<_>>>() {
        Some(units) => units.chunks(CRATE_SIZE).flat_map(run_compiled).collect(),
        None => {
            let interpret =
                |job: &&Job| caught(|| Ok(check::interpret(&job.program, &job.requests)));
            jobs.iter().map(interpret).collect()
        }
    }
}

/// A crate that fails is halved until one query is to blame. Then the rest go unanswered, since
/// a fault in the emitter seldom touches only one.
fn run_compiled(units: &[(&Unit, &[Vec<Value>])]) -> Vec<Result<Vec<Answer>>> {
    let mut error = match backend::run_many(units) {
        Ok(answers) => return answers.into_iter().map(Ok).collect(),
        Err(error) => error,
    };
    let mut suspects = 0..units.len();
    while suspects.len() > 1 {
        let middle = suspects.start + suspects.len() / 2;
        match backend::run_many(&units[suspects.start..middle]) {
            Ok(_) => suspects.start = middle,
            Err(cause) => (error, suspects.end) = (cause, middle),
        }
    }
    let mut results: Vec<_> = units.iter().map(|_| Err(Error::io(UNANSWERED))).collect();
    results[suspects.start] = Err(error);
    results
}

const UNANSWERED: &str = "another query in its crate failed";

/// Whether a job has no answers only because it shares a crate with one that has an error.
pub fn is_unanswered(answers: &Result<Vec<Answer>>) -> bool {
    answers.as_ref().is_err_and(|error| error.message() == UNANSWERED)
}

/// Makes a panic an internal error.
pub fn caught<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        let text = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or_default();
        Err(Error::internal(format!("panic: {text}")))
    })
}

/// Whether two values agree, up to the rounding of a sum.
pub fn is_close(ours: &Value, theirs: &Value) -> bool {
    match (ours, theirs) {
        (Value::Double(a), Value::Double(b)) if b.is_finite() => {
            (a - b).abs() <= 1e-9 * b.abs().max(1.0)
        }
        _ => ours.same_answer(theirs),
    }
}
