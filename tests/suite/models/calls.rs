//! The forms of `predict`, and its place in a batch.

use specgen::ErrorKind;
use specgen_duck::check;
use specgen_duck::db::Db;
use specgen_ir::options::Options;
use specgen_tests::path;
use specgen_tests::run::Built;

use super::{Trial, input};

fn options() -> Options {
    let files = [
        "lightgbm/models/gamma.txt",
        "xgboost/models/wide.ubj",
        "onnx/models/curve.onnx",
        "onnx/models/strict.onnx",
    ];
    let models = files.map(|file| path("data/trained").join(file)).into();
    Options { models, ..input("i INTEGER, x DOUBLE, v FLOAT[], s VARCHAR") }
}

/// More requests than one batch holds, of which some trap and some are dropped.
#[test]
fn a_batch_gives_what_each_request_would_alone() {
    let requests = "SELECT i::INTEGER, nullif(sin(i), 0) * 2,
        CASE i % 50 WHEN 1 THEN NULL WHEN 2 THEN [1] ELSE [cos(i), NULL, 0, i % 12] END::FLOAT[],
        CASE WHEN i = 514 THEN 'x' ELSE (i % 3)::VARCHAR END FROM range(530) t(i)";
    let queries = [
        (
            2,
            "SELECT predict('gamma', x, i % 2 = 0, 0.25, s::INTEGER), predict_raw('WIDE', v) FROM __THIS__ WHERE i % 7 > 0",
        ),
        (
            1,
            "SELECT predict('gamma', p, NULL, x, i) FROM (SELECT *, predict('gamma', [x, x, 1, i]) AS p FROM __THIS__) WHERE p > 1",
        ),
        (
            2,
            "SELECT unnest(CASE WHEN x > 0 THEN predict('wide', x, -x, 0, i) ELSE [predict('gamma', x, 1, 2, 3)] END) FROM __THIS__",
        ),
        (
            1,
            "SELECT list_transform([x, 1], lambda y: predict('curve', y, y, 0, 1)), k FROM __THIS__, (SELECT predict('gamma', 1, 2, 3, 4) AS k)",
        ),
        (1, "SELECT predict('curve', v) FROM __THIS__ WHERE s::INTEGER > 0"),
    ];
    Trial { setup: "", options: options(), requests }
        .passes(&queries.map(|(n, sql)| (n, sql.into())));
}

#[test]
fn a_wrong_call_is_refused_at_its_place() {
    for (call, words) in [
        ("predict('gamma', x, x)", "takes 4 features, not 2"),
        ("predict('gamma', x)", "takes 4 features, not 1"),
        ("predict('gamma', [x, x, x])", "takes 4 features, not 3"),
        ("predict_raw('gamma', v::FLOAT[5])", "takes 4 features, not 5"),
        ("predict('gamma', x, x, x, s)", "feature 4 of the model 'gamma' is a VARCHAR"),
        ("predict('strict', x, i, i)", "(\"word\") of the model 'strict' is a INTEGER, not text"),
        ("predict('strict', v)", "cannot take a list"),
        ("predict('gamma', *COLUMNS('x'))", "cannot be unpacked"),
        ("predict('gama', x, x, x, x)", "no model 'gama'"),
        ("predict(s, x, x, x, x)", "name in quotes"),
    ] {
        let sql = format!("SELECT {call} FROM __THIS__");
        let error = Built::new(&Db::open().unwrap(), &sql, options()).err().expect(call);
        assert!(error.kind() == ErrorKind::Refused && error.message().contains(words), "{error}");
        assert_eq!(error.span().map(|span| &sql[span]), Some(call));
    }
}

/// ONNX Runtime fails on such a row too.
#[test]
fn a_category_that_a_strict_encoder_does_not_know_is_a_trap() {
    let (db, sql) = (Db::open().unwrap(), "SELECT predict('strict', x, i, s) FROM __THIS__");
    let built = Built::new(&db, sql, options()).unwrap();
    let requests = "SELECT i, 0e0, NULL::FLOAT[], s FROM (VALUES (1, '1é'), (12, '1é'), (1, '1e'), (1, NULL)) t(i, s)";
    let answers = check::interpret(&built.compiled.program, &db.query(requests).unwrap().rows());
    assert_eq!(answers.iter().map(Result::is_ok).collect::<Vec<_>>(), [true, false, false, false]);
}
