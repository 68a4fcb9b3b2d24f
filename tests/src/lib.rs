//! The harness behind the suites.
