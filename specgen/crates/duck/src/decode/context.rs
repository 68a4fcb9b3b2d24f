//! What the decoder must be told, since a plan does not say it.

use specgen_ir::error::Span;
use specgen_ir::types::Column;
use specgen_sql::model::Catalog;
use specgen_sql::plan::Origin;

pub trait Context {
    /// The request table's name in the database.
    fn request(&self) -> &str;

    fn inputs(&self) -> &[Column];

    /// The inputs whose values the rows of one request share. Empty if a request is one row.
    fn group(&self) -> &[usize];

    /// The same for `key`.
    fn key(&self) -> &[usize];

    /// The input that `stream` names.
    fn stream(&self) -> Option<usize>;

    /// Where the text calls a window function. A plan does not say.
    fn window(&self, name: &str, partitions: usize) -> Option<Span>;

    /// The names of the result's columns.
    fn outputs(&self) -> &[String];

    fn models(&self) -> &Catalog;

    /// Any other table, by its name in the database.
    fn table(&self, name: &str) -> Known;

    /// Where a stretch of the SQL that was bound is in the user's text.
    fn locate(&self, position: usize, length: usize) -> Option<Span>;
}

/// A table as the user knows it.
pub struct Known {
    pub name: String,
    pub span: Option<Span>,
    pub origin: Origin,
}
