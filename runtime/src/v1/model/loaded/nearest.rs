//! A table's points, under any measure.

use super::super::{self as model, MAGNITUDES, PRODUCTS, SQUARES, nearest};
use super::Shape;
use crate::__v1::{Arena, Full, List};

/// A [`model::Nearest`] of checked bytes.
pub struct Nearest<'a>(Kernel<'a>);

enum Kernel<'a> {
    Squares(model::Nearest<'a, SQUARES>),
    Magnitudes(model::Nearest<'a, MAGNITUDES>),
    Products(model::Nearest<'a, PRODUCTS>),
}

impl<'a> Nearest<'a> {
    /// Checks the bytes of points whose measure is `size`. A request may have any shape.
    pub fn open(bytes: &'a [u8], size: usize, _: Shape) -> Result<Self, &'static str> {
        nearest::check(bytes)?;
        Ok(Self(match size {
            SQUARES => Kernel::Squares(model::Nearest::new(bytes)),
            MAGNITUDES => Kernel::Magnitudes(model::Nearest::new(bytes)),
            PRODUCTS => Kernel::Products(model::Nearest::new(bytes)),
            _ => return Err("no kernel has that measure"),
        }))
    }

    /// The rows to sort, in order and from 1. For a request that cannot be measured, that is all.
    // Inline, so that the kernels are compiled only into a program that calls them.
    #[inline]
    pub fn score<'r>(&self, arena: &'r Arena, x: &[f64]) -> Result<List<'r, i64>, Full> {
        match &self.0 {
            Kernel::Squares(points) => points.score(arena, x),
            Kernel::Magnitudes(points) => points.score(arena, x),
            Kernel::Products(points) => points.score(arena, x),
        }
    }
}
