//! Models: forests, dense layers, and the steps between them.
//!
//! A model's data is bytes that the compiler laid out. Every kernel adds in the same order and
//! fuses nothing, so all of them give the same bits on every processor.

mod bins;
mod data;
mod dense;
mod forest;
mod masks;
mod real;
mod simd;
mod sliced;
mod tally;
pub mod vector;
mod walk;

pub use bins::FAN;
pub use data::{Aligned, LINE};
pub use dense::Dense;
pub use forest::Forest;
pub use masks::GROUP;
pub use real::Real;
pub use simd::Level;
pub use sliced::{Batch, ROWS, Scores};
pub use walk::{LEAF, NAN_IS_ABOVE};
