//! All that planning may ask of the data.

use specgen_ir::error::{Error, Result};
use specgen_ir::value::Rows;

/// The rows of a static that requests look into, or of a part of the query that is run at build time.
pub const MOST_ROWS: usize = 20_000_000;

pub trait Facts {
    fn query(&self, sql: &str) -> Result<Rows>;

    /// The same for a query with windows over many rows.
    fn query_windows(&self, sql: &str) -> Result<Rows>;

    /// Whether a query has more rows than can be compiled. It stops counting there.
    fn has_too_many_rows(&self, sql: &str) -> bool {
        self.query(&format!("SELECT 1 FROM ({sql}) LIMIT 1 OFFSET {MOST_ROWS}"))
            .is_ok_and(|rows| rows.len > 0)
    }
}

pub fn too_many_rows(table: &str) -> Error {
    Error::refused(format!("`{table}` has more rows than the limit of {MOST_ROWS}"))
        .help("keep only the rows that requests can reach, or group them in a subquery")
}
