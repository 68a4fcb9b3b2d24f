//! What real rows show to be wrongly served is refused, and the advice leads to training's answer.

use specgen::{Result, Shape};
use specgen_duck::compile::{compile, on_big_stack};
use specgen_ir::options::Options;

use super::Project;

const STATICS: &str = "
    CREATE TABLE readings AS FROM (VALUES (1, 60), (1, 80), (2, 70), (3, 90), (3, 95)) t(visit, pulse);
    CREATE TABLE wards AS FROM (VALUES (1, 'a'), (2, 'a'), (3, 'b')) t(visit, ward);
    CREATE TABLE prices AS FROM (VALUES
        (1, 1, 10, 'EUR', 'x'), (1, 1, 11, 'EUR', 'y'), (1, 5, 12, 'EUR', 'x'), (2, 1, 7, 'USD', 'x')
    ) t(visit, day, price, currency, feed);";

const ROWS: &str = "visit,age,codes\n1,30,p q\n2,30,r\n3,50,p\n";

fn project(fit: Option<&str>, rows: Option<&str>) -> Project {
    let project = Project::new().with_static("s.sql", STATICS);
    let [fit, rows] = [("train.csv", fit), ("rows.csv", rows)]
        .map(|(name, text)| text.map(|text| project.write(name, text)));
    project.with(|options| (options.fit, options.rows, options.widen) = (fit, rows, true))
}

fn outcome(project: &Project, sql: &str) -> Result<Shape> {
    let built = project.prepare(sql)?;
    Ok(on_big_stack(|| compile(&built.db, &built.prepared, &project.options))?.shape)
}

#[track_caller]
fn refuses(project: &Project, cases: &[(&str, &str)]) {
    for (words, sql) in cases {
        let error = outcome(project, sql).expect_err(sql);
        assert!(error.message().contains(words), "{sql}\n{error}");
    }
}

#[track_caller]
fn serves(project: &Project, queries: &[&str]) {
    for sql in queries {
        outcome(project, sql).unwrap_or_else(|error| panic!("{sql}\n{error}"));
        let built = project.built(sql);
        assert_eq!(built.served(), built.answer(sql), "{sql}");
    }
}

#[test]
fn nothing_is_frozen_by_a_key_that_never_repeats() {
    let project = project(Some(ROWS), Some(ROWS));
    let by_visit = [
        "WITH w AS (SELECT visit, max(pulse) AS m FROM __THIS__ JOIN readings USING (visit) GROUP BY ALL) \
         SELECT m FROM __THIS__ LEFT JOIN w USING (visit)",
        "WITH w AS (SELECT visit AS v, count(*) AS n FROM __THIS__ GROUP BY 1) SELECT n FROM __THIS__, w WHERE v = visit",
        "SELECT pulse - avg(pulse) OVER (PARTITION BY visit) FROM __THIS__ JOIN readings USING (visit)",
        "SELECT avg(age) OVER (PARTITION BY age, visit) FROM __THIS__",
        "SELECT avg(age) OVER (PARTITION BY visit::VARCHAR || 'x') FROM __THIS__ WHERE age > 1",
        "SELECT (SELECT sum(u.age) FROM __THIS__ u WHERE u.visit = t.visit) FROM __THIS__ t",
        "FROM __THIS__ WHERE visit IN (SELECT visit FROM __THIS__ JOIN readings USING (visit) WHERE pulse > 75)",
        "WITH r AS (SELECT visit, rank() OVER (ORDER BY age) AS n FROM __THIS__) FROM __THIS__ JOIN r USING (visit)",
        "WITH f AS (SELECT DISTINCT visit, ward FROM __THIS__ JOIN wards USING (visit)) FROM __THIS__ JOIN f USING (visit)",
    ];
    refuses(&project, &by_visit.map(|sql| ("`visit`, which never repeats", sql)));
    serves(
        &project,
        &[
            "SELECT (SELECT max(pulse) FROM readings s WHERE s.visit = t.visit) FROM __THIS__ t",
            "SELECT avg(age) OVER (PARTITION BY ward) FROM __THIS__ JOIN wards USING (visit)",
            "SELECT avg(visit) OVER (PARTITION BY visit // 2) FROM __THIS__",
            "SELECT (SELECT avg(n) FROM (SELECT count(*) AS n FROM __THIS__ JOIN readings USING (visit) GROUP BY visit)) FROM __THIS__",
        ],
    );
}

#[test]
fn a_group_may_not_span_requests() {
    let by_age = "SELECT age, sum(pulse) FROM __THIS__ JOIN readings USING (visit) GROUP BY age";
    refuses(
        &project(Some(ROWS), None),
        &[("in the training rows, several have `age` = 30", by_age)],
    );
    let project = project(None, Some(ROWS));
    refuses(&project, &[("rows.csv, several have `age` = 30", by_age)]);
    serves(
        &project,
        &[
            "SELECT age, sum(pulse) FROM __THIS__ JOIN readings USING (visit) GROUP BY age, visit",
            "SELECT age, code, count(*) FROM __THIS__, unnest(split(codes, ' ')) u(code) GROUP BY ALL",
            "SELECT age, sum(pulse) FROM __THIS__ JOIN readings USING (visit) WHERE pulse <> 70 GROUP BY age",
        ],
    );
}

#[test]
fn rows_may_tie_in_an_asof_join_only_if_it_does_not_matter() {
    let project = project(None, Some(ROWS));
    let join = "ASOF LEFT JOIN prices p ON p.visit = t.visit AND t.visit + 1 >= p.day";
    let tied =
        "rows of `prices` tie in this ASOF JOIN at (visit, day) = (1, 1), and differ in `price`";
    refuses(
        &project,
        &[
            (tied, &format!("SELECT currency, price FROM __THIS__ t {join}")),
            ("differ in `price`", &format!("SELECT age FROM __THIS__ t {join} WHERE price > age")),
            ("differ in `currency`", "SELECT currency FROM __THIS__ ASOF JOIN prices ON age < day"),
            (
                "rows of `p` tie",
                &format!(
                    "FROM __THIS__ JOIN (SELECT t.visit, price FROM wards t {join}) USING (visit)"
                ),
            ),
        ],
    );
    let settled =
        "(FROM prices QUALIFY row_number() OVER (PARTITION BY visit, day ORDER BY price DESC) = 1)";
    serves(
        &project,
        &[
            &format!("SELECT currency, day FROM __THIS__ t {join}"),
            &format!("SELECT price FROM __THIS__ t {}", join.replace("prices", settled)),
            &format!(
                "SELECT price FROM __THIS__ t {}",
                join.replace("prices", "(FROM prices WHERE feed = 'x')")
            ),
            &format!(
                "FROM __THIS__ JOIN (SELECT t.visit, currency FROM wards t {join}) USING (visit)"
            ),
        ],
    );
}

#[test]
fn no_advice_freezes_a_share_or_a_moving_window() {
    let project = project(None, Some(ROWS));
    for sql in [
        "SELECT exp(age) / sum(exp(age)) OVER (PARTITION BY codes) FROM __THIS__",
        "SELECT e / total FROM (SELECT exp(age - max(age) OVER ()) AS e, sum(exp(age)) OVER () AS total FROM __THIS__)",
        "SELECT age / nullif(sum(age) OVER (), 0) FROM __THIS__",
        "SELECT count(*) OVER (PARTITION BY codes ORDER BY visit RANGE 5 PRECEDING) FROM __THIS__",
        "SELECT lag(age) OVER (ORDER BY visit) FROM __THIS__",
    ] {
        let error = outcome(&project, sql).unwrap_err();
        let advice = error.advice().join("\n");
        let option = if sql.contains("ORDER BY") { "`stream`" } else { "`group`" };
        assert!(
            advice.contains(option) && !advice.contains("fit") && !advice.contains("ASOF"),
            "{error}"
        );
    }
}

#[test]
fn the_signature_does_not_tell_whether_a_static_part_could_be_run() {
    let signature = |sql: &str, value: &str| {
        let built = project(None, Some(ROWS)).built(&sql.replace("VALUE", value));
        assert_eq!(built.prepared.twin.is_some(), value == "ward");
        let compiled = on_big_stack(|| compile(&built.db, &built.prepared, &Options::default()));
        compiled.map(|compiled| (compiled.shape, compiled.program.outputs.clone()))
    };
    let total = "SELECT age, one FROM (SELECT 1 AS one, max(VALUE::INT) FROM wards), __THIS__";
    assert_eq!(signature(total, "visit").unwrap(), signature(total, "ward").unwrap());
    let grouped = "SELECT n FROM __THIS__ LEFT JOIN \
        (SELECT visit, count(*) AS n, max(VALUE::INT) FROM wards GROUP BY visit) USING (visit)";
    assert_eq!(signature(grouped, "visit").unwrap().0, Shape::Map);
    let error = signature(grouped, "ward").unwrap_err().to_string();
    assert!(error.contains("Could not convert string"), "{error}");
}
