//! `TIMESTAMPTZ` at UTC, where it differs from `TIMESTAMP`.
//!
//! DuckDB hands these to a calendar that works in milliseconds and counts years within an era,
//! so the answers differ before 1 AD, below a millisecond and at the ends of the range.

use super::super::{Cause, Interval};
use super::arithmetic::{BAD_WIDTH, INFINITE_OPERAND, floor_to, plain_span};
use super::{
    BAD_TIMESTAMP, DAY, MILLISECOND, NOT_INTEGER, OVERFLOW, SECOND, checked, count, days,
    days_from_civil, elapsed, is_finite, month_count, months_later, narrow, remainder, rounded,
    start_of_month,
};

const MILLIS_IN_DAY: i64 = DAY / MILLISECOND;

/// The year counted from 1 AD forwards, or from 1 BC backwards.
#[inline]
pub const fn year_of_era(year: i64) -> i64 {
    if year > 0 { year } else { 1_i64.wrapping_sub(year) }
}

/// The year whose number in its era is rounded down to a multiple of `span`.
#[inline]
pub fn truncate_year(year: i64, span: i64) -> i64 {
    let number = year_of_era(year).wrapping_sub(remainder(year_of_era(year), span));
    if year > 0 { number } else { 1_i64.wrapping_sub(number) }
}

/// `epoch`.
#[inline]
pub fn epoch(micros: i64) -> f64 {
    count(micros, MILLISECOND) as f64 / 1e3 + remainder(micros, MILLISECOND) as f64 / 1e6
}

/// The calendar stops at these days instead of overflowing.
fn clamp(millis: i64) -> i64 {
    const REACH: i64 = 0x7f00_0000;
    millis.clamp((-REACH - 2_440_588) * MILLIS_IN_DAY, (REACH - 2_440_588) * MILLIS_IN_DAY)
}

pub(super) fn add_months(millis: i64, months: i32) -> i64 {
    let date = months_later(count(millis, MILLIS_IN_DAY) as i32, months);
    date * MILLIS_IN_DAY + remainder(millis, MILLIS_IN_DAY)
}

fn from_millis(millis: i64, micros: i64) -> Result<i64, Cause> {
    let sum = millis.checked_mul(MILLISECOND).and_then(|whole| whole.checked_add(micros));
    checked(sum.ok_or(BAD_TIMESTAMP)?)
}

/// `timestamptz + interval`. If any field is negative, the time is added before the months.
#[inline(always)]
pub fn add(micros: i64, by: Interval) -> Result<i64, Cause> {
    match plain_span(micros, by) {
        Some(span) => Ok(micros + span),
        None => add_in_steps(micros, by),
    }
}

fn add_in_steps(micros: i64, by: Interval) -> Result<i64, Cause> {
    if !is_finite(micros) {
        return Ok(micros);
    }
    let fraction = micros % MILLISECOND + by.micros % MILLISECOND;
    let carry = count(fraction, MILLISECOND).max(-1);
    let start = micros / MILLISECOND + carry;
    checked(start.checked_mul(MILLISECOND).ok_or(OVERFLOW)?)?;
    let time = by.micros / MILLISECOND;
    let (before, after) =
        if by.months < 0 || by.days < 0 || by.micros < 0 { (time, 0) } else { (0, time) };
    let moved = add_months(start + before, by.months);
    if moved != clamp(moved) {
        return Err(BAD_TIMESTAMP);
    }
    let end = clamp(moved + i64::from(by.days) * MILLIS_IN_DAY) + after;
    from_millis(end, fraction - carry * MILLISECOND)
}

/// The milliseconds from `start`, rounded down, to `end`, rounded towards 1970.
#[inline]
pub const fn elapsed_millis(start: i64, end: i64) -> i64 {
    end / MILLISECOND - count(start, MILLISECOND)
}

/// `timestamptz - timestamptz`.
#[inline]
pub fn subtract(end: i64, start: i64) -> Result<Interval, Cause> {
    if !is_finite(end) || !is_finite(start) {
        return Err(INFINITE_OPERAND);
    }
    let (earlier, later) = (start.min(end), start.max(end));
    let (from, to) = (remainder(earlier, MILLISECOND), later % MILLISECOND);
    let borrowed = if (0..from).contains(&to) { MILLISECOND } else { 0 };
    let millis = elapsed_millis(earlier, later - borrowed);
    let micros = millis % MILLIS_IN_DAY * MILLISECOND + to + borrowed - from;
    let span = Interval::new(0, (millis / MILLIS_IN_DAY) as i32, micros);
    if end < start { super::interval::negate(span) } else { Ok(span) }
}

/// A count of hours, which the calendar keeps in 32 bits.
#[inline]
pub fn hours(count: i64) -> Result<i64, Cause> {
    narrow(count).map(i64::from).map_err(|_| BAD_TIMESTAMP)
}

/// The most steps of `step` months from `start` that do not pass `end`.
pub fn whole_months(start: i64, end: i64, step: i64) -> i64 {
    let (start, end) = (count(start, MILLISECOND), end / MILLISECOND);
    let month = |millis| month_count(count(millis, MILLIS_IN_DAY) as i32);
    let steps = (month(end) - month(start)) / step.max(1);
    let reached = add_months(start, (steps * step) as i32);
    let has_passed = if start < end { reached > end } else { reached < end };
    steps - steps.signum() * i64::from(has_passed)
}

/// `make_timestamptz`, in which a field that is out of range carries over.
pub fn make(
    year: i64,
    month: i64,
    day: i64,
    hour: i64,
    minute: i64,
    seconds: f64,
) -> Result<i64, Cause> {
    let year = narrow(year + i64::from(year < 0))?;
    let month = narrow(month.checked_sub(1).ok_or(OVERFLOW)?)?;
    let [day, hour, minute] = [narrow(day)?, narrow(hour)?, narrow(minute)?].map(i64::from);
    let whole = narrow(rounded(seconds).ok_or(NOT_INTEGER)?)?;
    let millis = (seconds - f64::from(whole)) * 1e3;
    let micros = (millis.fract() * 1e3).round() as i64;
    let year = year.checked_add(month.div_euclid(12)).ok_or(BAD_TIMESTAMP)?;
    let first = days_from_civil(year, month.rem_euclid(12) as u32 + 1, 1);
    let first = i32::try_from(first).map_err(|_| BAD_TIMESTAMP)?;
    let seconds =
        (((i64::from(first) + day - 1) * 24 + hour) * 60 + minute) * 60 + i64::from(whole);
    from_millis(seconds * (SECOND / MILLISECOND) + millis as i64, micros)
}

/// The width of `time_bucket`, if it is not negative and has one kind of unit.
#[inline]
pub fn bucket_width(width: Interval) -> Result<Interval, Cause> {
    match (width.months, width.days, width.micros) {
        (1.., 0, 0) | (0, 1.., 0) | (0, 0, 0..) => Ok(width),
        _ => Err(BAD_WIDTH),
    }
}

/// `time_bucket` of finite timestamps.
#[inline]
pub fn bucket(width: Interval, at: i64, origin: i64) -> Result<i64, Cause> {
    if width.months > 0 {
        let start = |micros| start_of_month(days(micros)).wrapping_mul(DAY);
        let months = floor_to(whole_months(start(origin), start(at), 1), width.months.into())?;
        add(start(origin), Interval::new(months as i32, 0, 0))
    } else if width.days > 0 {
        let whole = (elapsed_millis(origin, at) / MILLIS_IN_DAY) as i32 / width.days * width.days;
        match add(origin, Interval::new(0, whole, 0))? {
            start if at < start => add(start, Interval::new(0, -width.days, 0)),
            start => Ok(start),
        }
    } else {
        add(origin, Interval::new(0, 0, floor_to(elapsed(origin, at)?, width.micros)?))
    }
}
