//! The row types' other forms. SQL's own functions work them out, so they agree with a query's.

mod decimal;
mod temporal;
