//! `date_trunc`.

use specgen_ir::error::Result;
use specgen_ir::types::Type;
use specgen_ir::{Builder, Lane, Var};
use specgen_runtime::__v1::time::{DAY, MINUTE, Part, SECOND};
use specgen_runtime::Interval;

use super::calls::{self, Temporal};
use super::local;
use super::unit::{self, CONSTANT_UNIT, UNIT, by_part, micros_in, months_in};
use crate::functions::operand::Operand;
use crate::functions::pattern::{DATE, INTERVAL, TIMESTAMP, TIMESTAMPTZ};
use crate::functions::{Arg, Call, Rules, kernel};

pub(super) fn register(rules: &mut Rules) {
    for params in [[UNIT, DATE], [UNIT, TIMESTAMP], [CONSTANT_UNIT, TIMESTAMPTZ]] {
        rules.rule("date_trunc datetrunc", &params, of_moment);
    }
    rules.rule("date_trunc datetrunc", &[UNIT, INTERVAL], |b, call| {
        by_part(b, call, &|b, part| Ok(of_interval(b, call.args[1].value, part).map(Lane::from)))
    });
}

fn of_moment(b: &mut Builder, call: &Call<'_>) -> Result<Lane> {
    let arg = &call.args[1];
    // An unknown name is an error even for an infinity.
    unit::code(b, call);
    let is_finite = calls::is_finite(b, arg);
    b.choose(
        is_finite,
        |b| by_part(b, call, &|b, part| Ok(start(b, arg, part).map(Lane::from))),
        |b| Ok(if arg.ty == Type::Date { arg.value.infinity(b) } else { arg.value }.into()),
    )
}

/// The start of the unit that holds a finite date or timestamp.
pub(super) fn start(b: &mut Builder, arg: &Arg, part: Part) -> Option<Var> {
    if !local::applies(b, &arg.ty) || micros_in(part).is_some_and(|unit| unit <= SECOND) {
        return truncated(b, arg, part);
    }
    let clock = local::clock(b, arg);
    let mut start = truncated(b, &clock, part)?;
    if part == Part::Minute {
        // It keeps its offset, even in an hour that comes twice.
        let passed = clock.value.remainder(b, MINUTE);
        return Some(arg.value.minus(b, passed));
    }
    // DuckDB gets there by way of this unit's start, and keeps the time that the clock skips there.
    let via = match part {
        Part::Quarter => Some(Part::Month),
        Part::Decade | Part::Century | Part::Millennium => Some(Part::Year),
        _ => None,
    };
    if let Some(via) = via {
        let midnight = truncated(b, &clock, via)?;
        let reached = Arg::new(&arg.ty, local::instant(b, midnight, &arg.ty));
        let skipped = local::clock(b, &reached).value.time_of_day(b);
        start = start.plus(b, skipped);
    }
    Some(local::instant(b, start, &arg.ty))
}

fn truncated(b: &mut Builder, arg: &Arg, part: Part) -> Option<Var> {
    Some(match micros_in(part) {
        Some(_) if arg.ty == Type::Date => arg.value.timestamp(b),
        Some(unit) => arg.value.truncate(b, unit),
        None => first_day(b, arg, part)?.midnight(b),
    })
}

/// The days, as an `i64`, of the start of a unit that is longer than a day.
fn first_day(b: &mut Builder, arg: &Arg, part: Part) -> Option<Var> {
    let days = calls::days(b, arg);
    Some(match part {
        Part::Week | Part::YearWeek => calls::week_days(b, arg).monday(b),
        Part::IsoYear => {
            calls::week_days(b, arg);
            calls::iso_days(b, arg).start_of_iso_year(b)
        }
        Part::Month => days.start_of_month(b),
        Part::Quarter => days.start_of_quarter(b),
        _ => first_year(b, arg, months_in(part)? / 12).start_of_year(b),
    })
}

/// The first of the `span` years that hold a date or a timestamp.
pub(super) fn first_year(b: &mut Builder, arg: &Arg, span: i64) -> Var {
    let year = calls::days(b, arg).year(b);
    match arg.ty {
        _ if span == 1 => year,
        Type::TimestampTz => year.truncate_year(b, span),
        _ => toward_zero(b, year, span),
    }
}

fn toward_zero(b: &mut Builder, value: Var, unit: i64) -> Var {
    value.over(b, unit).times(b, unit)
}

fn of_interval(b: &mut Builder, interval: Var, part: Part) -> Option<Var> {
    let (months, days, zero) = (interval.months_field(b), interval.days_field(b), b.literal(0_i64));
    let fields = match (part, micros_in(part)) {
        (_, Some(DAY)) => [months, days, zero],
        (_, Some(unit)) => {
            let micros = interval.micros_field(b);
            [months, days, toward_zero(b, micros, unit)]
        }
        (Part::Week | Part::YearWeek, _) => [months, toward_zero(b, days, 7), zero],
        (Part::IsoYear, _) => [toward_zero(b, months, 12), zero, zero],
        _ => [toward_zero(b, months, months_in(part)?), zero, zero],
    };
    Some(b.call(kernel!(time::interval::new(i64, i64, i64) -> Interval), &fields).value)
}
