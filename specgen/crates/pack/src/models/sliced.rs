//! The sets and splits that score a batch with one bit for each row.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;
use specgen_ir::weights::forest::{Node, Tree};
use specgen_runtime::__v1::model::{LINE, PARTS, ROWS, TEAM};

use super::{Section, Sorted};

/// Each set takes a line of the caller's arena.
const MOST_SETS: usize = 1 << 16;

/// A test of categories is cut into runs of so many bins, whose few patterns all tests share.
const RUN: usize = 5;

/// The sets that are the XOR of others.
struct Derived {
    /// The last set that is not derived.
    empty: usize,
    known: FxHashMap<Vec<usize>, usize>,
    steps: Section,
}

impl Derived {
    fn count(&self) -> usize {
        self.empty + 1 + self.known.len()
    }

    /// The XOR of a test's sets, which are in ascending order.
    fn test(&mut self, mut sets: Vec<usize>) -> usize {
        if sets.len() > PARTS {
            sets = sets.chunk_by(|a, b| a / RUN == b / RUN).map(|run| self.xor(run)).collect();
        }
        self.xor(&sets)
    }

    fn xor(&mut self, sets: &[usize]) -> usize {
        let (first, rest) = match sets {
            [] => return self.empty,
            [only] => return *only,
            _ if let Some(&known) = self.known.get(sets) => return known,
            [first, rest @ ..] => (*first, rest),
        };
        let own = self.count();
        for (step, others) in rest.chunks(PARTS - 1).enumerate() {
            let mut record = [self.empty; 1 + PARTS];
            record[..2].copy_from_slice(&[own, if step == 0 { first } else { own }]);
            record[2..][..others.len()].copy_from_slice(others);
            record.into_iter().for_each(|set| self.steps.short(set));
        }
        self.known.insert(sets.to_vec(), own);
        own
    }
}

/// The sections, if a batch can beat `single`, the cycles for one request alone.
pub(super) fn lay(sorted: &Sorted, single: usize) -> Option<[Section; 3]> {
    let Sorted { forest, trees, room, bins, .. } = sorted;
    if *room == 0 || forest.features == 0 {
        return None;
    }
    let mut firsts = vec![0];
    (0..forest.features).for_each(|at| firsts.push(firsts[at] + bins.count(at)));
    let empty = firsts[forest.features];
    let mut derived = Derived { empty, known: FxHashMap::default(), steps: Section::default() };
    let mut sets = vec![empty; forest.tests.len()];
    // One feature's sets at a time stay in the nearest cache.
    let mut order: Vec<usize> = (0..sets.len()).collect();
    order.sort_by_key(|&test| forest.tests[test].feature);
    for test in order {
        let first = firsts[forest.tests[test].feature];
        sets[test] = derived.test(bins.flips[test].iter().map(|bin| first + bin).collect());
    }
    let count = derived.count();
    if count >= MOST_SETS {
        return None;
    }
    let [mut plan, mut splits] = <[Section; 2]>::default();
    let each = 6 * forest.features + trees.len() * forest.width / 2;
    // Rows are worked on a word at a time.
    let fixed = 6 * count + derived.steps.count(2) + 4 * room * trees.len() + each * LINE / 2;
    plan.words(&[fixed.div_ceil(single.saturating_sub(each).max(1)).clamp(8, ROWS), count]);
    for team in trees.as_chunks::<TEAM>().0 {
        // Taking turns, the trees do not wait for each other's stores.
        let team: [_; TEAM] = std::array::from_fn(|at| boundaries(team[at], at, *room, &sets));
        for turn in 0..room - 1 {
            for [set, lines @ ..] in team.iter().map(|boundaries| boundaries[turn]) {
                splits.short(set);
                lines.into_iter().for_each(|line| splits.short(line * LINE));
            }
        }
    }
    Some([plan, derived.steps, splits])
}

/// For each boundary between the leaves that a team's tree has room for: the set that fails, and
/// the lines of the boundaries to its left and right, and of itself.
fn boundaries(tree: &Tree, member: usize, room: usize, sets: &[usize]) -> Vec<[usize; 4]> {
    let (every_row, no_row, first) = (0, room, member * room);
    let mut all = Vec::with_capacity(room);
    let mut pending = VecDeque::from([(0, every_row, no_row)]);
    while let Some((at, left, right)) = pending.pop_front() {
        let Node { test: Some(test), no, .. } = tree.nodes[at] else { continue };
        let own = first + tree.nodes[no as usize].first_leaf as usize;
        all.push([sets[test as usize], left, right, own]);
        pending.extend([(at + 1, left, own), (no as usize, own, right)]);
    }
    all.extend((tree.leaves()..room).map(|unused| [0, no_row, no_row, first + unused]));
    all
}
