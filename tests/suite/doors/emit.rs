//! Review and rebuilds.

use std::fs;

use specgen::{ErrorKind, Query, Shape};

use super::Project;

const FILES: [(&str, &str); 2] = [
    ("q.sql", "SELECT age / mean_age AS z FROM __THIS__ JOIN stats USING (seg)"),
    ("data/stats.csv", "seg,mean_age\na,31.25\nb,40.5\n"),
];
const EMIT: &str = "emit q.sql --statics data";

fn refit(project: &Project) {
    project.write("data/stats.csv", &FILES[1].1.replace("31.25", "33.75"));
}

#[test]
fn every_folder_and_door_gives_the_same_bytes() {
    let [one, other] = [(); 2].map(|()| Project::new(&FILES));
    let source = one.expect(0, EMIT).out;
    assert_eq!(other.expect(0, EMIT).out, source);
    let query = Query::file(one.path("q.sql")).statics(one.path("data"));
    assert_eq!(query.clone().shape(Shape::Filter).to_source().unwrap(), source);
    let read = query.generate().unwrap().read;
    for name in ["q.sql", "data", "data/stats.csv"] {
        assert!(read.contains(&one.path(name)), "{name} is not among {read:?}");
    }
}

#[test]
fn check_shows_a_refit_and_writes_nothing() {
    let project = Project::new(&FILES);
    let (write, check) = (format!("{EMIT} -o q.rs"), format!("{EMIT} -o q.rs --check"));
    assert!(project.expect(1, &check).err.contains("q.rs does not exist"));
    project.expect(0, &write);
    let modified = || fs::metadata(project.path("q.rs")).unwrap().modified().unwrap();
    let (source, first) = (project.read("q.rs"), modified());
    project.expect(0, &write);
    assert_eq!(modified(), first);
    project.write("q.rs", &source.replace('\n', "\r\n"));
    project.expect(0, &check);

    project.write("q.rs", &source);
    refit(&project);
    let diff = project.expect(1, &check).out;
    let has = |sign, value| diff.lines().any(|line| line.starts_with(sign) && line.contains(value));
    assert!(has('-', "31.25") && has('+', "33.75"), "{diff}");
    project.write("q.sql", "SELEC");
    project.expect(3, &write);
    assert_eq!(project.read("q.rs"), source);
}

#[test]
fn the_cache_follows_content_and_may_be_damaged_or_deleted() {
    let mut project = Project::new(&FILES);
    project.cache = project.path("cache");
    let source = project.expect(0, EMIT).out;
    let entries = fs::read_dir(project.path("cache/specgen-v1")).unwrap();
    let is_source =
        |entry: &fs::DirEntry| entry.file_name().to_str().unwrap().starts_with("source");
    let entry = entries.flatten().find(is_source).unwrap().path();
    let edit = |from, to| fs::write(&entry, fs::read_to_string(&entry).unwrap().replace(from, to));

    // A mark in the entry shows that it is used, even after its files are saved again.
    edit("31.25", "99.99").unwrap();
    project.write(FILES[1].0, FILES[1].1);
    assert!(project.expect(0, EMIT).out.contains("99.99"));
    edit("99.99", "").unwrap();
    assert_eq!(project.expect(0, EMIT).out, source);
    fs::remove_dir_all(&project.cache).unwrap();
    assert_eq!(project.expect(0, EMIT).out, source);

    refit(&project);
    let refitted = project.expect(0, EMIT).out;
    assert!(refitted.contains("33.75"));
    project.write("data/more.csv", "x\n1\n");
    assert_ne!(project.expect(0, EMIT).out, refitted);
}

#[test]
fn a_fingerprint_admits_only_what_was_reviewed() {
    let project = Project::new(&FILES);
    let source = project.expect(0, EMIT).out;
    let is_hash = |text: &&str| text.len() == 64 && text.bytes().all(|b| b.is_ascii_hexdigit());
    let pinned = format!("{EMIT} --fingerprint {}", source.split('"').find(is_hash).unwrap());
    assert_eq!(project.expect(0, &pinned).out, source);
    refit(&project);
    assert!(project.expect(3, &pinned).err.contains("the fingerprint is"));
}

#[test]
fn each_failure_has_its_exit_code_and_cause() {
    let project = Project::new(&FILES);
    project.write("typo.sql", "SELECT 1,\n  agee FROM __THIS__");
    project.write("twice.csv", "seg,mean_age\na,1.5\na,2.5\n");
    fs::write(project.path("latin.sql"), b"SELECT '\xe9'").unwrap();
    for (code, line, cause) in [
        (2, "emit q.sql --check", "--out"),
        (2, "emit q.sql --shape some", "filter"),
        (2, "run q.sql --statics data", "--rows"),
        (2, "run q.sql --rows r.csv -o out.xlsx", "out.xlsx"),
        (3, "emit typo.sql --input age INTEGER", "typo.sql:2:3"),
        (3, "emit latin.sql", "not UTF-8"),
        (3, "emit q.sql --statics data --shape map", "the shape `filter`"),
        (3, "emit q.sql --statics stats=twice.csv", "rows 1 and 2 of `stats`"),
        (3, "emit q.sql --statics stats=twice.csv", "q.sql:1:47"),
        (4, "emit missing.sql", "missing.sql"),
        (4, "emit q.sql --statics missing.csv", "missing.csv"),
        (4, "emit q.sql --statics data -o nowhere/q.rs", "nowhere/q.rs"),
    ] {
        let said = project.expect(code, line).err;
        assert!(said.contains(cause), "specgen {line}\n{said}");
    }
    let error = Query::sql("SELECT 1").layout("tree").to_source().unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Usage);
}

#[test]
fn a_refit_that_adds_a_key_changes_few_lines() {
    let queries = [
        "SELECT v FROM __THIS__ JOIN s USING (name)",
        "SELECT v FROM __THIS__ JOIN s USING (n)",
        "SELECT v FROM __THIS__ JOIN (SELECT name, avg(v) AS v FROM s GROUP BY name) USING (name)",
        "SELECT v FROM __THIS__ JOIN (FROM s UNION ALL FROM s) USING (name)",
        "SELECT v FROM __THIS__ t ASOF JOIN s ON t.n >= s.n",
    ];
    for sql in queries {
        let lines = |added: &str| {
            let rows = (0..1500).map(|at| format!("key {},{},{at}\n", at * 7 % 1500, 2 * at));
            let table = format!("name,n,v\n{added}{}", rows.collect::<String>());
            let project = Project::new(&[("s.csv", &table)]);
            let query = Query::sql(sql).input("name VARCHAR, n BIGINT").shape(Shape::Many);
            let source = query.statics(project.path("s.csv")).to_source().unwrap();
            Vec::from_iter(source.lines().map(str::to_owned))
        };
        let (before, after) = (lines(""), lines("key 77a,77,-1\n"));
        let (mut kept, mut changed) = (before.iter(), Vec::new());
        // Lines that moved count as changed too.
        for line in &after {
            match kept.clone().take(40).position(|old| old == line) {
                Some(skipped) => _ = kept.nth(skipped),
                None => changed.push(&line[..line.len().min(100)]),
            }
        }
        assert!(before.len() > 1500 && changed.len() <= 20, "{sql}: {changed:#?}");
    }
}
