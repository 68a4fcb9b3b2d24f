//! No value is rounded or cut to fit its column, and no part to fit another.

use specgen::{ErrorKind, Result};
use specgen_duck::db::Db;
use specgen_ir::sql::Quoted;

use super::{Built, Project};

/// Has DuckDB write the rows of a query, in the format of the name's extension.
fn write(project: &Project, name: &str, select: &str) {
    let path = project.write(name, "");
    let copy = format!("COPY ({select}) TO {}", Quoted(path.to_str().unwrap()));
    Db::open().unwrap().execute(&copy).unwrap();
}

/// Reads `value` as a `ty`: from requests of each format, from training rows, and from `this`.
fn read(value: &str, ty: &str) -> Vec<(Result<Built>, &'static str)> {
    let project = Project::new().with(|options| options.input = Some(format!("x {ty}")));
    let (mut project, mut outcomes) = (project, Vec::new());
    for name in ["t.csv", "t.json", "t.parquet"] {
        write(&project, name, &format!("SELECT {value} AS x"));
        project.options.rows = Some(name.into());
        outcomes.push((project.prepare("FROM __THIS__"), "__THIS__"));
    }
    project.options.fit = project.options.rows.take();
    outcomes.push((project.prepare("FROM __THIS__"), "__training"));
    project.options.statics.extend(project.options.fit.take());
    project.options.this = Some("t".into());
    outcomes.push((project.prepare("FROM t"), "t"));
    outcomes
}

#[test]
fn a_value_that_would_change_is_refused() {
    for (value, ty) in [
        ("1.5::DOUBLE", "INTEGER"),
        ("1e-9", "INTEGER"),
        ("300", "TINYINT"),
        ("2", "BOOLEAN"),
        ("1.25", "DECIMAL(4,1)"),
        ("9007199254740993", "DOUBLE"),
        ("1e300", "FLOAT"),
        ("TIMESTAMP '2024-02-13 18:30:00'", "DATE"),
        ("TIMESTAMP '2024-02-13 18:30:00'", "TIME"),
        ("TIMESTAMP '2024-02-13 18:30:00.5'", "TIMESTAMP_S"),
        ("'2024-02-13 18:30:00+02'", "TIMESTAMP"),
        ("'15/03/24'", "DATE"),
        ("[[1, 2.5]]", "INTEGER[][]"),
        ("{'b': 1, 'a': [0.5]}", "STRUCT(a INTEGER[], b INTEGER)"),
    ] {
        for (outcome, table) in read(value, ty) {
            let Err(error) = outcome else { panic!("{value} became a {ty} in {table}") };
            assert_eq!(error.kind(), ErrorKind::Refused);
            assert!(error.message().contains("the column \"x\" holds '"), "{value}: {error}");
        }
    }
}

#[test]
fn a_value_that_stays_the_same_is_converted() {
    for (value, ty) in [
        ("2::DOUBLE", "INTEGER"),
        ("1", "BOOLEAN"),
        ("0.1::DOUBLE", "DECIMAL(4,2)"),
        ("0.1::DOUBLE", "FLOAT"),
        ("TIMESTAMP '2024-02-13 00:00:00'", "DATE"),
        ("DATE '2024-02-13'", "TIMESTAMP"),
        ("[1.0, NULL]", "INTEGER[2]"),
        ("{'B': 1, 'a': [2.0]}", "STRUCT(B BIGINT, a INTEGER[])"),
    ] {
        for (outcome, table) in read(value, ty) {
            let built = outcome.unwrap_or_else(|error| panic!("{value} in {table}: {error}"));
            let expected = built.answer(&format!("SELECT CAST({value} AS {ty})"));
            assert_eq!(built.answer(&format!("FROM {table}")), expected, "{value}");
        }
    }
}

/// The requests in a folder of these parts, in order, and their types.
fn parts(parts: &[(&str, &str)]) -> Result<String> {
    let project = Project::new().with(|options| options.rows = Some("t".into()));
    parts.iter().for_each(|(name, select)| write(&project, &format!("t/{name}"), select));
    let built = project.prepare("SELECT x FROM __THIS__")?;
    let rows = built
        .db
        .query("SELECT concat(any_value(typeof(t)), list(x)::VARCHAR) FROM __THIS__ AS t")?;
    Ok(rows.values[0][0].as_text().unwrap().to_owned())
}

#[test]
fn parts_come_in_order_with_a_type_that_holds_them_all() {
    for format in ["parquet", "csv", "json"] {
        let names = ["part.10", "part.2", "part.9/a"].map(|name| format!("{name}.{format}"));
        let found = parts(&[
            (&names[0], "SELECT 'a' AS k, 0.5::FLOAT AS x"),
            (&names[1], "SELECT 16777217 AS x, 'b' AS k"),
            (&names[2], "SELECT 3 AS x, 'c' AS k"),
        ]);
        assert_eq!(found.unwrap(), "STRUCT(x DOUBLE, k VARCHAR)[16777217.0, 3.0, 0.5]");

        let names = ["m=10/0", "m=9/0"].map(|name| format!("{name}.{format}"));
        let rows = ["SELECT 1::BIGINT AS x, 'a' AS k", "SELECT 2::BIGINT AS x, 'a' AS k"];
        let found = parts(&[(&names[0], rows[0]), (&names[1], rows[1])]);
        assert_eq!(found.unwrap(), "STRUCT(x BIGINT, k VARCHAR, m BIGINT)[2, 1]");
    }
}

#[test]
fn parts_that_no_table_holds_are_refused() {
    let long =
        [("0.parquet", "SELECT 9007199254740993 AS x"), ("1.parquet", "SELECT 0.5::DOUBLE AS x")];
    assert!(parts(&long).unwrap_err().message().contains("'9007199254740993'"));
    let headers = [("0.csv", "SELECT 1 AS x, 2 AS y"), ("1.csv", "SELECT 3 AS x, 4 AS z")];
    assert!(parts(&headers).unwrap_err().message().contains("different headers"));
}

#[test]
fn a_static_past_the_limit_of_rows_is_refused() {
    let script = "CREATE TABLE t AS SELECT range AS k FROM range(20000001)";
    let project = Project::new().with_static("s.sql", script);
    let built = project.built("FROM __THIS__ JOIN t USING (k)");
    let compile = || specgen_duck::compile::compile(&built.db, &built.prepared, &project.options);
    let error = specgen_duck::compile::on_big_stack(compile).err().unwrap();
    assert_eq!(error.message(), "`t` has more rows than the limit of 20000000");
}
