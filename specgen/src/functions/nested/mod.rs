//! Lists, arrays and structs.

use super::Rules;

pub(super) fn register(_rules: &mut Rules) {}
