//! `specgen check`.

use std::collections::BTreeMap;
use std::path::Path;

use indicatif::{HumanCount, ProgressBar};
use specgen_duck::check::{self, Answer, Expected, Finding, Oracle, Verdict};
use specgen_duck::evidence;
use specgen_duck::statics::Data;
use specgen_ir::Verified;
use specgen_ir::error::{Error, Result};
use specgen_ir::requests::Batch;

use super::{Status, print};
use crate::Query;
use crate::backend::{self, Process, Requests};
use crate::query::Session;

/// How many requests are made up when none are given.
const GENERATED: usize = 1000;
/// How many differences are shown in full.
const SHOWN: usize = 5;

const MODELS_UNCHECKED: &str = "\
    for a model, this compares specgen with itself: DuckDB has specgen score it\n\
    to compare with its library's scores, add `--rows FILE --expect SCORES`\n";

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

pub fn check(mut query: Query, expect: Option<&Path>, progress: &ProgressBar) -> Result<Status> {
    if expect.is_some() && query.options.rows.is_none() && query.options.this.is_none() {
        return Err(Error::usage("`--expect` needs the requests that its rows belong to")
            .help("pass them as `--rows FILE`"));
    }
    let expect = expect.map(Data::find).transpose()?;
    query.options.also_read = expect.iter().flat_map(|data| data.files.clone()).collect();
    query.session(|session| compare(session, expect.as_ref(), progress))
}

fn compare(session: &Session, expect: Option<&Data>, progress: &ProgressBar) -> Result<Status> {
    let Session { db, prepared, compiled, options } = session;
    let (program, given) = (&compiled.program, Requests::find(session)?);
    // The file has a connection of its own, since DuckDB answers the requests while it is read.
    let reader = db.fork()?;
    let expected = expect.map(|data| Expected::new(&reader, data, compiled)).transpose()?;
    let (expected, sql) = expected.unzip();
    let blame = |error| expect.iter().fold(error, |error, data| data.blame(&error));
    let mut statement = sql.map(|sql| reader.prepare(&sql)).transpose().map_err(blame)?;
    let stream = statement.as_mut().map(|it| it.stream()).transpose().map_err(blame)?;
    let mut expected = expected.zip(stream);
    progress.set_message("building the query");
    let mut comparison = Comparison {
        program,
        process: backend::program(session)?.start(0)?,
        oracle: Oracle::new(db, prepared, compiled),
        requests: 0,
        with_rows: 0,
        trapped: 0,
        verdicts: BTreeMap::new(),
        faults: Vec::new(),
    };
    progress.set_message("comparing");
    match &given {
        // DuckDB needs all the events at once.
        Some(requests) if program.stream.is_some() => {
            let batch = requests.all()?;
            let answers = check::interpret(program, &batch.requests);
            comparison.compare(&batch, &answers)?;
            if let Some((expected, file)) = &mut expected {
                let mut placed = Vec::from_iter(batch.firsts.into_iter().zip(answers));
                placed.sort_by_key(|(first, _)| *first);
                expected.compare(&Vec::from_iter(placed.into_iter().map(|it| it.1)), file)?;
            }
        }
        Some(requests) => requests.for_each(|batch| {
            let answers = check::interpret(program, &batch.requests);
            comparison.compare(&batch, &answers)?;
            if let Some((expected, file)) = &mut expected {
                expected.compare(&answers, file)?;
            }
            progress.set_message(format!("{} requests", HumanCount(comparison.requests as u64)));
            Ok(true)
        })?,
        None => {
            let requests = check::requests(program, GENERATED);
            let answers = check::interpret_made_up(program, &requests);
            let is_modest =
                |(_, answer): &(_, Answer)| !answer.as_ref().is_err_and(|kind| kind.is_limit());
            let (requests, answers): (Vec<_>, Vec<_>) =
                requests.into_iter().zip(answers).filter(is_modest).unzip();
            comparison.compare(&Batch::of(requests, &[]), &answers)?;
        }
    }
    let misses = evidence::misses(db, prepared, options, &compiled.outline)?;
    progress.finish_and_clear();
    let status =
        comparison.report(if given.is_some() { "requests" } else { "generated requests" })?;
    print(&misses.iter().map(|misses| format!("{misses}\n")).collect::<String>())?;
    let Some((expected, mut file)) = expected else {
        if !prepared.models.files().is_empty() {
            print(MODELS_UNCHECKED)?;
        }
        return Ok(status);
    };
    let (report, agrees) = expected.finish(&mut file)?;
    print(&report)?;
    Ok(if agrees { status } else { Status::Finding("the answers are not those expected".into()) })
}

impl Comparison<'_> {
    fn compare(
        &mut self,
        Batch { requests, firsts }: &Batch,
        interpreted: &[Answer],
    ) -> Result<()> {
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
                    self.faults.push(format!("row {}\n{shown}\n\n", firsts[at]));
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
                Verdict::Entangled => "differ when DuckDB has other requests beside them",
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
