//! The options `stream` and `lateness`: which input is an event's time, and how late it may be.

use specgen_ir::error::{Error, Result};
use specgen_ir::sql::{Ident, Quoted};
use specgen_ir::types::{Column, Int, Type};
use specgen_ir::value::Value;
use specgen_sql::plan::{Clock, Length, Scale};

use crate::db::Db;

const HOUR: &str = "1 hour";

/// `at` has the inputs that `stream` names.
pub fn clock(
    db: &Db,
    inputs: &[Column],
    at: &[usize],
    lateness: Option<&str>,
) -> Result<Option<Clock>> {
    let column = match (at, lateness) {
        ([], None) => return Ok(None),
        (&[column], _) => column,
        ([], Some(_)) => {
            return Err(Error::usage("`lateness` needs `stream`")
                .help("name the input that is an event's time as `stream`"));
        }
        _ => {
            return Err(Error::usage("`stream` names several columns, and takes one")
                .help("name the time; a window may order by more columns after it"));
        }
    };
    let Column { name, ty, .. } = &inputs[column];
    let is_wide = matches!(ty, Type::Int(Int::U64 | Int::I128) | Type::Decimal { width: 19.., .. });
    let scale = Scale::of(ty).filter(|_| !is_wide).ok_or_else(|| {
        Error::usage(format!("`stream` names {}, which is a {ty}", Ident(name))).help(
            "declare it in `input` as a timestamp, a DATE, a DOUBLE, or an exact number that fits BIGINT",
        )
    })?;
    let is_timestamp = matches!(ty, Type::Timestamp(_) | Type::TimestampTz);
    let text = lateness.unwrap_or(if is_timestamp { HOUR } else { "0" });
    let lateness = length(db, text.trim(), scale, is_timestamp).ok_or_else(|| {
        let form = match scale {
            Scale::Time(_) => {
                "write a length of time with its unit, such as `10 minutes` or `2 days`"
            }
            _ => "write a number that is not negative, in the column's own units",
        };
        Error::usage(format!("`lateness` is `{text}`, which does not suit a stream of {ty}"))
            .help(form)
    })?;
    Ok(Some(Clock { column, lateness }))
}

fn length(db: &Db, text: &str, scale: Scale, is_timestamp: bool) -> Option<Length> {
    let number = text.parse::<f64>().ok();
    let whole = |sql: String| match db.query(&format!("SELECT {sql}")).ok()?.values[0][0] {
        Value::Int(whole @ 0..) => Some(whole),
        _ => None,
    };
    let ticks = match (scale, number) {
        (Scale::Float, _) => {
            return number
                .filter(|it| it.is_finite() && *it >= 0.0)
                .map(|it| Length::Float(it + 0.0));
        }
        // DuckDB would take a bare number for seconds.
        (_, Some(number)) if is_timestamp && number != 0.0 => return None,
        (Scale::Time(tick), None) => {
            let (word, rest) = text.split_once(' ').unwrap_or_default();
            let bare = if word.eq_ignore_ascii_case("interval") { rest } else { text };
            let bare = Quoted(&bare.replace('\'', ""));
            whole(format!("system.main.epoch_us({bare}::INTERVAL)"))? * 1000 / tick
        }
        (Scale::Time(_), Some(_)) => whole(format!("{}::HUGEINT", Quoted(text)))?,
        (Scale::Number(digits), _) => {
            let exact = whole(format!("{}::DECIMAL(38, 18)", Quoted(text)))?;
            exact / 10_i128.pow(18 - u32::from(digits))
        }
    };
    Some(Length::Ticks(i64::try_from(ticks).unwrap_or(i64::MAX)))
}
