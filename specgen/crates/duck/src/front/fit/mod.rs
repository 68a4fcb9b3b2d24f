//! Freezes what the query computes across requests from the training rows.
//!
//! Meanwhile the request table holds those rows, and each part is run as the user wrote it. So a
//! statistic of a statistic needs no ordering: it is what the training query itself computes.

mod columns;
mod lookup;
mod macros;
mod window;

use rustc_hash::FxHashSet;
use serde_json::Value as Json;
use specgen_ir::error::{Error, Result};
use specgen_ir::types::Column;

pub use self::window::{Obstacle, obstacle, training_query, windows};
use super::freeze::{self, Freezer};
use super::request::Request;
use super::scope::{self, Flow, Scopes};
use super::tree::{self, Edits, class, id, items, kind};

/// The query with lookups in place of its statistics, if it has any.
pub fn fit(freezer: &mut Freezer, scopes: &Scopes, request: &Request) -> Result<Option<Json>> {
    let inlined = if request.has_definitions { macros::inline(freezer.db, scopes)? } else { None };
    let rescoped = inlined.as_ref().map(|root| Scopes::new(root, scopes.this, scopes.aggregates));
    let scopes = rescoped.as_ref().unwrap_or(scopes);
    let expanded = columns::expand_columns(freezer.db, scopes)?;
    let rescoped = expanded.as_ref().map(|root| Scopes::new(root, scopes.this, scopes.aggregates));
    let scopes = rescoped.as_ref().unwrap_or(scopes);
    let own = super::own::parts(request, scopes);
    let scopes = &Scopes::with_own(scopes.root, scopes.this, scopes.aggregates, own);
    freezer.is_fitting = true;
    let (edits, seen) = Default::default();
    let mut fitter = Fitter {
        freezer,
        scopes,
        inputs: &request.columns,
        is_keyed: request.is_keyed(),
        edits,
        seen,
    };
    fitter.serve(scopes.root)?;
    fitter.freezer.is_fitting = false;
    Ok((!fitter.edits.is_empty()).then(|| tree::copy(scopes.root, &fitter.edits)))
}

struct Fitter<'f, 'd, 'a> {
    freezer: &'f mut Freezer<'d>,
    scopes: &'f Scopes<'a>,
    inputs: &'f [Column],
    /// Whether `key` or `group` has told a request's own rows from the others.
    is_keyed: bool,
    edits: Edits,
    seen: FxHashSet<usize>,
}

fn failed(cause: Error) -> Error {
    let error =
        Error::refused(format!("cannot fit this on the training rows: {}", cause.message()));
    cause.advice().iter().fold(error.at(cause.span()), Error::help)
}

impl<'a> Fitter<'_, '_, 'a> {
    /// Visits a node that is computed for each request.
    fn serve(&mut self, node: &'a Json) -> Result<()> {
        let flow = self.scopes.facts(node).flow;
        for child in self.scopes.below(node, &mut self.seen) {
            let inner = self.scopes.facts(child).flow;
            let is_own = self.scopes.is_own(node);
            let is_tested = scope::only_tests(node) && id(child) == id(&node["right"]) && !is_own;
            if inner > Flow::Static && class(node) == "SUBQUERY" && !is_own {
                self.train(node)?;
            } else if inner > Flow::Static && kind(node) == "JOIN" && (inner < flow || is_tested) {
                self.train(child)?;
            } else {
                self.serve(child)?;
            }
        }
        if kind(node) == "SELECT_NODE" && flow > Flow::Total {
            self.freeze_windows(node)?;
        }
        Ok(())
    }

    /// Puts training rows in place of the requests that a node reads.
    fn train(&mut self, node: &'a Json) -> Result<()> {
        let is_subquery = class(node) == "SUBQUERY";
        let part = if is_subquery { &node["subquery"]["node"] } else { node };
        let facts = self.scopes.facts(part);
        if class(part).is_empty() && !facts.reads_request {
            return Ok(());
        }
        let is_whole = is_subquery || matches!(kind(node), "BASE_TABLE" | "SUBQUERY" | "PIVOT");
        if is_whole && facts.is_closed() {
            self.check_groups(part)?;
            let original = Edits::default();
            let attempt = if is_subquery {
                self.freezer.subquery(self.scopes, node, &original)?
            } else {
                self.freezer.table(self.scopes, node, &original)?
            };
            match attempt {
                Ok(frozen) => {
                    self.edits.insert(id(part), frozen);
                    return Ok(());
                }
                Err(cause) if !freeze::is_unbound(&cause) => return Err(failed(cause)),
                Err(_) if self.reads_unnested(part) => return Err(ambiguous(node)),
                Err(_) => {}
            }
        }
        let below = if is_subquery { vec![part] } else { self.scopes.below(node, &mut self.seen) };
        for child in below {
            // Within a statistic, what IN compares is the statistic's too.
            tree::nodes(&child["child"])
                .into_iter()
                .filter(|_| class(child) == "SUBQUERY")
                .try_for_each(|operand| self.train(operand))?;
            self.train(child)?;
        }
        Ok(())
    }

    /// Whether a subquery is over the unnested rows themselves, and not a summary of them.
    fn reads_unnested(&self, part: &Json) -> bool {
        let query = if tree::is_query(part) { part } else { &part["subquery"]["node"] };
        self.scopes.facts(part).is_unnested
            && self.scopes.facts(&query["from_table"]).flow != Flow::Groups
    }

    fn check_groups(&self, part: &'a Json) -> Result<()> {
        let mut seen = FxHashSet::default();
        let below = |node| match self.scopes.facts(node).flow {
            Flow::Groups => self.scopes.below(node, &mut seen),
            _ => Vec::new(),
        };
        for query in tree::walk(vec![part], below).filter(|node| tree::is_grouped(node)) {
            let keys = items(&query["group_expressions"]);
            let is_named = !keys.is_empty() && keys.iter().all(|key| class(key) != "CONSTANT");
            self.check_keys(query, if is_named { keys } else { items(&query["select_list"]) })?;
        }
        Ok(())
    }

    /// Unnested rows that are grouped by an input may be meant as one request's own.
    fn check_keys(&self, query: &Json, keys: &[Json]) -> Result<()> {
        let is_input = |key: &&Json| {
            let name = tree::path(key).pop().unwrap_or_default();
            self.inputs
                .iter()
                .any(|input| input.name.eq_ignore_ascii_case(name) && !input.ty.is_nested())
        };
        match keys.iter().find(is_input).filter(|_| !self.is_keyed) {
            Some(key) if self.scopes.facts(&query["from_table"]).is_unnested => Err(ambiguous(key)),
            _ => Ok(()),
        }
    }
}

fn ambiguous(node: &Json) -> Error {
    Error::refused("this could mean one request's unnested rows, or those of all the training rows")
        .at(tree::span(node))
        .help("for one request's, group by its id, and give that as the `key` option")
        .help("for a statistic, give the training rows as a static too, and read that table")
}
