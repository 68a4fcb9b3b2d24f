//! Adds the leaves that one request reached, in the order of the trees.

use super::Real;
use super::data::{Sections, U32, index};

/// What the trees add to.
pub(super) struct Leaves<'a> {
    /// The value of each output before the first tree.
    pub start: &'a [u8],
    /// The trees are in the order of their outputs. This is where each run ends.
    pub ends: &'a [U32],
    pub values: &'a [u8],
    /// The values of a leaf, and so the outputs of a run: one, or else all.
    pub width: usize,
}

impl<'a> Leaves<'a> {
    pub const fn new<T>(sections: &mut Sections<'a>) -> Self {
        let (start, ends) = (sections.bytes(), sections.records());
        let width = start.len() / size_of::<T>() / ends.len();
        Self { start, ends, values: sections.bytes(), width }
    }

    #[inline(always)]
    pub fn outputs(&self) -> usize {
        self.ends.len() * self.width
    }

    #[inline(always)]
    pub fn trees(&self) -> usize {
        self.ends.last().map_or(0, |&end| index(end))
    }

    #[inline(always)]
    pub fn begin<T: Real>(&self, sums: &mut [T]) {
        sums.iter_mut().enumerate().for_each(|(at, sum)| *sum = T::read(self.start, at));
    }

    /// Adds all the values of a leaf.
    #[inline(always)]
    pub fn add_wide<T: Real>(&self, leaf: usize, sums: &mut [T]) {
        let values = &self.values[leaf * size_of_val(sums)..][..size_of_val(sums)];
        sums.iter_mut().enumerate().for_each(|(at, sum)| *sum = *sum + T::read(values, at));
    }
}

pub(super) struct Tally<'a, T> {
    leaves: &'a Leaves<'a>,
    sums: &'a mut [T],
    /// The next tree, and its run.
    tree: usize,
    run: usize,
}

impl<'a, T: Real> Tally<'a, T> {
    #[inline(always)]
    pub fn new(leaves: &'a Leaves<'a>, sums: &'a mut [T]) -> Self {
        leaves.begin(sums);
        Self { leaves, sums, tree: 0, run: 0 }
    }

    /// Adds the next `N` trees, or as many as are left. `leaf` gives the leaf that each of them
    /// reached, among all the forest's.
    #[inline(always)]
    pub fn add<const N: usize>(&mut self, leaf: impl Fn(usize) -> usize) {
        let Self { leaves, tree: first, .. } = *self;
        self.tree = leaves.trees().min(first + N);
        if leaves.width > 1 {
            return (0..self.tree - first).for_each(|at| leaves.add_wide(leaf(at), self.sums));
        }
        let mut from = 0;
        loop {
            let end = index(leaves.ends[self.run]);
            let to = (end - first).min(N);
            let sum = &mut self.sums[self.run];
            *sum = (from..to).fold(*sum, |sum, at| sum + T::read(leaves.values, leaf(at)));
            if end >= self.tree {
                return;
            }
            (from, self.run) = (to, self.run + 1);
        }
    }
}
