use crate::Field;

/// SQL's `DATE`: days since 1970-01-01, in the Gregorian calendar.
///
/// Like the other types of time, it is displayed and parsed as DuckDB casts it to and from text,
/// and that text is its form in serde.
///
/// ```
/// use specgen_runtime::Date;
///
/// let leap_day: Date = "2024-02-29".parse()?;
/// assert_eq!(Date::from_ymd(2024, 2, 29), Some(leap_day));
/// assert_eq!(Date::from_ymd(2023, 2, 29), None);
/// assert_eq!(leap_day.ymd(), Some((2024, 2, 29)));
/// assert_eq!(Date::INFINITY.to_string(), "infinity");
/// # Ok::<(), specgen_runtime::ParseError>(())
/// ```
#[repr(C)]
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Date(i32);

impl Date {
    /// Later than every other date.
    pub const INFINITY: Self = Self(i32::MAX);
    /// Earlier than every other date.
    pub const NEG_INFINITY: Self = Self(-i32::MAX);

    /// The date `days` after 1970-01-01.
    #[inline]
    pub const fn from_days(days: i32) -> Self {
        Self(days)
    }

    /// Days since 1970-01-01.
    #[inline]
    pub const fn days(self) -> i32 {
        self.0
    }
}

/// SQL's `TIME`: microseconds since midnight.
#[repr(C)]
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Time(i64);

impl Time {
    /// The time `micros` after midnight. SQL has none past 24:00:00, so queries do not expect one.
    #[inline]
    pub const fn from_micros(micros: i64) -> Self {
        Self(micros)
    }

    /// Microseconds since midnight.
    #[inline]
    pub const fn micros(self) -> i64 {
        self.0
    }
}

/// SQL's `TIMESTAMP`, and `TIMESTAMPTZ` at UTC: ticks since 1970-01-01 00:00.
///
/// `DIGITS` is the number of decimals in a second: 0 for `TIMESTAMP_S`, 3 for `TIMESTAMP_MS`, 6
/// for `TIMESTAMP` and 9 for `TIMESTAMP_NS`.
///
/// Parsing rejects a time zone other than UTC, which `TIMESTAMP` would ignore and `TIMESTAMPTZ`
/// would apply.
///
/// ```
/// use specgen_runtime::{Date, Time, Timestamp};
///
/// let date = Date::from_ymd(2013, 12, 25).unwrap();
/// let noon = Timestamp::from_date_time(date, Time::from_hms(12, 0, 0).unwrap()).unwrap();
/// assert_eq!(noon.to_string(), "2013-12-25 12:00:00");
/// assert_eq!("2013-12-25T12:00:00Z".parse(), Ok(noon));
/// assert!("2013-12-25T12:00:00+01:00".parse::<Timestamp>().is_err());
/// assert_eq!(noon.date(), date);
/// ```
#[repr(C)]
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Timestamp<const DIGITS: u8 = 6>(i64);

impl<const DIGITS: u8> Timestamp<DIGITS> {
    /// Later than every other timestamp.
    pub const INFINITY: Self = Self(i64::MAX);
    /// Earlier than every other timestamp.
    pub const NEG_INFINITY: Self = Self(-i64::MAX);

    /// The moment `ticks` of `10^-DIGITS` seconds after 1970-01-01 00:00.
    #[inline]
    pub const fn from_ticks(ticks: i64) -> Self {
        Self(ticks)
    }

    /// Ticks of `10^-DIGITS` seconds since 1970-01-01 00:00.
    #[inline]
    pub const fn ticks(self) -> i64 {
        self.0
    }
}

impl Timestamp {
    /// The moment `micros` after 1970-01-01 00:00.
    #[inline]
    pub const fn from_micros(micros: i64) -> Self {
        Self(micros)
    }

    /// Microseconds since 1970-01-01 00:00.
    #[inline]
    pub const fn micros(self) -> i64 {
        self.0
    }
}

/// SQL's `INTERVAL`. `==` compares the three fields, where SQL takes a month as 30 days.
#[repr(C)]
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Interval {
    /// Whole months.
    pub months: i32,
    /// Whole days.
    pub days: i32,
    /// Microseconds.
    pub micros: i64,
}

impl Interval {
    /// The sum of `months`, `days` and `micros`.
    #[inline]
    pub const fn new(months: i32, days: i32, micros: i64) -> Self {
        Self { months, days, micros }
    }
}

impl Field for Date {
    const PLACEHOLDER: Self = Self(0);
}

impl Field for Time {
    const PLACEHOLDER: Self = Self(0);
}

impl<const DIGITS: u8> Field for Timestamp<DIGITS> {
    const PLACEHOLDER: Self = Self(0);
}

impl Field for Interval {
    const PLACEHOLDER: Self = Self::new(0, 0, 0);
}
