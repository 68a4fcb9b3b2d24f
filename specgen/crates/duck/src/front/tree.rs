//! DuckDB's parse tree, as `json_serialize_sql` gives it: reading it, and making new nodes.

use rustc_hash::FxHashMap;
use serde_json::{Value as Json, json};
use specgen_ir::error::Span;

pub const LOCATION: &str = "query_location";
pub const LENGTH: &str = "query_location_length";

/// A node's identity. The tree that it belongs to is never changed, only copied.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Id(*const Json);

pub fn id(node: &Json) -> Id {
    Id(node)
}

/// What a copy of the tree has in place of some nodes.
pub type Edits = FxHashMap<Id, Json>;

/// A string, or the empty one for anything else.
pub fn text(json: &Json) -> &str {
    json.as_str().unwrap_or_default()
}

/// An array's items, or none for anything else.
pub fn items(json: &Json) -> &[Json] {
    json.as_array().map_or(&[], Vec::as_slice)
}

pub fn kind(node: &Json) -> &str {
    text(&node["type"])
}

/// An expression's class. Other nodes have none.
pub fn class(node: &Json) -> &str {
    text(&node["class"])
}

pub fn is_query(node: &Json) -> bool {
    kind(node).ends_with("_NODE")
}

/// Whether it is something that FROM can name.
pub fn is_table(node: &Json) -> bool {
    node.get(LOCATION).is_some() && node.get("class").is_none()
}

/// The nearest queries, tables and expressions in `json`, which may itself be one.
pub fn nodes(json: &Json) -> Vec<&Json> {
    let mut found = Vec::new();
    collect(json, &mut found);
    found
}

fn collect<'a>(json: &'a Json, found: &mut Vec<&'a Json>) {
    match json {
        Json::Object(fields) if fields.contains_key(LOCATION) || is_query(json) => found.push(json),
        Json::Object(fields) => fields.values().for_each(|field| collect(field, found)),
        Json::Array(items) => items.iter().for_each(|item| collect(item, found)),
        _ => {}
    }
}

/// The nodes just below `node`, but for the definitions of its WITH clause.
pub fn children(node: &Json) -> Vec<&Json> {
    let mut found = Vec::new();
    for (name, field) in node.as_object().into_iter().flatten() {
        if name != "cte_map" {
            collect(field, &mut found);
        }
    }
    found
}

/// The same with those definitions.
pub fn contents(node: &Json) -> Vec<&Json> {
    [nodes(&node["cte_map"]), children(node)].concat()
}

/// The entries of a query's WITH clause.
pub fn definitions(node: &Json) -> &[Json] {
    items(&node["cte_map"]["map"])
}

/// Each of `roots` and what `below` finds under it, parents first.
pub fn walk<'a>(
    mut roots: Vec<&'a Json>,
    mut below: impl FnMut(&'a Json) -> Vec<&'a Json>,
) -> impl Iterator<Item = &'a Json> {
    roots.reverse();
    std::iter::from_fn(move || {
        let node = roots.pop()?;
        roots.extend(below(node).into_iter().rev());
        Some(node)
    })
}

/// The expressions in `roots` that belong to their own query, and not to a subquery.
pub fn expressions(mut roots: Vec<&Json>) -> impl Iterator<Item = &Json> {
    let is_expression = |node: &&Json| !class(node).is_empty();
    roots.retain(is_expression);
    walk(roots, move |node| children(node).into_iter().filter(is_expression).collect())
}

/// The expressions of a query's own clauses, but for FROM.
pub fn own_expressions(query: &Json) -> impl Iterator<Item = &Json> {
    expressions(children(query))
}

/// The name of the function that a node calls, in lower case.
pub fn called(node: &Json) -> String {
    text(&node["function_name"]).to_ascii_lowercase()
}

/// The parts of a column reference. Other nodes have none.
pub fn path(node: &Json) -> Vec<&str> {
    items(&node["column_names"]).iter().map(text).collect()
}

pub fn modifier<'a>(query: &'a Json, prefix: &str) -> Option<&'a Json> {
    items(&query["modifiers"]).iter().find(|modifier| kind(modifier).starts_with(prefix))
}

pub fn is_grouped(query: &Json) -> bool {
    !items(&query["group_expressions"]).is_empty()
        || query["aggregate_handling"] == "FORCE_AGGREGATES"
}

/// Where a node is. An operator's span is the operator alone.
pub fn span(node: &Json) -> Option<Span> {
    let start = usize::try_from(node[LOCATION].as_i64()?).ok()?;
    Some(start..start + usize::try_from(node[LENGTH].as_u64().unwrap_or(0)).ok()?)
}

/// From the first to the last position of the nodes in `json`.
pub fn extent(json: &Json) -> Option<Span> {
    let spans = walk(nodes(json), children).filter_map(span);
    spans.reduce(|all, one| all.start.min(one.start)..all.end.max(one.end))
}

pub fn copy(json: &Json, edits: &Edits) -> Json {
    edits.get(&id(json)).cloned().unwrap_or_else(|| map(json, |inner| copy(inner, edits)))
}

/// `json` with what `change` makes of each of its fields or items.
pub fn map(json: &Json, change: impl Fn(&Json) -> Json) -> Json {
    match json {
        Json::Object(fields) => {
            fields.iter().map(|(name, field)| (name.clone(), change(field))).collect()
        }
        Json::Array(items) => items.iter().map(change).collect(),
        plain => plain.clone(),
    }
}

/// The same text for expressions that differ only in their positions.
pub fn essence(json: &Json) -> String {
    match json {
        Json::Object(fields) => {
            let kept = fields.iter().filter(|(name, _)| !name.starts_with(LOCATION));
            let kept = kept.map(|(_, field)| essence(field));
            format!("{{{}}}", kept.collect::<Vec<_>>().join(","))
        }
        Json::Array(items) => {
            format!("[{}]", items.iter().map(essence).collect::<Vec<_>>().join(","))
        }
        plain => plain.to_string(),
    }
}

/// `node` with one field set. Unlike `json!`, this moves the field and does not copy it.
pub fn with(mut node: Json, field: &str, value: impl Into<Json>) -> Json {
    node[field] = value.into();
    node
}

/// `node`, said to be at `span`.
pub fn at(node: Json, span: Option<Span>) -> Json {
    let (start, length) = span.map_or((u64::MAX, 0), |span| (span.start as u64, span.len()));
    with(with(node, LOCATION, start), LENGTH, length)
}

fn expression(class: &str, kind: &str) -> Json {
    at(json!({ "class": class, "type": kind, "alias": "" }), None)
}

pub fn column(name: &str) -> Json {
    with(expression("COLUMN_REF", "COLUMN_REF"), "column_names", [name])
}

pub fn null() -> Json {
    with(expression("CONSTANT", "VALUE_CONSTANT"), "literal", json!({ "kind": "NULL_LITERAL" }))
}

pub fn not_distinct(left: Json, right: Json) -> Json {
    with(with(expression("COMPARISON", "COMPARE_NOT_DISTINCT_FROM"), "left", left), "right", right)
}

/// The conjunction of the conditions that are not JSON's null.
pub fn all(conditions: impl IntoIterator<Item = Json>) -> Json {
    const AND: &str = "CONJUNCTION_AND";
    let mut flat = Vec::new();
    for mut condition in conditions.into_iter().filter(|condition| !condition.is_null()) {
        match (kind(&condition) == AND).then(|| condition["children"].take()) {
            Some(Json::Array(terms)) => flat.extend(terms),
            _ => flat.push(condition),
        }
    }
    match flat.len() {
        0 | 1 => flat.pop().unwrap_or_default(),
        _ => with(expression("CONJUNCTION", AND), "children", flat),
    }
}

/// `CASE WHEN condition THEN value END`.
pub fn when(condition: Json, value: Json) -> Json {
    let check = with(with(json!({}), "when_expr", condition), "then_expr", value);
    with(with(expression("CASE", "CASE_EXPR"), "case_checks", [check]), "else_expr", null())
}

/// `left LEFT JOIN right ON true`.
pub fn left_join(left: Json, right: Json) -> Json {
    let yes = with(null(), "literal", json!({ "kind": "BOOLEAN", "text": "true" }));
    let join = at(json!({ "type": "JOIN", "join_type": "LEFT", "ref_type": "REGULAR" }), None);
    with(with(with(join, "left", left), "right", right), "condition", yes)
}

pub fn table(name: &str) -> Json {
    at(
        json!({ "type": "BASE_TABLE", "table_name": name, "qualified_name": { "path": [name] } }),
        None,
    )
}

pub fn no_table() -> Json {
    at(json!({ "type": "EMPTY" }), None)
}

pub fn derived(query: Json) -> Json {
    with(at(json!({ "type": "SUBQUERY" }), None), "subquery", with(json!({}), "node", query))
}

pub fn select(list: Vec<Json>, from: Json) -> Json {
    let query =
        json!({ "type": "SELECT_NODE", "cte_map": {}, "aggregate_handling": "STANDARD_HANDLING" });
    with(with(query, "select_list", list), "from_table", from)
}

pub fn star() -> Json {
    with(expression("STAR", "STAR"), "columns", false)
}

pub fn select_all(from: Json) -> Json {
    select(vec![star()], from)
}

/// An entry of a WITH clause.
pub fn definition(name: &str, query: Json) -> Json {
    let value = with(json!({ "materialized": "CTE_MATERIALIZE_DEFAULT" }), "query_node", query);
    with(json!({ "key": name }), "value", value)
}
