//! Statistics are frozen from the training rows.

use specgen::Shape;
use specgen_duck::front::fitted::{self, Pruning};
use specgen_duck::statics;

use super::Project;

const TRAINING: &str = "id,g,x,tags\n1,a,1.5,p q\n2,a,2.5,q\n3,b,8,p\n4,,4,q r\n5,,,r\n6,b,16,p\n";

const MACROS: &str = "
    CREATE MACRO centred(v, k) AS v - avg(v) OVER (PARTITION BY k);
    CREATE MACRO scaled(x, g) AS centred(x, g) / max(x) OVER ();";

fn project() -> Project {
    let project = Project::new()
        .with_static("dim.csv", "g,zone\na,n\nb,n\n")
        .with_static("macros.sql", MACROS);
    project.write("train.csv", TRAINING);
    project.with(|options| {
        (options.fit, options.rows) = (Some("train.csv".into()), Some("train.csv".into()))
    })
}

/// Each training row, served alone, must get what the query gives it among all of them. So must
/// it from the file of what was frozen.
#[track_caller]
fn check(cases: &[(&str, &str)]) {
    check_in(project, cases);
}

#[track_caller]
fn check_in(project: fn() -> Project, cases: &[(&str, &str)]) {
    let from_file = project();
    let file = from_file.folder.path().join("q.fitted");
    let from_file = from_file.with(|options| options.fit = Some(file.clone()));
    let project = project().with(|options| options.also_read = statics::with_logs(&file));
    for (frozen, sql) in cases {
        let built = project.built(sql);
        assert_eq!(built.frozen(), *frozen, "{sql}\n{}", built.prepared.residual);
        assert!(built.prepared.frozen.iter().all(|part| part.is_fitted), "{sql}");
        let names =
            |sql| built.db.describe(sql).unwrap().into_iter().map(|c| c.name).collect::<Vec<_>>();
        assert_eq!(built.prepared.names, names(sql));
        assert_eq!(names(&built.prepared.reference), names(sql));
        assert_eq!(built.served(), built.answer(sql), "{sql}");

        fitted::write(&built.db, &built.prepared, &project.options, Pruning::Needed, &file)
            .unwrap();
        let again = from_file.built(sql);
        assert_eq!(again.served(), built.answer(sql), "{sql}");
        assert_eq!((again.frozen(), again.prepared.names), (built.frozen(), built.prepared.names));
        std::fs::remove_file(&file).unwrap();
    }
}

#[test]
fn windows_are_frozen() {
    check(&[
        (
            "by_g:3 overall:1",
            "SELECT (x - avg(x) OVER (PARTITION BY g)) / stddev(x) OVER (), count(*) OVER (PARTITION BY g) FROM __THIS__",
        ),
        (
            "by_id_g:4",
            "SELECT count(DISTINCT x) FILTER (x > 2) OVER w, median(x) OVER w FROM __THIS__ WINDOW w AS (PARTITION BY id // 3, upper(g) = 'A')",
        ),
        (
            "by_zone:1",
            "SELECT id, sum(x) OVER (PARTITION BY zone) FROM __THIS__ JOIN dim USING (g) WHERE x > 2",
        ),
        (
            "overall:1",
            "SELECT first_value(x) OVER (ORDER BY id DESC ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING) FROM __THIS__",
        ),
        (
            "overall:1 by_g:3",
            "WITH c AS (SELECT *, x - max(x) OVER () AS d FROM __THIS__) SELECT d / min(d) OVER (PARTITION BY g) FROM c",
        ),
        (
            "by_h:3",
            "SELECT x * 2 AS y, lower(g) AS h, avg(y) OVER (PARTITION BY h) AS m, y - m AS d, d * d, m FROM __THIS__",
        ),
        (
            "overall:1",
            "SELECT max(x) OVER () AS id, id + 1, * REPLACE (x - min(x) OVER () AS x) FROM __THIS__",
        ),
        ("overall:1", "SELECT COLUMNS('id|x') / max(COLUMNS('id|x')) OVER () FROM __THIS__"),
        (
            "by_g:3",
            "SELECT id, avg(x) OVER (PARTITION BY g) AS m FROM __THIS__ WHERE id > 1 QUALIFY x >= m AND id < 6",
        ),
        (
            "by_g:3",
            "SELECT first_value(x) OVER w, nth_value(x, 2) OVER (w ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING) \
             FROM __THIS__ WINDOW w AS (PARTITION BY g ORDER BY id DESC)",
        ),
        (
            "subquery:1 by_x:3",
            "SELECT max(id) OVER (PARTITION BY x > (SELECT median(x) FROM __THIS__)) FROM __THIS__",
        ),
    ]);
}

#[test]
fn the_joined_partitions_change_nothing_else() {
    check(&[
        (
            "by_g:3",
            "SELECT *, avg(x) OVER (PARTITION BY t.g) FROM __THIS__ t, dim WHERE zone = 'n'",
        ),
        (
            "by_g:3",
            "SELECT * EXCLUDE (tags) RENAME (x AS y, id AS n), avg(x) OVER (PARTITION BY g) FROM __THIS__",
        ),
        (
            "by_g:3",
            "SELECT COLUMNS('x|g'), COLUMNS(lambda c: c LIKE '%x'), max(x) OVER (PARTITION BY g) FROM __THIS__",
        ),
        (
            "overall:1",
            r#"SELECT COLUMNS('(x)') AS "was_\1", [*COLUMNS('x')], max(x) OVER () FROM __THIS__"#,
        ),
        (
            "overall:1",
            "SELECT t, max(x) OVER () FROM __THIS__ t WHERE COLUMNS(*) IS NOT NULL AND COLUMNS(*) = COLUMNS(*)",
        ),
        (
            "by_x:2",
            "SELECT max(id) OVER (PARTITION BY (x * 10)::TINYINT // 30) FROM __THIS__ WHERE x < 5",
        ),
        (
            "by_h:2",
            "SELECT x * 10 AS y, y::TINYINT // 30 AS h, max(id) OVER (PARTITION BY h) FROM __THIS__ WHERE y < 50",
        ),
        (
            "by_key:2",
            "SELECT max(id) OVER (PARTITION BY (SELECT zone FROM dim WHERE dim.g = t.g)) FROM __THIS__ t",
        ),
    ]);
}

#[test]
fn a_plan_has_one_join_for_all_the_windows_of_a_partition() {
    let scores =
        (0..200).map(|n| format!("(x + {n} - avg(x + {n}) OVER w) / max(x + {n}) OVER ()"));
    let scores = scores.collect::<Vec<_>>().join(", ");
    let sql = format!("SELECT {scores} FROM __THIS__ WINDOW w AS (PARTITION BY g)");
    check(&[("by_g:3 overall:1", &sql)]);
    let plan = project().built(&sql).prepared.plan;
    assert_eq!(plan.operator_names().filter(|name| name.ends_with("_JOIN")).count(), 2);
}

/// Were each row's frame added up anew, this would pass the limit of time for a part.
#[test]
fn windows_over_many_rows_are_frozen() {
    let rows: String = (0..200_000).map(|n| format!("{},{}\n", n % 2, n % 1000)).collect();
    let project = Project::new()
        .with_static(
            "s.sql",
            "CREATE TABLE s AS SELECT sum(n) OVER () AS total FROM range(200000) t(n)",
        )
        .with(|options| options.fit = Some("train.csv".into()));
    project.write("train.csv", format!("g,x\n{rows}"));
    let built = project.built(
        "SELECT avg(x) OVER (), median(x) OVER (PARTITION BY g), (SELECT max(total) FROM s) FROM __THIS__",
    );
    built.db.execute("INSERT INTO __THIS__ VALUES (1, 0)").unwrap();
    let expected = "VALUES (499.5::DOUBLE, 500::DOUBLE, 19999900000::HUGEINT)";
    assert_eq!(built.served(), built.answer(expected));
}

#[test]
fn windows_in_macros_are_frozen() {
    check(&[
        ("by_g:3", "SELECT centred(x, g), centred(k := g, v := id) AS other FROM __THIS__"),
        ("by_g:3 overall:1", "SELECT scaled(x * 2, g) + 1 FROM __THIS__"),
    ]);
}

#[test]
fn subqueries_and_grouped_tables_are_frozen() {
    check(&[
        ("subquery:1", "SELECT x - (SELECT geomean(x) FROM __THIS__) FROM __THIS__"),
        ("s:1", "FROM __THIS__, (SELECT geomean(x) FROM __THIS__) s"),
        (
            "m:3",
            "WITH m AS (SELECT g, avg(x) AS a FROM __THIS__ GROUP BY g) SELECT x - a FROM __THIS__ LEFT JOIN m USING (g)",
        ),
        (
            "subquery:3",
            "SELECT g IN (SELECT g FROM __THIS__ GROUP BY g HAVING count(*) > 1) FROM __THIS__",
        ),
        (
            "codes:3",
            "FROM __THIS__ JOIN (SELECT g, rank() OVER (ORDER BY g) FROM (SELECT DISTINCT g FROM __THIS__)) codes USING (g)",
        ),
        (
            "top:1",
            "WITH top AS (SELECT x AS most FROM __THIS__ ORDER BY x DESC LIMIT 1) FROM __THIS__, top",
        ),
        (
            "latest:3",
            "WITH latest AS (SELECT g, x AS last_x FROM __THIS__ QUALIFY row_number() OVER (PARTITION BY g ORDER BY id DESC) = 1) \
             FROM __THIS__ LEFT JOIN latest USING (g)",
        ),
        (
            "__THIS__:6",
            "FROM __THIS__ t LEFT JOIN LATERAL (SELECT u.x FROM __THIS__ u WHERE u.g = t.g ORDER BY u.id LIMIT 1) s(first) ON true",
        ),
        (
            "v:3",
            "WITH v AS (SELECT tag, count(*) AS n FROM (SELECT unnest(split(tags, ' ')) AS tag FROM __THIS__) GROUP BY tag) \
             SELECT (SELECT sum(n) FROM v WHERE contains(tags, tag)) FROM __THIS__",
        ),
        ("__THIS__:6", "SELECT (SELECT count(*) FROM __THIS__ u WHERE u.x <= t.x) FROM __THIS__ t"),
        (
            "overall:1 m:3",
            "WITH c AS (SELECT g, x - min(x) OVER () AS d FROM __THIS__), m AS (SELECT g, max(d) FROM c GROUP BY g) FROM c JOIN m USING (g)",
        ),
        (
            "v:3",
            "WITH w AS (SELECT id, unnest(split(tags, ' ')) AS tag FROM __THIS__), v AS (SELECT tag, count(*) AS n FROM w GROUP BY tag) \
                 SELECT id, sum(n) FROM w JOIN v USING (tag) GROUP BY id",
        ),
    ]);
}

#[test]
fn an_unseen_partition_is_null_and_a_label_need_not_be_an_input() {
    let project =
        project().with(|options| (options.input, options.rows) = (Some("g VARCHAR".into()), None));
    let built = project.built(
        "SELECT g, avg(x) OVER (PARTITION BY g), count(*) OVER (PARTITION BY g) FROM __THIS__",
    );
    built.db.execute("INSERT INTO __THIS__ VALUES ('b'), ('new'), (NULL)").unwrap();
    let expected = "VALUES ('b', 12::DOUBLE, 2::BIGINT), ('new', NULL, NULL), (NULL, 4, 2)";
    assert_eq!(built.answer(&built.prepared.reference), built.answer(expected));
    assert_eq!(built.served(), built.answer(expected));
}

#[test]
fn fitting_does_not_change_the_shape() {
    let sql = "SELECT avg(x) OVER (PARTITION BY g), min(x) OVER (), (SELECT max(x) FROM __THIS__) FROM __THIS__";
    assert_eq!(project().built(sql).compiled(false).shape, Shape::Map);
    assert_eq!(
        project().built(&format!("{sql} WHERE id > 2")).compiled(false).shape,
        Shape::Filter
    );
}

#[test]
fn what_goes_by_the_key_is_not_frozen() {
    let project = project().with(|options| options.key = Some("id".into()));
    let events = "WITH e AS (SELECT id, unnest(string_split(tags, ' ')) AS tag FROM __THIS__)";
    let lateral = "LATERAL (SELECT count(*) AS n FROM e WHERE e.id = t.id)";
    let nested = "(SELECT count(*) FROM e WHERE e.id = t.id \
                  AND EXISTS (FROM e AS f WHERE f.id = t.id AND f.tag > e.tag))";
    for (frozen, rest) in [
        ("", format!("n, {nested} FROM __THIS__ AS t, {lateral}")),
        ("overall:1", format!("n, x - max(x) OVER () FROM __THIS__ AS t, {lateral}")),
        ("overall:1", format!("{nested} FROM (SELECT id, max(x) OVER () FROM __THIS__) AS t")),
        (
            "by_tag:3",
            "count(*) OVER (PARTITION BY id), count(*) OVER (PARTITION BY tag) FROM e".into(),
        ),
    ] {
        let sql = format!("{events} SELECT {rest}");
        let built = project.built(&sql);
        assert_eq!(built.frozen(), frozen, "{sql}");
        assert_eq!(built.served(), built.answer(&sql), "{sql}");
    }
}

#[test]
fn a_statistic_of_all_the_requests_own_groups_is_frozen() {
    check_in(
        || project().with(|options| options.key = Some("id".into())),
        &[
            (
                "overall:1",
                "SELECT id, sum(i) - avg(sum(i)) OVER () FROM __THIS__, range(id) r(i) GROUP BY 1",
            ),
            (
                "overall:1 overall:1",
                "SELECT id, i % 2, count(*) / sum(count(*)) OVER (), max(min(x)) OVER () AS most \
                 FROM __THIS__, range(id) r(i) GROUP BY 1, 2 HAVING max(i) > 1",
            ),
        ],
    );
}
