//! Names and values written as SQL.

pub use crate::quoting::{Ident, Quoted};
use crate::types::{Type, Unit};
use crate::value::Value;

/// An expression that has exactly this type and these bits, a NaN's payload aside.
pub fn literal(ty: &Type, value: &Value) -> String {
    let from_text = |text: &str| format!("{}::{ty}", Quoted(text));
    match (ty, value) {
        (Type::Null, _) => "NULL".into(),
        (_, Value::Null) => format!("NULL::{ty}"),
        (_, Value::Bool(value)) => value.to_string(),
        (Type::Decimal { scale, .. }, Value::Int(unscaled)) => from_text(&fixed(*unscaled, *scale)),
        (Type::Date, Value::Int(days)) => match infinity(*days, i32::MAX.into()) {
            Some(word) => from_text(word),
            None => format!("('1970-01-01'::DATE + '{days}'::INTEGER)"),
        },
        (Type::Time, Value::Int(micros)) => {
            let (minutes, fraction) = (micros / 60_000_000, micros % 60_000_000);
            from_text(&format!(
                "{:02}:{:02}:{:0>9}",
                minutes / 60,
                minutes % 60,
                fixed(fraction, 6)
            ))
        }
        (Type::Timestamp(_) | Type::TimestampTz, Value::Int(ticks)) => {
            infinity(*ticks, i64::MAX.into()).map_or_else(|| timestamp(ty, *ticks), from_text)
        }
        (_, Value::Int(value)) => from_text(&value.to_string()),
        (Type::Uuid, Value::Huge(bits)) => from_text(&format!("{bits:032x}")),
        (_, Value::Huge(value)) => from_text(&value.to_string()),
        (_, Value::Float(x)) if x.is_nan() && x.is_sign_negative() => from_text("-nan"),
        (_, Value::Double(x)) if x.is_nan() && x.is_sign_negative() => from_text("-nan"),
        (_, Value::Float(x)) => from_text(&format!("{x:?}")),
        (_, Value::Double(x)) => from_text(&format!("{x:?}")),
        (_, Value::Text(text)) if text.contains('\0') => {
            format!("decode({})::{ty}", literal(&Type::Blob, &Value::Blob(text.as_bytes().into())))
        }
        (_, Value::Text(text)) => from_text(text),
        (_, Value::Blob(bytes)) => {
            from_text(&bytes.iter().map(|byte| format!("\\x{byte:02X}")).collect::<String>())
        }
        (_, Value::Interval(interval)) => format!(
            "(to_months('{}'::INTEGER) + to_days('{}'::INTEGER) + to_microseconds('{}'::BIGINT))",
            interval.months, interval.days, interval.micros
        ),
        (Type::Map(entry), _) => {
            format!("system.main.map_from_entries({})", literal(&Type::List(entry.clone()), value))
        }
        (Type::Struct(fields), Value::Struct(values)) => {
            let unnamed = fields.iter().all(|(name, _)| name.is_empty());
            let fields = fields.iter().zip(&**values).map(|((name, ty), value)| match unnamed {
                true => literal(ty, value),
                false => format!("{} := {}", Ident(name), literal(ty, value)),
            });
            let function = if unnamed { "row" } else { "struct_pack" };
            format!("{function}({})", fields.collect::<Vec<_>>().join(", "))
        }
        (_, Value::List(items) | Value::Struct(items)) => {
            let items = items.iter().map(|item| literal(ty.element().unwrap_or(ty), item));
            format!("[{}]::{ty}", items.collect::<Vec<_>>().join(", "))
        }
    }
}

/// `unscaled / 10^scale` in full.
pub fn fixed(unscaled: i128, scale: u8) -> String {
    let digits = format!("{:01$}", unscaled.unsigned_abs(), usize::from(scale) + 1);
    let (whole, fraction) = digits.split_at(digits.len() - usize::from(scale));
    let (sign, point) = (if unscaled < 0 { "-" } else { "" }, if scale > 0 { "." } else { "" });
    format!("{sign}{whole}{point}{fraction}")
}

fn infinity(ticks: i128, greatest: i128) -> Option<&'static str> {
    (ticks.abs() == greatest).then_some(if ticks < 0 { "-infinity" } else { "infinity" })
}

fn timestamp(ty: &Type, ticks: i128) -> String {
    match ty {
        Type::Timestamp(Unit::Nano) => format!("make_timestamp_ns('{ticks}'::BIGINT)"),
        Type::Timestamp(unit) => {
            let micros = ticks * 10_i128.pow(u32::from(6 - unit.digits()));
            format!("make_timestamp('{micros}'::BIGINT)::{ty}")
        }
        _ => format!("make_timestamptz('{ticks}'::BIGINT)"),
    }
}
