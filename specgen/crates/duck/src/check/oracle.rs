//! DuckDB's answers, in as few statements as will tell.

use std::collections::HashSet;
use std::slice::from_ref;
use std::time::Instant;

use specgen_ir::error::{Error, Result};
use specgen_ir::interp;
use specgen_ir::types::Column;
use specgen_ir::value::Value;
use specgen_runtime::TrapKind;
use specgen_sql::plan::{Leeway, Slack};

use super::together::{Answered, tables};
use super::verdict::{partners, same_rows, sorted};
use super::{Answer, Verdict};
use crate::compile::Compiled;
use crate::db::{Db, Rows, Statement, trap_kind};
use crate::decode::BoundPlan;
use crate::evidence;
use crate::front::Prepared;

/// How many requests DuckDB is given at once. A batch that differs is run again one by one.
const BATCH: usize = 256;

/// Runs the reference query.
pub struct Oracle<'a> {
    db: &'a Db,
    prepared: &'a Prepared,
    compiled: &'a Compiled,
    statement: Option<Statement<'a>>,
    /// DuckDB fails, or crashes, if a prepared ASOF JOIN is run again.
    is_reusable: bool,
    pub(super) slacks: Vec<Slack>,
    /// When to stop asking. DuckDB binds the query again for each question, which no interrupt ends.
    pub deadline: Option<Instant>,
}

/// A request to which DuckDB does not give our answer.
#[derive(Debug)]
pub struct Finding {
    /// Its position.
    pub request: usize,
    pub verdict: Verdict,
    /// `None` if it is not known, which is never so for a fault.
    pub theirs: Option<Answer>,
}

impl<'a> Oracle<'a> {
    pub fn new(db: &'a Db, prepared: &'a Prepared, compiled: &'a Compiled) -> Self {
        let Leeway { mut columns, has_open_rows, .. } = compiled.outline.leeway(None);
        if has_open_rows {
            columns.fill(Slack::Any);
        }
        // The plan lacks the parts that were frozen.
        let is_reusable = !prepared.plan.has_asof_join()
            && (prepared.frozen.is_empty()
                || BoundPlan::of(db, &prepared.reference).is_ok_and(|plan| !plan.has_asof_join()));
        Self {
            db,
            prepared,
            compiled,
            statement: None,
            is_reusable,
            slacks: columns,
            deadline: None,
        }
    }

    /// The result's columns, as DuckDB types them.
    pub fn columns(&mut self) -> Result<Vec<Column>> {
        self.db.as_user(|| Ok(self.statement()?.columns()))
    }

    fn statement(&mut self) -> Result<&mut Statement<'a>> {
        let statement = self.statement.take().filter(|_| self.is_reusable).map(Ok);
        let statement = statement.unwrap_or_else(|| self.db.prepare(&self.prepared.reference))?;
        Ok(self.statement.insert(statement))
    }

    /// What DuckDB itself gives for some requests together.
    pub fn rows(&mut self, requests: &[Vec<Value>]) -> Result<Rows> {
        let (db, Prepared { this, inputs, .. }) = (self.db, self.prepared);
        let deadline = self.deadline;
        let in_time = || match deadline {
            Some(deadline) if Instant::now() >= deadline => Err(Error::refused("no time is left")),
            _ => Ok(()),
        };
        in_time()?;
        let rows: Vec<Vec<Value>>;
        let rows = if self.prepared.group.is_empty() {
            requests
        } else {
            rows =
                requests.iter().flat_map(|it| it.chunks(inputs.len())).map(<[_]>::to_vec).collect();
            &rows
        };
        // Static parts are run again here, and must be run as they were when they were frozen.
        let has_parts = self.prepared.frozen.iter().any(|part| !part.is_fitted);
        let mut run = || {
            let statement = self.statement()?;
            in_time()?;
            db.and_undo(|| {
                db.insert(this, inputs, rows)?;
                statement.run()?.collect()
            })
        };
        db.as_user(|| if has_parts { db.with_fast_windows(run) } else { run() })
    }

    /// DuckDB's answer to some requests together. Our own error is one that no value caused.
    pub fn answer(&mut self, requests: &[Vec<Value>]) -> Result<Answer> {
        let rows = match self.rows(requests) {
            Ok(rows) => rows,
            Err(error) => return trap_kind(&error).map(Err).ok_or(error),
        };
        let mut columns = self.compiled.program.outputs.iter().zip(&rows.values);
        let breaks = columns.any(|(column, all)| !column.nullable && all.contains(&Value::Null));
        Ok(if breaks { Err(TrapKind::NullOutput) } else { Ok(rows.rows()) })
    }

    /// DuckDB's rows in the order of ours, if they differ by no more than rounding.
    pub fn in_our_order(
        &self,
        ours: &[Vec<Value>],
        theirs: &[Vec<Value>],
    ) -> Option<Vec<Vec<Value>>> {
        let partners = partners(ours, theirs, &self.slacks, 1.0)?;
        Some(partners.into_iter().map(|at| theirs[at].clone()).collect())
    }

    /// What SQL leaves open for one request, whose sums may be short and whose rows may not tie.
    pub(super) fn leeway(&self, request: &[Value]) -> Leeway {
        let mut outline = Some(self.compiled.outline.clone());
        self.compiled.outline.leeway(Some(&mut |rows| {
            // A failure takes the outline's expressions with it.
            let mut lent = outline.take()?;
            let program = evidence::program(self.db, self.prepared, &mut lent, rows).ok()?;
            outline = Some(lent);
            interp::run(&program, request).ok()
        }))
    }

    /// The requests whose answer in `ours` is not DuckDB's, in order.
    pub fn judge(&mut self, requests: &[Vec<Value>], ours: &[Answer]) -> Vec<Finding> {
        if self.compiled.program.stream.is_some() {
            return self.judge_events(requests, ours);
        } else if self.compiled.program.tells_requests_apart() {
            return self.judge_in_tables(requests, ours);
        }
        let (answered, mut doubtful): (Vec<usize>, Vec<usize>) =
            (0..requests.len()).partition(|&at| ours[at].is_ok() && !self.compiled.runs_alone);
        for batch in answered.chunks(BATCH) {
            let asked: Vec<_> = batch.iter().map(|&at| requests[at].clone()).collect();
            let given: Vec<_> = batch.iter().flat_map(|&at| ours[at].as_deref()).collect();
            if batch.len() == 1 || !self.confirms(&asked, &given) {
                doubtful.extend(batch);
            }
        }
        doubtful.sort_unstable();
        doubtful.into_iter().filter_map(|at| self.alone(at, &requests[at], &ours[at])).collect()
    }

    /// A request that traps would fail its whole table, so it alone is asked for on its own.
    fn judge_in_tables(&mut self, requests: &[Vec<Value>], ours: &[Answer]) -> Vec<Finding> {
        let (mut findings, mut answered) = (Vec::new(), Vec::new());
        for (at, (request, ours)) in requests.iter().zip(ours).enumerate() {
            match ours {
                Ok(rows) => answered.push(Answered { at, request, rows }),
                Err(_) => findings.extend(self.alone(at, request, ours)),
            }
        }
        for table in tables(&self.compiled.program, answered, BATCH) {
            findings.extend(self.together(&table));
        }
        findings.sort_by_key(|finding| finding.request);
        findings
    }

    fn confirms(&mut self, requests: &[Vec<Value>], answers: &[&[Vec<Value>]]) -> bool {
        let Ok(Ok(theirs)) = self.answer(requests) else { return false };
        let ours = answers.concat();
        same_rows(&ours, &theirs)
            || is_tagged(requests, answers) && same_rows(&sorted(&ours), &sorted(&theirs))
    }

    pub(super) fn alone(
        &mut self,
        at: usize,
        request: &Vec<Value>,
        ours: &Answer,
    ) -> Option<Finding> {
        let is_worth_asking = !ours.as_ref().is_err_and(|kind| kind.is_limit());
        let theirs = is_worth_asking.then(|| self.answer(from_ref(request)).ok()).flatten();
        let verdict = match &theirs {
            Some(theirs) => Verdict::of(ours, theirs, &self.slacks)?,
            None => Verdict::Unknown,
        };
        Some(Finding { request: at, verdict, theirs })
    }
}

/// Whether some output repeats an input that tells the requests apart, so that a row shows whose
/// it is in whatever order a join gives it.
fn is_tagged(requests: &[Vec<Value>], answers: &[&[Vec<Value>]]) -> bool {
    let outputs = answers.iter().find_map(|rows| rows.first()).map_or(0, Vec::len);
    let is_key = |&input: &usize| {
        let mut seen = HashSet::new();
        requests.iter().all(|request| seen.insert(&request[input]))
    };
    (0..requests[0].len()).filter(is_key).any(|input| {
        (0..outputs).any(|output| {
            let mut pairs = requests.iter().zip(answers);
            pairs.all(|(request, rows)| rows.iter().all(|row| row[output] == request[input]))
        })
    })
}
