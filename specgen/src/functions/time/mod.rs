//! Dates, times and intervals.

use super::Rules;

pub(super) fn register(_rules: &mut Rules) {}
