//! Says what about a file would give a wrong answer, or may have caused an error.

use std::path::Path;

use specgen_ir::error::{Error, Result};
use specgen_ir::sql::{Ident, Quoted};
use specgen_ir::types::Type;

use super::data::Data;
use super::files::{self, Format};
use super::header;
use super::meaning::Harm;
use super::reading::{Reading, Stored};
use crate::db::{Topic, topic};

/// How many bytes of a file's line an error shows.
const MAX_SHOWN: usize = 300;

/// How the lines about the reader's options begin, which are not the user's to set.
const OPTIONS: [&str; 3] = ["Possible", "The search space", "Try "];

/// An error on reading a file, as one that names the file.
pub fn blame(path: &Path, error: &Error) -> Error {
    let cause = error.message().trim_start_matches("Invalid Input Error: ");
    let cause = &cause[..cause.floor_char_boundary(3 * MAX_SHOWN)];
    let said = || error.advice().iter().map(String::as_str).chain([cause]);
    let path = path.display();
    if topic(error) == Some(Topic::Encoding) {
        return Error::refused(format!("cannot load {path}: its encoding is not UTF-8"))
            .help("save it as UTF-8, which Excel calls \"CSV UTF-8\"");
    }
    if topic(error) == Some(Topic::Quoting) {
        let lines = said().flat_map(str::lines).filter(|line| line.starts_with("Original Line"));
        let blamed =
            Error::refused(format!("cannot load {path}: a quote or a line end is out of place"));
        return lines.fold(blamed, |error, line| error.help(&line[..line.floor_char_boundary(MAX_SHOWN)]))
            .help("put quotes around a whole value, write one inside it twice, and end all lines alike (LF or CRLF)");
    }
    let blamed = Error::refused(format!("cannot load {path}: {cause}"));
    let lines = error.advice().iter().flat_map(|advice| advice.lines());
    let lines = lines.take_while(|line| {
        !line.is_empty() && !OPTIONS.iter().any(|start| line.trim_start().starts_with(start))
    });
    lines.fold(blamed, |error, line| error.help(&line[..line.floor_char_boundary(MAX_SHOWN)]))
}

impl Data {
    /// Refuses a column that is in doubt, if the query's use of it could go wrong. `is_used` is
    /// asked about a name in lower case.
    pub fn check_columns(&self, is_used: impl Fn(&str) -> bool) -> Result<()> {
        for field in self.whole.get().iter().flat_map(|reading| &reading.fields) {
            let name = field.name.to_lowercase();
            let Some(doubt) = field.doubt.as_ref().filter(|_| is_used(&name)) else { continue };
            if doubt.harm != Harm::Order
                || self.uses.ranked.contains(&name)
                || self.uses.ranked.contains("*")
            {
                return Err(self.blame(&doubt.error(&field.name)));
            }
        }
        Ok(())
    }

    /// Refuses a file whose first row may be data, unless the query shows it to be the header by
    /// naming a column. In a `list`, where only the values count, plain words are in doubt too.
    pub fn check_header(&self, is_list: bool) -> Result<()> {
        let Some(Stored::Cells { head, .. }) = self.whole.get().map(|reading| &reading.source)
        else {
            return Ok(());
        };
        let Some(first) = head.first() else { return Ok(()) };
        let stem = files::split_name(&self.path).0.to_lowercase();
        let is_known = |cell: &String| {
            let name = cell.trim().to_lowercase();
            self.uses.named.contains(&name)
                || name.len() > 1 && stem.contains(&name) && !header::is_value(cell)
        };
        let is_doubtful = first.iter().any(|cell| header::is_value(cell))
            && !header::is_evident(head)
            || is_list && header::resembles_values(head);
        if !is_doubtful || first.iter().any(is_known) {
            return Ok(());
        }
        let (path, cell) = (self.path.display(), first[0].trim());
        Err(Error::refused(format!(
            "{path} may have no header: its first row starts with {}",
            Quoted(cell)
        ))
        .help("add a first line that names its columns, and use one of them in the query")
        .help(format!(
            "if that row is the header, name a column in the query, as in `SELECT {}`",
            Ident(cell)
        )))
    }

    /// Why the file, if it was read, may lack a column that it seems to have.
    pub fn doubt(&self) -> Option<String> {
        self.doubt_in(self.whole.get()?)
    }

    pub(super) fn doubt_in(&self, reading: &Reading) -> Option<String> {
        let path = self.path.display();
        let head = match (&reading.source, &reading.fields[..]) {
            (Stored::Cells { head, .. }, _) => head,
            (_, [only]) if self.format == Format::Json && only.name == "json" => {
                return Some(format!(
                    "{path} must hold an array of objects, or an object on each line"
                ));
            }
            _ => return None,
        };
        let Some(first) = head.first() else { return Some(format!("{path} is empty")) };
        let holds_separator = |cell: &String| cell.contains([',', ';', '\t', '|']);
        let is_odd = first.iter().any(|cell| header::is_value(cell) || header::is_blank(cell))
            || first.len() == 1 && head.iter().flatten().any(holds_separator);
        is_odd.then(|| {
            format!(
                "the header of {path} was taken to be the row that starts with {}: \
                 the first line should name the columns, with the separator of the other lines",
                Ident(first[0].trim())
            )
        })
    }

    /// Why the columns that the query names may be text by mistake.
    pub fn doubt_types(&self) -> impl Iterator<Item = String> {
        let fields = self.whole.get().into_iter().flat_map(|reading| &reading.fields);
        let named = fields.filter(|field| self.uses.named.contains(&field.name.to_lowercase()));
        named.filter(|field| field.ty == Type::Varchar).filter_map(|field| {
            let start = format!("the column {} of {}", Ident(&field.name), self.path.display());
            match (&field.doubt, &field.tally) {
                (Some(doubt), _) => Some(format!("{start} {}: {}", doubt.cause, doubt.help)),
                (_, Some(tally)) if tally.has_no_values() => {
                    Some(format!("{start} is VARCHAR, since it has no values: cast it"))
                }
                _ if self.uses.as_text.contains(&field.name.to_lowercase()) => None,
                (_, Some(tally)) => tally.code().map(|code| {
                    format!("{start} is VARCHAR, since it holds the code {}: cast it", Quoted(code))
                }),
                _ => None,
            }
        })
    }
}
