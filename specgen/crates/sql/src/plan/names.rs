//! What to call the expressions that a table holds.

use specgen_ir::types::Type;
use specgen_ir::{Cmp, value::Value};

use super::{ExprId, FOUND, Op, Planner, Scan};

impl Planner<'_> {
    /// An expression with no alias is named after its first column, and what it does last.
    pub fn name_of(&self, scan: &Scan, id: ExprId) -> String {
        let expr = &self.exprs[id];
        // A pack's contract holds the names, so there they stay as they are.
        if let Some(name) = self.facts.known().and_then(|_| self.with_constant(scan, id)) {
            return name;
        }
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
                "||" if self.facts.known().is_some() => "joined",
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

    /// A name such as `seats_at_least_200`, `count_or_0` or `deviation_unless_0`.
    fn with_constant(&self, scan: &Scan, id: ExprId) -> Option<String> {
        let expr = Some(&self.exprs[id]).filter(|_| !self.aliases.contains_key(&id))?;
        let is_null = |id| self.exprs.value_of(id) == Some(&Value::Null);
        let (subject, words, constant) = match (&expr.op, &expr.args[..]) {
            (Op::Compare(cmp), &[subject, constant]) => (subject, cmp.words(), constant),
            (Op::Call { name, .. }, &[a, b]) => match (&**name, self.exprs.value_of(a).is_some()) {
                ("+", true) => (b, "plus", a),
                ("+", false) => (a, "plus", b),
                ("-", true) => (b, "subtracted_from", a),
                ("-", false) => (a, "minus", b),
                ("*", true) => (b, "times", a),
                ("*", false) => (a, "times", b),
                ("/" | "//", _) => (a, "over", b),
                _ => return None,
            },
            (Op::Coalesce, &[subject, constant]) => (subject, "or", constant),
            (Op::Case, &[test, then, subject])
                if is_null(then) && self.exprs[test].op == Op::Compare(Cmp::Eq) =>
            {
                (subject, "unless", self.exprs[test].args[1])
            }
            _ => return None,
        };
        let is_plain =
            matches!(self.exprs[constant].ty, Type::Int(_) | Type::Double | Type::Varchar);
        let constant = self.exprs.value_of(constant).filter(|_| is_plain)?.word()?;
        Some(format!("{}_{words}_{constant}", self.name_of(scan, subject)))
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
