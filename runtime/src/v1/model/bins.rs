//! Replaces a feature by its bin: 0 for NaN, and else one more than the number of the forest's
//! cuts below it. Every test is then a set of bins.

use super::Real;
use super::check::{Checked, ensure};
use super::data::{Sections, U32, index};
use super::simd::Isa;
use crate::__v1::call::select;

/// The children of a node of a feature's search tree.
pub const FAN: usize = 16;

/// The greatest cut under each child, as `f64`s, filled up with infinity.
pub(super) type Pivots = [u8; FAN * 8];

/// A complete binary tree of cuts, filled up with infinity. The children of node `n` are `2 * n` and
/// the next, and the root is 1.
pub(super) type CutTree = [f64; 256];

#[derive(Clone, Copy)]
pub(super) struct Bins<'a> {
    /// For each feature: its root, its tree's depth, the heap position of bin 0, and its bins.
    features: &'a [[U32; 4]],
    /// Each tree as a heap: the children of node `n` start at `n * FAN + 1`.
    nodes: &'a [Pivots],
}

impl<'a> Bins<'a> {
    pub const fn new(sections: &mut Sections<'a>) -> Self {
        Self { features: sections.tuples(), nodes: sections.records() }
    }

    /// No two features share a node, which keeps their bins in proportion to the bytes.
    pub fn check(&self) -> Checked {
        let mut nodes = self.nodes;
        for feature in self.features.iter().rev() {
            let [root, depth, first, bins] = feature.map(index);
            let (before, own) =
                nodes.split_at_checked(root).ok_or("the features' cuts are out of order")?;
            Feature { nodes: own, depth, first, bins }.check()?;
            nodes = before;
        }
        Ok(())
    }

    /// The number of a feature's bins, if there is such a feature.
    pub fn count(&self, feature: usize) -> Option<usize> {
        self.features.get(feature).map(|&[.., bins]| index(bins))
    }

    #[inline(always)]
    pub fn features(&self) -> impl ExactSizeIterator<Item = Feature<'a>> {
        self.features.iter().map(|feature| {
            let [root, depth, first, bins] = feature.map(index);
            Feature { nodes: &self.nodes[root..], depth, first, bins }
        })
    }
}

pub(super) struct Feature<'a> {
    nodes: &'a [Pivots],
    depth: usize,
    first: usize,
    pub bins: usize,
}

impl Feature<'_> {
    /// Follows the first and the last node that a search can reach in each level. However the
    /// pivots are ordered, no instruction set counts past the last that a number can be above.
    fn check(&self) -> Checked {
        const ASTRAY: &str = "a search leads outside a feature's cuts";
        ensure(self.depth > 0, ASTRAY)?;
        let (mut low, mut high) = (0, 0);
        for _ in 0..self.depth {
            let level = self.nodes.get(low..=high).ok_or(ASTRAY)?;
            for (node, pivots) in (low..).zip(level) {
                let last = (0..FAN).rposition(|at| f64::read(pivots, at) < f64::INFINITY);
                high = high.max(node * FAN + 1 + last.map_or(0, |last| last + 1));
            }
            low = low * FAN + 1;
        }
        ensure(self.first == low - 1 && high - self.first < self.bins, ASTRAY)?;
        let cuts = self.nodes.len() * FAN - self.first;
        ensure(self.bins - 2 <= cuts, "a feature has more bins than cuts")
    }

    #[inline(always)]
    pub fn find(&self, isa: impl Isa, x: f64) -> usize {
        let mut node = self.child(isa, 0, x);
        for _ in 1..self.depth {
            node = self.child(isa, node, x);
        }
        select(x.is_nan(), 0, node - self.first)
    }

    /// The same for many `f64`s, a level at a time.
    #[inline(always)]
    pub fn find_all(&self, isa: impl Isa, values: &[[u8; 8]; 64]) -> [u32; 64] {
        let mut nodes = [0; 64];
        for (node, &x) in nodes.iter_mut().zip(values) {
            *node = self.child(isa, 0, f64::from_le_bytes(x)) as u32;
        }
        for _ in 1..self.depth {
            for (node, &x) in nodes.iter_mut().zip(values) {
                *node = self.child(isa, *node as usize, f64::from_le_bytes(x)) as u32;
            }
        }
        for (node, &x) in nodes.iter_mut().zip(values) {
            *node = if f64::from_le_bytes(x).is_nan() { 0 } else { *node - self.first as u32 };
        }
        nodes
    }

    #[inline(always)]
    fn child(&self, isa: impl Isa, node: usize, x: f64) -> usize {
        node * FAN + 1 + isa.count_below(&self.nodes[node], x)
    }

    /// All the cuts in order, as `f64`s, which are the last level of the search tree.
    #[inline(always)]
    fn cuts(&self) -> &[[u8; 8]] {
        &self.nodes[self.first / FAN..].as_flattened().as_chunks().0[..self.bins - 2]
    }

    /// The least number in a bin other than that of NaN.
    #[inline(always)]
    pub fn start(&self, bin: usize) -> f64 {
        if bin == 1 {
            f64::NEG_INFINITY
        } else {
            f64::from_le_bytes(self.cuts()[bin - 2]).next_up()
        }
    }

    /// Puts the cuts in the first levels of a tree, and gives their number, if they fit.
    #[inline(always)]
    pub fn plant(&self, tree: &mut CutTree) -> Option<usize> {
        let cuts = self.cuts();
        let depth = (cuts.len() + 1).next_power_of_two().ilog2() as usize;
        let tree = tree.get_mut(..1 << depth)?;
        tree.fill(f64::INFINITY);
        for (rank, &cut) in (1..).zip(cuts) {
            let node: usize = 1 << depth | rank;
            tree[node >> (node.trailing_zeros() + 1)] = f64::from_le_bytes(cut);
        }
        Some(depth)
    }
}
