//! A network, whose layers carry their own sizes.

use super::super::check::ensure;
use super::super::{self as model, Real, network};
use super::{NetworkBatch, Shape, fitted};
use crate::__v1::{Arena, Full, List};

/// A [`model::Network`] of checked bytes.
pub struct Network<'a, T>(model::Network<'a, T>, Shape);

impl<'a, T: Real> Network<'a, T> {
    /// Checks the bytes of a network, whose `size` is 0.
    pub fn open(bytes: &'a [u8], size: usize, shape: Shape) -> Result<Self, &'static str> {
        ensure(size == 0, "a network has no size")?;
        network::check::<T>(bytes, shape).map(|()| Self(model::Network::new(bytes), shape))
    }

    /// The outputs for one request.
    #[inline]
    pub fn score<'r>(&self, arena: &'r Arena, x: &[T]) -> Result<List<'r, T>, Full> {
        self.0.score(arena, fitted(arena, x, self.1.inputs)?)
    }

    /// Whether a batch is the quicker way to score so many rows.
    #[inline]
    pub fn pays_for(&self, rows: usize) -> bool {
        self.0.pays_for(rows)
    }

    /// An empty batch, if that is the quicker way to score so many requests.
    #[inline]
    pub fn batch(&'a self, arena: &'a Arena, rows: usize) -> Option<NetworkBatch<'a, T>> {
        self.0.batch(arena, rows)
    }
}
