//! Models: forests, dense layers, and the steps between them.
//!
//! A model's data is bytes that the compiler laid out. Every kernel adds in the same order and
//! fuses nothing, so all of them give the same bits on every processor.

mod activation;
mod batch;
mod bins;
pub mod category;
mod check;
mod city;
mod data;
mod dense;
mod divide;
mod forest;
mod layer;
mod levels;
pub mod loaded;
mod masks;
mod nearest;
mod network;
mod real;
mod simd;
mod sliced;
pub mod tabled;
mod tally;
mod tiles;
mod turns;
pub mod vector;
mod walk;

pub use activation::Activation;
pub use batch::{Batch, Parts};
pub use bins::FAN;
pub use data::{LINE, ROWS};
pub use dense::Dense;
pub use forest::Forest;
pub use levels::{MOST_PAGES, PAGE};
pub use masks::GROUP;
pub use nearest::{BLOCK, MAGNITUDES, MOST_NEAREST, Nearest, PRODUCTS, SQUARES};
pub use network::{Network, NetworkBatch};
pub use real::Real;
pub use simd::Level;
pub use sliced::{MOST_LEAVES, PARTS};
pub use tabled::{Symmetric, SymmetricBatch};
pub use tally::TEAM;
pub use turns::{Turns, look_ahead};
pub use walk::{LEAF, NAN_IS_ABOVE};
