//! Parse trees written back as SQL.

use rustc_hash::FxHashMap;
use serde_json::Value as Json;

use super::tree::{self, LOCATION};
use crate::db::Db;
use crate::error::{Error, Result, Span};

/// The SQL of a tree, and where its nodes were in the user's text.
pub struct Printed {
    pub sql: String,
    pub origins: Origins,
}

/// By where they start in printed SQL: the nodes' lengths there, and their spans in the tree.
#[derive(Default)]
pub struct Origins(FxHashMap<usize, Vec<(usize, Span)>>);

impl Origins {
    pub fn find(&self, printed: &Span) -> Option<Span> {
        let nodes = self.0.get(&printed.start)?;
        let (_, span) = nodes.iter().min_by_key(|(length, _)| length.abs_diff(printed.len()))?;
        Some(span.clone())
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
                fields.iter().all(|(name, field)| {
                    name.starts_with(LOCATION)
                        || name == "is_operator"
                        || self.pair(field, &again[name])
                })
            }
            (Json::Array(items), Json::Array(others)) => {
                items.len() == others.len()
                    && items.iter().zip(others).all(|(a, b)| self.pair(a, b))
            }
            _ => tree == again,
        }
    }
}

impl Printed {
    /// Fails unless the SQL parses to the same tree, so that no slip of the printer's is served.
    pub fn new(db: &Db, query: &Json) -> Result<Self> {
        let unprintable = || Error::refused("DuckDB cannot write this SQL back as it read it");
        let sql = db.print(query).map_err(|cause| unprintable().help(cause.message()))?;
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
