//! The harness that holds specgen to DuckDB's answers. `docs/contract.md` describes its commands.

pub mod cases;
pub mod conformance;
pub mod documents;
pub mod generate;
pub mod hostile;
pub mod models;
pub mod mutate;
pub mod packs;
pub mod programs;
mod report;
pub mod run;
pub mod streams;
pub mod table;
pub mod wrapped;

use std::path::{Path, PathBuf};

/// A path below the `tests` folder.
pub fn path(relative: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(relative)
}

/// A column's type as a client of DuckDB sees it, which for a bare `NULL` is INTEGER.
fn type_name(column: &specgen_ir::types::Column) -> String {
    column.ty.to_string().replace("\"NULL\"", "INTEGER")
}
