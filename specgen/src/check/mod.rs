//! Compares the backends on the same requests.

use specgen_runtime::TrapKind;

use crate::value::Value;

/// What one request gives: its rows, or the class of its error.
pub type Answer = Result<Vec<Vec<Value>>, TrapKind>;

/// A request with DuckDB's answer, which the interpreter also gave.
#[derive(Clone, Debug, PartialEq)]
pub struct Example {
    /// A value for each input column.
    pub request: Vec<Value>,
    /// The rows are in the order that the program gives them, and each value is
    /// [`Value::same_answer`] as the program's.
    pub answer: Answer,
}
