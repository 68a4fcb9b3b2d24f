//! Hashes and digests.

use super::Rules;

pub(super) fn register(_rules: &mut Rules) {}
