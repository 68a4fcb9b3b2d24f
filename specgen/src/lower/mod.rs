//! Turns the relational IR into the imperative one.
