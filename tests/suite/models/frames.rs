//! Models that were trained on data frames. Their libraries' answers are in `data/trained`.

use specgen::ErrorKind;
use specgen_duck::check;
use specgen_duck::db::Db;
use specgen_ir::options::Options;
use specgen_sql::model::read;
use specgen_tests::path;
use specgen_tests::run::Built;

use super::{Trial, input};

fn options(library: &str) -> Options {
    let models = vec![path(&format!("data/trained/frames_{library}/models"))];
    let columns = r#""Net pay" DOUBLE, kids INTEGER, hue VARCHAR, shop BIGINT, city VARCHAR"#;
    Options { models, ..input(columns) }
}

/// Each query is refused with those words, in its message or its advice.
fn assert_refused(library: &str, setup: &str, queries: &[(&str, &str)]) {
    for (sql, words) in queries {
        let (db, sql) = (Db::open().unwrap(), format!("SELECT {sql} FROM __THIS__ AS t"));
        db.execute(setup).unwrap();
        let error = Built::new(&db, &sql, options(library)).err().expect(&sql);
        assert!(error.kind() == ErrorKind::Refused && error.to_string().contains(words), "{error}");
    }
}

#[test]
fn a_column_in_the_place_of_another_feature_is_refused() {
    let setup = "CREATE MACRO pair(a, b) AS [a, b]; CREATE TABLE s AS SELECT 1 AS kids";
    let swapped = [
        r#"predict('wide', kids, "Net pay")"#,
        "predict('wide', t.KIDS::DOUBLE, 1)",
        "predict('wide', [kids, 1]::FLOAT[])",
        "predict('wide', pair(kids, 1))",
        "predict('wide', [*COLUMNS('kids'), 1])",
        "(SELECT predict('wide', v) FROM (SELECT [kids, 1] AS v))",
        "(SELECT predict('wide', kids, 1) FROM s)",
        "(SELECT predict('wide', ARRAY[kids, 1]) FROM s)",
    ];
    assert_refused("xgboost", setup, &swapped.map(|sql| (sql, "out of order")));
    let spaced = r#"predict('stopped', 1, "Net pay", 1, categories := 'codes')"#;
    assert_refused("lightgbm", "", &[(spaced, "out of order")]);
    assert_refused("onnx", "", &[("predict('reals', shop, 1)", "out of order")]);
}

#[test]
fn two_readings_are_refused_with_the_words_that_settle_them() {
    let xgboost = [
        ("predict('booster', t)", "rounds := 'best'"),
        ("predict('estimator', 1, hue, shop, city)", "categories := 'values'"),
        ("predict('estimator', [1, 0, shop, 0])", "categories := 'codes'"),
        ("predict('bagged', kids, shop)", "could be one of them or its code"),
        ("predict('cut', city)", "url_encode"),
        ("predict('unnamed', t)", "does not name each feature"),
        ("predict('unnamed', {f0: 1, f1: 2, f2: kids})", "does not name each feature"),
        ("predict('dart_estimator', t, base_margin := 1)", "get_booster()"),
    ];
    assert_refused("xgboost", "", &xgboost);
    let lightgbm = [
        ("predict('ordered', {kids: kids, stars: shop})", "to VARCHAR"),
        ("predict('stopped', struct_insert(t, net_pay := 1))", "fits two fields"),
        ("predict('typed', [shop, 1, 1, 1]::DOUBLE[], categories := 'values')", "are both"),
    ];
    assert_refused("lightgbm", "", &lightgbm);
    assert_refused("onnx", "", &[("predict('text_both', t)", "coalesce(x, 'nan')")]);
}

#[test]
fn a_wrong_argument_is_refused() {
    let xgboost = [
        ("predict('wide', {kids: kids})", r#"no field is called "Net pay""#),
        ("predict('wide', kids := kids)", "no argument `kids`"),
        ("predict('wide', t, rounds := 4)", "1 to 3"),
        ("predict('wide', t, rounds := 0)", "1 to 3"),
        ("predict('wide', t, rounds := 'best')", "no best round"),
        ("predict('wide', t, rounds := kids)", "must be a constant"),
        ("predict('linear', t, rounds := 1)", "no rounds of trees"),
        ("predict('wide', t, categories := 'names')", "'values' or 'codes'"),
        ("predict('wide', t, missing := '0')", "`missing` is a VARCHAR"),
        ("predict('wide', t, base_margin := 1)", "each of its 3 outputs"),
        ("predict('wide', t, base_margin := [kids, 2])", "takes 3 numbers"),
        ("predict('wide', 1, hue)", "holds no categories"),
        ("predict('dart', hue, 1)", "its categories are numbers"),
    ];
    assert_refused("xgboost", "", &xgboost);
    let lightgbm = [("predict('stopped', t, base_margin := 1)", "XGBoost's")];
    assert_refused("lightgbm", "", &lightgbm);
}

#[test]
fn a_whole_row_needs_its_columns() {
    let (db, sql) = (Db::open().unwrap(), "SELECT predict('wide', t) FROM __THIS__ AS t");
    let error = Built::new(&db, sql, Options { input: None, ..options("xgboost") }).err().unwrap();
    assert!(error.message().contains(r#"the whole row "t""#), "{error}");
}

#[test]
fn a_category_that_xgboost_does_not_know_is_a_trap() {
    let (db, sql) = (Db::open().unwrap(), "SELECT predict('estimator', t) FROM __THIS__ AS t");
    let built = Built::new(&db, sql, options("xgboost")).unwrap();
    let requests = "SELECT 0e0, 0, hue, shop::BIGINT, city FROM (VALUES
        ('red', 30, 'Zürich'), (NULL, NULL, NULL),
        ('pink', 30, 'Bern'), ('red', 0, 'Bern'), ('red', 30, 'Zürichsee')) t(hue, shop, city)";
    let answers = check::interpret(&built.compiled.program, &db.query(requests).unwrap().rows());
    let answered: Vec<bool> = answers.iter().map(Result::is_ok).collect();
    assert_eq!(answered, [true, true, false, false, false]);
}

/// More requests than one batch holds. DuckDB runs the static call, and the others as the oracle.
#[test]
fn batches_and_duckdb_take_the_same_calls() {
    let setup = "CREATE TABLE s AS SELECT 1 AS kids, 0.1 AS \"Net pay\", MAP {1: 2} AS other";
    let requests = "SELECT sin(i) / 4, nullif(i % 7, 6)::INTEGER, ['red', '', NULL][i % 3 + 1],
        [30, -1, 2, 1, NULL][i % 5 + 1]::BIGINT, CASE i WHEN 520 THEN 'Basel' ELSE 'Genève' END
        FROM range(530) t(i)";
    let queries = [
        (
            2,
            "SELECT predict('estimator', t, base_margin := kids / 3), predict('estimator', t),
                predict_raw('estimator', t, missing := kids, rounds := 'best') FROM __THIS__ AS t",
        ),
        (
            2,
            "SELECT predict('wide', u, base_margin := [u.\"Net pay\", 1, kids]),
                predict('bagged', kids, '2', base_margin := [kids, 0.5, -kids], rounds := 1),
                (SELECT predict('wide', s, rounds := 1) FROM s)
            FROM (SELECT t.*, other FROM __THIS__ AS t LEFT JOIN s USING (kids)) AS u",
        ),
    ];
    Trial { setup, options: options("xgboost"), requests }
        .passes(&queries.map(|(n, sql)| (n, sql.into())));
}

#[test]
fn malformed_categories_are_refused() {
    let (lightgbm, xgboost) = ("lightgbm/models/stopped.txt", "xgboost/models/booster.json");
    for (file, old, new, word) in [
        (lightgbm, "categorical:[[", "categorical:[[null, ", "a category is not"),
        (lightgbm, "categorical:[[", "categorical:[[[", "`pandas_categorical`"),
        (lightgbm, "feature_names=", "feature_names=extra ", "`feature_names`"),
        (xgboost, "\"offsets\":[0,3,", "\"offsets\":[0,99,", "`cats`"),
        (
            xgboost,
            "\"iteration_indptr\":[0,1,",
            "\"iteration_indptr\":[0,99,",
            "`iteration_indptr`",
        ),
    ] {
        let text = std::fs::read_to_string(path(&format!("data/trained/frames_{file}"))).unwrap();
        let extension = file.rsplit('.').next().unwrap();
        let error = read("m", extension, text.replace(old, new).as_bytes()).err().expect(new);
        assert!(error.message().contains(word), "{error}");
    }
}
