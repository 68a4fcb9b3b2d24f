//! Which columns of the frozen tables a query reads. The others may be training rows.

use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::Value as Json;
use specgen_ir::error::{Error, Result};

use crate::db::Db;
use crate::front::tree::{items, text, walk};

/// Which columns count as read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Pruning {
    /// Those that the answer needs.
    Needed,
    /// Also those that the query selects, as with `*`, and then does not use.
    Selected,
}

/// For each table that is scanned, the lines in which DuckDB lists its columns.
pub struct Scans(FxHashMap<String, FxHashSet<String>>);

impl Scans {
    pub fn of(db: &Db, sql: &str, pruning: Pruning) -> Result<Self> {
        let explain = || db.as_user(|| db.query(&format!("EXPLAIN (FORMAT JSON) {sql}")));
        let rows = match pruning {
            // No other rewrite runs, since some would use that the request table is empty.
            Pruning::Needed => db.with_rewrites(&["unused_columns", "cte_inlining"], explain),
            Pruning::Selected => explain(),
        }?;
        let mut reader =
            serde_json::Deserializer::from_str(rows.values[1][0].as_text().unwrap_or_default());
        reader.disable_recursion_limit();
        let plan: Json = serde::Deserialize::deserialize(&mut reader)
            .map_err(|cause| Error::internal(format!("cannot read DuckDB's plan: {cause}")))?;
        let mut scans: FxHashMap<_, FxHashSet<_>> = FxHashMap::default();
        let below =
            |node| items(Json::get(node, "children").unwrap_or(&Json::Null)).iter().collect();
        for operator in walk(items(&plan).iter().collect(), below) {
            let (table, listed) =
                (text(&operator["extra_info"]["Table"]), &operator["extra_info"]["Projections"]);
            let table = table.rsplit('.').next().unwrap_or_default().trim_matches('"');
            let lines = items(listed).iter().chain([listed]).map(|line| text(line).to_owned());
            scans.entry(table.to_owned()).or_default().extend(lines);
        }
        Ok(Self(scans))
    }

    /// A line is a column's name, a line of that, or a path into a struct.
    pub fn reads(&self, table: &str, column: &str) -> bool {
        let Some(lines) = self.0.get(table) else { return false };
        let path = format!("{column}.");
        column.split('\n').any(|line| !line.is_empty() && lines.contains(line))
            || lines.iter().any(|line| line.starts_with(&path))
    }
}
