//! Text and bytes.
//!
//! A function borrows from its argument wherever the result is a part of it.

mod case;
mod case_tables;
pub(crate) mod coding;
mod concat;
mod distance;
mod edit;
pub mod format;
mod grapheme;
mod grapheme_table;
pub mod indexed;
pub mod path;
mod pieces;
pub mod regex;
pub mod scan;
mod search;
mod set;
mod slice;
#[cfg(feature = "unicode")]
pub mod unicode;
#[cfg(feature = "unicode")]
mod unicode_table;
mod wildcard;
pub(crate) mod word;

pub use case::*;
pub use coding::*;
pub use concat::*;
pub use distance::*;
pub use edit::*;
pub use grapheme::*;
pub use pieces::*;
pub use search::*;
pub use set::*;
pub use slice::*;
pub use wildcard::*;
