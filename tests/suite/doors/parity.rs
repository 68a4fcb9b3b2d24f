//! `check --expect`, the reports of misses, and the machine's time zone.

use super::{Output, Project};

const TRAINING: &str = "id,g,x\n1,a,1.5\n2,a,2.25\n3,b,0.1\n4,b,\n";
const QUERY: &str =
    "SELECT id, x - avg(x) OVER (PARTITION BY g) AS d, x * 3 AS triple, g FROM __THIS__";

fn project() -> Project {
    Project::new(&[("q.sql", QUERY), ("train.csv", TRAINING)])
}

#[test]
fn the_answers_are_compared_with_those_of_training() {
    let project = project();
    let check = |code, expected: &str| {
        project.write("had.csv", expected);
        project.expect(code, "check q.sql --fit train.csv --rows train.csv --expect had.csv").out
    };
    let out = check(
        0,
        "label,D,id,triple\n0,-0.375,1.0,4.5\n1,0.375,2.0,6.75\n1,1e-17,3.0,0.3\n0,,4.0,\n",
    );
    assert!(out.contains("4 rows agree with had.csv in 3 columns"), "{out}");
    assert!(out.contains("lacks them: `g`") && out.contains("0 of 4 requests miss"), "{out}");

    let out = check(1, "id,triple\n1,4.5\n2,6.7500001\n3,0.4\n4.5,\n");
    assert!(out.contains("`triple` differs from had.csv in 2 of 4 rows, first in row 1"), "{out}");
    assert!(out.contains("expected: 6.7500001\n  specgen: 6.75"), "{out}");
    assert!(out.contains("`id` differs from had.csv in 1 of 4 rows"), "{out}");

    assert!(check(1, "id\n1\n2\n3\n").contains("gives 4 rows, and had.csv has 3"));
    assert!(check(1, "id\n1\n2\n3\n4\n5\n").contains("gives 4 rows, and had.csv has 5"));
    assert!(check(1, "id,g\n3,b\n4,b\n1,a\n2,a\n").contains("in another order"));
    check(3, "other\n1\n");
    project.expect(2, "check q.sql --fit train.csv --expect had.csv");
}

#[test]
fn a_run_tells_how_many_requests_miss_a_frozen_table() {
    let project = project();
    project.write("new.csv", "id,g,x\n5,a,1\n6,c,1\n7,d,1\n");
    let run = |rows| {
        project
            .expect(0, &format!("run q.sql --fit train.csv --backend interpreter --rows {rows}"))
            .err
    };
    assert_eq!(
        run("new.csv"),
        "note: 2 of 3 requests miss the frozen table `by_g`: training never saw their `g`\n"
    );
    assert_eq!(run("train.csv"), "");
}

#[test]
#[cfg(unix)]
fn a_machine_in_another_zone_asks_for_it_if_it_matters() {
    let project = Project::new(&[
        ("hour.sql", "SELECT hour(t) FROM __THIS__"),
        (
            "later.sql",
            "SELECT epoch(t + INTERVAL 1 HOUR), hour(t AT TIME ZONE 'UTC') FROM __THIS__",
        ),
        ("static.sql", "SELECT n + h FROM __THIS__, s"),
        ("s.sql", "CREATE TABLE s AS SELECT hour(to_timestamp(0)) AS h"),
    ]);
    let emit = |zone: &str, line: &str| {
        Output::from(project.command(&format!("emit {line}")).env("TZ", zone).output().unwrap())
    };
    for line in ["hour.sql --input t TIMESTAMPTZ", "static.sql --statics s.sql --input n INT"] {
        let at_utc = emit("UTC", line);
        assert_eq!(at_utc.code, 0, "{at_utc:?}");
        let asked = emit("Asia/Tokyo", line);
        assert!(asked.code == 3 && asked.err.contains("--time-zone Asia/Tokyo"), "{asked:?}");
        let named = emit("Asia/Tokyo", &format!("--time-zone UTC {line}")).out;
        let differing = named.lines().zip(at_utc.out.lines()).filter(|(a, b)| a != b);
        assert!(differing.map(|(line, _)| line.contains("FINGERPRINT")).eq([true]));
    }
    let line = "later.sql --input t TIMESTAMPTZ";
    assert_eq!(emit("America/New_York", line).out, emit("UTC", line).out);
}
