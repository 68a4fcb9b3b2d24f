//! The meaning of SQL: the relational IR and its rewrites, the function table, models, and the
//! lowering of all those to the imperative IR. It learns of data only through [`plan::Facts`].
#![allow(missing_docs, reason = "it is no part of the API")]

pub mod functions;
pub mod lower;
pub mod model;
pub mod plan;
