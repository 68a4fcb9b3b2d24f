//! Expressions of one static table printed back as SQL, for DuckDB to evaluate at build time.

use specgen_ir::sql::Ident;
use specgen_ir::sql::Quoted;
use specgen_ir::sql::literal;

use super::{Aggregate, ExprId, Exprs, FOUND, Op, ROW_ID, SortKey};
use crate::functions::BindData;

/// Printing unshares the graph, so a larger expression is left to the request path.
const MAX_SIZE: usize = 2000;

/// What DuckDB binds for these follows from their arguments, so it binds the same again.
const REBOUND: [&str; 13] = [
    "+",
    "-",
    "*",
    "%",
    "list_value",
    "map",
    "map_from_entries",
    "map_keys",
    "map_values",
    "strftime",
    "strptime",
    "timezone",
    "try_strptime",
];

pub fn column_name(index: usize) -> String {
    if index == ROW_ID { "row_id".into() } else { format!("c{index}") }
}

impl Exprs {
    /// `None` if SQL cannot say exactly this. The expression reads at most one binder.
    pub fn sql(&self, id: ExprId) -> Option<String> {
        self.print(id, false)
    }

    /// SQL that is NULL where the expression fails, and else a struct with its value as `v`.
    pub fn attempt_sql(&self, id: ExprId) -> Option<String> {
        Some(format!("TRY(system.main.struct_pack(v := {}))", self.print(id, true)?))
    }

    fn print(&self, id: ExprId, is_tried: bool) -> Option<String> {
        let expr = &self[id];
        if expr.size > MAX_SIZE {
            return None;
        }
        let args = expr.args.iter().map(|&arg| self.print(arg, is_tried));
        let args: Vec<String> = args.collect::<Option<_>>()?;
        Some(match &expr.op {
            Op::Column(_, FOUND) => "true".into(),
            Op::Column(_, index) => column_name(*index),
            Op::Constant(value) => literal(&expr.ty, value),
            Op::Slot { number, field } => {
                // Before binding, the variable is NULL.
                let name = super::variable(*number, *field, &expr.ty);
                format!("CAST(system.main.getvariable({}) AS {})", Quoted(&name), expr.ty)
            }
            Op::Cast { is_try: false } => format!("CAST({} AS {})", args[0], expr.ty),
            Op::Cast { is_try: true } => format!("TRY_CAST({} AS {})", args[0], expr.ty),
            Op::Compare(cmp) => format!("({} {} {})", args[0], cmp.sql(), args[1]),
            Op::Same => format!("({} IS NOT DISTINCT FROM {})", args[0], args[1]),
            Op::And => format!("({})", args.join(" AND ")),
            Op::Or => format!("({})", args.join(" OR ")),
            Op::Not => format!("(NOT {})", args[0]),
            Op::IsNull => format!("({} IS NULL)", args[0]),
            Op::In => format!("({} IN ({}))", args[0], args[1..].join(", ")),
            Op::Coalesce => format!("COALESCE({})", args.join(", ")),
            Op::Try => format!("TRY({})", args[0]),
            Op::Case => {
                let arms = args.chunks(2).map(|arm| match arm {
                    [when, then] => format!("WHEN {when} THEN {then} "),
                    _ => format!("ELSE {} ", arm[0]),
                });
                format!("(CASE {}END)", arms.collect::<String>())
            }
            // TRY takes no volatile function, so a cast fails in its place.
            Op::Call { name, .. } if is_tried && &**name == "error" => {
                "(CASE WHEN CAST('error' AS BOOLEAN) THEN NULL END)".into()
            }
            Op::Call { name, .. } if name.starts_with("__json_") => return None,
            Op::Call { name, data } => {
                let call = format!("system.main.{}({})", Ident(name), args.join(", "));
                match (**data == BindData::None, REBOUND.contains(&&**name)) {
                    (true, _) => call,
                    // Arguments that are already widened would widen a DECIMAL result again.
                    (false, true) => format!("CAST({call} AS {})", expr.ty),
                    (false, false) => return None,
                }
            }
            Op::Member(_) | Op::At | Op::Seek { .. } | Op::Embedded(_) | Op::Lambda { .. } => {
                return None;
            }
        })
    }

    pub fn all_sql(&self, ids: &[ExprId]) -> Option<Vec<String>> {
        ids.iter().map(|&id| self.sql(id)).collect()
    }

    pub fn order_sql(&self, order: &[SortKey]) -> Option<Vec<String>> {
        let print = |key: &SortKey| {
            let direction = if key.is_descending { "DESC" } else { "ASC" };
            let nulls = if key.nulls_first { "FIRST" } else { "LAST" };
            Some(format!("{} {direction} NULLS {nulls}", self.sql(key.key)?))
        };
        order.iter().map(print).collect()
    }

    pub fn aggregate_sql(&self, aggregate: &Aggregate) -> Option<String> {
        let distinct = if aggregate.is_distinct { "DISTINCT " } else { "" };
        let args = self.all_sql(&aggregate.args)?.join(", ");
        let order = clause(" ORDER BY ", &self.order_sql(&aggregate.order)?, ", ");
        let filter = match aggregate.filter {
            Some(test) => format!(" FILTER (WHERE {})", self.sql(test)?),
            None => String::new(),
        };
        Some(format!("system.main.{}({distinct}{args}{order}){filter}", Ident(&aggregate.name)))
    }
}

/// Nothing if there are no items.
pub fn clause(keyword: &str, items: &[String], separator: &str) -> String {
    if items.is_empty() { String::new() } else { format!("{keyword}{}", items.join(separator)) }
}
