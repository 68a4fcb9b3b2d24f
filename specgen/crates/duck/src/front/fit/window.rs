//! Window aggregates become lookups in a table with one row for each partition.

use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::Value as Json;
use specgen_ir::error::Result;
use specgen_ir::sql::Ident;

use super::lookup::{Partitions, possible_aliases};
use super::{Fitter, failed};
use crate::front::freeze::Part;
use crate::front::scope;
use crate::front::tree::{self, Edits, called, class, id, items, kind, text, with};

pub fn windows(query: &Json) -> impl Iterator<Item = &Json> {
    tree::own_expressions(query).filter(|node| class(node) == "WINDOW")
}

/// Why a window has no one value for each partition.
#[derive(Clone, Copy)]
pub enum Obstacle {
    /// It is a rank, or takes a value from a neighbour.
    Place,
    /// Its frame moves, or leaves the row out.
    Frame,
    GroupBy,
    Columns,
}

pub fn obstacle(query: &Json, window: &Json) -> Option<Obstacle> {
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
        Some(Obstacle::Place)
    } else if !reaches("start", "UNBOUNDED_PRECEDING")
        || !(takes_first || reaches("end", "UNBOUNDED_FOLLOWING"))
        || window["exclude_clause"] != "NO_OTHER"
    {
        Some(Obstacle::Frame)
    } else if tree::is_grouped(query) {
        Some(Obstacle::GroupBy)
    } else {
        let has_star = tree::expressions(vec![window]).any(|node| class(node) == "STAR");
        has_star.then_some(Obstacle::Columns)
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

impl<'a> Fitter<'_, '_, 'a> {
    /// Leaves the query alone if any of its windows cannot be frozen. It is then refused.
    pub(super) fn freeze_windows(&mut self, query: &'a Json) -> Result<()> {
        let mut by_partition: IndexMap<String, Vec<&Json>> = IndexMap::new();
        let (own, others): (Vec<_>, Vec<_>) = windows(query).partition(|it| self.scopes.is_own(it));
        if tree::is_grouped(query) && self.scopes.is_own(query) {
            // A QUALIFY needs a window.
            let keeps_window = query["qualify"].is_null() || !own.is_empty();
            return if keeps_window { self.freeze_over_groups(query, &others) } else { Ok(()) };
        }
        for window in others {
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
        let tables = by_partition.values().map(|windows| self.freeze_partition(query, windows));
        let tables: Vec<Partitions> = tables.collect::<Result<_>>()?;
        let mut joined = self.join(query, &tables)?;
        // A QUALIFY needs a window.
        let qualify = if own.is_empty() { joined["qualify"].take() } else { Default::default() };
        let conditions = [joined["where_clause"].take(), qualify];
        self.edits.insert(id(query), with(joined, "where_clause", tree::all(conditions)));
        Ok(())
    }

    /// Freezes each statistic of all the requests' own groups, such as `avg(sum(x)) OVER ()`.
    fn freeze_over_groups(&mut self, query: &'a Json, windows: &[&'a Json]) -> Result<()> {
        for &window in windows {
            if !matches!(obstacle(query, window), Some(Obstacle::GroupBy))
                || !items(&window["partitions"]).is_empty()
            {
                continue;
            }
            let name = Names::default().fresh(&called(window), "of groups");
            let list = items(&query["select_list"]).iter().cloned();
            let list: Json = list.chain([with(window.clone(), "alias", &*name)]).collect();
            let groups = with(with(query.clone(), "select_list", list), "qualify", Json::Null);
            let groups = with(groups, "modifiers", Json::Array(Vec::new()));
            let (name, span) = (Ident(&name), tree::span(window));
            let part = Part {
                query: self.scopes.standalone(groups, query, &Edits::default()),
                around: (format!("SELECT {name} FROM"), "LIMIT 1".to_owned()),
                label: "overall".to_owned(),
                span: span.clone(),
            };
            let table = self.freezer.freeze(part)?.map_err(failed)?;
            // As an aggregate, it adds no key to a GROUP BY ALL.
            let sql = format!("SELECT system.main.max((SELECT {name} FROM {table}))");
            let value =
                self.freezer.db.parse(&sql)?["statements"][0]["node"]["select_list"][0].take();
            let value = with(value, "alias", window["alias"].clone());
            self.edits.insert(id(window), tree::at(value, span));
        }
        Ok(())
    }

    /// Freezes windows that have the same keys into one table.
    fn freeze_partition(
        &mut self,
        query: &'a Json,
        windows: &[&'a Json],
    ) -> Result<Partitions<'a>> {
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
        let columns = list[keys.len()..].iter().map(|(_, name)| name.clone()).collect();
        let training =
            self.scopes.standalone(training_query(query, list), query, &Edits::default());
        let part = Part { query: training, around, label, span: tree::span(windows[0]) };
        let table = self.freezer.freeze(part)?.map_err(failed)?;
        let frozen = self.freezer.frozen.iter_mut().filter(|part| part.table == table);
        frozen.for_each(|part| part.is_partitions = true);

        for (&window, value) in windows.iter().zip(values) {
            let lookup = with(tree::column(&value), "column_names", [&*table, &*value]);
            let lookup = with(lookup, "alias", window["alias"].clone());
            self.edits.insert(id(window), tree::at(lookup, tree::span(window)));
        }
        let keys = keys.iter().zip(key_names).collect();
        Ok(Partitions { table, keys, values: columns, window: windows[0] })
    }
}

/// A query for the named expressions, on the rows that the windows of `query` see.
pub fn training_query(query: &Json, list: Vec<(&Json, String)>) -> Json {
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
