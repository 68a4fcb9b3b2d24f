//! `specgen pack`, and `explain` of packs.

use std::fs;

use super::{Output, Project};

const QUERY: &str = "SELECT x - avg(x) OVER () AS extra, rate FROM __THIS__ JOIN rates USING (g)";
const FILES: &str = "q.sql --statics rates.csv --fit train.csv";
const INPUT: &str = "--input g VARCHAR, x DOUBLE";

fn project() -> Project {
    Project::new(&[
        ("q.sql", QUERY),
        ("train.csv", "g,x\na,1.5\nb,2.5\n"),
        ("rates.csv", "g,rate\na,1\nb,2\nc,3\n"),
    ])
}

fn pack(project: &Project, code: i32, out: &str) -> Output {
    project.expect(code, &format!("pack {FILES} -o {out} {INPUT}"))
}

#[test]
fn explain_shows_a_pack_and_what_a_refit_changed() {
    let project = project();
    pack(&project, 0, "old.pack");
    let report = project.expect(0, "explain old.pack").out;
    assert!(report.contains("rates: 3 rows") && report.contains("= 2.0"), "{report}");
    let fingerprint = report.split_whitespace().nth(1).unwrap();
    let embedded = project.expect(0, &format!("emit {FILES} {INPUT}")).out;
    assert!(embedded.contains(&format!("FINGERPRINT: &str = {fingerprint:?}")));

    project.write("train.csv", "g,x\na,1.5\nb,4.5\n");
    project.write("rates.csv", "g,rate\na,1\nb,7\nd,4\ne,\n");
    pack(&project, 0, "new.pack");
    let report = project.expect(0, "explain old.pack new.pack").out;
    let lines = ["rates: 3 -> 4 rows", "2 rows added", "1 row removed", "rate changed in 1 row"];
    for line in lines.into_iter().chain(["= 2.0 -> 3.0"]) {
        assert!(report.contains(line) && !report.contains("different code"), "{report}");
    }

    project.write("rates.csv", "g,rate\na,1.5\n");
    pack(&project, 0, "new.pack");
    let report = project.expect(0, "explain old.pack new.pack").out;
    assert!(report.contains("different code") && report.contains("rate DOUBLE"), "{report}");
    assert!(project.expect(3, "explain old.pack q.sql").err.contains("not a pack"));
}

#[test]
fn a_refit_that_fails_leaves_the_old_pack_and_nothing_else() {
    let project = project();
    pack(&project, 0, "day.pack");
    let old = fs::read(project.path("day.pack")).unwrap();
    // So many rows are streamed, so the repeat is found while the file is being written.
    let rows: String = (0..270_000).map(|at| format!("k{at},1\n")).collect();
    project.write("rates.csv", &format!("g,rate\n{rows}k5,2\n"));
    assert!(pack(&project, 3, "day.pack").err.contains("both have the key (k5)"));
    assert!(fs::read(project.path("day.pack")).unwrap() == old);
    assert_eq!(fs::read_dir(project.path(".")).unwrap().count(), 4);
}

#[test]
fn no_training_rows_give_a_pack_and_a_note() {
    let project = project();
    assert_eq!(pack(&project, 0, "old.pack").err, "");
    project.write("train.csv", "g,x\n");
    assert!(pack(&project, 0, "new.pack").err.contains("no rows to fit on"));
    let report = project.expect(0, "explain old.pack new.pack").out;
    assert!(report.contains("= 2.0 -> NULL") && !report.contains("different code"), "{report}");
    assert!(project.expect(3, &format!("emit {FILES} {INPUT}")).err.contains("no rows to fit on"));
}

#[test]
#[cfg(unix)]
fn a_machine_in_another_zone_asks_for_it_if_only_the_packs_values_depend_on_it() {
    let project = Project::new(&[("q.sql", "SELECT h FROM __THIS__ JOIN s USING (n)")]);
    for (rows, hour, code) in [(3, "hour", 3), (270_000, "hour", 3), (3, "epoch", 0)] {
        let columns = format!("n, {hour}(to_timestamp(n)) AS h");
        project
            .write("s.sql", &format!("CREATE TABLE s AS SELECT {columns} FROM range({rows}) r(n)"));
        let mut command = project.command("pack q.sql --statics s.sql -o s.pack");
        let said = Output::from(command.env("TZ", "Asia/Tokyo").output().unwrap());
        assert!(said.code == code && said.err.contains("time_zone") == (code == 3), "{said:?}");
    }
}
