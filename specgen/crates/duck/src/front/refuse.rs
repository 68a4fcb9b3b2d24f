//! Refuses the clauses that would make a request's answer depend on the others in its batch, and
//! says which option would serve them.

use indexmap::IndexSet;
use serde_json::Value as Json;
use specgen_ir::error::{Error, Result, Span};
use specgen_sql::plan::Scale;

use super::fit::{self, Obstacle};
use super::own;
use super::request::Request;
use super::scope::{self, Flow, Scopes};
use super::source::QueryText;
use super::tree::{self, called, class, items, kind, text};
use crate::decode::{BoundPlan, Fault};

const FIT: &str = "only if it is a statistic of the training rows, the same for all later \
    requests, give their file as the `fit` option";
const HISTORY: &str = "if it looks at earlier events, write it as a window that is ordered by their \
    time, in training too, and give that column as the `stream` option";
const STANDING: &str = "no option serves a place among all requests; to place one among the training \
    rows, compare it with their quantiles, as in `quantile_cont(x, 0.8) OVER ()`, and give `fit`";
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
        let refusal = |node| match self.request.needs_proof() {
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
        let whole = request.needs_proof().then(|| own::owners(request, request.name, plan));
        let Some(fault) = whole.as_ref().and_then(|whole| whole.fault()) else { return Ok(()) };
        let mut queries =
            self.over_requests(scopes.reachable().filter(|node| tree::is_query(node)));
        // A CTE stands at its first use, so a query comes after all that it reads only by size.
        queries.sort_by_cached_key(|query| self.inside(query).count());
        // Rows of no request are no fault of a part if the whole drops them.
        let strays = whole.as_ref().and_then(|whole| whole.strays.as_ref());
        let inner = queries.into_iter().find_map(|query| {
            let owners = own::probe(request, request.name, scopes, (query.clone(), query))?;
            let kept = owners.strays.filter(|it| Some(it) == strays);
            Some((query, owners.faults.into_iter().next().or(kept)?))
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

    /// The columns of `group`, or else of `key`.
    fn positions(&self) -> &[usize] {
        let Request { key, group, .. } = self.request;
        if group.is_empty() { key } else { group }
    }

    fn key(&self) -> String {
        self.named(self.positions())
    }

    fn named(&self, inputs: &[usize]) -> String {
        listed(inputs.iter().map(|&at| &*self.request.columns[at].name))
    }

    /// The inputs whose names some of `keys` bear.
    fn inputs(&self, keys: &[Json]) -> Vec<usize> {
        let names = keys.iter().filter_map(|key| tree::path(key).pop());
        let columns = &self.request.columns;
        let find = |name| columns.iter().position(|input| input.name.eq_ignore_ascii_case(name));
        names.filter_map(find).collect::<IndexSet<_>>().into_iter().collect()
    }

    fn across(&self, clause: &str, effect: &str, span: Option<Span>) -> Error {
        Error::refused(format!("{clause} cannot be served: it {effect}")).at(span)
    }

    /// Says how a clause that goes by `keys` could be a request's own. `verb` is how it would.
    fn teach(&self, error: Error, query: &Json, verb: &str, keys: &[Json]) -> Error {
        let inputs = self.inputs(keys);
        let names = self.named(&inputs);
        let is_wider = inputs.iter().all(|at| self.positions().contains(at));
        let lacks = self.positions().iter().any(|at| !inputs.contains(at));
        let together = format!(
            "if all the rows with the same {names} arrive in one call, as one search's candidates \
             do, give that as the `group` option"
        );
        let advice = match (self.request.is_keyed(), names.is_empty()) {
            (true, _) if !lacks => vec![Some(format!(
                "this {} may not be the request's own: it is another table's, or an outer join or a \
                 ROLLUP makes it NULL in rows of many requests; {verb} the request table's own \
                 column, in training too",
                self.key()
            ))],
            (true, is_unnamed) => vec![
                Some(format!(
                    "to keep it within a request, {verb} {}, in training too",
                    self.key()
                )),
                (!is_unnamed).then(|| match self.request.group.is_empty() || is_wider {
                    true => together,
                    false => format!("if no two requests have the same {names}, give that as the `key` option, beside `group`"),
                }),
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
    fn window(&self, query: &'a Json, wanted: Option<(&str, usize)>) -> Option<Error> {
        let mut windows: Vec<&Json> = fit::windows(query).collect();
        if let Some((name, keys)) = wanted {
            windows.retain(|it| window_name(it) == name && items(&it["partitions"]).len() == keys);
            let Self { request, scopes, .. } = *self;
            windows
                .sort_by_cached_key(|it| own::has_key(request, request.name, scopes, (it, query)));
            windows.truncate(1);
        }
        let obstacle = windows.iter().find_map(|&it| Some((it, fit::obstacle(query, it)?)));
        let share = || windows.iter().find(|window| is_share(query, window)).or(windows.first());
        let window = *obstacle.as_ref().map(|(window, _)| window).or_else(share)?;
        let clause = format!("the window function {}() OVER", window_name(window));
        let error = self.across(&clause, "reads the other requests of a batch", tree::span(window));
        let error = self.teach(error, query, "partition it by", items(&window["partitions"]));
        Some(match obstacle {
            Some(_) if is_standing(window) => error.help(STANDING),
            Some((_, Obstacle::Place | Obstacle::Frame)) => error.help(self.history(window)),
            Some((_, Obstacle::GroupBy))
                if !self.is_fitted
                    && self.request.is_keyed()
                    && items(&window["partitions"]).is_empty() =>
            {
                error.help(FIT)
            }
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

    /// Says how a window that moves could be over a stream.
    fn history(&self, window: &Json) -> String {
        let inputs = &self.request.columns;
        let first = items(&window["orders"]).first().filter(|key| key["type"] != "DESCENDING");
        let name = first.and_then(|key| tree::path(&key["expression"]).pop());
        let input =
            inputs.iter().find(|it| name.is_some_and(|name| it.name.eq_ignore_ascii_case(name)));
        let bounds = [&window["start"], &window["end"]].map(text);
        let looks_ahead = bounds.iter().any(|bound| bound.contains("FOLLOWING"))
            || ["lead", "ntile", "percent_rank", "cume_dist", "fill"].contains(&&*called(window));
        match (self.request.time(), input.filter(|it| Scale::of(&it.ty).is_some())) {
            _ if looks_ahead => {
                "it looks ahead, so `stream` cannot serve it: later events are not known yet".into()
            }
            (Some(time), _) => format!(
                "to look at earlier events, order it first by `{}` itself, ascending, in training too",
                inputs[time].name
            ),
            (None, Some(time)) => format!(
                "if the requests are events that come in the order of `{}`, give that as the `stream` option",
                time.name
            ),
            (None, None) => HISTORY.into(),
        }
    }

    fn aggregate(&self, query: &Json) -> Option<Error> {
        let keys = &group_keys(query);
        let (clause, span) = if tree::is_grouped(query) {
            // The plan tells whether one request's own rows are grouped by an input.
            if self.scopes.facts(&query["from_table"]).may_expand && !self.request.needs_proof() {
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
            let error = self.across(clause, "adds rows that belong to no request", span);
            let joined = self.request.is_keyed().then(|| {
                format!("if the static rows have {0} too, select it on each side, and join the result to the request table on {0}", self.key())
            });
            return Some(joined.into_iter().fold(error, Error::help).help(IN_CALLER));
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
        let key = Some(self.key())
            .filter(|it| !it.is_empty())
            .unwrap_or_else(|| "the `key` option's columns".into());
        match fault {
            Fault::Distinct if let Some(error) = self.inside(query).find_map(|it| self.set_operation(it)) => error,
            Fault::Unmatched => self
                .across("this join or subquery", "tells which static rows no request matches", span)
                .help("if those rows are not wanted, start from the request table, with an inner or a LEFT JOIN"),
            Fault::NullKey => self
                .across("this IN", &format!("would be NULL if another request's {key} were"), span)
                .help(format!("declare {key} NOT NULL in the `input` option, or use EXISTS")),
            Fault::Join => {
                let error = self.across("this join or subquery", "reads the other requests of a batch", span);
                self.teach(error, query, "join the two sides on", &second.map(joined_on).unwrap_or_default()).help(HISTORY)
            }
            _ => self
                .across("a clause in a view or a macro", "reads the other requests of a batch", span)
                .help(format!("to keep it within a request, have it go by {key}, in training too")),
        }
    }
}

/// The keys of a GROUP BY, with those that it gives by position or as ALL.
fn group_keys(query: &Json) -> Vec<Json> {
    let keys = items(&query["group_expressions"]);
    let is_named = !keys.is_empty() && keys.iter().all(|key| class(key) != "CONSTANT");
    let selected = tree::is_grouped(query) && !is_named;
    if selected { items(&query["select_list"]) } else { keys }.to_vec()
}

/// The columns that a join or a subquery equates with their namesakes.
fn joined_on(node: &Json) -> Vec<Json> {
    let test = node.get("condition").unwrap_or(&node["subquery"]["node"]["where_clause"]);
    let name = |side| tree::path(side).pop().map(str::to_ascii_lowercase);
    let equal = tree::expressions(tree::nodes(test))
        .filter(|it| kind(it) == "COMPARE_EQUAL" && name(&it["left"]) == name(&it["right"]));
    let using = items(&node["using_columns"]).iter().map(|name| tree::column(text(name)));
    equal.map(|it| it["left"].clone()).chain(using).collect()
}

/// Whether a window places a row among all the others, as a quintile does.
fn is_standing(window: &Json) -> bool {
    let names = ["ntile", "percent_rank", "cume_dist", "rank", "dense_rank"];
    names.contains(&&*window_name(window)) && items(&window["partitions"]).is_empty()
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
