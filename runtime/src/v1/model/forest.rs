//! A sum of decision trees.

use core::marker::PhantomData;

use super::Real;
use super::bins::Bins;
use super::data::Sections;
use super::masks::Masks;
use super::simd::{Isa, Level, Work};
use super::sliced::Sliced;
use super::tally::{Leaves, Tally};
use super::walk::Walk;
use crate::__v1::{Arena, Full, List};

/// A forest whose sums are `T`s. Each tree has room for `LEAVES`, a power of two from 8 to 256;
/// with 0, the trees are larger than that, and can only be walked.
pub struct Forest<'a, T, const LEAVES: usize> {
    pub(super) leaves: Leaves<'a>,
    pub(super) bins: Bins<'a>,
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
            masks: Masks::new(sections),
            walk: Walk::new(sections),
            sliced: Sliced::new(sections),
            sums: PhantomData,
        }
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
        let sums = arena.filled(self.leaves.outputs(), T::ZERO)?;
        if self.masks.is_absent() {
            self.walk.score(features, &mut Tally::new(&self.leaves, sums));
        } else {
            let bins = arena.filled(features.len(), 0)?;
            level.run(ByMasks { forest: self, features, bins, sums });
        }
        Ok(List::new(sums))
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
        for (feature, (bin, &x)) in bins.iter_mut().zip(features).enumerate() {
            *bin = forest.bins.find(isa, feature, x) as u32;
        }
        forest.masks.score::<T, LEAVES>(isa, bins, &mut Tally::new(&forest.leaves, sums));
    }
}
