//! The argument that names a part of a date.

use specgen_ir::error::{Error, Result};
use specgen_ir::{Builder, Cmp, Lane, Var};
use specgen_runtime::__v1::Cause;
use specgen_runtime::__v1::time::{DAY, HOUR, MILLISECOND, MINUTE, Part, SECOND};
use specgen_runtime::TrapKind;

use crate::functions::operand::Operand;
use crate::functions::pattern::VARCHAR;
use crate::functions::{Call, Pattern, kernel};

const CLOCK_UNITS: &[&str] = &["'hour'", "'minute'", "'second'", "'ms'", "'us'"];
const UNITS: &[&str] = &[
    "'year'",
    "'quarter'",
    "'month'",
    "'week'",
    "'day'",
    "'hour'",
    "'minute'",
    "'second'",
    "'ms'",
    "'us'",
    "'decade'",
    "'century'",
    "'millennium'",
];

pub(super) const UNIT: Pattern = VARCHAR.such_as(UNITS);
pub(super) const CONSTANT_UNIT: Pattern = VARCHAR.constant(UNITS);
pub(super) const CLOCK_UNIT: Pattern = VARCHAR.such_as(CLOCK_UNITS);

/// The microseconds in a unit of at most a day.
pub(super) fn micros_in(part: Part) -> Option<i64> {
    use Part::*;
    Some(match part {
        Day | DayOfWeek | IsoDayOfWeek | DayOfYear | Julian => DAY,
        Hour => HOUR,
        Minute => MINUTE,
        Second | Epoch => SECOND,
        Millisecond => MILLISECOND,
        Microsecond => 1,
        _ => return None,
    })
}

/// The months in a unit that is made of them.
pub(super) fn months_in(part: Part) -> Option<i64> {
    Some(match part {
        Part::Month => 1,
        Part::Quarter => 3,
        Part::Year => 12,
        Part::Decade => 120,
        Part::Century => 1200,
        Part::Millennium => 12_000,
        _ => return None,
    })
}

/// What a rule gives for one part; `None` if the type has no such part.
pub(super) type ForPart<'a> = &'a dyn Fn(&mut Builder, Part) -> Result<Option<Lane>>;

/// Lowers a call whose first argument names a part: for that part if it is known, else for each.
pub(super) fn by_part(b: &mut Builder, call: &Call<'_>, lower: ForPart<'_>) -> Result<Lane> {
    match known_part(b, call)? {
        Some(part) => lower(b, part)?.ok_or_else(|| no_such_unit(b, call)),
        None => among(b, call, Part::ALL, lower),
    }
}

/// The part that the first argument names, if that is a constant.
pub(super) fn known_part(b: &Builder, call: &Call<'_>) -> Result<Option<Part>> {
    let Ok(name) = call.constant_text(b, 0) else { return Ok(None) };
    Part::named(name.as_bytes()).map(Some).ok_or_else(|| no_such_unit(b, call))
}

fn no_such_unit(b: &Builder, call: &Call<'_>) -> Error {
    let (function, ty) = (call.name, &call.args[1].ty);
    let name = call.constant_text(b, 0).unwrap_or_default();
    Error::refused(format!("`{function}` does not take the unit {name:?} for {ty}"))
}

/// The number of the part that the first argument names.
pub(super) fn code(b: &mut Builder, call: &Call<'_>) -> Var {
    b.call(kernel!(time::part(&str) -> Result<u8, Cause>), &[call.args[0].value]).value
}

fn among(b: &mut Builder, call: &Call<'_>, parts: &[Part], lower: ForPart<'_>) -> Result<Lane> {
    let code = code(b, call);
    if let [part] = parts {
        return Ok(lower(b, *part)?.unwrap_or_else(|| {
            b.trap_if(Var::TRUE, TrapKind::InvalidInput, "the type has no such part");
            b.null(call.result)
        }));
    }
    let (low, high) = parts.split_at(parts.len() / 2);
    let is_low = code.is(b, Cmp::Lt, high[0] as u8);
    b.choose(is_low, |b| among(b, call, low, lower), |b| among(b, call, high, lower))
}
