//! The check of a user's own query.

use specgen::{ErrorKind, Result};
use specgen_duck::check::{self, Oracle, Slack, Verdict};
use specgen_duck::db::Db;
use specgen_ir::options::Options;
use specgen_ir::requests::Batch;
use specgen_ir::value::Value;
use specgen_runtime::TrapKind;
use specgen_tests::run::Built;

const STATICS: &str =
    "CREATE TABLE s AS SELECT 'k' || i AS k, i * 7919 AS n, i AS v FROM range(500) t(i)";

fn build(sql: &str) -> (Db, Built) {
    let db = Db::open().unwrap();
    db.execute(STATICS).unwrap();
    let input = Some("a INTEGER, x DOUBLE, k VARCHAR, l DOUBLE[]".into());
    let built = Built::new(&db, sql, Options { input, ..Options::default() }).unwrap();
    (db, built)
}

/// The check of a build that compiled `ours` where the user wrote `theirs`.
fn miscompiled(theirs: &str, ours: &str) -> Result<Vec<check::Example>> {
    let (db, mut built) = build(ours);
    built.prepared.reference = theirs.into();
    check::examples(&db, &built.prepared, &built.compiled)
}

#[test]
fn requests_hit_and_miss_each_table_and_cross_each_constant() {
    let (_, built) = build(
        "SELECT v IS NULL, a = 123456, x > 1e9 FROM __THIS__ t LEFT JOIN s ON t.k = s.k AND a = n",
    );
    let program = &built.compiled.program;
    let answers = check::interpret(program, &check::requests(program, 200));
    let rows: Vec<_> = answers.into_iter().flatten().flatten().collect();
    for (column, value) in (0..3).flat_map(|at| [(at, true), (at, false)]) {
        assert!(
            rows.iter().any(|row| row[column] == Value::Bool(value)),
            "{column} is never {value}"
        );
    }
}

#[test]
fn a_build_gets_the_same_varied_examples_each_time() {
    let sql = "SELECT a + v FROM __THIS__ JOIN s USING (k)";
    let examples = miscompiled(sql, sql).unwrap();
    assert_eq!(examples, miscompiled(sql, sql).unwrap());
    let counts: Vec<_> =
        examples.iter().flat_map(|example| &example.answer).map(Vec::len).collect();
    assert!(counts.contains(&0) && counts.contains(&1), "{examples:?}");
}

#[test]
fn a_wrong_value_fails_the_build_and_is_shown() {
    let error = miscompiled("SELECT a, x AS y FROM __THIS__", "SELECT a, -x AS y FROM __THIS__")
        .unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Internal);
    let text = error.to_string();
    assert!(
        ["request: a = ", "column `y`", "DuckDB: ", "specgen: "]
            .iter()
            .all(|part| text.contains(part)),
        "{text}"
    );
}

#[test]
fn a_wrong_value_fails_the_build_of_a_query_whose_order_is_open() {
    for sql in [
        "SELECT (SELECT sum(e) FROM unnest(l) u(e)) + 1 FROM __THIS__",
        "SELECT (SELECT sum(v * x) FROM s WHERE v < a + 9) + 1 FROM __THIS__",
        "SELECT (SELECT first(v) FROM s WHERE v > a), a + 1 FROM __THIS__",
        "SELECT (SELECT v + 1 FROM s WHERE v > a ORDER BY abs(n - x) LIMIT 1) FROM __THIS__",
        "SELECT n + 1 FROM __THIS__ ASOF JOIN s ON a >= v",
        "SELECT a, count(*) + 1 FROM __THIS__, unnest(l) GROUP BY a",
    ] {
        miscompiled(sql, sql).unwrap();
        let error = miscompiled(sql, &sql.replace("+ 1", "+ 2")).expect_err(sql);
        assert_eq!(error.kind(), ErrorKind::Internal, "{error}");
    }
}

#[test]
fn a_wrong_statistic_fails_the_build_of_a_fitted_query() {
    let folder = tempfile::tempdir().unwrap();
    let fit = folder.path().join("train.csv");
    std::fs::write(&fit, "g,x\na,1\na,2.5\nb,7\n").unwrap();
    let (db, options) = (Db::open().unwrap(), Options { fit: Some(fit), ..Options::default() });
    let sql = "SELECT x - avg(x) OVER (PARTITION BY g) FROM __THIS__";
    let mut built = Built::new(&db, sql, options).unwrap();
    check::examples(&db, &built.prepared, &built.compiled).unwrap();
    let mut program = (*built.compiled.program).clone();
    for value in &mut program.tables[0].columns[0].values {
        let Value::Double(mean) = value else { panic!("{value:?}") };
        *mean += 1e-12;
    }
    built.compiled.program = program.verify().unwrap();
    let error = check::examples(&db, &built.prepared, &built.compiled).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Internal);
}

#[test]
fn another_choice_among_ties_or_another_order_of_a_sum_is_no_fault() {
    for (theirs, ours) in [
        ("ORDER BY v // 1000, v DESC LIMIT 1", "ORDER BY v // 1000 LIMIT 1"),
        ("ORDER BY v DESC LIMIT 1", "LIMIT 1"),
    ] {
        let sql = |tail| format!("SELECT (SELECT n FROM s WHERE v > a {tail}) FROM __THIS__");
        miscompiled(&sql(theirs), &sql(ours)).unwrap();
    }
    let sum = "sum((v % 2 - 0.5) * 1e12 + x / (v + 3)";
    let sql =
        |order| format!("SELECT (SELECT {sum} {order}) FROM s WHERE n <> a + 0.5) FROM __THIS__");
    miscompiled(&sql("ORDER BY v % 2"), &sql("")).unwrap();
}

#[test]
fn a_static_part_whose_answer_is_open_is_checked_as_it_was_frozen() {
    for part in [
        "SELECT DISTINCT ON (v % 2) v % 2 AS m, n AS y FROM s ORDER BY v % 2, v // 100",
        "SELECT v % 2 AS m, avg(1 / (n + 3) ORDER BY -v) AS y FROM s GROUP BY 1",
        "SELECT v - 498 AS m, sum(1 / (n + 3)) OVER (ORDER BY v ROWS 300 PRECEDING) AS y FROM s",
    ] {
        let sql = format!("SELECT y FROM __THIS__ JOIN ({part}) ON m = abs(a) % 2");
        assert!(!miscompiled(&sql, &sql).unwrap().is_empty());
    }
}

#[test]
fn only_the_floats_that_the_maths_library_gives_may_differ_by_platform() {
    let (_, built) = build(
        "SELECT a, x * 3, ln(x), ln(x)::INT, [exp(e) FOR e IN l], sin(x)::FLOAT * 2, sqrt(x) FROM __THIS__",
    );
    let tolerances = specgen_ir::tolerance::across_platforms(&built.compiled.program);
    assert_eq!(tolerances, [0.0, 0.0, 1e-9, 0.0, 1e-9, 1e-6, 0.0]);
}

#[test]
fn an_error_that_duckdb_does_not_raise_fails_the_build() {
    let error = miscompiled(
        "SELECT TRY_CAST(k AS INTEGER) FROM __THIS__",
        "SELECT k::INTEGER FROM __THIS__",
    );
    assert!(error.unwrap_err().to_string().contains("specgen: Conversion Error"));
}

#[test]
fn a_skipped_error_is_no_fault_and_no_example() {
    let examples =
        miscompiled("SELECT a FROM (SELECT a, k::INTEGER FROM __THIS__)", "SELECT a FROM __THIS__")
            .unwrap();
    let is_number = |value: &Value| value.as_text().is_none_or(|text| text.parse::<i32>().is_ok());
    assert!(examples.iter().all(|example| is_number(&example.request[2])), "{examples:?}");
}

#[test]
fn answers_that_are_swapped_within_a_batch_are_found() {
    let (db, built) = build("SELECT a > 0 FROM __THIS__");
    let requests = [1, -1].map(|a| vec![Value::Int(a), Value::Null, Value::Null, Value::Null]);
    let mut answers = check::interpret(&built.compiled.program, &requests);
    let mut oracle = Oracle::new(&db, &built.prepared, &built.compiled);
    assert!(oracle.judge(&requests, &answers).is_empty());
    answers.reverse();
    assert_eq!(
        oracle.judge(&requests, &answers).iter().filter(|found| found.verdict.is_fault()).count(),
        2
    );
}

fn identified(sql: &str, key: Option<&str>, group: Option<&str>) -> (Db, Built) {
    let db = Db::open().unwrap();
    let [input, key, group] =
        [Some("g VARCHAR, id SMALLINT, x INTEGER"), key, group].map(|it| it.map(str::to_owned));
    let built = Built::new(&db, sql, Options { input, key, group, ..Options::default() }).unwrap();
    (db, built)
}

#[test]
fn a_clause_that_reaches_across_requests_fails_the_build() {
    let theirs = "SELECT id, count(*) OVER () FROM __THIS__";
    for (by, key, group) in [("id", Some("id"), None), ("g", Some("id"), Some("g"))] {
        let (db, mut built) =
            identified(&theirs.replace("()", &format!("(PARTITION BY {by})")), key, group);
        assert!(check::examples(&db, &built.prepared, &built.compiled).unwrap().len() > 3);
        built.prepared.reference = theirs.into();
        let error = check::examples(&db, &built.prepared, &built.compiled).unwrap_err();
        assert!(error.to_string().contains("DuckDB, among other requests"), "{error}");
    }
}

#[test]
fn requests_that_share_a_key_are_not_put_in_one_table() {
    let (db, built) =
        identified("SELECT sum(x) OVER (PARTITION BY id) FROM __THIS__", Some("id"), None);
    let requests = [1, 2, 1, 1, 2].map(|id| vec![Value::Null, Value::Int(id), Value::Int(5)]);
    let mut answers = check::interpret(&built.compiled.program, &requests);
    let mut oracle = Oracle::new(&db, &built.prepared, &built.compiled);
    assert!(oracle.judge(&requests, &answers).is_empty());
    answers[4] = Ok(vec![vec![Value::Int(10)]]);
    let findings = oracle.judge(&requests, &answers);
    assert_eq!(
        Vec::from_iter(findings.iter().map(|it| (it.request, it.verdict))),
        [(4, Verdict::Wrong)]
    );
}

#[test]
fn made_up_requests_are_apart_and_have_several_rows_with_ties_and_nulls() {
    let (_, built) = identified("SELECT x FROM __THIS__", Some("id"), Some("g"));
    let requests = check::requests(&built.compiled.program, 300);
    let rows: Vec<_> = requests.iter().flat_map(|it| it.chunks(3)).map(<[_]>::to_vec).collect();
    assert_eq!(requests.len(), 300);
    assert_eq!(Batch::of(rows.clone(), &[0]).requests, requests);
    assert_eq!(Batch::of(rows.clone(), &[1]).requests.len(), rows.len());
    let sizes = std::collections::BTreeSet::from_iter(requests.iter().map(|it| it.len() / 3));
    assert!(sizes.contains(&1) && sizes.contains(&8), "{sizes:?}");
    let ties = |it: &&Vec<Value>| it.len() > 3 && it[2] == it[5];
    let nulls: Vec<_> = requests.iter().filter(ties).map(|it| it[2].is_null()).collect();
    assert!(nulls.contains(&true) && nulls.contains(&false));
}

#[test]
fn only_the_allowed_differences_are_allowed() {
    let rows = |values: &[f64]| Ok(values.iter().map(|&x| vec![Value::Double(x)]).collect());
    let of = |ours: &[f64], theirs: &[f64], is_open| {
        let slack = if is_open { Slack::Rounding } else { Slack::None };
        Verdict::of(&rows(ours), &rows(theirs), &[slack])
    };
    assert_eq!(of(&[1.0, f64::NAN], &[-f64::NAN, 1.0], false), None);
    assert_eq!(of(&[0.0], &[-0.0], false), Some(Verdict::Wrong));
    assert_eq!(of(&[1.0, 1.0], &[1.0], true), Some(Verdict::Wrong));
    assert_eq!(of(&[0.1 + 0.2], &[0.3], false), Some(Verdict::Wrong));
    assert_eq!(of(&[0.1 + 0.2], &[0.3], true), Some(Verdict::Rounding));
    assert_eq!(of(&[0.31], &[0.3], true), Some(Verdict::Wrong));
    assert_eq!(
        Verdict::of(&Err(TrapKind::Conversion), &rows(&[]), &[Slack::Any]),
        Some(Verdict::Wrong)
    );
}
