//! Compiles a DuckDB query and its static tables to allocation-free Rust.

mod error;
mod evidence;
mod files;
mod literal;
mod lower;
mod plan;
mod query;

pub use error::{Error, ErrorKind, Result};
pub use options::{Layout, Shape};
pub use query::Query;
#[doc(hidden)]
pub use {cache::Generated, query::Session};

// The stages are public for the CLI, the macro and the tests. They are no part of the API.
#[doc(hidden)]
pub mod backend;
#[doc(hidden)]
pub mod cache;
#[doc(hidden)]
pub mod check;
#[doc(hidden)]
pub mod cli;
#[doc(hidden)]
pub mod compile;
#[doc(hidden)]
pub mod db;
#[doc(hidden)]
pub mod digest;
#[doc(hidden)]
pub mod emit;
#[doc(hidden)]
pub mod explain;
#[doc(hidden)]
pub mod front;
#[doc(hidden)]
pub mod functions;
#[doc(hidden)]
pub mod host;
#[doc(hidden)]
pub mod interp;
#[doc(hidden)]
pub mod ir;
#[doc(hidden)]
pub mod layout;
#[doc(hidden)]
pub mod model;
#[doc(hidden)]
pub mod options;
#[doc(hidden)]
pub mod sql;
#[doc(hidden)]
pub mod statics;
#[doc(hidden)]
pub mod types;
#[doc(hidden)]
pub mod value;
#[doc(hidden)]
pub mod weights;
