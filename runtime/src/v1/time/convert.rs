//! Casts among dates and timestamps, and the functions that make them from numbers.

use super::super::Fault;
use super::{
    BAD_DATE, BAD_TIMESTAMP, Cause, DAY, HOUR, MINUTE, NOT_INTEGER, OVERFLOW, SECOND, checked_date,
    combine, days, is_finite, is_finite_date, midnight, narrow, rounded, time_of_day,
};

/// The infinite timestamp of an infinite date's sign.
#[inline]
pub const fn infinity(days: i32) -> i64 {
    if days < 0 { -i64::MAX } else { i64::MAX }
}

/// `CAST(date AS TIMESTAMP)`.
#[inline]
pub fn from_date(days: i32) -> Result<i64, Cause> {
    midnight(days.into())
        .or_else(|cause| if is_finite_date(days) { Err(cause) } else { Ok(infinity(days)) })
}

/// `CAST(timestamp AS DATE)`.
#[inline(always)]
pub const fn to_date(micros: i64) -> i32 {
    if is_finite(micros) { days(micros) } else { micros.signum() as i32 * i32::MAX }
}

/// `CAST(timestamp AS TIME)`.
#[inline]
pub fn to_time(micros: i64) -> Result<i64, Cause> {
    const INFINITE: Cause = &Fault::conversion("an infinite timestamp has no time");
    if is_finite(micros) { Ok(time_of_day(micros)) } else { Err(INFINITE) }
}

/// A count in a unit that is `factor` times finer.
#[inline]
pub fn scale(count: i64, factor: i64) -> Result<i64, Cause> {
    count.checked_mul(factor).ok_or(BAD_TIMESTAMP)
}

/// A cast between timestamps with `from` and `to` decimals. Halves round away from 1970.
#[inline]
pub fn rescale(ticks: i64, from: u8, to: u8) -> Result<i64, Cause> {
    let power = |digits: u8| 10_i64.pow(digits.min(9).into());
    if from == to || !is_finite(ticks) {
        return Ok(ticks);
    }
    if from < to {
        return scale(ticks, power(to - from));
    }
    let halves = ticks / (power(from - to) / 2);
    let coarse = (halves + halves.signum()) / 2;
    scale(coarse, power(6_u8.saturating_sub(to))).map(|_| coarse)
}

/// `date + time`.
#[inline]
pub fn at_time(days: i32, time: i64) -> Result<i64, Cause> {
    if is_finite_date(days) {
        combine(days.into(), time).map_err(|_| OVERFLOW)
    } else {
        Ok(infinity(days))
    }
}

/// `make_date`.
#[inline]
pub fn make_date(year: i64, month: i64, day: i64) -> Result<i32, Cause> {
    checked_date(narrow(year)?, narrow(month)? as u32, narrow(day)? as u32).ok_or(BAD_DATE)
}

/// `make_time`. Second 60 is allowed, and carries over.
#[inline]
pub fn make_time(hour: i64, minute: i64, seconds: f64) -> Result<i64, Cause> {
    const BAD_TIME: Cause = &Fault::conversion("the time is out of range");
    let (hour, minute) = (i64::from(narrow(hour)?), i64::from(narrow(minute)?));
    let whole = if (0.0..=60.0).contains(&seconds) {
        seconds as i32
    } else if seconds.is_nan() {
        return Err(BAD_TIME);
    } else {
        narrow(rounded(seconds).ok_or(NOT_INTEGER)?)?
    };
    let fraction = ((seconds - f64::from(whole)) * SECOND as f64).round() as i64;
    let fields = [(hour, 24), (minute, 59), (whole.into(), 60), (fraction, SECOND)];
    if !fields.iter().all(|(value, most)| (0..=*most).contains(value)) {
        return Err(BAD_TIME);
    }
    let time = hour * HOUR + minute * MINUTE + i64::from(whole) * SECOND + fraction;
    if time <= DAY { Ok(time) } else { Err(BAD_TIME) }
}

/// `make_timestamp` from a date and a time that were made first.
#[inline]
pub fn make_timestamp(days: i32, time: i64) -> Result<i64, Cause> {
    combine(days.into(), time)
}

/// `make_timestamp` from a count of ticks.
#[inline]
pub fn from_ticks(ticks: i64) -> Result<i64, Cause> {
    if is_finite(ticks) { Ok(ticks) } else { Err(BAD_TIMESTAMP) }
}

/// `to_timestamp`.
#[inline]
pub fn from_seconds(seconds: f64) -> Result<i64, Cause> {
    rounded(seconds * SECOND as f64).ok_or(BAD_TIMESTAMP)
}
