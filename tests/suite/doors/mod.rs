//! The macro, build.rs and the command line, as a user meets them.
