//! Values and differences as text.

use specgen_ir::Program;
use specgen_ir::sql::fixed;
use specgen_ir::types::{Column, Type, Unit};
use specgen_ir::value::Value;
use specgen_runtime::{Date, Time, Timestamp};

use super::Answer;

/// A value on one line. Values of one type look the same only if they are the same answer.
pub fn show(ty: &Type, value: &Value) -> String {
    match (ty, value) {
        (_, Value::Null) => "NULL".into(),
        (_, Value::Bool(flag)) => flag.to_string(),
        (_, Value::Int(int)) => integer(ty, *int),
        (Type::Uuid, Value::Huge(bits)) => format!("{bits:032x}"),
        (_, Value::Huge(int)) => int.to_string(),
        (_, Value::Float(float)) => format!("{float:?}"),
        (_, Value::Double(float)) => format!("{float:?}"),
        (_, Value::Text(text)) => {
            format!("'{}'", text.replace("-nan", "nan").escape_debug()).replace("\\\"", "\"")
        }
        (_, Value::Blob(bytes)) => format!("b'{}'", bytes.escape_ascii()),
        (_, Value::Interval(span)) => {
            format!("{}mo {}d {}s", span.months, span.days, fixed(span.micros.into(), 6))
        }
        (Type::Struct(fields), Value::Struct(items)) => {
            let items = fields.iter().zip(&**items).map(|((_, ty), item)| show(ty, item));
            format!("{{{}}}", items.collect::<Vec<_>>().join(", "))
        }
        (_, Value::List(items) | Value::Struct(items)) => {
            let items = items.iter().map(|item| show(ty.element().unwrap_or(ty), item));
            format!("[{}]", items.collect::<Vec<_>>().join(", "))
        }
    }
}

fn integer(ty: &Type, int: i128) -> String {
    let ticks = int as i64;
    match ty.stored() {
        Type::Decimal { scale, .. } => fixed(int, scale),
        Type::Date => format!("{:?}", Date::from_days(int as i32)),
        Type::Time => format!("{:?}", Time::from_micros(ticks)),
        Type::Timestamp(Unit::Second) => format!("{:?}", Timestamp::<0>::from_ticks(ticks)),
        Type::Timestamp(Unit::Milli) => format!("{:?}", Timestamp::<3>::from_ticks(ticks)),
        Type::Timestamp(Unit::Micro) => format!("{:?}", Timestamp::<6>::from_ticks(ticks)),
        Type::Timestamp(Unit::Nano) => format!("{:?}", Timestamp::<9>::from_ticks(ticks)),
        _ => int.to_string(),
    }
}

/// An answer, with a line for each row.
pub fn show_answer(columns: &[Column], answer: &Answer) -> Vec<String> {
    let line = |row: &Vec<Value>| {
        let values = columns.iter().zip(row).map(|(column, value)| show(&column.ty, value));
        values.collect::<Vec<_>>().join(" | ")
    };
    match answer {
        Ok(rows) if rows.is_empty() => vec!["no row".into()],
        Ok(rows) => rows.iter().map(line).collect(),
        Err(kind) => vec![kind.to_string()],
    }
}

/// The request, and the first column in which two backends differ with both their values.
pub fn describe(
    program: &Program,
    request: &[Value],
    (first, a): (&str, &Answer),
    (second, b): (&str, &Answer),
) -> String {
    let rows = request.chunks(program.inputs.len().max(1)).map(|row| {
        let fields = program.inputs.iter().zip(row);
        let fields =
            fields.map(|(column, value)| format!("{} = {}", column.name, show(&column.ty, value)));
        fields.collect::<Vec<_>>().join(", ")
    });
    let whole = |answer| ("answer".into(), show_answer(&program.outputs, answer).join("; "));
    let ((what, a), (_, b)) = match first_difference(&program.outputs, a, b) {
        Some((Column { name, ty, .. }, a, b)) => {
            let part = |value| (format!("column `{name}`"), show(ty, value));
            (part(a), part(b))
        }
        None => (whole(a), whole(b)),
    };
    let fields = rows.collect::<Vec<_>>().join("\n         ");
    format!("request: {fields}\n{what}:\n  {first}: {a}\n  {second}: {b}")
}

fn first_difference<'a>(
    columns: &'a [Column],
    a: &'a Answer,
    b: &'a Answer,
) -> Option<(&'a Column, &'a Value, &'a Value)> {
    let (a, b) = a.as_ref().ok().zip(b.as_ref().ok()).filter(|(a, b)| a.len() == b.len())?;
    let values = a.iter().flatten().zip(b.iter().flatten());
    let mut cells = columns.iter().cycle().zip(values).map(|(column, (a, b))| (column, a, b));
    cells.find(|(_, a, b)| !a.same_answer(b))
}
