//! With `group`, a model in a loop scores the loop's turns as batches.

use specgen::Storage;
use specgen_duck::check;
use specgen_duck::compile::on_big_stack;
use specgen_duck::db::Db;
use specgen_ir::options::{Force, Options};
use specgen_ir::requests::Batch;
use specgen_tests::path;
use specgen_tests::run::{Backend, Built, is_unanswered, run};

use super::assert_same;

/// Requests of 1, 2, 7, 20, 70 and 530 rows, of which the last is two parts.
const ROWS: &str = "SELECT len([b FOR b IN [1, 3, 10, 30, 100] IF i >= b])::INTEGER, i::INTEGER, \
    CASE WHEN i % 11 > 0 THEN i * 7 % 90 - 10 END::DOUBLE, \
    [(i * j % 17 / 17)::FLOAT FOR j IN range(64)]::FLOAT[64] FROM range(630) t(i)";

const FOREST: &str = "predict('outcome', n % 12, n % 7, n % 24, 6.5, x, x / 40)";

/// Each with the number of its loops that have batches.
fn queries() -> Vec<(usize, String)> {
    let over = "OVER (PARTITION BY g)";
    vec![
        (1, format!("SELECT n, {FOREST}, predict('digits', pixels) FROM __THIS__ WHERE n % 5 > 0")),
        (1, format!("SELECT CASE WHEN x > 3 THEN {FOREST}[1] END FROM __THIS__")),
        (1, format!("SELECT g, max({FOREST}[2]), count(x) FROM __THIS__ GROUP BY g")),
        (1, format!("SELECT s - max(s) {over} FROM (SELECT g, {FOREST}[1] AS s FROM __THIS__)")),
        // The second model needs the first one's score.
        (1, format!("SELECT predict('outcome', 1, 2, 3, 4, {FOREST}[1] * 90, 0) FROM __THIS__")),
        (1, format!("SELECT [{FOREST}[3] FOR x IN range(n % 40)] FROM __THIS__")),
        // Only the largest request has a row that fails.
        (1, format!("SELECT {FOREST} FROM (SELECT n * 4000000 AS n, x FROM __THIS__)")),
    ]
}

#[test]
fn batches_give_the_bits_of_single_rows() {
    let models =
        ["delay_xgboost", "mlp_onnx"].map(|it| path(&format!("data/workloads/{it}/models")));
    let options = Options {
        input: Some("g INTEGER, n INTEGER NOT NULL, x DOUBLE, pixels FLOAT[64] NOT NULL".into()),
        group: Some("g".into()),
        models: models.into(),
        ..Options::default()
    };
    let long = Force { is_long: true, ..Force::default() };
    on_big_stack(|| {
        let requests = Batch::of(Db::open().unwrap().query(ROWS).unwrap().rows(), &[0]).requests;
        let (mut jobs, mut expected) = (Vec::new(), Vec::new());
        for (at, (loops, sql)) in queries().into_iter().enumerate() {
            let ways = [(Storage::Embedded, long), (Storage::Pack, Force::default())];
            for (data, force) in ways.into_iter().skip(usize::from(at > 2)) {
                let options = Options { data, force, ..options.clone() };
                let built = Built::new(&Db::open().unwrap(), &sql, options).unwrap();
                let source = built.emit().unwrap().source;
                assert_eq!(source.matches("model::look_ahead(").count(), loops, "{sql}");
                expected.push((check::interpret(&built.compiled.program, &requests), sql.clone()));
                jobs.push(built.job(Backend::Compiled, requests.clone()).unwrap());
            }
        }
        let compiled = run(&jobs.iter().collect::<Vec<_>>()).into_iter().zip(expected);
        for (answers, (expected, sql)) in compiled.filter(|pair| !is_unanswered(&pair.0)) {
            assert!(expected[..5].iter().all(Result::is_ok), "{sql}");
            assert_same(&answers.unwrap_or_else(|error| panic!("{error}\n{sql}")), &expected, &sql);
        }
    });
}
