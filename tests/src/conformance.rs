//! Runs a file of cases that were derived from DuckDB's own tests.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Deserialize;
use specgen::{Error, ErrorKind, Result};
use specgen_duck::check::Answer;
use specgen_duck::db::Db;
use specgen_ir::options::Options;
use specgen_ir::sql::Ident;
use specgen_ir::sql::literal;
use specgen_ir::types::Column;
use specgen_ir::value::Value;

use crate::report::Causes;
use crate::run::{Backend, Built, CRATE_SIZE, Job, Session, run, storage};

/// Which cases to run, and how.
#[derive(clap::Args)]
pub struct Args {
    /// The cases, one JSON object a line
    file: PathBuf,
    #[arg(long, value_enum, default_value_t)]
    backend: Backend,
    /// Compiles each query for a pack
    #[arg(long)]
    pack: bool,
    /// Only these tiers
    #[arg(long, value_delimiter = ',')]
    tier: Vec<String>,
    /// Only these cases
    #[arg(long, value_delimiter = ',')]
    id: Vec<String>,
    /// Only cases with one of these in their query, source or tags, in any case
    #[arg(long, value_delimiter = ',')]
    text: Vec<String>,
    /// Only every Nth case
    #[arg(long, value_name = "N", default_value = "1")]
    every: std::num::NonZeroUsize,
    /// Prints each case whose refusal contains this
    #[arg(long, value_name = "WORDS")]
    refused: Option<String>,
    /// How many wrong cases, and causes of refusal, to print
    #[arg(long, default_value_t = 25)]
    top: usize,
    /// Fails if a smaller share of a tier matches
    #[arg(long, value_name = "TIER=PERCENT", value_delimiter = ',', value_parser = floor)]
    floor: Vec<(String, f64)>,
}

fn floor(text: &str) -> Result<(String, f64), &'static str> {
    let parts =
        text.split_once('=').and_then(|(tier, share)| Some((tier.into(), share.parse().ok()?)));
    parts.ok_or("write it as core=99.5")
}

type TextRows = Vec<Vec<Option<String>>>;

#[derive(Deserialize)]
struct Case {
    id: String,
    source: String,
    tier: String,
    tags: Vec<String>,
    setup: String,
    this: String,
    sql: String,
    columns: Vec<String>,
    types: Vec<String>,
    rows: Option<TextRows>,
    error: Option<String>,
}

#[derive(Default)]
struct Tally {
    /// Matched, refused and wrong, by tier.
    tiers: BTreeMap<String, [usize; 3]>,
    refusals: Causes,
    wrong: usize,
}

/// Prints the report, and gives whether no case is wrong and every floor is met.
pub fn main(args: &Args) -> Result<bool> {
    let unreadable =
        |cause: &dyn std::error::Error| Error::io(format!("{}: {cause}", args.file.display()));
    let text = std::fs::read_to_string(&args.file).map_err(|cause| unreadable(&cause))?;
    let cases = text.lines().map(serde_json::from_str).collect::<Result<Vec<Case>, _>>();
    let cases = cases.map_err(|cause| unreadable(&cause))?;
    let cases = cases.iter().filter(|case| args.selects(case)).step_by(args.every.get());
    let (mut session, mut tally) = (Session::default(), Tally::default());
    for cases in cases.collect::<Vec<_>>().chunks(CRATE_SIZE) {
        let mut jobs = Vec::new();
        for &case in cases {
            match case.job(session.empty()?, args) {
                Ok(job) => jobs.push((case, job)),
                Err(error) => tally.add(args, case, Err(error)),
            }
        }
        let answers = run(&jobs.iter().map(|(_, job)| job).collect::<Vec<_>>());
        let db = session.empty()?;
        for ((case, job), answers) in jobs.iter().zip(answers) {
            let outcome =
                answers.and_then(|answers| case.compare(db, &job.program.outputs, answers));
            tally.add(args, case, outcome.map_err(Error::internal));
        }
    }
    Ok(tally.report(args))
}

impl Args {
    fn selects(&self, case: &Case) -> bool {
        let whole =
            || format!("{} {} {}", case.sql, case.source, case.tags.join(" ")).to_lowercase();
        (self.tier.is_empty() || self.tier.contains(&case.tier))
            && (self.id.is_empty() || self.id.contains(&case.id))
            && (self.text.is_empty()
                || self.text.iter().any(|t| whole().contains(&t.to_lowercase())))
    }
}

impl Case {
    fn job(&self, db: &Db, args: &Args) -> Result<Job> {
        let requests = db.query(&format!("{}\n; FROM {}", self.setup, Ident(&self.this)))?.rows();
        let options = Options {
            this: Some(self.this.clone()),
            data: storage(args.pack),
            ..Options::default()
        };
        let built = Built::new(db, &self.sql, options)?;
        let outputs = &built.compiled.program.outputs;
        let names: Vec<&String> = outputs.iter().map(|column| &column.name).collect();
        if !names.iter().copied().eq(&self.columns) {
            return Err(differs(&self.columns, &names));
        }
        for (column, theirs) in outputs.iter().zip(&self.types) {
            // DuckDB quotes fewer names than we do, so it reads its own spelling back.
            let read_back = || db.describe(&format!("SELECT NULL::{theirs}")).ok();
            let ours = crate::type_name(column);
            if ours != *theirs && read_back().is_none_or(|all| crate::type_name(&all[0]) != ours) {
                return Err(differs(theirs, &ours));
            }
        }
        built.job(args.backend, requests)
    }

    fn compare(&self, db: &Db, columns: &[Column], answers: Vec<Answer>) -> Result<()> {
        let ours = match answers.into_iter().collect::<Result<Vec<_>, _>>() {
            Ok(rows) => Ok(comparable(texts(db, columns, &rows.concat())?)),
            Err(kind) => Err(kind.to_string()),
        };
        let theirs =
            self.rows.clone().map(comparable).ok_or(self.error.clone().unwrap_or_default());
        match (theirs, ours) {
            (theirs, ours) if theirs == ours => Ok(()),
            (Ok(theirs), Ok(ours)) if theirs.len() == ours.len() => {
                let only =
                    |a: &TextRows, b: &TextRows| a.iter().find(|row| !b.contains(row)).cloned();
                Err(differs(&only(&theirs, &ours), &only(&ours, &theirs)))
            }
            (theirs, ours) => Err(differs(&theirs, &ours)),
        }
    }
}

fn differs(theirs: &impl std::fmt::Debug, ours: &impl std::fmt::Debug) -> Error {
    let (theirs, ours) = (format!("{theirs:?}"), format!("{ours:?}"));
    Error::internal(format!("DuckDB   {theirs:.400}\n  specgen  {ours:.400}"))
}

/// Each value as DuckDB casts it to text.
fn texts(db: &Db, columns: &[Column], rows: &[Vec<Value>]) -> Result<TextRows> {
    if rows.is_empty() {
        return Ok(Vec::new());
    }
    let cast =
        |(column, value): (&Column, &Value)| format!("{}::VARCHAR", literal(&column.ty, value));
    let row = |row: &Vec<Value>| columns.iter().zip(row).map(cast).collect::<Vec<_>>().join(", ");
    let rows =
        db.query(&format!("VALUES ({})", rows.iter().map(row).collect::<Vec<_>>().join("), (")))?;
    let text = |value: &Value| value.as_text().map(str::to_owned);
    Ok(rows.rows().iter().map(|row| row.iter().map(text).collect()).collect())
}

fn comparable(mut rows: TextRows) -> TextRows {
    rows.iter_mut().flatten().flatten().for_each(|text| *text = text.replace("-nan", "nan"));
    rows.sort();
    rows
}

impl Tally {
    fn add(&mut self, args: &Args, case: &Case, outcome: Result<()>) {
        let counts = self.tiers.entry(case.tier.clone()).or_default();
        let Err(error) = outcome else { return counts[0] += 1 };
        let (word, is_shown) = if error.kind() == ErrorKind::Refused {
            counts[1] += 1;
            let cause = error.message().replace(" on values that depend on the request", "");
            self.refusals.add(&cause, &case.id);
            ("refused", args.refused.as_ref().is_some_and(|words| cause.contains(words)))
        } else {
            counts[2] += 1;
            self.wrong += 1;
            ("WRONG", self.wrong <= args.top)
        };
        if is_shown {
            let Case { id, source, setup, sql, .. } = case;
            println!("{word} {id} {source}\n  {setup:.400}\n  {sql:.600}\n  {}\n", error.message());
        }
    }

    fn report(&self, args: &Args) -> bool {
        println!("{:.*}", args.top, self.refusals);
        println!("{:12} matched refused   wrong   share", "tier");
        let share =
            |counts: &[usize; 3]| 100.0 * counts[0] as f64 / counts.iter().sum::<usize>() as f64;
        for (tier, counts @ [matched, refused, wrong]) in &self.tiers {
            println!("{tier:12} {matched:7} {refused:7} {wrong:7} {:6.2}%", share(counts));
        }
        let is_met = |(tier, floor): &&(String, f64)| {
            self.tiers.get(tier).is_some_and(|c| share(c) >= *floor)
        };
        let missed = args.floor.iter().filter(|floor| !is_met(floor));
        let missed =
            missed.inspect(|(tier, floor)| println!("{tier} is below its floor of {floor}%"));
        missed.count() == 0 && self.wrong == 0
    }
}
