//! The query with each row's request as one more column, since DuckDB's joins shuffle a batch.

use serde_json::Value as Json;

use super::Prepared;
use super::catalog::Aggregates;
use super::freeze::exposed_name;
use super::printed::Printed;
use super::scope::{Scopes, Target};
use super::tree::{self, Edits, called, class, id, items, kind, text, with};
use crate::db::Db;

/// It has a space, so that it hides no name of the user's.
const NUMBER: &str = "request number";
const ROW_ID: &str = "rowid";

/// What staging left of the query, with the `rowid` of the request after its columns. `None` if
/// the requests do not pass through plain SELECTs alone, or if one could notice the new column.
pub fn numbered(db: &Db, prepared: &Prepared) -> Option<String> {
    if prepared.inputs.iter().any(|input| input.name.eq_ignore_ascii_case(ROW_ID)) {
        return None;
    }
    let (parsed, aggregates) = (db.parse(&prepared.residual).ok()?, Aggregates::built_in());
    let scopes = Scopes::new(&parsed["statements"][0]["node"], &prepared.this, &aggregates);
    let mut numberer = Numberer { scopes: &scopes, edits: Edits::default(), names: 0 };
    numberer.query(scopes.root)?;
    let names_requests =
        |node: &&Json| scopes.target(node).is_some() && scopes.facts(node).reads_request;
    let is_only_use = scopes.reachable().filter(names_requests).count() == numberer.names;
    let numbered = is_only_use.then(|| tree::copy(scopes.root, &numberer.edits))?;
    Some(Printed::new(db, &numbered).ok()?.sql)
}

struct Numberer<'s, 'a> {
    scopes: &'s Scopes<'a>,
    edits: Edits,
    /// How many names of the request table, or of a CTE over it, have been followed.
    names: usize,
}

impl<'a> Numberer<'_, 'a> {
    fn query(&mut self, query: &'a Json) -> Option<()> {
        if kind(query) != "SELECT_NODE"
            || tree::is_grouped(query)
            || !items(&query["modifiers"]).is_empty()
        {
            return None;
        }
        let mut table = &query["from_table"];
        while kind(table) == "JOIN" {
            let mut sides = ["left", "right"].into_iter().map(|side| &table[side]);
            table = sides.find(|side| self.scopes.facts(side).reads_request)?;
        }
        self.names += usize::from(kind(table) == "BASE_TABLE");
        let inner = match (kind(table), self.scopes.target(table)) {
            (_, Some(Target::Request)) => None,
            (_, Some(Target::Cte(cte))) => Some(self.scopes.ctes[cte].body()),
            ("SUBQUERY", _) => Some(&table["subquery"]["node"]),
            _ => return None,
        };
        let number = match inner {
            Some(inner) => {
                self.query(inner)?;
                self.hide(query, table)?;
                tree::column(NUMBER)
            }
            None => self.row_id(table)?,
        };
        let list = items(&query["select_list"]).iter().map(|item| tree::copy(item, &self.edits));
        let list = list.chain([with(number, "alias", NUMBER)]).collect();
        self.edits.insert(id(&query["select_list"]), list);
        Some(())
    }

    fn row_id(&mut self, table: &Json) -> Option<Json> {
        let name = exposed_name(table);
        // It may be named through a view, which has no `rowid`.
        self.edits.insert(id(table), with(tree::table(self.scopes.this), "alias", name));
        let is_plain = items(&table["column_name_alias"]).is_empty() && table["sample"].is_null();
        is_plain.then(|| with(tree::column(ROW_ID), "column_names", [name, ROW_ID]))
    }

    /// Keeps the number, which `table` now has, out of the stars of the query that reads it.
    fn hide(&mut self, query: &'a Json, table: &Json) -> Option<()> {
        let name = Some(exposed_name(table)).filter(|name| !name.is_empty());
        let is_table = |other: &str| match name {
            Some(name) => name.eq_ignore_ascii_case(other),
            None => other.to_ascii_lowercase().starts_with("unnamed_subquery"),
        };
        let own: Vec<_> =
            tree::own_expressions(query).filter(|it| class(it) == "STAR").map(id).collect();
        let below = |node| if id(node) == id(table) { Vec::new() } else { tree::contents(node) };
        let nodes: Vec<_> = tree::walk(tree::children(query), below).collect();
        // A star may stand in another's REPLACE, and is then edited first.
        for node in nodes.into_iter().rev() {
            let relation = text(&node["relation_name"]);
            match class(node) {
                "POSITIONAL_REFERENCE" => return None,
                "COLUMN_REF" if tree::path(node).last().is_some_and(|last| is_table(last)) => {
                    return None;
                }
                "STAR" if is_table(relation) || relation.is_empty() && own.contains(&id(node)) => {
                    if node["expr"].is_null() {
                        let hidden =
                            items(&node["exclude_list"]).iter().cloned().chain([NUMBER.into()]);
                        let star = with(
                            tree::copy(node, &self.edits),
                            "exclude_list",
                            hidden.collect::<Json>(),
                        );
                        self.edits.insert(id(node), star);
                    } else if called(&node["expr"]) != "list_value" {
                        return None;
                    }
                }
                _ => {}
            }
        }
        Some(())
    }
}
