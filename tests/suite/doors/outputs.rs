//! What `-o` may replace, and what a run leaves behind.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::PathBuf;
use std::process::Child;
use std::time::{Duration, SystemTime};

use specgen_duck::db::Db;
use specgen_ir::sql::Quoted;
use specgen_ir::value::Value;

use super::Project;

const RUN: &str = "run q.sql --rows rows.csv --backend interpreter";

/// Runs statements in the database `db.duckdb`, and gives the first column of the last one.
fn in_database(project: &Project, sql: &str) -> Vec<Value> {
    let (db, path) = (Db::open().unwrap(), project.path("db.duckdb"));
    db.execute(&format!("ATTACH {} AS db; USE db", Quoted(path.to_str().unwrap()))).unwrap();
    let (first, last) = sql.rsplit_once(';').unwrap_or(("SELECT 1", sql));
    db.execute(first).unwrap();
    db.query(last).unwrap().values.remove(0)
}

fn entries(project: &Project, folder: &str) -> Vec<PathBuf> {
    fs::read_dir(project.path(folder)).unwrap().map(|entry| entry.unwrap().path()).collect()
}

#[test]
fn no_command_writes_over_an_input_by_any_path() {
    let table = "n\n1\n";
    let model = include_str!("../../../examples/model/models/adelie.txt");
    let files = [
        ("q.sql", "FROM __THIS__"),
        ("rows.csv", table),
        ("train.csv", table),
        ("one.csv", table),
        ("data/two.csv", table),
        ("parts/part-0.csv", table),
        ("s.sql", "CREATE TABLE s AS SELECT 1"),
        ("models/m.txt", model),
    ];
    let project = Project::new(&files);
    in_database(&project, "CREATE TABLE kept AS SELECT 7; FROM kept");
    let query = "q.sql --rows rows.csv --fit train.csv --statics one.csv --statics data \
                 --statics parts --statics s.sql --statics db.duckdb --models models";
    fs::create_dir(project.path("out")).unwrap();
    for name in files.map(|(name, _)| name).into_iter().chain(["db.duckdb"]) {
        let before = fs::read(project.path(name)).unwrap();
        symlink(project.path(name), project.path("out/q.h")).unwrap();
        fs::hard_link(project.path(name), project.path("hard.csv")).unwrap();
        for line in [
            format!("emit {query} -o data/../{name}"),
            format!("pack {query} -o data/../{name}"),
            format!("run {query} --backend interpreter -o hard.csv"),
            format!("build {query} --target c -o out"),
        ] {
            let said = project.expect(2, &line).err;
            assert!(said.contains("input"), "{said}");
        }
        assert!(fs::read(project.path(name)).unwrap() == before, "{name}");
        ["out/q.h", "hard.csv"]
            .iter()
            .for_each(|link| fs::remove_file(project.path(link)).unwrap());
    }
}

#[test]
fn an_output_cannot_become_a_part_of_an_input() {
    let project = Project::new(&[
        ("q.sql", "FROM __THIS__"),
        ("rows.csv", "n\n1\n"),
        ("data/parts/part-0.csv", "n\n1\n"),
    ]);
    symlink("data/parts", project.path("link")).unwrap();
    for inputs in
        ["--rows data/parts", "--rows rows.csv --fit link", "--rows rows.csv --statics data"]
    {
        let line = format!("run q.sql {inputs} --backend interpreter -o link/part-1.csv");
        assert!(project.expect(2, &line).err.contains("is read as an input"));
    }
    assert_eq!(entries(&project, "data/parts").len(), 1);
    // A new file in a folder of tables harms none of them, but is then one itself.
    let line = format!("{RUN} --statics data -o data/new.csv");
    project.expect(0, &line);
    project.expect(2, &line);
}

#[test]
fn a_database_keeps_its_other_tables() {
    let project = Project::new(&[
        ("q.sql", "SELECT n::TINYINT AS n FROM __THIS__"),
        ("rows.csv", "n\n1\n2\n"),
    ]);
    let kept = "CREATE TABLE kept AS SELECT 7 AS n; CREATE VIEW seen AS FROM kept";
    in_database(&project, &format!("{kept}; CREATE TABLE result AS SELECT 'old'; FROM seen"));
    let run = format!("{RUN} -o db.duckdb");
    project.expect(0, &run);
    let all = "FROM seen UNION ALL FROM result";
    assert_eq!(in_database(&project, all), [7, 1, 2].map(Value::Int));

    let before = fs::read(project.path("db.duckdb")).unwrap();
    project.write("rows.csv", "n\n3\n300\n");
    project.expect(1, &run);
    project.write("rows.csv", "n\n3\n");
    let (holder, path) = (Db::open().unwrap(), project.path("db.duckdb"));
    holder.execute(&format!("ATTACH {}", Quoted(path.to_str().unwrap()))).unwrap();
    assert!(project.expect(4, &run).err.contains("lock"));
    drop(holder);
    assert!(fs::read(path).unwrap() == before);
    assert_eq!(entries(&project, ".").len(), 3);
}

/// A run that will not end by itself, once it has its folders in `out` and `tmp`.
fn start_slow_run(project: &Project) -> Child {
    let before = entries(project, "out").len();
    let mut command = project.command(&format!("{} -o out/db.duckdb", RUN.replace("q.", "slow.")));
    let mut child = command.env("TMPDIR", project.path("tmp")).spawn().unwrap();
    let is_writing = |folder: &&PathBuf| folder.join("work/db.duckdb").exists();
    while entries(project, "out").iter().filter(is_writing).count() == before {
        assert_eq!(child.try_wait().unwrap(), None);
        std::thread::sleep(Duration::from_millis(10));
    }
    child
}

#[test]
fn scratch_folders_are_private_and_cleared_only_after_their_run() {
    let project = Project::new(&[
        ("q.sql", "FROM __THIS__"),
        ("slow.sql", "SELECT list_sum(range(n + 100000)) FROM __THIS__"),
        ("rows.csv", &format!("n\n{}", "1\n".repeat(50_000))),
    ]);
    ["out", "tmp"].iter().for_each(|name| fs::create_dir(project.path(name)).unwrap());
    let run_beside = || {
        let mut command = project.command("emit q.sql --rows rows.csv -o out/q.rs");
        assert!(command.env("TMPDIR", project.path("tmp")).status().unwrap().success());
    };
    let mut slow = start_slow_run(&project);
    let folders = [entries(&project, "out"), entries(&project, "tmp")].concat();
    let mode = |folder| fs::metadata(folder).unwrap().permissions().mode();
    let is_private = folders.iter().all(|folder| mode(folder) & 0o077 == 0);
    run_beside();
    let is_spared = folders.iter().all(|folder| folder.exists());
    slow.kill().unwrap();
    slow.wait().unwrap();
    assert!(folders.len() > 1 && is_private && is_spared, "{folders:?}");
    run_beside();
    assert_eq!(entries(&project, "out"), [project.path("out/q.rs")]);
    assert_eq!(entries(&project, "tmp"), [] as [PathBuf; 0]);
}

#[test]
fn a_folder_without_a_lock_is_cleared_once_it_is_old() {
    let drafts = [".specgen-Recent/out.csv", ".specgen-Old123/out.csv", ".specgen-notes/mine.txt"];
    let project = Project::new(&[("q.sql", "FROM __THIS__"), ("rows.csv", "n\n1\n")]);
    drafts.iter().for_each(|draft| project.write(draft, "n\n"));
    let then = SystemTime::now() - Duration::from_secs(48 * 3600);
    for path in drafts[1..].iter().map(|draft| project.path(draft)) {
        for path in path.ancestors().take(2) {
            fs::File::open(path).unwrap().set_modified(then).unwrap();
        }
    }
    project.expect(0, &format!("{RUN} -o out.csv"));
    assert_eq!(drafts.map(|draft| project.path(draft).exists()), [true, false, true]);
}
