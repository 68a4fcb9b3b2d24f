//! Models: read at build time, and evaluated as one instruction for each forest or matrix.
//!
//! A reader turns a file into a [`Predictor`]: its features' names and categories, and a graph of
//! steps on vectors. [`lower`] writes a call's features and that graph as IR, in which the steps
//! that hold data are [`Model`](crate::ir::Model)s. The interpreter evaluates those plainly, and emitted code runs
//! the runtime's kernels on the bytes from [`layout`](crate::weights::layout).

mod arguments;
mod bind;
mod call;
mod catalog;
mod categories;
mod embedded;
mod fuse;
mod graph;
mod names;
mod passes;
mod predictor;
mod read;
mod steps;
mod syntax;

pub use self::arguments::{Arguments, FIRST_FEATURE, MODEL, is_given};
pub use self::bind::is_raw;
pub use self::call::lower;
pub use self::catalog::Models;
pub use self::embedded::{Embedded, Own};
pub use self::passes::Passes;
pub use self::predictor::Predictor;
pub use self::read::read;
