//! The request's columns, when no option gives them.

use super::Project;

const STATICS: &str =
    "CREATE TABLE stats (seg VARCHAR, id SMALLINT, mean DOUBLE, n BIGINT, day DATE)";

#[test]
fn columns_and_types_follow_the_rules() {
    let project = Project::new().with_static("s.sql", STATICS);
    for (expected, sql) in [
        ("age DOUBLE, seg VARCHAR", "SELECT age / mean AS z FROM __THIS__ JOIN stats USING (seg)"),
        ("x DOUBLE, id SMALLINT", "SELECT (x - mean) * 2 FROM stats JOIN __THIS__ USING (id)"),
        ("age INTEGER", "SELECT age::INT AS age, age / 2 FROM __THIS__ WHERE age > 1"),
        (
            "id SMALLINT, d DATE",
            "FROM __THIS__ t JOIN stats s ON s.id = t.id AND d > day AND d < '2020-01-01'",
        ),
        (
            "a VARCHAR, b VARCHAR, c VARCHAR",
            "SELECT a IN ('x'), CASE b WHEN 'y' THEN 1 END, c LIKE 'z%' FROM __THIS__",
        ),
        ("x DOUBLE", "SELECT x / 2 AS half, half + 1 FROM __THIS__ WHERE half > 0"),
        (
            "x DOUBLE, g VARCHAR",
            "WITH r AS (SELECT x AS y, * FROM __THIS__), m AS (SELECT seg, avg(n) AS a FROM stats GROUP BY 1) \
                                 SELECT y * a FROM r JOIN m ON g = m.seg",
        ),
        (
            "k SMALLINT, j BIGINT",
            "SELECT k IN (SELECT id FROM stats), EXISTS (FROM stats WHERE n = j) FROM __THIS__",
        ),
        (
            "l FLOAT[]",
            "SELECT list_transform(l::FLOAT[], lambda v: v / 2), [w for w in l] FROM __THIS__",
        ),
        ("a b DECIMAL(9,2)", "SELECT CAST(\"a b\" AS DECIMAL(9, 2)), \"A B\" FROM __THIS__"),
    ] {
        let prepared = project.built(sql).prepared;
        let inputs: Vec<_> =
            prepared.inputs.iter().map(|c| format!("{} {}", c.name, c.ty)).collect();
        assert_eq!(inputs.join(", "), expected, "{sql}");
        assert!(prepared.inputs.iter().all(|c| c.nullable && prepared.inferred.contains(&c.name)));
    }
}

#[test]
fn the_first_option_that_gives_columns_wins() {
    let mut project = Project::new().with_static("s.sql", "CREATE TABLE req (x SMALLINT NOT NULL)");
    project.write("train.csv", "x\n1.0\n");
    project.write("rows.csv", "x\n1\n");
    let mut check = |expected: (&str, bool), change: fn(&mut specgen_ir::options::Options)| {
        change(&mut project.options);
        let input = project.built("SELECT x::FLOAT FROM __THIS__").prepared.inputs.remove(0);
        assert_eq!((&*input.ty.to_string(), input.nullable), expected);
    };
    check(("FLOAT", true), |_| {});
    check(("BIGINT", true), |options| options.rows = Some("rows.csv".into()));
    check(("DOUBLE", true), |options| options.fit = Some("train.csv".into()));
    check(("SMALLINT", false), |options| options.this = Some("req".into()));
    check(("VARCHAR", true), |options| options.input = Some("X text".into()));
}
