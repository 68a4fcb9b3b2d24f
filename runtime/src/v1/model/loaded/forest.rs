//! A forest whose trees may be of any size.

use super::super::batch::Room;
use super::super::{self as model, Level, Real, forest};
use super::{Shape, fitted};
use crate::__v1::{Arena, Full, List};

/// A [`model::Forest`] of checked bytes.
pub struct Forest<'a, T>(Kernel<'a, T>, Shape);

enum Kernel<'a, T> {
    Large(model::Forest<'a, T, 0>),
    Of8(model::Forest<'a, T, 8>),
    Of16(model::Forest<'a, T, 16>),
    Of32(model::Forest<'a, T, 32>),
    Of64(model::Forest<'a, T, 64>),
    Of128(model::Forest<'a, T, 128>),
    Of256(model::Forest<'a, T, 256>),
}

/// `$roomy` for a forest whose trees have equal room, and else `$large`. Large trees are only
/// walked, so no other kernel is compiled for them.
macro_rules! dispatch {
    ($kernel:expr, $forest:ident => $roomy:expr, $walked:pat => $large:expr) => {
        match $kernel {
            Kernel::Large($walked) => $large,
            Kernel::Of8($forest) => $roomy,
            Kernel::Of16($forest) => $roomy,
            Kernel::Of32($forest) => $roomy,
            Kernel::Of64($forest) => $roomy,
            Kernel::Of128($forest) => $roomy,
            Kernel::Of256($forest) => $roomy,
        }
    };
}

impl<'a, T: Real> Forest<'a, T> {
    /// Checks the bytes of a forest whose trees have room for `size` leaves.
    pub fn open(bytes: &'a [u8], size: usize, shape: Shape) -> Result<Self, &'static str> {
        let kernel = match size {
            0 => Kernel::Large(view(bytes, shape)?),
            8 => Kernel::Of8(view(bytes, shape)?),
            16 => Kernel::Of16(view(bytes, shape)?),
            32 => Kernel::Of32(view(bytes, shape)?),
            64 => Kernel::Of64(view(bytes, shape)?),
            128 => Kernel::Of128(view(bytes, shape)?),
            256 => Kernel::Of256(view(bytes, shape)?),
            _ => return Err("no kernel has trees of that size"),
        };
        Ok(Self(kernel, shape))
    }

    /// The outputs for one request.
    #[inline(never)]
    pub fn score<'r>(&self, arena: &'r Arena, features: &[f64]) -> Result<List<'r, T>, Full> {
        let features = fitted(arena, features, self.1.inputs)?;
        dispatch!(&self.0, it => it.score(arena, features), it => it.walked(arena, features))
    }

    /// Whether a batch is the quicker way to score so many rows.
    #[inline]
    pub fn pays_for(&self, rows: usize) -> bool {
        dispatch!(&self.0, it => it.pays_for(rows), _ => false)
    }

    /// An empty batch, if the forest has a layout for one, and that is the quicker way to score
    /// so many requests.
    pub fn batch(&'a self, arena: &'a Arena, rows: usize) -> Option<ForestBatch<'a, T>> {
        let room = dispatch!(
            &self.0,
            it => it.sliced.pays_for(rows).then(|| Room::new(it, Level::chosen(), arena))?,
            _ => None
        )?;
        Some(ForestBatch { forest: self, room })
    }
}

fn view<T: Real, const LEAVES: usize>(
    bytes: &[u8],
    shape: Shape,
) -> Result<model::Forest<'_, T, LEAVES>, &'static str> {
    forest::check::<T>(bytes, LEAVES, shape)?;
    let forest = model::Forest::new(bytes);
    Ok(if shape.takes_start { forest.taking_start() } else { forest })
}

/// A [`model::Batch`] for a [`Forest`].
pub struct ForestBatch<'a, T> {
    forest: &'a Forest<'a, T>,
    room: Room<'a, T>,
}

impl<'a, T: Real> ForestBatch<'a, T> {
    /// Sets the features of a slot that has none.
    #[inline]
    pub fn put(&mut self, slot: usize, features: &[f64]) {
        self.room.put(slot, &features[..features.len().min(self.forest.1.inputs)]);
    }

    /// Scores the first `rows` slots, and empties them for the next part.
    #[inline(never)]
    pub fn score(&mut self, rows: usize) {
        dispatch!(&self.forest.0, it => self.room.score(it, rows), _ => ());
    }

    /// The outputs of a slot.
    #[inline]
    pub fn get(&self, slot: usize) -> Result<List<'a, T>, Full> {
        self.room.get(slot)
    }
}
