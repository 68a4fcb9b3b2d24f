//! Dates and times as the calendar's fields, and as text.

use core::fmt;
use core::str::FromStr;

use crate::__v1::Fault;
use crate::__v1::time::{self, Ascii};
use crate::{Date, Interval, ParseError, Time, Timestamp};

impl Date {
    /// The date, or `None` if there is no such day or it is 5.8 million years away. Year 0 is 1 BC.
    #[inline]
    pub const fn from_ymd(year: i32, month: u32, day: u32) -> Option<Self> {
        match time::checked_date(year, month, day) {
            Some(days) => Some(Self::from_days(days)),
            None => None,
        }
    }

    /// The year, the month and the day, or `None` for an infinite date.
    #[inline]
    pub const fn ymd(self) -> Option<(i32, u32, u32)> {
        let date = time::civil(self.days());
        if time::is_finite_date(self.days()) {
            Some((date.year, date.month, date.day))
        } else {
            None
        }
    }
}

impl Time {
    /// The time, or `None` if it is not from 00:00:00 to 23:59:59.
    #[inline]
    pub const fn from_hms(hour: u32, minute: u32, second: u32) -> Option<Self> {
        if hour < 24 && minute < 60 && second < 60 {
            Some(Self::from_micros(((hour * 60 + minute) * 60 + second) as i64 * time::SECOND))
        } else {
            None
        }
    }
}

impl Timestamp {
    /// SQL's `date + time`, or `None` if that is 290,000 years away.
    #[inline]
    pub fn from_date_time(date: Date, time: Time) -> Option<Self> {
        time::at_time(date.days(), time.micros()).ok().map(Self::from_micros)
    }

    /// The date, which is infinite if this is.
    #[inline]
    pub const fn date(self) -> Date {
        Date::from_days(time::to_date(self.micros()))
    }

    /// The time of day, or `None` for an infinite timestamp.
    #[inline]
    pub fn time(self) -> Option<Time> {
        time::to_time(self.micros()).ok().map(Time::from_micros)
    }
}

fn parse_utc(text: &str, digits: u8) -> Result<i64, &'static Fault> {
    const NOT_UTC: &Fault = &Fault::conversion("the timestamp has a time zone other than UTC");
    match time::parse_offset(text)? {
        Some(0) => time::parse_timestamp(text, digits),
        _ => Err(NOT_UTC),
    }
}

macro_rules! as_text {
    ($([$($generics:tt)*] $ty:ty: |$value:ident| $print:expr, |$text:ident| $parse:expr;)+) => {$(
        impl<$($generics)*> fmt::Display for $ty {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                let $value = *self;
                f.pad($print.as_str())
            }
        }

        impl<$($generics)*> fmt::Debug for $ty {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, "{self}")
            }
        }

        impl<$($generics)*> FromStr for $ty {
            type Err = ParseError;

            fn from_str($text: &str) -> Result<Self, ParseError> {
                $parse.map_err(ParseError)
            }
        }

        #[cfg(feature = "serde")]
        impl<$($generics)*> serde::Serialize for $ty {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_str(self)
            }
        }

        #[cfg(feature = "serde")]
        impl<'de, $($generics)*> serde::Deserialize<'de> for $ty {
            fn deserialize<D: serde::Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
                String::deserialize(from)?.parse().map_err(serde::de::Error::custom)
            }
        }
    )+};
}

as_text! {
    [] Date: |date| Ascii::date(date.days()), |text| time::parse_date(text).map(Self::from_days);
    [] Time: |time| Ascii::time(time.micros()), |text| time::parse_time(text).map(Self::from_micros);
    [] Interval: |interval| Ascii::interval(interval), |text| time::parse_interval(text);
    [const DIGITS: u8] Timestamp<DIGITS>:
        |at| Ascii::timestamp(at.ticks(), DIGITS), |text| parse_utc(text, DIGITS).map(Self::from_ticks);
}
