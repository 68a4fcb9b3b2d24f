//! A PIVOT that lists no values. DuckDB makes several statements of it, so it is run beforehand.

use std::borrow::Cow;

use specgen_ir::error::{Error, Result};
use sqlparser::tokenizer::Token;

use super::script;
use super::tokens::{self, Lexeme};
use crate::db::{Db, Topic, topic};

/// The text with a table for each such PIVOT in brackets, and no position moved. The request table
/// must not exist yet, so that one which reads it fails.
pub fn run<'t>(db: &Db, text: &'t str) -> Result<Cow<'t, str>> {
    let is_many = |sql: &str| {
        db.parse(sql).is_err_and(|error| matches!(topic(&error), Some(Topic::NoSelect)))
    };
    let mut text = Cow::Borrowed(text);
    if !text.to_ascii_lowercase().contains("pivot") || !is_many(&text) {
        return Ok(text);
    }
    let lexemes = tokens::lex(&text).0;
    // An inner one ends first.
    let closers = (0..lexemes.len()).filter(|&at| lexemes[at].token == Token::RParen);
    for (number, close) in closers.enumerate() {
        let Some(open) =
            opener(&lexemes, close).filter(|&open| lexemes[open + 1].is(&["PIVOT", "PIVOT_WIDER"]))
        else {
            continue;
        };
        let span = tokens::extent(&lexemes[open + 1..close]);
        if !is_many(&text[span.clone()]) {
            continue;
        }
        let query = scopes(&lexemes, open)
            .fold(format!("FROM ({})", &text[span.clone()]), |query, with| {
                format!("FROM ({} {query})", &text[tokens::extent(with)])
            });
        let table = format!("__p{number:x}");
        script::run(db, &format!("CREATE TABLE {table} AS {query}")).map_err(|cause| {
            let error = match topic(&cause) {
                Some(Topic::MissingTable(name)) => format!(
                    "a PIVOT that lists no values can read only static tables, and {name} is none"
                ),
                _ => cause.message().to_owned(),
            };
            Error::refused(error)
                .at(lexemes[open + 1].span.clone())
                .help("list its values, as in `ON month IN (1, 2)`")
        })?;
        let width = span.len();
        text.to_mut().replace_range(span, &format!("{:width$}", format!("FROM {table}")));
    }
    Ok(text)
}

/// The bracket that is open just before a position.
fn opener(lexemes: &[Lexeme], at: usize) -> Option<usize> {
    let inside = lexemes[at].depth + usize::from(lexemes[at].token == Token::RParen);
    lexemes[..at].iter().rposition(|it| it.depth < inside)
}

/// The CTEs that a bracket can see, as each WITH around it has them, from the inside out.
fn scopes(lexemes: &[Lexeme], open: usize) -> impl Iterator<Item = &[Lexeme]> {
    std::iter::successors(Some(open), |&at| opener(lexemes, at)).filter_map(|at| {
        let (start, depth) = (opener(lexemes, at).map_or(0, |open| open + 1), lexemes[at].depth);
        let is_body = |end: &usize| {
            let open = (lexemes[*end].token == Token::RParen && lexemes[*end].depth == depth)
                .then(|| opener(lexemes, *end));
            open.flatten()
                .is_some_and(|open| open > start && lexemes[open - 1].is(&["AS", "MATERIALIZED"]))
        };
        let mut ends = (start..at).filter(is_body);
        let last =
            ends.clone().find(|end| lexemes[end + 1].token != Token::Comma).or(ends.next_back())?;
        lexemes[start].is(&["WITH"]).then(|| &lexemes[start..=last])
    })
}
