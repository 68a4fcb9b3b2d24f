//! From the user's text and options to a plan that DuckDB has bound.

use std::path::PathBuf;

use serde_json::Value as Json;

use crate::error::Span;
use crate::types::Column;

/// A query whose static parts have been run, and whose rest is bound.
pub struct Prepared {
    /// The user's query, which spans point into.
    pub text: String,
    pub inputs: Vec<Column>,
    /// The names of the inputs that were inferred.
    pub inferred: Vec<String>,
    /// The request table's name in the database. It is empty, and has the inputs as its columns.
    pub this: String,
    /// What DuckDB runs to give the reference answer for the rows of `this`.
    pub reference: String,
    /// The root operator of the bound plan of what staging left.
    pub plan: Json,
    /// The result's column names, as DuckDB gives them for the user's own query.
    pub names: Vec<String>,
    /// The parts that were run at build time.
    pub frozen: Vec<Frozen>,
    /// Every file and folder that was read.
    pub read: Vec<PathBuf>,
    pub fingerprint: String,
}

/// A part of the query that was replaced by its table.
pub struct Frozen {
    /// The table's name in the database.
    pub table: String,
    /// What to call it in docs and in emitted names, such as a CTE's name.
    pub label: String,
    pub span: Option<Span>,
    pub rows: usize,
    /// Whether it came from the training rows.
    pub is_fitted: bool,
}

impl Prepared {
    /// Where a `query_location` of the plan, with its length, is in the user's text.
    pub fn locate(&self, position: usize, length: usize) -> Option<Span> {
        self.text.get(position..position + length).map(|_| position..position + length)
    }
}
