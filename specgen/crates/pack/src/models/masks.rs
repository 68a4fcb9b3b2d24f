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
    let Sorted { forest, trees, room, bins, .. } = sorted;
    if !(1..=128).contains(room) || trees.is_empty() {
        return None;
    }
    let [mut groups, mut features, mut choices, mut lines] = <[Section; 4]>::default();
    // For each feature and each group that tests it, the lines for each bin.
    let mut chosen: Vec<Vec<[Vec<usize>; GROUP]>> = vec![Vec::new(); forest.features];
    let shared = 8 * forest.features + 2 * trees.len();
    let (mut uses, mut cost, mut choice_bytes) = (Vec::new(), 0, 0);
    for trees in trees.chunks(GROUP * LINE * 8 / room) {
        let mut group = Group::new();
        for (at, tree) in trees.iter().enumerate() {
            let (line, bit) = (at * room / (LINE * 8), at * room % (LINE * 8));
            for (test, left, right) in tree.splits() {
                let splits = group.entry(forest.tests[test].feature).or_default();
                splits[line].push((test, bit + left..bit + right));
            }
        }
        groups.words(&[uses.len(), uses.len() + group.len(), lines.count(LINE)]);
        let mut distinct = IndexSet::<Line, FxBuildHasher>::default();
        for (feature, splits) in group {
            uses.push((feature, chosen[feature].len()));
            chosen[feature]
                .push(splits.map(|splits| choose(sorted, feature, &splits, &mut distinct)));
            choice_bytes += 2 * GROUP * bins.count(feature);
        }
        distinct.iter().for_each(|line| lines.0.extend_from_slice(line));
        let bytes = lines.0.len() + choice_bytes;
        let loads = uses.len() * GROUP;
        cost = loads * if bytes <= NEAR_BYTES { 3 } else { 6 } + shared;
        if distinct.len() > 1 << 16 || bytes > MOST_BYTES || cost >= to_beat {
            return None;
        }
    }
    let mut firsts = Vec::new();
    for (feature, groups) in chosen.iter().enumerate() {
        firsts.push(choices.count(2 * GROUP));
        for bin in 0..bins.count(feature) {
            groups.iter().flatten().for_each(|lines| choices.short(lines[bin]));
        }
    }
    for (feature, group) in uses {
        features.words(&[feature, firsts[feature] + group, chosen[feature].len()]);
    }
    Some(([groups, features, choices, lines], cost))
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
