//! Shapes, signatures and rewrites.
