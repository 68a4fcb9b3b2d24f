//! The layout of a report.

use indicatif::HumanBytes;

#[derive(Default)]
pub(super) struct Report(pub String);

impl Report {
    pub fn line(&mut self, name: &str, text: &str) {
        self.0 += &format!("{name:<13}{text}\n");
    }

    /// Nothing if there are no items.
    pub fn section(&mut self, title: &str, items: Vec<String>) {
        if !items.is_empty() {
            self.0 += &format!("\n{title}\n");
            self.0.extend(
                items.iter().flat_map(|item| item.lines()).map(|line| format!("  {line}\n")),
            );
        }
    }
}

pub(super) fn size(bytes: usize) -> HumanBytes {
    HumanBytes(bytes as u64)
}

pub(super) fn count(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
