//! A PIVOT that lists no values. DuckDB makes several statements of it, so it is run beforehand.

use std::borrow::Cow;

use specgen_ir::error::{Error, Result, Span};

use super::script;
use super::tokens::{self, Lexeme, Token};
use crate::db::{Db, Topic, topic};

/// Each such PIVOT that stands in brackets.
pub struct Pivots<'t> {
    /// The query with a table in the place of each, and no position moved.
    pub text: Cow<'t, str>,
    /// The statement that makes each table, and where its word PIVOT is.
    tables: Vec<(String, Span)>,
}

impl<'t> Pivots<'t> {
    pub fn find(db: &Db, text: &'t str) -> Result<Self> {
        let is_many = |sql: &str| {
            db.parse(sql).is_err_and(|error| matches!(topic(&error), Some(Topic::NoSelect)))
        };
        let (mut text, mut tables, mut openers) = (Cow::Borrowed(text), Vec::new(), Vec::new());
        let has_any = text.to_ascii_lowercase().contains("pivot") && is_many(&text);
        let lexemes = if has_any { tokens::lex(&text).0 } else { Vec::new() };
        // An inner one ends first.
        for (close, lexeme) in lexemes.iter().enumerate() {
            openers.extend((lexeme.token == Token::Mark('(')).then_some(close));
            let Some(open) = openers.pop_if(|_| lexeme.token == Token::Mark(')')) else { continue };
            let inside = &lexemes[open + 1..close];
            let span = tokens::extent(inside);
            let is_pivot =
                |it: &&Lexeme| it.depth == lexeme.depth + 1 && it.is(&["PIVOT", "PIVOT_WIDER"]);
            let Some(word) = inside.iter().find(is_pivot).filter(|_| is_many(&text[span.clone()]))
            else {
                continue;
            };
            if let Some(name) = outer_cte(&lexemes[..open], inside) {
                return Err(refusal(&not_static(name), &word.span));
            }
            let (table, width) = (format!("__p{:x}", tables.len()), span.len());
            tables.push((
                format!("CREATE TABLE {table} AS FROM ({})", &text[span.clone()]),
                word.span.clone(),
            ));
            text.to_mut().replace_range(span, &format!("{:width$}", format!("FROM {table}")));
        }
        Ok(Self { text, tables })
    }

    /// Makes the tables. The request table must not exist, so that a PIVOT which reads it fails.
    pub fn run(&self, db: &Db) -> Result<()> {
        self.tables.iter().try_for_each(|(sql, span)| {
            script::run(db, sql).map_err(|cause| match topic(&cause) {
                Some(Topic::MissingTable(name)) => refusal(&not_static(name), span),
                _ => refusal(cause.message(), span),
            })
        })
    }
}

fn not_static(name: &str) -> String {
    format!("a PIVOT that lists no values can read only static tables, and {name} is none")
}

fn refusal(cause: &str, span: &Span) -> Error {
    Error::refused(cause).at(span.clone()).help("list its values, as in `ON month IN (1, 2)`")
}

/// A CTE before a PIVOT that it seems to read. DuckDB looks for the values where no CTE is known.
fn outer_cte<'a>(before: &'a [Lexeme], inside: &[Lexeme]) -> Option<&'a str> {
    let heads = before
        .windows(2)
        .filter(|pair| pair[0].is(&["WITH", "RECURSIVE"]) || pair[0].token == Token::Mark(','));
    let is_defined = |name: &Lexeme| {
        let after = before.iter().skip_while(|it| it.span.start <= name.span.start);
        let mut own = after
            .filter(|it| it.depth == name.depth)
            .skip_while(|it| matches!(it.token, Token::Mark('(') | Token::Mark(')')));
        own.next().is_some_and(|it| it.is(&["AS"]))
            && own
                .next()
                .is_some_and(|it| it.token == Token::Mark('(') || it.is(&["NOT", "MATERIALIZED"]))
    };
    let is_read = |name: &&str| {
        inside.windows(2).any(|pair| {
            (pair[0].is(&["PIVOT", "PIVOT_WIDER", "FROM", "JOIN"])
                || pair[0].token == Token::Mark(','))
                && pair[1].name().is_some_and(|it| it.eq_ignore_ascii_case(name))
        })
    };
    heads
        .map(|pair| &pair[1])
        .filter(|name| is_defined(name))
        .filter_map(Lexeme::name)
        .find(is_read)
}
