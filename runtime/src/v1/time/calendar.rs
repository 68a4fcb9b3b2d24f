//! The proleptic Gregorian calendar, in which year 0 is 1 BC.
//!
//! Every part of a date comes from one inlined, branch-free decomposition, which the compiler
//! then does once for all the parts of that date.

use super::{BAD_DATE, Cause, DATE_OVERFLOW};

/// The earliest date, which is in June.
pub const FIRST_DATE: i32 = 1 - i32::MAX;

pub(super) const MONTHS: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];
pub(super) const WEEKDAYS: [&str; 7] =
    ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"];

/// Days in 400 years.
const CYCLE: i64 = 146_097;
/// From 1 March of year 0 to 1970. Years that start in March have their leap day last.
const MARCH_TO_EPOCH: i64 = 719_468;
/// Enough cycles to make every date positive.
const BIAS: i64 = 14_700;

#[derive(Clone, Copy)]
pub(crate) struct Civil {
    pub year: i32,
    pub month: u32,
    pub day: u32,
    day_of_year: u32,
}

/// By the Euclidean affine functions of Neri and Schneider.
#[inline(always)]
pub(crate) const fn civil(days: i32) -> Civil {
    let quarters = 4 * (days as i64 + MARCH_TO_EPOCH + BIAS * CYCLE) as u64 + 3;
    let century = (quarters / CYCLE as u64) as u32;
    let scaled = ((quarters % CYCLE as u64) | 3) * 2_939_745;
    let year_of_century = (scaled >> 32) as u32;
    let since_march = scaled as u32 / (4 * 2_939_745);
    let month_and_day = 2141 * since_march + 197_913;
    let is_winter = since_march >= 306;
    let is_leap = (if year_of_century == 0 { century } else { year_of_century }) & 3 == 0;
    Civil {
        year: (100 * century + year_of_century + is_winter as u32) as i32 - 400 * BIAS as i32,
        month: (month_and_day >> 16) - 12 * is_winter as u32,
        day: (month_and_day & 0xffff) / 2141 + 1,
        day_of_year: since_march + 60 + (is_leap & !is_winter) as u32 - 365 * is_winter as u32,
    }
}

/// The inverse of [`civil`], for a month from 1 to 12. A day past the month's end carries over.
#[inline]
pub(crate) const fn days_from_civil(year: i32, month: u32, day: u32) -> i64 {
    const CYCLES: i64 = 1 << 23;
    let is_winter = month <= 2;
    let years = (year as i64 + 400 * CYCLES) as u64 - is_winter as u64;
    let since_march = (979 * (month as u64 + 12 * is_winter as u64) - 2919) / 32;
    let days = 1461 * years / 4 - years / 100 + years / 400 + since_march + day as u64;
    days as i64 - 1 - MARCH_TO_EPOCH - CYCLES * CYCLE
}

#[inline]
pub(super) const fn days_in_month(year: i32, month: u32) -> u32 {
    match month {
        2 => 28 + (year % 4 == 0 && (year % 100 != 0 || year % 400 == 0)) as u32,
        _ => 30 + ((month ^ (month >> 3)) & 1),
    }
}

/// The days of a finite date that exists.
#[inline]
pub(crate) const fn checked_date(year: i32, month: u32, day: u32) -> Option<i32> {
    if month < 1 || month > 12 || day < 1 || day > days_in_month(year, month) {
        return None;
    }
    let days = days_from_civil(year, month, day);
    if days.abs() < i32::MAX as i64 { Some(days as i32) } else { None }
}

#[inline]
pub(super) fn finite_date(days: i64) -> Result<i32, Cause> {
    if days.unsigned_abs() < i32::MAX as u64 { Ok(days as i32) } else { Err(BAD_DATE) }
}

/// The same day `months` later, or else that month's last day.
#[inline]
pub(super) fn months_later(days: i32, months: i32) -> i64 {
    let month = month_count(days) + i64::from(months);
    let (year, month) = (month.div_euclid(12) as i32, month.rem_euclid(12) as u32 + 1);
    days_from_civil(year, month, civil(days).day.min(days_in_month(year, month)))
}

/// `year`.
#[inline(always)]
pub const fn year(days: i32) -> i64 {
    civil(days).year as i64
}

/// `month`.
#[inline(always)]
pub const fn month(days: i32) -> i64 {
    civil(days).month as i64
}

/// `day`.
#[inline(always)]
pub const fn day(days: i32) -> i64 {
    civil(days).day as i64
}

/// `quarter`.
#[inline(always)]
pub const fn quarter(days: i32) -> i64 {
    // Exact as a division by three, this far.
    ((civil(days).month + 2) * 11 / 32) as i64
}

/// `dayofyear`.
#[inline(always)]
pub const fn day_of_year(days: i32) -> i64 {
    civil(days).day_of_year as i64
}

/// Months since January of year 0.
#[inline(always)]
pub const fn month_count(days: i32) -> i64 {
    year(days) * 12 + month(days) - 1
}

/// `century` and `millennium`: the period of `span` years, counted from 1 or from -1.
#[inline]
pub const fn period(year: i64, span: i64) -> i64 {
    if span <= 1 {
        year
    } else if year > 0 {
        (year - 1) / span + 1
    } else {
        year / span - 1
    }
}

/// `dayofweek`: Sunday is 0.
#[inline]
pub const fn day_of_week(days: i32) -> i64 {
    modulo_seven(days as i64 + 4)
}

/// For a number of about 32 bits: the fraction of its seventh, in eighths, is its remainder.
#[inline]
const fn modulo_seven(number: i64) -> i64 {
    (((number + (7 << 29)) as u64).wrapping_mul(u64::MAX / 7 + 1) >> 61) as i64
}

/// `isodow`: Monday is 1.
#[inline]
pub const fn iso_day_of_week(days: i32) -> i64 {
    modulo_seven(days as i64 + 3) + 1
}

/// The ISO year and week, which are those of the week's Thursday.
#[inline(always)]
fn iso(days: i32) -> (i64, i64) {
    #[cold]
    fn at_new_year(days: i32) -> (i64, i64) {
        let thursday = days.saturating_add(4 - iso_day_of_week(days) as i32);
        (year(thursday), (day_of_year(thursday) + 6) / 7)
    }
    match (day_of_year(days) + 3 - iso_day_of_week(days)) as u32 {
        thursday @ ..365 => (year(days), i64::from(thursday / 7 + 1)),
        _ => at_new_year(days),
    }
}

/// `isoyear`.
#[inline(always)]
pub fn iso_year(days: i32) -> i64 {
    iso(days).0
}

/// `week`.
#[inline(always)]
pub fn iso_week(days: i32) -> i64 {
    iso(days).1
}

/// `yearweek`.
#[inline]
pub fn year_week(days: i32) -> i64 {
    let (year, week) = iso(days);
    year * 100 + if year > 0 { week } else { -week }
}

/// `%U` and `%W`: the week of the year, where week 1 starts on its first Sunday or Monday.
#[inline]
pub fn week_of_year(days: i32, from_monday: bool) -> i64 {
    let weekday = if from_monday { iso_day_of_week(days) - 1 } else { day_of_week(days) };
    (day_of_year(days) + 6 - weekday) / 7
}

/// `monthname`.
#[inline]
pub const fn month_name(days: i32) -> &'static str {
    MONTHS[(month(days) - 1) as usize]
}

/// `dayname`.
#[inline]
pub const fn day_name(days: i32) -> &'static str {
    WEEKDAYS[day_of_week(days) as usize % 7]
}

/// The days of the Monday on or before a date.
#[inline]
pub const fn monday(days: i32) -> i64 {
    days as i64 + 1 - iso_day_of_week(days)
}

/// The days of the Monday that starts a date's ISO year.
#[inline]
pub fn start_of_iso_year(days: i32) -> i64 {
    monday(days) - 7 * (iso_week(days) - 1)
}

/// The days of the first of a date's month.
#[inline(always)]
pub const fn start_of_month(days: i32) -> i64 {
    days as i64 + 1 - day(days)
}

/// The days of the first of a date's quarter.
#[inline]
pub const fn start_of_quarter(days: i32) -> i64 {
    days_from_civil(civil(days).year, 3 * quarter(days) as u32 - 2, 1)
}

/// The days of a year's 1 January.
#[inline]
pub const fn start_of_year(year: i64) -> i64 {
    days_from_civil(year as i32, 1, 1)
}

/// `last_day`.
#[inline]
pub fn last_day(days: i32) -> Result<i32, Cause> {
    let Civil { year, month, .. } = civil(days);
    finite_date(start_of_month(days) + i64::from(days_in_month(year, month))).map(|next| next - 1)
}

/// `date + integer`.
#[inline]
pub fn add_days(days: i32, more: i64) -> Result<i32, Cause> {
    if !super::is_finite_date(days) {
        return Ok(days);
    }
    let sum = i32::try_from(more.saturating_add(days.into())).ok();
    sum.filter(|&sum| super::is_finite_date(sum)).ok_or(DATE_OVERFLOW)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_day_follows_the_last() {
        for first in [FIRST_DATE, -800_000, -70_000, i32::MAX - 150_001] {
            for days in first..first + 150_000 {
                let (today, next) = (civil(days), civil(days + 1));
                let expected = match today {
                    Civil { month: 12, day: 31, .. } => (today.year + 1, 1, 1, 1),
                    Civil { year, month, day, day_of_year }
                        if day == days_in_month(year, month) =>
                    {
                        (year, month + 1, 1, day_of_year + 1)
                    }
                    Civil { year, month, day, day_of_year } => {
                        (year, month, day + 1, day_of_year + 1)
                    }
                };
                assert_eq!((next.year, next.month, next.day, next.day_of_year), expected);
                assert_eq!(day_of_week(days), (i64::from(days) + 4).rem_euclid(7));
                assert_eq!(quarter(days), today.month.div_ceil(3).into());
                assert_eq!(checked_date(today.year, today.month, today.day), Some(days));
            }
        }
        assert_eq!(checked_date(1970, 1, 1), Some(0));
    }
}
