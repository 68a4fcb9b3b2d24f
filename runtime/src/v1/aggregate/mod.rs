//! Aggregates over a list of values.
