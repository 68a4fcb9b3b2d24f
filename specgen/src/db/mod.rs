//! The DuckDB connection behind a build.
