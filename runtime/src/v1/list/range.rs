//! `range` and `generate_series`.

use super::super::{Cause, Fault, Interval, List, Work, time};
use super::collect;

/// The steps to make an integer, and to add an interval and keep the sum.
const INTEGER_STEPS: usize = 16;
const TIMESTAMP_STEPS: usize = 64;

const TOO_LONG: Cause = &Fault::invalid_input("a list cannot have 2^32 elements");

/// The integers from `start` towards `end`.
#[inline]
pub fn range(
    work: Work<'_>,
    start: i64,
    end: i64,
    step: i64,
    inclusive: bool,
) -> Result<List<'_, i64>, Cause> {
    if step == 0 || (start != end && (start < end) != (step > 0)) {
        return Ok(List::new(&[]));
    }
    let (span, stride) = (start.abs_diff(end), step.unsigned_abs());
    let len = (span / stride).saturating_add((inclusive || span % stride != 0).into());
    let len = u32::try_from(len).map_err(|_| TOO_LONG)?;
    work.make((len as usize).saturating_mul(size_of::<i64>()), INTEGER_STEPS / size_of::<i64>())?;
    let values = (0..len).map(|at| start.wrapping_add(step.wrapping_mul(at.into())));
    Ok(List::new(collect(work.0, len as usize, values)?))
}

/// The timestamps from `start` towards `end`. Each is the last plus `step`.
pub fn timestamps(
    work: Work<'_>,
    start: i64,
    end: i64,
    step: Interval,
    inclusive: bool,
    zoned: bool,
) -> Result<List<'_, i64>, Cause> {
    const INFINITE: Cause = &Fault::invalid_input("a range cannot have an infinite bound");
    const MIXED: Cause = &Fault::invalid_input("a range's step cannot have mixed signs");
    let fields = [step.months.into(), step.days.into(), step.micros];
    let (rises, falls) = (fields.iter().any(|&n| n > 0), fields.iter().any(|&n| n < 0));
    if !rises && !falls {
        return Ok(List::new(&[]));
    } else if !time::is_finite(start) || !time::is_finite(end) {
        return Err(INFINITE);
    } else if rises && falls {
        return Err(MIXED);
    }
    let (mut values, mut at) = (work.0.buffer(), start);
    while if at == end { inclusive } else { (at < end) == rises } {
        work.spend(1, TIMESTAMP_STEPS)?;
        values.try_push(at)?;
        at = if zoned { time::zoned::add(at, step) } else { time::add(at, step) }?;
    }
    Ok(List::new(values.finish()?))
}
