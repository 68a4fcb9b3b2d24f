//! `specgen emit`.

use std::io::ErrorKind;
use std::path::Path;
use std::time::Duration;

use indicatif::ProgressBar;
use similar::TextDiff;
use specgen_duck::files;
use specgen_duck::statics;
use specgen_ir::error::Result;

use super::arguments::QueryArgs;
use super::output::Inputs;
use super::{Status, print};
use crate::cache::Generated;

/// A packed table is a very long line, or a great many, which nobody reads.
const WIDEST_LINE: usize = 400;
const MOST_LINES: usize = 2000;

pub fn emit(
    query: QueryArgs,
    out: Option<&Path>,
    check: bool,
    progress: &ProgressBar,
) -> Result<Status> {
    let (file, query) = (query.file.clone(), query.query());
    let Generated { source, read } = query.generate()?;
    progress.finish_and_clear();
    let Some(path) = out else { return print(&source) };
    if check {
        return compare(&source, path);
    }
    Inputs::new(&file, &read, &query.options)?.spare_from_file(path)?;
    files::update(path, source.as_bytes()).map(|()| Status::Success)
}

fn compare(source: &str, path: &Path) -> Result<Status> {
    let shown = path.display().to_string();
    let stale = |how| {
        Ok(Status::Finding(format!("{shown} {how}\nhelp: run the same command without `--check`")))
    };
    let old = match std::fs::read(path) {
        Err(cause) if cause.kind() == ErrorKind::NotFound => return stale("does not exist"),
        old => old.map_err(|cause| statics::unreadable(path, cause))?,
    };
    // Git may have changed the line ends, which rustc changes back.
    let old = String::from_utf8_lossy(&old).replace("\r\n", "\n");
    if old == source {
        return Ok(Status::Success);
    }
    let diff = TextDiff::configure().timeout(Duration::from_secs(5)).diff_lines(&*old, source);
    let diff = diff.unified_diff().header(&shown, "emitted").to_string();
    let mut lines = diff.lines().map(|line| match line.floor_char_boundary(WIDEST_LINE) {
        end if end < line.len() => format!("{}...\n", &line[..end]),
        _ => format!("{line}\n"),
    });
    print(&lines.by_ref().take(MOST_LINES).collect::<String>())?;
    if let more @ 1.. = lines.count() {
        print(&format!("... and {more} more lines\n"))?;
    }
    stale("is out of date")
}
