//! Whether two answers to one request agree.

use specgen_ir::value::Value;
use specgen_runtime::__v1::order::SqlOrd;
use specgen_runtime::TrapKind;
use specgen_sql::plan::{Leeway, Slack};

use super::Answer;

/// How far apart two sums of the same terms may be, relative to the larger and to 1.
pub(super) const DOUBLE_ROUNDING: f64 = 1e-9;
const FLOAT_ROUNDING: f64 = 1e-5;

/// A sum's terms count for this share of their magnitudes, which allows for thousands of them.
const CANCELLED: f64 = 1e-3;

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
    /// DuckDB gives our answer for the request alone, and another beside other requests.
    Entangled,
    /// The contract is broken.
    Wrong,
}

impl Verdict {
    pub fn is_fault(self) -> bool {
        self >= Self::Entangled
    }

    /// `None` if they agree. The rows of one request may come in any order.
    /// `slacks` has one for each column, or none if all must be exact.
    pub fn of(ours: &Answer, theirs: &Answer, slacks: &[Slack]) -> Option<Self> {
        Some(match (ours, theirs) {
            (Ok(a), Ok(b)) if same_rows(a, b) || same_rows(&sorted(a), &sorted(b)) => return None,
            (Ok(a), Ok(b)) if are_close(a, b, slacks, 1.0) => Self::Rounding,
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
    a.len() == b.len() && a.iter().zip(b).all(|(a, b)| pairwise(a, b, Value::same_answer))
}

pub(super) fn sorted(rows: &[Vec<Value>]) -> Vec<Vec<Value>> {
    let mut rows = rows.to_vec();
    rows.sort_by(|a, b| in_order(a, b));
    rows
}

/// SQL's order leaves ties, such as the two zeros, which the text then settles.
fn in_order(a: &[Value], b: &[Value]) -> std::cmp::Ordering {
    a.sql_cmp(b).then_with(|| format!("{a:?}").cmp(&format!("{b:?}")))
}

/// Whether SQL allows both answers, given the leeway for their request.
pub(super) fn are_both_right(a: &Answer, b: &Answer, leeway: &Leeway) -> bool {
    let Leeway { columns, has_open_rows, magnitude } = leeway;
    let (Ok(a), Ok(b), false) = (a, b, has_open_rows) else {
        return *has_open_rows || columns.contains(&Slack::Any);
    };
    let [a, b] = [a, b].map(|rows| {
        let settled = |(value, slack): (&Value, &Slack)| match slack {
            Slack::Any => Value::Null,
            _ => value.clone(),
        };
        rows.iter().map(|row| row.iter().zip(columns).map(settled).collect()).collect::<Vec<_>>()
    });
    are_close(&a, &b, columns, (magnitude * CANCELLED).max(1.0))
}

fn are_close(a: &[Vec<Value>], b: &[Vec<Value>], slacks: &[Slack], least: f64) -> bool {
    !slacks.is_empty() && partners(a, b, slacks, least).is_some()
}

/// For each row of `a`, the position of one in `b` that is close to it, if all can be paired so.
pub(super) fn partners(
    a: &[Vec<Value>],
    b: &[Vec<Value>],
    slacks: &[Slack],
    least: f64,
) -> Option<Vec<usize>> {
    // The exact columns come first, so that rounding does not change the rows' order.
    let mut order: Vec<usize> = (0..slacks.len()).collect();
    order.sort_by_key(|&at| slacks[at]);
    let [ranked_a, ranked_b] = [a, b].map(|rows| {
        let rows = rows.iter().map(|row| order.iter().map(|&at| row[at].clone()).collect());
        let mut rows: Vec<(Vec<Value>, usize)> = rows.zip(0..).collect();
        rows.sort_by(|a, b| in_order(&a.0, &b.0));
        Vec::from_iter(rows.into_iter().map(|(_, at)| at))
    });
    let mut partners = (a.len() == b.len()).then(|| vec![0; a.len()])?;
    for (own, other) in ranked_a.into_iter().zip(ranked_b) {
        let agrees = a[own].iter().zip(&b[other]).zip(slacks).all(|((a, b), slack)| match slack {
            Slack::None => a.same_answer(b),
            _ => close(a, b, least),
        });
        partners[own] = agrees.then_some(other)?;
    }
    Some(partners)
}

fn pairwise(a: &[Value], b: &[Value], agree: impl Fn(&Value, &Value) -> bool) -> bool {
    a.len() == b.len() && a.iter().zip(b).all(|(a, b)| agree(a, b))
}

/// Whether two numbers are apart by at most `part` of the larger, or of `least`.
pub(super) fn is_near(a: f64, b: f64, part: f64, least: f64) -> bool {
    (a - b).is_finite() && (a - b).abs() <= part * a.abs().max(b.abs()).max(least)
}

fn close(a: &Value, b: &Value, least: f64) -> bool {
    a.same_answer(b)
        || match (a, b) {
            (&Value::Double(a), &Value::Double(b)) => is_near(a, b, DOUBLE_ROUNDING, least),
            (&Value::Float(a), &Value::Float(b)) => {
                is_near(a.into(), b.into(), FLOAT_ROUNDING, least)
            }
            _ => a
                .items()
                .zip(b.items())
                .is_some_and(|(a, b)| pairwise(a, b, |a, b| close(a, b, least))),
        }
}
