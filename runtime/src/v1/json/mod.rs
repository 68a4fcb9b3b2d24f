//! JSON, as DuckDB reads and writes it.
//!
//! [`parse()`] goes over a document once, and leaves a tape with an entry for each key and value.
//! The other functions take the text, its tape, and a position on the tape, which is negative
//! for a value that is missing.

mod compare;
mod edit;
mod find;
mod merge;
pub(crate) mod node;
mod parse;
pub mod path;
pub(crate) mod read;
mod rows;
mod structure;
pub(crate) mod write;

pub use self::compare::contains;
pub use self::edit::{Change, edit};
pub use self::find::{element, find, find_all, member};
pub use self::merge::{difference, merge};
pub use self::node::Kind;
pub use self::parse::parse;
pub use self::read::{bare, children, count, is_strict, keys, kind, scalar, text, type_name};
pub use self::rows::{full_key, key_of, parent_of, places, visit};
pub use self::structure::structure;
pub use self::write::{Style, enclose, quote, real, write};

/// What [`parse()`] gives.
pub type Tape<'a> = super::List<'a, u64>;

const MISSING: i64 = -1;
