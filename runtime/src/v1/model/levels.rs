//! Scores one request by taking many shallow trees down a level at a time, a byte for each.
//!
//! The trees are complete, and each split compares a byte of the request with one of its own.
//! Unlike that of masks, the work does not grow with the number of features.

use super::Real;
use super::bins::Bins;
use super::check::{Checked, ensure, product};
use super::data::{Aligned, LINE, Line, Sections};
use super::simd::Isa;
use super::tally::Tally;

/// The cuts that a byte tells apart. A feature has a page for each so many.
pub const PAGE: usize = 254;

/// The most pages of all the features.
pub const MOST_PAGES: usize = 128;

/// For each page, the request's bin within it: first with NaN as 0, then with NaN as 255.
pub(super) type Table = [u8; 2 * MOST_PAGES];

/// One node of a line of trees: which byte of the table it reads, and the most that goes left.
pub(super) type Splits = [Line; 2];

pub(super) struct Levels<'a> {
    /// For each line of trees, their nodes level by level.
    nodes: &'a [Splits],
}

impl<'a> Levels<'a> {
    pub const fn new(sections: &mut Sections<'a>) -> Self {
        Self { nodes: sections.tuples() }
    }

    /// Any byte is a place in the table, so only the number of nodes matters.
    pub fn check(&self, trees: usize, room: usize) -> Checked {
        let fits = room > 0 && self.nodes.len() == product([trees.div_ceil(LINE), room - 1]);
        ensure(fits, "the levels do not match the trees")
    }

    #[inline(always)]
    pub fn is_absent(&self) -> bool {
        self.nodes.is_empty()
    }

    #[inline(always)]
    pub fn score<T: Real, const LEAVES: usize>(
        &self,
        isa: impl Isa,
        bins: &Bins<'_>,
        features: &[f64],
        tally: &mut Tally<'_, T>,
    ) {
        let Aligned(table) = &mut Aligned([0; 2 * MOST_PAGES]);
        let mut pages = 0;
        for (feature, &x) in bins.features().zip(features) {
            let (bin, mut before) = (feature.find(isa, x), 0);
            loop {
                let within = bin.saturating_sub(before).clamp(bin.min(1), PAGE + 1) as u8;
                table.as_chunks_mut().0[pages % MOST_PAGES] = [within, within.wrapping_sub(1)];
                (pages, before) = (pages + 1, before + PAGE);
                if before + 2 >= feature.bins {
                    break;
                }
            }
        }
        // The sum is one long chain, so the next trees are started ahead of it.
        let Aligned(picks) = &mut Aligned([[0; LINE]; 2]);
        let mut lines = self.nodes.chunks_exact(LEAVES.max(2) - 1);
        for turn in 0..=lines.len() {
            if let Some(nodes) = lines.next() {
                picks[turn % 2] = isa.descend::<LEAVES>(nodes, table, 2 * pages);
            }
            if turn > 0 {
                tally.add::<_, LEAVES>(&picks[(turn - 1) % 2], |&leaf| leaf.into());
            }
        }
    }
}
