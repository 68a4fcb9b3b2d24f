//! A quick run of generated queries and programs. `prove generate` is the long one.

use specgen_duck::check::{self, same_answer};
use specgen_duck::compile::on_big_stack;
use specgen_ir::Program;
use specgen_ir::options::Options;
use specgen_tests::generate::{self, Args};
use specgen_tests::programs;
use specgen_tests::run::{Backend, Built, Session, run};

use super::assert_none;

fn holds(args: Args) {
    let (args, mut failures) = (Args { failures: 3, ..args }, Vec::new());
    let summary =
        on_big_stack(|| generate::run(&args, |case| failures.push(case.to_owned()))).unwrap();
    assert_none(&failures);
    assert!(
        summary.agreed - summary.rowless > args.count * 3 / 4,
        "too few prove anything: {summary}"
    );
}

#[test]
fn queries_agree_with_duckdb() {
    holds(Args { count: 400, ..Args::default() });
}

#[test]
fn queries_keep_their_properties_and_agree_compiled() {
    let kind = vec![generate::Kind::Relational];
    holds(Args {
        count: 60,
        seed: 1000,
        kind,
        properties: true,
        backend: Backend::Compiled,
        ..Args::default()
    });
}

#[test]
fn queries_agree_from_packs() {
    let (kind, backend) = (vec![generate::Kind::Relational], Backend::Compiled);
    holds(Args { count: 60, seed: 3000, kind, pack: true, backend, ..Args::default() });
}

#[test]
fn windows_agree_with_duckdb_over_all_the_requests() {
    holds(Args { count: 120, kind: vec![generate::Kind::Window], ..Args::default() });
}

/// A query whose program is there to be replaced.
fn stand_in(session: &mut Session, group: Option<&str>) -> Built {
    let input = "i INTEGER, n BIGINT NOT NULL, x DOUBLE, s VARCHAR, l BIGINT[]";
    let options = Options {
        input: Some(input.into()),
        group: group.map(str::to_owned),
        shape: Some(specgen::Shape::Many),
        ..Options::default()
    };
    Built::new(session.empty().unwrap(), "FROM __THIS__", options).unwrap()
}

fn random_program(built: &Built, seed: u64) -> Program {
    programs::random(seed, &built.compiled.program)
}

#[test]
fn random_programs_round_trip() {
    let [plain, grouped] = [None, Some("s, x")].map(|it| stand_in(&mut Session::default(), it));
    for program in
        (0..200).map(|seed| random_program(if seed < 150 { &plain } else { &grouped }, seed))
    {
        assert_eq!(program.violation(), None, "{program}");
        assert!(Program::parse(&program.to_string(), &[]).unwrap() == program, "{program}");
    }
}

#[test]
fn random_programs_agree_on_both_backends() {
    let mut both = [None, Some("s, x")].map(|it| stand_in(&mut Session::default(), it));
    let job = |seed| {
        let built = &mut both[usize::from(seed >= 24)];
        built.compiled.program = random_program(built, seed).verify().unwrap();
        built.job(Backend::Compiled, check::requests(&built.compiled.program, 24)).unwrap()
    };
    let jobs: Vec<_> = (0..32).map(job).collect();
    let mut answers: Vec<_> = jobs.iter().zip(run(&jobs.iter().collect::<Vec<_>>())).collect();
    answers.sort_by_key(|(_, answers)| specgen_tests::run::is_unanswered(answers));
    for (job, compiled) in answers {
        let (program, compiled) = (&job.program, compiled.unwrap());
        let plain = check::interpret(program, &job.requests);
        for ((request, a), b) in job.requests.iter().zip(&plain).zip(&compiled) {
            let difference = check::describe(program, request, ("interpreter", a), ("compiled", b));
            assert!(same_answer(a, b), "{difference}\n{}", **program);
        }
    }
}
