//! Which parts of a query stay within a request. DuckDB binds each, so no name is resolved here.

use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::Value as Json;

use super::fit;
use super::request::{Request, TRAINING};
use super::scope::{self, Flow, Scopes};
use super::tree::{self, Edits, Id, class, id, items, kind, text};
use crate::decode::{BoundPlan, Keys, Owners};

pub fn owners(request: &Request, table: &str, plan: &BoundPlan) -> Owners {
    Owners::of(
        plan,
        &Keys {
            table,
            inputs: &request.columns,
            sets: [&request.key, &request.group],
            stream: request.time(),
        },
    )
}

/// What is known of `query`, which was made from `part`, if it can stand alone. `table` holds the
/// request's rows.
pub fn probe<'a>(
    request: &Request,
    table: &str,
    scopes: &Scopes<'a>,
    (query, part): (Json, &'a Json),
) -> Option<Owners> {
    let sql = request.db.print(&scopes.standalone(query, part, &Edits::default())).ok()?;
    Some(owners(request, table, &BoundPlan::of(request.db, &sql).ok()?))
}

/// Whether a window of `query` is partitioned by the key.
pub fn has_key<'a>(
    request: &Request,
    table: &str,
    scopes: &Scopes<'a>,
    (window, query): (&Json, &'a Json),
) -> bool {
    let keys = of_rows(query, items(&window["partitions"]).iter().collect());
    probe(request, table, scopes, (keys, query)).is_some_and(|owners| owners.has_key)
}

fn of_rows(query: &Json, list: Vec<&Json>) -> Json {
    let named = list.into_iter().enumerate().map(|(at, item)| (item, format!("key {at}")));
    fit::training_query(query, named.collect())
}

/// The nodes that `fit` must leave alone. The request table's name stands for the training rows.
pub fn parts(request: &Request, scopes: &Scopes) -> FxHashSet<Id> {
    let mut own = FxHashSet::default();
    if !request.needs_proof() {
        return own;
    }
    let whole = probe(request, TRAINING, scopes, (scopes.root.clone(), scopes.root));
    if whole.is_some_and(|whole| whole.fault().is_none()) {
        return scopes.reachable().map(id).collect();
    }
    let has_requests = |node: &&Json| scopes.facts(node).flow > Flow::Static;
    for node in scopes.reachable().filter(has_requests) {
        let ask = |query: Json| probe(request, TRAINING, scopes, (query, node)).unwrap_or_default();
        if kind(node) == "JOIN" && scopes.facts(&node["right"]).reads_request {
            let with = ask(tree::select_all(node.clone()));
            own.extend(with.is_tied.then(|| id(node)));
            own.extend(inside(&node["right"], &with, || {
                ask(tree::select_all(node["left"].clone()))
            }));
        }
        let merges_rows = tree::is_grouped(node)
            || tree::modifier(node, "DISTINCT").is_some()
            || scope::compares_rows(node)
            || !items(&node["aggregates"]).is_empty();
        let whole =
            || if tree::is_query(node) { node.clone() } else { tree::select_all(node.clone()) };
        if merges_rows && ask(whole()).has_key {
            own.insert(id(node));
        }
        let mut known = FxHashMap::default();
        for part in tree::own_expressions(node).filter(|_| kind(node) == "SELECT_NODE") {
            let is_own = match (class(part), items(&part["partitions"])) {
                ("WINDOW", [_, ..]) => *known
                    .entry(tree::essence(&part["partitions"]))
                    .or_insert_with(|| has_key(request, TRAINING, scopes, (part, node))),
                ("SUBQUERY", _) if scopes.facts(&part["subquery"]["node"]).reads_request => {
                    let with = ask(of_rows(node, vec![part]));
                    own.extend(inside(part, &with, || ask(of_rows(node, vec![&tree::null()]))));
                    with.is_tied
                }
                _ => false,
            };
            let is_streamed = request.stream.is_some()
                && class(part) == "WINDOW"
                && !text(&part["end"]).starts_with("UNBOUNDED")
                && items(&part["orders"]).first().is_some_and(|key| {
                    key["type"] != "DESCENDING"
                        && ask(of_rows(node, vec![&key["expression"]])).has_time
                });
            own.extend((is_own || is_streamed).then(|| id(part)));
        }
    }
    own
}

/// The nodes of a part that is tied to the request and brings no fault. They cannot be asked about
/// one by one, since they may read the outer row.
fn inside(part: &Json, with: &Owners, without: impl FnOnce() -> Owners) -> Vec<Id> {
    let is_own = with.is_tied && (with.faults.is_empty() || with.faults == without().faults);
    tree::walk(vec![part], tree::children).map(id).filter(|_| is_own).collect()
}
