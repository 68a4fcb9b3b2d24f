//! Each largest static part becomes a table, and the answer stays the same.

use specgen_duck::decode::Use;

use super::Project;

const STATICS: &str = "
    CREATE TABLE req AS FROM (VALUES (1, 'a'), (2, 'b'), (3, NULL), (NULL, 'A')) AS t(k, s);
    CREATE TABLE h AS FROM (VALUES (1, 10, 'a'), (1, 30, 'b'), (2, 5, 'a')) AS t(k, v, tag);
    CREATE VIEW sums AS SELECT k, sum(v) AS total FROM h GROUP BY k;
    CREATE VIEW doubled AS SELECT k * 2 AS k2 FROM req;
    CREATE MACRO top(n) AS TABLE FROM h ORDER BY v DESC LIMIT n;
    CREATE MACRO today() AS DATE '2024-02-29';";

fn project() -> Project {
    Project::new().with_static("s.sql", STATICS).with(|options| options.this = Some("req".into()))
}

#[track_caller]
fn check(cases: &[(&str, &str)]) {
    let project = project();
    for (frozen, sql) in cases {
        let built = project.built(sql);
        assert_eq!(built.frozen(), *frozen, "{sql}\n{}", built.prepared.residual);
        assert_eq!(built.served(), built.answer(sql), "{sql}");
    }
}

#[test]
fn tables_in_from_are_frozen() {
    check(&[
        ("", "FROM req JOIN h USING (k)"),
        ("sums:2", "FROM req JOIN sums AS s(k, t) USING (k) JOIN sums USING (k)"),
        ("m:2", "FROM req JOIN (SELECT k, median(v), NULL, NULL FROM h GROUP BY k) m USING (k)"),
        ("v:2 subquery:1", "FROM req, (VALUES (1), (2)) v(x), (SELECT 'a' COLLATE nocase = 'A')"),
        ("r:3 top:1", "FROM req JOIN range(3) WITH ORDINALITY r(k, n) USING (k), top(1)"),
        ("p:2", "FROM req JOIN (h PIVOT (sum(v) FOR tag IN ('a', 'b')) p) USING (k)"),
        ("subquery:6", "FROM req, (UNPIVOT h ON k, v)"),
        ("h:2", "FROM req, h TABLESAMPLE reservoir(2 ROWS) REPEATABLE (1)"),
        (
            "a:2",
            "FROM req, (FROM h ASOF LEFT JOIN sums USING (k) QUALIFY rank() OVER (ORDER BY v ** 2) < 3) a",
        ),
        (
            "u:4",
            "FROM req, (SELECT k FROM h UNION ALL BY NAME SELECT 1 AS z ORDER BY ALL LIMIT 100%) u",
        ),
        (
            "g:4",
            "FROM req, (SELECT k, grouping(k), list(v ORDER BY v) FROM h GROUP BY GROUPING SETS (k, (), ())) g",
        ),
    ]);
}

#[test]
fn subqueries_in_expressions_are_frozen() {
    check(&[
        ("", "SELECT k IN (SELECT k FROM h) FROM req"),
        ("mean:1", "SELECT (SELECT avg(v) FROM h) AS mean, k / (SELECT avg(v) FROM h) FROM req"),
        (
            "subquery:2 subquery:1",
            "SELECT k > ALL (SELECT DISTINCT k FROM h), EXISTS (FROM h) FROM req",
        ),
        ("subquery:1 subquery:1", "SELECT (SELECT min(k) FROM h) IN (SELECT 1), k FROM req"),
        ("subquery:1", "SELECT array(SELECT v FROM h ORDER BY v DESC)[k], today() FROM req"),
    ]);
}

#[test]
fn what_duckdb_prints_in_another_form_is_frozen_all_the_same() {
    let parts = [
        "SELECT * REPLACE (v + 1 AS v, upper(tag) AS tag, k AS k) FROM h",
        "SELECT * EXCLUDE (h.v, g.v, g.k, tag) FROM h JOIN h g USING (tag) LIMIT 3",
        "SELECT * RENAME (v AS a, h.tag AS b, k AS c) FROM h ORDER BY 1",
        "SELECT [x FOR x IN [k, v] IF x > 1] FROM h",
        "SELECT first(v RESPECT NULLS) OVER (ORDER BY v) FROM h",
        "SELECT k, sum(v) FROM h WHERE k = 1 GROUP BY ROLLUP (tag), k",
        "((SELECT k FROM h ORDER BY v LIMIT 5) ORDER BY k DESC LIMIT 4) LIMIT 3",
    ];
    for part in parts {
        check(&[("p:3", &format!("FROM req, ({part}) p"))]);
    }
}

#[test]
fn ctes_keep_their_scopes() {
    check(&[
        (
            "b:1",
            "WITH a AS (FROM h WHERE k = 1), b(m) AS (SELECT max(v) FROM a) FROM req, b, b c(n)",
        ),
        (
            "subquery:1 h:2",
            "WITH h AS (FROM h WHERE k = 1) SELECT *, (WITH h AS (FROM h LIMIT 1) SELECT v FROM h) FROM req, h",
        ),
        (
            "r:3",
            "WITH RECURSIVE r(k) AS (SELECT 1 UNION ALL SELECT k + 1 FROM r WHERE k < 3) FROM req JOIN r USING (k)",
        ),
        ("req:1", "WITH t AS (FROM req), req AS (SELECT 7 AS z) FROM t, req"),
        ("", "WITH unused AS (FROM req LIMIT 1) FROM __THIS__"),
    ]);
}

#[test]
fn parts_that_depend_on_the_request_stay() {
    check(&[
        ("sums:2", "SELECT (SELECT total FROM sums WHERE sums.k = req.k) FROM req"),
        (
            "subquery:1",
            "FROM req, LATERAL (FROM h WHERE h.k = req.k AND v > (SELECT min(v) FROM h))",
        ),
        ("", "FROM req, LATERAL (FROM h WHERE h.k = req.k ORDER BY v DESC LIMIT 1)"),
        ("", "FROM req, range(k), unnest([s])"),
        ("", "FROM (FROM doubled)"),
        ("", "FROM query_table('req')"),
    ]);
}

#[test]
fn a_frozen_table_keeps_its_order() {
    let built = project().built("FROM req, (SELECT v FROM h ORDER BY v DESC)");
    let frozen = built.db.query(&format!("FROM {}", built.prepared.frozen[0].table)).unwrap();
    assert_eq!(frozen.values[0].iter().flat_map(|v| v.as_int()).collect::<Vec<_>>(), [30, 10, 5]);
}

#[test]
fn a_part_that_fails_is_left_and_blamed() {
    let built = project().built("FROM req, (SELECT tag::INT FROM (SELECT DISTINCT tag FROM h) t)");
    assert_eq!(built.frozen(), "t:2");
    let error = built.prepared.explain_refusal(specgen::Error::refused("no")).to_string();
    assert!(error.contains("Could not convert string"), "{error}");
}

#[test]
fn positions_of_the_plan_are_found_in_the_text() {
    for tail in ["", ", (SELECT max(v) FROM h)"] {
        let sql =
            format!("\u{feff}-- \u{a0}é\r\nSELECT\u{3000}'\u{a0}',   upper( s ) FROM req{tail};");
        let prepared = project().built(&sql).prepared;
        let bound = prepared.plan.uses().find_map(|used| match used {
            Use::Call { name: "upper", span, .. } => span,
            _ => None,
        });
        let span = bound.and_then(|span| prepared.locate(span.start, span.len()));
        assert_eq!(&sql[span.unwrap()], "upper( s )");
    }
}

#[test]
fn long_chains_and_deep_nests_are_staged() {
    let chain: String =
        (1..200).map(|n| format!(", c{n} AS (SELECT v + 1 AS v FROM c{})", n - 1)).collect();
    let nest = format!("{}h{}", "(FROM ".repeat(200), ")".repeat(200));
    let sql = format!("WITH c0 AS (FROM h){chain} FROM req, c199, {nest}");
    assert_eq!(project().built(&sql).frozen(), "c199:3 subquery:3");
}
