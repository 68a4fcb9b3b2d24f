//! A dense layer whose panels may be of any width.

use super::super::{self as model, Real, dense};
use super::Shape;
use crate::__v1::{Arena, Full, List};

/// A [`model::Dense`] of checked bytes.
pub struct Dense<'a, T, S>(Kernel<'a, T, S>);

enum Kernel<'a, T, S> {
    Of1(model::Dense<'a, T, S, 1>),
    Of2(model::Dense<'a, T, S, 2>),
    Of4(model::Dense<'a, T, S, 4>),
    Of8(model::Dense<'a, T, S, 8>),
    Of16(model::Dense<'a, T, S, 16>),
    Of32(model::Dense<'a, T, S, 32>),
    Of64(model::Dense<'a, T, S, 64>),
}

impl<'a, T: Real, S: Real> Dense<'a, T, S> {
    /// Checks the bytes of a layer whose panels have `size` outputs.
    pub fn open(bytes: &'a [u8], size: usize, shape: Shape) -> Result<Self, &'static str> {
        Ok(Self(match size {
            1 => Kernel::Of1(view(bytes, shape)?),
            2 => Kernel::Of2(view(bytes, shape)?),
            4 => Kernel::Of4(view(bytes, shape)?),
            8 => Kernel::Of8(view(bytes, shape)?),
            16 => Kernel::Of16(view(bytes, shape)?),
            32 => Kernel::Of32(view(bytes, shape)?),
            64 => Kernel::Of64(view(bytes, shape)?),
            _ => return Err("no kernel has panels of that size"),
        }))
    }

    /// The outputs for one request. Inputs that `x` is too short for add nothing.
    #[inline(never)]
    pub fn score<'r>(&self, arena: &'r Arena, x: &[T]) -> Result<List<'r, S>, Full> {
        match &self.0 {
            Kernel::Of1(dense) => dense.score(arena, x),
            Kernel::Of2(dense) => dense.score(arena, x),
            Kernel::Of4(dense) => dense.score(arena, x),
            Kernel::Of8(dense) => dense.score(arena, x),
            Kernel::Of16(dense) => dense.score(arena, x),
            Kernel::Of32(dense) => dense.score(arena, x),
            Kernel::Of64(dense) => dense.score(arena, x),
        }
    }
}

fn view<T: Real, S: Real, const PANEL: usize>(
    bytes: &[u8],
    shape: Shape,
) -> Result<model::Dense<'_, T, S, PANEL>, &'static str> {
    dense::check::<T>(bytes, PANEL, shape).map(|()| model::Dense::new(bytes))
}
