//! A matrix times a vector.

use core::marker::PhantomData;

use super::Real;
use super::check::{Checked, Shape, ensure, product};
use super::data::{Sections, index};
use super::simd::{Isa, Level, Work};
use crate::__v1::{Arena, Full, List};

/// A dense layer, whose products are `T`s and whose sums are `S`s. Its outputs are worked out
/// `PANEL` at a time, each in the order of the inputs.
pub struct Dense<'a, T, S, const PANEL: usize> {
    /// For each panel, the outputs' first values and then their weights for each input. The last
    /// is filled up with zeros.
    panels: &'a [u8],
    inputs: usize,
    outputs: usize,
    sums: PhantomData<(T, S)>,
}

impl<'a, T: Real, S: Real, const PANEL: usize> Dense<'a, T, S, PANEL> {
    /// A view of bytes that the compiler wrote.
    pub const fn new(bytes: &'a [u8]) -> Self {
        let mut sections = Sections::new(bytes);
        let [inputs, outputs] = sections.tuples()[0];
        let (inputs, outputs) = (index(inputs), index(outputs));
        Self { panels: sections.bytes(), inputs, outputs, sums: PhantomData }
    }

    /// The outputs for one request. Inputs that `x` is too short for add nothing.
    #[inline]
    pub fn score<'r>(&self, arena: &'r Arena, x: &[T]) -> Result<List<'r, S>, Full> {
        self.score_on(Level::chosen(), arena, x)
    }

    /// The same with a given instruction set.
    #[inline]
    pub fn score_on<'r>(
        &self,
        level: Level,
        arena: &'r Arena,
        x: &[T],
    ) -> Result<List<'r, S>, Full> {
        let sums = arena.filled(self.outputs.next_multiple_of(PANEL), S::ZERO)?;
        level.run(Multiply { dense: self, x, sums });
        Ok(List::new(&sums[..self.outputs]))
    }
}

/// Checks the bytes of a layer, with `panel` as `PANEL`.
pub(super) fn check<T>(bytes: &[u8], panel: usize, shape: Shape) -> Checked {
    let mut sections = Sections::checked(bytes, 2)?;
    let [inputs, outputs] = sections.tuples().first().ok_or("the layer has no shape")?.map(index);
    shape.has_no_start()?;
    shape.has_inputs(inputs)?;
    shape.has_outputs(outputs)?;
    let size = product([outputs.div_ceil(panel), panel, inputs.saturating_add(1), size_of::<T>()]);
    ensure(sections.bytes().len() == size, "the weights do not match the layer")
}

struct Multiply<'a, T, S, const PANEL: usize> {
    dense: &'a Dense<'a, T, S, PANEL>,
    x: &'a [T],
    sums: &'a mut [S],
}

impl<T: Real, S: Real, const PANEL: usize> Work for Multiply<'_, T, S, PANEL> {
    #[inline(always)]
    fn run(self, _: impl Isa) {
        let row = PANEL * size_of::<T>();
        let panel = row * (1 + self.dense.inputs);
        for (at, out) in self.sums.as_chunks_mut::<PANEL>().0.iter_mut().enumerate() {
            let (start, weights) = self.dense.panels[at * panel..][..panel].split_at(row);
            let mut sums = [S::ZERO; PANEL];
            for (lane, sum) in sums.iter_mut().enumerate() {
                *sum = S::narrow(T::read(start, lane).widen());
            }
            for (weights, &x) in weights.chunks_exact(row).zip(self.x) {
                for (lane, sum) in sums.iter_mut().enumerate() {
                    *sum = *sum + S::narrow((x * T::read(weights, lane)).widen());
                }
            }
            *out = sums;
        }
    }
}
