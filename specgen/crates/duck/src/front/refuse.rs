//! Refuses the clauses that would make a request's answer depend on the others in its batch.

use serde_json::Value as Json;
use specgen_ir::error::{Error, Result, Span};

use super::fit::{self, Obstacle};
use super::scope::{self, Flow, Scopes};
use super::source::QueryText;
use super::tree::{self, called, class, items, kind, text};
use crate::decode::ACROSS;

const TOGETHER: &str = ACROSS[0];
const HISTORY: &str = "if it looks at earlier events, compute it where those are kept, and pass it \
    as an input column";
const IN_CALLER: &str = "each request is answered alone; if this is the query's last step, do it to the results in the caller";

fn across(clause: &str, effect: &str, span: Option<Span>) -> Error {
    Error::refused(format!("{clause} cannot be served: it {effect}")).at(span)
}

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

pub fn check_clauses(scopes: &Scopes, source: &QueryText, is_fitted: bool) -> Result<()> {
    for node in scopes.reachable().filter(|node| scopes.facts(node).flow > Flow::Static) {
        check_rows(node, source)?;
        match kind(node) {
            "SELECT_NODE" => check_select(scopes, node, source, is_fitted)?,
            "SET_OPERATION_NODE" => check_arms(scopes, node, source)?,
            _ => {}
        }
    }
    Ok(())
}

/// The clauses that choose among rows.
fn check_rows(node: &Json, source: &QueryText) -> Result<()> {
    let (clause, effect, span) = if let Some(limit) = tree::modifier(node, "LIMIT") {
        let clause = if limit["limit"].is_null() { "OFFSET" } else { "LIMIT" };
        let words = ["LIMIT", "OFFSET", "FETCH"];
        let span = source.before(&words, limit).or_else(|| source.after(&words, node));
        (clause, "keeps some requests of a batch and drops the others", span)
    } else if !node["qualify"].is_null() {
        let span = source.before(&["QUALIFY"], &node["qualify"]);
        ("QUALIFY", "compares each request with the others in its batch", span)
    } else if tree::modifier(node, "DISTINCT").is_some() {
        let span = source.before(&["DISTINCT"], &node["select_list"]);
        ("DISTINCT", "merges the answers of different requests", span)
    } else if !node["sample"].is_null() {
        let is_table = tree::is_table(node);
        let (clause, word) =
            if is_table { ("TABLESAMPLE", "TABLESAMPLE") } else { ("USING SAMPLE", "SAMPLE") };
        (clause, "takes a sample of the requests in a batch", source.after(&[word], node))
    } else {
        return Ok(());
    };
    Err(across(clause, effect, span).help(IN_CALLER))
}

fn check_select(scopes: &Scopes, query: &Json, source: &QueryText, is_fitted: bool) -> Result<()> {
    let windows: Vec<&Json> = fit::windows(query).collect();
    let obstacle = windows.iter().find_map(|&window| Some((window, fit::obstacle(query, window)?)));
    let share = || windows.iter().find(|window| is_share(query, window)).or(windows.first());
    if let Some(&window) = obstacle.as_ref().map(|(window, _)| window).or_else(share) {
        let clause = format!("the window function {}() OVER", called(window));
        let error = across(&clause, "reads the other requests of a batch", tree::span(window));
        let advice: &[&str] = match obstacle {
            Some((_, Obstacle::Place | Obstacle::Frame)) => &[HISTORY, TOGETHER],
            Some((_, Obstacle::GroupBy)) => {
                &["it stands beside a GROUP BY; move it to an outer query"]
            }
            Some((_, Obstacle::Columns)) => {
                &["this form of COLUMNS is not spelled out; name the columns"]
            }
            None if is_share(query, window) => &[TOGETHER],
            None => &ACROSS,
        };
        return Err(advice.iter().fold(error, Error::help));
    }
    let (clause, span) = if tree::is_grouped(query) {
        if scopes.facts(&query["from_table"]).may_expand {
            return Ok(());
        }
        let span = source.before(&["GROUP"], &query["group_expressions"]);
        ("GROUP BY".to_owned(), span.or_else(|| source.after(&["GROUP"], query)))
    } else if let Some(call) = scopes.aggregate_in(query) {
        (
            format!("the aggregate {}()", called(call).replace("count_star", "count")),
            tree::span(call),
        )
    } else {
        return Ok(());
    };
    let error = across(&clause, "combines different requests", span);
    if is_fitted || tree::id(query) == tree::id(scopes.root) {
        return Err(error.help(TOGETHER).help(
            "a statistic of the training rows is frozen by `fit` where it is a window or a \
             subquery, or is joined to the requests",
        ));
    }
    Err(ACROSS.iter().fold(error, Error::help))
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

fn check_arms(scopes: &Scopes, operation: &Json, source: &QueryText) -> Result<()> {
    let word = text(&operation["setop_type"]).trim_end_matches("_BY_NAME");
    let arms = items(&operation["children"]);
    let span = || source.before(&[word], arms.last()?);
    if scope::compares_rows(operation) {
        let help = match word {
            "UNION" => "if no row can come twice, write UNION ALL",
            _ => {
                "to keep or drop each request, use EXISTS or NOT EXISTS, in training too: equal requests then each keep their row"
            }
        };
        return Err(across(word, "compares the rows of different requests", span()).help(help));
    }
    if arms.iter().any(|arm| scopes.facts(arm).flow == Flow::Static) {
        return Err(
            across("this UNION ALL", "adds rows that belong to no request", span()).help(IN_CALLER)
        );
    }
    Ok(())
}
