//! From a host's numbers and times to a column's type, which is seldom quite the same.
//!
//! A value converts if it keeps its meaning. Only a float or a DECIMAL is rounded, as SQL's cast
//! would round it.

use super::Split;
use super::error::Error;
use crate::__v1::number::{decimal_to_float, parse_decimal};
use crate::{Date, Decimal, Field, Interval, Time, Timestamp};

pub(crate) const MICROSECOND: i128 = 1000;
pub(crate) const SECOND: i128 = 1_000_000_000;
pub(crate) const DAY: i128 = 86_400 * SECOND;

/// Past this, a float that was an integer may have lost digits.
const WHOLE_FLOATS: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;

/// Times are in nanoseconds.
#[derive(Clone, Copy)]
pub(crate) enum Foreign {
    Int(i128),
    Float(f64),
    /// The unscaled integer, and a scale of at most 38.
    Decimal(i128, u8),
    /// Since 1970-01-01 00:00.
    Moment(i128, Zone),
    /// Since midnight.
    Clock(i128),
    /// With the split of its own kind. It converts once it is settled, as a `Span`.
    Duration(i128, Split),
    Span {
        months: i32,
        days: i32,
        nanos: i128,
    },
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Zone {
    Naive,
    Utc,
    Other,
}

#[derive(Clone, Copy)]
pub(crate) enum Misfit {
    Type,
    Value(&'static str),
}

impl Misfit {
    pub(crate) const OUT_OF_RANGE: Self = Self::Value("the value is out of range");
    pub(crate) const TOO_FINE: Self = Self::Value("the value is finer than the type can hold");

    /// `found` names the host's type.
    #[cold]
    pub(crate) fn error(self, found: impl core::fmt::Display) -> Error {
        match self {
            Self::Type => Error::wrong_type(found),
            Self::Value(cause) => Error::bad_value(cause),
        }
    }
}

pub(crate) trait Convert: Field {
    /// `is_zoned` tells TIMESTAMPTZ from TIMESTAMP.
    fn convert(value: Foreign, is_zoned: bool) -> Result<Self, Misfit>;
}

/// How many of `unit` make `amount`.
#[inline]
fn whole<T: TryFrom<i128>>(amount: i128, unit: i128) -> Result<T, Misfit> {
    if amount % unit != 0 {
        return Err(Misfit::TOO_FINE);
    }
    T::try_from(amount / unit).map_err(|_| Misfit::OUT_OF_RANGE)
}

#[inline]
fn integer<T: TryFrom<i128>>(value: Foreign) -> Result<T, Misfit> {
    match value {
        Foreign::Int(int) => whole(int, 1),
        Foreign::Decimal(unscaled, scale) => whole(unscaled, 10_i128.pow(scale.into())),
        Foreign::Float(float) if float.abs() <= WHOLE_FLOATS && float as i64 as f64 == float => {
            whole((float as i64).into(), 1)
        }
        Foreign::Float(float) if float.abs() > WHOLE_FLOATS => Err(Misfit::OUT_OF_RANGE),
        _ => Err(Misfit::Type),
    }
}

macro_rules! integers {
    ($($ty:ty),+) => {$(
        impl Convert for $ty {
            #[inline]
            fn convert(value: Foreign, _: bool) -> Result<Self, Misfit> {
                integer(value)
            }
        }
    )+};
}

integers!(i8, i16, i32, i64, i128, u8, u16, u32, u64, u128);

macro_rules! floats {
    ($($ty:ty),+) => {$(
        impl Convert for $ty {
            #[inline]
            fn convert(value: Foreign, _: bool) -> Result<Self, Misfit> {
                match value {
                    Foreign::Float(float) if (float as Self).is_finite() != float.is_finite() => {
                        Err(Misfit::OUT_OF_RANGE)
                    }
                    Foreign::Float(float) => Ok(float as Self),
                    Foreign::Int(int) => Ok(i64::try_from(int).map_or_else(|_| int as Self, |int| int as Self)),
                    Foreign::Decimal(unscaled, scale) => Ok(decimal_to_float(unscaled, scale)),
                    _ => Err(Misfit::Type),
                }
            }
        }
    )+};
}

floats!(f32, f64);

impl<const P: u8, const S: u8> Convert for Decimal<P, S> {
    fn convert(value: Foreign, _: bool) -> Result<Self, Misfit> {
        decimal(value, P, S).map(Self::from_raw)
    }
}

/// The unscaled integer of a `DECIMAL(width, scale)`.
#[inline]
pub(crate) fn decimal(value: Foreign, width: u8, scale: u8) -> Result<i128, Misfit> {
    let unscaled = match value {
        Foreign::Int(int) => rescale(int, 0, scale),
        Foreign::Decimal(unscaled, from) => rescale(unscaled, from, scale),
        // Only a float that prints as a value of the type is surely meant as that value.
        Foreign::Float(float) => {
            let text = float.to_string();
            if text.split_once('.').is_some_and(|(_, decimals)| decimals.len() > scale.into()) {
                return Err(Misfit::TOO_FINE);
            }
            parse_decimal(&text, width, scale).ok()
        }
        _ => return Err(Misfit::Type),
    };
    let fits = |unscaled: &i128| unscaled.unsigned_abs() < 10_u128.pow(width.into());
    unscaled.filter(fits).ok_or(Misfit::OUT_OF_RANGE)
}

/// Halves go away from zero.
fn rescale(unscaled: i128, from: u8, to: u8) -> Option<i128> {
    let unit = 10_i128.pow(from.abs_diff(to).into());
    if from <= to {
        return unscaled.checked_mul(unit);
    }
    Some(unscaled / unit + unscaled % unit / (unit / 2))
}

fn moment(value: Foreign, is_zoned: bool) -> Result<i128, Misfit> {
    match value {
        Foreign::Moment(_, Zone::Naive) if is_zoned => {
            Err(Misfit::Value("the timestamp has no time zone"))
        }
        Foreign::Moment(_, Zone::Other) if !is_zoned => {
            Err(Misfit::Value("the timestamp has a time zone other than UTC"))
        }
        Foreign::Moment(nanos, _) => Ok(nanos),
        _ => Err(Misfit::Type),
    }
}

impl Convert for Date {
    fn convert(value: Foreign, _: bool) -> Result<Self, Misfit> {
        whole(moment(value, false)?, DAY).map(Self::from_days)
    }
}

impl<const DIGITS: u8> Convert for Timestamp<DIGITS> {
    fn convert(value: Foreign, is_zoned: bool) -> Result<Self, Misfit> {
        whole(moment(value, is_zoned)?, SECOND / 10_i128.pow(DIGITS.into())).map(Self::from_ticks)
    }
}

impl Convert for Time {
    fn convert(value: Foreign, _: bool) -> Result<Self, Misfit> {
        match value {
            Foreign::Clock(nanos @ 0..=DAY) => whole(nanos, MICROSECOND).map(Self::from_micros),
            Foreign::Clock(_) => Err(Misfit::OUT_OF_RANGE),
            _ => Err(Misfit::Type),
        }
    }
}

impl Convert for Interval {
    fn convert(value: Foreign, _: bool) -> Result<Self, Misfit> {
        let Foreign::Span { months, days, nanos } = value else { return Err(Misfit::Type) };
        Ok(Self::new(months, days, whole(nanos, MICROSECOND)?))
    }
}
