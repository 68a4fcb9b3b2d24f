//! Runs a `.sql` file of statics.

use specgen_ir::error::{Class, Error, Result};

use super::advice::NAME_IT;
use super::source::QueryText;
use super::tokens::{self, Lexeme, Token};
use super::{catalog, limits, repeatable};
use crate::db::Db;
use crate::decode::BoundPlan;
use crate::statics::{Content, Sources, unreadable};

/// The statements that could change what the query means, or reach outside the build.
const REFUSED: &[&str] =
    &["ATTACH", "CALL", "COPY", "EXPORT", "IMPORT", "INSTALL", "LOAD", "PRAGMA", "USE"];

const ALLOWED: &str = "it may create and fill tables, and define views, macros and types";

/// Runs the scripts among the statics, in order.
pub fn run_all(db: &Db, sources: &Sources) -> Result<()> {
    sources.statics.iter().try_for_each(|source| {
        let Content::Script(path) = &source.content else { return Ok(()) };
        let script = std::fs::read_to_string(path).map_err(|cause| unreadable(path, cause))?;
        let script = script.trim_start_matches('\u{feff}');
        run(db, script).map_err(|error| error.in_source(script, Some(&path.display().to_string())))
    })
}

/// Runs each statement. Errors point into `script`.
pub fn run(db: &Db, script: &str) -> Result<()> {
    let (lexemes, is_whole) = tokens::lex(script);
    if !is_whole {
        let end = tokens::extent(&lexemes).end;
        let start = script.len() - script[end..].trim_start().len();
        return Err(Error::refused("a quote or a comment is not closed").at(start..start + 1));
    }
    limits::check_nesting(&lexemes)?;
    repeatable::install(db)?;
    let script = &without_temporary_built_ins(db, script, &lexemes)?;
    // Tables that are filled by `random()` or `uuid()` are then the same in each build.
    db.execute("SELECT setseed(0)")?;
    let mut statements = tokens::split(&lexemes, ';');
    db.define(|| db.guarded(|| statements.try_for_each(|it| run_statement(db, script, it))))
}

fn run_statement(db: &Db, script: &str, statement: &[Lexeme]) -> Result<()> {
    let (first, span) = (&statement[0], tokens::extent(statement));
    if first.is(REFUSED) {
        let word = script[first.span.clone()].to_uppercase();
        return Err(Error::refused(format!("a script of statics cannot use {word}"))
            .at(span)
            .help(ALLOWED));
    }
    // This cannot be run as specgen's own SQL, which would hide a change of the search path.
    let settings = || db.query("SELECT name, value FROM system.main.duckdb_settings()");
    let before = first.is(&["SET", "RESET"]).then(settings).transpose()?;
    let sql = &script[span.clone()];
    // A long list of VALUES is not worth planning twice, and not every statement has a plan.
    if statement.iter().any(|lexeme| lexeme.is(&["SELECT", "FROM", "system"]))
        && let Ok(plan) = BoundPlan::of(db, sql)
    {
        repeatable::check_plan(&plan).map_err(|error| error.at(first.span.clone()))?;
    }
    let run = || limits::in_time(db, "this statement", || db.execute(sql));
    db.with_fast_windows(run).flatten().map_err(|error| {
        let error = if error.class() == Some(Class::Permission) {
            Error::refused("a script cannot open files").at(error.span()).help(NAME_IT)
        } else {
            repeatable::guarded_name(error.message()).map(repeatable::refusal).unwrap_or(error)
        };
        let inner = |inner| QueryText::new(sql).locate(inner);
        let error =
            error.map_span(|at| inner(at).map(|at| span.start + at.start..span.start + at.end));
        error.at(first.span.clone())
    })?;
    if before.is_some() && before != Some(settings()?) {
        return Err(Error::refused("a script of statics cannot change a setting")
            .at(span)
            .help(ALLOWED));
    }
    Ok(())
}

/// The script, with spaces for the word TEMP before a macro that has a built-in's name. DuckDB
/// looks among temporary macros first whatever the search path, so specgen's own SQL would call it.
fn without_temporary_built_ins(db: &Db, script: &str, lexemes: &[Lexeme]) -> Result<String> {
    let is_macro =
        |pair: &[Lexeme]| pair[0].is(&["TEMP", "TEMPORARY"]) && pair[1].is(&["MACRO", "FUNCTION"]);
    let starts: Vec<usize> = (0..)
        .zip(lexemes.windows(2))
        .filter(|(_, pair)| is_macro(pair))
        .map(|(at, _)| at)
        .collect();
    let mut script = script.to_owned();
    if starts.is_empty() {
        return Ok(script);
    }
    let built_in =
        catalog::names(db, "SELECT function_name FROM duckdb_functions() WHERE internal")?;
    for at in starts {
        let head = lexemes[at..].iter().take_while(|lexeme| lexeme.token != Token::Mark('('));
        let name = head.last().and_then(Lexeme::name).unwrap_or_default();
        if built_in.iter().any(|other| other.eq_ignore_ascii_case(name)) {
            let word = lexemes[at].span.clone();
            script.replace_range(word.clone(), &" ".repeat(word.len()));
        }
    }
    Ok(script)
}
