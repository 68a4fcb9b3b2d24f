//! Joins the tables of partitions to a query, so that it is otherwise as it was written.
//!
//! One join serves all the windows of a partition. A subquery for each would cost DuckDB the square
//! of their number.

use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::{Value as Json, json};
use specgen_ir::error::Result;
use specgen_ir::sql::Quoted;

use super::{Fitter, columns};
use crate::front::tree::{self, class, id, items, kind, text, with};

/// A table with a row for each partition.
pub struct Partitions<'a> {
    pub table: String,
    /// The keys as the query has them, with their columns' names.
    pub keys: Vec<(&'a Json, String)>,
    pub values: Vec<String>,
    pub window: &'a Json,
}

/// The uses of select aliases in `roots`, by their names in lower case. Some may be columns.
pub fn possible_aliases(roots: Vec<&Json>) -> Vec<(&Json, String)> {
    let lambdas = tree::expressions(roots.clone()).filter(|node| class(node) == "LAMBDA");
    let mut parameters = FxHashSet::default();
    for lambda in lambdas {
        let names: Vec<_> = tree::expressions(vec![&lambda["lhs"]]).flat_map(tree::path).collect();
        let is_parameter = |node: &&Json| matches!(tree::path(node)[..], [name] if names.iter().any(|other| other.eq_ignore_ascii_case(name)));
        parameters.extend(tree::expressions(vec![lambda]).filter(is_parameter).map(id));
    }
    let free = tree::expressions(roots).filter(|node| !parameters.contains(&id(node)));
    free.filter_map(|node| match tree::path(node)[..] {
        [name] | ["alias", name] => Some((node, name.to_ascii_lowercase())),
        _ => None,
    })
    .collect()
}

/// A FROM clause with CROSS JOIN for its commas, which a join after them would not reach over.
fn without_commas(mut from: Json) -> Json {
    if kind(&from) == "JOIN" {
        from["is_implicit"] = false.into();
        for side in ["left", "right"] {
            from[side] = without_commas(from[side].take());
        }
    }
    from
}

impl<'a> Fitter<'_, '_, 'a> {
    /// The query with the tables joined to its rows.
    pub(super) fn join(&mut self, query: &'a Json, tables: &[Partitions<'a>]) -> Result<Json> {
        self.hide_from_stars(query, tables)?;
        let mut aliases = Aliases::new(self, query, tables)?;
        let mut joined = tree::copy(query, &self.edits);
        let mut from = without_commas(joined["from_table"].take());
        for Partitions { table, keys, window, .. } in tables {
            let tests = keys.iter().map(|(key, name)| {
                let (mut key, filter) = (aliases.spell(key), &query["where_clause"]);
                // A key may fail on a row that WHERE drops.
                if class(&key) != "COLUMN_REF" && !filter.is_null() {
                    key = tree::when(aliases.spell(filter), key);
                }
                tree::at(tree::not_distinct(tree::column(name), key), tree::span(window))
            });
            let right = match tree::all(tests) {
                Json::Null => tree::table(table),
                tests => {
                    let matches = with(tree::select_all(tree::table(table)), "where_clause", tests);
                    with(tree::derived(matches), "alias", &**table)
                }
            };
            from = tree::left_join(from, right);
        }
        Ok(with(joined, "from_table", from))
    }

    /// Keeps the tables' columns out of `*` and `COLUMNS`.
    fn hide_from_stars(&mut self, query: &'a Json, tables: &[Partitions<'a>]) -> Result<()> {
        let clauses = ["select_list", "where_clause", "qualify"];
        let roots = clauses.iter().flat_map(|&clause| tree::nodes(&query[clause])).collect();
        let below = |node: &'a Json| match class(node) {
            "STAR" | "SUBQUERY" => tree::nodes(&node["child"]),
            _ => tree::children(node),
        };
        for star in tree::walk(roots, below) {
            if class(star) != "STAR" || !text(&star["relation_name"]).is_empty() {
                continue;
            }
            let mut hiding = tree::copy(star, &self.edits);
            if star["expr"].is_null() {
                let hidden =
                    tables.iter().flat_map(|Partitions { table, keys, values, .. }| {
                        keys.iter().map(|(_, name)| name).chain(values).map(move |column| {
                        json!({ "catalog": "", "schema": "", "table": table, "column": column })
                    })
                    });
                let own = items(&star["qualified_exclude_list"]).iter().cloned();
                hiding["qualified_exclude_list"] = own.chain(hidden).collect();
            } else {
                let (db, pattern) = (self.freezer.db, with(star.clone(), "alias", ""));
                let names = columns::names(db, self.scopes, query, pattern)?;
                let names: Vec<_> = names.iter().map(|name| Quoted(name).to_string()).collect();
                let mut list = db.parse(&format!("SELECT [{}]", names.join(", ")))?;
                hiding["expr"] = list["statements"][0]["node"]["select_list"][0].take();
            }
            self.edits.insert(id(star), hiding);
        }
        Ok(())
    }
}

/// The select items that a key or WHERE may name. A join cannot.
struct Aliases<'f, 'a> {
    edits: &'f tree::Edits,
    items: FxHashMap<String, &'a Json>,
    /// The names of FROM's columns in lower case, which hide aliases.
    columns: FxHashSet<String>,
}

impl<'f, 'a> Aliases<'f, 'a> {
    fn new(fitter: &'f Fitter<'_, '_, 'a>, query: &'a Json, tables: &[Partitions]) -> Result<Self> {
        let list = items(&query["select_list"]).iter();
        let items: FxHashMap<_, _> =
            list.map(|item| (text(&item["alias"]).to_ascii_lowercase(), item)).collect();
        let keys = tables.iter().flat_map(|table| &table.keys).map(|(key, _)| *key);
        let uses = possible_aliases(keys.chain(tree::nodes(&query["where_clause"])).collect());
        let mut columns = FxHashSet::default();
        if uses.iter().any(|(_, name)| items.contains_key(name)) {
            let names = columns::names(fitter.freezer.db, fitter.scopes, query, tree::star())?;
            columns.extend(names.iter().map(|name| name.to_ascii_lowercase()));
        }
        Ok(Self { edits: &fitter.edits, items, columns })
    }

    /// An expression with each alias written out.
    fn spell(&mut self, expression: &'a Json) -> Json {
        let mut spelled = tree::Edits::default();
        for (node, name) in possible_aliases(vec![expression]) {
            let is_alias = tree::path(node).len() > 1 || !self.columns.contains(&name);
            // An item cannot name itself.
            if is_alias && let Some(item) = self.items.remove(&name) {
                spelled.insert(id(node), with(self.spell(item), "alias", node["alias"].clone()));
                self.items.insert(name, item);
            }
        }
        fn copy(json: &Json, edits: [&tree::Edits; 2]) -> Json {
            let edit = edits.iter().find_map(|edits| edits.get(&id(json)));
            edit.cloned().unwrap_or_else(|| tree::map(json, |inner| copy(inner, edits)))
        }
        copy(expression, [&spelled, self.edits])
    }
}
