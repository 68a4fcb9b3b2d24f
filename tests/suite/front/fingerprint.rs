//! What `FINGERPRINT` covers, and what it does not.

use super::Project;

const SQL: &str = "SELECT x / rate\nFROM __THIS__ JOIN t USING (k)\n";

fn project(rate: &str) -> Project {
    Project::new()
        .with_static("t.csv", format!("k,rate\na,{rate}\n"))
        .with_static("u.csv", "v\n1\n")
}

fn of(project: Project, sql: &str) -> String {
    project.built(sql).prepared.fingerprint
}

/// The value was computed with Python's `hashlib` from the description in `docs/files.md`.
#[test]
fn it_never_changes() {
    assert_eq!(
        of(project("2"), SQL),
        "5584525e0aa214c700c8d751a7fcaa8eaa824d0c8cf96bc49f7ab3a37ef7abe3"
    );
}

/// This value was computed in the same way.
#[test]
fn it_covers_key_and_group_however_they_are_written() {
    let project = Project::new().with(|options| {
        options.input = Some("a INTEGER, B DATE".into());
        (options.key, options.group) = (Some("b,\"A\"".into()), Some(" b".into()));
    });
    assert_eq!(
        of(project, "SELECT a FROM __THIS__"),
        "f9157c635e0051b7d33a828ff95bb1b4866364e7dcd52070c069391f6998245a"
    );
}

#[test]
fn it_ignores_paths_line_ends_and_the_order_of_statics() {
    let moved =
        project("2").with(|options| options.statics = vec!["u.csv".into(), "t=b.csv".into()]);
    moved.write("b.csv", "k,rate\na,2\n");
    assert_eq!(of(moved, &SQL.replace('\n', "\r\n")), of(project("2"), SQL));
}

#[test]
fn it_covers_the_text_the_inputs_the_statics_and_the_training_rows() {
    let declared =
        || project("2").with(|options| options.input = Some("x DOUBLE NOT NULL, k TEXT".into()));
    let fitted = |rows: &str| {
        let project = declared().with(|options| options.fit = Some("train.csv".into()));
        project.write("train.csv", rows);
        of(project, SQL)
    };
    let mut all = vec![
        of(project("2"), SQL),
        of(project("2"), &format!("{SQL} ")),
        of(project("3"), SQL),
        of(declared(), SQL),
        fitted("x,k\n1,a\n"),
        fitted("x,k\n2,a\n"),
    ];
    all.sort();
    all.dedup();
    assert_eq!(all.len(), 6);
}
