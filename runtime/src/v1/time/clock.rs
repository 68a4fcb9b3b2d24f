//! The parts of timestamps and times, and truncation.

use super::{BAD_TIMESTAMP, Cause, DAY, FIRST_MIDNIGHT, HOUR, MINUTE, SECOND, is_finite};

/// The Julian day of 1970-01-01.
const JULIAN_EPOCH: i64 = 2_440_588;

/// How many whole `unit`s there are in `ticks`, rounded down.
#[inline(always)]
pub const fn count(ticks: i64, unit: i64) -> i64 {
    // Flipping a negative number's bits leaves one unsigned division, with nothing to correct.
    let sign = ticks >> 63;
    match ((ticks ^ sign) as u64).checked_div(unit as u64) {
        Some(count) => count as i64 ^ sign,
        None => 0,
    }
}

/// What [`count`] leaves over.
#[inline(always)]
pub const fn remainder(ticks: i64, unit: i64) -> i64 {
    ticks.wrapping_sub(count(ticks, unit).wrapping_mul(unit))
}

/// The days of a finite timestamp.
#[inline(always)]
pub const fn days(micros: i64) -> i32 {
    count(micros, DAY) as i32
}

/// The time of a finite timestamp.
#[inline(always)]
pub const fn time_of_day(micros: i64) -> i64 {
    remainder(micros, DAY)
}

/// `hour` of a time, which is at most 24.
#[inline]
pub fn hour(time: i64) -> i64 {
    (time as u64 / HOUR as u64).min(24) as i64
}

/// `minute` of a time.
#[inline]
pub const fn minute(time: i64) -> i64 {
    (time as u64 / MINUTE as u64 % 60) as i64
}

/// `second` of a time.
#[inline]
pub const fn second(time: i64) -> i64 {
    (time as u64 / SECOND as u64 % 60) as i64
}

/// `julian`.
#[inline]
pub fn julian(days: i32, time: i64) -> f64 {
    time as f64 / DAY as f64 + (i64::from(days) + JULIAN_EPOCH) as f64
}

/// `date_trunc` to a unit of fixed length. It wraps before the earliest timestamp, as DuckDB does.
#[inline(always)]
pub const fn truncate(micros: i64, unit: i64) -> i64 {
    if is_finite(micros) { count(micros, unit).wrapping_mul(unit) } else { micros }
}

/// The timestamp that starts a day.
#[inline]
pub fn midnight(days: i64) -> Result<i64, Cause> {
    days.checked_mul(DAY).ok_or(BAD_TIMESTAMP)
}

/// The timestamp itself, if it is infinite or its day has a midnight.
#[inline]
pub fn checked(micros: i64) -> Result<i64, Cause> {
    if micros >= FIRST_MIDNIGHT || !is_finite(micros) { Ok(micros) } else { Err(BAD_TIMESTAMP) }
}

/// The finite timestamp at a time of a day.
#[inline]
pub(crate) fn combine(days: i64, time: i64) -> Result<i64, Cause> {
    midnight(days)?.checked_add(time).filter(|&sum| is_finite(sum)).ok_or(BAD_TIMESTAMP)
}
