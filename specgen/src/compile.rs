//! From a bound plan to a verified program.

use crate::ir::Verified;
use crate::options::Shape;

pub struct Compiled {
    pub program: Verified,
    pub shape: Shape,
    /// Whether the query groups or sorts, so that DuckDB must run it one request at a time.
    pub runs_alone: bool,
    /// What `explain` should tell a person, such as a join that only a scan can serve.
    pub notes: Vec<String>,
}
