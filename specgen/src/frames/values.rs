//! Between the runtime's values and the compiler's.

use specgen_ir::value::Value;
use specgen_runtime::__v1::Full;
use specgen_runtime::__v1::arrow::dynamic::Any;
use specgen_runtime::{Arena, Bytes, Field, List, Str};

pub fn owned(value: Option<Any>) -> Value {
    match value {
        None => Value::Null,
        Some(Any::Bool(it)) => Value::Bool(it),
        Some(Any::Int(it)) => Value::Int(it),
        Some(Any::Huge(it)) => Value::Huge(it),
        Some(Any::Float(it)) => Value::Float(it),
        Some(Any::Double(it)) => Value::Double(it),
        Some(Any::Text(it)) => it.as_str().into(),
        Some(Any::Blob(it)) => Value::Blob(it.as_bytes().into()),
        Some(Any::Interval(it)) => Value::Interval(it),
        Some(Any::List(items)) => Value::List(items.iter().map(owned).collect()),
        Some(Any::Struct(fields)) => Value::Struct(fields.iter().map(owned).collect()),
    }
}

pub fn lent<'a>(
    values: impl ExactSizeIterator<Item = &'a Value>,
    arena: &'a Arena,
) -> Result<List<'a, Any<'a>>, Full> {
    let items = arena.filled(values.len(), Any::PLACEHOLDER)?;
    let flags = arena.filled(values.len(), true)?;
    for (at, value) in values.enumerate() {
        items[at] = match value {
            Value::Null => {
                flags[at] = false;
                continue;
            }
            Value::Bool(it) => Any::Bool(*it),
            Value::Int(it) => Any::Int(*it),
            Value::Huge(it) => Any::Huge(*it),
            Value::Float(it) => Any::Float(*it),
            Value::Double(it) => Any::Double(*it),
            Value::Text(it) => Any::Text(Str::new(it)),
            Value::Blob(it) => Any::Blob(Bytes::new(it)),
            Value::Interval(it) => Any::Interval(*it),
            Value::List(items) => Any::List(lent(items.iter(), arena)?),
            Value::Struct(fields) => Any::Struct(lent(fields.iter(), arena)?),
        };
    }
    Ok(List::from_parts(items, Some(flags)))
}
