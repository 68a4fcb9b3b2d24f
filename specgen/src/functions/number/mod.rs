//! Arithmetic, maths and the casts of numbers.

use super::Rules;

pub(super) fn register(_rules: &mut Rules) {}
