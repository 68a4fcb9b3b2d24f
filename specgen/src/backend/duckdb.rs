//! The DuckDB backend: the query itself, on the library that specgen links.

use std::slice::from_ref;

use specgen_duck::check::Oracle;
use specgen_ir::error::{Class, Result};
use specgen_ir::interp::Interpreter;
use specgen_ir::{Failure, Site};

use super::{Outcome, Row, Trapped, interpret};
use crate::query::Session;

pub struct Duckdb<'a> {
    oracle: Oracle<'a>,
    /// Tells which request a row belongs to, and nothing else. `None` if each must run alone.
    guide: Option<Interpreter<'a>>,
}

impl<'a> Duckdb<'a> {
    pub fn new(&Session { db, prepared, compiled, .. }: &Session<'a>) -> Self {
        let is_guided = !compiled.runs_alone || compiled.program.tells_requests_apart();
        let guide = is_guided.then(|| Interpreter::new(&compiled.program));
        Self { oracle: Oracle::new(db, prepared, compiled), guide }
    }

    /// DuckDB's joins shuffle a batch's rows. If they are the rows that the interpreter gives,
    /// they take its order. Otherwise DuckDB is asked for each request alone.
    pub fn run(&mut self, requests: &[Row]) -> Result<Outcome> {
        if self.guide.is_some()
            && let Ok(theirs) = self.oracle.answer(requests)?
            && let Some(ordered) = self.ordered(requests, &theirs)
        {
            return Ok(Ok(ordered));
        }
        let mut rows = Vec::new();
        for (request, values) in requests.iter().enumerate() {
            match self.oracle.answer(from_ref(values))? {
                Ok(answer) => {
                    rows.extend(self.ordered(from_ref(values), &answer).unwrap_or(answer))
                }
                Err(kind) => {
                    let failure =
                        Failure { kind, cause: self.cause(values), site: Site::default() };
                    return Ok(Err(Trapped { request, failure }));
                }
            }
        }
        Ok(Ok(rows))
    }

    /// The rows for each event of a whole stream. `ours` tell only whose each row is.
    pub fn events(&mut self, events: &[Row], ours: &[Vec<Row>]) -> Result<Vec<Vec<Row>>> {
        let theirs = self.oracle.rows(events)?.into_rows();
        Ok(self.oracle.share_out(ours, theirs))
    }

    fn ordered(&mut self, requests: &[Row], theirs: &[Row]) -> Option<Vec<Row>> {
        self.oracle.in_our_order(&interpret(self.guide.as_mut()?, requests).ok()?, theirs)
    }

    /// In DuckDB's words, why a request fails.
    fn cause(&mut self, request: &Row) -> String {
        let Err(error) = self.oracle.rows(from_ref(request)) else {
            return "an output that is declared NOT NULL is NULL".to_owned();
        };
        error.message().split_once(": ").map_or(error.message(), |(_, cause)| cause).to_owned()
    }

    /// Runs the prepared statement as an application would, for timing.
    pub fn call(&mut self, requests: &[Row]) -> Result<()> {
        let size = if self.guide.is_some() { requests.len() } else { 1 };
        requests.chunks(size).try_for_each(|batch| match self.oracle.answer(batch) {
            // DuckDB's ASOF JOIN fails on a few requests, by when it has done most of its work.
            Err(error) if error.class() != Some(Class::Internal) => Err(error),
            _ => Ok(()),
        })
    }
}
