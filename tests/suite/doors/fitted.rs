//! A `.fitted` file stands for the training rows.

use std::fs;

use specgen_duck::db::Db;
use specgen_ir::sql::Quoted;
use specgen_tests::path;

use super::Project;

const TRAINING: &str = "id,g,x,name\n1,a,1.5,ann\n2,a,2.5,bob\n3,b,8,cy\n4,b,4,di\n";
const QUERY: &str = "SELECT x - avg(x) OVER (PARTITION BY zone) AS extra, (SELECT max(rate) FROM \
                     rates r WHERE r.g = t.g) AS rate FROM __THIS__ t\nJOIN zones USING (g)";
const FILES: &str = "q.sql --statics data";

fn project(query: &str) -> Project {
    Project::new(&[
        ("q.sql", query),
        ("train.csv", TRAINING),
        ("data/zones.csv", "g,zone\na,n\nb,n\n"),
        ("data/rates.csv", "g,rate\na,1\nb,2\n"),
    ])
}

fn fit(project: &Project, more: &str) {
    project.expect(0, &format!("fit {FILES} --fit train.csv -o q.fitted{more}"));
}

#[track_caller]
fn assert_same_source(project: &Project, training: &str) {
    project.expect(0, &format!("fit {FILES} --fit {training} -o q.fitted"));
    let source = project.expect(0, &format!("emit {FILES} --fit {training}")).out;
    fs::remove_file(project.path(training)).unwrap();
    assert_eq!(project.expect(0, &format!("emit {FILES} --fit q.fitted")).out, source);
}

#[track_caller]
fn assert_refused(project: &Project, more: &str, words: &str) {
    let said = project.expect(3, &format!("emit {FILES} --fit q.fitted{more}")).err;
    assert!(said.contains(words), "{said}");
}

fn duckdb(project: &Project, mode: &str, sql: &str) -> String {
    let (db, file) = (Db::open().unwrap(), project.path("q.fitted"));
    db.execute(&format!("ATTACH {} AS f ({mode}); USE f", Quoted(&file.to_string_lossy())))
        .unwrap();
    format!("{:?}", db.query(sql).unwrap().values)
}

#[test]
fn it_gives_the_same_source_and_fingerprint() {
    assert_same_source(&project(QUERY), "train.csv");
    assert_same_source(&project("SELECT x * 2 AS twice FROM __THIS__"), "train.csv");
    let types = "SELECT sum(id::HUGEINT << 100) OVER w AS huge, max(id::UHUGEINT) OVER w AS unsigned,
        max(g::ENUM('b', 'a')) OVER () AS label, max(to_months(id::INT) + to_microseconds(id)) OVER w AS span,
        max({'n': [id, NULL], 'z': -0.0::DOUBLE}) OVER w AS nested, max((id, g)) OVER w AS pair,
        first([x, x]::FLOAT[2]) OVER w AS fixed, max(make_timestamp_ns(id)) OVER w AS moment,
        (SELECT bit_count('101'::BIT)) AS bits FROM __THIS__ WINDOW w AS (PARTITION BY g)";
    assert_same_source(&project(types), "train.csv");
}

#[test]
fn it_holds_only_the_rows_and_columns_that_requests_look_up() {
    let rows: String = (0..9000)
        .map(|id| format!("{id},{},{id}.25,secret-{id:x}-name\n", ["a", "b"][id % 2]))
        .collect();
    for (sql, stored) in [
        ("SELECT name, count(DISTINCT name) OVER (PARTITION BY g) FROM __THIS__", 2),
        (
            "WITH m AS (SELECT g, avg(x) a, list(name) FROM __THIS__ GROUP BY g) SELECT a FROM __THIS__ JOIN m USING (g)",
            2,
        ),
        ("SELECT name, (SELECT count(*) FROM __THIS__ u WHERE u.x <= t.x) FROM __THIS__ t", 9000),
        (
            "WITH c AS (FROM __THIS__) SELECT (SELECT count(*) FROM (FROM c) WHERE x <= t.id) FROM __THIS__ t",
            9000,
        ),
    ] {
        let project = project(sql);
        project.write("train.csv", &format!("id,g,x,name\n{rows}"));
        assert_same_source(&project, "train.csv");
        let sizes = "SELECT max(estimated_size) FROM duckdb_tables()";
        assert_eq!(duckdb(&project, "READ_ONLY", sizes), format!("[[Int({stored})]]"), "{sql}");
        assert!(!duckdb(&project, "READ_ONLY", "FROM __fitted_1").contains("secret"), "{sql}");
        let bytes = fs::read(project.path("q.fitted")).unwrap();
        assert!(!bytes.windows(6).any(|part| part == b"secret"), "{sql}");
        assert!(!project.expect(0, &format!("emit {FILES} --fit q.fitted")).out.contains("secret"));
    }
}

#[test]
fn it_is_tied_to_what_it_was_fitted_with() {
    let project = project(QUERY);
    fit(&project, " --time-zone Asia/Tokyo --input g VARCHAR NOT NULL, x DOUBLE");
    assert_refused(&project, "", "in the time zone Asia/Tokyo");
    assert_refused(&project, " --time-zone Asia/Tokyo --input g VARCHAR, x DOUBLE", "other inputs");
    fit(&project, "");
    assert_refused(&project, " --time-zone UTC", "with no `time_zone`");
    assert_refused(&project, " --this t", "as the request table");
    project.write("macros.sql", "CREATE MACRO avg(x) AS 0");
    assert_refused(&project, " --statics macros.sql", "without the static");

    // No statistic read the rates, and git may change line ends.
    project.write("data/rates.csv", "g,rate\na,7\n");
    project.write("q.sql", &QUERY.replace('\n', "\r\n"));
    project.write("rows.csv", "g,x\na,5\n");
    let run = format!("run {FILES} --fit q.fitted --rows rows.csv --backend duckdb");
    assert_eq!(project.expect(0, &run).out, "extra,rate\n1.0,7\n");

    project.write("data/zones.csv", "g,zone\na,n\nb,s\n");
    assert_refused(&project, "", "the static `zones`, which has changed");
    fs::remove_file(project.path("data/zones.csv")).unwrap();
    assert_refused(&project, "", "the static `zones`, which is not given");
    project.write("q.sql", &QUERY.replace("avg", "sum"));
    assert_refused(&project, "", "for another query");
}

#[test]
fn it_is_tied_to_the_models_that_a_statistic_read() {
    let project = project("SELECT avg(predict('one', x)) OVER (), predict('two', x) FROM __THIS__");
    let model = fs::read_to_string(path("data/saved/orders/models/late.txt")).unwrap();
    ["m/one.txt", "m/two.txt"].iter().for_each(|name| project.write(name, &model));
    fit(&project, " --models m");
    project.write("m/two.txt", &format!("{model}\n"));
    project.expect(0, &format!("emit {FILES} --fit q.fitted --models m"));
    project.write("m/one.txt", &format!("{model}\n"));
    assert_refused(&project, " --models m", "the model `one`, which has changed");
}

#[test]
fn a_static_cannot_come_to_read_a_column_that_was_left_out() {
    let project = project(
        "WITH m AS (SELECT g, avg(x) AS mean, count(*) AS seen FROM __THIS__ GROUP BY g)
        SELECT mean FROM __THIS__ JOIN m USING (g) NATURAL JOIN rates",
    );
    fit(&project, "");
    project.write("data/rates.csv", "g,seen\na,2\n");
    assert_refused(&project, "", "`rates` had other columns");
}

#[test]
fn a_file_of_version_1_builds() {
    let project = Project::new(&[("rows.csv", "ward,cost,stay,pulse\nb,7,1 day,80\n")]);
    for name in ["query.sql", "train.fitted", "statics/wards.csv"] {
        fs::copy(
            path("data/saved/visits").join(name),
            project.path(name.trim_start_matches("statics/")),
        )
        .unwrap();
    }
    let json = |name| -> serde_json::Value {
        serde_json::from_slice(&fs::read(path("data/saved").join(name)).unwrap()).unwrap()
    };
    let fingerprint = &json("visits/specgen.json")["options"]["fingerprint"];
    let files = format!(
        "query.sql --statics wards.csv --fit train.fitted --fingerprint {}",
        fingerprint.as_str().unwrap()
    );
    project.expect(0, &format!("run {files} --rows rows.csv --backend interpreter -o out.jsonl"));
    let answer: serde_json::Value = serde_json::from_str(&project.read("out.jsonl")).unwrap();
    assert_eq!(answer, json("visits.json")[3]);
}

#[test]
fn a_refusal_points_into_the_query() {
    let project = project("SELECT avg(x) OVER ()\nFROM __THIS__ WHERE id > 2");
    fit(&project, "");
    let said = |fit| project.expect(3, &format!("emit {FILES} --shape map --fit {fit}")).err;
    assert!(said("q.fitted").contains("q.sql:2:"));
    assert_eq!(said("q.fitted"), said("train.csv"));
}

#[test]
fn mistakes_are_named() {
    let project = project("SELECT avg(x) OVER (PARTITION BY id) FROM __THIS__");
    let said = |code, flags: &str| project.expect(code, &format!("fit q.sql {flags}")).err;
    assert!(said(3, "--fit train.csv -o q.fitted").contains("never repeats"));
    assert!(!project.path("q.fitted").exists());
    assert!(said(2, "--fit train.csv -o train.csv").contains("must end in .fitted"));
    assert!(said(2, "-o q.fitted").contains("no training rows"));

    project.write("q.sql", QUERY);
    fit(&project, "");
    assert!(said(2, "--fit q.fitted -o again.fitted").contains("no training rows"));
    let whole = fs::read(project.path("q.fitted")).unwrap();
    duckdb(&project, "READ_WRITE", "UPDATE specgen SET version = 2");
    assert_refused(&project, "", "format version 2");
    let mut flipped = whole.clone();
    flipped.iter_mut().skip(20_000).step_by(4096).for_each(|byte| *byte ^= 1);
    for damaged in [&whole[..whole.len() / 2], &flipped, TRAINING.as_bytes(), b""] {
        fs::write(project.path("q.fitted"), damaged).unwrap();
        assert_refused(&project, "", "q.fitted is damaged");
    }
}
