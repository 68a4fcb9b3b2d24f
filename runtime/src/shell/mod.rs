//! What `specgen build` puts around a generated query.
//!
//! It is only ever built with the specgen that carries it, so unlike `__v1` it may change freely.

#[cfg(feature = "c")]
pub mod c;
pub mod data;
#[cfg(feature = "python")]
pub mod python;
pub mod state;
