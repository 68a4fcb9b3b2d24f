//! `date_part`, and the functions that are named after a part.

use specgen_ir::error::Result;
use specgen_ir::types::{Type, Unit};
use specgen_ir::{Builder, Cmp, Lane, Ty, Var};
use specgen_runtime::__v1::Cause;
use specgen_runtime::__v1::time::{DAY, HOUR, MILLISECOND, MINUTE, Part, SECOND};
use specgen_runtime::Interval;

use super::calls::{self, Temporal};
use super::unit::{CLOCK_UNIT, UNIT, by_part, months_in};
use super::{NANOS, local};
use crate::functions::operand::Operand;
use crate::functions::pattern::{DATE, INTERVAL, TIME, TIMESTAMP, TIMESTAMPTZ};
use crate::functions::{Arg, Call, Pattern, Rules, kernel, unsupported};

const DATED: &[Pattern] = &[DATE, TIMESTAMP, TIMESTAMPTZ];
const WITH_MONTHS: &[Pattern] = &[DATE, TIMESTAMP, TIMESTAMPTZ, INTERVAL];
const ALL: &[Pattern] = &[DATE, TIMESTAMP, TIMESTAMPTZ, INTERVAL, TIME];
const WITH_ZONE: &[Pattern] = &[TIMESTAMP, TIMESTAMPTZ, TIME];

const NAMED: [(&str, Part, &[Pattern]); 24] = [
    ("year", Part::Year, WITH_MONTHS),
    ("quarter", Part::Quarter, WITH_MONTHS),
    ("month", Part::Month, WITH_MONTHS),
    ("day dayofmonth", Part::Day, WITH_MONTHS),
    ("decade", Part::Decade, WITH_MONTHS),
    ("century", Part::Century, WITH_MONTHS),
    ("millennium", Part::Millennium, WITH_MONTHS),
    ("era", Part::Era, DATED),
    ("week weekofyear", Part::Week, DATED),
    ("dayofweek weekday", Part::DayOfWeek, DATED),
    ("isodow", Part::IsoDayOfWeek, DATED),
    ("dayofyear", Part::DayOfYear, DATED),
    ("isoyear", Part::IsoYear, DATED),
    ("yearweek", Part::YearWeek, DATED),
    ("julian", Part::Julian, DATED),
    ("hour", Part::Hour, ALL),
    ("minute", Part::Minute, ALL),
    ("second", Part::Second, ALL),
    ("millisecond", Part::Millisecond, ALL),
    ("microsecond", Part::Microsecond, ALL),
    ("epoch", Part::Epoch, ALL),
    ("timezone", Part::Timezone, WITH_ZONE),
    ("timezone_hour", Part::TimezoneHour, WITH_ZONE),
    ("timezone_minute", Part::TimezoneMinute, WITH_ZONE),
];

const PART_NAMES: Pattern = Pattern::new("VARCHAR[]", |ty| ty.element() == Some(&Type::Varchar))
    .constant(&["['hour', 'minute']", "['second', 'epoch', 'microsecond']"]);

pub(super) fn register(rules: &mut Rules) {
    for (names, part, types) in NAMED {
        for &ty in types {
            total(rules, names, ty, move |b, arg| extract(b, arg, part).expect("it is listed"));
        }
    }
    for &ty in ALL {
        let unit = if (ty.accepts)(&Type::Time) { CLOCK_UNIT } else { UNIT };
        rules.rule("date_part datepart", &[unit, ty], any_part);
        rules.rule("date_part datepart", &[PART_NAMES, ty], several_parts);
        total(rules, "nanosecond", ty, |b, arg| {
            // DuckDB takes these at UTC, whatever the zone.
            let arg = &Arg { ty: arg.ty.stored(), ..arg.clone() };
            extract(b, arg, Part::Microsecond).expect("every type has them").times(b, 1000_i64)
        });
        for (name, unit) in [("epoch_ms", Unit::Milli), ("epoch_us", Unit::Micro)] {
            partial(rules, name, ty, move |b, arg| ticks(b, arg, unit));
        }
        partial(rules, "epoch_ns", ty, |b, arg| ticks(b, arg, Unit::Micro).scale(b, 1000_i64));
    }
    total(rules, "nanosecond", NANOS, |b, arg| arg.value.remainder(b, 1000 * MINUTE));
    total(rules, "epoch_ns", NANOS, |_, arg| arg.value);
    for &ty in DATED {
        for (name, kernel) in [
            ("dayname", kernel!(time::day_name(i32) -> &str)),
            ("monthname", kernel!(time::month_name(i32) -> &str)),
        ] {
            total(rules, name, ty, move |b, arg| {
                let clock = local::clock(b, arg);
                let days = calls::days(b, &clock);
                b.call(kernel, &[days]).value
            });
        }
        partial(rules, "last_day", ty, |b, arg| {
            let clock = local::clock(b, arg);
            let days = calls::days(b, &clock);
            b.call(kernel!(time::last_day(i32) -> Result<i32, Cause>), &[days]).value
        });
        rules.rule("isfinite", &[ty], |b, call| Ok(calls::is_finite(b, &call.args[0]).into()));
        rules.rule("isinf", &[ty], |b, call| {
            let is_finite = calls::is_finite(b, &call.args[0]);
            Ok(b.not(is_finite).into())
        });
    }
}

/// A function that is NULL for an infinity and cannot fail. It runs whatever the flags say, so
/// that all the parts of one date are in one block, where they share their arithmetic.
fn total(
    rules: &mut Rules,
    names: &'static str,
    ty: Pattern,
    value: impl Fn(&mut Builder, &Arg) -> Var + Send + Sync + 'static,
) {
    let lower = move |b: &mut Builder, call: &Call<'_>| {
        let arg = &call.args[0];
        let is_finite = calls::is_finite(b, arg);
        let valid = b.and(arg.valid, is_finite);
        // In a zone, the clock can be out of range.
        if local::applies(b, &arg.ty) && names != "epoch" {
            return b.when(valid, call.result, |b| Ok(value(b, arg).into()));
        }
        Ok(Lane { valid, value: value(b, arg) })
    };
    rules.rule(names, &[ty], lower).handles_nulls();
}

/// A function that is NULL for an infinity and may fail on other values.
fn partial(
    rules: &mut Rules,
    names: &'static str,
    ty: Pattern,
    value: impl Fn(&mut Builder, &Arg) -> Var + Send + Sync + 'static,
) {
    rules.rule(names, &[ty], move |b, call| {
        let is_finite = calls::is_finite(b, &call.args[0]);
        b.when(is_finite, call.result, |b| Ok(value(b, &call.args[0]).into()))
    });
}

fn any_part(b: &mut Builder, call: &Call<'_>) -> Result<Lane> {
    let is_finite = calls::is_finite(b, &call.args[1]);
    b.when(is_finite, call.result, |b| {
        by_part(b, call, &|b, part| {
            let value = extract(b, &call.args[1], part);
            Ok(value.map(|value| b.convert(value, Ty::of(call.result)).into()))
        })
    })
}

fn several_parts(b: &mut Builder, call: &Call<'_>) -> Result<Lane> {
    let Type::Struct(fields) = call.result else { return Err(unsupported(call)) };
    let valid = calls::is_finite(b, &call.args[1]);
    let parts = fields.iter().map(|(name, _)| {
        Some(Lane { valid, value: extract(b, &call.args[1], Part::named(name.as_bytes())?)? })
    });
    let parts: Vec<Lane> = parts.collect::<Option<_>>().ok_or_else(|| unsupported(call))?;
    Ok(b.pack(call.result, &parts).into())
}

/// A part of a finite value; `None` if its type has no such part.
fn extract(b: &mut Builder, arg: &Arg, part: Part) -> Option<Var> {
    match (&arg.ty, part) {
        (Type::Interval, _) => of_interval(b, arg.value, part),
        (_, Part::Epoch) => Some(epoch(b, arg)),
        (Type::Date, Part::Timezone | Part::TimezoneHour | Part::TimezoneMinute) => None,
        (_, Part::Timezone) => Some(local::offset(b, arg)),
        (_, Part::TimezoneHour) => Some(local::offset(b, arg).over(b, 3600_i64)),
        (_, Part::TimezoneMinute) => {
            Some(local::offset(b, arg).modulo(b, 3600_i64).over(b, 60_i64))
        }
        _ => {
            let clock = local::clock(b, arg);
            of_clock(b, &clock, part)
        }
    }
}

fn of_clock(b: &mut Builder, arg: &Arg, part: Part) -> Option<Var> {
    let time = match arg.ty {
        Type::Date => b.literal(0_i64),
        Type::Time => arg.value,
        _ => arg.value.time_of_day(b),
    };
    Some(match part {
        Part::Hour => time.hour(b),
        Part::Minute => time.minute(b),
        Part::Second => time.second(b),
        Part::Millisecond => time.modulo(b, MINUTE).over(b, MILLISECOND),
        Part::Microsecond => time.modulo(b, MINUTE),
        _ if arg.ty == Type::Time => return None,
        Part::Julian => calls::days(b, arg).julian(b, time),
        _ => of_date(b, arg, part)?,
    })
}

fn of_date(b: &mut Builder, arg: &Arg, part: Part) -> Option<Var> {
    let days = calls::days(b, arg);
    let year = days.year(b);
    let (is_zoned, is_common_era) = (arg.ty == Type::TimestampTz, year.is(b, Cmp::Gt, 0_i64));
    let numbered = if is_zoned { year.year_of_era(b) } else { year };
    Some(match part {
        Part::Year => numbered,
        Part::Decade => numbered.over(b, 10_i64),
        Part::Century => year.period(b, 100_i64),
        Part::Millennium => year.period(b, 1000_i64),
        Part::Era => b.convert(is_common_era, Ty::I64),
        Part::Quarter => days.quarter(b),
        Part::Month => days.month(b),
        Part::Day => days.day(b),
        Part::Week => calls::iso_days(b, arg).iso_week(b),
        Part::DayOfWeek => days.day_of_week(b),
        Part::IsoDayOfWeek => days.iso_day_of_week(b),
        Part::DayOfYear => days.day_of_year(b),
        Part::IsoYear => calls::iso_days(b, arg).iso_year(b),
        Part::YearWeek => calls::iso_days(b, arg).year_week(b),
        _ => return None,
    })
}

fn of_interval(b: &mut Builder, interval: Var, part: Part) -> Option<Var> {
    let (months, micros) = (interval.months_field(b), interval.micros_field(b));
    Some(match part {
        Part::Month => months.modulo(b, 12_i64),
        Part::Quarter => months.modulo(b, 12_i64).over(b, 3_i64).plus(b, 1_i64),
        Part::Day => interval.days_field(b),
        Part::Hour => micros.over(b, HOUR),
        Part::Minute => micros.modulo(b, HOUR).over(b, MINUTE),
        Part::Second => micros.modulo(b, MINUTE).over(b, SECOND),
        Part::Millisecond => micros.modulo(b, MINUTE).over(b, MILLISECOND),
        Part::Microsecond => micros.modulo(b, MINUTE),
        Part::Epoch => b.call(kernel!(time::interval::epoch(Interval) -> f64), &[interval]).value,
        _ => months.over(b, months_in(part)?),
    })
}

fn epoch(b: &mut Builder, arg: &Arg) -> Var {
    match arg.ty {
        Type::Date => b.convert(arg.value, Ty::F64).times(b, (DAY / SECOND) as f64),
        Type::TimestampTz => b.call(kernel!(time::zoned::epoch(i64) -> f64), &[arg.value]).value,
        _ => b.convert(arg.value, Ty::F64).over(b, SECOND as f64),
    }
}

/// `epoch_ms` or `epoch_us` of a finite value.
fn ticks(b: &mut Builder, arg: &Arg, unit: Unit) -> Var {
    let millis = kernel!(time::interval::to_millis(Interval) -> Result<i64, Cause>);
    let micros = kernel!(time::interval::to_micros(Interval) -> Result<i64, Cause>);
    match (&arg.ty, unit) {
        (Type::Interval, Unit::Milli) => b.call(millis, &[arg.value]).value,
        (Type::Interval, _) => b.call(micros, &[arg.value]).value,
        (Type::Date, Unit::Milli) => calls::wide_days(b, arg).times(b, DAY / MILLISECOND),
        (Type::Time, Unit::Milli) => arg.value.over(b, MILLISECOND),
        (_, Unit::Milli) => arg.value.rescale(b, 6_u8, 3_u8),
        _ => calls::micros(b, arg),
    }
}
