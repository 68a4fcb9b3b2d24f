//! Runs the `console` blocks of the manual, in a copy of the service example.

use std::fs;
use std::process::Command;

use specgen_tests::path;

use super::{CLI, Output, Project};

const PRELUDE: &str = r#"specgen() { "$CLI" "$@"; }; exec 2>&1"#;
const END: &str = "<end of command>";

/// Each command after a `$`, with the lines that it must print. `...` stands for any lines, or
/// for any text within one.
fn sessions(page: &str) -> Vec<(&str, Vec<&str>)> {
    let blocks = page.split("```console\n").skip(1).map(|rest| rest.split("```").next().unwrap());
    let mut commands: Vec<(&str, Vec<&str>)> = Vec::new();
    for line in blocks.flat_map(str::lines) {
        match line.strip_prefix("$ ") {
            Some(command) => commands.push((command, Vec::new())),
            None => commands.last_mut().unwrap().1.push(line),
        }
    }
    commands
}

fn matches(expected: &[&str], found: &[&str]) -> bool {
    match expected {
        [] => found.is_empty(),
        ["...", rest @ ..] => (0..=found.len()).any(|skipped| matches(rest, &found[skipped..])),
        [line, rest @ ..] => {
            found.first().is_some_and(|first| line_matches(line, first))
                && matches(rest, &found[1..])
        }
    }
}

fn line_matches(expected: &str, found: &str) -> bool {
    let Some((start, rest)) = expected.split_once("...") else { return expected == found };
    let Some(found) = found.strip_prefix(start) else { return false };
    (0..=found.len()).filter_map(|skipped| found.get(skipped..)).any(|end| line_matches(rest, end))
}

#[test]
fn the_commands_print_what_the_manual_shows() {
    for name in ["guide", "fit", "packs", "reference", "streams", "windows"] {
        let project = Project::new(&[("src/.keep", "")]);
        for file in [
            "sql/features.sql",
            "data/train.csv",
            "data/names.csv",
            "data/requests.csv",
            "data/trained.csv",
        ] {
            project
                .write(file, &fs::read_to_string(path("../examples/service").join(file)).unwrap());
        }
        let page = fs::read_to_string(path(&format!("../docs/{name}.md"))).unwrap();
        let sessions = sessions(&page);
        assert!(!sessions.is_empty());
        // One shell runs them all, so that its variables last.
        let commands = sessions.iter().map(|(command, _)| format!("{command}\necho '{END}'\n"));
        let script = format!("{PRELUDE}\n{}", commands.collect::<String>());
        let mut shell = Command::new("sh");
        shell.args(["-c", &script]).current_dir(&project.folder).env("CLI", CLI);
        let output = Output::from(shell.env("SPECGEN_CACHE_DIR", &project.cache).output().unwrap());
        let printed: Vec<_> = output.out.split_terminator(&format!("{END}\n")).collect();
        assert_eq!(printed.len(), sessions.len(), "{output:?}");
        for ((command, expected), printed) in sessions.iter().zip(printed) {
            let found: Vec<_> = printed.lines().map(str::trim_end).collect();
            assert!(matches(expected, &found), "{name}.md: {command}\n{printed}");
        }
    }
}
