//! What a part measured, as Markdown.

use std::path::{Path, PathBuf};
use std::{fmt, fs};

use crate::by_hand::Setup;

pub struct Report {
    /// How many columns, from the first, hold words and not numbers.
    labels: usize,
    columns: Vec<String>,
    rows: Vec<Vec<String>>,
    /// An SVG image.
    pub chart: Option<String>,
}

/// A path from the workspace's root.
pub fn in_workspace(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

impl Report {
    pub fn new(labels: &[&str], figures: &[&str]) -> Self {
        let columns = labels.iter().chain(figures).map(ToString::to_string).collect();
        Self { labels: labels.len(), columns, rows: Vec::new(), chart: None }
    }

    pub fn row(&mut self, labels: &[&str], figures: impl IntoIterator<Item = String>) {
        let row: Vec<String> = labels.iter().map(ToString::to_string).chain(figures).collect();
        eprintln!("measured {}", row.join(" | "));
        self.rows.push(row);
    }

    /// Replaces what stands between the page's two marks for `part`.
    pub fn write_into_page(&self, part: &str) -> Setup<()> {
        let path = in_workspace("docs/performance.md");
        let (page, mark) = (fs::read_to_string(&path)?, format!("<!-- {part} -->\n"));
        let [before, _, after] = page.split(&mark).collect::<Vec<_>>()[..] else {
            return Err(format!("the page does not have {mark} twice").into());
        };
        fs::write(&path, format!("{before}{mark}\n{self}\n{mark}{after}"))?;
        if let Some(chart) = &self.chart {
            fs::write(path.with_extension("svg"), chart)?;
        }
        Ok(())
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let figures = self.columns.len() - self.labels;
        writeln!(f, "| {} |", self.columns.join(" | "))?;
        writeln!(f, "|{}{}", "---|".repeat(self.labels), "--:|".repeat(figures))?;
        self.rows.iter().try_for_each(|row| writeln!(f, "| {} |", row.join(" | ")))
    }
}

/// A measurement, to about three digits.
pub fn figure(value: f64) -> String {
    if value < 100.0 {
        return format!("{value:.*}", if value < 10.0 { 2 } else { 1 });
    }
    count(value.round() as usize)
}

/// A whole number, with its thousands set apart.
pub fn count(value: usize) -> String {
    match value / 1000 {
        0 => value.to_string(),
        thousands => format!("{},{:03}", count(thousands), value % 1000),
    }
}

/// A measurement that some rows lack.
pub fn optional(value: Option<f64>) -> String {
    value.map(figure).unwrap_or_default()
}
