//! Parse trees written back as SQL.

use rustc_hash::FxHashMap;
use serde_json::Value as Json;
use specgen_ir::error::{Error, Result, Span};

use super::tree::{self, Edits, LOCATION, items};
use crate::db::Db;

/// The fields that tell only how something was written.
const SPELLINGS: [&str; 2] = ["is_operator", "has_ignore_nulls"];

/// The lists of a star, which DuckDB keeps in hash maps.
const UNORDERED: [&str; 4] =
    ["exclude_list", "qualified_exclude_list", "rename_list", "replace_list"];

/// The SQL of a tree, and where its nodes were in the user's text.
#[derive(Clone)]
pub struct Printed {
    pub sql: String,
    pub origins: Origins,
}

/// By where they start in printed SQL: the nodes' lengths there, and their spans in the tree.
#[derive(Clone, Default)]
pub struct Origins(FxHashMap<usize, Vec<(usize, Span)>>);

impl Origins {
    pub fn find(&self, printed: &Span) -> Option<Span> {
        let nodes = self.0.get(&printed.start)?;
        let (_, span) = nodes.iter().min_by_key(|(length, _)| length.abs_diff(printed.len()))?;
        Some(span.clone())
    }

    /// Each node's span in the printed SQL, and in the tree.
    pub fn pairs(&self) -> Vec<(Span, Span)> {
        let nodes = self.0.iter().flat_map(|(&start, nodes)| {
            nodes.iter().map(move |(length, span)| (start..start + length, span.clone()))
        });
        let mut pairs: Vec<_> = nodes.collect();
        pairs.sort_by_key(|(printed, _)| printed.start);
        pairs
    }

    pub fn from_pairs(pairs: impl Iterator<Item = (Span, Span)>) -> Self {
        let mut origins = Self::default();
        pairs
            .for_each(|(from, to)| origins.0.entry(from.start).or_default().push((from.len(), to)));
        origins
    }

    /// Notes the positions of `again`, and tells whether it says all that `tree` does.
    fn pair(&mut self, tree: &Json, again: &Json) -> bool {
        match (tree, again) {
            // VALUES is printed inside one more subquery.
            _ if tree::kind(tree) == "EXPRESSION_LIST" && tree::kind(again) == "SUBQUERY" => {
                let values = &again["subquery"]["node"]["from_table"]["values"];
                tree["alias"] == again["alias"] && self.pair(&tree["values"], values)
            }
            (Json::Object(fields), Json::Object(_)) => {
                if let Some((from, to)) = tree::span(again).zip(tree::span(tree)) {
                    self.0.entry(from.start).or_default().push((from.len(), to));
                }
                fields.iter().all(|(name, field)| match &**name {
                    _ if name.starts_with(LOCATION) || SPELLINGS.contains(&&**name) => true,
                    _ if UNORDERED.contains(&&**name) => {
                        self.pair_any_order(items(field).iter(), items(&again[name]).iter())
                    }
                    "group_expressions" => items(field).len() == items(&again[name]).len(),
                    "group_sets" => self.pair_grouping_sets(tree, again),
                    // The value of `name := value` may have that name as its alias.
                    "expression" if !tree::text(&tree["name"]).is_empty() => {
                        let alias = field["alias"].clone();
                        self.pair(field, &tree::with(again[name].clone(), "alias", alias))
                    }
                    _ => self.pair(field, &again[name]),
                })
            }
            (Json::Array(items), Json::Array(others)) => {
                items.len() == others.len()
                    && items.iter().zip(others).all(|(a, b)| self.pair(a, b))
            }
            _ => tree == again,
        }
    }

    fn pair_any_order<'j>(
        &mut self,
        items: impl Iterator<Item = &'j Json>,
        others: impl Iterator<Item = &'j Json>,
    ) -> bool {
        let [mut items, mut others] = [items.collect::<Vec<_>>(), others.collect()];
        for list in [&mut items, &mut others] {
            list.sort_by_cached_key(|item| tree::essence(item.get("key").unwrap_or(item)));
        }
        items.len() == others.len() && items.iter().zip(others).all(|(a, b)| self.pair(a, b))
    }

    /// The printer may list the keys of ROLLUP and CUBE in another order.
    fn pair_grouping_sets(&mut self, tree: &Json, again: &Json) -> bool {
        fn keys<'j>(query: &'j Json, set: &'j Json) -> Vec<&'j Json> {
            let positions = items(set).iter().filter_map(Json::as_u64);
            positions.map(|at| &query["group_expressions"][at as usize]).collect()
        }
        let (sets, others) = (items(&tree["group_sets"]), items(&again["group_sets"]));
        sets.len() == others.len()
            && sets.iter().zip(others).all(|(set, other)| {
                let (mine, mut theirs) = (keys(tree, set), keys(again, other));
                mine.len() == theirs.len()
                    && mine.iter().all(|key| {
                        let found = theirs.iter().position(|other| self.pair(key, other));
                        found.map(|at| theirs.remove(at)).is_some()
                    })
            })
    }
}

/// How many of a query's modifiers stood inside brackets, as in `(... LIMIT 3) ORDER BY x`.
fn bracketed(query: &Json) -> Option<usize> {
    let rank = |modifier: &Json| match tree::kind(modifier) {
        "DISTINCT_MODIFIER" => 0,
        "ORDER_MODIFIER" => 1,
        _ => 2,
    };
    let mut pairs = items(&query["modifiers"]).windows(2);
    pairs.rposition(|pair| rank(&pair[0]) >= rank(&pair[1])).map(|at| at + 1)
}

/// DuckDB's printer leaves those brackets out, so what is in them is printed apart and put in.
fn print(db: &Db, query: &Json) -> Result<String> {
    let below = |node| if bracketed(node).is_some() { Vec::new() } else { tree::contents(node) };
    let (mut edits, mut parts) = (Edits::default(), Vec::new());
    for node in tree::walk(vec![query], below) {
        let Some(count) = bracketed(node) else { continue };
        let (inner, outer) = items(&node["modifiers"]).split_at(count);
        let hole = format!("__part_{}_", parts.len());
        let stand_in = tree::select(vec![tree::column(&hole)], tree::no_table());
        edits.insert(tree::id(node), tree::with(stand_in, "modifiers", outer));
        parts.push((hole, print(db, &tree::with(node.clone(), "modifiers", inner))?));
    }
    if parts.is_empty() {
        return db.print(query);
    }
    let fill = |sql: String, (hole, part): &(String, String)| {
        sql.replacen(&format!("SELECT {hole}"), &format!("({part})"), 1)
    };
    Ok(parts.iter().fold(db.print(&tree::copy(query, &edits))?, fill))
}

impl Printed {
    /// Fails unless the SQL parses to the same tree, so that no slip of the printer's is served.
    pub fn new(db: &Db, query: &Json) -> Result<Self> {
        let unprintable = || {
            Error::refused("DuckDB cannot write this SQL back as it read it")
                .help("a static part can be made a table in a .sql file among the `statics`")
        };
        let sql = print(db, query).map_err(|cause| unprintable().help(cause.message()))?;
        let again = db.parse(&sql).map_err(|cause| unprintable().help(cause.message()))?;
        let mut origins = Origins::default();
        if !origins.pair(query, &again["statements"][0]["node"]) {
            return Err(unprintable());
        }
        Ok(Self { sql, origins })
    }

    /// Does something with the SQL. An error's span is moved to where the tree had it.
    pub fn run<T>(&self, action: impl FnOnce(&str) -> Result<T>) -> Result<T> {
        action(&self.sql).map_err(|error| error.map_span(|span| self.origins.find(&span)))
    }
}
