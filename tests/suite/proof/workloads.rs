//! The workloads and the edge cases of `tests/data`, whose READMEs give the format.

use std::fs;
use std::path::{Path, PathBuf};

use specgen::{Error, ErrorKind, Result, Storage};
use specgen_duck::check::{self, Answer, show};
use specgen_duck::compile::on_big_stack;
use specgen_duck::db::{Db, Rows};
use specgen_duck::front;
use specgen_ir::options::Options;
use specgen_ir::requests::Batch;
use specgen_ir::sql::Quoted;
use specgen_ir::value::Value;
use specgen_tests::path;
use specgen_tests::run::{Backend, Built, Job, is_unanswered, run};

use super::assert_none;

/// The workloads' columns that are not bit-exact. An empty name stands for all.
const TOLERANCES: [(&str, &str, f64); 6] = [
    ("penguins_fit", "mass_z", 1e-12),
    ("penguins_fit", "bill_length_z", 1e-12),
    ("penguins_fit", "bill_shape_residual", 1e-12),
    ("delay_xgboost", "outcome_proba", 1e-6),
    ("mlp_onnx", "", 2e-6),
    ("matvec", "", 1e-12),
];

/// Their expected bits are those of glibc's `ln` and `exp`.
const USE_LIBM: [&str; 8] = [
    "loans",
    "cities",
    "diamonds",
    "housing",
    "flights",
    "delay_lightgbm",
    "delay_xgboost",
    "orbital_linear",
];

struct Folder(PathBuf);

impl Folder {
    fn text(&self, file: &str) -> Option<String> {
        fs::read_to_string(self.0.join(file)).ok().map(|text| text.trim().to_owned())
    }

    fn existing(&self, file: &str) -> Option<PathBuf> {
        Some(self.0.join(file)).filter(|path| path.exists())
    }

    /// The file or folder of rows with this stem, in whatever format.
    fn data(&self, stem: &str) -> Option<PathBuf> {
        ["parquet", "csv", "jsonl"]
            .iter()
            .find_map(|format| self.existing(&format!("{stem}.{format}")))
    }

    /// The value of a flag in `options.txt`.
    fn flag(&self, name: &str) -> Option<String> {
        let flags = self.text("options.txt")?;
        let after = flags.split_whitespace().skip_while(|word| *word != name).skip(1);
        let words: Vec<_> = after.take_while(|word| !word.starts_with("--")).collect();
        (!words.is_empty()).then(|| words.join(" "))
    }

    fn tolerance(&self, column: &str) -> f64 {
        let is = |name: &str| self.0.ends_with(name);
        let listed =
            TOLERANCES.iter().find(|(name, only, _)| is(name) && ["", column].contains(only));
        let is_inexact =
            !cfg!(all(target_os = "linux", target_env = "gnu")) && USE_LIBM.into_iter().any(is);
        let given = self.text("tolerance.txt").map(|text| text.parse().unwrap());
        given.or(listed.map(|entry| entry.2)).unwrap_or(if is_inexact { 1e-12 } else { 0.0 })
    }

    /// The job and its expected rows, or nothing if the query is rightly refused.
    fn job(&self, backend: Backend, data: Storage) -> Result<Option<(Job, Option<Rows>)>> {
        let db = Db::open()?;
        let read = |file: PathBuf| {
            db.query(&format!("FROM read_parquet({})", Quoted(&file.to_string_lossy())))
        };
        let expected = self.existing("expected.parquet").map(read).transpose()?;
        let options = Options {
            statics: Vec::from_iter(
                self.existing(self.flag("--statics").as_deref().unwrap_or("statics")),
            ),
            this: self.flag("--this"),
            models: self.existing("models").into_iter().collect(),
            input: self.text("input.txt"),
            fit: self.data("train"),
            rows: self.data("requests"),
            time_zone: self.flag("--time-zone"),
            key: self.flag("--key"),
            group: self.flag("--group"),
            stream: self.flag("--stream"),
            data,
            ..Options::default()
        };
        let job =
            Built::new(&db, &self.text("query.sql").unwrap(), options.clone()).and_then(|built| {
                let sql = front::rows_sql(&db, &built.prepared, &options)?.unwrap();
                if backend == Backend::Interpreter {
                    check::examples(&db, &built.prepared, &built.compiled)?;
                }
                built
                    .job(backend, Batch::of(db.query(&sql)?.rows(), &built.prepared.group).requests)
            });
        match (job, self.text("expected.refusal")) {
            (Err(error), Some(word)) => {
                let mut words = error.message().split(|c: char| !c.is_alphanumeric());
                let is_named = words.any(|found| found.eq_ignore_ascii_case(&word));
                if is_named && error.kind() == ErrorKind::Refused { Ok(None) } else { Err(error) }
            }
            (Ok(_), Some(_)) if expected.is_none() => Err(Error::internal("it is not refused")),
            (job, _) => Ok(Some((job?, expected))),
        }
    }

    fn compare(
        &self,
        job: &Job,
        answers: Vec<Answer>,
        expected: Option<&Rows>,
    ) -> Result<(), String> {
        let Some(expected) = expected else {
            let errors = answers
                .iter()
                .enumerate()
                .filter_map(|(at, answer)| Some((at, answer.as_ref().err()?.to_string())));
            let last = (answers.len() - 1, self.text("expected.error").unwrap());
            return same(errors.collect(), vec![last]);
        };
        let outputs = &job.program.outputs;
        let [ours, theirs] =
            [outputs, &expected.columns].map(|all| all.iter().map(|c| (&c.name, &c.ty)));
        same::<Vec<_>>(ours.collect(), theirs.collect())?;
        let rows = answers
            .into_iter()
            .collect::<Result<Vec<_>, _>>()
            .map_err(|kind| kind.to_string())?
            .concat();
        same(rows.len(), expected.len)?;
        for (at, (column, values)) in outputs.iter().zip(&expected.values).enumerate() {
            let tolerance = self.tolerance(&column.name);
            let mut pairs = rows.iter().map(|row| &row[at]).zip(values).enumerate();
            if let Some((row, pair)) = pairs.find(|(_, (a, b))| !is_within(a, b, tolerance)) {
                let [ours, theirs] = [pair.0, pair.1].map(|value| show(&column.ty, value));
                return Err(format!("row {row} of `{}` is {ours}, not {theirs}", column.name));
            }
        }
        Ok(())
    }
}

fn same<T: PartialEq + std::fmt::Debug>(ours: T, theirs: T) -> Result<(), String> {
    if ours == theirs { Ok(()) } else { Err(format!("{ours:?}, not {theirs:?}")) }
}

fn is_within(ours: &Value, theirs: &Value, tolerance: f64) -> bool {
    ours.same_answer(theirs)
        || match (ours, theirs) {
            _ if tolerance == 0.0 => false,
            (Value::Double(a), Value::Double(b)) => {
                b.is_finite() && (a - b).abs() <= tolerance * b.abs().max(1.0)
            }
            (Value::List(a), Value::List(b)) => {
                a.len() == b.len() && a.iter().zip(&**b).all(|(a, b)| is_within(a, b, tolerance))
            }
            _ => false,
        }
}

fn failures(set: &Path, backend: Backend, data: Storage) -> Vec<String> {
    let mut paths: Vec<PathBuf> =
        fs::read_dir(set).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.is_dir());
    paths.sort();
    let (mut failures, mut jobs) = (Vec::new(), Vec::new());
    for folder in paths.into_iter().map(Folder) {
        match folder.job(backend, data) {
            Ok(job) => jobs.extend(job.map(|(job, expected)| (folder, job, expected))),
            Err(error) => failures.push(format!("{}: {error}", folder.0.display())),
        }
    }
    let answers = run(&jobs.iter().map(|(_, job, _)| job).collect::<Vec<_>>());
    for ((folder, job, expected), answers) in
        jobs.iter().zip(answers).filter(|(_, answers)| !is_unanswered(answers))
    {
        let outcome = answers
            .map_err(|error| error.to_string())
            .and_then(|answers| folder.compare(job, answers, expected.as_ref()));
        failures.extend(outcome.err().map(|why| format!("{}: {why}", folder.0.display())));
    }
    failures
}

fn passes(set: &str, backend: Backend) {
    assert_none(&on_big_stack(|| failures(&path("data").join(set), backend, Storage::Embedded)));
}

#[test]
fn all_from_packs() {
    for set in ["workloads", "yardsticks", "edge-cases", "trained", "reported"] {
        let set = path("data").join(set);
        assert_none(&on_big_stack(|| failures(&set, Backend::Compiled, Storage::Pack)));
    }
}

#[test]
fn workloads_on_the_interpreter() {
    passes("workloads", Backend::Interpreter);
    passes("yardsticks", Backend::Interpreter);
}

#[test]
fn workloads_compiled() {
    passes("workloads", Backend::Compiled);
    passes("yardsticks", Backend::Compiled);
}

#[test]
fn edge_cases_on_the_interpreter() {
    passes("edge-cases", Backend::Interpreter);
}

#[test]
fn edge_cases_compiled() {
    passes("edge-cases", Backend::Compiled);
}

#[test]
fn trained_models_on_the_interpreter() {
    passes("trained", Backend::Interpreter);
}

#[test]
fn trained_models_compiled() {
    passes("trained", Backend::Compiled);
}

#[test]
fn reported_cases_on_the_interpreter() {
    passes("reported", Backend::Interpreter);
}

#[test]
fn reported_cases_compiled() {
    passes("reported", Backend::Compiled);
}
