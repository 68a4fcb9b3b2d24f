//! Dates, times and intervals.
//!
//! A date is its `days` since 1970, a time its `micros` since midnight, and a timestamp its
//! `micros` (or `ticks`, in another unit) since 1970. The greatest value of a date or a timestamp
//! is infinity, and its negation is minus infinity.

mod arithmetic;
mod calendar;
mod clock;
mod convert;
pub mod interval;
pub mod local;
pub mod named;
mod parse;
mod parse_interval;
mod part;
mod print;
mod scanner;
mod strftime;
mod strptime;
pub mod zone;
pub mod zoned;

pub use arithmetic::*;
pub use calendar::*;
pub use clock::*;
pub use convert::*;
pub use parse::*;
pub use parse_interval::*;
pub use part::*;
pub use print::*;
pub use strftime::*;
pub use strptime::*;

use super::{Cause, Fault};

/// Microseconds in a millisecond.
pub const MILLISECOND: i64 = 1000;
/// Microseconds in a second.
pub const SECOND: i64 = 1000 * MILLISECOND;
/// Microseconds in a minute.
pub const MINUTE: i64 = 60 * SECOND;
/// Microseconds in an hour.
pub const HOUR: i64 = 60 * MINUTE;
/// Microseconds in a day.
pub const DAY: i64 = 24 * HOUR;

/// The earliest midnight. DuckDB cannot take apart the few timestamps before it.
pub const FIRST_MIDNIGHT: i64 = i64::MIN / DAY * DAY;

const BAD_DATE: Cause = &Fault::conversion("the date is out of range");
const BAD_TIMESTAMP: Cause = &Fault::conversion("the timestamp is out of range");
const DATE_OVERFLOW: Cause = &Fault::out_of_range("the date is out of range");
const OVERFLOW: Cause = &Fault::out_of_range("overflow in date and time arithmetic");
const NOT_INTEGER: Cause = &Fault::invalid_input("the value does not fit an INTEGER");

/// Whether a date is neither infinity.
#[inline]
pub const fn is_finite_date(days: i32) -> bool {
    days.unsigned_abs() != i32::MAX as u32
}

/// Whether a timestamp is neither infinity.
#[inline]
pub const fn is_finite(ticks: i64) -> bool {
    ticks.unsigned_abs() != i64::MAX as u64
}

#[inline]
fn narrow(value: i64) -> Result<i32, Cause> {
    i32::try_from(value).map_err(|_| NOT_INTEGER)
}

/// The nearest `i64`, with ties to even.
#[inline]
fn rounded(value: f64) -> Option<i64> {
    const LIMIT: f64 = -(i64::MIN as f64);
    (-LIMIT..LIMIT).contains(&value).then(|| value.round_ties_even() as i64)
}
