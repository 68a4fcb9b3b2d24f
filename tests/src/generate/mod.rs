//! Generated queries: seeded, typed, and drawn from the function table.

mod data;
mod expr;
mod judge;
mod keyed;
mod query;
mod tree;
mod trial;

use std::fmt;

use specgen::{Error, Result};
use specgen_duck::check::Sampler;
use specgen_duck::db::Db;
use specgen_sql::functions::{self, CAST, Rule};

use self::data::Data;
use self::expr::{Binder, Generator};
use self::judge::{Judge, Outcome};
pub use self::query::Kind;
use self::trial::Trial;
use crate::report::Causes;
use crate::run::{Backend, CRATE_SIZE};

/// How many smaller trials are tried for one failure.
const SHRINK_BUDGET: usize = 400;

/// Which queries to make, and what to check.
#[derive(Debug, Default, clap::Args)]
pub struct Args {
    /// How many queries that DuckDB accepts
    #[arg(long, default_value_t = 500)]
    pub count: usize,
    /// The first query's seed; each later one takes the next
    #[arg(long, default_value_t = 0)]
    pub seed: u64,
    /// `compiled` also compares the emitted code with the interpreter
    #[arg(long, value_enum, default_value_t)]
    pub backend: Backend,
    /// Compiles each query for a pack
    #[arg(long)]
    pub pack: bool,
    /// Only these kinds of query
    #[arg(long, value_enum, value_delimiter = ',')]
    pub kind: Vec<Kind>,
    /// Only functions of the families whose heading contains one of these, in any case
    #[arg(long, value_delimiter = ',')]
    pub family: Vec<String>,
    /// Only these functions; `cast` stands for the casts, and `list_*` for a prefix
    #[arg(long, value_delimiter = ',')]
    pub function: Vec<String>,
    /// Also checks the text form, the rewrites, shuffled statics and the check of every build
    #[arg(long)]
    pub properties: bool,
    /// Also fails where an error is skipped or another is raised, which the contract may allow
    #[arg(long)]
    pub strict: bool,
    /// Also asks DuckDB with its optimizer on, as training has it, for each query with windows
    #[arg(long)]
    pub optimized: bool,
    /// Stops after this many failures
    #[arg(long, default_value_t = 5)]
    pub failures: usize,
    /// Prints each query before it runs
    #[arg(long)]
    pub print: bool,
}

/// What became of the queries.
#[derive(Debug, Default)]
pub struct Summary {
    /// Those that gave DuckDB's answer, or differed as the contract allows.
    pub agreed: usize,
    /// Of those, the ones for which no request gave a row.
    pub rowless: usize,
    /// Those that were written not to go by their key, and were refused.
    pub strayed: usize,
    /// Those that broke the contract or a property.
    pub failed: usize,
    allowed: Causes,
    refusals: Causes,
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { agreed, rowless, strayed, failed, allowed, refusals } = self;
        write!(f, "refusals:\n{refusals:.15}allowed differences:\n{allowed:.15}")?;
        if *strayed > 0 {
            writeln!(f, "{strayed} more were refused for not going by their key")?;
        }
        let refused = refusals.total();
        write!(f, "{agreed} agreed ({rowless} gave no row), {refused} refused, {failed} failed")
    }
}

impl Args {
    fn functions(&self) -> Vec<(&'static str, &'static Rule)> {
        let is_named = |name: &str| {
            let name = if name == CAST { "cast" } else { name };
            let matches = |wanted: &String| match wanted.strip_suffix('*') {
                Some(prefix) if !prefix.is_empty() => name.starts_with(prefix),
                _ => wanted == name,
            };
            self.function.is_empty() || self.function.iter().any(matches)
        };
        let is_of_family = |rule: &&Rule| {
            let matches = |part: &String| rule.family.to_lowercase().contains(&part.to_lowercase());
            self.family.is_empty() || self.family.iter().any(matches)
        };
        // A row for casts stands for many pairs of types, so it is drawn more often.
        let names = |rule: &'static Rule| {
            let names = rule.names.repeat(if rule.names == [CAST] { 3 } else { 1 });
            names.into_iter().map(move |name| (name, rule))
        };
        let all = functions::rules().iter().filter(is_of_family).flat_map(names);
        all.filter(|(name, _)| is_named(name)).collect()
    }

    fn trial(
        &self,
        binder: &mut Binder,
        functions: &[(&'static str, &'static Rule)],
        seed: u64,
    ) -> Trial {
        let mut dice = Sampler::new(seed.wrapping_mul(0x9e37_79b9_7f4a_7c15), 0);
        let all = [Kind::Call, Kind::Call, Kind::Scalar, Kind::Relational];
        let kind = dice.pick(if self.kind.is_empty() { &all } else { &self.kind });
        dice.odd_percent = dice.pick(if kind == Kind::Call { &[20, 50, 70] } else { &[0, 10, 30] });
        let data = Data::new(dice);
        Generator { binder, functions, data, scope: Vec::new(), sees_inputs: true }.trial(kind)
    }
}

/// Makes and checks queries, and hands `report` each failure as a case file.
pub fn run(args: &Args, mut report: impl FnMut(&str)) -> Result<Summary> {
    let functions = args.functions();
    if functions.is_empty() {
        return Err(Error::usage("no row of the function table passes the filters"));
    }
    let (mut binder, mut judge) = (Binder::new(Db::open()?), Judge::new(args));
    let (mut summary, mut waiting) = (Summary::default(), Vec::new());
    for seed in args.seed.. {
        let trial = args.trial(&mut binder, &functions, seed);
        if args.print {
            println!("# seed {seed}\n{trial}");
        }
        let mut failures = Vec::new();
        match judge.trial(&trial, seed)? {
            Outcome::Invalid => continue,
            Outcome::Refused(_) if trial.strays => {
                summary.strayed += 1;
                continue;
            }
            Outcome::Refused(cause) => summary.refusals.add(&cause, &format!("seed {seed}")),
            Outcome::Failed(why) => {
                failures.push((seed, judge.shrink(trial, seed, &why, SHRINK_BUDGET)))
            }
            Outcome::Agreed { has_rows, allowed, job } => {
                summary.agreed += 1;
                summary.rowless += usize::from(!has_rows);
                if let Some(difference) = allowed {
                    summary.allowed.add(&difference, &format!("seed {seed}"));
                }
                waiting.extend(job.map(|job| (seed, trial, job)));
            }
        }
        let done = summary.agreed + summary.refusals.total() + summary.failed + failures.len();
        if waiting.len() == CRATE_SIZE || done >= args.count {
            let wrong = judge::compiled(std::mem::take(&mut waiting));
            summary.agreed -= wrong.len();
            failures.extend(wrong);
        }
        for (seed, (trial, why)) in failures {
            summary.failed += 1;
            if summary.failed <= args.failures {
                report(&format!("# seed {seed}\n# {}\n{trial}", why.replace('\n', "\n# ")));
            }
        }
        if done >= args.count || summary.failed >= args.failures {
            break;
        } else if done % 5000 == 0 {
            eprintln!("up to seed {seed}: {summary}");
        }
    }
    Ok(summary)
}
