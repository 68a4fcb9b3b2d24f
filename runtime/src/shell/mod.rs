//! What `specgen build` puts around a generated query.
//!
//! It is only ever built with the specgen that carries it, so unlike `__v1` it may change freely.

#[cfg(feature = "c")]
pub mod c;
pub mod data;
#[cfg(feature = "duckdb")]
pub mod duckdb;
#[cfg(any(feature = "duckdb", feature = "sqlite"))]
pub mod extension;
mod iso;
pub mod json;
#[cfg(feature = "python")]
pub mod python;
pub mod rows;
#[cfg(feature = "sqlite")]
pub mod sqlite;
pub mod state;
#[cfg(feature = "wasm")]
pub mod wasm;
