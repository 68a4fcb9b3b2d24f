//! Refuses the clauses that would make a request's answer depend on the others in its batch, and
//! says which option would serve them.

use serde_json::Value as Json;
use specgen_ir::error::{Error, Result, Span};

use super::fit::{self, Obstacle};
use super::own;
use super::request::Request;
use super::scope::{self, Flow, Scopes};
use super::source::QueryText;
use super::tree::{self, called, class, items, kind, text};
use crate::decode::{BoundPlan, Fault};

const FIT: &str = "only if it is a statistic of the training rows, the same for all later \
    requests, give their file as the `fit` option";
const HISTORY: &str = "if it looks at earlier events, compute it where those are kept, and pass it \
    as an input column";
const IN_CALLER: &str = "each request is answered alone; if this is the query's last step, do it to the results in the caller";

/// Refuses a statement that writes, or that has parameters.
pub fn check_statement(scopes: &Scopes) -> Result<()> {
    let bodies = scopes.ctes.iter().map(|cte| cte.body());
    for node in tree::walk(bodies.chain([scopes.root]).collect(), tree::children) {
        if let Some(verb) = kind(node).strip_suffix("_QUERY_NODE") {
            return Err(Error::refused(format!("{verb} cannot be served: a query may only read"))
                .at(tree::extent(node)));
        }
        if class(node) == "PARAMETER" {
            return Err(Error::refused("a query cannot have parameters")
                .at(tree::span(node))
                .help("make the value a column of the request table"));
        }
    }
    Ok(())
}

/// A window's function as a plan names it.
pub fn window_name(call: &Json) -> String {
    match &*called(call) {
        "count_star" => "count".into(),
        "rank_dense" => "dense_rank".into(),
        name @ ("first" | "last") if kind(call) != "WINDOW_AGGREGATE" => format!("{name}_value"),
        name => name.into(),
    }
}

pub struct Refusals<'r, 'a> {
    pub scopes: &'r Scopes<'a>,
    pub source: &'r QueryText,
    pub request: &'r Request<'r>,
    pub is_fitted: bool,
}

impl<'a> Refusals<'_, 'a> {
    fn over_requests(&self, nodes: impl Iterator<Item = &'a Json>) -> Vec<&'a Json> {
        nodes.filter(|node| self.scopes.facts(node).flow > Flow::Static).collect()
    }

    /// What the text alone shows. With `key` or `group`, the rest is for [`Self::check_keys`].
    pub fn check_clauses(&self) -> Result<()> {
        let refusal = |node| match self.request.is_keyed() {
            true => self.sample(node),
            false => {
                (self.limit(node).or_else(|| self.qualify(node)).or_else(|| self.distinct(node)))
                    .or_else(|| self.sample(node).or_else(|| self.window(node, None)))
                    .or_else(|| self.aggregate(node).or_else(|| self.set_operation(node)))
            }
        };
        self.over_requests(self.scopes.reachable())
            .into_iter()
            .find_map(refusal)
            .map_or(Ok(()), Err)
    }

    /// Refuses the innermost clause that does not go by the key.
    pub fn check_keys(&self, plan: &BoundPlan) -> Result<()> {
        let Self { request, scopes, .. } = *self;
        let whole = request.is_keyed().then(|| own::owners(request, request.name, plan));
        let Some(fault) = whole.as_ref().and_then(|whole| whole.fault()) else { return Ok(()) };
        let mut queries =
            self.over_requests(scopes.reachable().filter(|node| tree::is_query(node)));
        // A CTE stands at its first use, so a query comes after all that it reads only by size.
        queries.sort_by_cached_key(|query| self.inside(query).count());
        let inner = queries.into_iter().find_map(|query| {
            let owners = own::probe(request, request.name, scopes, (query.clone(), query))?;
            Some((query, owners.faults.into_iter().next()?))
        });
        let (query, fault) = inner.unwrap_or((scopes.root, fault.clone()));
        let nodes = self.over_requests(self.inside(query));
        let refusal = nodes.into_iter().find_map(|node| match &fault {
            Fault::Window(name, keys) => self.window(node, Some((name, *keys))),
            Fault::Aggregate => self.aggregate(node),
            Fault::Distinct => self.distinct(node),
            Fault::Limit => self.limit(node),
            Fault::SetOperation => self.set_operation(node),
            Fault::Join | Fault::Unmatched | Fault::NullKey => None,
        });
        Err(refusal.unwrap_or_else(|| self.elsewhere(query, &fault)))
    }

    fn inside(&self, query: &'a Json) -> impl Iterator<Item = &'a Json> {
        let mut seen = Default::default();
        tree::walk(vec![query], move |node| self.scopes.below(node, &mut seen))
    }

    /// The columns of `key`, or else of `group`.
    fn key(&self) -> String {
        let Request { key, group, columns, .. } = self.request;
        let positions = if group.is_empty() { key } else { group };
        listed(positions.iter().map(|&at| &*columns[at].name))
    }

    fn across(&self, clause: &str, effect: &str, span: Option<Span>) -> Error {
        Error::refused(format!("{clause} cannot be served: it {effect}")).at(span)
    }

    /// Says how a clause that goes by `keys` could be a request's own. `verb` is how it would.
    fn teach(&self, error: Error, query: &Json, verb: &str, keys: &[Json]) -> Error {
        let Request { columns, group, .. } = self.request;
        let names = keys.iter().filter_map(|key| {
            let name = tree::path(key).pop()?;
            columns.iter().find(|input| input.name.eq_ignore_ascii_case(name))
        });
        let names = listed(names.map(|input| &*input.name));
        let together = format!(
            "if all the rows with the same {names} arrive in one call, as one search's candidates \
             do, give that as the `group` option"
        );
        let advice = match (self.request.is_keyed(), names.is_empty()) {
            (true, is_unnamed) => vec![
                Some(format!(
                    "to keep it within a request, {verb} {}, in training too",
                    self.key()
                )),
                (!is_unnamed && group.is_empty()).then_some(together),
            ],
            (false, true) => vec![Some(format!(
                "to keep it within a request, {verb} the request's id, in training too, and give \
                 that as the `key` option, or as `group` if a request is several rows"
            ))],
            (false, false) => vec![
                (self.scopes.facts(&query["from_table"]).may_expand).then(|| {
                    format!(
                        "if no two requests have the same {names}, give that as the `key` option"
                    )
                }),
                Some(together),
            ],
        };
        advice.into_iter().flatten().fold(error, Error::help)
    }

    fn limit(&self, node: &Json) -> Option<Error> {
        let (limit, words) = (tree::modifier(node, "LIMIT")?, ["LIMIT", "OFFSET", "FETCH"]);
        let clause = if limit["limit"].is_null() { "OFFSET" } else { "LIMIT" };
        let span = self.source.before(&words, limit).or_else(|| self.source.after(&words, node));
        let error =
            self.across(clause, "keeps some requests of a batch and drops the others", span);
        let verb = "write `QUALIFY row_number() OVER (...) <= n` in its place, partitioned by";
        Some(self.teach(error, node, verb, &[]).help(IN_CALLER))
    }

    fn qualify(&self, node: &Json) -> Option<Error> {
        let span =
            self.source.before(&["QUALIFY"], node.get("qualify").filter(|it| !it.is_null())?);
        let error =
            self.across("QUALIFY", "compares each request with the others in its batch", span);
        let keys = fit::windows(node).last().map_or(&[][..], |window| items(&window["partitions"]));
        Some(self.teach(error, node, "partition its window by", keys))
    }

    fn distinct(&self, node: &Json) -> Option<Error> {
        let keys = match items(&tree::modifier(node, "DISTINCT")?["distinct_on_targets"]) {
            [] => items(&node["select_list"]),
            keys => keys,
        };
        let span = self.source.before(&["DISTINCT"], &node["select_list"]);
        let error = self.across("DISTINCT", "merges the answers of different requests", span);
        Some(self.teach(error, node, "have it compare", keys).help(IN_CALLER))
    }

    fn sample(&self, node: &Json) -> Option<Error> {
        node.get("sample").filter(|sample| !sample.is_null())?;
        let (clause, word) = match tree::is_table(node) {
            true => ("TABLESAMPLE", "TABLESAMPLE"),
            false => ("USING SAMPLE", "SAMPLE"),
        };
        let span = self.source.after(&[word], node);
        Some(self.across(clause, "takes a sample of the requests in a batch", span).help(IN_CALLER))
    }

    /// The window with this function and number of keys, or else the hardest to serve.
    fn window(&self, query: &Json, wanted: Option<(&str, usize)>) -> Option<Error> {
        let mut windows: Vec<&Json> = fit::windows(query).collect();
        if let Some((name, keys)) = wanted {
            let names_key = |window: &Json| {
                let names =
                    items(&window["partitions"]).iter().filter_map(|key| tree::path(key).pop());
                listed(names).contains(&self.key())
            };
            windows.retain(|it| window_name(it) == name && items(&it["partitions"]).len() == keys);
            windows.sort_by_key(|window| names_key(window));
            windows.truncate(1);
        }
        let obstacle = windows.iter().find_map(|&it| Some((it, fit::obstacle(query, it)?)));
        let share = || windows.iter().find(|window| is_share(query, window)).or(windows.first());
        let window = *obstacle.as_ref().map(|(window, _)| window).or_else(share)?;
        let clause = format!("the window function {}() OVER", window_name(window));
        let error = self.across(&clause, "reads the other requests of a batch", tree::span(window));
        let error = self.teach(error, query, "partition it by", items(&window["partitions"]));
        Some(match obstacle {
            Some((_, Obstacle::Place | Obstacle::Frame)) => error.help(HISTORY),
            Some((_, Obstacle::GroupBy)) => {
                error.help("`fit` cannot freeze it beside a GROUP BY; move it to an outer query")
            }
            Some((_, Obstacle::Columns)) => {
                error.help("`fit` cannot spell out this form of COLUMNS; name the columns")
            }
            None if is_share(query, window) => error,
            None => error.help(FIT),
        })
    }

    fn aggregate(&self, query: &Json) -> Option<Error> {
        let keys = items(&query["group_expressions"]);
        let (clause, span) = if tree::is_grouped(query) {
            // The plan tells whether one request's own rows are grouped by an input.
            if self.scopes.facts(&query["from_table"]).may_expand && !self.request.is_keyed() {
                return None;
            }
            let span = self.source.before(&["GROUP"], &query["group_expressions"]);
            ("GROUP BY".to_owned(), span.or_else(|| self.source.after(&["GROUP"], query)))
        } else {
            let call = self.scopes.aggregate_in(query).filter(|_| kind(query) == "SELECT_NODE")?;
            (
                format!("the aggregate {}()", called(call).replace("count_star", "count")),
                tree::span(call),
            )
        };
        let error = self.across(&clause, "combines different requests", span);
        let error = self.teach(error, query, "group by", keys);
        Some(error.help(match self.is_fitted || tree::id(query) == tree::id(self.scopes.root) {
            true => {
                "a statistic of the training rows is frozen by `fit` where it is a window or a \
                 subquery, or is joined to the requests"
            }
            false => FIT,
        }))
    }

    fn set_operation(&self, operation: &Json) -> Option<Error> {
        let word = operation["setop_type"].as_str()?.trim_end_matches("_BY_NAME");
        let arms = items(&operation["children"]);
        let span = arms.last().and_then(|arm| self.source.before(&[word], arm));
        let has_static = arms.iter().any(|arm| self.scopes.facts(arm).flow == Flow::Static);
        if word == "UNION" && has_static {
            let clause =
                if operation["setop_all"] == true { "this UNION ALL" } else { "this UNION" };
            return Some(
                self.across(clause, "adds rows that belong to no request", span).help(IN_CALLER),
            );
        }
        scope::compares_rows(operation).then_some(())?;
        let error = self.across(word, "compares the rows of different requests", span);
        Some(self.teach(error, operation, "have each side select", &[]).help(match word {
            "UNION" => "if no row can come twice, write UNION ALL",
            _ => {
                "to keep or drop each request, use EXISTS or NOT EXISTS, in training too: equal \
                 requests then each keep their row"
            }
        }))
    }

    /// For a join or a subquery, and for a clause that the text hides in a view or a macro.
    fn elsewhere(&self, query: &'a Json, fault: &Fault) -> Error {
        let reads = |node| self.scopes.facts(node).reads_request;
        let is_second = |node: &&'a Json| match kind(node) {
            "JOIN" if *fault == Fault::Join => reads(&node["left"]) && reads(&node["right"]),
            "JOIN" => *fault == Fault::Unmatched && text(&node["join_type"]) != "INNER",
            _ => class(node) == "SUBQUERY" && reads(&node["subquery"]["node"]),
        };
        let second = tree::walk(vec![query], tree::children).find(is_second);
        let span =
            second.and_then(|node| tree::extent(&node["condition"]).or_else(|| tree::extent(node)));
        let key = self.key();
        match fault {
            Fault::Distinct if let Some(error) = self.inside(query).find_map(|it| self.set_operation(it)) => {
                return error;
            }
            Fault::Unmatched => self
                .across("this join or subquery", "tells which static rows no request matches", span)
                .help("if those rows are not wanted, start from the request table, with an inner or a LEFT JOIN"),
            Fault::NullKey => self
                .across("this IN", &format!("would be NULL if another request's {key} were"), span)
                .help(format!("declare {key} NOT NULL in the `input` option, or use EXISTS")),
            Fault::Join => self
                .across("this join or subquery", "reads the other requests of a batch", span)
                .help(format!("to keep it within a request, join the two sides on {key}, in training too"))
                .help(HISTORY),
            _ => self
                .across("a clause in a view or a macro", "reads the other requests of a batch", span)
                .help(format!("to keep it within a request, have it go by {key}, in training too")),
        }
    }
}

fn listed<'n>(names: impl Iterator<Item = &'n str>) -> String {
    names.map(|name| format!("`{name}`")).collect::<Vec<_>>().join(" and ")
}

/// Whether a window is the sum that makes shares of 1, as in a softmax. Frozen, they would not add up.
fn is_share<'a>(query: &'a Json, window: &Json) -> bool {
    let calls = |node: &Json, name| class(node) == "FUNCTION" && called(node) == name;
    let has_window =
        |root| tree::expressions(vec![root]).any(|node| tree::id(node) == tree::id(window));
    let divides =
        |node: &'a Json| calls(node, "/") && has_window(&node["arguments"][1]["expression"]);
    called(window) == "sum"
        && (tree::expressions(vec![window]).any(|node| calls(node, "exp"))
            || tree::own_expressions(query).any(divides))
}
