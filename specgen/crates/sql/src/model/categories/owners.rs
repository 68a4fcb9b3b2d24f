//! Works out which features LightGBM's lists of categories belong to.
//!
//! The lists are in the order of their columns. Those are mostly the categorical features, but not
//! always: an ordered category is a numerical feature, and a column of integers can be declared
//! categorical. So every assignment in order is weighed by how well it fits the values that
//! training saw and the call's types. A feature's candidates come from all that fit best.

use specgen_ir::error::{Error, Result};
use specgen_ir::types::Type;

use super::{Categories, is_text};

/// The most pairs of a list and a feature that are weighed.
const MOST_PAIRS: usize = 1 << 24;

/// What it costs to leave text without a list, or to give it one of numbers. Each outweighs all
/// that the one after it can add up to.
const TEXT_WITHOUT_LIST: u64 = 1 << 42;
const TEXT_FOR_NUMBERS: u64 = 1 << 22;
const IMPOSSIBLE: u64 = u64::MAX;

/// What training saw of a feature.
#[derive(Clone, Copy)]
pub enum Seen {
    /// A categorical feature, and its greatest code.
    Codes(f64),
    /// A numerical one, and its least and greatest value.
    Range(f64, f64),
    /// Too little to split on.
    /// Trees can read it all the same, if they come from an earlier training.
    Nothing { is_categorical: bool, is_read: bool },
}

impl Seen {
    /// How unlikely it is that these were the codes of so many categories.
    fn misfit(self, count: usize) -> u64 {
        let last = count as f64 - 1.0;
        let is_code = |x: f64| x.fract() == 0.0 && (0.0..=last).contains(&x);
        match self {
            Self::Codes(most) if most <= last => u64::from(most < last),
            Self::Range(least, most) if is_code(least) && is_code(most) => {
                1 + u64::from(least > 0.0 || most < last)
            }
            Self::Nothing { is_categorical, .. } => 2 * u64::from(!is_categorical),
            _ => IMPOSSIBLE,
        }
    }
}

/// For each feature, the lists that it may own, with `None` if it may own none.
pub(super) fn candidates<'a>(
    lists: &'a [Categories],
    seen: &[Seen],
    types: &[&Type],
) -> Result<Vec<Vec<Option<&'a Categories>>>> {
    let (features, count) = (seen.len(), lists.len());
    if features.saturating_mul(count) > MOST_PAIRS {
        return Err(Error::refused(format!(
            "{count} lists of categories times {features} features pass the limit of {MOST_PAIRS}"
        )));
    }
    let has_text: Vec<bool> = lists.iter().map(Categories::has_text).collect();
    let skip = |at: usize| u64::from(is_text(types[at])) * TEXT_WITHOUT_LIST;
    let take = |at: usize, list: usize| {
        let cast = u64::from(is_text(types[at]) && !has_text[list]) * TEXT_FOR_NUMBERS;
        seen[at].misfit(lists[list].all.len()).saturating_add(cast)
    };
    // The least cost of giving the lists from `list` on to the features from `at` on.
    let mut after = vec![vec![IMPOSSIBLE; count + 2]; features + 1];
    after[features][count] = 0;
    let steps = |after: &[Vec<u64>], at: usize, list: usize| {
        let taken = if list < count { take(at, list) } else { IMPOSSIBLE };
        [
            skip(at).saturating_add(after[at + 1][list]),
            taken.saturating_add(after[at + 1][list + 1]),
        ]
    };
    for at in (0..features).rev() {
        for list in 0..=count {
            let [skipped, taken] = steps(&after, at, list);
            after[at][list] = skipped.min(taken);
        }
    }
    if after[0][0] == IMPOSSIBLE {
        return Err(Error::refused("the file's `pandas_categorical` does not fit its features")
            .help("pass the categories' codes, and add `categories := 'codes'`"));
    }
    // The lists that can be next, on the cheapest assignments.
    let mut next = vec![0];
    let each = (0..features).map(|at| {
        let (mut owned, mut may_skip) = (Vec::new(), false);
        for list in std::mem::take(&mut next) {
            let [skips, takes] = steps(&after, at, list).map(|cost| cost == after[at][list]);
            may_skip |= skips;
            owned.extend(takes.then(|| Some(&lists[list])));
            next.extend([skips.then_some(list), takes.then_some(list + 1)].into_iter().flatten());
        }
        next.dedup();
        owned.extend(may_skip.then_some(None));
        owned
    });
    Ok(each.collect())
}
