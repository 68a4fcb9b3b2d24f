//! Scores many requests at once, with one bit for each.
//!
//! A line is then a set of rows. Each distinct test is worked out once, as the rows that fail it,
//! and a split is two bitwise operations on the rows that reached it.

use super::data::{LINE, Line, Sections, U32, index, short};
use super::simd::{Isa, RowBytes, Work};
use super::{Forest, Real};

/// The most rows of a batch.
pub const ROWS: usize = 8 * LINE;

/// The most leaves in a tree, which a byte can number.
pub const MOST_LEAVES: usize = 256;

/// Starts on a cache line, so that no vector in it spans two.
#[repr(align(64))]
struct Aligned<T>(T);

/// The trees whose leaves are added together.
const TREES: usize = 4;

/// The sets of rows are numbered: first, for each feature and bin, the rows in that bin or a later
/// one; then one for each of `derived`.
pub(super) struct Sliced<'a> {
    /// The fewest rows for which a batch is quicker, the number of sets, and then where each
    /// tree's splits end. It is empty if the forest cannot be scored so.
    plan: &'a [U32],
    /// For each further set, as `u16`s: a count, and that many sets, whose XOR it is.
    derived: &'a [[u8; 2]],
    /// The set that fails as a `u16`, the leftmost leaf of the split, and that of its right side.
    /// A parent comes before its children.
    splits: &'a [[u8; 4]],
}

impl<'a> Sliced<'a> {
    pub const fn new(sections: &mut Sections<'a>) -> Self {
        Self { plan: sections.records(), derived: sections.records(), splits: sections.records() }
    }

    #[inline]
    pub fn pays_for(&self, rows: usize) -> bool {
        self.plan.first().is_some_and(|&fewest| rows >= index(fewest))
    }

    pub fn sets(&self) -> Option<usize> {
        self.plan.get(1).copied().map(index)
    }

    /// Works out the derived sets, which start at `next`.
    #[inline(always)]
    fn derive(&self, isa: impl Isa, sets: &mut [Line], mut next: usize) {
        let mut rest = self.derived;
        while let Some((&count, parts)) = rest.split_first() {
            let mut set = isa.load(&[0; LINE]);
            for &part in &parts[..short(count)] {
                set = isa.xor(set, isa.load(&sets[short(part)]));
            }
            sets[next] = isa.store(set);
            (next, rest) = (next + 1, &parts[short(count)..]);
        }
    }

    /// Sets `reached` to the rows at each leaf of a tree.
    #[inline(always)]
    fn route<const LEAVES: usize>(
        &self,
        isa: impl Isa,
        tree: usize,
        sets: &[Line],
        reached: &mut [Line],
    ) {
        let start = if tree == 0 { 0 } else { index(self.plan[tree + 1]) };
        let splits = &self.splits[start..index(self.plan[tree + 2])];
        let reached = &mut reached[..MOST_LEAVES];
        reached[0] = [u8::MAX; LINE];
        for &[low, high, left, right] in splits {
            let here = isa.load(&reached[usize::from(left)]);
            let fails = isa.and(here, isa.load(&sets[short([low, high])]));
            reached[usize::from(left)] = isa.store(isa.xor(here, fails));
            reached[usize::from(right)] = isa.store(fails);
        }
        for unused in &mut reached[splits.len() + 1..LEAVES] {
            *unused = [0; LINE];
        }
    }
}

/// Turns the rows at each leaf into the leaf of each of the first `rows`.
#[inline(always)]
fn pick<const LEAVES: usize>(isa: impl Isa, reached: &[Line], rows: usize, picks: &mut RowBytes) {
    let bits = LEAVES.trailing_zeros().min(8) as usize;
    let mut planes = [isa.load(&[0; LINE]); 8];
    for (eighth, leaves) in reached[..LEAVES].as_chunks::<8>().0.iter().enumerate() {
        let mut any = isa.load(&[0; LINE]);
        for (leaf, line) in leaves.iter().enumerate() {
            let here = isa.load(line);
            any = isa.or(any, here);
            for bit in (0..3).filter(|bit| leaf >> bit & 1 == 1) {
                planes[bit] = isa.or(planes[bit], here);
            }
        }
        for (bit, plane) in planes[3..bits].iter_mut().enumerate() {
            if eighth >> bit & 1 == 1 {
                *plane = isa.or(*plane, any);
            }
        }
    }
    let mut lines = [[0; LINE]; 8];
    for bit in 0..bits {
        lines[bit] = isa.store(planes[bit]);
    }
    for (word, bytes) in picks.as_chunks_mut().0.iter_mut().enumerate().take(rows / LINE) {
        *bytes = isa.spread(&lines[..bits], word);
    }
}

/// Scores the first `rows`, whose bins are in `sets`.
pub(super) struct Score<'a, T, const LEAVES: usize> {
    pub forest: &'a Forest<'a, T, LEAVES>,
    pub sets: &'a mut [Line],
    pub reached: &'a mut [Line],
    pub rows: usize,
    pub scores: &'a mut [T],
}

impl<T: Real, const LEAVES: usize> Work for Score<'_, T, LEAVES> {
    #[inline(always)]
    fn run(self, isa: impl Isa) {
        let Self { forest, sets, reached, .. } = self;
        let Forest { leaves, bins, sliced, .. } = forest;
        let mut first = 0;
        for count in bins.counts() {
            let mut later = isa.load(&[0; LINE]);
            for set in sets[first..first + count].iter_mut().rev() {
                later = isa.or(later, isa.load(set));
                *set = isa.store(later);
            }
            first += count;
        }
        sliced.derive(isa, sets, first);

        let (rows, outputs) = (self.rows.next_multiple_of(LINE), leaves.outputs());
        self.scores.chunks_exact_mut(outputs).for_each(|row| leaves.begin(row));
        let mut picks = Aligned([[0; ROWS]; TREES]);
        let mut start = 0;
        for (run, &end) in leaves.ends.iter().enumerate() {
            let mut sums = Aligned([T::read(leaves.start, run); ROWS]);
            for first in (start..index(end)).step_by(TREES) {
                let picks = &mut picks.0[..TREES.min(index(end) - first)];
                for (tree, picks) in (first..).zip(picks.iter_mut()) {
                    sliced.route::<LEAVES>(isa, tree, sets, reached);
                    pick::<LEAVES>(isa, reached, rows, picks);
                }
                if leaves.width == 1 {
                    let values = &leaves.values[first * LEAVES * size_of::<T>()..];
                    isa.add_leaves::<T, LEAVES>(picks, values, &mut sums.0[..rows]);
                    continue;
                }
                for (row, sums) in self.scores.chunks_exact_mut(outputs).enumerate() {
                    for (tree, picks) in (first..).zip(&*picks) {
                        leaves.add_wide(tree * LEAVES + usize::from(picks[row]), sums);
                    }
                }
            }
            if leaves.width == 1 {
                let rows = self.scores.chunks_exact_mut(outputs);
                rows.zip(&sums.0).for_each(|(row, &sum)| row[run] = sum);
            }
            start = index(end);
        }
    }
}
