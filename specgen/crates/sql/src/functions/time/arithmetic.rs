//! The arithmetic operators on dates, times and intervals.

use specgen_ir::types::Type;
use specgen_ir::value::Value;
use specgen_ir::{Builder, Ty, Var};
use specgen_runtime::__v1::Cause;
use specgen_runtime::Interval;

use super::calls::{self, Temporal};
use super::local::{self, Table};
use crate::functions::operand::Operand;
use crate::functions::pattern::{
    BIGINT, DATE, DOUBLE, INTEGER, INTERVAL, TIME, TIMESTAMP, TIMESTAMPTZ,
};
use crate::functions::{Arg, Kernel, Pattern, Rules, kernel};

const PLUS: &str = "+ add";
const MINUS: &str = "- subtract";
const TIMES: &str = "* multiply";

pub(super) fn register(rules: &mut Rules) {
    commutative(rules, PLUS, [DATE, INTEGER], |b, date, days| {
        let days = b.convert(days, Ty::I64);
        add_days(b, date.value, days)
    });
    rules.rule(MINUS, &[DATE, INTEGER], |b, call| {
        let days = b.convert(call.args[1].value, Ty::I64).times(b, -1_i64);
        Ok(add_days(b, call.args[0].value, days).into())
    });
    rules.rule(MINUS, &[DATE, DATE], |b, call| {
        let [end, start] = [0, 1].map(|at| calls::wide_days(b, &call.args[at]));
        Ok(end.minus(b, start).into())
    });
    either_way(rules, PLUS, [DATE, TIME], kernel!(time::at_time(i32, i64) -> Result<i64, Cause>));

    for ty in [DATE, TIMESTAMP, TIMESTAMPTZ] {
        commutative(rules, PLUS, [ty, INTERVAL], later_in_zone);
        rules.rule(MINUS, &[ty, INTERVAL], |b, call| {
            let back = call.args[1].value.negate(b);
            Ok(later_in_zone(b, &call.args[0], back).into())
        });
    }
    let subtract = kernel!(time::subtract(i64, i64) -> Result<Interval, Cause>);
    rules.direct(MINUS, &[TIMESTAMP, TIMESTAMP], subtract);
    rules.rule(MINUS, &[TIMESTAMPTZ, TIMESTAMPTZ], |b, call| {
        type Span = Result<Interval, Cause>;
        if b.zone.is_none() {
            return Ok(b.call(kernel!(time::zoned::subtract(i64, i64) -> Span), &call.values()));
        }
        let subtract = kernel!(time::local::subtract(i64, i64, Table, Table) -> Span);
        Ok(local::call(b, subtract, &call.values()).into())
    });

    either_way(rules, PLUS, [TIME, INTERVAL], kernel!(time::add_to_time(i64, Interval) -> i64));
    let subtract = kernel!(time::subtract_from_time(i64, Interval) -> Result<i64, Cause>);
    rules.direct(MINUS, &[TIME, INTERVAL], subtract);

    intervals(rules);
}

fn intervals(rules: &mut Rules) {
    type Made = Result<Interval, Cause>;
    let both = &[INTERVAL, INTERVAL];
    rules.direct(PLUS, both, kernel!(time::interval::add(Interval, Interval) -> Made));
    rules.direct(MINUS, both, kernel!(time::interval::subtract(Interval, Interval) -> Made));
    rules.rule(MINUS, &[INTERVAL], |b, call| Ok(call.args[0].value.negate(b).into()));
    let multiply = kernel!(time::interval::multiply(Interval, i64) -> Made);
    either_way(rules, TIMES, [INTERVAL, BIGINT], multiply);
    let scale = kernel!(time::interval::scale(Interval, f64) -> Made);
    either_way(rules, TIMES, [INTERVAL, DOUBLE], scale);
    let divide = kernel!(time::interval::divide(Interval, f64) -> Made);
    rules.direct("/", &[INTERVAL, DOUBLE], divide);
    let normalized = kernel!(time::interval::normalized(Interval) -> Interval);
    rules.direct("normalized_interval", &[INTERVAL], normalized);
}

/// The two rows of an operator that takes its operands in either order.
fn commutative(
    rules: &mut Rules,
    names: &'static str,
    [first, second]: [Pattern; 2],
    lower: impl Fn(&mut Builder, &Arg, Var) -> Var + Copy + Send + Sync + 'static,
) {
    for (params, at) in [([first, second], 0), ([second, first], 1)] {
        rules.rule(names, &params, move |b, call| {
            Ok(lower(b, &call.args[at], call.args[1 - at].value).into())
        });
    }
}

fn either_way(rules: &mut Rules, names: &'static str, params: [Pattern; 2], of: &'static Kernel) {
    commutative(rules, names, params, move |b, first, second| {
        b.call(of, &[first.value, second]).value
    });
}

fn add_days(b: &mut Builder, date: Var, days: Var) -> Var {
    b.call(kernel!(time::add_days(i32, i64) -> Result<i32, Cause>), &[date, days]).value
}

fn later_in_zone(b: &mut Builder, at: &Arg, by: Var) -> Var {
    let is_time =
        matches!(b.value_of(by), Some(Value::Interval(Interval { months: 0, days: 0, .. })));
    if is_time || !local::applies(b, &at.ty) {
        return later(b, at, by);
    }
    let add = kernel!(time::local::add(i64, Interval, Table, Table) -> Result<i64, Cause>);
    local::call(b, add, &[at.value, by])
}

/// The timestamp that is an interval after a date or a timestamp, at UTC.
pub(super) fn later(b: &mut Builder, at: &Arg, by: Var) -> Var {
    let micros = calls::micros(b, at);
    if at.ty == Type::TimestampTz { micros.add_zoned(b, by) } else { micros.add(b, by) }
}

/// The timestamp that is an interval before a date or a timestamp, at UTC.
pub(super) fn earlier(b: &mut Builder, at: &Arg, by: Var) -> Var {
    let back = by.negate(b);
    later(b, at, back)
}
