//! Answers the planner's questions.

use specgen_ir::error::Result;
use specgen_ir::options::Storage;
use specgen_ir::types::Column;
use specgen_sql::plan::{Contents, Facts};

use crate::db::{Db, Rows};

/// The facts of a database. For a pack, they leave out what its tables hold.
pub struct FactsOf<'a>(pub &'a Db, pub Storage);

impl Facts for FactsOf<'_> {
    fn evaluate(&self, sql: &str) -> Result<Rows> {
        self.0.query(sql)
    }

    fn describe(&self, sql: &str) -> Result<Vec<Column>> {
        self.0.describe(sql)
    }

    fn known(&self) -> Option<&dyn Contents> {
        (self.1 == Storage::Embedded).then_some(self.0)
    }
}

impl Contents for Db {
    fn query(&self, sql: &str) -> Result<Rows> {
        self.query(sql)
    }

    fn query_windows(&self, sql: &str) -> Result<Rows> {
        self.with_fast_windows(|| self.query(sql))
    }
}
