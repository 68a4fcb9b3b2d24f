//! Scripts and databases among the statics: what their macros may change, and what they may not.

use specgen_duck::db::Db;
use specgen_ir::sql::Quoted;

use super::Project;

const RUN: &str = "run q.sql --statics s.sql --rows rows.csv --backend";

/// What DuckDB itself prints for the query, after the script.
fn duckdb_answer(project: &Project, script: &str, query: &str) -> String {
    let [rows, out] = ["rows.csv", "theirs.csv"].map(|name| project.path(name));
    let [rows, out] = [&rows, &out].map(|path| Quoted(path.to_str().unwrap()));
    let copy = format!("COPY ({query}) TO {out}");
    let all = format!("CREATE TABLE __THIS__ AS FROM {rows}; {script}; {copy}");
    Db::open().unwrap().execute(&all).unwrap();
    project.read("theirs.csv")
}

#[test]
fn a_macro_with_a_built_ins_name_changes_only_the_users_sql() {
    let script = "
        CREATE TABLE t (k VARCHAR, v INTEGER, g AS (lower(k)));
        INSERT INTO t VALUES ('A', 1), ('A', 2), ('b', 5);
        CREATE MACRO lower(x) AS 'mine';
        CREATE MACRO count_star() AS 1;
        CREATE TEMP MACRO max(x) AS 0;
        CREATE TEMP MACRO twice(x) AS x * 2;
        CREATE MACRO product(a, b) AS a * b;
        CREATE MACRO \"+\"(a, b) AS a - b;
        CREATE MACRO strlen(x) AS 99999999;
        CREATE MACRO row_number() AS 7;
        CREATE MACRO today() AS DATE '2020-02-02';
        CREATE MACRO json_serialize_sql(x) AS '';
        CREATE MACRO duckdb_functions() AS TABLE SELECT 1;
        CREATE TABLE days AS SELECT today() AS day;
        CREATE VIEW named AS SELECT lower(k) AS name, v FROM t";
    let project = Project::new(&[("s.sql", script), ("rows.csv", "k,n\nA,10\n")]);
    for query in [
        "SELECT k, v, g, lower(k) AS l, n + v AS less FROM __THIS__ JOIN t USING (k) WHERE v = 2",
        "SELECT v FROM __THIS__ JOIN main.t USING (k)",
        "SELECT count(*) AS c, max(n) AS m, product(n, 3) AS p, temp.twice(n) AS t FROM __THIS__",
        "SELECT (SELECT min(name) FROM named) AS name, day, today() AS again FROM __THIS__, days",
        "SELECT (SELECT sum(v + 1) FROM t WHERE t.k = r.k) AS s FROM __THIS__ AS r",
    ] {
        project.write("q.sql", query);
        let sorted = |text: &str| {
            let mut lines: Vec<_> = text.lines().map(str::to_owned).collect();
            lines.sort();
            lines
        };
        let expected = sorted(&duckdb_answer(&project, script, query));
        for backend in ["interpreter", "duckdb"] {
            assert_eq!(sorted(&project.expect(0, &format!("{RUN} {backend}")).out), expected);
        }
    }
}

#[test]
fn a_macro_hides_no_clock_and_no_changed_setting() {
    let project = Project::new(&[("rows.csv", "n\n1\n"), ("q.sql", "SELECT y FROM __THIS__, v")]);
    for (script, cause) in [
        ("CREATE VIEW v AS SELECT year(current_date) AS y; CREATE MACRO lower(x) AS ''", "served"),
        ("CREATE MACRO concat(a, b, c) AS ''; SET default_order = 'DESC'", "change a setting"),
        ("CREATE SCHEMA s; SET search_path = 's'", "change a setting"),
        ("CREATE TABLE v (k INT, y AS (year(today()))); INSERT INTO v VALUES (1)", "today()"),
    ] {
        project.write("s.sql", script);
        let said = project.expect(3, &format!("{RUN} interpreter")).err;
        assert!(said.contains(cause), "{script}\n{said}");
    }
}

#[test]
fn a_script_cannot_read_the_clock_by_any_route() {
    let project = Project::new(&[("rows.csv", "n\n1\n"), ("q.sql", "FROM __THIS__, t")]);
    let file = project.path("d.duckdb");
    let definitions = "USE d; CREATE MACRO stamp() AS now(); CREATE VIEW clock AS SELECT today();
                       CREATE TABLE log (k INT, made TIMESTAMP DEFAULT current_timestamp)";
    let attach = format!("ATTACH {} AS d", Quoted(file.to_str().unwrap()));
    Db::open().unwrap().execute(&format!("{attach}; {definitions}")).unwrap();
    for (script, cause) in [
        ("CREATE TABLE t AS SELECT now()", "use now()"),
        ("CREATE TABLE t AS SELECT main.now()", "use now()"),
        ("CREATE TABLE t AS SELECT system.main.now()", "use now()"),
        ("CREATE TABLE t AS SELECT year(current_date)", "use current_date"),
        ("CREATE TABLE t AS SELECT localtimestamp", "use localtimestamp"),
        ("CREATE TABLE t AS SELECT uuidv7()", "use uuidv7()"),
        ("CREATE TABLE t AS SELECT ago(INTERVAL 1 DAY)", "use current_timestamp"),
        ("CREATE TABLE t AS SELECT age(TIMESTAMP '2020-01-01')", "use age()"),
        ("CREATE TABLE t AS FROM query('SELECT now()')", "use now()"),
        ("CREATE TABLE t AS SELECT current_setting('temp_directory')", "use current_setting()"),
        ("CREATE TABLE t AS FROM duckdb_memory()", "use duckdb_memory()"),
        ("SET VARIABLE v = now()", "use now()"),
        ("CREATE MACRO m() AS now(); CREATE TABLE t AS SELECT m()", "use now()"),
        ("CREATE TABLE t AS SELECT 1; ALTER TABLE t ADD d DATE DEFAULT today()", "use today()"),
        ("CREATE TABLE t AS SELECT stamp()", "use now()"),
        ("CREATE TABLE t AS FROM clock", "use today()"),
        ("INSERT INTO log (k) VALUES (1)", "use current_timestamp"),
        ("CREATE VIEW v AS FROM range(99) USING SAMPLE 9%; CREATE TABLE t AS FROM v", "a seed"),
    ] {
        project.write("s.sql", script);
        let said = project.expect(3, &format!("{RUN} interpreter --statics d.duckdb")).err;
        assert!(said.contains(cause), "{script}\n{said}");
    }
}

#[test]
fn a_script_may_use_what_is_seeded_and_define_what_it_does_not_run() {
    let script = "
        BEGIN;
        CREATE TABLE log (k INT, made TIMESTAMP DEFAULT now());
        INSERT INTO log VALUES (1, '2020-01-01');
        CREATE TABLE wide AS PIVOT (FROM log) ON k USING count(*);
        COMMIT;
        CREATE VIEW unused AS SELECT now();
        CREATE TABLE t AS SELECT uuid() AS id, random() AS r, age(made, '2019-01-01') AS a FROM log;
        CREATE TABLE u AS SELECT sum(range) AS s FROM (FROM range(9999) USING SAMPLE 5)";
    let query = "SELECT id, r, a, s FROM __THIS__, t, u";
    let project = Project::new(&[("rows.csv", "n\n1\n"), ("q.sql", query), ("s.sql", script)]);
    let seeded = format!("SELECT setseed(0); {script}");
    let expected = duckdb_answer(&project, &seeded, query);
    assert_eq!(project.expect(0, &format!("{RUN} interpreter")).out, expected);
}

#[test]
fn a_macro_with_a_built_ins_name_does_not_change_what_is_fitted() {
    let script = "CREATE MACRO count_star() AS 1; CREATE MACRO lower(x) AS x * 2;
                  CREATE MACRO first(x) AS NULL; CREATE MACRO mean_of(x) AS avg(x) OVER ()";
    let query = "SELECT k, sum(lower(n)) OVER (PARTITION BY k) AS s, mean_of(n) AS m FROM __THIS__";
    let rows = "k,n\na,1\na,2\n";
    let project = Project::new(&[("rows.csv", rows), ("q.sql", query), ("s.sql", script)]);
    let ours = project.expect(0, &format!("{RUN} interpreter --fit rows.csv")).out;
    assert_eq!(ours, duckdb_answer(&project, script, query));
}

#[test]
fn a_script_alone_does_not_make_the_time_zone_matter() {
    let script = "CREATE TABLE t AS SELECT 1 AS k";
    let project =
        Project::new(&[("rows.csv", "n\n1\n"), ("q.sql", "FROM __THIS__, t"), ("s.sql", script)]);
    let mut command = project.command(&format!("{RUN} interpreter"));
    let output = super::Output::from(command.env("TZ", "Asia/Tokyo").output().unwrap());
    assert_eq!((&*output.out, &*output.err), ("n,k\n1,1\n", ""));
}
