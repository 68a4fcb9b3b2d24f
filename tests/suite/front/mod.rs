//! Statics, inference, staging, fitting and diagnostics.
