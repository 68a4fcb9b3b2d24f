//! `AT TIME ZONE`, from a table of the zone's offsets that was made at build time.

use super::super::{Cause, List};
use super::{BAD_TIMESTAMP, DAY, FIRST_MIDNIGHT, SECOND, count, is_finite};

/// The seconds in 400 years, after which the calendar repeats with its weekdays.
const CYCLE: i64 = 146_097 * (DAY / SECOND);

/// The second at which 2100 starts. From then on every zone follows a yearly rule.
pub const RULES_START: i64 = 4_102_444_800;

/// A table holds the changes before this second.
pub const TABLE_END: i64 = RULES_START + CYCLE;

/// A second within a table that has the same offset.
#[inline]
pub(super) const fn table_second(second: i64) -> i64 {
    if second < TABLE_END { second } else { RULES_START + (second - RULES_START) % CYCLE }
}

/// The timestamp moved by its offset. `offsets[i]` holds until the second `changes[i]`.
#[inline]
fn shift(micros: i64, changes: List<'_, i64>, offsets: List<'_, i64>) -> Result<i64, Cause> {
    let second = table_second(count(micros, SECOND));
    let passed = changes.parts().0.partition_point(|&change| change <= second);
    let offset = offsets.get(passed).and_then(|seconds| seconds.checked_mul(SECOND));
    let moved = offset.and_then(|offset| micros.checked_add(offset));
    moved.filter(|&moved| is_finite(moved)).ok_or(BAD_TIMESTAMP)
}

/// `timestamptz AT TIME ZONE zone`.
#[inline]
pub fn to_local(micros: i64, changes: List<'_, i64>, offsets: List<'_, i64>) -> Result<i64, Cause> {
    if is_finite(micros) { super::checked(shift(micros, changes, offsets)?) } else { Ok(micros) }
}

/// `timestamp AT TIME ZONE zone`.
#[inline]
pub fn to_utc(micros: i64, changes: List<'_, i64>, offsets: List<'_, i64>) -> Result<i64, Cause> {
    match micros {
        _ if !is_finite(micros) => Ok(micros),
        FIRST_MIDNIGHT.. => shift(micros, changes, offsets),
        _ => Err(BAD_TIMESTAMP),
    }
}
