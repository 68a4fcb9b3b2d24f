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

/// The DOUBLE that [`float_time`] gave this for.
#[inline]
fn time_float(time: i64) -> f64 {
    f64::from_bits((time ^ (time >> 63 & i64::MAX)) as u64)
}

impl Span {
    /// The time that is this much earlier.
    #[inline]
    pub fn before(self, time: i64) -> i64 {
        match self {
            Self::Ticks(span) => time.saturating_sub(span),
            Self::Float(_) if time_float(time).is_nan() => time,
            Self::Float(span) => float_time(time_float(time) - span),
        }
    }

    /// How far one time is after another, in this span's units.
    #[inline]
    fn between(self, earlier: i64, later: i64) -> f64 {
        match self {
            Self::Ticks(_) => later.saturating_sub(earlier) as f64,
            Self::Float(_) => time_float(later) - time_float(earlier),
        }
    }
}

#[derive(Clone, Copy)]
pub struct Clock {
    pub now: i64,
    /// The time of the last event.
    pub last: i64,
    /// About the longest of the clock's recent steps, or 0 before its first.
    pub pace: f64,
    pub events: u64,
}

impl Clock {
    pub const START: Self = Self { now: i64::MIN, last: i64::MIN, pace: 0.0, events: 0 };

    /// A step of up to so many paces is an ordinary one.
    const PACES: f64 = 4.0;

    /// A jump beyond the lateness and the stream's own pace is believed only once the next event has
    /// made it too, so that one wrong timestamp makes no other event late.
    #[inline]
    pub fn after(mut self, time: i64, lateness: Span) -> Self {
        self.advance(time.min(self.last), lateness);
        let is_ordinary = || lateness.between(self.now, time) <= Self::PACES * self.pace;
        if lateness.before(time) <= self.now || is_ordinary() {
            self.advance(time, lateness);
        }
        Self { last: time, events: self.events.wrapping_add(1), ..self }
    }

    #[inline]
    fn advance(&mut self, time: i64, lateness: Span) {
        if time <= self.now {
            return;
        }
        let step = lateness.between(self.now, time);
        if self.now != i64::MIN && step.is_finite() {
            // One long pause does not set the pace.
            let step = if self.pace > 0.0 { step.min(Self::PACES * self.pace) } else { step };
            self.pace = step.max(self.pace * 0.95);
        }
        self.now = time;
    }
}
