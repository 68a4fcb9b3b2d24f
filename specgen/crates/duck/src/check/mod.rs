//! Compares the backends on the same requests.

mod events;
mod examples;
mod expected;
mod oracle;
mod requests;
mod sample;
mod show;
mod together;
mod verdict;

use specgen_ir::Verified;
use specgen_ir::interp::Interpreter;
pub use specgen_ir::interp::{Answer, Example};
use specgen_ir::value::Value;
pub use specgen_sql::plan::Slack;

pub use self::examples::examples;
pub use self::expected::Expected;
pub use self::oracle::{Finding, Oracle};
pub use self::requests::requests;
pub use self::sample::Sampler;
pub use self::show::{describe, show, show_answer};
pub use self::verdict::{Verdict, same_answer};

/// The bytes and loop turns that a made-up request may take. Past them DuckDB is not asked.
const MADE_UP_LIMIT: usize = 1 << 16;

/// The interpreter's answer to each request.
pub fn interpret(program: &Verified, requests: &[Vec<Value>]) -> Vec<Answer> {
    answers(Interpreter::new(program), requests)
}

/// The same for requests that nobody wrote, which may ask for more work than is worth doing.
pub fn interpret_made_up(program: &Verified, requests: &[Vec<Value>]) -> Vec<Answer> {
    let rows: usize = program.tables.iter().map(|table| table.rows).sum();
    answers(Interpreter::with_limit(program, MADE_UP_LIMIT + rows), requests)
}

fn answers(mut interpreter: Interpreter, requests: &[Vec<Value>]) -> Vec<Answer> {
    requests.iter().map(|request| interpreter.run(request).map_err(|trap| trap.kind)).collect()
}
