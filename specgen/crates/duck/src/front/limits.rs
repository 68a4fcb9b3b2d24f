//! How large an input may be. Each limit is far above what people write.

use std::time::Duration;

use specgen_ir::error::{Class, Error, Result};

use super::tokens::{self, Lexeme};
use crate::db::Db;

/// The bytes of a query.
pub const QUERY_BYTES: usize = 8 << 20;
/// The words, literals and signs of a query.
pub const QUERY_TOKENS: usize = 1_000_000;
/// How deep brackets and CASE expressions may nest.
pub const NESTING: usize = 1000;
/// The rows of a static that requests look into, or of a part of the query that is run at build time.
pub const FROZEN_ROWS: usize = specgen_sql::plan::MOST_ROWS;
/// How long one such part, or one statement of a script, may run.
pub const FROZEN_SECONDS: u64 = 300;

pub fn check_query(text: &str) -> Result<()> {
    if text.len() > QUERY_BYTES {
        let message = format!("the query is larger than the limit of {} MiB", QUERY_BYTES >> 20);
        return Err(Error::refused(message).help("move its data into a static table"));
    }
    if let Some(at) = text.find('\0') {
        return Err(Error::refused("the query holds a NUL character")
            .at(at..at + 1)
            .help("if the file is in UTF-16, save it as UTF-8"));
    }
    if text.len() <= NESTING {
        return Ok(());
    }
    let (lexemes, _) = tokens::lex(text);
    if lexemes.len() > QUERY_TOKENS {
        let message = format!("the query is longer than the limit of {QUERY_TOKENS} tokens");
        return Err(Error::refused(message).help("move its data into a static table"));
    }
    check_nesting(&lexemes)
}

pub(super) fn check_nesting(lexemes: &[Lexeme]) -> Result<()> {
    let mut cases = 0_usize;
    let too_deep = lexemes.iter().find(|lexeme| {
        cases += usize::from(lexeme.is(&["CASE"]));
        cases = cases.saturating_sub(usize::from(lexeme.is(&["END"])));
        lexeme.depth + cases > NESTING
    });
    too_deep.map_or(Ok(()), |lexeme| {
        Err(Error::refused(format!("the SQL nests deeper than the limit of {NESTING} levels"))
            .at(lexeme.span.clone())
            .help("name inner parts in a WITH clause"))
    })
}

/// Runs `work` on `db`. The outer error is that it took too long.
pub(super) fn in_time<T>(
    db: &Db,
    what: &str,
    work: impl FnOnce() -> Result<T>,
) -> Result<Result<T>> {
    match db.within(Duration::from_secs(FROZEN_SECONDS), work) {
        Err(cause) if cause.class() == Some(Class::Interrupt) => Err(too_much(format!(
            "{what} runs for longer than the limit of {FROZEN_SECONDS} seconds"
        ))),
        outcome => Ok(outcome),
    }
}

pub(super) fn too_much(message: String) -> Error {
    Error::refused(message)
        .help("make it smaller, or compute it beforehand and give it as a static")
}
