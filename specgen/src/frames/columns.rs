//! Describes a query's columns to the runtime's conversions, as a module's source does.

use specgen_emit::Description;
use specgen_ir::types::{Column, Int, Type};
use specgen_runtime::__v1::host::{self, Reading, Split};

/// The runtime wants them to last, and a process has one query.
pub fn inputs(description: &Description) -> &'static [host::Column] {
    let input = |(_, input): &(String, Column)| {
        let split = description.splits.iter().find(|it| it.0.eq_ignore_ascii_case(&input.name));
        let split = split.map(|(_, split)| match *split {
            "Months" => Split::Months,
            "Days" => Split::Days,
            _ => Split::Hours,
        });
        column(input, Reading { is_pandas: description.is_pandas, split })
    };
    description.row_in.fields.iter().map(input).collect::<Vec<_>>().leak()
}

pub fn outputs(description: &Description) -> &'static [host::Column] {
    let outputs = description.row_out.fields.iter().map(|(_, it)| column(it, Reading::PLAIN));
    outputs.collect::<Vec<_>>().leak()
}

fn column(Column { name, ty, nullable }: &Column, reading: Reading) -> host::Column {
    let (name, sql) = (name.clone().leak(), ty.to_string().leak());
    host::Column::new(name, sql, describe(ty, reading), *nullable).read_as(reading)
}

fn describe(ty: &Type, reading: Reading) -> host::Type {
    let inner = |ty| &*Box::leak(Box::new(describe(ty, reading)));
    match ty {
        Type::Boolean => host::Type::Boolean,
        Type::Int(Int::I8) => host::Type::I8,
        Type::Int(Int::I16) => host::Type::I16,
        Type::Int(Int::I32) | Type::Null => host::Type::I32,
        Type::Int(Int::I64) => host::Type::I64,
        Type::Int(Int::I128) => host::Type::I128,
        Type::Int(Int::U8) => host::Type::U8,
        Type::Int(Int::U16) => host::Type::U16,
        Type::Int(Int::U32) => host::Type::U32,
        Type::Int(Int::U64) => host::Type::U64,
        Type::Int(Int::U128) => host::Type::U128,
        Type::Float => host::Type::Float,
        Type::Double => host::Type::Double,
        Type::Decimal { width, scale } => host::Type::Decimal(*width, *scale),
        Type::Varchar | Type::Json => host::Type::Varchar,
        Type::Blob => host::Type::Blob,
        Type::Uuid => host::Type::Uuid,
        Type::Date => host::Type::Date,
        Type::Time => host::Type::Time,
        Type::Timestamp(unit) => host::Type::Timestamp(unit.digits()),
        Type::TimestampTz => host::Type::TimestampTz,
        Type::Interval => host::Type::Interval,
        Type::Enum(labels) => {
            let mut labels: Vec<&str> = labels.iter().map(|label| &*label.clone().leak()).collect();
            labels.sort_unstable();
            host::Type::Enum(labels.leak())
        }
        Type::List(element) => host::Type::List(inner(element)),
        Type::Array(element, size) => host::Type::Array(inner(element), *size),
        Type::Map(entry) => {
            let columns = specgen_emit::entry_columns(entry).map(|it| column(&it, reading));
            host::Type::Map(Box::leak(host::Type::Tuple(Vec::from(columns).leak()).into()))
        }
        Type::Struct(fields) => {
            let columns = specgen_emit::columns_of(fields);
            let columns = columns.iter().map(|it| column(it, reading)).collect::<Vec<_>>().leak();
            let is_tuple = fields.iter().all(|(name, _)| name.is_empty());
            if is_tuple { host::Type::Tuple(columns) } else { host::Type::Struct(columns) }
        }
        Type::Other(name) => unreachable!("{name} is refused on the request path"),
    }
}
