//! Finds the DuckDB library.

fn main() {}
