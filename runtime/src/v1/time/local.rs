//! `TIMESTAMPTZ` in the zone that training ran in.
//!
//! Each function takes the zone's table: `offsets[i]` holds until the second `changes[i]`.

use super::super::{Cause, Interval, List};
use super::zone::table_second;
use super::{BAD_TIMESTAMP, DAY, MILLISECOND, SECOND, checked, count, is_finite, remainder, zoned};

const MILLIS_IN_DAY: i64 = DAY / MILLISECOND;

type Table<'a> = List<'a, i64>;

/// A zone, for moments in milliseconds as DuckDB's calendar counts them.
#[derive(Clone, Copy)]
struct Zone<'a> {
    changes: &'a [i64],
    offsets: &'a [i64],
}

impl<'a> Zone<'a> {
    #[inline]
    fn new(changes: Table<'a>, offsets: Table<'a>) -> Self {
        Self { changes: changes.parts().0, offsets: offsets.parts().0 }
    }

    #[inline]
    fn offset_after(self, changes: usize) -> i64 {
        self.offsets.get(changes).map_or(0, |&seconds| i64::from(seconds as i32))
    }

    /// How far the clock is ahead of UTC at an instant.
    #[inline]
    fn offset(self, instant: i64) -> i64 {
        let second = table_second(count(instant, 1000));
        self.offset_after(self.changes.partition_point(|&change| change <= second)) * 1000
    }

    /// When the clock shows `clock`: the later if it does so twice, and by the earlier offset if never.
    #[inline]
    fn instant(self, clock: i64) -> i64 {
        let second = table_second(count(clock, 1000));
        // No offset reaches a day, so the earlier changes have all passed.
        let mut passed = self.changes.partition_point(|&change| change <= second - DAY / SECOND);
        while self
            .changes
            .get(passed)
            .is_some_and(|&at| at <= second - self.offset_after(passed + 1))
        {
            passed += 1;
        }
        clock - self.offset_after(passed) * 1000
    }

    fn add_months(self, instant: i64, months: i32) -> i64 {
        if months == 0 {
            return instant;
        }
        self.instant(zoned::add_months(instant + self.offset(instant), months))
    }

    /// Keeps the time of day, or where the clock skips it, goes on by as much as is skipped.
    fn add_days(self, instant: i64, days: i64) -> i64 {
        let (before, later) = (self.offset(instant), instant + days * MILLIS_IN_DAY);
        let shift = (before - self.offset(later)) % MILLIS_IN_DAY;
        let is_skipped = (shift + self.offset(later + shift) - before) % MILLIS_IN_DAY != 0;
        if is_skipped && shift < 0 { later } else { later + shift }
    }
}

/// The most steps from `start` that do not pass `end`. `guess` is off by one at most.
fn whole_steps(start: i64, end: i64, guess: i64, after: impl Fn(i64) -> i64) -> i64 {
    let way = (end - start).signum();
    let fits = |&steps: &i64| steps * way <= 0 || (end - after(steps)) * way >= 0;
    [2, 1, 0, -1, -2].into_iter().map(|more| guess + more * way).find(fits).unwrap_or(0)
}

#[inline]
fn moved(micros: i64, by: impl FnOnce(i64) -> i64) -> Result<i64, Cause> {
    if !is_finite(micros) {
        return Ok(micros);
    }
    let millis = count(micros, MILLISECOND);
    let moved = (by(millis) - millis).checked_mul(MILLISECOND);
    let moved = moved.and_then(|by| micros.checked_add(by));
    checked(moved.filter(|&moved| is_finite(moved)).ok_or(BAD_TIMESTAMP)?)
}

/// The seconds by which the clock is ahead of UTC.
#[inline]
pub fn offset(micros: i64, changes: Table<'_>, offsets: Table<'_>) -> i64 {
    Zone::new(changes, offsets).offset(count(micros, MILLISECOND)) / 1000
}

/// What the clock shows at an instant.
#[inline]
pub fn clock(micros: i64, changes: Table<'_>, offsets: Table<'_>) -> Result<i64, Cause> {
    moved(micros, |instant| instant + Zone::new(changes, offsets).offset(instant))
}

/// The instant at which the clock shows a timestamp.
#[inline]
pub fn instant(micros: i64, changes: Table<'_>, offsets: Table<'_>) -> Result<i64, Cause> {
    moved(micros, |clock| Zone::new(changes, offsets).instant(clock))
}

/// `timestamptz + interval`. If any field is negative, the time is added before the months.
pub fn add(
    micros: i64,
    by: Interval,
    changes: Table<'_>,
    offsets: Table<'_>,
) -> Result<i64, Cause> {
    let zone = Zone::new(changes, offsets);
    let dates =
        |micros| moved(micros, |at| zone.add_days(zone.add_months(at, by.months), by.days.into()));
    let time = |micros| zoned::add(micros, Interval::new(0, 0, by.micros));
    if by.months < 0 || by.days < 0 || by.micros < 0 {
        dates(time(micros)?)
    } else {
        time(dates(micros)?)
    }
}

/// `timestamptz - timestamptz`.
pub fn subtract(
    end: i64,
    start: i64,
    changes: Table<'_>,
    offsets: Table<'_>,
) -> Result<Interval, Cause> {
    if end < start {
        return super::interval::negate(subtract(start, end, changes, offsets)?);
    }
    let (zone, plain) = (Zone::new(changes, offsets), zoned::subtract(end, start)?);
    let from = count(start, MILLISECOND);
    let fraction = end % MILLISECOND;
    let to = end / MILLISECOND - i64::from((0..remainder(start, MILLISECOND)).contains(&fraction));
    let days = whole_steps(from, to, plain.days.into(), |days| zone.add_days(from, days));
    let more = zone.add_days(from, days) - from - i64::from(plain.days) * MILLIS_IN_DAY;
    Ok(Interval::new(0, days as i32, plain.micros - more * MILLISECOND))
}

/// The most steps of `step` days from `start` that do not pass `end`.
pub fn whole_days(start: i64, end: i64, step: i64, changes: Table<'_>, offsets: Table<'_>) -> i64 {
    let (zone, step) = (Zone::new(changes, offsets), step.clamp(1, 7));
    let (start, end) = (count(start, MILLISECOND), end / MILLISECOND);
    let guess = (end - start) / MILLIS_IN_DAY / step;
    whole_steps(start, end, guess, |steps| zone.add_days(start, steps * step))
}

/// The same for steps of months.
pub fn whole_months(
    start: i64,
    end: i64,
    step: i64,
    changes: Table<'_>,
    offsets: Table<'_>,
) -> i64 {
    let (zone, step) = (Zone::new(changes, offsets), step.clamp(1, 12));
    let guess = zoned::whole_months(start, end, step);
    let (start, end) = (count(start, MILLISECOND), end / MILLISECOND);
    whole_steps(start, end, guess, |steps| zone.add_months(start, (steps * step) as i32))
}
