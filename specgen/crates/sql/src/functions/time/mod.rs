//! Dates, times and intervals.

mod arithmetic;
mod bucket;
mod calls;
mod cast;
mod difference;
mod format;
pub(super) mod local;
mod make;
mod part;
mod strftime;
mod strptime;
mod truncate;
mod unit;
pub(super) mod zone;

use specgen_ir::types::{Type, Unit};

use super::{Pattern, Rules};

const NANOS: Pattern = Pattern::new("TIMESTAMP_NS", |ty| *ty == Type::Timestamp(Unit::Nano));

pub(super) fn register(rules: &mut Rules) {
    cast::register(rules);
    part::register(rules);
    truncate::register(rules);
    difference::register(rules);
    arithmetic::register(rules);
    bucket::register(rules);
    make::register(rules);
    strftime::register(rules);
    strptime::register(rules);
    zone::register(rules);
}
