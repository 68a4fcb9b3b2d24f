//! Loads the static tables.
