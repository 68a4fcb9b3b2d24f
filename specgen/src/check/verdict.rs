//! Whether two answers to one request agree.

use specgen_runtime::__v1::order::SqlOrd;
use specgen_runtime::TrapKind;

use super::Answer;
use crate::value::Value;

/// How far apart two sums of the same terms may be, relative to the larger and to 1.
const DOUBLE_ROUNDING: f64 = 1e-9;
const FLOAT_ROUNDING: f64 = 1e-5;

/// How our answer differs from DuckDB's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    /// One side ran out of memory or time, or DuckDB failed for a reason other than the values.
    Unknown,
    /// The query leaves the order of a sum open, and floats differ in their last digits.
    Rounding,
    /// DuckDB raises an error and we answer, which is allowed if no output needs that value.
    SkippedError,
    /// Both raise an error, of different classes, which is allowed if the request has two.
    OtherError,
    /// The contract is broken.
    Wrong,
}

impl Verdict {
    pub fn is_fault(self) -> bool {
        self == Self::Wrong
    }

    /// `None` if they agree. The rows of one request may come in any order.
    pub fn of(ours: &Answer, theirs: &Answer, is_order_open: bool) -> Option<Self> {
        Some(match (ours, theirs) {
            (Ok(a), Ok(b)) if same_rows(a, b) || same_rows(&sorted(a), &sorted(b)) => return None,
            (Ok(a), Ok(b)) if is_order_open && all(&sorted(a), &sorted(b), close) => Self::Rounding,
            (Err(a), Err(b)) if a == b => return None,
            (Err(_), Err(_)) => Self::OtherError,
            (Ok(_), Err(kind)) if *kind != TrapKind::NullOutput => Self::SkippedError,
            _ => Self::Wrong,
        })
    }
}

/// Whether both are the same error, or the same rows in the same order.
pub fn same_answer(a: &Answer, b: &Answer) -> bool {
    match (a, b) {
        (Ok(a), Ok(b)) => same_rows(a, b),
        _ => a == b,
    }
}

pub(super) fn same_rows(a: &[Vec<Value>], b: &[Vec<Value>]) -> bool {
    all(a, b, Value::same_answer)
}

pub(super) fn sorted(rows: &[Vec<Value>]) -> Vec<Vec<Value>> {
    let mut rows = rows.to_vec();
    // SQL's order leaves ties, such as the two zeros, which the text then settles.
    rows.sort_by(|a, b| a.sql_cmp(b).then_with(|| format!("{a:?}").cmp(&format!("{b:?}"))));
    rows
}

fn all(a: &[Vec<Value>], b: &[Vec<Value>], agree: fn(&Value, &Value) -> bool) -> bool {
    a.len() == b.len() && a.iter().zip(b).all(|(a, b)| pairwise(a, b, agree))
}

fn pairwise(a: &[Value], b: &[Value], agree: fn(&Value, &Value) -> bool) -> bool {
    a.len() == b.len() && a.iter().zip(b).all(|(a, b)| agree(a, b))
}

fn close(a: &Value, b: &Value) -> bool {
    let within = |a: f64, b: f64, part: f64| {
        (a - b).is_finite() && (a - b).abs() <= part * a.abs().max(b.abs()).max(1.0)
    };
    a.same_answer(b)
        || match (a, b) {
            (Value::Double(a), Value::Double(b)) => within(*a, *b, DOUBLE_ROUNDING),
            (Value::Float(a), Value::Float(b)) => within((*a).into(), (*b).into(), FLOAT_ROUNDING),
            _ => a.items().zip(b.items()).is_some_and(|(a, b)| pairwise(a, b, close)),
        }
}
