//! Models whose bytes arrive at run time, from a file that nobody vouches for.
//!
//! `open` takes the bytes, and as `size` the constant parameter of the kernel that they were laid
//! out for. It checks them once, in one pass's time. After that, no request can
//! make a kernel panic, or take time or room out of proportion to the bytes. Damage that does no
//! such harm, like a changed threshold, only changes the answers.
//!
//! The kernels are quickest if the bytes start on a [`LINE`](super::LINE).

mod dense;
mod forest;
mod nearest;
mod network;

pub use dense::Dense;
pub use forest::{Forest, ForestBatch};
pub use nearest::Nearest;
pub use network::Network;

use super::Real;
pub use super::check::Shape;
pub use super::{NetworkBatch, Symmetric};
use crate::__v1::{Arena, Full};

/// `x`, or zeros if it has another length. Only a damaged pack's other values can give it one.
#[inline(always)]
fn fitted<'a, T: Real>(arena: &'a Arena, x: &'a [T], inputs: usize) -> Result<&'a [T], Full> {
    if x.len() == inputs {
        return Ok(x);
    }
    core::hint::cold_path();
    Ok(arena.filled(inputs, T::ZERO)?)
}

const _: () = {
    const fn is_shared<T: Send + Sync>() {}
    type All<'a> = (Forest<'a, f32>, Dense<'a, f32, f64>, Network<'a, f64>, Nearest<'a>);
    const fn _is_covariant<'a, 'b>(all: &'b All<'static>) -> &'b All<'a> {
        all
    }
    is_shared::<All<'_>>();
};
