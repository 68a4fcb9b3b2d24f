//! A digest of what a window computes, by which a saved state knows its query.
//!
//! It follows each column back to the inputs and the tables. So it stays the same when other
//! columns change, and when the data does. Saved states hold it, so its recipe must not change.

use std::collections::HashMap;

use serde_json::Value as Json;
use sha2::{Digest, Sha256};

use super::json::json_type;
use super::owners::{Owners, column};
use super::{function_name, items, text};
use crate::digest::hex;

/// The fields of an expression that hold others, or say what is done with those.
const FIELDS: [&str; 26] = [
    "children",
    "child",
    "left",
    "right",
    "input",
    "lower",
    "upper",
    "case_checks",
    "when_expr",
    "then_expr",
    "else_expr",
    "expression",
    "partitions",
    "orders",
    "arg_orders",
    "order_bys",
    "filter",
    "filters",
    "start",
    "start_expr",
    "end",
    "end_expr",
    "exclude_clause",
    "null_order",
    "comparison",
    "function_data",
];
const FLAGS: [&str; 4] = ["distinct", "ignore_nulls", "try_cast", "aggregate_type"];

pub(super) struct Origins<'a> {
    owners: &'a Owners,
    ctes: HashMap<u64, &'a Json>,
    known: HashMap<(*const Json, usize), String>,
}

/// Stands for an operator's rows among its columns.
const ROWS: usize = usize::MAX;

fn digest(text: &str) -> String {
    hex(Sha256::new_with_prefix(text))[..16].to_owned()
}

impl<'a> Origins<'a> {
    pub fn new(owners: &'a Owners, ctes: HashMap<u64, &'a Json>) -> Self {
        Self { owners, ctes, known: HashMap::new() }
    }

    /// That of one call of a window operator.
    pub fn window(&mut self, node: &'a Json, call: &Json) -> String {
        let children = items(node, "children");
        digest(&(self.of(&children[0], ROWS) + &self.expression(call, children)))
    }

    /// The operator and the column that a position among those of `sides` stands for.
    fn among(&mut self, sides: &'a [Json], mut at: usize) -> String {
        for side in sides {
            match at.checked_sub(self.owners.width(side)) {
                Some(rest) => at = rest,
                None => return self.of(side, at),
            }
        }
        String::new()
    }

    fn expression(&mut self, json: &Json, sides: &'a [Json]) -> String {
        if let Some(at) = column(json) {
            return self.among(sides, at);
        }
        match json {
            Json::Array(all) => {
                Vec::from_iter(all.iter().map(|it| self.expression(it, sides))).join(",")
            }
            Json::Object(fields) => {
                let mut parts = format!("{} {}", text(json, "type"), function_name(json));
                if let Some(constant) = fields.get("value").filter(|it| it.is_object()) {
                    parts += &format!(" {} {}", json_type(&constant["type"]), constant["value"]);
                }
                if let Some(ty) = fields.get("return_type") {
                    parts += &format!(" {}", json_type(ty));
                }
                // What a lambda reads is numbered on its own.
                let inner = FIELDS.iter().chain(&FLAGS).map(|&name| (name, sides));
                for (name, sides) in inner.chain([("lambda_expr", &[][..])]) {
                    if let Some(field) = fields.get(name).filter(|it| !it.is_null()) {
                        parts += &format!(" {name}({})", self.expression(field, sides));
                    }
                }
                parts
            }
            other => other.to_string(),
        }
    }

    fn of(&mut self, node: &'a Json, at: usize) -> String {
        if let Some(known) = self.known.get(&(std::ptr::from_ref(node), at)) {
            return known.clone();
        }
        let origin =
            match (text(node, "type").trim_start_matches("LOGICAL_"), items(node, "children")) {
                ("MATERIALIZED_CTE", [_, body]) => self.of(body, at),
                ("CTE_REF", _) => {
                    match node["cte_index"].as_u64().and_then(|it| self.ctes.get(&it)) {
                        Some(definition) => self.of(definition, at),
                        None => String::new(),
                    }
                }
                (kind, sides) if at == ROWS => self.rows(kind, node, sides),
                (kind, sides) => self.column(kind, node, sides, at),
            };
        self.known.insert((node, at), origin.clone());
        origin
    }

    /// What decides whether an event gets this far. A join that drops none is no part of it.
    fn rows(&mut self, kind: &str, node: &'a Json, sides: &'a [Json]) -> String {
        let drops = !matches!(text(node, "join_type"), "" | "LEFT" | "SINGLE" | "MARK");
        let counted = if drops || kind == "CROSS_PRODUCT" { sides.len() } else { 1 };
        let below: String = sides.iter().take(counted).map(|side| self.of(side, ROWS)).collect();
        match kind {
            "FILTER" => digest(&(below + &self.expression(&node["expressions"], sides))),
            _ if drops => digest(&(below + &self.matching(node, sides))),
            _ => below,
        }
    }

    fn matching(&mut self, join: &'a Json, sides: &'a [Json]) -> String {
        let mut parts = text(join, "join_type").to_owned();
        for condition in items(join, "conditions") {
            parts += text(condition, "comparison");
            parts += &self.expression(&condition["left"], sides);
            parts += &self.expression(&condition["right"], sides.get(1..).unwrap_or_default());
        }
        parts + &self.expression(&join["condition"], sides)
    }

    fn column(&mut self, kind: &str, node: &'a Json, sides: &'a [Json], at: usize) -> String {
        let picked = |field, at: usize| match items(node, field).get(at) {
            Some(position) => position.as_u64().unwrap_or_default() as usize,
            None => at,
        };
        let added = |origins: &mut Self, all: Vec<&Json>, at: usize| match all.get(at).copied() {
            Some(only) if column(only).is_some() => origins.expression(only, sides),
            other => digest(&origins.expression(other.unwrap_or(&Json::Null), sides)),
        };
        let expressions = items(node, "expressions").iter();
        match (kind, sides) {
            ("GET", []) => table_column(node, at),
            ("PROJECTION", _) => added(self, expressions.collect(), at),
            ("FILTER", [input]) => self.of(input, picked("projection_map", at)),
            ("ORDER_BY", [input]) => self.of(input, picked("projections", at)),
            ("WINDOW" | "UNNEST", [input]) => match at.checked_sub(self.owners.width(input)) {
                Some(at) => {
                    digest(&(self.of(input, ROWS) + &added(self, expressions.collect(), at)))
                }
                None => self.of(input, at),
            },
            ("AGGREGATE_AND_GROUP_BY", [input]) => {
                let all = items(node, "groups").iter().chain(expressions).collect();
                digest(&(self.of(input, ROWS) + &added(self, all, at)))
            }
            (_, [left, right]) if kind.ends_with("JOIN") || kind == "CROSS_PRODUCT" => {
                let kept = match items(node, "left_projection_map").len() {
                    0 => self.owners.width(left),
                    kept => kept,
                };
                let Some(at) = at.checked_sub(kept) else {
                    return self.of(left, picked("left_projection_map", at));
                };
                let own = self.of(right, picked("right_projection_map", at));
                match self.matching(node, sides) + &self.of(right, ROWS) {
                    _ if kind == "CROSS_PRODUCT" => own,
                    matching => digest(&(matching + &own)),
                }
            }
            _ => sides.iter().map(|side| self.of(side, at)).collect(),
        }
    }
}

/// A frozen table's own names depend on the rest of the query, so only its types count.
fn table_column(node: &Json, at: usize) -> String {
    let table = text(&node["function_data"], "table").to_ascii_lowercase();
    let index = items(node, "column_indexes").get(at).and_then(|it| it["index"].as_u64());
    let of = |field| items(node, field).get(usize::try_from(index?).ok()?);
    match of("names").and_then(Json::as_str) {
        Some(name) if table == "__this__" || !table.starts_with("__") => {
            digest(&format!("{table}.{}", name.to_ascii_lowercase()))
        }
        _ => of("returned_types").map(|ty| json_type(ty).to_string()).unwrap_or_default(),
    }
}
