//! Trees in which all the nodes of a level ask the same, so that a leaf's number is a bit for each.

use super::super::ROWS;
use super::super::batch::{Slots, fits};
use super::super::bins::{FAN, Pivots};
use super::super::check::{Shape, ensure, product};
use super::super::data::{Aligned, LINE, U32, index};
use super::super::levels::{Splits, Table};
use super::super::simd::{self, Isa, Level};
use super::super::tally::TEAM;
use super::{F64, Runs, part};
use crate::__v1::call::select;
use crate::__v1::{Arena, Full, List};

/// The values end with so many zeros, so that a byte can pick among any tree's with no check.
pub const SPARE_VALUES: usize = 256;
/// A batch has fixed work for each level of each tree, which so many rows repay.
const FEWEST_ROWS: usize = 32;

/// A forest of such trees.
#[derive(Clone, Copy)]
pub struct Symmetric<'a>(&'a [u8]);

#[derive(Clone, Copy)]
struct Parts<'a> {
    outputs: usize,
    /// The levels of the deepest tree.
    depth: usize,
    /// A page turns a feature into a byte: the feature, the root of its cuts, the byte of NaN, and
    /// the bits that count.
    pages: &'a [[U32; 4]],
    /// A root has every sixteenth cut, and is followed by the others.
    cuts: &'a [Pivots],
    /// For each line of trees, the number of its nodes.
    lines: &'a [U32],
    /// For each node, the table of pages that it reads and the bit that it gives.
    roles: &'a [[U32; 2]],
    nodes: &'a [Splits],
    /// Each tree's first leaf.
    starts: &'a [U32],
    values: &'a [F64],
}

/// A line of trees: their nodes with the roles of those, and their first leaves.
type Trees<'a> = (&'a [[U32; 2]], &'a [Splits], &'a [U32]);

impl<'a> Symmetric<'a> {
    /// A view of bytes that the compiler wrote.
    pub const fn new(bytes: &'a [u8]) -> Self {
        Self(bytes)
    }

    /// The same for a pack's. Every index is checked where it is used, so this only bounds the work.
    pub fn open(bytes: &'a [u8], _size: usize, shape: Shape) -> Result<Self, &'static str> {
        let Parts { outputs, starts, values, .. } = Self(bytes).parts();
        shape.has_outputs(outputs)?;
        ensure(
            product([starts.len(), outputs]) <= values.len(),
            "the leaves do not match the trees",
        )?;
        Ok(Self(bytes))
    }

    #[inline(always)]
    fn parts(self) -> Parts<'a> {
        let mut runs = Runs(self.0);
        let ([outputs, depth], pages, cuts, lines) =
            (runs.counts(), runs.tuples(), runs.records(), runs.records());
        let (roles, nodes, starts, values) =
            (runs.tuples(), runs.tuples(), runs.records(), runs.records());
        Parts { outputs, depth, pages, cuts, lines, roles, nodes, starts, values }
    }

    /// For each output, the sum of its trees.
    #[inline]
    pub fn score<'r>(&self, arena: &'r Arena, x: &[f64]) -> Result<List<'r, f64>, Full> {
        let parts = self.parts();
        let tables = arena.filled(parts.pages.len().div_ceil(size_of::<Table>()), [0; _])?;
        let sums = arena.filled(parts.outputs, 0.0)?;
        Level::chosen().run(One { parts, x, tables, sums });
        Ok(List::new(sums))
    }

    /// Whether a batch is the quicker way to score so many rows.
    #[inline]
    pub fn pays_for(&self, rows: usize) -> bool {
        rows >= FEWEST_ROWS && self.parts().depth <= 8
    }

    /// An empty batch, if that is the quicker way to score so many requests.
    pub fn batch(&self, arena: &'a Arena, rows: usize) -> Option<SymmetricBatch<'a>> {
        let parts = self.parts();
        if !self.pays_for(rows) || !fits(arena, product([parts.pages.len() + 1, ROWS])) {
            return None;
        }
        let bytes = arena.filled(parts.pages.len().max(1), [0; ROWS]).ok()?;
        Some(SymmetricBatch { parts, arena, bytes, slots: Slots::new(parts.outputs) })
    }
}

impl<'a> Parts<'a> {
    #[inline(always)]
    fn byte(&self, isa: impl Isa, page: &[U32; 4], x: &[f64]) -> Option<u8> {
        let [feature, root, of_nan, bits] = page.map(index);
        let x = *x.get(feature)?;
        let branch = isa.count_below(self.cuts.get(root)?, x);
        let below = FAN * branch + isa.count_below(self.cuts.get(root + 1 + branch)?, x);
        Some(select(x.is_nan(), of_nan, below & bits) as u8)
    }

    /// Takes the first line of trees.
    #[inline(always)]
    fn next_line(&mut self) -> Option<Trees<'a>> {
        let count = index(*self.lines.split_off_first()?);
        let starts = self.starts.split_off(..self.starts.len().min(LINE))?;
        Some((self.roles.split_off(..count)?, self.nodes.split_off(..count)?, starts))
    }

    #[inline(always)]
    fn add_leaf(&self, leaf: usize, sums: &mut [f64]) -> Option<()> {
        let values = part(self.values, leaf.checked_mul(sums.len())?, sums.len())?;
        sums.iter_mut().zip(values).for_each(|(sum, &value)| *sum += f64::from_le_bytes(value));
        Some(())
    }
}

/// Scores one request, with a byte for each of a line of trees.
struct One<'a> {
    parts: Parts<'a>,
    x: &'a [f64],
    tables: &'a mut [Table],
    sums: &'a mut [f64],
}

impl simd::Work for One<'_> {
    #[inline(always)]
    fn run(mut self, isa: impl Isa) {
        if self.score(isa).is_none() {
            self.sums.fill(f64::NAN);
        }
    }
}

impl One<'_> {
    #[inline(always)]
    fn score(&mut self, isa: impl Isa) -> Option<()> {
        let mut parts = self.parts;
        for (byte, page) in self.tables.as_flattened_mut().iter_mut().zip(parts.pages) {
            *byte = parts.byte(isa, page, self.x)?;
        }
        let used = parts.pages.len().min(size_of::<Table>());
        // One output's sum stays in a register.
        let mut sum = 0.0;
        while let Some((roles, nodes, starts)) = parts.next_line() {
            let Aligned(picks) = &mut Aligned([0_u16; LINE]);
            for (role, node) in roles.iter().zip(nodes) {
                let [table, bit] = role.map(index);
                let turns = isa.turn(node, self.tables.get(table)?, used);
                for (pick, turn) in picks.iter_mut().zip(turns) {
                    *pick |= u16::from(turn) << (bit % 16);
                }
            }
            let leaves = starts
                .iter()
                .zip(picks)
                .map(|(&start, pick)| index(start).wrapping_add((*pick).into()));
            if let [only] = self.sums {
                for leaf in leaves {
                    sum += f64::from_le_bytes(*parts.values.get(leaf)?);
                }
                *only = sum;
            } else {
                for leaf in leaves {
                    parts.add_leaf(leaf, self.sums)?;
                }
            }
        }
        Some(())
    }
}

/// Many requests, with a byte for each, so that their sums do not wait for each other.
pub struct SymmetricBatch<'a> {
    parts: Parts<'a>,
    arena: &'a Arena,
    /// For each page, each row's byte.
    bytes: &'a mut [[u8; ROWS]],
    slots: Slots<'a, f64>,
}

impl<'a> SymmetricBatch<'a> {
    /// Sets the features of a slot that has none.
    #[inline]
    pub fn put(&mut self, slot: usize, x: &[f64]) {
        self.slots.fill(slot);
        Level::chosen().run(Put { batch: self, slot: slot % ROWS, x });
    }

    /// Scores the first `rows` slots, and empties them for the next part.
    pub fn score(&mut self, rows: usize) {
        let (Self { parts, arena, bytes, slots }, rows) = (self, rows.min(ROWS));
        slots.score(arena, rows, |sums| {
            Level::chosen().run(Many { parts: *parts, bytes, rows, sums })
        });
    }

    /// The outputs of a slot.
    #[inline]
    pub fn get(&self, slot: usize) -> Result<List<'a, f64>, Full> {
        self.slots.get(slot)
    }
}

struct Put<'p, 'a> {
    batch: &'p mut SymmetricBatch<'a>,
    slot: usize,
    x: &'p [f64],
}

impl simd::Work for Put<'_, '_> {
    #[inline(always)]
    fn run(self, isa: impl Isa) {
        let SymmetricBatch { parts, bytes, .. } = self.batch;
        for (bytes, page) in bytes.iter_mut().zip(parts.pages) {
            bytes[self.slot] = parts.byte(isa, page, self.x).unwrap_or(0);
        }
    }
}

struct Many<'a> {
    parts: Parts<'a>,
    bytes: &'a [[u8; ROWS]],
    rows: usize,
    sums: &'a mut [f64],
}

impl simd::Work for Many<'_> {
    #[inline(always)]
    fn run(mut self, _: impl Isa) {
        if self.score().is_none() {
            self.sums.fill(f64::NAN);
        }
    }
}

impl Many<'_> {
    #[inline(always)]
    fn score(&mut self) -> Option<()> {
        let (mut parts, Aligned(picks)) = (self.parts, &mut Aligned([[0; ROWS]; TEAM]));
        while let Some(trees @ (_, _, starts)) = parts.next_line() {
            for (team, starts) in starts.chunks(TEAM).enumerate() {
                for (tree, picks) in picks.iter_mut().enumerate().take(starts.len()) {
                    self.pick(trees, (team * TEAM + tree) % LINE, picks)?;
                }
                if let (Ok(starts), 1) = (<&[U32; TEAM]>::try_from(starts), parts.outputs) {
                    let leaves = |tree: usize| {
                        parts.values.get(index(starts[tree])..)?.first_chunk::<SPARE_VALUES>()
                    };
                    let leaves = [leaves(0)?, leaves(1)?, leaves(2)?, leaves(3)?];
                    for (row, sum) in (0..ROWS).zip(&mut *self.sums) {
                        let value = |tree: usize| {
                            f64::from_le_bytes(leaves[tree][usize::from(picks[tree][row])])
                        };
                        *sum = *sum + value(0) + value(1) + value(2) + value(3);
                    }
                    continue;
                }
                for (&start, picks) in starts.iter().zip(&*picks) {
                    for (sums, &pick) in self.sums.chunks_exact_mut(parts.outputs.max(1)).zip(picks)
                    {
                        parts.add_leaf(index(start).wrapping_add(pick.into()), sums)?;
                    }
                }
            }
        }
        Some(())
    }

    /// Each row's leaf in one tree of a line.
    #[inline(always)]
    fn pick(
        &self,
        (roles, nodes, _): Trees<'_>,
        tree: usize,
        picks: &mut [u8; ROWS],
    ) -> Option<()> {
        let lines = self.rows.div_ceil(LINE);
        let picks = &mut picks.as_chunks_mut::<LINE>().0[..lines];
        picks.fill([0; LINE]);
        // No byte is above the greatest, which stands where a tree has no such node.
        for (role, [pages, most]) in
            roles.iter().zip(nodes).filter(|(_, [_, most])| most[tree] < u8::MAX)
        {
            let ([table, bit], most) = (role.map(index), most[tree]);
            let bytes = self
                .bytes
                .get(table.checked_mul(size_of::<Table>())? | usize::from(pages[tree]))?;
            for (picks, bytes) in picks.iter_mut().zip(bytes.as_chunks::<LINE>().0) {
                let before = *picks;
                *picks = core::array::from_fn(|row| {
                    before[row] | if bytes[row] > most { 1 << (bit % 8) } else { 0 }
                });
            }
        }
        Some(())
    }
}
