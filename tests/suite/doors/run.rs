//! `run`, `check` and `bench`.

use std::process::Stdio;

use specgen::backend::{Unit, run_many};
use specgen_duck::db::{Db, Rows};
use specgen_ir::sql::{Ident, Quoted};

use super::{Output, Project};

/// A join that drops, repeats and, in DuckDB, reorders requests, and a sum that can overflow.
const QUERY: &str = "SELECT n + 1 AS next, label FROM __THIS__ JOIN labels ON key = n % 3";
const RUN: &str = "run q.sql --statics labels.csv --rows rows.csv";
const BACKENDS: [&str; 3] = ["compiled", "interpreter", "duckdb"];
/// Enough for several batches on each worker.
const ROWS: i64 = 9000;

fn project(rows: i64, last: &str) -> Project {
    let rows: String = (0..rows).map(|n| format!("{n}\n")).collect();
    let labels = "key,label\n1,\"a,b\"\n0,zero\n1,\n";
    Project::new(&[
        ("q.sql", QUERY),
        ("labels.csv", labels),
        ("rows.csv", &format!("n\n{rows}{last}")),
    ])
}

fn expected(rows: i64) -> String {
    let lines = (0..rows).map(|n| match n % 3 {
        0 => format!("{},zero\n", n + 1),
        1 => format!("{0},\"a,b\"\n{0},\n", n + 1),
        _ => String::new(),
    });
    lines.fold("next,label\n".to_owned(), |all, line| all + &line)
}

fn quoted(project: &Project, name: &str) -> String {
    Quoted(project.path(name).to_str().unwrap()).to_string()
}

#[test]
fn every_backend_keeps_the_order() {
    let project = project(ROWS, "");
    for backend in BACKENDS {
        let printed = project.expect(0, &format!("{RUN} --backend {backend}")).out;
        assert!(printed == expected(ROWS), "{backend}");
    }
}

#[test]
fn a_trap_names_its_request_and_leaves_the_old_file() {
    let project = project(2100, "9223372036854775807\n");
    for (backend, out) in BACKENDS.into_iter().zip(["old.parquet", "old.duckdb", "old.csv"]) {
        project.write(out, "old");
        let said = project.expect(1, &format!("{RUN} --backend {backend} -o {out}")).err;
        assert!(said.contains("Out of Range Error") && said.contains("request 2100"), "{said}");
        assert!(backend == "duckdb" || said.contains("`next`"), "{said}");
        assert_eq!(project.read(out), "old");
    }
    assert_eq!(std::fs::read_dir(&project.folder).unwrap().count(), 6);
}

#[test]
fn files_are_written_as_duckdb_would() {
    let query = "SELECT n, n::HUGEINT AS n, (n / 4)::DECIMAL(6, 2) AS d, nullif(n, 1)::FLOAT AS f \
                 FROM __THIS__";
    let project = project(4, "");
    project.write("q.sql", query);
    let db = Db::open().unwrap();
    db.execute(&format!("CREATE TABLE __THIS__ AS FROM {}", quoted(&project, "rows.csv"))).unwrap();
    let run = |name: &str| project.expect(0, &format!("{RUN} --backend interpreter -o {name}"));
    for format in ["csv", "jsonl", "parquet", "csv.gz"] {
        let (ours, theirs) = (format!("ours.{format}"), format!("theirs.{format}"));
        run(&ours);
        db.execute(&format!("COPY ({query}) TO {}", quoted(&project, &theirs))).unwrap();
        let [ours, theirs] = [ours, theirs].map(|name| std::fs::read(project.path(&name)).unwrap());
        assert!(ours == theirs, "{format}");
    }
    run("ours.duckdb");
    let attach = format!("ATTACH {} AS ours", quoted(&project, "ours.duckdb"));
    db.execute(&format!("{attach}; CREATE TABLE theirs AS {query}")).unwrap();
    assert_eq!(db.query("FROM ours.result").unwrap(), db.query("FROM theirs").unwrap());
}

#[test]
fn every_type_passes_through_compiled_code() {
    let db = Db::open().unwrap();
    let all = db.describe("FROM test_all_types()").unwrap();
    let held = all.iter().filter(|column| column.ty.unsupported().is_none());
    let held = held.filter(|column| column.name != "tuple");
    let held = held.map(|column| Ident(&column.name).to_string()).collect::<Vec<_>>().join(", ");
    let script = format!("CREATE TABLE t AS SELECT {held} FROM test_all_types()");
    db.execute(&script).unwrap();
    let rows = db.query("FROM t").unwrap();
    let project = Project::new(&[("t.sql", &script)]);
    let query = specgen::Query::sql("FROM t").this("t").statics(project.path("t.sql"));
    let unit = query.session(|it| Unit::new(it.prepared, it.compiled, it.options)).unwrap();
    let requests = Rows::into_rows(rows);
    let answers = run_many(&[(&unit, &requests)]).unwrap().remove(0);
    assert_eq!(answers, requests.into_iter().map(|row| Ok(vec![row])).collect::<Vec<_>>());
}

#[test]
fn rows_may_be_none_or_bad_or_a_static() {
    let project = project(0, "");
    let run = format!("{RUN} --backend interpreter --input n BIGINT NOT NULL");
    assert_eq!(project.expect(0, &run).out, expected(0));
    for (rows, cause) in
        [("n\nseven\n", "seven"), ("n,m\n,1\n", "NOT NULL"), ("m\n1\n", "no column")]
    {
        project.write("rows.csv", rows);
        let said = project.expect(3, &run).err;
        assert!(said.contains(cause), "{said}");
    }
    project.write("q.sql", "SELECT key * 2 AS twice FROM labels");
    let run = "run q.sql --statics labels.csv --this labels --backend interpreter";
    assert_eq!(project.expect(0, run).out, "twice\n2\n0\n2\n");
}

#[test]
fn duckdb_answers_an_asof_join_again_and_again() {
    let project = Project::new(&[
        ("q.sql", "SELECT v, t::UTINYINT FROM __THIS__ ASOF LEFT JOIN history USING (g, t)"),
        ("history.csv", "g,t,v\na,1,10\na,5,50\nb,1,11\n,1,0\n"),
        // The trap has each request asked about alone.
        ("rows.csv", "g,t\na,4\n,4\nb,9\nb,-1\n"),
    ]);
    let run = "run q.sql --statics history.csv --rows rows.csv --backend duckdb";
    assert!(project.expect(1, run).err.contains("Conversion Error"));
}

#[test]
fn requests_need_no_label() {
    let project = Project::new(&[
        ("q.sql", "SELECT g, avg(label) OVER (PARTITION BY g) AS rate FROM __THIS__"),
        ("train.csv", "label,g\n1,a\n0,a\n"),
        ("rows.csv", "g\na\nb\n"),
    ]);
    let run = "run q.sql --fit train.csv --rows rows.csv --backend interpreter";
    assert_eq!(project.expect(0, run).out, "g,rate\na,0.5\nb,\n");
    project.write("rows.csv", "label\n1\n");
    assert!(project.expect(3, run).err.contains("rows.csv has no column \"g\""));
}

#[cfg(unix)]
#[test]
fn an_interrupt_leaves_the_old_file_and_no_draft() {
    let project = project(ROWS, "");
    project.write("q.sql", "SELECT list_sum(range(n + 100000)) FROM __THIS__");
    project.write("out/old.csv", "old");
    let line = format!("{RUN} --backend interpreter -o out/old.csv");
    let mut child = project.command(&line).spawn().unwrap();
    let entries = || std::fs::read_dir(project.path("out")).unwrap().count();
    while entries() == 1 {
        assert_eq!(child.try_wait().unwrap(), None);
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
    let kill = format!("kill -INT {}", child.id());
    std::process::Command::new("sh").args(["-c", &kill]).status().unwrap();
    assert_eq!(child.wait().unwrap().code(), None);
    assert_eq!((entries(), &*project.read("out/old.csv")), (1, "old"));
}

#[test]
fn a_closed_pipe_is_no_error() {
    let project = project(ROWS, "");
    for line in [&format!("{RUN} --backend interpreter"), &RUN.replace("run", "explain")] {
        let mut command = project.command(line);
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        drop(child.stdout.take());
        let Output { code, err, .. } = child.wait_with_output().unwrap().into();
        assert_eq!((code, &*err), (0, ""));
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_missing_duckdb_library_is_named() {
    let project = project(1, "");
    let output = project.command(RUN).env("DUCKDB_LIB_DIR", project.path("gone")).output();
    let Output { code, err, .. } = output.unwrap().into();
    assert!(code == 4 && err.contains("cannot load DuckDB") && err.contains("gone/"), "{err}");
}

#[test]
fn check_compares_given_or_generated_rows() {
    let project = project(6, "9223372036854775807\n");
    let said = project.expect(0, &RUN.replace("run", "check")).out;
    assert!(said.starts_with("7 requests: 4 gave rows, 2 gave none, 1 trapped\n"), "{said}");
    let said = project.expect(0, "check q.sql --statics labels.csv --input n BIGINT").out;
    assert!(said.contains("generated requests") && said.ends_with("agree\n"), "{said}");
}

#[test]
fn bench_reports_each_batch_size() {
    let bench = RUN.replace("run", "bench") + " --backend interpreter --json";
    let report: serde_json::Value = project(6, "").expect(0, &bench).out.parse().unwrap();
    let results = report["results"].as_array().unwrap();
    assert_eq!(results.iter().map(|result| &result["n"]).collect::<Vec<_>>(), [1, 8, 64, 1024]);
    for result in results {
        let [p50, p99, row] = ["p50_ns", "p99_ns", "ns_per_row"].map(|key| result[key].as_f64());
        assert!(result["backend"] == "interpreter" && row > Some(0.0) && p99 >= p50, "{result}");
    }
    project(6, "9223372036854775807\n").expect(1, &bench);
}
