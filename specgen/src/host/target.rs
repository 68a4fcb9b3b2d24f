//! What `specgen build` can write.

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Target {
    /// Static and shared libraries, and their header
    C,
    /// An extension module, its type stubs, and a wheel of both
    Python,
    /// The same for a query that was trained on pandas: a request's NaN is NULL
    Pandas,
    /// An extension that adds the query to DuckDB as a function
    Duckdb,
    /// An extension that adds the query to SQLite as a table-valued function
    Sqlite,
    /// A WebAssembly module, and a JavaScript package around it
    Wasm,
}

impl Target {
    pub(super) fn is_python(self) -> bool {
        matches!(self, Self::Python | Self::Pandas)
    }
}
