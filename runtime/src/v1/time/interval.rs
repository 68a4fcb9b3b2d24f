//! Intervals, whose months, days and microseconds never carry into each other unless asked.

use super::super::order::normalize;
use super::super::{Cause, Fault, Interval};
use super::{DAY, MILLISECOND, SECOND, narrow, rounded};

pub(super) const OVERFLOW: Cause = &Fault::out_of_range("the interval is out of range");
const TOO_LONG: Cause = &Fault::conversion("the interval is too long for this unit");

const SECONDS_IN_DAY: i64 = DAY / SECOND;

/// The months alone.
#[inline]
pub const fn months(interval: Interval) -> i64 {
    interval.months as i64
}

/// The days alone.
#[inline]
pub const fn days(interval: Interval) -> i64 {
    interval.days as i64
}

/// The microseconds alone.
#[inline]
pub const fn micros(interval: Interval) -> i64 {
    interval.micros
}

/// An interval from fields that are known to fit.
#[inline]
pub const fn new(months: i64, days: i64, micros: i64) -> Interval {
    Interval::new(months as i32, days as i32, micros)
}

/// `to_months` and its kin: `count` units of `unit` months.
#[inline]
pub fn from_months(count: i64, unit: i32) -> Result<Interval, Cause> {
    Ok(Interval::new(narrow(count)?.checked_mul(unit).ok_or(OVERFLOW)?, 0, 0))
}

/// `to_days` and `to_weeks`.
#[inline]
pub fn from_days(count: i64, unit: i32) -> Result<Interval, Cause> {
    Ok(Interval::new(0, narrow(count)?.checked_mul(unit).ok_or(OVERFLOW)?, 0))
}

/// `to_hours` and its kin.
#[inline]
pub fn from_micros(count: i64, unit: i64) -> Result<Interval, Cause> {
    Ok(Interval::new(0, 0, count.checked_mul(unit).ok_or(OVERFLOW)?))
}

/// `to_seconds` and `to_milliseconds`.
#[inline]
pub fn from_fraction(count: f64, unit: i64) -> Result<Interval, Cause> {
    Ok(Interval::new(0, 0, rounded(count * unit as f64).ok_or(OVERFLOW)?))
}

#[inline]
fn from_fields(
    months: Option<i32>,
    days: Option<i32>,
    micros: Option<i64>,
) -> Result<Interval, Cause> {
    Ok(Interval::new(months.ok_or(OVERFLOW)?, days.ok_or(OVERFLOW)?, micros.ok_or(OVERFLOW)?))
}

/// `a + b`.
#[inline]
pub fn add(a: Interval, b: Interval) -> Result<Interval, Cause> {
    let micros = a.micros.checked_add(b.micros);
    from_fields(a.months.checked_add(b.months), a.days.checked_add(b.days), micros)
}

/// `a - b`.
#[inline]
pub fn subtract(a: Interval, b: Interval) -> Result<Interval, Cause> {
    let micros = a.micros.checked_sub(b.micros);
    from_fields(a.months.checked_sub(b.months), a.days.checked_sub(b.days), micros)
}

/// `-interval`.
#[inline]
pub fn negate(interval: Interval) -> Result<Interval, Cause> {
    subtract(Interval::default(), interval)
}

/// `interval * BIGINT`.
#[inline]
pub fn multiply(interval: Interval, factor: i64) -> Result<Interval, Cause> {
    let (Interval { months, days, micros }, small) = (interval, narrow(factor)?);
    from_fields(months.checked_mul(small), days.checked_mul(small), micros.checked_mul(factor))
}

/// `interval * DOUBLE`: a month's fraction becomes days, and a day's becomes microseconds.
pub fn scale(interval: Interval, factor: f64) -> Result<Interval, Cause> {
    let whole = |value: f64| {
        let fits = (f64::from(i32::MIN)..=f64::from(i32::MAX)).contains(&value);
        fits.then_some(value as i32).ok_or(OVERFLOW)
    };
    let to_six_places = |value: f64| (value * 1e6).round_ties_even() / 1e6;
    let (months, days) = (f64::from(interval.months), f64::from(interval.days));
    let (whole_months, whole_days) = (whole(months * factor)?, whole(days * factor)?);
    // DuckDB's library fuses these products with their sums.
    let spilt = to_six_places(months.mul_add(factor, -f64::from(whole_months)) * 30.0);
    let fraction = days.mul_add(factor, -f64::from(whole_days)) + spilt - spilt.trunc();
    let seconds = to_six_places(fraction * SECONDS_IN_DAY as f64);
    let carried = (seconds / SECONDS_IN_DAY as f64).trunc();
    let seconds = seconds - carried * SECONDS_IN_DAY as f64;
    let days =
        whole_days.checked_add(carried as i32).and_then(|days| days.checked_add(spilt as i32));
    from_fields(
        Some(whole_months),
        days,
        rounded((interval.micros as f64).mul_add(factor, seconds * 1e6)),
    )
}

/// `interval / DOUBLE`.
#[inline]
pub fn divide(interval: Interval, divisor: f64) -> Result<Interval, Cause> {
    const BY_ZERO: Cause = &Fault::invalid_input("division by zero");
    if divisor == 0.0 { Err(BY_ZERO) } else { scale(interval, 1.0 / divisor) }
}

/// `normalized_interval`. Months that do not fit go back into the days, and days into the rest.
pub fn normalized(interval: Interval) -> Interval {
    let clamp = |value: i64| value.clamp(i32::MIN.into(), i32::MAX.into());
    let (months, days, micros) = normalize(interval);
    let days = days + (months - clamp(months)) * 30;
    let micros = match days - clamp(days) {
        excess if excess.abs() < i64::MAX / DAY => micros + excess * DAY,
        ..0 => i64::MIN,
        _ => i64::MAX,
    };
    new(clamp(months), clamp(days), micros)
}

/// `epoch`, in which a year is 365.25 days and another month is 30.
#[inline]
pub fn epoch(interval: Interval) -> f64 {
    let (years, months) = (months(interval) / 12, months(interval) % 12);
    let quarter_days = 1461 * years + 4 * (30 * months + days(interval));
    (quarter_days * (SECONDS_IN_DAY / 4)) as f64 + interval.micros as f64 / SECOND as f64
}

/// The length in `unit`s of microseconds, with months of 30 days.
#[inline]
fn length(interval: Interval, unit: i64) -> Result<i64, Cause> {
    let add = |sum: i64, count: i64, size: i64| sum.checked_add(count.checked_mul(size / unit)?);
    let sum = add(interval.micros / unit, months(interval), 30 * DAY);
    sum.and_then(|sum| add(sum, days(interval), DAY)).ok_or(TOO_LONG)
}

/// `epoch_ms`.
#[inline]
pub fn to_millis(interval: Interval) -> Result<i64, Cause> {
    length(interval, MILLISECOND)
}

/// `epoch_us`.
#[inline]
pub fn to_micros(interval: Interval) -> Result<i64, Cause> {
    length(interval, 1)
}
