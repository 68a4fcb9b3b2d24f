//! Aggregates over the values that one request gives rise to.
//!
//! Generated code keeps the running state itself. These functions end an aggregate, or order a list.

mod average;
mod moments;
mod rank;
mod sketch;

pub use average::*;
pub use moments::*;
pub use rank::*;
pub use sketch::*;
