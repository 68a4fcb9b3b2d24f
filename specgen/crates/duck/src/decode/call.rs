//! Calls that are served with data that DuckDB works out at build time.

use std::sync::Arc;

use serde_json::Value as Json;
use specgen_ir::error::Result;
use specgen_ir::types::Type;
use specgen_ir::value::Value;
use specgen_sql::functions::BindData;
use specgen_sql::plan::{ExprId, Op, column_name};

use super::data::bind_data;
use super::{Decoder, function_name};
use crate::db::{named_zones, zone_table};

/// A larger expression is taken to give any zone.
const MOST_SEARCHED: usize = 1000;

impl Decoder<'_, '_> {
    /// A bound function's call, whose arguments are decoded.
    pub(super) fn function(
        &mut self,
        node: &Json,
        mut args: Vec<ExprId>,
        ty: Type,
    ) -> Result<ExprId> {
        self.match_features(node, &mut args)?;
        let (name, exprs) = (function_name(node), &self.planner.exprs);
        let mut data = bind_data(node);
        if let ("timezone", &[zone, at]) = (name, &args[..])
            && matches!(exprs[at].ty, Type::TIMESTAMP | Type::TimestampTz)
        {
            if let Some(zone) = exprs.value_of(zone).and_then(Value::as_text) {
                data = BindData::Zone(zone_table(self.db, zone, &exprs[at].ty)?);
            } else if let Some(names) = self.zone_names(zone) {
                let names: Vec<&str> = names.iter().filter_map(Value::as_text).collect();
                data = BindData::Zones(named_zones(self.db, Some(&names))?);
            }
        }
        let op = Op::Call { name: name.into(), data: Arc::new(data) };
        let call = self.planner.make(op, args, ty, self.span(node));
        self.note_list(node, call);
        Ok(call)
    }

    /// All the names that an expression can give, if they are constants and static columns.
    fn zone_names(&self, id: ExprId) -> Option<Vec<Value>> {
        let expr = &self.planner.exprs[id];
        let among = |ids: &mut dyn Iterator<Item = &ExprId>| {
            ids.map(|&id| self.zone_names(id)).collect::<Option<Vec<_>>>().map(|all| all.concat())
        };
        match &expr.op {
            _ if expr.size > MOST_SEARCHED => None,
            Op::Constant(name) => Some(vec![name.clone()]),
            Op::Coalesce => among(&mut expr.args.iter()),
            Op::Case => among(&mut expr.args.chunks(2).filter_map(<[_]>::last)),
            Op::Column(binder, at) => {
                let sql = format!(
                    "SELECT DISTINCT {} FROM ({})",
                    column_name(*at),
                    self.scanned.get(binder)?
                );
                self.planner.contents()?.query(&sql).ok()?.values.pop()
            }
            _ => None,
        }
    }
}
