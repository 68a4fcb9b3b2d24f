//! All that talks to DuckDB: reading files, running static parts, decoding its plans, answering the
//! planner's questions, and checking a program against its answers.
#![allow(missing_docs, reason = "it is no part of the API")]

pub mod bind;
pub mod check;
pub mod compile;
pub mod db;
pub mod decode;
pub mod digest;
pub mod evidence;
mod facts;
pub mod files;
pub mod front;
pub mod models;
pub mod statics;
