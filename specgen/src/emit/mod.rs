//! Writes a verified program as Rust.
