//! A sum of decision trees.

use core::marker::PhantomData;

use super::Real;
use super::bins::Bins;
use super::check::{Checked, Shape};
use super::data::Sections;
use super::levels::Levels;
use super::masks::Masks;
use super::simd::{Isa, Level, Work};
use super::sliced::Sliced;
use super::tally::{Leaves, TEAM, Tally};
use super::walk::Walk;
use crate::__v1::{Arena, Full, List};

/// A forest whose sums are `T`s. Each tree has room for `LEAVES`, a power of two from 8 to 256;
/// with 0, the trees are larger than that, and can only be walked.
pub struct Forest<'a, T, const LEAVES: usize> {
    pub(super) leaves: Leaves<'a>,
    pub(super) bins: Bins<'a>,
    levels: Levels<'a>,
    masks: Masks<'a>,
    walk: Walk<'a>,
    pub(super) sliced: Sliced<'a>,
    sums: PhantomData<T>,
}

impl<'a, T: Real, const LEAVES: usize> Forest<'a, T, LEAVES> {
    /// A view of bytes that the compiler wrote.
    pub const fn new(bytes: &'a [u8]) -> Self {
        let sections = &mut Sections::new(bytes);
        Self {
            leaves: Leaves::new::<T>(sections),
            bins: Bins::new(sections),
            levels: Levels::new(sections),
            masks: Masks::new(sections),
            walk: Walk::new(sections),
            sliced: Sliced::new(sections),
            sums: PhantomData,
        }
    }

    /// The same forest, whose outputs start from each request's last features.
    pub const fn taking_start(mut self) -> Self {
        self.leaves.takes_start = true;
        self
    }

    /// The outputs for one request.
    #[inline]
    pub fn score<'r>(&self, arena: &'r Arena, features: &[f64]) -> Result<List<'r, T>, Full> {
        self.score_on(Level::chosen(), arena, features)
    }

    /// The same with a given instruction set.
    #[inline]
    pub fn score_on<'r>(
        &self,
        level: Level,
        arena: &'r Arena,
        features: &[f64],
    ) -> Result<List<'r, T>, Full> {
        let sums = self.begin(arena, features)?;
        if !self.levels.is_absent() {
            level.run(ByLevels { forest: self, features, sums });
        } else if self.masks.is_absent() {
            self.walk.score(features, &mut Tally::new(&self.leaves, sums));
        } else {
            let bins = arena.filled(features.len(), 0)?;
            level.run(ByMasks { forest: self, features, bins, sums });
        }
        Ok(List::new(sums))
    }

    /// The same for a forest that is known to be walked.
    #[inline]
    pub(super) fn walked<'r>(
        &self,
        arena: &'r Arena,
        features: &[f64],
    ) -> Result<List<'r, T>, Full> {
        let sums = self.begin(arena, features)?;
        self.walk.score(features, &mut Tally::new(&self.leaves, sums));
        Ok(List::new(sums))
    }

    /// The outputs before the first tree.
    #[inline(always)]
    fn begin<'r>(&self, arena: &'r Arena, features: &[f64]) -> Result<&'r mut [T], Full> {
        let sums = arena.filled(self.leaves.outputs(), T::ZERO)?;
        if self.leaves.takes_start {
            let start = features.iter().rev();
            sums.iter_mut().rev().zip(start).for_each(|(sum, &start)| *sum = T::narrow(start));
        } else {
            self.leaves.begin(sums);
        }
        Ok(sums)
    }
}

/// The sections that [`Forest::new`] takes.
const SECTIONS: usize = 15;

/// Checks each kernel that would run on these bytes, with `room` as `LEAVES`.
pub(super) fn check<T: Real>(bytes: &[u8], room: usize, shape: Shape) -> Checked {
    Sections::checked(bytes, SECTIONS)?;
    let Forest { leaves, bins, levels, masks, walk, sliced, .. } = Forest::<T, 0>::new(bytes);
    let all_leaves = leaves.check::<T>(room, shape)?;
    let trees = leaves.teams() * TEAM;
    bins.check()?;
    if !levels.is_absent() || !masks.is_absent() || sliced.sets().is_some() {
        shape.has_inputs(bins.features().len())?;
    }
    if !levels.is_absent() {
        levels.check(trees, room)?;
    } else if masks.is_absent() {
        walk.check(trees, all_leaves, shape.inputs)?;
    } else {
        masks.check(trees, room, &bins)?;
    }
    sliced.check(trees, room, &bins)
}

struct ByLevels<'a, T, const LEAVES: usize> {
    forest: &'a Forest<'a, T, LEAVES>,
    features: &'a [f64],
    sums: &'a mut [T],
}

impl<T: Real, const LEAVES: usize> Work for ByLevels<'_, T, LEAVES> {
    #[inline(always)]
    fn run(self, isa: impl Isa) {
        let Forest { leaves, bins, levels, .. } = self.forest;
        levels.score::<T, LEAVES>(isa, bins, self.features, &mut Tally::new(leaves, self.sums));
    }
}

struct ByMasks<'a, T, const LEAVES: usize> {
    forest: &'a Forest<'a, T, LEAVES>,
    features: &'a [f64],
    bins: &'a mut [u32],
    sums: &'a mut [T],
}

impl<T: Real, const LEAVES: usize> Work for ByMasks<'_, T, LEAVES> {
    #[inline(always)]
    fn run(self, isa: impl Isa) {
        let Self { forest, features, bins, sums } = self;
        for ((bin, &x), feature) in bins.iter_mut().zip(features).zip(forest.bins.features()) {
            *bin = feature.find(isa, x) as u32;
        }
        forest.masks.score::<T, LEAVES>(isa, bins, &mut Tally::new(&forest.leaves, sums));
    }
}
