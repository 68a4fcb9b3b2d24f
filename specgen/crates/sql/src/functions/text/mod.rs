//! Text and bytes.

mod coding;
mod concat;
mod edit;
mod format;
mod path;
mod regex;
mod search;
mod slice;

pub(super) use coding::{TEXT_OR_BLOB, bytes_of};
pub(super) use edit::element;
pub(crate) use slice::indexed;

use super::Rules;

pub(super) fn register(rules: &mut Rules) {
    concat::register(rules);
    slice::register(rules);
    search::register(rules);
    edit::register(rules);
    regex::register(rules);
    format::register(rules);
    coding::register(rules);
    path::register(rules);
}
