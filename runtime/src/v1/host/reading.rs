//! What a host's value means, where that depends on what the query was trained on.

use super::{
    Type,
    convert::{DAY, Foreign, MICROSECOND},
};

/// How a column's values are read.
#[derive(Clone, Copy, Debug)]
pub struct Reading {
    /// Whether they mean what they do in a pandas frame, where NaN is missing.
    pub is_pandas: bool,
    /// How the training rows' durations were split, if they had any.
    pub split: Option<Split>,
}

/// The largest unit of the INTERVAL that a duration becomes. DuckDB's client has all three ways,
/// and they differ in their parts and in what they add to a date.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Split {
    /// As for a pandas column: a month is 30 days, and every part has the duration's sign.
    Months,
    /// As for Python's `timedelta`: only the days can be negative.
    Days,
    /// As for Arrow.
    Hours,
}

impl Reading {
    /// Each value means what it does by itself.
    pub const PLAIN: Self = Self { is_pandas: false, split: None };

    /// Splits a duration, and drops the nanoseconds that DuckDB's client would drop.
    #[inline]
    pub(crate) fn settle(self, value: Foreign, ty: &Type) -> Foreign {
        match value {
            Foreign::Duration(nanos, own) => match (self.split, own) {
                (Some(split), _) | (None, split @ Split::Months) => split.span(nanos),
                (None, _) if nanos % MICROSECOND != 0 => {
                    Foreign::Span { months: 0, days: 0, nanos }
                }
                (None, split) => split.span(nanos),
            },
            Foreign::Moment(nanos, zone) if self.is_pandas && ty.is_zoned() => {
                Foreign::Moment(nanos - nanos % MICROSECOND, zone)
            }
            other => other,
        }
    }
}

impl Split {
    fn span(self, nanos: i128) -> Foreign {
        let (days, rest) = match self {
            Self::Months => (nanos / DAY, nanos % DAY),
            Self::Days => (nanos.div_euclid(DAY), nanos.rem_euclid(DAY)),
            Self::Hours => (0, nanos),
        };
        // Left whole, so many days are out of range.
        let Ok(days) = i32::try_from(days) else { return Self::Hours.span(nanos) };
        let months = if self == Self::Months { days / 30 } else { 0 };
        Foreign::Span { months, days: days - months * 30, nanos: rest - rest % MICROSECOND }
    }
}
