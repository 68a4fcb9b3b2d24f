//! A bound call's `function_data`.

use std::sync::Arc;

use serde_json::Value as Json;
use sha2::{Digest, Sha256};
use specgen_sql::functions::BindData;

use super::json::json_value;
use super::{function_name, text};
use crate::digest::hex;

/// Fields that make no call differ from another. A lambda is also among its call's arguments.
const IGNORED: [&str; 3] = ["lambda_expr", "query_location", "query_location_length"];

/// For a call of a function or of an aggregate.
pub(super) fn bind_data(call: &Json) -> BindData {
    let data = &call["function_data"];
    if !data.is_object() {
        return BindData::None;
    }
    known(data).unwrap_or_else(|| {
        BindData::Opaque(hex(Sha256::new_with_prefix(essence(data).to_string())))
    })
}

/// The fields that are passed over here follow from the call's arguments and type.
fn known(data: &Json) -> Option<BindData> {
    Some(if let Some(checks_overflow) = data["check_overflow"].as_bool() {
        BindData::Decimal { checks_overflow }
    } else if let Some(direction) = data["order_type"].as_str() {
        let (is_descending, nulls_first) = order(direction, text(data, "null_order"))?;
        BindData::Order { is_descending, nulls_first }
    } else if let Some(fields) = data["field_indexes"].as_array() {
        let position = |at: &Json| usize::try_from(at.as_u64()?).ok();
        BindData::Fields(fields.iter().map(position).collect::<Option<_>>()?)
    } else if let Some(separator) = data["separator"].as_str() {
        BindData::Separator(separator.into())
    } else if let Some(shares) = data["quantiles"].as_array() {
        let shares = shares.iter().map(|share| json_value(share).ok()).collect::<Option<_>>()?;
        BindData::Quantiles { shares, is_descending: data["desc"] == true }
    } else {
        let call = data["bind_data"].get("aggr_expr")?;
        BindData::Aggregate { name: function_name(call).into(), data: Arc::new(bind_data(call)) }
    })
}

/// Whether an order is descending, and whether NULL comes first in it.
pub(super) fn order(direction: &str, nulls: &str) -> Option<(bool, bool)> {
    let is_known =
        matches!((direction, nulls), ("ASCENDING" | "DESCENDING", "NULLS FIRST" | "NULLS LAST"));
    is_known.then(|| (direction == "DESCENDING", nulls == "NULLS FIRST"))
}

fn essence(json: &Json) -> Json {
    match json {
        Json::Array(items) => items.iter().map(essence).collect(),
        Json::Object(fields) => {
            let kept = fields.iter().filter(|(name, _)| !IGNORED.contains(&name.as_str()));
            kept.map(|(name, value)| (name.clone(), essence(value))).collect()
        }
        other => other.clone(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::db::Db;

    #[test]
    fn calls_have_equal_data_if_and_only_if_they_are_equal() {
        let calls = [
            "list_sort(l)",
            "list_sort(l, 'DESC')",
            "list_sort(l, 'ASC', 'NULLS FIRST')",
            "list_sum(l)",
            "list_aggregate(l, 'quantile_cont', 0.25)",
            "list_aggregate(l, 'quantile_cont', 0.75)",
            "list_aggregate(l, 'string_agg', '-')",
            "list_aggregate(l, 'string_agg', '+')",
            "struct_update(s, a := 1)",
            "struct_update(s, b := 1)",
            "struct_pack(a := l)",
            "struct_pack(b := l)",
            "list_transform(l, lambda x: x + 1)",
        ];
        let db = Db::open().unwrap();
        db.execute("CREATE TABLE t (l INTEGER[], s STRUCT(a INTEGER, b INTEGER))").unwrap();
        let plan = db.plan(&format!("SELECT {0}, {0} FROM t", calls.join(", "))).unwrap();
        let all = Vec::from_iter(plan["expressions"].as_array().unwrap().iter().map(bind_data));
        let (first, second) = all.split_at(calls.len());
        assert_eq!(first, second);
        for (at, data) in first.iter().enumerate() {
            assert!(!first[..at].contains(data), "{}: {data:?}", calls[at]);
        }
    }
}
