//! Runs a `.sql` file of statics.

use sqlparser::tokenizer::Token;

use super::advice::NAME_IT;
use super::source::Source;
use super::{catalog, limits, tokens};
use crate::db::Db;
use crate::error::{Error, Result};

/// The statements that could change what the query means, or reach outside the build.
const REFUSED: &[&str] =
    &["ATTACH", "CALL", "COPY", "EXPORT", "IMPORT", "INSTALL", "LOAD", "PRAGMA", "USE"];

const ALLOWED: &str = "it may create and fill tables, and define views, macros and types";

/// Runs each statement. Errors point into `script`.
pub fn run(db: &Db, script: &str) -> Result<()> {
    let (lexemes, is_whole) = tokens::lex(script);
    if !is_whole {
        let end = tokens::extent(&lexemes).end;
        let start = script.len() - script[end..].trim_start().len();
        return Err(Error::refused("a quote or a comment is not closed").at(start..start + 1));
    }
    limits::check_nesting(&lexemes)?;
    // Tables that are filled at random are then the same in each build.
    db.execute("SELECT setseed(0)")?;
    let settings = || catalog::names(db, "SELECT concat(name, '=', value) FROM duckdb_settings()");
    for statement in tokens::split(&lexemes, &Token::SemiColon) {
        let (first, span) = (&statement[0], tokens::extent(statement));
        if first.is(REFUSED) {
            let word = script[first.span.clone()].to_uppercase();
            return Err(Error::refused(format!("a script of statics cannot use {word}"))
                .at(span)
                .help(ALLOWED));
        }
        let before = first.is(&["SET", "RESET"]).then(settings).transpose()?;
        let sql = &script[span.clone()];
        limits::in_time(db, "this statement", || db.execute(sql)).flatten().map_err(|error| {
            let error = if error.message().starts_with("Permission Error") {
                Error::refused("a script cannot open files").at(error.span()).help(NAME_IT)
            } else {
                error
            };
            let inner = |inner| Source::new(sql).locate(inner);
            let error =
                error.map_span(|at| inner(at).map(|at| span.start + at.start..span.start + at.end));
            error.at(first.span.clone())
        })?;
        if before.is_some() && before != Some(settings()?) {
            return Err(Error::refused("a script of statics cannot change a setting")
                .at(span)
                .help(ALLOWED));
        }
    }
    Ok(())
}
