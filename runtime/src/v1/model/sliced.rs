//! Scores many requests at once, with one bit for each.
//!
//! A line is then a set of rows. Each distinct test is worked out once, as the rows that fail it.
//! A split is the boundary between two leaves, and the rows to the right of it follow from the
//! rows to the right of the two boundaries around it, in one bitwise operation.

use super::bins::Bins;
use super::check::{Checked, ensure, product};
use super::data::{Aligned, LINE, Line, ROWS, Sections, U32, index, short};
use super::divide::{Column, divide};
use super::simd::{Isa, RowBytes, Work};
use super::tally::TEAM;
use super::{Forest, Real};

/// The most leaves in a tree, which a byte can number.
pub const MOST_LEAVES: usize = 256;

/// The sets that are combined in one step.
pub const PARTS: usize = 5;

/// The sets of rows are numbered: first, for each feature and bin, the rows in that bin or a later
/// one; then one that stays empty; then those of `derived`.
pub(super) struct Sliced<'a> {
    /// The fewest rows for which a batch is quicker, and the number of sets. There is none if the
    /// forest cannot be scored so.
    plan: &'a [[U32; 2]],
    /// As `u16`s: a further set, and the sets whose XOR it becomes.
    derived: &'a [[[u8; 2]; 1 + PARTS]],
    /// For each team, all its boundaries, each after the two around it. As `u16`s: the set that
    /// fails, then the byte offsets of the boundaries to the left and the right, and its own.
    ///
    /// A tree has a line for the boundary before each leaf. Those before the first leaves are
    /// shared: the first tree's holds every row, and the second's none.
    splits: &'a [[[u8; 2]; 4]],
}

impl<'a> Sliced<'a> {
    pub const fn new(sections: &mut Sections<'a>) -> Self {
        Self { plan: sections.tuples(), derived: sections.tuples(), splits: sections.tuples() }
    }

    /// Boundaries wrap around within their team's lines, so only the sets can be out of reach.
    pub fn check(&self, trees: usize, room: usize, bins: &Bins<'_>) -> Checked {
        let Some(sets) = self.sets() else { return Ok(()) };
        let fits = room > 0 && self.splits.len() == product([trees, room - 1]);
        ensure(fits, "the splits for a batch do not match the trees")?;
        let empty: usize = bins.features().map(|feature| feature.bins).sum();
        let is_modest = (empty + 1..=empty + 1 + self.derived.len()).contains(&sets);
        ensure(is_modest, "the sets for a batch do not match the bins")?;
        let tested = self.splits.iter().map(|[set, ..]| set);
        let mut all = self.derived.as_flattened().iter().chain(tested);
        ensure(all.all(|&set| short(set) < sets), "a batch uses a set that is not there")
    }

    #[inline]
    pub fn pays_for(&self, rows: usize) -> bool {
        self.plan.first().is_some_and(|&[fewest, _]| rows >= index(fewest))
    }

    pub fn sets(&self) -> Option<usize> {
        self.plan.first().map(|&[_, sets]| index(sets))
    }

    #[inline(always)]
    fn derive(&self, isa: impl Isa, sets: &mut [Line]) {
        for &[own, first, ref others @ ..] in self.derived {
            let mut set = isa.load(&sets[short(first)]);
            for &part in others {
                set = isa.xor(set, isa.load(&sets[short(part)]));
            }
            sets[short(own)] = isa.store(set);
        }
    }

    /// Finds the rows to the right of each boundary of a team.
    #[inline(always)]
    fn route<const LEAVES: usize>(
        &self,
        isa: impl Isa,
        team: usize,
        sets: &[Line],
        bounds: &mut [Line],
    ) {
        let (bounds, count) = (&mut bounds[..TEAM * LEAVES], TEAM * (LEAVES - 1));
        let line = |offset| short(offset) / LINE % (TEAM * LEAVES);
        for &[set, left, right, own] in &self.splits[team * count..][..count] {
            let fails = isa.and(isa.load(&bounds[line(left)]), isa.load(&sets[short(set)]));
            bounds[line(own)] = isa.store(isa.or(fails, isa.load(&bounds[line(right)])));
        }
    }
}

/// Turns a tree's boundaries into the leaf of each of the first `rows`.
#[inline(always)]
fn pick<const LEAVES: usize>(isa: impl Isa, bounds: &[Line], rows: usize, picks: &mut RowBytes) {
    let (bounds, bits) = (&bounds[..LEAVES], LEAVES.trailing_zeros().min(8) as usize);
    // A bit of the leaf's number changes at each boundary that is a multiple of its value.
    let (mut plane, Aligned(planes)) = (isa.load(&[0; LINE]), &mut Aligned([[0; LINE]; 8]));
    for bit in (0..bits).rev() {
        for odd in 0..LEAVES >> (bit + 1) {
            plane = isa.xor(plane, isa.load(&bounds[(2 * odd + 1) << bit]));
        }
        planes[bit] = isa.store(plane);
    }
    // Left to itself, the compiler takes the words out of registers, more slowly than from memory.
    let planes = core::hint::black_box(&*planes);
    for (word, bytes) in picks.as_chunks_mut().0.iter_mut().enumerate().take(rows / LINE) {
        *bytes = isa.spread(&planes[..bits], word);
    }
}

/// Scores the first `rows` of the columns.
pub(super) struct Score<'a, T, const LEAVES: usize> {
    pub forest: &'a Forest<'a, T, LEAVES>,
    pub columns: &'a [Column],
    pub sets: &'a mut [Line],
    pub bounds: &'a mut [Line],
    pub rows: usize,
    pub scores: &'a mut [T],
}

impl<T: Real, const LEAVES: usize> Work for Score<'_, T, LEAVES> {
    #[inline(always)]
    fn run(self, isa: impl Isa) {
        let Self { forest, sets, bounds, .. } = self;
        let Forest { leaves, bins, sliced, .. } = forest;
        let (rows, outputs) = (self.rows.next_multiple_of(LINE), leaves.outputs());
        let mut first = 0;
        for (feature, column) in bins.features().zip(self.columns) {
            divide(isa, &feature, column, rows, &mut sets[first..first + feature.bins]);
            first += feature.bins;
        }
        sliced.derive(isa, sets);
        (bounds[0], bounds[LEAVES]) = ([u8::MAX; LINE], [0; LINE]);

        let given = |output: usize, row: usize| {
            let column = &self.columns[self.columns.len() - outputs + output];
            T::narrow(f64::read(column.as_flattened(), row))
        };
        if leaves.width > 1 && leaves.takes_start {
            let scores = self.scores.iter_mut().enumerate();
            scores.for_each(|(at, sum)| *sum = given(at % outputs, at / outputs));
        } else if leaves.width > 1 {
            self.scores.chunks_exact_mut(outputs).for_each(|row| leaves.begin(row));
        }
        let Aligned(picks) = &mut Aligned([[0; ROWS]; TEAM]);
        let mut start = 0;
        for (run, &end) in leaves.ends.iter().enumerate() {
            let Aligned(sums) = &mut Aligned([T::read(leaves.start, run); ROWS]);
            if leaves.takes_start {
                (0..self.rows).for_each(|row| sums[isa.place::<T>(row)] = given(run, row));
            }
            for (team, values) in (start..index(end)).zip(leaves.by_team::<T, LEAVES>(start)) {
                sliced.route::<LEAVES>(isa, team, sets, bounds);
                for (tree, picks) in picks.iter_mut().enumerate() {
                    pick::<LEAVES>(isa, &bounds[tree * LEAVES..], rows, picks);
                }
                if leaves.width == 1 {
                    isa.add_leaves::<T, LEAVES>(picks, values, &mut sums[..rows]);
                    continue;
                }
                for (row, sums) in self.scores.chunks_exact_mut(outputs).enumerate() {
                    for (tree, picks) in (team * TEAM..).zip(&*picks) {
                        leaves.add_wide(tree * LEAVES + usize::from(picks[row]), sums);
                    }
                }
            }
            if leaves.width == 1 {
                for (row, scores) in self.scores.chunks_exact_mut(outputs).enumerate() {
                    scores[run] = sums[isa.place::<T>(row)];
                }
            }
            start = index(end);
        }
    }
}
