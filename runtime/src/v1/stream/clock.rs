//! How far the stream has come, and so which events are late and which are of no more use.

use crate::__v1::order::SqlOrd;

/// A length of time, in the stream's own units.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Span {
    Ticks(i64),
    Float(f64),
}

/// A DOUBLE as a time: an integer in the same order.
#[inline]
pub fn float_time(value: f64) -> i64 {
    (value.sql_code().0 ^ 1 << 63) as i64
}

/// A time in units of which `ratio` are one of the stream's: the last one that is not after it if
/// it `is_end`, and else the first that is not before it.
#[inline]
pub fn coarse_time(time: i128, ratio: i128, is_end: bool) -> i64 {
    let ratio = ratio.max(1);
    let whole = time.div_euclid(ratio) + i128::from(!is_end && time.rem_euclid(ratio) != 0);
    whole.clamp(i64::MIN.into(), i64::MAX.into()) as i64
}

impl Span {
    /// The time that is this much earlier.
    #[inline]
    pub fn before(self, time: i64) -> i64 {
        match self {
            Self::Ticks(span) => time.saturating_sub(span),
            Self::Float(span) => {
                let value = f64::from_bits((time ^ (time >> 63 & i64::MAX)) as u64);
                if value.is_nan() { time } else { float_time(value - span) }
            }
        }
    }
}

#[derive(Clone, Copy)]
pub struct Clock {
    pub now: i64,
    /// The time of the last event.
    pub last: i64,
    pub events: u64,
}

impl Clock {
    pub const START: Self = Self { now: i64::MIN, last: i64::MIN, events: 0 };

    /// A jump of more than the lateness is believed only once the next event has made it too, so
    /// that one wrong timestamp makes no other event late.
    #[inline]
    pub fn after(self, time: i64, lateness: Span) -> Self {
        let reached = if lateness.before(time) <= self.now { time } else { time.min(self.last) };
        Self { now: self.now.max(reached), last: time, events: self.events.wrapping_add(1) }
    }
}
