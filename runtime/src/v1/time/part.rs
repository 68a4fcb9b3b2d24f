//! The names of the parts of a date or a time.

use super::super::{Cause, Fault};

pub(super) const UNKNOWN_PART: Cause = &Fault::conversion("no part of a date has this name");

macro_rules! parts {
    ($($part:ident: $($name:literal)|+,)+) => {
        /// What `date_part` extracts, and the unit of `date_trunc` and `date_diff`.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[repr(u8)]
        pub enum Part {
            $($part),+
        }

        impl Part {
            /// Every part.
            pub const ALL: &[Self] = &[$(Self::$part),+];

            /// The part with this name, in any case.
            pub fn named(name: &[u8]) -> Option<Self> {
                let mut buffer = [0; 16];
                let lower = buffer.get_mut(..name.len())?;
                lower.copy_from_slice(name);
                lower.make_ascii_lowercase();
                match &*lower {
                    $($($name)|+ => Some(Self::$part),)+
                    _ => None,
                }
            }
        }
    };
}

// Generated code holds these by number, so a new one goes last.
parts! {
    Year: b"year" | b"years" | b"y" | b"yr" | b"yrs",
    Quarter: b"quarter" | b"quarters",
    Month: b"month" | b"months" | b"mon" | b"mons",
    Week: b"week" | b"weeks" | b"w" | b"weekofyear",
    Day: b"day" | b"days" | b"d" | b"dayofmonth",
    Hour: b"hour" | b"hours" | b"h" | b"hr" | b"hrs",
    Minute: b"minute" | b"minutes" | b"m" | b"min" | b"mins",
    Second: b"second" | b"seconds" | b"s" | b"sec" | b"secs",
    Millisecond: b"millisecond" | b"milliseconds" | b"ms" | b"msec" | b"msecs" | b"msecond"
        | b"mseconds",
    Microsecond: b"microsecond" | b"microseconds" | b"us" | b"usec" | b"usecs" | b"usecond"
        | b"useconds",
    Decade: b"decade" | b"decades" | b"dec" | b"decs",
    Century: b"century" | b"centuries" | b"c" | b"cent",
    Millennium: b"millennium" | b"millenniums" | b"millennia" | b"millenium" | b"mil" | b"mils",
    Era: b"era",
    DayOfWeek: b"dayofweek" | b"dow" | b"weekday",
    IsoDayOfWeek: b"isodow",
    DayOfYear: b"dayofyear" | b"doy",
    IsoYear: b"isoyear",
    YearWeek: b"yearweek",
    Epoch: b"epoch",
    Julian: b"julian" | b"jd",
    Timezone: b"timezone",
    TimezoneHour: b"timezone_hour",
    TimezoneMinute: b"timezone_minute",
}

/// The number of the part that a request names.
pub fn part(name: &str) -> Result<u8, Cause> {
    Part::named(name.as_bytes()).map(|part| part as u8).ok_or(UNKNOWN_PART)
}
