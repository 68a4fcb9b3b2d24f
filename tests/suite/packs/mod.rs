//! One program, and the packs that it opens or refuses.

mod conflicts;
mod opening;
mod refits;

use std::path::PathBuf;
use std::sync::LazyLock;

use specgen::Storage;
use specgen::backend::Process;
use specgen::backend::cargo::Profile;
use specgen_duck::check::Oracle;
use specgen_duck::compile::on_big_stack;
use specgen_duck::db::Db;
use specgen_emit::Emitted;
use specgen_ir::options::Options;
use specgen_tests::packs::{QUERIES, Refit, Sample, trained};
use specgen_tests::run::Built;
use specgen_tests::wrapped;

const LIBRARIES: [&str; 3] = ["lightgbm", "xgboost", "onnx"];

const SMALL: &str = "SELECT v + n AS total FROM __THIS__ JOIN s USING (n)";
const SMALL_TABLE: &str = "CREATE TABLE s AS SELECT 1 AS n, 2 AS v";
const SMALL_POSITION: usize = QUERIES.len() + LIBRARIES.len();

/// The code of [`QUERIES`], of each library's models and of [`SMALL`].
static CODE: LazyLock<Vec<Emitted>> = LazyLock::new(|| {
    on_big_stack(|| {
        let sample = Sample::new(Refit::STORED).unwrap();
        let queries = QUERIES.map(|query| sample.build(query, Storage::Pack).unwrap().1);
        let models = LIBRARIES.map(|name| trained(&format!("retrained_{name}_1")).unwrap().0);
        let small = build(SMALL_TABLE, SMALL, options()).unwrap().1;
        queries.iter().chain(&models).chain([&small]).map(|it| it.emit().unwrap()).collect()
    })
});

/// Starts one of [`CODE`], in a program that fails if a warm call allocates.
fn start(position: usize) -> Process {
    static PROGRAM: LazyLock<PathBuf> = LazyLock::new(|| {
        let (code, wrapper) = (Vec::from_iter(&*CODE), include_str!("../emitted/counted.rs"));
        wrapped::build(&code, wrapper, Profile::Quick, Storage::Pack).unwrap()
    });
    Process::start(&PROGRAM, position).unwrap()
}

fn options() -> Options {
    Options { input: Some("n INTEGER".into()), data: Storage::Pack, ..Options::default() }
}

fn build(tables: &str, sql: &str, options: Options) -> specgen::Result<(Db, Built)> {
    let db = Db::open()?;
    db.execute(tables)?;
    Built::new(&db, sql, options).map(|built| (db, built))
}

fn pack(db: &Db, Built { prepared, compiled, .. }: &Built) -> specgen::Result<Vec<u8>> {
    let (binding, mut bytes) = (compiled.binding.as_ref().unwrap(), Vec::new());
    binding.write(db, &compiled.program, &prepared.fingerprint, &mut bytes).map(|()| bytes)
}

/// Holds the answers from a pack to those of DuckDB, which has the data that it was written from.
#[track_caller]
fn assert_right(process: &mut Process, pack: &[u8], sample: &Sample, (db, built): &(Db, Built)) {
    process.load(pack).unwrap().unwrap();
    let answers = process.answers(&sample.requests).unwrap();
    assert!(answers.iter().all(Result::is_ok), "{answers:?}");
    let findings =
        Oracle::new(db, &built.prepared, &built.compiled).judge(&sample.requests, &answers);
    if let Some(found) = findings.first() {
        panic!("{:?}\nbut DuckDB gives\n{:?}", answers[found.request], found.theirs);
    }
}
