//! What all of specgen's layers share: errors, options, types and values, and the imperative IR with
//! its verifier, its passes and its interpreter. It knows no file, no database and no layout.
#![allow(missing_docs, reason = "it is no part of the API")]

pub mod error;
pub mod interp;
pub mod literal;
pub mod options;
mod program;
mod quoting;
pub mod requests;
pub mod sql;
pub mod tolerance;
pub mod types;
pub mod value;
pub mod weights;

#[doc(hidden)]
pub use inventory;
pub use program::*;
