//! The `specialize!` macro.
