//! Runs a verified program plainly: the oracle for emitted code.
