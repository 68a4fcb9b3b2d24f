//! The kernels that several rules share, as methods of their first argument.
//!
//! Each is declared once, so that the builder sees equal calls as equal.

use specgen_ir::types::Type;
use specgen_ir::{Builder, Cmp, Ty, Var};
use specgen_runtime::__v1::Cause;
use specgen_runtime::__v1::time::DAY;
use specgen_runtime::{Interval, TrapKind};

use crate::functions::operand::Operand;
use crate::functions::{Arg, kernel};

/// The first Monday that a DATE can hold.
const FIRST_MONDAY: i32 = -2_147_483_642;
/// The Monday of the first ISO week of 5877641 BC.
const FIRST_ISO_DAY: i32 = -2_147_483_453;
const MOST_YEARS: i128 = 5_881_580;
const MOST_DAYS: i128 = (i64::MAX / DAY) as i128 + 1;

macro_rules! calls {
    ($($name:ident = $($path:ident)::+ ($first:ty $(, $arg:ident: $ty:ty)*) -> $result:ty
        $(, $low:expr, $high:expr)?;)+) => {
        pub(super) trait Temporal: Operand {
            $(fn $name(self, b: &mut Builder $(, $arg: impl Operand)*) -> Var {
                let args = [self.var(b) $(, $arg.var(b))*];
                let result = b.call(kernel!(time::$($path)::+($first $(, $ty)*) -> $result), &args);
                $(b.assume_range(result.value, $low, $high);)?
                result.value
            })+
        }
    };
}

calls! {
    // Of a date.
    is_finite_date = is_finite_date(i32) -> bool;
    year = year(i32) -> i64, -MOST_YEARS, MOST_YEARS;
    quarter = quarter(i32) -> i64, 1, 4;
    month = month(i32) -> i64, 1, 12;
    month_count = month_count(i32) -> i64, -12 * MOST_YEARS, 12 * MOST_YEARS + 11;
    day = day(i32) -> i64, 1, 31;
    day_of_year = day_of_year(i32) -> i64, 1, 366;
    day_of_week = day_of_week(i32) -> i64, 0, 6;
    iso_day_of_week = iso_day_of_week(i32) -> i64, 1, 7;
    iso_year = iso_year(i32) -> i64, -MOST_YEARS, MOST_YEARS;
    iso_week = iso_week(i32) -> i64, 1, 53;
    year_week = year_week(i32) -> i64, -101 * MOST_YEARS, 101 * MOST_YEARS;
    week_of_year = week_of_year(i32, from_monday: bool) -> i64, 0, 53;
    monday = monday(i32) -> i64;
    start_of_month = start_of_month(i32) -> i64;
    start_of_quarter = start_of_quarter(i32) -> i64;
    start_of_iso_year = start_of_iso_year(i32) -> i64;
    julian = julian(i32, time: i64) -> f64;
    timestamp = from_date(i32) -> Result<i64, Cause>;
    infinity = infinity(i32) -> i64;

    // Of a year.
    start_of_year = start_of_year(i64) -> i64;
    period = period(i64, span: i64) -> i64, -MOST_YEARS, MOST_YEARS;
    year_of_era = zoned::year_of_era(i64) -> i64, 1, MOST_YEARS + 1;
    truncate_year = zoned::truncate_year(i64, span: i64) -> i64;

    // Of a time.
    hour = hour(i64) -> i64, 0, 24;
    minute = minute(i64) -> i64, 0, 59;
    second = second(i64) -> i64, 0, 59;

    // Of a timestamp.
    is_finite = is_finite(i64) -> bool;
    checked = checked(i64) -> Result<i64, Cause>;
    days = days(i64) -> i32, -MOST_DAYS, MOST_DAYS;
    date = to_date(i64) -> i32;
    time_of_day = time_of_day(i64) -> i64, 0, (DAY - 1).into();
    floor_count = count(i64, unit: i64) -> i64;
    remainder = remainder(i64, unit: i64) -> i64;
    truncate = truncate(i64, unit: i64) -> i64;
    rescale = rescale(i64, from: u8, to: u8) -> Result<i64, Cause>;
    until = elapsed(i64, end: i64) -> Result<i64, Cause>;
    add = add(i64, by: Interval) -> Result<i64, Cause>;
    add_zoned = zoned::add(i64, by: Interval) -> Result<i64, Cause>;

    // Of a count.
    midnight = midnight(i64) -> Result<i64, Cause>;
    scale = scale(i64, factor: i64) -> Result<i64, Cause>;

    // Of an interval.
    months_field = interval::months(Interval) -> i64, i32::MIN.into(), i32::MAX.into();
    days_field = interval::days(Interval) -> i64, i32::MIN.into(), i32::MAX.into();
    micros_field = interval::micros(Interval) -> i64;
    negate = interval::negate(Interval) -> Result<Interval, Cause>;
}

impl Temporal for Var {}

/// How many whole `unit`s there are in `ticks`, rounded down.
pub(super) fn count(b: &mut Builder, ticks: Var, unit: i64) -> Var {
    let count = ticks.floor_count(b, unit);
    b.assume_range(count, i64::MIN.div_euclid(unit).into(), (i64::MAX / unit).into());
    count
}

/// Whether a value of any temporal type is neither infinity.
pub(super) fn is_finite(b: &mut Builder, arg: &Arg) -> Var {
    match arg.ty {
        Type::Date => arg.value.is_finite_date(b),
        Type::Timestamp(_) | Type::TimestampTz => arg.value.is_finite(b),
        _ => Var::TRUE,
    }
}

/// The days of a finite date or timestamp.
pub(super) fn days(b: &mut Builder, arg: &Arg) -> Var {
    if arg.ty == Type::Date { arg.value } else { arg.value.days(b) }
}

/// The same, for a use of the ISO calendar, which DuckDB cannot work out in its first year.
pub(super) fn iso_days(b: &mut Builder, arg: &Arg) -> Var {
    days_from(b, arg, FIRST_ISO_DAY, TrapKind::Conversion)
}

/// The same, for a date that must have a Monday before it.
pub(super) fn week_days(b: &mut Builder, arg: &Arg) -> Var {
    days_from(b, arg, FIRST_MONDAY, TrapKind::OutOfRange)
}

fn days_from(b: &mut Builder, arg: &Arg, first: i32, kind: TrapKind) -> Var {
    if arg.ty == Type::Date {
        let is_early = arg.value.is(b, Cmp::Lt, first);
        let is_finite = is_finite(b, arg);
        let is_early = b.and(is_early, is_finite);
        b.trap_if(is_early, kind, "the date is out of range");
    }
    days(b, arg)
}

/// The same as an `i64`.
pub(super) fn wide_days(b: &mut Builder, arg: &Arg) -> Var {
    let days = days(b, arg);
    b.convert(days, Ty::I64)
}

/// The microseconds of a date, a time or a timestamp.
pub(super) fn micros(b: &mut Builder, arg: &Arg) -> Var {
    if arg.ty == Type::Date { arg.value.timestamp(b) } else { arg.value }
}
