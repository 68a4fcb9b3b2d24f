//! Chooses each static table's structure from its keys.
