//! Scores one request by walking several trees at once, so that their loads overlap. It serves
//! trees of any size.

use super::Real;
use super::data::{Sections, U32, index};
use super::tally::Tally;
use crate::__v1::call::select;

/// Marks a child that is a leaf.
pub const LEAF: u32 = 1 << 31;
/// Marks a node's feature if NaN goes the way of the values above the cut.
pub const NAN_IS_ABOVE: u32 = 1 << 31;

const LANES: usize = 8;

pub(super) struct Walk<'a> {
    /// Filled up with leaves to a multiple of 8.
    roots: &'a [[U32; LANES]],
    /// The two halves of an `f64` cut, the feature, the child for values up to the cut, and the
    /// child for those above. There is at least one.
    nodes: &'a [[U32; 5]],
}

impl<'a> Walk<'a> {
    pub const fn new(sections: &mut Sections<'a>) -> Self {
        Self { roots: sections.tuples(), nodes: sections.tuples() }
    }

    #[inline]
    pub fn score<T: Real>(&self, features: &[f64], tally: &mut Tally<'_, T>) {
        for roots in self.roots {
            let mut at = roots.map(u32::from_le_bytes);
            while at.iter().fold(LEAF, |all, at| all & at) == 0 {
                at.iter_mut().for_each(|at| *at = self.step(*at, features));
            }
            tally.add::<_, 0>(&at, |leaf| (leaf & !LEAF) as usize);
        }
    }

    #[inline(always)]
    fn step(&self, at: u32, features: &[f64]) -> u32 {
        let is_leaf = at & LEAF != 0;
        let node = &self.nodes[select(is_leaf, 0, at) as usize];
        let (cut, feature) = (f64::read(node.as_flattened(), 0), index(node[2]));
        let x = features[feature & !NAN_IS_ABOVE as usize];
        let is_above = (x > cut) | (x.is_nan() & (feature >= NAN_IS_ABOVE as usize));
        select(is_leaf, at, u32::from_le_bytes(node[3 + usize::from(is_above)]))
    }
}
