//! The sets and splits that score a batch with one bit for each row.

use specgen_runtime::__v1::model::ROWS;

use super::{Section, Sorted};

/// Each set takes a line of the caller's arena.
const MOST_SETS: usize = 1 << 16;

/// The sections, if a batch can beat `single`, the cycles for one request alone.
pub(super) fn lay(sorted: &Sorted, single: usize) -> Option<[Section; 3]> {
    let Sorted { forest, trees, room, bins } = sorted;
    let [mut plan, mut derived, mut splits] = <[Section; 3]>::default();
    let mut count = 0;
    let mut reserve = |sets: usize| {
        count += sets;
        count - sets
    };
    let firsts: Vec<usize> = (0..forest.features).map(|at| reserve(bins.count(at))).collect();
    let sets = forest.tests.iter().zip(&bins.flips).map(|(test, flips)| {
        let first = firsts[test.feature];
        if let [bin] = flips[..] {
            return first + bin;
        }
        derived.short(flips.len());
        flips.iter().for_each(|bin| derived.short(first + bin));
        reserve(1)
    });
    let sets: Vec<usize> = sets.collect();
    if *room == 0 || count >= MOST_SETS {
        return None;
    }
    let fixed = 6 * count + derived.count(2) + 5 * room * trees.len();
    let each = 8 * forest.features + trees.len();
    plan.words(&[fixed.div_ceil(single.saturating_sub(each).max(1)).clamp(8, ROWS), count]);
    for tree in trees {
        for (test, left, right) in tree.splits() {
            splits.short(sets[test]);
            splits.0.extend_from_slice(&[left as u8, right as u8]);
        }
        plan.words(&[splits.count(4)]);
    }
    Some([plan, derived, splits])
}
