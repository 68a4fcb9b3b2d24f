//! Replaces each largest part that does not depend on the request with its table.

use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::Value as Json;
use specgen_ir::error::{Error, Result};

use super::catalog;
use super::freeze::{self, Freezer};
use super::scope::{Scopes, Target};
use super::tree::{self, Edits, class, id, items, kind, text};
use crate::db::Db;

/// How many parts that enclose each other are tried. Each try costs as much as all inside it.
const MAX_TRIES: usize = 32;

pub struct Stager<'s, 'a> {
    scopes: &'s Scopes<'a>,
    views: Vec<String>,
    /// The CTEs whose bodies have been visited.
    seen: FxHashSet<usize>,
    pub edits: Edits,
    /// Why parts that use no outer column could not be run.
    pub failures: Vec<Error>,
    /// The table of each CTE that was frozen.
    tables: FxHashMap<usize, Json>,
}

impl<'s, 'a> Stager<'s, 'a> {
    /// `None` if there is nothing to try.
    pub fn new(db: &Db, scopes: &'s Scopes<'a>) -> Result<Option<Self>> {
        let has_statics =
            scopes.reachable().any(|node| scopes.target(node) == Some(Target::Catalog));
        let views = if has_statics { catalog::views(db)? } else { Vec::new() };
        let (seen, edits, failures, tables) = Default::default();
        let stager = Self { scopes, views, seen, edits, failures, tables };
        Ok(scopes.reachable().any(|node| stager.is_part(node)).then_some(stager))
    }

    /// The request table must not exist meanwhile: that is what stops a view or a macro that
    /// reads it from being frozen.
    pub fn run(&mut self, freezer: &mut Freezer) -> Result<()> {
        self.visit(freezer, self.scopes.root, 0)
    }

    fn is_stored(&self, table: &Json) -> bool {
        self.scopes.target(table) == Some(Target::Catalog)
            && table["sample"].is_null()
            && !self.views.iter().any(|view| view.eq_ignore_ascii_case(text(&table["table_name"])))
    }

    /// Whether a query only picks columns of a stored table, which leaves nothing to compute.
    fn is_plain(&self, query: &Json) -> bool {
        let is_column = |node: &Json| matches!(class(node), "COLUMN_REF" | "STAR");
        self.is_stored(&query["from_table"])
            && items(&query["modifiers"]).is_empty()
            && query["sample"].is_null()
            && !tree::is_grouped(query)
            && tree::own_expressions(query).all(is_column)
            && query["where_clause"].is_null()
    }

    fn is_part(&self, node: &Json) -> bool {
        let is_static = |node| {
            let facts = self.scopes.facts(node);
            !facts.reads_request && facts.is_closed()
        };
        if class(node) == "SUBQUERY" {
            let query = &node["subquery"]["node"];
            return is_static(query)
                && (node["subquery_type"] == "EXISTS" || !self.is_plain(query));
        }
        matches!(kind(node), "BASE_TABLE" | "SUBQUERY" | "TABLE_FUNCTION" | "PIVOT")
            && is_static(node)
            && !self.is_stored(node)
    }

    fn visit(&mut self, freezer: &mut Freezer, node: &'a Json, mut tries: usize) -> Result<()> {
        if tries < MAX_TRIES && self.is_part(node) {
            match self.replace(freezer, node)? {
                // What IN compares is outside its subquery.
                Ok(()) => {
                    return tree::nodes(&node["child"])
                        .into_iter()
                        .try_for_each(|child| self.visit(freezer, child, tries));
                }
                Err(cause) if freeze::is_unbound(&cause) => {}
                Err(cause) => self.failures.push(cause),
            }
            tries += 1;
        }
        let below = self.scopes.below(node, &mut self.seen);
        below.into_iter().try_for_each(|child| self.visit(freezer, child, tries))
    }

    fn replace(&mut self, freezer: &mut Freezer, node: &'a Json) -> Result<Result<()>> {
        if class(node) == "SUBQUERY" {
            let query = freezer.subquery(self.scopes, node, &self.edits)?;
            return Ok(
                query.map(|query| drop(self.edits.insert(id(&node["subquery"]["node"]), query)))
            );
        }
        let cte = match self.scopes.target(node) {
            Some(Target::Cte(cte)) if node["sample"].is_null() => Some(cte),
            _ => None,
        };
        let table = match cte.and_then(|cte| self.tables.get(&cte)) {
            Some(table) => {
                let table = tree::with(table.clone(), "alias", freeze::exposed_name(node));
                tree::with(table, "column_name_alias", node["column_name_alias"].clone())
            }
            None => match freezer.table(self.scopes, node, &self.edits)? {
                Ok(table) => table,
                Err(cause) => return Ok(Err(cause)),
            },
        };
        if let Some(index) = cte {
            // Later parts that use the CTE then need not run it again.
            let cte = &self.scopes.ctes[index];
            let body = tree::select_all(tree::table(text(&table["table_name"])));
            self.edits.insert(id(cte.entry), tree::definition(cte.name(), body));
            self.tables.insert(index, table.clone());
        }
        self.edits.insert(id(node), table);
        Ok(Ok(()))
    }
}
