//! The three ways to run a query over a file of rows.
