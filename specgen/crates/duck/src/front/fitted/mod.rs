//! What `fit` froze, as a file that stands for the training rows.
//!
//! It is a DuckDB database, which keeps every type. It has the frozen tables, and a `Manifest`
//! with the query rewritten to read them. That is plain SQL, so a file does not depend on how a
//! later release would fit the same query.

mod columns;
mod read;
mod ties;
mod write;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use specgen_ir::error::Span;

pub use self::columns::Pruning;
pub(super) use self::read::Fitted;
pub use self::write::write;
use super::Frozen;
use super::fingerprint::Hashed;
use super::printed::Printed;

/// Every release reads all earlier versions. A change to what follows needs a new one.
const VERSION: i128 = 1;

/// The table whose one row has the `version`, and the manifest as `json`.
const MANIFEST: &str = "specgen";

/// The name under which a file is attached.
const FILE: &str = "__fitted_file";

#[derive(Serialize, Deserialize)]
struct Manifest {
    /// As the user wrote it.
    query: String,
    this: String,
    time_zone: Option<String>,
    inputs: Vec<Input>,
    /// The positions of the inputs that `key` named, and the same for `group` and `stream`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    key: Vec<usize>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    group: Vec<usize>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    stream: Vec<usize>,
    /// How each input's durations became intervals.
    durations: BTreeMap<String, String>,
    /// The hash of the training rows.
    training: String,
    /// The statics and the models that the tables depend on.
    files: Vec<Hashed>,
    /// The columns of the statics that the query names, if other ones could make it read more.
    static_columns: BTreeMap<String, Vec<String>>,
    /// The query with the tables in place of its statistics, if it has any.
    sql: Option<String>,
    /// Where nodes are in `sql`, and where they were in `query`.
    origins: Vec<(Span, Span)>,
    tables: Vec<Table>,
}

#[derive(Serialize, Deserialize)]
struct Input {
    name: String,
    /// In DuckDB's DDL.
    #[serde(rename = "type")]
    ty: String,
    nullable: bool,
}

#[derive(Serialize, Deserialize)]
struct Table {
    name: String,
    label: String,
    span: Option<Span>,
    is_partitions: bool,
}

/// What fitting made of a query that has statistics. Its spans are in DuckDB's positions.
pub(super) struct Fitting {
    pub printed: Printed,
    pub parts: Vec<Frozen>,
}
