//! What each mistake is told.

use specgen_duck::compile::on_big_stack;
use specgen_ir::options::Options;
use specgen_tests::mutate;
use specgen_tests::run::Backend;

use super::Project;

const STATICS: &str = "
    CREATE TABLE stats (seg VARCHAR, id INTEGER, mean_age DOUBLE);
    CREATE VIEW recent AS FROM stats WHERE id > year(current_date);
    CREATE MACRO noisy(x) AS x + random();";

fn project() -> Project {
    Project::new().with_static("s.sql", STATICS)
}

fn declared() -> Project {
    project()
        .with(|options| options.input = Some("age INTEGER, seg VARCHAR, tags VARCHAR[]".into()))
}

fn errors(project: &Project, queries: &[&str]) -> String {
    queries.iter().map(|sql| project.error(sql)).collect::<Vec<_>>().join("\n\n")
}

#[test]
fn mistakes() {
    let shown = errors(
        &declared(),
        &[
            "SELECT age,\nFROM __THIS__ WHER age > 1",
            "SELECT age FROM __THIS__ WHERE\n",
            "SELECT 'é',\u{a0}agee FROM __THIS__",
            "SELECT uper(seg) FROM __THIS__",
            "FROM __THIS__ JOIN stat USING (seg)",
            "FROM requests",
            "FROM __THIS__, read_csv('other.csv')",
            "FROM __THIS__, 'other.parquet'",
            "FROM stats",
            "-- nothing",
            "FROM __THIS__; FROM stats",
            "DROP TABLE stats",
            "WITH gone AS (DELETE FROM stats RETURNING *) FROM __THIS__",
            "SELECT age + $1 FROM __THIS__",
        ],
    );
    insta::assert_snapshot!(shown);
}

#[test]
fn clauses_across_requests() {
    let shown = errors(
        &declared(),
        &[
            "FROM (FROM stats LIMIT 1), __THIS__ LIMIT 3",
            "FROM __THIS__ OFFSET 1",
            "WITH r AS (SELECT DISTINCT ON (seg) age FROM __THIS__) FROM r",
            "FROM __THIS__ QUALIFY row_number() OVER () = 1",
            "FROM __THIS__ USING SAMPLE 2 (reservoir, 1)",
            "FROM __THIS__ TABLESAMPLE 50% (bernoulli, 1)",
            "SELECT age - avg(age) OVER () FROM __THIS__",
            "SELECT lag(age) OVER () FROM __THIS__",
            "SELECT count(*) FROM __THIS__",
            "SELECT age - (SELECT avg(age) FROM __THIS__) FROM __THIS__",
            "FROM __THIS__ JOIN (SELECT seg, max(age) FROM __THIS__ GROUP BY seg) USING (seg)",
            "SELECT seg FROM __THIS__ EXCEPT SELECT seg FROM stats",
            "SELECT seg FROM __THIS__ UNION ALL SELECT seg FROM stats",
        ],
    );
    insta::assert_snapshot!(shown);
}

#[test]
fn clauses_that_miss_the_key() {
    let input = |options: &mut Options| {
        options.input = Some("id INTEGER, shop INTEGER, till INTEGER, age INTEGER".into());
    };
    let keyed = errors(
        &project().with(input).with(|options| options.key = Some("id".into())),
        &[
            "SELECT rank() OVER (PARTITION BY s.id) FROM __THIS__ t LEFT JOIN stats s ON s.id = t.id",
            "SELECT id, sum(age) FROM __THIS__ GROUP BY ROLLUP (id)",
            "SELECT shop, sum(age) FROM __THIS__ GROUP BY ALL",
            "SELECT ntile(5) OVER (ORDER BY age) FROM __THIS__",
            "FROM __THIS__ a JOIN __THIS__ b ON a.shop = b.shop AND a.age < b.age",
            "FROM __THIS__ a JOIN __THIS__ b USING (shop, till)",
            "SELECT id FROM __THIS__ UNION SELECT id FROM stats",
        ],
    );
    let grouped = errors(
        &project().with(input).with(|options| options.group = Some("shop, till".into())),
        &[
            "SELECT sum(age) OVER (PARTITION BY shop) FROM __THIS__",
            "SELECT sum(age) OVER (PARTITION BY id) FROM __THIS__",
        ],
    );
    insta::assert_snapshot!(format!("{keyed}\n\n{grouped}"));
}

#[test]
fn volatile_functions() {
    let shown = errors(
        &declared(),
        &[
            "SELECT age + random() FROM __THIS__",
            "FROM __THIS__, range((random() * 9)::INT)",
            "SELECT year(current_date) - age FROM __THIS__",
            "SELECT age(seg::TIMESTAMP) FROM __THIS__",
            "SELECT noisy(age) FROM __THIS__",
            "FROM __THIS__ JOIN recent USING (seg)",
            "FROM __THIS__, (FROM stats USING SAMPLE 1)",
            "FROM __THIS__, duckdb_tables()",
        ],
    );
    insta::assert_snapshot!(shown);
}

#[test]
fn inference() {
    let shown = errors(
        &project(),
        &[
            "SELECT age / 2, \"unit price\" + 1 FROM __THIS__ JOIN stats USING (seg)",
            "SELECT age / 2, mean_agee FROM __THIS__ JOIN stats USING (seg)",
            "SELECT x::INT, x::DATE FROM __THIS__",
            "FROM __THIS__",
        ],
    );
    insta::assert_snapshot!(shown);
}

#[test]
fn column_lists() {
    let lists = [
        "age",
        "age INTEGR",
        "a INT, A INT",
        "a INT DEFAULT 1",
        "a INT); DROP TABLE stats; --",
        "",
    ];
    let error = |list: &str| {
        project().with(|options| options.input = Some(list.into())).error("FROM __THIS__")
    };
    insta::assert_snapshot!(lists.map(error).join("\n\n"));
}

#[test]
fn fitting() {
    let project = declared().with(|options| options.fit = Some("train.csv".into()));
    project.write("train.csv", "age,seg,tags\n1,a,\"[p, q]\"\n");
    let shown = errors(
        &project,
        &[
            "SELECT sum(age) OVER (ORDER BY seg) FROM __THIS__",
            "SELECT avg(age) OVER (), rank() OVER (ORDER BY age) FROM __THIS__",
            "SELECT avg(age) FROM __THIS__",
            "SELECT avg(seg::INT) OVER () FROM __THIS__",
            "SELECT count(*) OVER (PARTITION BY age) FROM (SELECT age, unnest(tags) FROM __THIS__)",
        ],
    );
    insta::assert_snapshot!(shown);
}

#[test]
fn limits() {
    let project = declared();
    for (limit, sql) in [
        ("8 MiB", " ".repeat(9 << 20)),
        ("1000000 tokens", ",".repeat(1_000_001)),
        ("1000 levels", format!("SELECT {}", "(".repeat(5000))),
        ("1000 levels", format!("SELECT {}", "CASE WHEN ".repeat(5000))),
        ("NUL", "SELECT 1\0".to_owned()),
    ] {
        let error = project.error(&sql);
        assert!(error.contains(limit) && error.len() < 1000, "{error}");
    }
}

#[test]
fn damaged_queries_and_statics_are_built_or_refused() {
    for seed in 0..40 {
        let built = on_big_stack(|| mutate::build(seed, Backend::Interpreter).map(drop));
        assert!(built.is_ok(), "seed {seed}: {built:?}");
    }
}
