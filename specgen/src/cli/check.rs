//! `specgen check`.

use std::collections::BTreeMap;

use indicatif::{HumanCount, ProgressBar};

use super::{Status, print};
use crate::backend::{self, Process, Requests, Row};
use crate::check::{self, Answer, Finding, Oracle, Verdict};
use crate::error::{Error, Result};
use crate::ir::Verified;
use crate::query::Session;

/// How many requests are made up when none are given.
const GENERATED: usize = 1000;
/// How many differences are shown in full.
const SHOWN: usize = 5;

struct Comparison<'a> {
    program: &'a Verified,
    process: Process,
    oracle: Oracle<'a>,
    requests: usize,
    with_rows: usize,
    trapped: usize,
    /// How many requests had each kind of difference.
    verdicts: BTreeMap<Verdict, usize>,
    faults: Vec<String>,
}

pub fn check(session: &Session, progress: &ProgressBar) -> Result<Status> {
    let Session { db, prepared, compiled, .. } = session;
    let (program, given) = (&compiled.program, Requests::find(session)?);
    progress.set_message("building the query");
    let mut comparison = Comparison {
        program,
        process: Process::start(&backend::program(session)?, 0)?,
        oracle: Oracle::new(db, prepared, compiled),
        requests: 0,
        with_rows: 0,
        trapped: 0,
        verdicts: BTreeMap::new(),
        faults: Vec::new(),
    };
    progress.set_message("comparing");
    match &given {
        Some(requests) => requests.for_each(|batch| {
            comparison.compare(&batch, &check::interpret(program, &batch))?;
            progress.set_message(format!("{} rows", HumanCount(comparison.requests as u64)));
            Ok(true)
        })?,
        None => {
            let requests = check::requests(program, GENERATED);
            let answers = check::interpret_made_up(program, &requests);
            let is_modest =
                |(_, answer): &(_, Answer)| *answer != Err(specgen_runtime::TrapKind::ArenaFull);
            let (requests, answers): (Vec<_>, Vec<_>) =
                requests.into_iter().zip(answers).filter(is_modest).unzip();
            comparison.compare(&requests, &answers)?;
        }
    }
    progress.finish_and_clear();
    comparison.report(if given.is_some() { "requests" } else { "generated requests" })
}

impl Comparison<'_> {
    fn compare(&mut self, requests: &[Row], interpreted: &[Answer]) -> Result<()> {
        let compiled = self.process.answers(requests)?;
        let mut findings = self.oracle.judge(requests, interpreted).into_iter().peekable();
        for (at, (request, ours)) in requests.iter().zip(interpreted).enumerate() {
            let finding = findings.next_if(|finding| finding.request == at);
            let (verdict, other) = match &finding {
                _ if !check::same_answer(&compiled[at], ours) => {
                    (Some(Verdict::Wrong), Some(("compiled", &compiled[at])))
                }
                Some(Finding { verdict, theirs, .. }) => {
                    (Some(*verdict), theirs.as_ref().map(|theirs| ("duckdb", theirs)))
                }
                None => (None, None),
            };
            if let Some(verdict) = verdict {
                *self.verdicts.entry(verdict).or_default() += 1;
                if let Some(other) =
                    other.filter(|_| verdict.is_fault() && self.faults.len() < SHOWN)
                {
                    let shown =
                        check::describe(self.program, request, other, ("interpreter", ours));
                    self.faults.push(format!("row {}\n{shown}\n\n", self.requests));
                }
            }
            self.requests += 1;
            self.with_rows += usize::from(ours.as_ref().is_ok_and(|rows| !rows.is_empty()));
            self.trapped += usize::from(ours.is_err());
        }
        Ok(())
    }

    fn report(&self, what: &str) -> Result<Status> {
        let Self { requests, with_rows, trapped, verdicts, faults, .. } = self;
        let dropped = requests - with_rows - trapped;
        let mut text = faults.concat();
        text += &format!(
            "{requests} {what}: {with_rows} gave rows, {dropped} gave none, {trapped} trapped\n"
        );
        for (verdict, count) in verdicts {
            let how = match verdict {
                Verdict::Unknown => {
                    "could not be compared, as one side ran out of memory or failed"
                }
                Verdict::Rounding => "differ in the last digits of a sum whose order is open",
                Verdict::SkippedError => {
                    "fail in DuckDB alone, which is allowed in an unused value"
                }
                Verdict::OtherError => "fail on both sides, with errors of different classes",
                Verdict::Wrong => "differ",
            };
            text += &format!("{count} {how}\n");
        }
        if verdicts.get(&Verdict::Unknown) == Some(requests) {
            print(&text)?;
            return Err(Error::io("DuckDB answered no request, so nothing was checked"));
        }
        if faults.is_empty() {
            return print(&(text + "the compiled code, the interpreter and DuckDB agree\n"));
        }
        print(&text)?;
        Ok(Status::Finding("the backends differ".to_owned()))
    }
}
