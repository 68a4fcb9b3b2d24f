//! Counts of causes, the commonest first.

use std::collections::BTreeMap;
use std::fmt;

/// How often each cause was met, and where first.
#[derive(Debug, Default)]
pub struct Causes(BTreeMap<String, (usize, String)>);

impl Causes {
    /// Counts one more.
    pub fn add(&mut self, cause: &str, example: &str) {
        self.0.entry(cause.to_owned()).or_insert_with(|| (0, example.to_owned())).0 += 1;
    }

    /// The count of all causes together.
    pub fn total(&self) -> usize {
        self.0.values().map(|(count, _)| count).sum()
    }
}

/// The precision is the most causes to list.
impl fmt::Display for Causes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut ranked: Vec<_> = self.0.iter().collect();
        ranked.sort_by_key(|(_, (count, _))| std::cmp::Reverse(*count));
        ranked.truncate(f.precision().unwrap_or(usize::MAX));
        ranked.iter().try_for_each(|(cause, (count, at))| writeln!(f, "{count:6}  {cause}  [{at}]"))
    }
}
