//! Text and bytes.
//!
//! A function borrows from its argument wherever the result is a part of it.

mod case;
mod case_tables;
mod concat;
mod slice;
pub(super) mod word;

pub use case::*;
pub use concat::*;
pub use slice::*;
