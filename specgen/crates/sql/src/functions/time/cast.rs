//! Casts among the temporal types, and to and from text.

use specgen_ir::error::Result;
use specgen_ir::types::{Type, Unit};
use specgen_ir::{Builder, Lane, Var};
use specgen_runtime::__v1::{Cause, Full};
use specgen_runtime::Interval;

use super::calls::Temporal;
use super::local;
use crate::functions::pattern::{DATE, INTERVAL, TIME, TIMESTAMPTZ, VARCHAR};
use crate::functions::{Arg, Call, Kernel, Pattern, Rules, kernel, unsupported};

const ANY_UNIT: Pattern = Pattern::new("timestamp", |ty| matches!(ty, Type::Timestamp(_)));
const ANY_TIMESTAMP: Pattern = Pattern::new("timestamp or TIMESTAMPTZ", |ty| {
    matches!(ty, Type::Timestamp(_) | Type::TimestampTz)
});

const DATES: Pattern = VARCHAR.such_as(&[
    "'2024-02-29'",
    "'1969-12-31 23:59:59.9999995'",
    "'2013/7/4T08:05:00+02'",
    "'0044-03-15 (BC) 12:00'",
    "'-infinity'",
]);
const TIMES: Pattern = VARCHAR.such_as(&["'13:45:00.25'", "'24:00'", "'2024-02-29 1:2:3'"]);
const SPANS: Pattern = VARCHAR.such_as(&["'1.5 years 2 days ago'", "'-36:00:01'", "'90 min'"]);

pub(super) fn register(rules: &mut Rules) {
    let mut direct = |from, to, kernel: &'static Kernel| {
        rules.cast(from, to, move |b, call| Ok(b.call(kernel, &call.values())));
    };
    direct(DATES, DATE, kernel!(time::parse_date(&str) -> Result<i32, Cause>));
    direct(TIMES, TIME, kernel!(time::parse_time(&str) -> Result<i64, Cause>));
    direct(SPANS, INTERVAL, kernel!(time::parse_interval(&str) -> Result<Interval, Cause>));
    direct(DATE, VARCHAR, kernel!(time::print_date(arena, i32) -> Result<&str, Full>));
    direct(TIME, VARCHAR, kernel!(time::print_time(arena, i64) -> Result<&str, Full>));
    direct(INTERVAL, VARCHAR, kernel!(time::print_interval(arena, Interval) -> Result<&str, Full>));

    rules.cast(TIMESTAMPTZ, VARCHAR, |b, call| {
        let args = [local::clock(b, &call.args[0]).value, local::offset(b, &call.args[0])];
        Ok(b.call(kernel!(time::print_zoned(arena, i64, i64) -> Result<&str, Full>), &args))
    });
    rules.cast(DATES, ANY_UNIT, |b, call| {
        let args = [call.args[0].value, b.literal(digits(call.result))];
        Ok(b.call(kernel!(time::parse_timestamp(&str, u8) -> Result<i64, Cause>), &args))
    });
    rules.cast(ANY_UNIT, VARCHAR, print);
    rules.cast(DATE, ANY_TIMESTAMP, |b, call| {
        let micros = call.args[0].value.timestamp(b);
        Ok(in_unit(b, &Arg::new(&Type::TIMESTAMP, micros), call.result).into())
    });
    rules.cast(ANY_TIMESTAMP, DATE, |b, call| {
        Ok(in_unit(b, &call.args[0], &Type::TIMESTAMP).date(b).into())
    });
    rules.cast(ANY_UNIT, TIME, |b, call| {
        let micros = in_unit(b, &call.args[0], &Type::TIMESTAMP);
        Ok(b.call(kernel!(time::to_time(i64) -> Result<i64, Cause>), &[micros]))
    });
    rules.cast(ANY_TIMESTAMP, ANY_TIMESTAMP, |b, call| match (&call.args[0].ty, call.result) {
        // DuckDB has no such cast.
        (Type::Timestamp(Unit::Nano), Type::Timestamp(Unit::Second)) => Err(unsupported(call)),
        _ => Ok(in_unit(b, &call.args[0], call.result).into()),
    });
}

fn digits(ty: &Type) -> u8 {
    if let Type::Timestamp(unit) = ty { *unit } else { Unit::Micro }.digits()
}

/// What the clock shows at one kind of timestamp, as another.
fn in_unit(b: &mut Builder, at: &Arg, ty: &Type) -> Var {
    let (from, to, clock) = (digits(&at.ty), digits(ty), local::clock(b, at).value);
    let clock = if from == to { clock } else { clock.rescale(b, from, to) };
    local::instant(b, clock, ty)
}

fn print(b: &mut Builder, call: &Call<'_>) -> Result<Lane> {
    let at = &call.args[0];
    if at.ty == Type::Timestamp(Unit::Nano) {
        let print = kernel!(time::print_nanos(arena, i64) -> Result<&str, Full>);
        return Ok(b.call(print, &[at.value]));
    }
    let micros = in_unit(b, at, &Type::TIMESTAMP);
    Ok(b.call(kernel!(time::print_timestamp(arena, i64) -> Result<&str, Cause>), &[micros]))
}
