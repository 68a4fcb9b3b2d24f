//! The commands with `key` and `group`.

use super::Project;

const BACKENDS: [&str; 3] = ["compiled", "interpreter", "duckdb"];
const SHARES: &str =
    "SELECT n, count(*) OVER (PARTITION BY g) AS size, n + 1 AS next FROM __THIS__";
const RUN: &str = "run q.sql --rows rows.csv --group G";

/// Half the rows are one request, which no chunk holds. The others' rows are far apart.
fn group_of(n: i64) -> Option<i64> {
    (n % 2 == 1).then_some(1000 - n % 998)
}

const ROWS: i64 = 7000;

fn project(last: &str) -> Project {
    let line = |n| format!("{},{n}\n", group_of(n).map_or(String::new(), |g| g.to_string()));
    let rows: String = (0..ROWS).map(line).collect();
    Project::new(&[("q.sql", SHARES), ("rows.csv", &format!("g,n\n{rows}{last}"))])
}

fn expected() -> String {
    let mut text = "n,size,next\n".to_owned();
    for first in (0..998).filter(|&n| n == 0 || n % 2 == 1) {
        let rows: Vec<_> = (0..ROWS).filter(|&n| group_of(n) == group_of(first)).collect();
        text.extend(rows.iter().map(|n| format!("{n},{},{}\n", rows.len(), n + 1)));
    }
    text
}

#[test]
fn every_backend_gives_whole_requests_in_the_order_of_their_first_rows() {
    let (project, expected) = (project(""), expected());
    for backend in BACKENDS {
        let printed = project.expect(0, &format!("{RUN} --backend {backend}")).out;
        assert!(printed == expected, "{backend}");
    }
    project.write("expected.csv", &expected);
    let said = project.expect(0, &(RUN.replace("run", "check") + " --expect expected.csv")).out;
    assert!(
        said.starts_with("500 requests: 500 gave rows") && said.contains("7000 rows agree"),
        "{said}"
    );
}

#[test]
fn rows_that_stand_together_are_not_cut_at_a_chunk() {
    let rows: String = (0..5000).map(|n| format!("{},{n}\n", 9 - n / 2500)).collect();
    let project = Project::new(&[("q.sql", SHARES), ("rows.csv", &format!("g,n\n{rows}"))]);
    let expected: String = (0..5000).map(|n| format!("{n},2500,{}\n", n + 1)).collect();
    let printed = project.expect(0, &format!("{RUN} --backend interpreter")).out;
    assert!(printed == format!("n,size,next\n{expected}"));
}

#[test]
fn a_trap_names_the_first_row_of_its_request() {
    let project = project(&format!("{},9223372036854775807\n", group_of(701).unwrap()));
    for command in BACKENDS.map(|it| format!("{RUN} --backend {it}")) {
        let said = project.expect(1, &command).err;
        assert!(said.contains("Out of Range Error") && said.contains("(request 701)"), "{said}");
    }
    let said = project.expect(1, &(RUN.replace("run", "bench") + " --backend interpreter")).err;
    assert!(said.contains("(request 701)"), "{said}");
}

#[test]
fn bench_takes_fewer_requests_than_a_batch() {
    let project = Project::new(&[("q.sql", SHARES), ("rows.csv", "g,n\n1,1\n2,2\n1,3\n1,4\n")]);
    let bench = RUN.replace("run", "bench") + " --backend interpreter --json";
    let report: serde_json::Value = project.expect(0, &bench).out.parse().unwrap();
    let results = report["results"].as_array().unwrap();
    assert_eq!(results.iter().map(|result| &result["n"]).collect::<Vec<_>>(), [1, 8, 64, 1024]);
}

#[test]
fn a_repeated_key_is_refused_with_its_value() {
    let rows = "g,id,kind,x\n1,7,a,1\n1,7,a,2\n2,8,,3\n3,8,,4\n2,7,b,5\n";
    let project = Project::new(&[("q.sql", "SELECT x FROM __THIS__"), ("rows.csv", rows)]);
    for (options, words) in [
        ("--rows rows.csv --key id", "in rows.csv, several have `id` = 7"),
        (
            "--fit rows.csv --key kind,id",
            "in the training rows, several have `id` = 7 and `kind` = a",
        ),
        ("--rows rows.csv --key id,kind --group g", "several have `id` = 8 and `kind` = NULL"),
    ] {
        let said = project.expect(3, &format!("explain q.sql {options}")).err;
        assert!(said.contains(words), "{said}");
    }
    let said = project.expect(0, "explain q.sql --rows rows.csv --key id,\"G\" --group g").out;
    let line = |name| said.lines().find_map(|line| line.strip_prefix(name)).map(str::trim);
    assert_eq!([line("key"), line("group")], [Some("\"g\", \"id\""), Some("\"g\"")], "{said}");
}

#[test]
fn a_mistake_in_the_options_says_what_to_write() {
    let project = Project::new(&[("q.sql", "SELECT a = 'x', b = 'y' FROM __THIS__")]);
    for (options, words) in [
        ("--key c --input a INTEGER, b TEXT", "the inputs are \"a\", \"b\""),
        ("--group c", "declare them all in `input`"),
        ("--group a,A", "twice"),
        ("--group a+1", "no list of columns"),
        ("--key \"a", "no list of columns"),
        ("--group=", "no list of columns"),
        ("--group a --shape map", "with `group` the shape is `many`"),
    ] {
        let said = project.expect(2, &format!("emit q.sql {options}")).err;
        assert!(said.contains(words), "{said}");
    }
}

#[test]
fn misses_are_counted_by_the_request() {
    let project = Project::new(&[
        ("q.sql", "SELECT x - avg(x) OVER (PARTITION BY kind) AS d FROM __THIS__"),
        ("train.csv", "g,kind,x\n1,a,1\n2,a,2\n1,b,3\n"),
        ("rows.csv", "g,kind,x\n1,a,1\n2,a,2\n1,c,3\n1,d,3\n"),
    ]);
    let run = "run q.sql --fit train.csv --group g --rows rows.csv --backend interpreter";
    let said = project.expect(0, run).err;
    assert!(said.contains("1 of 2 requests miss"), "{said}");
    project.write("train.csv", "g,kind,x\n1,a,1\n2,b,2\n1,a,3\n");
    let said = project.expect(3, run).err;
    assert!(said.contains("never repeats"), "{said}");
}

#[test]
fn a_fitted_file_is_tied_to_both_options() {
    let project = Project::new(&[
        ("q.sql", "SELECT x - avg(x) OVER () AS d FROM __THIS__"),
        ("train.csv", "g,id,x\n1,1,1\n2,2,2\n1,3,6\n"),
    ]);
    project.expect(0, "fit q.sql --fit train.csv --group g -o q.fitted");
    let source = project.expect(0, "emit q.sql --fit train.csv --group g").out;
    assert_eq!(project.expect(0, "emit q.sql --fit q.fitted --group G").out, source);
    for (options, words) in [
        ("", "with \"g\" as its `group`"),
        (" --group id", "with \"g\" as its `group`"),
        (" --group g --key id", "with no `key`"),
    ] {
        let said = project.expect(3, &format!("emit q.sql --fit q.fitted{options}")).err;
        assert!(said.contains(words), "{said}");
    }
}
