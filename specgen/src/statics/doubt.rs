//! Says what about a file may have caused an error. It never changes how the file is read.

use std::fs;
use std::path::Path;

use super::data::{Data, Format};
use crate::db::Db;
use crate::error::Error;
use crate::sql::{Ident, Quoted};
use crate::types::{Column, Type};

/// How many bytes of a file's line an error shows.
const MAX_SHOWN: usize = 300;

/// How the lines about the reader's options begin, which are not the user's to set.
const OPTIONS: [&str; 3] = ["Possible", "The search space", "Try "];

/// DuckDB's error on reading a file, as one that names the file.
pub fn blame(path: &Path, error: &Error) -> Error {
    let blamed = Error::refused(format!("cannot load {}: {}", path.display(), error.message()));
    let lines = error.advice().iter().flat_map(|advice| advice.lines());
    let lines = lines.take_while(|line| {
        !line.is_empty() && !OPTIONS.iter().any(|start| line.trim_start().starts_with(start))
    });
    let blamed =
        lines.fold(blamed, |error, line| error.help(&line[..line.floor_char_boundary(MAX_SHOWN)]));
    if !error.message().contains("when sniffing") {
        return blamed;
    }
    blamed.help("end all lines alike (LF or CRLF), close each quote, and give each row all fields")
}

impl Data {
    /// Why the file may lack a column that it seems to have, given those that DuckDB found.
    pub fn doubt(&self, found: &[Column]) -> Option<String> {
        let (path, first) = (self.path.display(), &found.first()?.name);
        let is_made_up =
            |name: &str| name.strip_prefix("column").unwrap_or(name).parse::<f64>().is_ok();
        let separators = [',', ';', '\t', '|'];
        match (self.format, found) {
            _ if fs::metadata(&self.path).is_ok_and(|file| file.len() == 0) => {
                Some(format!("{path} is empty"))
            }
            (Format::Json, [only]) if only.name == "json" => Some(format!(
                "{path} must hold an array of objects, or an object on each line, with no byte-order mark"
            )),
            (Format::Json | Format::Parquet, _) => None,
            (_, [only]) if only.name.contains(separators) => Some(format!(
                "{path} was read as the one column {}, since its rows have different numbers of \
                 fields: remove any title, note or line of spaces, and give each row all fields",
                Ident(first)
            )),
            (_, [_, rest @ ..])
                if rest.iter().any(|column| is_made_up(&column.name))
                    || rest.is_empty()
                        && !first.chars().all(|c| c.is_alphanumeric() || c == '_') =>
            {
                Some(format!(
                    "the header of {path} was taken to be the row that starts with {}: \
                     remove any title above the real header, and give each row as many fields as it has",
                    Ident(first)
                ))
            }
            _ => None,
        }
    }

    /// Why a column that was meant to hold numbers or dates may be text. `rows` is a query for the
    /// file's rows.
    pub fn doubt_type(&self, db: &Db, rows: &str, column: &Column) -> Option<String> {
        if self.format == Format::Parquet || column.ty != Type::Varchar {
            return None;
        }
        let (path, name) = (self.path.display(), Ident(&column.name));
        let survey = format!(
            "SELECT count(v), count_if(regexp_matches(v, '[0-9]')), first(v), first(v) FILTER \
             (TRY_CAST(v AS DOUBLE) IS NULL AND TRY_CAST(v AS TIMESTAMP) IS NULL) \
             FROM (SELECT left({name}, 40) AS v FROM ({rows}) WHERE {name} IS NOT NULL)"
        );
        let [values, with_digits, first, stray] = &db.query(&survey).ok()?.row(0)[..] else {
            return None;
        };
        let cause = match (values.as_int()?, with_digits.as_int().unwrap_or(0)) {
            (0, _) => "has no values".to_owned(),
            (values, with_digits) if with_digits * 2 < values => return None,
            _ => format!("holds {}", Quoted(stray.as_text().or(first.as_text())?)),
        };
        Some(format!(
            "the column {name} of {path} is VARCHAR, since it {cause}: correct the file, or cast it"
        ))
    }
}
