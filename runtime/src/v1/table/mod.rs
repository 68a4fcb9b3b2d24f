//! The parts that static tables are made of.
//!
//! The compiler builds each table with the functions that probe it, so the two cannot disagree.
//! Sizes and bounds are plain arguments: they are constants in generated code, and fold away.

mod ahead;
mod index;
mod key;
mod packed;
mod view;

pub use ahead::*;
pub use index::*;
pub use key::*;
pub(crate) use key::{GOLDEN, digest, fold};
pub use packed::*;
#[cfg(feature = "phf")]
pub use phf;
pub use view::*;
