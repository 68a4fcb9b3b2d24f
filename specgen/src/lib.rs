//! Compiles a DuckDB query and its static tables to allocation-free Rust.

#[cfg(feature = "package")]
mod frames;
mod query;
mod source;

pub use query::Query;
#[doc(inline)]
pub use specgen_ir::error::{Error, ErrorKind, Result};
#[doc(inline)]
pub use specgen_ir::options::{Layout, Shape, Storage};
#[doc(hidden)]
pub use {cache::Generated, query::Session, source::emit};

// These are public for the CLI, the macro and the tests. They are no part of the API.
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod backend;
#[doc(hidden)]
pub mod cache;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod explain;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod host;
