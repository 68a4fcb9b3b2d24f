//! Models: their files, their kernels, those that are written as SQL, and those of a series.

mod calls;
mod files;
mod frames;
mod groups;
mod kernels;
mod loaded;
mod nearest;
mod products;
mod retrained;
mod series;
mod trees;

use specgen_duck::check::{self, Answer, Oracle, same_answer};
use specgen_duck::compile::on_big_stack;
use specgen_duck::db::Db;
use specgen_ir::options::Options;
use specgen_tests::run::{Backend, Built, is_unanswered, run};

/// Queries over one set of tables and requests.
struct Trial<'a> {
    setup: &'a str,
    options: Options,
    /// A query for the requests.
    requests: &'a str,
}

impl Trial<'_> {
    /// Checks that each query uses so many models, and gives DuckDB's answers. The interpreter
    /// and the emitted code must also give the very bits of the query without its rewrites.
    fn passes(&self, queries: &[(usize, String)]) {
        on_big_stack(|| {
            let (mut jobs, mut expected) = (Vec::new(), Vec::new());
            for (models, sql) in queries {
                let build = |no_rewrites| {
                    let db = Db::open().unwrap();
                    db.execute(self.setup).unwrap();
                    let built =
                        Built::new(&db, sql, Options { no_rewrites, ..self.options.clone() });
                    (db, built.unwrap_or_else(|error| panic!("{error}\n{sql}")))
                };
                let ((db, built), (_, plain)) = (build(false), build(true));
                assert_eq!(built.compiled.program.models.len(), *models, "{sql}");
                let requests = db.query(self.requests).unwrap().rows();
                let answers = check::interpret(&built.compiled.program, &requests);
                assert!(
                    answers.iter().any(|answer| answer.as_ref().is_ok_and(|rows| !rows.is_empty())),
                    "{sql}"
                );
                assert_same(&answers, &check::interpret(&plain.compiled.program, &requests), sql);
                let mut findings =
                    Oracle::new(&db, &built.prepared, &built.compiled).judge(&requests, &answers);
                findings.retain(|finding| finding.verdict.is_fault());
                assert!(findings.is_empty(), "{:?}\n{sql}", findings[0]);
                jobs.push(built.job(Backend::Compiled, requests).unwrap());
                expected.push((sql, answers));
            }
            let compiled = run(&jobs.iter().collect::<Vec<_>>()).into_iter().zip(expected);
            for (answers, (sql, expected)) in compiled.filter(|pair| !is_unanswered(&pair.0)) {
                let answers = answers.unwrap_or_else(|error| panic!("{error}\n{sql}"));
                assert_same(&answers, &expected, sql);
            }
        });
    }
}

#[track_caller]
fn assert_same(ours: &[Answer], plain: &[Answer], sql: &str) {
    assert_eq!(ours.len(), plain.len());
    for (request, (ours, plain)) in ours.iter().zip(plain).enumerate() {
        assert!(same_answer(ours, plain), "request {request} gives {ours:?}, not {plain:?}\n{sql}");
    }
}

fn input(columns: &str) -> Options {
    Options { input: Some(columns.into()), ..Options::default() }
}
