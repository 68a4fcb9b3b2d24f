//! How tables and models are laid out for the runtime. It knows no SQL and writes no code.
#![allow(missing_docs, reason = "it is no part of the API")]

pub mod file;
pub mod layout;
pub mod models;
