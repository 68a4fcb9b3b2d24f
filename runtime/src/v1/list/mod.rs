//! Lists and arrays.
