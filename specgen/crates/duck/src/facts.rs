//! Answers the planner's questions.

use specgen_ir::error::Result;
use specgen_sql::plan::Facts;

use crate::db::{Db, Rows};

impl Facts for Db {
    fn query(&self, sql: &str) -> Result<Rows> {
        self.query(sql)
    }

    fn query_windows(&self, sql: &str) -> Result<Rows> {
        self.with_fast_windows(|| self.query(sql))
    }
}
