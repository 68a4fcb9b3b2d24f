//! Calls that are served with data that DuckDB works out at build time.

use std::sync::Arc;

use serde_json::Value as Json;
use specgen_ir::error::Result;
use specgen_ir::types::Type;
use specgen_ir::value::Value;
use specgen_sql::functions::BindData;
use specgen_sql::plan::{ExprId, Op};

use super::data::bind_data;
use super::json::{json_type, json_value};
use super::{Decoder, function_name};
use crate::db::zone_table;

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
            && let Some(zone) = exprs.value_of(zone).and_then(Value::as_text)
            && matches!(exprs[at].ty, Type::TIMESTAMP | Type::TimestampTz)
        {
            data = BindData::Zone(zone_table(self.db, zone, &exprs[at].ty)?);
        }
        if let &[map, key] = &args[..]
            && let Some(found) = self.look_up(node, map, key)
        {
            return Ok(found);
        }
        let op = Op::Call { name: name.into(), data: Arc::new(data) };
        let call = self.planner.make(op, args, ty, self.span(node));
        self.note_list(node, call);
        Ok(call)
    }

    /// A MAP's value, as a call that DuckDB can be asked about.
    pub(super) fn constant_map(&mut self, map: &Json) -> Result<ExprId> {
        let mut entries = map.clone();
        entries["type"]["id"] = "LIST".into();
        let (ty, entries) = json_value(&entries)?;
        let entries = self.planner.exprs.constant(&ty, entries);
        Ok(self.planner.call("map_from_entries", vec![entries], json_type(&map["type"])))
    }

    /// The request path holds no MAP. But a constant or a static one's keys and values are lists
    /// that DuckDB can make beforehand, and a look-up is a search of those.
    fn look_up(&mut self, node: &Json, map: ExprId, key: ExprId) -> Option<ExprId> {
        let map_type = &node["arguments"][0];
        if map_type["id"] != "MAP" {
            return None;
        }
        let Type::Struct(entry) = json_type(&map_type["type_info"]["child_type"]) else {
            return None;
        };
        let [(_, key_type), (_, value_type)] = &*entry else { return None };
        let (planner, list) = (&mut *self.planner, Type::list(value_type.clone()));
        let keys = planner.call("map_keys", vec![map], Type::list(key_type.clone()));
        let values = planner.call("map_values", vec![map], list.clone());
        let position = planner.call("list_position", vec![keys, key], Type::INTEGER);
        let position = planner.make(Op::Cast { is_try: false }, vec![position], Type::BIGINT, None);
        let value = planner.call("list_extract", vec![values, position], value_type.clone());
        match function_name(node) {
            "map_extract_value" => Some(value),
            "map_contains" | "contains" => {
                Some(planner.call("list_contains", vec![keys, key], Type::Boolean))
            }
            "map_extract" | "element_at" => {
                let [is_null, is_missing] =
                    [keys, position].map(|id| planner.test(Op::IsNull, &[id]));
                let [null, empty] = [Value::Null, Value::List([].into())]
                    .map(|value| planner.exprs.constant(&list, value));
                let one = planner.call("list_value", vec![value], list.clone());
                Some(planner.make(
                    Op::Case,
                    vec![is_null, null, is_missing, empty, one],
                    list,
                    None,
                ))
            }
            _ => None,
        }
    }
}
