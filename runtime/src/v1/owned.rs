//! Between the fields of rows and those of their owned twins.

pub use crate::owned::{Owned, own, view};
