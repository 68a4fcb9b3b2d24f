//! The text of the values that a host has no type for. What is written is read back unchanged.

use core::fmt::{self, Display};
use core::str::FromStr;

use crate::__shell::iso::{parse_iso, parse_iso_time};
use crate::__v1::host::Type;
use crate::__v1::host::convert::{self, Convert, Foreign, Misfit};
use crate::__v1::number::parse_decimal;
use crate::__v1::time::Ascii;
use crate::{Date, Interval, ParseError, Time, Uuid};

#[derive(Clone, Copy)]
pub(crate) enum Spelt {
    /// An integer that no `i128` holds.
    Huge(u128),
    /// The unscaled integer, and the scale.
    Decimal(i128, u8),
    Uuid(Uuid),
    Date(Date),
    Time(Time),
    /// The ticks, and the decimals in a second.
    Timestamp(i64, u8),
    /// A TIMESTAMPTZ's microseconds.
    Instant(i64),
    Interval(Interval),
}

/// How a timestamp is written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Style {
    /// `2024-02-29T13:45:00Z`.
    Iso,
    /// `2024-02-29 13:45:00+00:00`.
    #[cfg_attr(not(feature = "sqlite"), expect(dead_code, reason = "it is SQLite's"))]
    Sql,
}

impl Spelt {
    pub fn text(self, style: Style) -> impl Display {
        fmt::from_fn(move |f| match self {
            Self::Huge(int) => int.fmt(f),
            Self::Decimal(unscaled, 0) => unscaled.fmt(f),
            Self::Decimal(unscaled, scale) => {
                let (size, unit) = (unscaled.unsigned_abs(), 10_u128.pow(scale.into()));
                let (sign, scale) = (if unscaled < 0 { "-" } else { "" }, usize::from(scale));
                write!(f, "{sign}{}.{:0scale$}", size / unit, size % unit)
            }
            Self::Uuid(id) => id.fmt(f),
            Self::Date(date) => date.fmt(f),
            Self::Time(time) => time.fmt(f),
            Self::Interval(interval) => interval.fmt(f),
            Self::Timestamp(ticks, digits) => timestamp(f, ticks, digits, style, ""),
            Self::Instant(micros) => {
                timestamp(f, micros, 6, style, if style == Style::Iso { "Z" } else { "+00:00" })
            }
        })
    }
}

/// One that ISO 8601 has no plain form for, such as `infinity`, is as DuckDB writes it.
fn timestamp(
    f: &mut fmt::Formatter<'_>,
    ticks: i64,
    digits: u8,
    style: Style,
    zone: &str,
) -> fmt::Result {
    let text = Ascii::timestamp(ticks, digits);
    match text.as_str().split_once(' ') {
        None => f.write_str(text.as_str()),
        Some((date, time)) if style == Style::Iso && date.len() == 10 && !time.starts_with('(') => {
            write!(f, "{date}T{time}{zone}")
        }
        Some(_) => write!(f, "{}{zone}", text.as_str()),
    }
}

/// As SQL's cast reads it.
pub(super) fn as_sql<T: FromStr<Err = ParseError>>(text: &str) -> Result<T, Misfit> {
    text.parse().map_err(|error: ParseError| Misfit::Value(error.0.text()))
}

/// In ISO 8601, or else exactly as an unusual value is written.
pub(super) fn time<T: Convert + FromStr + Display>(text: &str, ty: &Type) -> Result<T, Misfit> {
    let parsed = if matches!(ty, Type::Time) { parse_iso_time(text) } else { parse_iso(text) };
    if let Some(parsed) = parsed {
        return T::convert(parsed, ty.is_zoned());
    }
    let bare = match ty.is_zoned() && !text.ends_with("infinity") {
        true => text.strip_suffix('Z').or(text.strip_suffix("+00:00")),
        false => Some(text),
    };
    bare.and_then(|bare| bare.parse().ok().filter(|value: &T| value.to_string() == bare))
        .ok_or(Misfit::Value("the text is not in ISO 8601, such as 2024-02-29T13:45:00"))
}

const NOT_A_NUMBER: Misfit = Misfit::Value("the text is not a number");

pub(super) fn number(text: &str) -> Result<Foreign, Misfit> {
    if let Ok(int) = text.parse() {
        return Ok(Foreign::Int(int));
    }
    match text.parse::<f64>().map_err(|_| NOT_A_NUMBER)? {
        float if float.is_infinite() && text.ends_with(|c: char| c.is_ascii_digit()) => {
            Err(Misfit::OUT_OF_RANGE)
        }
        float => Ok(Foreign::Float(float)),
    }
}

/// The unscaled integer of a `DECIMAL(width, scale)`. Nothing is rounded.
pub(super) fn decimal(text: &str, width: u8, scale: u8) -> Result<i128, Misfit> {
    let (digits, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let exponent: i32 = text.parse::<f64>().ok().and(exponent.parse().ok()).ok_or(NOT_A_NUMBER)?;
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let zeros = whole.bytes().chain(fraction.bytes()).rev().take_while(|&it| it == b'0').count();
    let places = fraction.len() as i64 - zeros as i64 - i64::from(exponent);
    if places > scale.into() && digits.contains(|c| matches!(c, '1'..='9')) {
        return Err(Misfit::TOO_FINE);
    }
    let unscaled = parse_decimal(text, width, scale).map_err(|_| Misfit::OUT_OF_RANGE)?;
    convert::decimal(Foreign::Decimal(unscaled, scale), width, scale)
}
