//! The masks that score one request without walking.

use std::collections::BTreeMap;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use specgen_runtime::__v1::model::{GROUP, LINE};

use super::{Section, Sorted};

/// Masks beyond this many bytes would come from memory, more slowly than a walk's nodes.
const MOST_BYTES: usize = 16 << 20;
/// Up to here they stay in a core's own cache.
const NEAR_BYTES: usize = 1 << 20;

type Line = [u8; LINE];

/// A test, and the bits of a line that it clears where it fails.
type Split = (usize, std::ops::Range<usize>);

/// For each feature that a group of trees tests, its splits in each of the group's lines.
type Group = BTreeMap<usize, [Vec<Split>; GROUP]>;

/// The sections and the cycles for a request, unless that is not below `to_beat`.
pub(super) fn lay(sorted: &Sorted, to_beat: usize) -> Option<([Section; 4], usize)> {
    let Sorted { forest, trees, room, bins } = sorted;
    if !(1..=128).contains(room) || trees.is_empty() {
        return None;
    }
    let [mut groups, mut features, mut choices, mut lines] = <[Section; 4]>::default();
    let mut cost = 0;
    for trees in trees.chunks(GROUP * LINE * 8 / room) {
        let mut group = Group::new();
        for (at, tree) in trees.iter().enumerate() {
            let (line, bit) = (at * room / (LINE * 8), at * room % (LINE * 8));
            for (test, left, right) in tree.splits() {
                let splits = group.entry(forest.tests[test].feature).or_default();
                splits[line].push((test, bit + left..bit + right));
            }
        }
        let first = features.count(8);
        groups.words(&[first, first + group.len(), lines.count(LINE)]);
        let mut distinct = IndexSet::<Line, FxBuildHasher>::default();
        for (feature, splits) in group {
            features.words(&[feature, choices.count(2 * GROUP)]);
            let chosen = splits.map(|splits| choose(sorted, feature, &splits, &mut distinct));
            for bin in 0..bins.count(feature) {
                chosen.iter().for_each(|chosen| choices.short(chosen[bin]));
            }
        }
        distinct.iter().for_each(|line| lines.0.extend_from_slice(line));
        let bytes = lines.0.len() + choices.0.len();
        let loads = features.count(8) * GROUP;
        cost = loads * if bytes <= NEAR_BYTES { 2 } else { 5 } + forest.features * 8;
        if distinct.len() > 1 << 16 || bytes > MOST_BYTES || cost >= to_beat {
            return None;
        }
    }
    Some(([groups, features, choices, lines], cost + trees.len() * 2))
}

/// For each bin of a feature, the line that these splits leave.
fn choose(
    Sorted { bins, .. }: &Sorted,
    feature: usize,
    splits: &[Split],
    distinct: &mut IndexSet<Line, FxBuildHasher>,
) -> Vec<usize> {
    // At each flip, a split starts or stops clearing its bits.
    let mut flips: Vec<(usize, bool, &Split)> = Vec::new();
    for split in splits {
        let all = bins.flips[split.0].iter().enumerate();
        flips.extend(all.map(|(at, &bin)| (bin, at % 2 == 0, split)));
    }
    flips.sort_by_key(|flip| flip.0);
    let (mut line, mut clearing, mut chosen) = ([u8::MAX; LINE], [0; LINE * 8], Vec::new());
    for (bin, fails, (_, bits)) in flips {
        if bin > chosen.len() {
            chosen.resize(bin, distinct.insert_full(line).0);
        }
        for bit in bits.clone() {
            clearing[bit] += if fails { 1 } else { -1 };
            line[bit / 8] &= !(1 << (bit % 8));
            line[bit / 8] |= u8::from(clearing[bit] == 0) << (bit % 8);
        }
    }
    chosen.resize(bins.count(feature), distinct.insert_full(line).0);
    chosen
}
