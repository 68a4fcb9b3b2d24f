//! Holds generated queries over a stream to DuckDB's answers over the events so far.

mod damage;
mod query;

use std::fmt;

use specgen::{Error, Result};
use specgen_duck::check::{Answer, Sampler, same_answer, show};
use specgen_duck::db::Db;
use specgen_ir::interp::Interpreter;
use specgen_ir::options::Options;
use specgen_ir::value::Value;
use specgen_runtime::__v1::stream;
use specgen_runtime::TrapKind;

use self::query::{Made, STATICS};
use crate::run::{
    Backend, Built, CRATE_SIZE, Job, Session, caught, is_close, is_unanswered, storage,
};

/// What to generate.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct Args {
    /// How many queries
    #[arg(long, default_value_t = 1000)]
    pub count: u64,
    /// The first query's seed
    #[arg(long, default_value_t = 0)]
    pub seed: u64,
    /// With `compiled`, the emitted code must also give the interpreter's bits
    #[arg(long, value_enum, default_value_t)]
    pub backend: Backend,
    /// Compiles each query for a pack
    #[arg(long)]
    pub pack: bool,
    /// How many damaged copies of each query's saved state to load and run
    #[arg(long, default_value_t = 0)]
    pub mutations: usize,
}

/// How a run went.
#[derive(Debug, Default)]
pub struct Summary {
    /// The queries that agreed.
    pub agreed: u64,
    /// The others, each with its seed, its text and what differs.
    pub failures: Vec<String>,
    /// The events that came out of order and were answered.
    pub unordered: usize,
    /// Those that were too late.
    pub late: usize,
    /// The damaged states that loaded, and those that were refused.
    pub damaged: [usize; 2],
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { agreed, failures, unordered, late, damaged: [loaded, refused] } = self;
        failures.iter().take(5).try_for_each(|failure| writeln!(f, "{failure}\n"))?;
        writeln!(f, "{unordered} events were answered out of order, and {late} were too late")?;
        writeln!(f, "{loaded} damaged states loaded and ran, and {refused} were refused")?;
        write!(f, "{agreed} agreed, {} failed", failures.len())
    }
}

/// Runs the queries of some seeds.
pub fn run(args: &Args) -> Result<Summary> {
    let (mut session, mut summary) = (Session::default(), Summary::default());
    let seeds = Vec::from_iter(args.seed..args.seed + args.count);
    for seeds in seeds.chunks(CRATE_SIZE) {
        let mut jobs = Vec::new();
        let failure = |seed, error: &Error| {
            format!("seed {seed}: {}\n{}", error.message(), query::make(seed).sql)
        };
        for &seed in seeds {
            let db = session.empty()?;
            match caught(|| judge(db, args, seed, &mut summary)) {
                Ok((job, answers)) if job.unit.is_some() => jobs.push((seed, job, answers)),
                Ok(_) => summary.agreed += 1,
                Err(error) => summary.failures.push(failure(seed, &error)),
            }
        }
        let compiled = crate::run::run(&Vec::from_iter(jobs.iter().map(|(_, job, _)| job)));
        for ((seed, _, ours), compiled) in
            jobs.iter().zip(compiled).filter(|it| !is_unanswered(&it.1))
        {
            match compiled.and_then(|it| same(&it, ours, "the compiled code")) {
                Ok(()) => summary.agreed += 1,
                Err(error) => summary.failures.push(failure(*seed, &error)),
            }
        }
    }
    Ok(summary)
}

fn same(these: &[Answer], those: &[Answer], what: &str) -> Result<()> {
    match these.iter().zip(those).position(|(a, b)| !same_answer(a, b)) {
        Some(at) => {
            Err(Error::internal(format!("{what} gives {:?}, not {:?}", these[at], those[at])))
        }
        None => Ok(()),
    }
}

fn judge(db: &Db, args: &Args, seed: u64, summary: &mut Summary) -> Result<(Job, Vec<Answer>)> {
    let made = query::make(seed);
    let events = db.query(&format!("{STATICS}; {}; FROM events", made.events))?.rows();
    let options = Options {
        input: Some(made.input.clone()),
        stream: Some("t".into()),
        lateness: Some(made.lateness.clone()),
        data: storage(args.pack),
        ..Options::default()
    };
    let job = Built::new(db, &made.sql, options)?.job(args.backend, events)?;
    let answers = specgen_duck::check::interpret(&job.program, &job.requests);
    check_traps(&made, &job, &answers, summary)?;
    compare(db, &made, &job, &answers)?;

    // Neither a peek at another event nor a restart may change a bit.
    let (mut dice, mut interpreter) = (Sampler::new(seed, 0), Interpreter::new(&job.program));
    let (restart, mut saved, mut again) = (dice.below(answers.len()), Vec::new(), Vec::new());
    for (at, event) in job.requests.iter().enumerate() {
        if let Some(state) = interpreter.state.as_mut().filter(|_| at == restart) {
            let description = job.program.stream.as_ref().map_or("", |it| &it.description);
            stream::save(state, &mut saved).map_err(Error::internal)?;
            *state = stream::load(description, &saved[..]).map_err(Error::internal)?;
        }
        drop(interpreter.peek(&dice.pick(&job.requests)));
        again.push(interpreter.run(event).map_err(|trap| trap.kind));
    }
    same(&again, &answers, "with peeks and a restart, it")?;
    for _ in 0..args.mutations {
        let is_loaded = damage::try_one(&job.program, &saved, &job.requests[restart..], &mut dice);
        summary.damaged[usize::from(!is_loaded)] += 1;
    }
    Ok((job, answers))
}

/// An event within the lateness of all before it is not late. One that is further behind two in a
/// row is. Any other trap is that of `z`.
fn check_traps(made: &Made, job: &Job, answers: &[Answer], summary: &mut Summary) -> Result<()> {
    let (mut latest, mut sure, mut last) = (i64::MIN, i64::MIN, i64::MIN);
    // A step of 0.1 is not exact.
    let doubt = i64::from(made.input.contains("t DOUBLE"));
    for ((answer, event), &time) in answers.iter().zip(&job.requests).zip(&made.times) {
        let is_right = match answer {
            Err(TrapKind::LateEvent) => time + made.slack - doubt < latest,
            Err(kind) => *kind == TrapKind::Conversion && event.last() == Some(&Value::Int(1000)),
            Ok(_) => time + made.slack + doubt >= sure,
        };
        if !is_right {
            return Err(Error::internal(format!("event {:?} gives {answer:?}", event[0])));
        }
        summary.late += usize::from(*answer == Err(TrapKind::LateEvent));
        if answer.is_ok() {
            summary.unordered += usize::from(time < last);
            (latest, sure, last) = (latest.max(time), sure.max(time.min(last)), time);
        }
    }
    Ok(())
}

fn compare(db: &Db, made: &Made, job: &Job, answers: &[Answer]) -> Result<()> {
    let recorded = job.requests.iter().zip(answers).filter(|(_, answer)| answer.is_ok());
    db.insert("__THIS__", &job.program.inputs, &Vec::from_iter(recorded.map(|it| it.0.clone())))?;
    let theirs =
        db.with_fast_windows(|| db.query(&format!("{} ORDER BY id", made.reference)))?.rows();
    let ours = Vec::from_iter(answers.iter().flatten().flatten());
    if ours.len() != theirs.len() {
        return Err(Error::internal(format!(
            "{} rows, and DuckDB has {}",
            ours.len(),
            theirs.len()
        )));
    }
    for (ours, theirs) in ours.into_iter().zip(&theirs) {
        let mut values = job.program.outputs.iter().zip(ours.iter().zip(theirs));
        if let Some((column, pair)) = values.find(|(_, (ours, theirs))| !is_close(ours, theirs)) {
            let [own, other] = [pair.0, pair.1].map(|value| show(&column.ty, value));
            let (name, id) = (&column.name, &ours[0]);
            return Err(Error::internal(format!(
                "`{name}` of {id:?} is {own}, and in DuckDB {other}"
            )));
        }
    }
    Ok(())
}
