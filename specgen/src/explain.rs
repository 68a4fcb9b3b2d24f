//! Says what a query was compiled to.
