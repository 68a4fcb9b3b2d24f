//! Models: read at build time, and evaluated as one instruction for each forest or matrix.
//!
//! A reader turns a file into a [`Predictor`]: its features' names and categories, and a graph of
//! steps on vectors. [`lower`] writes a call's features and that graph as IR, in which the steps
//! that hold data are [`Model`](specgen_ir::Model)s. The interpreter evaluates those plainly, and emitted code runs
//! the runtime's kernels on their layouts.

mod arguments;
mod bind;
mod call;
mod catalog;
mod categories;
mod contributions;
mod data;
mod embedded;
mod features;
mod fuse;
mod graph;
mod names;
mod predictor;
mod read;
mod steps;
mod structure;

pub use self::arguments::{ABSENT, Arguments, FIRST_FEATURE, MODEL, OPTIONS, is_given};
pub use self::bind::MACROS;
pub use self::call::lower;
pub use self::catalog::Catalog;
pub use self::embedded::{Embedded, Own};
pub use self::predictor::{Output, Predictor};
pub use self::read::{EXTENSIONS, OTHER_EXTENSIONS, read, read_with};
