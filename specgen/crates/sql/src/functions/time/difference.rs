//! `date_diff`, which counts the boundaries crossed, `date_sub`, which counts whole units, and `age`.

use specgen_ir::error::Result;
use specgen_ir::types::Type;
use specgen_ir::{Builder, Lane, Var};
use specgen_runtime::__v1::Cause;
use specgen_runtime::__v1::time::{DAY, HOUR, MILLISECOND, Part, SECOND};
use specgen_runtime::Interval;

use super::calls::{self, Temporal};
use super::local::{self, Table};
use super::truncate::{self, first_year};
use super::unit::{CLOCK_UNIT, CONSTANT_UNIT, UNIT, by_part, known_part, micros_in, months_in};
use crate::functions::operand::Operand;
use crate::functions::pattern::{DATE, TIME, TIMESTAMP, TIMESTAMPTZ};
use crate::functions::{Arg, Call, Rules, kernel};

/// From a finite start to a finite end; `None` if their type has no such unit.
type Difference = fn(&mut Builder, &Arg, &Arg, Part) -> Option<Var>;

pub(super) fn register(rules: &mut Rules) {
    for (unit, ty) in
        [(UNIT, DATE), (UNIT, TIMESTAMP), (CONSTANT_UNIT, TIMESTAMPTZ), (CLOCK_UNIT, TIME)]
    {
        rules.rule("date_diff datediff", &[unit, ty, ty], |b, call| between(b, call, boundaries));
        rules.rule("date_sub datesub", &[unit, ty, ty], |b, call| between(b, call, whole_units));
    }
    rules.rule("age", &[TIMESTAMP, TIMESTAMP], |b, call| when_finite(b, call, |b| age(b, call)));
    // With a time zone, DuckDB takes an infinity for the number that stands for it.
    rules.rule("age", &[TIMESTAMPTZ, TIMESTAMPTZ], age);
}

fn age(b: &mut Builder, call: &Call<'_>) -> Result<Lane> {
    local::only_at_utc(b, call, "`age`")?;
    let args = [0, 1].map(|at| call.args[at].value.checked(b));
    Ok(b.call(kernel!(time::age(i64, i64) -> Interval), &args))
}

fn when_finite(
    b: &mut Builder,
    call: &Call<'_>,
    body: impl FnOnce(&mut Builder) -> Result<Lane>,
) -> Result<Lane> {
    let flags: Vec<Var> = call.args.iter().map(|arg| calls::is_finite(b, arg)).collect();
    let are_finite = b.all(flags);
    b.when(are_finite, call.result, body)
}

fn between(b: &mut Builder, call: &Call<'_>, difference: Difference) -> Result<Lane> {
    let (start, end) = (&call.args[1], &call.args[2]);
    // An unknown unit is an error even beside an infinity.
    known_part(b, call)?;
    when_finite(b, call, |b| {
        by_part(b, call, &|b, part| {
            let is_clock_unit = micros_in(part).is_some_and(|unit| unit < DAY);
            let applies = start.ty != Type::Time || is_clock_unit;
            Ok(applies.then(|| difference(b, start, end, part)).flatten().map(Lane::from))
        })
    })
}

fn boundaries(b: &mut Builder, start: &Arg, end: &Arg, part: Part) -> Option<Var> {
    if local::applies(b, &start.ty) && micros_in(part).is_none_or(|unit| unit > SECOND) {
        let by = if part == Part::Week { Part::Day } else { part };
        let [start, end] =
            [start, end].map(|at| Some(Arg::new(&at.ty, truncate::start(b, at, by)?)));
        return whole_units(b, &start?, &end?, part);
    }
    let (from, to) = (position(b, start, part)?, position(b, end, part)?);
    if part == Part::Microsecond {
        return Some(from.until(b, to));
    }
    let difference = to.minus(b, from);
    Some(match (part, months_in(part)) {
        (Part::Week | Part::YearWeek, _) => difference.over(b, 7_i64),
        _ if start.ty != Type::TimestampTz => difference,
        (Part::Hour, _) => zoned_hours(b, difference),
        (_, Some(months @ 13..)) => difference.over(b, months / 12),
        _ => difference,
    })
}

/// The number that grows at each boundary of the unit.
fn position(b: &mut Builder, arg: &Arg, part: Part) -> Option<Var> {
    let is_zoned = arg.ty == Type::TimestampTz;
    Some(match (part, micros_in(part)) {
        (Part::YearWeek, _) if is_zoned => calls::days(b, arg).monday(b),
        (Part::Week | Part::YearWeek, _) | (_, Some(DAY)) => calls::wide_days(b, arg),
        (_, Some(1)) => calls::micros(b, arg),
        (_, Some(unit)) if arg.ty == Type::Date && unit > MILLISECOND => {
            calls::wide_days(b, arg).times(b, DAY / unit)
        }
        (_, Some(unit)) => {
            let micros = calls::micros(b, arg);
            calls::count(b, micros, unit)
        }
        (Part::IsoYear, _) if !is_zoned => calls::iso_days(b, arg).iso_year(b),
        (Part::Month, _) => calls::days(b, arg).month_count(b),
        (Part::Quarter, _) if is_zoned => calls::days(b, arg).month_count(b).floor_count(b, 3_i64),
        (Part::Quarter, _) => calls::days(b, arg).month_count(b).over(b, 3_i64),
        _ if is_zoned => first_year(b, arg, months_in(part)? / 12),
        _ => calls::days(b, arg).year(b).over(b, months_in(part)? / 12),
    })
}

fn zoned_hours(b: &mut Builder, hours: Var) -> Var {
    b.call(kernel!(time::zoned::hours(i64) -> Result<i64, Cause>), &[hours]).value
}

fn whole_units(b: &mut Builder, start: &Arg, end: &Arg, part: Part) -> Option<Var> {
    let is_zoned = start.ty == Type::TimestampTz;
    let (from, to) = (calls::micros(b, start), calls::micros(b, end));
    let weeks = matches!(part, Part::Week | Part::YearWeek).then_some(7 * DAY);
    Some(match weeks.or(micros_in(part)) {
        Some(unit @ DAY..) if local::applies(b, &start.ty) => {
            let args = [from, to, b.literal(unit / DAY)];
            local::call(
                b,
                kernel!(time::local::whole_days(i64, i64, i64, Table, Table) -> i64),
                &args,
            )
        }
        Some(unit @ HOUR..) if is_zoned => {
            let millis = b.call(kernel!(time::zoned::elapsed_millis(i64, i64) -> i64), &[from, to]);
            let count = millis.value.over(b, unit / MILLISECOND);
            if unit == HOUR { zoned_hours(b, count) } else { count }
        }
        Some(unit) => from.until(b, to).over(b, unit),
        None if is_zoned => {
            let months = months_in(part)?;
            let step = if months < 12 { 1_i64 } else { 12 };
            let args = [from, to, b.literal(step)];
            let steps = if local::applies(b, &start.ty) {
                let whole = kernel!(time::local::whole_months(i64, i64, i64, Table, Table) -> i64);
                local::call(b, whole, &args)
            } else {
                b.call(kernel!(time::zoned::whole_months(i64, i64, i64) -> i64), &args).value
            };
            steps.over(b, months / step)
        }
        None => {
            let months = months_in(if part == Part::IsoYear { Part::Year } else { part })?;
            let whole = kernel!(time::whole_months(i64, i64) -> Result<i64, Cause>);
            b.call(whole, &[from, to]).value.over(b, months)
        }
    })
}
