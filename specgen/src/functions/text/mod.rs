//! Text and bytes.

mod concat;
mod slice;

use super::Rules;

pub(super) fn register(rules: &mut Rules) {
    concat::register(rules);
    slice::register(rules);
}
