//! Plain values as Rust expressions that are valid in a `const`.

use std::fmt::Debug;

use crate::value::Value;

/// A value that is not nested, for a place whose type is known.
pub fn scalar(value: &Value) -> String {
    match value {
        Value::Bool(value) => value.to_string(),
        Value::Int(value) => integer(*value < 0, value.unsigned_abs()),
        Value::Huge(value) => integer(false, *value),
        Value::Float(value) => float("f32", value, f64::from(*value), value.to_bits().into()),
        Value::Double(value) => float("f64", value, *value, value.to_bits()),
        Value::Text(value) => text(value),
        Value::Blob(bytes) => format!("b\"{}\".as_slice()", bytes.escape_ascii()),
        Value::Interval(value) => {
            format!("Interval::new({}, {}, {})", value.months, value.days, value.micros)
        }
        Value::Null | Value::List(_) | Value::Struct(_) => unreachable!("{value:?} is no scalar"),
    }
}

/// A string literal on one line, with every character that could mislead a reader escaped.
pub fn text(text: &str) -> String {
    format!("{text:?}")
}

/// The parts as a tuple, or the only one as it is.
pub fn tuple(parts: &[String]) -> String {
    if let [only] = parts { only.clone() } else { format!("({})", parts.join(", ")) }
}

fn integer(is_negative: bool, magnitude: u128) -> String {
    let mut digits = magnitude.to_string();
    if digits.len() > 5 {
        (1..digits.len()).rev().skip(2).step_by(3).for_each(|at| digits.insert(at, '_'));
    }
    if is_negative { format!("-{digits}") } else { digits }
}

fn float(ty: &str, value: &dyn Debug, wide: f64, bits: u64) -> String {
    match wide {
        f64::INFINITY => format!("{ty}::INFINITY"),
        f64::NEG_INFINITY => format!("{ty}::NEG_INFINITY"),
        _ if wide.is_nan() => format!("{ty}::from_bits({bits:#x})"),
        _ => format!("{value:?}"),
    }
}
