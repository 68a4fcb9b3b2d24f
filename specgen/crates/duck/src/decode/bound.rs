//! A bound plan, and what may be asked of it without decoding it.

use std::collections::HashMap;
use std::iter::from_fn;

use serde_json::Value as Json;
use specgen_ir::error::{Result, Span};

use super::{function_name, items, position, text};
use crate::db::Db;

/// DuckDB's plan of one statement, with the optimizer off.
pub struct BoundPlan(pub(super) Json);

/// Something in a plan that can differ from one run to the next.
pub enum Use<'a> {
    /// Of a function of any kind.
    Call {
        name: &'a str,
        arity: usize,
        /// The first argument, if it is constant text.
        first_text: Option<&'a str>,
        /// In the SQL that was bound.
        span: Option<Span>,
    },
    Sample {
        is_seeded: bool,
        is_reservoir: bool,
    },
}

impl BoundPlan {
    pub fn of(db: &Db, sql: &str) -> Result<Self> {
        db.plan(sql).map(Self)
    }

    /// The stored tables that it reads.
    pub fn tables(&self) -> impl Iterator<Item = &str> {
        self.operators().filter_map(|operator| operator["function_data"]["table"].as_str())
    }

    /// How often each CTE is read.
    pub(super) fn cte_uses(&self) -> HashMap<u64, usize> {
        let mut uses = HashMap::new();
        for index in self.operators().filter_map(|operator| operator.get("cte_index")?.as_u64()) {
            *uses.entry(index).or_default() += 1;
        }
        uses
    }

    /// DuckDB's name for each operator, such as `ASOF_JOIN`.
    pub fn operator_names(&self) -> impl Iterator<Item = &str> {
        self.operators().filter_map(|operator| text(operator, "type").strip_prefix("LOGICAL_"))
    }

    pub fn has_asof_join(&self) -> bool {
        self.operator_names().any(|name| name == "ASOF_JOIN")
    }

    /// Every call and sample, each before those inside it.
    pub fn uses(&self) -> impl Iterator<Item = Use<'_>> {
        let nodes = preorder(&self.0, |node, pending| match node {
            Json::Array(items) => pending.extend(items.iter().rev()),
            Json::Object(fields) => pending.extend(fields.values().rev()),
            _ => {}
        });
        nodes.filter(|node| node.is_object()).flat_map(|node| {
            let call = node.get("qname").map(|_| Use::Call {
                name: function_name(node),
                arity: items(node, "arguments").len(),
                first_text: node["children"][0]["value"]["value"].as_str(),
                span: position(node).map(|(start, length)| start..start + length),
            });
            let sample = node.get("sample_options").map(|sample| Use::Sample {
                is_seeded: sample["seed"].as_i64().is_some_and(|seed| seed >= 0),
                is_reservoir: text(sample, "method").eq_ignore_ascii_case("reservoir"),
            });
            call.into_iter().chain(sample)
        })
    }

    fn operators(&self) -> impl Iterator<Item = &Json> {
        preorder(&self.0, |node, pending| pending.extend(items(node, "children").iter().rev()))
    }
}

/// `push` adds the nodes right below one, the last first.
fn preorder<'a>(
    root: &'a Json,
    push: fn(&'a Json, &mut Vec<&'a Json>),
) -> impl Iterator<Item = &'a Json> {
    let mut pending = vec![root];
    from_fn(move || pending.pop().inspect(|node| push(node, &mut pending)))
}
