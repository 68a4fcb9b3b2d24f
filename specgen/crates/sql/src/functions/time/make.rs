//! Dates, times and intervals from numbers.

use specgen_ir::types::Type;
use specgen_ir::{Builder, Ty, Var};
use specgen_runtime::__v1::Cause;
use specgen_runtime::__v1::time::{HOUR, MILLISECOND, MINUTE, SECOND};
use specgen_runtime::Interval;

use super::calls::Temporal;
use super::local;
use crate::functions::operand::Operand;
use crate::functions::pattern::{BIGINT, DOUBLE, INTEGER};
use crate::functions::{Kernel, Pattern, Rules, kernel};

const YEAR: Pattern = BIGINT.such_as(&["2024", "1969", "1", "0", "-44"]);
const MONTH: Pattern = BIGINT.such_as(&["1", "2", "12"]);
const DAY: Pattern = BIGINT.such_as(&["1", "28", "29", "31"]);
const HOURS: Pattern = BIGINT.such_as(&["0", "13", "23", "24"]);
const MINUTES: Pattern = BIGINT.such_as(&["0", "7", "59"]);
const SECONDS: Pattern = DOUBLE.such_as(&["0", "1.5", "59.9999996", "60"]);
const FIELDS: [Pattern; 6] = [YEAR, MONTH, DAY, HOURS, MINUTES, SECONDS];

const DATE_FIELDS: Pattern = Pattern::new("STRUCT(year BIGINT, month BIGINT, day BIGINT)", |ty| {
    let expected = ["year", "month", "day"].map(|name| (name.to_owned(), Type::BIGINT));
    matches!(ty, Type::Struct(fields) if **fields == expected)
});

pub(super) fn register(rules: &mut Rules) {
    let date = kernel!(time::make_date(i64, i64, i64) -> Result<i32, Cause>);
    let time = kernel!(time::make_time(i64, i64, f64) -> Result<i64, Cause>);
    rules.direct("make_date", &FIELDS[..3], date);
    rules.rule("make_date", &[INTEGER], |_, call| Ok(call.args[0].value.into()));
    rules.rule("make_date", &[DATE_FIELDS], move |b, call| {
        let fields = [0, 1, 2].map(|at| b.field(call.args[0].value, at));
        let valid = b.all(fields.map(|field| field.valid));
        b.when(valid, call.result, |b| Ok(b.call(date, &fields.map(|field| field.value))))
    });
    rules.direct("make_time", &FIELDS[3..], time);
    rules.rule("make_timestamp", &FIELDS, move |b, call| {
        let fields = call.values();
        let args = [b.call(date, &fields[..3]).value, b.call(time, &fields[3..]).value];
        Ok(b.call(kernel!(time::make_timestamp(i32, i64) -> Result<i64, Cause>), &args))
    });
    let zoned = kernel!(time::zoned::make(i64, i64, i64, i64, i64, f64) -> Result<i64, Cause>);
    rules.rule("make_timestamptz", &FIELDS, move |b, call| {
        let clock = b.call(zoned, &call.values()).value;
        Ok(local::instant(b, clock, call.result).into())
    });

    let ticks = kernel!(time::from_ticks(i64) -> Result<i64, Cause>);
    rules.direct("make_timestamp make_timestamp_ns make_timestamptz", &[BIGINT], ticks);
    rules.rule("epoch_ms make_timestamp_ms", &[BIGINT], |b, call| {
        Ok(call.args[0].value.scale(b, MILLISECOND).into())
    });
    rules.direct("to_timestamp", &[DOUBLE], kernel!(time::from_seconds(f64) -> Result<i64, Cause>));

    intervals(rules);
}

fn intervals(rules: &mut Rules) {
    type Made = Result<Interval, Cause>;
    let months = kernel!(time::interval::from_months(i64, i32) -> Made);
    let days = kernel!(time::interval::from_days(i64, i32) -> Made);
    for (name, kernel, unit) in [
        ("to_millennia", months, 12_000_i32),
        ("to_centuries", months, 1200),
        ("to_decades", months, 120),
        ("to_years", months, 12),
        ("to_quarters", months, 3),
        ("to_months", months, 1),
        ("to_weeks", days, 7),
        ("to_days", days, 1),
    ] {
        for ty in [INTEGER, BIGINT] {
            rules.rule(name, &[ty], move |b, call| {
                let count = b.convert(call.args[0].value, Ty::I64);
                Ok(units(b, kernel, count, unit).into())
            });
        }
    }
    let whole = kernel!(time::interval::from_micros(i64, i64) -> Made);
    let fraction = kernel!(time::interval::from_fraction(f64, i64) -> Made);
    for (name, ty, kernel, unit) in [
        ("to_hours", BIGINT, whole, HOUR),
        ("to_minutes", BIGINT, whole, MINUTE),
        ("to_seconds", DOUBLE, fraction, SECOND),
        ("to_milliseconds", DOUBLE, fraction, MILLISECOND),
        ("to_microseconds", BIGINT, whole, 1),
    ] {
        rules.rule(name, &[ty], move |b, call| {
            Ok(units(b, kernel, call.args[0].value, unit).into())
        });
    }
}

fn units(b: &mut Builder, kernel: &'static Kernel, count: Var, unit: impl Operand) -> Var {
    let unit = unit.var(b);
    b.call(kernel, &[count, unit]).value
}
