use crate::Field;

/// SQL's `DATE`: days since 1970-01-01.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Date(i32);

impl Date {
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
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Time(i64);

impl Time {
    /// The time `micros` after midnight.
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
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Timestamp<const DIGITS: u8 = 6>(i64);

impl<const DIGITS: u8> Timestamp<DIGITS> {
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
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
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
