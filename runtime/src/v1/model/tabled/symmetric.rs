//! Trees in which all the nodes of a level ask the same, so that a leaf's number is a bit for each.

use super::super::bins::{FAN, Pivots};
use super::super::data::{Aligned, LINE, U32, index};
use super::super::levels::{Splits, Table};
use super::super::simd::{self, Isa, Level};
use super::{F64, Made, Runs, numbers, part};
use crate::__v1::call::select;
use crate::__v1::{List, Work};

struct Scoring<'a> {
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
    x: &'a [f64],
    tables: &'a mut [Table],
    sums: &'a mut [f64],
}

/// For each output, the sum of its trees.
#[inline]
pub fn symmetric<'a>(work: Work<'a>, bytes: &[u8], x: List<'_, f64>, outputs: i64) -> Made<'a> {
    let (mut runs, x) = (Runs(bytes), x.parts().0);
    let (pages, cuts, lines) = (runs.tuples(), runs.records(), runs.records());
    let (roles, nodes, starts, values) =
        (runs.tuples(), runs.tuples(), runs.records(), runs.records());
    work.spend(starts.len(), outputs as usize)?;
    work.spend(pages.len() + nodes.len() + lines.len(), 4)?;
    let tables = work.0.filled(pages.len().div_ceil(size_of::<Table>()), [0; _])?;
    numbers(work.0, outputs as usize, |sums| {
        let scoring = Scoring { pages, cuts, lines, roles, nodes, starts, values, x, tables, sums };
        let mut outcome = None;
        Level::chosen().run((scoring, &mut outcome));
        outcome
    })
}

impl simd::Work for (Scoring<'_>, &mut Option<()>) {
    #[inline(always)]
    fn run(self, isa: impl Isa) {
        *self.1 = self.0.score(isa);
    }
}

impl Scoring<'_> {
    #[inline(always)]
    fn score(mut self, isa: impl Isa) -> Option<()> {
        for (byte, page) in self.tables.as_flattened_mut().iter_mut().zip(self.pages) {
            let [feature, root, of_nan, bits] = page.map(index);
            let x = *self.x.get(feature)?;
            let branch = isa.count_below(self.cuts.get(root)?, x);
            let below = FAN * branch + isa.count_below(self.cuts.get(root + 1 + branch)?, x);
            *byte = select(x.is_nan(), of_nan, below & bits) as u8;
        }
        let (used, width) = (self.pages.len().min(size_of::<Table>()), self.sums.len());
        // One output's sum stays in a register.
        let mut sum = 0.0;
        for (&count, starts) in self.lines.iter().zip(self.starts.chunks(LINE)) {
            let (roles, nodes) =
                (self.roles.split_off(..index(count))?, self.nodes.split_off(..index(count))?);
            let Aligned(picks) = &mut Aligned([0_u16; LINE]);
            for (role, node) in roles.iter().zip(nodes) {
                let [table, bit] = role.map(index);
                let turns = isa.turn(node, self.tables.get(table)?, used);
                for (pick, turn) in picks.iter_mut().zip(turns) {
                    *pick |= u16::from(turn) << (bit % 16);
                }
            }
            let leaves =
                starts.iter().zip(picks).map(|(&start, pick)| index(start) + usize::from(*pick));
            if width == 1 {
                for leaf in leaves {
                    sum += f64::from_le_bytes(*self.values.get(leaf)?);
                }
                self.sums[0] = sum;
                continue;
            }
            for leaf in leaves {
                for (sum, &value) in
                    self.sums.iter_mut().zip(part(self.values, leaf * width, width)?)
                {
                    *sum += f64::from_le_bytes(value);
                }
            }
        }
        Some(())
    }
}
