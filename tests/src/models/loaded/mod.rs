//! Lays random models out and damages the bytes. Intact ones must open and give the static
//! kernels' bits, and damaged ones must be refused or else scored without a fault.

pub(crate) mod damage;
mod samples;
mod score;

use std::ops::Range;

use fastrand::Rng;
use specgen::{Error, Result};
use specgen_ir::weights::Real;
use specgen_runtime::__v1::model::loaded::Shape;

/// The damaged copies of each model.
const COPIES: u64 = 40;

#[derive(Clone, Copy, Debug)]
enum View {
    Forest(Real),
    /// With the precision of the sums.
    Dense(Real, Real),
    Network(Real),
    Nearest,
}

/// What is given to `open`.
#[derive(Clone)]
struct Sample {
    view: View,
    bytes: Vec<u8>,
    size: usize,
    shape: Shape,
}

/// Tries a model for each seed. Gives what became of each damaged copy: `None` if it was scored,
/// and else why it was refused.
pub fn run(seeds: Range<u64>) -> Result<Vec<Option<&'static str>>> {
    let outcomes = super::each_seed(seeds, |seed| {
        let rng = &mut Rng::with_seed(seed);
        let intact = samples::random(rng, seed);
        score::score(rng, &intact, true).map_err(Error::internal)?;
        let copies = (0..COPIES).map(|_| {
            let mut copy = intact.clone();
            (0..rng.choice([1, 1, 1, 2, 4]).unwrap()).for_each(|_| damage::damage(rng, &mut copy));
            score::score(rng, &copy, false).err()
        });
        Ok(copies.collect::<Vec<_>>())
    });
    Ok(outcomes?.concat())
}
