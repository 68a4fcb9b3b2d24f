//! Replaces a feature by its bin: 0 for NaN, and else one more than the number of the forest's
//! cuts below it. Every test is then a set of bins.

use super::data::{Sections, U32, index};
use super::simd::Isa;
use crate::__v1::call::select;

/// The children of a node of a feature's search tree.
pub const FAN: usize = 16;

/// The greatest cut under each child, as `f64`s, filled up with infinity.
pub(super) type Pivots = [u8; FAN * 8];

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

    /// The number of bins of each feature.
    #[inline(always)]
    pub fn counts(&self) -> impl Iterator<Item = usize> {
        self.features.iter().map(|feature| index(feature[3]))
    }

    #[inline(always)]
    pub fn find(&self, isa: impl Isa, feature: usize, x: f64) -> usize {
        let [root, depth, first, _] = self.features[feature].map(index);
        let mut node = 1 + isa.count_below(&self.nodes[root], x);
        for _ in 1..depth {
            node = node * FAN + 1 + isa.count_below(&self.nodes[root + node], x);
        }
        select(x.is_nan(), 0, node - first)
    }
}
