//! The commands with `stream`.

use specgen_tests::path;

use super::Project;

const OVER: &str = "PARTITION BY card ORDER BY t";
const TIED: &str = "card,t,n\n1,5,1\n1,5,2\n2,6,3\n1,7,4\n";

#[test]
fn a_file_is_replayed_in_the_streams_order_and_written_in_its_own() {
    const ROWS: i64 = 6000;
    let times = || (0..ROWS).map(|at| at * 2711 % ROWS);
    let rows: String = times().map(|t| format!("{},{t}\n", t % 3)).collect();
    let kept = times().filter(|t| t % 5 > 0);
    let expected: String = kept.map(|t| format!("{t},{}\n", t / 3 + 1)).collect();
    let sql = format!("SELECT t, row_number() OVER ({OVER}) AS n FROM __THIS__ QUALIFY t % 5 > 0");
    let project = Project::new(&[("q.sql", &sql), ("rows.csv", &format!("card,t\n{rows}"))]);
    let expected = format!("t,n\n{expected}");
    for backend in ["compiled", "interpreter", "duckdb"] {
        let run = format!("run q.sql --rows rows.csv --stream t --backend {backend}");
        assert!(project.expect(0, &run).out == expected, "{backend}");
    }
    project.write("expected.csv", &expected);
    let said =
        project.expect(0, "check q.sql --rows rows.csv --stream t --expect expected.csv").out;
    assert!(said.contains("4800 rows agree"), "{said}");
}

#[test]
fn it_works_beside_fit_and_a_pack() {
    let sql = format!(
        "SELECT total - avg(total) OVER () AS centred
         FROM (SELECT sum(n) OVER ({OVER}, n) AS total FROM __THIS__)"
    );
    let rows = "card,t,n\n1,0,10\n1,1,20\n";
    let project = Project::new(&[("q.sql", &sql), ("train.csv", TIED), ("rows.csv", rows)]);
    for data in ["embedded", "pack"] {
        let run = format!("run q.sql --fit train.csv --rows rows.csv --stream t --data {data}");
        // Training's totals are 1, 3, 3 and 7.
        assert_eq!(project.expect(0, &run).out, "centred\n6.5\n26.5\n");
    }
}

#[test]
fn a_model_scores_the_windows_from_a_pack() {
    let example = path("../examples/fraud");
    let project = Project::new(&[]);
    for file in ["sql/score.sql", "sql/features.sql", "models/fraud.txt", "data/scored.jsonl"] {
        project.write(file, &std::fs::read_to_string(example.join(file)).unwrap());
    }
    let check = "check sql/score.sql --statics sql/features.sql --models models --stream paid_at \
                 --data pack --rows data/scored.jsonl --expect data/scored.jsonl \
                 --input card BIGINT, paid_at TIMESTAMP, shop VARCHAR, amount BIGINT";
    let said = project.expect(0, check).out;
    assert!(said.contains("121 rows agree"), "{said}");
}

#[test]
fn what_a_stream_cannot_know_is_refused_with_the_reason() {
    for (call, words) in [
        ("sum(n) OVER (PARTITION BY card ORDER BY t RANGE 3 PRECEDING)", "EXCLUDE TIES"),
        (
            "sum(n) OVER (ORDER BY t ROWS BETWEEN 1 PRECEDING AND 1 FOLLOWING)",
            "sum() OVER looks ahead",
        ),
        ("lead(n) OVER (ORDER BY t)", "lead() OVER looks ahead"),
        ("percent_rank() OVER (ORDER BY t)", "percent_rank() OVER looks ahead"),
        ("lag(n) OVER (ORDER BY t DESC)", "order it first by `t` itself, ascending"),
        ("sum(n) OVER (ORDER BY t ROWS n PRECEDING)", "must be a constant"),
    ] {
        let sql = format!("SELECT {call} FROM __THIS__");
        let project = Project::new(&[("q.sql", &sql), ("rows.csv", TIED)]);
        let said = project.expect(3, "explain q.sql --rows rows.csv --stream t").err;
        assert!(said.contains(words) && said.contains("q.sql:1:8"), "{said}");
    }
}

#[test]
fn a_mistake_in_the_options_says_what_to_write() {
    let project = Project::new(&[("q.sql", "FROM __THIS__")]);
    for (options, words) in [
        ("--lateness 5", "`lateness` needs `stream`"),
        ("--stream t,n", "takes one"),
        ("--stream s", "which is a VARCHAR"),
        ("--stream t --lateness 5", "with its unit"),
        ("--stream n --lateness=-1", "not negative"),
        ("--stream t --group n", "cannot both be given"),
    ] {
        let emit = format!("emit q.sql {options} --input t TIMESTAMP, n INTEGER, s VARCHAR");
        let said = project.expect(2, &emit).err;
        assert!(said.contains(words), "{said}");
    }
}
