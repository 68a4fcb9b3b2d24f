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
    let (lexemes, mut openers) = (tokens::lex(&text).0, Vec::new());
    // An inner one ends first.
    for (close, lexeme) in lexemes.iter().enumerate() {
        openers.extend((lexeme.token == Token::LParen).then_some(close));
        let Some(open) = openers.pop_if(|_| lexeme.token == Token::RParen) else { continue };
        let (inside, span) = (&lexemes[open + 1..close], tokens::extent(&lexemes[open + 1..close]));
        let is_pivot =
            |it: &&Lexeme| it.depth == lexeme.depth + 1 && it.is(&["PIVOT", "PIVOT_WIDER"]);
        let Some(word) = inside.iter().find(is_pivot).filter(|_| is_many(&text[span.clone()]))
        else {
            continue;
        };
        let refusal = |cause: &str| {
            Error::refused(cause)
                .at(word.span.clone())
                .help("list its values, as in `ON month IN (1, 2)`")
        };
        let foreign = |name: &str| {
            refusal(&format!(
                "a PIVOT that lists no values can read only static tables, and {name} is none"
            ))
        };
        if let Some(name) = outer_cte(&lexemes[..open], inside) {
            return Err(foreign(name));
        }
        let table = format!("__p{close:x}");
        script::run(db, &format!("CREATE TABLE {table} AS FROM ({})", &text[span.clone()]))
            .map_err(|cause| match topic(&cause) {
                Some(Topic::MissingTable(name)) => foreign(name),
                _ => refusal(cause.message()),
            })?;
        let width = span.len();
        text.to_mut().replace_range(span, &format!("{:width$}", format!("FROM {table}")));
    }
    Ok(text)
}

/// A CTE before a PIVOT that it seems to read. DuckDB looks for the values where no CTE is known.
fn outer_cte<'a>(before: &'a [Lexeme], inside: &[Lexeme]) -> Option<&'a str> {
    let heads = before
        .windows(2)
        .filter(|pair| pair[0].is(&["WITH", "RECURSIVE"]) || pair[0].token == Token::Comma);
    let is_defined = |name: &Lexeme| {
        let after = before.iter().skip_while(|it| it.span.start <= name.span.start);
        let mut own = after
            .filter(|it| it.depth == name.depth)
            .skip_while(|it| matches!(it.token, Token::LParen | Token::RParen));
        own.next().is_some_and(|it| it.is(&["AS"]))
            && own
                .next()
                .is_some_and(|it| it.token == Token::LParen || it.is(&["NOT", "MATERIALIZED"]))
    };
    let is_read = |name: &&str| {
        inside.windows(2).any(|pair| {
            (pair[0].is(&["PIVOT", "PIVOT_WIDER", "FROM", "JOIN"]) || pair[0].token == Token::Comma)
                && pair[1].name().is_some_and(|it| it.eq_ignore_ascii_case(name))
        })
    };
    heads
        .map(|pair| &pair[1])
        .filter(|name| is_defined(name))
        .filter_map(Lexeme::name)
        .find(is_read)
}
