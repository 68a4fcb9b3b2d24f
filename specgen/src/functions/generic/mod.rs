//! Functions of any type, and ENUMs.

use super::Rules;

pub(super) fn register(_rules: &mut Rules) {}
