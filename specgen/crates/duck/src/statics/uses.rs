//! What the user's SQL does with columns. It decides whether a doubt about one matters.

use rustc_hash::FxHashSet;

/// Each is a set of names in lower case, of whatever table.
#[derive(Debug, Default)]
pub struct Uses {
    /// All that the query, the scripts and `input` spell.
    pub named: FxHashSet<String>,
    /// Those that are sorted, compared by size or computed with, and never converted. A `*`
    /// stands for all, as in `max(COLUMNS(*))`.
    pub ranked: FxHashSet<String>,
    /// Those that a function of text reads, such as `strptime` or `replace`.
    pub as_text: FxHashSet<String>,
}
