//! Sums, differences and buckets of timestamps without a time zone.

use super::super::{Fault, Interval};
use super::{
    BAD_TIMESTAMP, Cause, DATE_OVERFLOW, DAY, OVERFLOW, checked, civil, combine, days,
    days_from_civil, days_in_month, finite_date, interval, is_finite, is_finite_date, month_count,
    months_later, time_of_day,
};

pub(super) const INFINITE_OPERAND: Cause =
    &Fault::invalid_input("infinite timestamps cannot be subtracted");
pub(super) const BAD_WIDTH: Cause =
    &Fault::invalid_input("a bucket's width must be positive, and must not mix these units");

/// The span of an interval without months, if adding it to `micros` is far from any overflow.
#[inline(always)]
pub(super) fn plain_span(micros: i64, by: Interval) -> Option<i64> {
    let is_plain = by.months == 0
        && by.days.unsigned_abs() < 1 << 23
        && by.micros.unsigned_abs() < 1 << 60
        && (-1 << 62..1 << 62).contains(&micros);
    is_plain.then(|| i64::from(by.days) * DAY + by.micros)
}

/// `timestamp + interval`: the months first, then the days, then the rest.
#[inline(always)]
pub fn add(micros: i64, by: Interval) -> Result<i64, Cause> {
    match plain_span(micros, by) {
        Some(span) => Ok(micros + span),
        None => add_in_steps(micros, by.months, by.days, by.micros),
    }
}

/// It takes the interval's parts, which a caller need not put in memory.
#[inline(never)]
fn add_in_steps(micros: i64, months: i32, whole_days: i32, span: i64) -> Result<i64, Cause> {
    let by = Interval::new(months, whole_days, span);
    if !is_finite(checked(micros)?) {
        return Ok(micros);
    }
    let date = finite_date(months_later(days(micros), by.months))?;
    let date =
        date.checked_add(by.days).and_then(|date| date.checked_add((by.micros / DAY) as i32));
    let date = date.filter(|&date| is_finite_date(date)).ok_or(DATE_OVERFLOW)?;
    let time = time_of_day(micros) + by.micros % DAY;
    combine(i64::from(date) + i64::from(days(time)), time_of_day(time))
}

/// `time + interval`, around the clock.
#[inline]
pub const fn add_to_time(time: i64, by: Interval) -> i64 {
    match time.wrapping_add(by.micros % DAY) {
        sum @ DAY.. => sum - DAY,
        sum @ ..0 => sum + DAY,
        sum => sum,
    }
}

/// `time - interval`.
#[inline]
pub fn subtract_from_time(time: i64, by: Interval) -> Result<i64, Cause> {
    Ok(add_to_time(time, Interval::new(0, 0, by.micros.checked_neg().ok_or(OVERFLOW)?)))
}

/// `timestamp - timestamp`.
#[inline]
pub fn subtract(end: i64, start: i64) -> Result<Interval, Cause> {
    if !is_finite(end) || !is_finite(start) {
        return Err(INFINITE_OPERAND);
    }
    let span = end.checked_sub(start).ok_or(BAD_TIMESTAMP)?;
    Ok(Interval::new(0, (span / DAY) as i32, span % DAY))
}

/// The microseconds from `start` to `end`.
#[inline]
pub fn elapsed(start: i64, end: i64) -> Result<i64, Cause> {
    end.checked_sub(start).ok_or(OVERFLOW)
}

/// `age`: field by field, where a borrowed month is as long as the earlier timestamp's.
pub fn age(end: i64, start: i64) -> Interval {
    let (earlier, later) = (start.min(end), start.max(end));
    let (from, to) = (civil(days(earlier)), civil(days(later)));
    let time = time_of_day(later) - time_of_day(earlier);
    let mut day = to.day as i32 - from.day as i32 - i32::from(time < 0);
    let mut months = (month_count(days(later)) - month_count(days(earlier))) as i32;
    if day < 0 {
        day += days_in_month(from.year, from.month) as i32;
        months -= 1;
    }
    let sign = if end < start { -1 } else { 1 };
    Interval::new(sign * months, sign * day, i64::from(sign) * time_of_day(time))
}

/// `date_sub('month', ..)`: a month's last day completes a month that started on a later day.
pub fn whole_months(start: i64, end: i64) -> Result<i64, Cause> {
    let (mut earlier, later) = (checked(start.min(end))?, start.max(end));
    let (from, to) = (civil(days(earlier)), civil(days(later)));
    if to.day == days_in_month(to.year, to.month) && from.day > to.day {
        earlier = checked(earlier.saturating_sub(i64::from(from.day - to.day) * DAY))?;
    }
    let months = i64::from(age(later, earlier).months);
    Ok(if end < start { -months } else { months })
}

/// The width of `time_bucket` in microseconds, or 0 if it is in months.
#[inline]
pub fn bucket_width(width: Interval) -> Result<i64, Cause> {
    match width {
        Interval { months: 1.., days: 0, micros: 0 } => Ok(0),
        Interval { months: 0, .. } => {
            Some(interval::to_micros(width)?).filter(|&micros| micros > 0).ok_or(BAD_WIDTH)
        }
        _ => Err(BAD_WIDTH),
    }
}

/// The timestamp of a finite date, with the class of error that `time_bucket` gives.
#[inline]
pub fn bucket_midnight(days: i32) -> Result<i64, Cause> {
    const TOO_FAR: Cause = &Fault::invalid_input("the date is out of a timestamp's range");
    i64::from(days).checked_mul(DAY).ok_or(TOO_FAR)
}

/// The greatest multiple of a positive `width` that is at most `value`.
#[inline]
pub(super) fn floor_to(value: i64, width: i64) -> Result<i64, Cause> {
    value.checked_rem_euclid(width).and_then(|past| value.checked_sub(past)).ok_or(OVERFLOW)
}

/// The start of the bucket of `width` that holds `at`, where one bucket starts at `origin`.
#[inline]
pub fn bucket(width: i64, at: i64, origin: i64) -> Result<i64, Cause> {
    let phase = origin.checked_rem(width).ok_or(BAD_WIDTH)?;
    floor_to(elapsed(phase, at)?, width)?.checked_add(phase).ok_or(OVERFLOW)
}

/// [`bucket`] for dates and a width in months.
#[inline]
pub fn bucket_months(width: Interval, days: i32, origin: i32) -> Result<i32, Cause> {
    let since_epoch = |days| month_count(days) - 1970 * 12;
    let months = bucket(width.months.into(), since_epoch(days), since_epoch(origin))?;
    let months = i32::try_from(months).map_err(|_| OVERFLOW)?;
    finite_date(days_from_civil(1970 + months.div_euclid(12), months.rem_euclid(12) as u32 + 1, 1))
}
