//! Runs a `.sql` file of statics.

use sqlparser::tokenizer::Token;

use super::tokens;
use crate::db::Db;
use crate::error::{Error, Result};

/// The statements that could change what the query means, or reach outside the build.
const REFUSED: &[&str] =
    &["ATTACH", "CALL", "EXPORT", "IMPORT", "INSTALL", "LOAD", "PRAGMA", "RESET", "SET", "USE"];

/// Runs each statement. Errors point into `script`.
pub fn run(db: &Db, script: &str) -> Result<()> {
    let (lexemes, is_whole) = tokens::lex(script);
    if !is_whole {
        let end = tokens::extent(&lexemes).end;
        let start = script.len() - script[end..].trim_start().len();
        return Err(Error::refused("a quote or a comment is not closed").at(start..start + 1));
    }
    for statement in tokens::split(&lexemes, &Token::SemiColon) {
        let (first, span) = (&statement[0], tokens::extent(statement));
        if first.is(REFUSED) {
            let word = script[first.span.clone()].to_uppercase();
            return Err(Error::refused(format!("a script of statics cannot use {word}"))
                .at(span)
                .help("it may create and fill tables, and define views, macros and types"));
        }
        db.execute(&script[span.clone()]).map_err(|error| {
            let inside =
                |inner: crate::error::Span| span.start + inner.start..span.start + inner.end;
            error.map_span(|inner| Some(inside(inner))).at(first.span.clone())
        })?;
    }
    Ok(())
}
