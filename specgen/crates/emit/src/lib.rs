//! Writes a verified program as Rust. It makes no decision about types or meaning.
#![allow(missing_docs, reason = "it is no part of the API")]

mod ahead;
mod api;
mod batches;
mod body;
mod context;
mod cuts;
mod data;
mod docs;
mod group;
mod host;
mod job;
mod lists;
mod literal;
mod loaded;
mod locals;
mod long;
mod lookup;
mod model;
mod names;
mod ops;
mod rows;
mod store;
mod stream;
mod table;
mod test;
mod types;
mod writer;

pub use docs::About;
pub use host::{Description, Record, entry_columns};
pub use job::{Emitted, Job};
pub use names::field_names;
pub use rows::columns_of;
pub use types::{RowStruct, Types};
