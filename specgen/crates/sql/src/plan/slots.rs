//! Single values of the data, such as a fitted mean, in a plan that must not know them.
//!
//! Each is a variable of DuckDB's, so that static SQL can read it. What requests need of them is
//! one more table, of one row.

use specgen_ir::error::Result;
use specgen_ir::types::Type;

use super::{Binder, ExprId, Index, Matches, Op, Planner, Scan, StaticRows, Step, Tables, Take};

/// The variable for a column of one of the plan's `slots`.
/// It has the type in its name, so that an earlier plan's value cannot change how SQL binds.
pub fn variable(number: usize, field: usize, ty: &Type) -> String {
    format!("slot {number}.{field} {ty}")
}

impl Planner<'_> {
    /// A slot for each column of a query that gives one row.
    pub fn slots(&mut self, sql: &str, names: &[String], types: &[Type]) -> Vec<ExprId> {
        let (number, _) = self.slots.insert_full((sql.to_owned(), types.to_vec()));
        let slot = |(field, (name, ty)): (usize, (&String, &Type))| {
            let id = self.exprs.intern(Op::Slot { number, field }, Vec::new(), ty.clone(), None);
            self.aliases.entry(id).or_insert_with(|| name.as_str().into());
            id
        };
        names.iter().zip(types).enumerate().map(slot).collect()
    }

    /// Whether a scan with an index has any row that a request can reach.
    pub(super) fn has_rows(&mut self, scan: &Scan, index: &Index) -> ExprId {
        let sql = format!("SELECT count(*) > 0 FROM (FROM ({}) LIMIT 1)", index.sql);
        self.slots(&sql, &[format!("has_{}", scan.source.name)], &[Type::Boolean])[0]
    }

    /// The step that makes the slots in `wanted` known to the steps after it.
    pub(super) fn read_slots(&mut self, wanted: Vec<ExprId>, tables: &mut Tables) -> Result<Step> {
        let sql = "SELECT 1 AS n".to_owned();
        let source = StaticRows { name: "scalars".into(), columns: Vec::new(), sql: sql.clone() };
        let index = Index { len: Some(1), ..Index::new(sql, Vec::new(), Matches::One) };
        let scan = Scan { index: Some(index), ..Scan::new(Binder::SLOTS, source, None) };
        self.store(&scan, wanted, tables)?;
        Ok(Step::Scan(Box::new(Scan { take: Take::First, ..scan })))
    }
}
