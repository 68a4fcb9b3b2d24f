//! All that planning may ask of DuckDB and of the data.

use specgen_ir::error::{Error, Result, Span};
use specgen_ir::types::Column;
use specgen_ir::value::Rows;

/// The rows of a static that requests look into, or of a part of the query that is run at build time.
pub const MOST_ROWS: usize = 20_000_000;

pub trait Facts {
    /// Runs SQL that reads no table.
    fn evaluate(&self, sql: &str) -> Result<Rows>;

    /// The columns of a query, which is not run.
    fn describe(&self, sql: &str) -> Result<Vec<Column>>;

    /// The tables' contents, or `None` if the plan must serve any.
    fn known(&self) -> Option<&dyn Contents>;
}

pub trait Contents {
    fn query(&self, sql: &str) -> Result<Rows>;

    /// The same for a query with windows over many rows.
    fn query_windows(&self, sql: &str) -> Result<Rows>;

    /// Whether a query has more rows than can be compiled. It stops counting there.
    fn has_too_many_rows(&self, sql: &str) -> bool {
        self.query(&format!("SELECT 1 FROM ({sql}) LIMIT 1 OFFSET {MOST_ROWS}"))
            .is_ok_and(|rows| rows.len > 0)
    }
}

pub fn too_many_rows(table: &str, span: Option<Span>) -> Error {
    Error::refused(format!("`{table}` has more rows than the limit of {MOST_ROWS}"))
        .at(span)
        .help("keep only the rows that requests can reach, or group them in a subquery")
}

/// DuckDB's error in reading a table. Its position is in our own SQL, which the user never saw.
pub fn unreadable(table: &str, span: Option<Span>, error: &Error) -> Error {
    Error::refused(format!("cannot read `{table}`: {}", error.message())).at(span)
}
