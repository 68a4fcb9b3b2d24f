//! The builder behind all three front doors.
