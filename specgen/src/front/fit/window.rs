//! Window aggregates become lookups in a table with one row for each partition.

use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::Value as Json;

use super::{Fitter, columns, failed};
use crate::error::Result;
use crate::front::freeze::Part;
use crate::front::scope;
use crate::front::tree::{self, Edits, called, class, id, items, kind, text, with};
use crate::sql::Ident;

pub fn windows(query: &Json) -> impl Iterator<Item = &Json> {
    tree::own_expressions(query).filter(|node| class(node) == "WINDOW")
}

/// Why a window has no one value for each partition, if it has none.
pub fn obstacle(query: &Json, window: &Json) -> Option<&'static str> {
    // Without ORDER BY, all rows of a partition are peers.
    let reaches = |bound: &str, end: &str| {
        let is_peer = ["CURRENT_ROW_RANGE", "CURRENT_ROW_GROUPS"].contains(&text(&window[bound]));
        window[bound] == end || is_peer && items(&window["orders"]).is_empty()
    };
    // Each frame that reaches its own row then begins with the same one.
    let takes_first = kind(window) == "WINDOW_FIRST_VALUE"
        && window["ignore_nulls"] == false
        && items(&window["arg_orders"]).is_empty()
        && text(&window["end"]).starts_with("CURRENT_ROW");
    let is_of_frame = match kind(window) {
        "WINDOW_AGGREGATE" | "WINDOW_FIRST_VALUE" | "WINDOW_LAST_VALUE" => true,
        "WINDOW_NTH_VALUE" => class(&window["arguments"][1]["expression"]) == "CONSTANT",
        _ => false,
    };
    if !is_of_frame {
        Some("its value depends on a row's place among the others; rank in a CTE, and join that")
    } else if !reaches("start", "UNBOUNDED_PRECEDING")
        || !(takes_first || reaches("end", "UNBOUNDED_FOLLOWING"))
    {
        Some("its ORDER BY or its frame gives each row another value; an ASOF JOIN can look one up")
    } else if window["exclude_clause"] != "NO_OTHER" {
        Some("its EXCLUDE gives each row another value")
    } else if tree::is_grouped(query) {
        Some("it stands beside a GROUP BY; move it to an outer query")
    } else if tree::expressions(vec![window]).any(|node| class(node) == "STAR") {
        Some("this form of COLUMNS is not spelled out; name the columns")
    } else {
        None
    }
}

/// The first column that an expression names.
fn subject(json: &Json) -> Option<&str> {
    tree::expressions(tree::nodes(json)).find_map(|node| tree::path(node).pop())
}

/// Names for a fitted table's columns. Each has a space, so that it hides no name of the user's.
#[derive(Default)]
struct Names(FxHashMap<String, usize>);

impl Names {
    fn fresh(&mut self, verb: &str, noun: &str) -> String {
        let name = format!("{verb} {noun}");
        let uses = self.0.entry(name.to_ascii_lowercase()).or_default();
        *uses += 1;
        if *uses == 1 { name } else { format!("{name} #{uses}") }
    }
}

/// The uses of select aliases in `roots`, by their names in lower case. Some may be columns.
fn possible_aliases(roots: Vec<&Json>) -> Vec<(&Json, String)> {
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

impl<'a> Fitter<'_, '_, 'a> {
    /// Leaves the query alone if any of its windows cannot be frozen. It is then refused.
    pub(super) fn freeze_windows(&mut self, query: &'a Json) -> Result<()> {
        let mut by_partition: IndexMap<String, Vec<&Json>> = IndexMap::new();
        for window in windows(query) {
            if obstacle(query, window).is_some() {
                return Ok(());
            }
            by_partition.entry(tree::essence(&window["partitions"])).or_default().push(window);
        }
        if by_partition.is_empty() {
            return Ok(());
        }
        let keys = by_partition.values().map(|windows| items(&windows[0]["partitions"]));
        keys.into_iter().try_for_each(|keys| self.check_keys(query, keys))?;
        by_partition.values().try_for_each(|windows| self.freeze_partition(query, windows))?;
        self.inline_aliases(query)?;
        if !query["qualify"].is_null() {
            let mut query_now = tree::copy(query, &self.edits);
            let conditions = [query_now["where_clause"].take(), query_now["qualify"].take()];
            self.edits.insert(id(query), with(query_now, "where_clause", tree::all(conditions)));
        }
        Ok(())
    }

    /// Freezes windows that have the same keys into one table.
    fn freeze_partition(&mut self, query: &'a Json, windows: &[&'a Json]) -> Result<()> {
        let (keys, mut names) = (items(&windows[0]["partitions"]), Names::default());
        let subjects: Vec<&str> = keys.iter().map(|key| subject(key).unwrap_or("key")).collect();
        let key_names: Vec<String> = subjects.iter().map(|noun| names.fresh("by", noun)).collect();
        let mut list: Vec<(&Json, String)> = keys.iter().zip(key_names.iter().cloned()).collect();
        let mut known = FxHashMap::default();
        let values = windows.iter().map(|&window| {
            known
                .entry(tree::essence(&with(window.clone(), "alias", "")))
                .or_insert_with(|| {
                    let name = names
                        .fresh(&called(window), subject(&window["arguments"]).unwrap_or("rows"));
                    list.push((window, name.clone()));
                    name
                })
                .clone()
        });
        let values: Vec<String> = values.collect();

        let quoted = |names: &mut dyn Iterator<Item = &String>| {
            names.map(|name| Ident(name).to_string()).collect::<Vec<_>>().join(", ")
        };
        let (all, by) =
            (quoted(&mut list.iter().map(|(_, name)| name)), quoted(&mut key_names.iter()));
        let (label, around) = if keys.is_empty() {
            ("overall".to_owned(), (format!("SELECT {all} FROM"), "LIMIT 1".to_owned()))
        } else {
            let around =
                (format!("SELECT DISTINCT ON ({by}) {all} FROM"), format!("ORDER BY {by}"));
            (format!("by_{}", subjects.join("_")), around)
        };
        let training =
            self.scopes.standalone(training_query(query, list), query, &Edits::default());
        let part = Part { query: training, around, label, span: tree::span(windows[0]) };
        let table = self.freezer.freeze(part)?.map_err(failed)?;

        for (&window, value) in windows.iter().zip(values) {
            let span = tree::span(window);
            let tests = key_names.iter().zip(items(&window["partitions"])).map(|(name, key)| {
                let test = tree::not_distinct(tree::column(name), tree::copy(key, &self.edits));
                tree::at(test, span.clone())
            });
            let lookup = tree::select(vec![tree::column(&value)], tree::table(&table));
            let lookup = tree::scalar(with(lookup, "where_clause", tree::all(tests)));
            self.edits
                .insert(id(window), tree::at(with(lookup, "alias", window["alias"].clone()), span));
        }
        Ok(())
    }

    /// DuckDB lets a query reuse the alias of a window, but not that of a subquery.
    fn inline_aliases(&mut self, query: &'a Json) -> Result<()> {
        let mut lookups: FxHashMap<String, &Json> = FxHashMap::default();
        let mut columns = None;
        let orders =
            tree::nodes(&query["modifiers"]).into_iter().filter(|key| class(key) != "COLUMN_REF");
        for item in
            items(&query["select_list"]).iter().chain(tree::nodes(&query["qualify"])).chain(orders)
        {
            let mut is_lookup = tree::expressions(vec![item]).any(|node| class(node) == "WINDOW");
            for (node, name) in possible_aliases(vec![item]) {
                let Some(&aliased) = lookups.get(&name) else { continue };
                let columns = match &columns {
                    Some(columns) => columns,
                    None => columns.insert(columns::names(
                        self.freezer.db,
                        self.scopes,
                        query,
                        tree::star(),
                    )?),
                };
                let path = tree::path(node);
                if path.len() > 1
                    || !columns.iter().any(|column| column.eq_ignore_ascii_case(&name))
                {
                    let is_item = items(&query["select_list"])
                        .as_ptr_range()
                        .contains(&(node as *const Json));
                    let alias = match text(&node["alias"]) {
                        "" if is_item => path[path.len() - 1],
                        alias => alias,
                    };
                    self.edits
                        .insert(id(node), with(tree::copy(aliased, &self.edits), "alias", alias));
                    is_lookup = true;
                }
            }
            let alias = text(&item["alias"]).to_ascii_lowercase();
            if is_lookup {
                lookups.insert(alias, item);
            } else {
                lookups.remove(&alias);
            }
        }
        Ok(())
    }
}

/// A query for the named expressions, on the rows that the windows of `query` see.
fn training_query(query: &Json, list: Vec<(&Json, String)>) -> Json {
    let roots = list.iter().map(|(node, _)| *node).chain(tree::nodes(&query["where_clause"]));
    let names = |roots| possible_aliases(roots).into_iter().map(|(_, name)| name);
    let mut used: FxHashSet<String> = names(roots.collect()).collect();
    let mut aliased = Vec::new();
    for item in items(&query["select_list"]).iter().rev() {
        let is_scalar = || {
            !tree::expressions(vec![item])
                .any(|node| class(node) == "WINDOW" || scope::unnests(node))
        };
        if used.contains(&text(&item["alias"]).to_ascii_lowercase()) && is_scalar() {
            used.extend(names(vec![item]));
            aliased.push(item.clone());
        }
    }
    let list = list.into_iter().map(|(node, name)| with(node.clone(), "alias", name));
    let select =
        tree::select(aliased.into_iter().rev().chain(list).collect(), query["from_table"].clone());
    ["cte_map", "where_clause", "sample"]
        .into_iter()
        .fold(select, |select, clause| with(select, clause, query[clause].clone()))
}
