//! What to call the expressions that a table holds.

use specgen_ir::types::Type;

use super::{ExprId, FOUND, Op, Planner, Scan};

impl Planner<'_> {
    /// An expression with no alias is named after its first column, and what it does last.
    pub fn name_of(&self, scan: &Scan, id: ExprId) -> String {
        let expr = &self.exprs[id];
        let action = match &expr.op {
            _ if self.aliases.contains_key(&id) => "",
            // DuckDB wraps a scalar subquery in a test of its number of rows.
            Op::Case if expr.reads.is_empty() => {
                return self.name_of(scan, expr.args[expr.args.len() - 1]);
            }
            Op::Cast { .. } => return self.name_of(scan, expr.args[0]),
            Op::Column(..) => "",
            Op::Call { name, .. } => match &**name {
                "+" => "sum",
                "-" => "difference",
                "*" => "product",
                "/" | "//" => "quotient",
                name if name.starts_with(char::is_alphabetic) => name,
                _ => "derived",
            },
            Op::Coalesce => "or_else",
            _ if expr.ty == Type::Boolean => "test",
            _ => "choice",
        };
        let subject = self.subject_of(scan, id);
        if action.is_empty() { subject } else { format!("{subject}_{action}") }
    }

    fn subject_of(&self, scan: &Scan, id: ExprId) -> String {
        let expr = &self.exprs[id];
        let is_named = |arg: &&ExprId| {
            self.exprs.reads(**arg, scan.binder)
                && !matches!(self.exprs[**arg].op, Op::Column(_, FOUND))
        };
        let operand = || expr.args.iter().find(is_named).map(|&arg| self.subject_of(scan, arg));
        match (&expr.op, self.aliases.get(&id)) {
            (Op::Column(_, at), _) => {
                scan.source.columns.get(*at).map_or("rowid", |name| name).into()
            }
            (_, Some(alias)) => alias.to_string(),
            _ => operand().unwrap_or_else(|| "value".into()),
        }
    }
}
