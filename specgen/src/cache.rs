//! Keeps results by content between builds.
