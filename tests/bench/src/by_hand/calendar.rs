//! Finite dates and timestamps in the proleptic Gregorian calendar.

use bumpalo::Bump;
use bumpalo::collections::String;

use super::Error;

/// Units of time, in microseconds.
pub const MINUTE: i64 = 60_000_000;
pub const HOUR: i64 = 60 * MINUTE;
pub const DAY: i64 = 24 * HOUR;

/// Days since 1970-01-01.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Date(pub i32);

/// Microseconds since 1970-01-01 00:00.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Timestamp(pub i64);

/// The parts of a date. All but `year` count from 1.
#[derive(Clone, Copy)]
pub struct Civil {
    pub year: i32,
    pub month: u32,
    pub day: u32,
    pub day_of_year: u32,
}

impl Date {
    /// Sunday is 0.
    #[inline]
    pub fn day_of_week(self) -> u32 {
        (i64::from(self.0) + 4).rem_euclid(7) as u32
    }

    /// Counts in years that start on 1 March, so that a leap day comes last.
    #[inline]
    pub fn civil(self) -> Civil {
        const DAYS_PER_ERA: u64 = 146_097;
        // Enough 400-year eras to make every date positive.
        const ERAS: u64 = 14_700;
        const EPOCH: u64 = 719_468 + ERAS * DAYS_PER_ERA;

        let quarter_days = 4 * EPOCH.wrapping_add_signed(self.0.into()) + 3;
        let century = (quarter_days / DAYS_PER_ERA) as u32;
        let quarter_days = (quarter_days % DAYS_PER_ERA) as u32 | 3;
        let year_of_century = quarter_days / 1461;
        let since_march = quarter_days % 1461 / 4;
        let months = (5 * since_march + 2) / 153;

        let year = (100 * century + year_of_century) as i32 - 400 * ERAS as i32;
        let (year, month, day_of_year) = if months < 10 {
            (year, months + 3, since_march + days_in_year(year) - 305)
        } else {
            (year + 1, months - 9, since_march - 305)
        };
        Civil { year, month, day: since_march - (153 * months + 2) / 5 + 1, day_of_year }
    }
}

#[inline]
fn days_in_year(year: i32) -> u32 {
    let mask = if year % 25 == 0 { 15 } else { 3 };
    365 + u32::from(year & mask == 0)
}

impl Civil {
    /// A week belongs to the year that holds its Thursday.
    #[inline]
    pub fn iso_week(self, days_since_monday: u32) -> u32 {
        match (self.day_of_year + 2).checked_sub(days_since_monday) {
            Some(thursday) if thursday >= days_in_year(self.year) => 1,
            Some(thursday) => thursday / 7 + 1,
            None => {
                let day_of_year = self.day_of_year + days_in_year(self.year - 1);
                (day_of_year + 2 - days_since_monday) / 7 + 1
            }
        }
    }

    /// `strftime(_, '%Y-%m')`.
    #[inline]
    pub fn year_month(self, bump: &Bump) -> &str {
        let mut text = String::with_capacity_in(7, bump);
        if let Ok(year @ ..10_000) = u32::try_from(self.year) {
            text.push_str(two_digits(year / 100));
            text.push_str(two_digits(year % 100));
        } else {
            text.push_str(itoa::Buffer::new().format(self.year));
        }
        text.push('-');
        text.push_str(two_digits(self.month));
        text.into_bump_str()
    }
}

impl Timestamp {
    /// The number of whole `unit`s since 1970, rounded down.
    #[inline]
    pub fn count(self, unit: i64) -> i64 {
        self.0.div_euclid(unit)
    }

    /// The start of the `count`th `unit` since 1970.
    #[inline]
    pub fn from_count(count: i64, unit: i64) -> Result<Self, Error> {
        count.checked_mul(unit).map(Self).ok_or(Error::Overflow)
    }

    #[inline]
    pub fn plus(self, micros: i64) -> Result<Self, Error> {
        self.0.checked_add(micros).map(Self).ok_or(Error::Overflow)
    }

    #[inline]
    pub fn date(self) -> Date {
        Date(self.count(DAY) as i32)
    }

    #[inline]
    pub fn minute_of_day(self) -> u32 {
        (self.0.rem_euclid(DAY) as u64 / MINUTE as u64) as u32
    }

    /// `strftime(_, '%a %d %b %H:%M')`.
    #[inline]
    pub fn day_and_time(self, bump: &Bump) -> &str {
        const DAYS: &str = "Sun Mon Tue Wed Thu Fri Sat ";
        const MONTHS: &str = " Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec ";

        let date = self.date();
        let (civil, minutes) = (date.civil(), self.minute_of_day());
        let mut text = String::with_capacity_in(16, bump);
        text.push_str(&DAYS[4 * date.day_of_week() as usize..][..4]);
        text.push_str(two_digits(civil.day));
        text.push_str(&MONTHS[4 * (civil.month as usize - 1)..][..5]);
        text.push_str(two_digits(minutes / 60));
        text.push(':');
        text.push_str(two_digits(minutes % 60));
        text.into_bump_str()
    }
}

#[inline]
fn two_digits(n: u32) -> &'static str {
    const PAIRS: &str = "\
        00010203040506070809101112131415161718192021222324252627282930313233343536373839\
        40414243444546474849505152535455565758596061626364656667686970717273747576777879\
        8081828384858687888990919293949596979899";
    &PAIRS[2 * n as usize..][..2]
}
