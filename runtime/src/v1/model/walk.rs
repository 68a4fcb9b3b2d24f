//! Scores one request by walking several trees at once, so that their loads overlap. It serves
//! trees of any size.

use super::Real;
use super::check::{Checked, ensure};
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

    /// A tree's nodes come after those of the tree before, and each after its children. So every
    /// walk ends, and a request meets no node twice.
    pub fn check(&self, trees: usize, leaves: usize, features: usize) -> Checked {
        const ASTRAY: &str = "a tree's nodes do not form a tree";
        ensure(self.roots.len() == trees.div_ceil(LANES), "the roots do not match the trees")?;
        let leaf = |link: usize| link.checked_sub(LEAF as usize);
        let has_leaf =
            |leaf: usize| ensure(leaf < leaves, "a tree ends at a leaf that is not there");
        let has_feature = |node: &[U32; 5]| {
            let feature = index(node[2]) & !NAN_IS_ABOVE as usize;
            ensure(feature < features, "a tree tests a feature that is not there")
        };
        let mut first = 1;
        for root in self.roots.as_flattened().iter().map(|&root| index(root)) {
            if let Some(leaf) = leaf(root) {
                has_leaf(leaf)?;
                continue;
            }
            let nodes = self.nodes.get(first..=root).filter(|nodes| !nodes.is_empty());
            for (at, node) in (first..).zip(nodes.ok_or(ASTRAY)?) {
                has_feature(node)?;
                for child in [node[3], node[4]].map(index) {
                    match leaf(child) {
                        Some(leaf) => has_leaf(leaf)?,
                        None => ensure((first..at).contains(&child), ASTRAY)?,
                    }
                }
            }
            // A tree that has reached its leaf reads this node while it waits for the others.
            has_feature(&self.nodes[0])?;
            first = root + 1;
        }
        Ok(())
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
