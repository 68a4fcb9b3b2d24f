//! The forms of `predict`.
