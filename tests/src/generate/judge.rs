//! What must hold of a generated query.

use std::slice::from_ref;
use std::time::Duration;

use specgen::{Error, ErrorKind, Layout, Result, Storage};
use specgen_duck::check::{self, Answer, Finding, Oracle, Verdict, describe, same_answer};
use specgen_duck::db::Db;
use specgen_ir::Program;
use specgen_ir::options::Options;
use specgen_ir::value::Value;
use specgen_pack::layout::Force;
use specgen_runtime::__v1::order::SqlOrd;

use super::Args;
use super::trial::{Order, Trial};
use crate::run::{Backend, Built, Job, Session, caught, is_close, is_unanswered, run};

/// DuckDB takes hours over some calls on extreme values.
const TIME_LIMIT: Duration = Duration::from_secs(5);

/// Operators whose result can depend on an order of rows that SQL leaves open.
const ORDER_DEPENDENT: [&str; 6] =
    ["AGGREGATE_AND_GROUP_BY", "ASOF_JOIN", "DISTINCT", "LIMIT", "TOP_N", "WINDOW"];

pub enum Outcome {
    /// DuckDB does not accept the query either.
    Invalid,
    Refused(String),
    Failed(String),
    Agreed {
        has_rows: bool,
        /// The gravest difference that the contract allows, if there was one.
        allowed: Option<String>,
        /// The compiled code, which is still to be run.
        job: Option<Box<Job>>,
    },
}

pub struct Judge<'a> {
    args: &'a Args,
    session: Session,
}

impl<'a> Judge<'a> {
    pub fn new(args: &'a Args) -> Self {
        Self { args, session: Session::default() }
    }

    pub fn trial(&mut self, trial: &Trial, seed: u64) -> Result<Outcome> {
        let (args, db) = (self.args, self.session.empty()?);
        let layout = if seed.is_multiple_of(4) { Layout::Phf } else { Layout::Auto };
        let force = Force { is_long: seed.is_multiple_of(3), ..Force::default() };
        let built = match trial.build(
            db,
            Options { layout, force, data: crate::run::storage(args.pack), ..Options::default() },
        ) {
            Ok(built) => built,
            Err(error) if error.kind() == ErrorKind::Internal => {
                return Ok(Outcome::Failed(error.message().into()));
            }
            Err(error) => {
                db.execute(&format!("CREATE OR REPLACE TABLE __THIS__ ({})", trial.requests.ddl()))
                    .ok();
                let is_valid = db.describe(&trial.query.to_string()).is_ok();
                return Ok(if is_valid {
                    Outcome::Refused(error.message().into())
                } else {
                    Outcome::Invalid
                });
            }
        };
        let outcome = caught(|| {
            let outcome = db.within(TIME_LIMIT, || against_duckdb(args, db, trial, &built))?;
            if args.properties {
                check::examples(db, &built.prepared, &built.compiled)?;
            }
            Ok(outcome)
        });
        let outcome = outcome.and_then(|outcome| {
            if args.properties {
                caught(|| self.properties(trial, &built))?;
            }
            if args.pack && !trial.statics.is_empty() {
                caught(|| self.needs_no_rows(trial, &built))?;
            }
            Ok(outcome)
        });
        Ok(outcome.unwrap_or_else(|error| Outcome::Failed(error.to_string())))
    }

    /// A smaller trial that fails, and why it does.
    pub fn shrink(&mut self, trial: Trial, seed: u64, why: &str, budget: usize) -> (Trial, String) {
        let mut why = why.to_owned();
        let trial = trial.shrink(budget, |smaller| match self.trial(smaller, seed) {
            Ok(Outcome::Failed(cause)) => {
                why = cause;
                true
            }
            _ => false,
        });
        (trial, why)
    }

    /// The program for a pack is the same if the statics are empty.
    fn needs_no_rows(&mut self, trial: &Trial, built: &Built) -> Result<()> {
        let mut emptied = trial.clone();
        emptied.statics.iter_mut().for_each(|table| table.rows.clear());
        let shape = Some(built.compiled.shape);
        let options = Options { data: Storage::Pack, shape, ..Options::default() };
        let mut contract = |trial: &Trial| {
            let built = trial.build(self.session.empty()?, options.clone())?;
            Ok::<_, Error>(built.compiled.binding.map(|binding| binding.contract))
        };
        let is_same = contract(trial)? == contract(&emptied)?;
        is_same.then_some(()).ok_or_else(|| Error::internal("empty statics give another program"))
    }

    fn properties(&mut self, trial: &Trial, built: &Built) -> Result<()> {
        let program = &built.compiled.program;
        if Program::parse(&program.to_string(), &[])? != **program {
            return Err(Error::internal("the IR's text does not round-trip"));
        }
        let mut shuffled = trial.clone();
        let mut rng = fastrand::Rng::with_seed(0);
        shuffled.statics.iter_mut().for_each(|table| rng.shuffle(&mut table.rows));
        let mut operators = built.prepared.plan.operator_names();
        let is_order_open = operators.any(|name| ORDER_DEPENDENT.contains(&name));
        let is_comparable = !trial.statics.is_empty() && !is_order_open;
        let variants =
            [("without rewrites", trial, true), ("with shuffled statics", &shuffled, false)];
        let requests = &trial.requests(program);
        let ours = check::interpret_made_up(program, requests);
        for (name, trial, no_rewrites) in &variants[..1 + usize::from(is_comparable)] {
            let options = Options { no_rewrites: *no_rewrites, ..Options::default() };
            let other = match trial.build(self.session.empty()?, options) {
                Err(error) if error.kind() == ErrorKind::Refused => continue,
                other => check::interpret_made_up(&other?.compiled.program, requests),
            };
            // Either may skip an error that the other raises.
            let agree = |a: &Answer, b: &Answer| {
                a.is_err() || b.is_err() || Verdict::of(a, b, &[]).is_none()
            };
            compare(program, requests, ("as it is", &ours), (name, &other), agree)?;
        }
        Ok(())
    }
}

fn against_duckdb(args: &Args, db: &Db, trial: &Trial, built: &Built) -> Result<Outcome> {
    let program = &built.compiled.program;
    let requests = &trial.requests(program);
    // These queries make nothing that is much larger than their rows.
    let has_windows = trial.query.to_string().contains(" OVER (");
    let interpret = if has_windows { check::interpret } else { check::interpret_made_up };
    let ours = interpret(program, requests);
    let mut oracle = Oracle::new(db, &built.prepared, &built.compiled);
    let types = [&oracle.columns()?, &program.outputs]
        .map(|all| all.iter().map(crate::type_name).collect::<Vec<_>>());
    if types[0] != types[1] {
        return Err(Error::internal(format!(
            "DuckDB's types are {:?}, not {:?}",
            types[0], types[1]
        )));
    }
    let findings = oracle.judge(requests, &ours);
    let is_strict = args.strict || trial.is_one_call;
    for found in &findings {
        let is_about_errors = matches!(found.verdict, Verdict::SkippedError | Verdict::OtherError);
        if let Some(theirs) = &found.theirs
            && (found.verdict.is_fault() || is_about_errors && is_strict)
            && !(has_windows && are_equal(&ours[found.request], theirs))
        {
            let sides = (("DuckDB", theirs), ("interpreter", &ours[found.request]));
            return Err(Error::internal(describe(
                program,
                &requests[found.request],
                sides.0,
                sides.1,
            )));
        }
    }
    in_order(trial, &mut oracle, program, requests, &ours)?;
    if args.optimized && has_windows {
        optimized(db, trial, built, requests, &ours)?;
    }
    let allowed = findings.iter().max_by_key(|found| found.verdict).map(|found| {
        let at = found.request..=found.request;
        match found.verdict {
            Verdict::Unknown if is_past_limit(&ours[found.request]) => "too much work".into(),
            Verdict::Unknown => {
                let error = oracle.answer(&requests[at]).err();
                format!("DuckDB fails: {:.60}", error.as_ref().map_or("", Error::message))
            }
            verdict if verdict.is_fault() => "another of two equal values".into(),
            verdict => format!("{verdict:?}"),
        }
    });
    let is_modest = |(_, answer): &(_, &Answer)| !is_past_limit(answer);
    let modest = requests.iter().zip(&ours).filter(is_modest).map(|(request, _)| request.clone());
    let job =
        (args.backend == Backend::Compiled).then(|| built.job(args.backend, modest.collect()));
    Ok(Outcome::Agreed {
        has_rows: ours.iter().flatten().any(|rows| !rows.is_empty()),
        allowed,
        job: job.transpose()?.map(Box::new),
    })
}

/// Of values that are equal but not the same, as the two zeros are, a group shows whichever came first.
/// That also hides from the oracle whether its sums only round otherwise.
fn are_equal(a: &Answer, b: &Answer) -> bool {
    let (Ok(mut a), Ok(mut b)) = (a.clone(), b.clone()) else { return false };
    [&mut a, &mut b].into_iter().for_each(|rows| rows.sort_by(|a, b| a.sql_cmp(b)));
    let mut pairs = a.iter().flatten().zip(b.iter().flatten());
    let has_twins = pairs.clone().any(|(a, b)| a.sql_cmp(b).is_eq() && !a.same_answer(b));
    a.len() == b.len() && pairs.all(|(a, b)| a.sql_cmp(b).is_eq() || has_twins && is_close(a, b))
}

/// The oracle takes a request's rows in any order, so this looks at those of the longest answer.
fn in_order(
    trial: &Trial,
    oracle: &mut Oracle,
    program: &Program,
    requests: &[Vec<Value>],
    ours: &[Answer],
) -> Result<()> {
    let answered =
        requests.iter().zip(ours).filter_map(|(it, rows)| Some((it, rows.clone().ok()?)));
    let Some((request, rows)) = answered.max_by_key(|(_, rows)| rows.len()) else { return Ok(()) };
    let mut wanted = rows.clone();
    match trial.order {
        Order::Open => {}
        Order::Input => wanted.sort_by_key(|row| row[0].as_int()),
        Order::Stated => {
            wanted = oracle.answer(from_ref(request)).ok().and_then(Answer::ok).unwrap_or(wanted);
        }
    }
    if rows.iter().zip(&wanted).all(|(ours, wanted)| ours[0] == wanted[0]) {
        return Ok(());
    }
    Err(Error::internal(describe(program, request, ("in order", &Ok(wanted)), ("ours", &Ok(rows)))))
}

/// With its optimizer, DuckDB has other plans, and other ways to work out a window.
fn optimized(
    db: &Db,
    trial: &Trial,
    built: &Built,
    requests: &[Vec<Value>],
    ours: &[Answer],
) -> Result<()> {
    let mut oracle = Oracle::new(db, &built.prepared, &built.compiled);
    let all = db.query("SELECT name FROM duckdb_optimizers()")?;
    let all: Vec<&str> = all.values[0].iter().filter_map(Value::as_text).collect();
    let findings = db.with_rewrites(&all, || Ok(oracle.judge(requests, ours)))?;
    // Its ways settle a tie for the mode differently.
    let may_tie = trial.query.to_string().contains("mode(");
    let is_fault = |found: &&Finding| {
        let differs = |theirs: &Answer| !are_equal(&ours[found.request], theirs);
        found.verdict.is_fault() && !may_tie && found.theirs.iter().any(differs)
    };
    let Some(Finding { request: at, theirs: Some(theirs), .. }) = findings.iter().find(is_fault)
    else {
        return Ok(());
    };
    let sides = (("DuckDB, optimized", theirs), ("interpreter", &ours[*at]));
    Err(Error::internal(describe(&built.compiled.program, &requests[*at], sides.0, sides.1)))
}

fn is_past_limit(answer: &Answer) -> bool {
    answer.as_ref().is_err_and(|kind| kind.is_limit())
}

fn compare(
    program: &Program,
    requests: &[Vec<Value>],
    (first, a): (&str, &[Answer]),
    (second, b): (&str, &[Answer]),
    agree: fn(&Answer, &Answer) -> bool,
) -> Result<()> {
    match (0..requests.len()).find(|&at| !agree(&a[at], &b[at])) {
        Some(at) => Err(Error::internal(describe(
            program,
            &requests[at],
            (first, &a[at]),
            (second, &b[at]),
        ))),
        None => Ok(()),
    }
}

/// Runs jobs' compiled code, and gives the trials for which it is not the interpreter's twin,
/// the smallest first. They are not shrunk, since each attempt would take a run of rustc.
pub fn compiled(waiting: Vec<(u64, Trial, Box<Job>)>) -> Vec<(u64, (Trial, String))> {
    let answers = run(&waiting.iter().map(|(.., job)| &**job).collect::<Vec<_>>());
    let failure = |((seed, trial, job), answers): ((u64, Trial, Box<Job>), Result<Vec<Answer>>)| {
        let Job { program, requests, .. } = &*job;
        let plain = check::interpret(program, requests);
        let compared = answers.and_then(|fast| {
            compare(program, requests, ("interpreter", &plain), ("compiled", &fast), same_answer)
        });
        Some((seed, (trial, compared.err()?.to_string())))
    };
    let mut all: Vec<_> = waiting.into_iter().zip(answers).collect();
    all.sort_by_key(|((_, trial, _), answers)| (is_unanswered(answers), trial.query.size()));
    all.into_iter().filter_map(failure).collect()
}
