//! The options under which DuckDB reads the cells of a CSV or TSV file, as text.

use std::path::{Path, PathBuf};

use specgen_ir::error::{Error, Result};
use specgen_ir::sql::Quoted;

use super::files::{listed, pattern};
use crate::db::Db;

/// How many rows are looked at to find the separator and the header.
pub const HEAD: usize = 100;

/// A way in which files are written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    Standard,
    /// A quote inside quotes follows a backslash.
    Spark,
    /// Rows may have any length, as titles and lines of spaces do. No value holds a line end.
    Ragged,
    /// The same with such values. The reader drops all that follows a quote that is never closed.
    RaggedLines,
    /// Line ends may be mixed too. The reader passes over a misplaced quote.
    Lenient,
    /// A quote is a character like any other, as in many TSV files.
    Unquoted,
}

impl Dialect {
    fn options(self) -> &'static str {
        match self {
            Self::Standard | Self::Ragged => r#"quote = '"', escape = '"'"#,
            Self::Spark => r#"quote = '"', escape = '\'"#,
            Self::RaggedLines => r#"quote = '"', escape = '"', parallel = false"#,
            Self::Lenient => r#"quote = '"', escape = '"', parallel = false, strict_mode = false"#,
            Self::Unquoted => "quote = '', escape = ''",
        }
    }

    /// Whether the reader fills a short row with NULLs.
    pub fn pads(self) -> bool {
        !matches!(self, Self::Standard | Self::Spark)
    }

    /// The call that gives `fields` cells for each row, named by [`cell`]. An empty cell is `''`, so
    /// that it differs from one that the row lacks.
    pub fn reader(self, files: &[PathBuf], separator: char, fields: usize, extra: &str) -> String {
        let columns: Vec<String> =
            (0..fields).map(|at| format!("{}: 'VARCHAR'", cell(at))).collect();
        format!(
            "read_csv({}, auto_detect = false, header = false, comment = '', delim = '{separator}', {}, \
             null_padding = {}, nullstr = chr(10), allow_quoted_nulls = false, columns = {{{}}}, {extra})",
            listed(files),
            self.options(),
            self.pads(),
            columns.join(", ")
        )
    }

    /// The tolerant dialect under which the files' quotes hide no row and lose no character.
    pub fn tolerant(db: &Db, files: &[PathBuf], separator: char) -> Result<Self> {
        let separator = format!(r"\x{:02x}", separator as u8);
        let field = format!(r#"( ?"([^"]|"")*" *| *([^" {separator}][^{separator}]*)?)"#);
        let rows = db.query(&format!(
            "SELECT last(left(line, 60)) FILTER (NOT regexp_full_match(line, {})), \
             sum(strlen(line) - strlen(replace(line, '\"', ''))) % 2 \
             FROM read_csv({}, auto_detect = false, header = false, comment = '', delim = '', quote = '', \
             escape = '', strict_mode = false, hive_partitioning = false, columns = {{line: 'VARCHAR'}}) \
             WHERE contains(line, '\"')",
            Quoted(&format!("{field}({separator}{field})*")),
            listed(files),
        ))?;
        match (rows.values[0][0].as_text(), rows.values[1][0].as_int()) {
            (None, _) => Ok(Self::Lenient),
            (_, Some(0)) => Ok(Self::RaggedLines),
            (Some(line), _) => Err(Error::refused(format!(
                "a quote is not closed, as in the line {}",
                Quoted(line)
            ))
            .help("close it, and write a quote inside quotes twice")),
        }
    }
}

pub fn cell(at: usize) -> String {
    format!("\"#{at}\"")
}

/// A test for a row whose cells from `start` on are not all blank.
pub fn is_filled(start: usize, fields: usize) -> String {
    let cells: Vec<String> = (start..fields).map(cell).collect();
    let (first, all) = (cell(start), cells.join(", "));
    format!(r"({first} BETWEEN '!' AND '~' OR regexp_matches(concat({all}), '[^\s\pZ]'))")
}

/// The separator that DuckDB finds in the first rows.
pub fn separator(db: &Db, file: &Path) -> Option<char> {
    sniff(db, file, "Delimiter", r#"quote = '"', ignore_errors = true"#).ok()?.chars().next()
}

/// The most fields that one of the first rows has.
pub fn most_fields(db: &Db, file: &Path, separator: char) -> Result<usize> {
    let count = |quote: &str| {
        let options = format!("delim = '{separator}', quote = '{quote}', null_padding = true");
        sniff(db, file, "len(Columns)", &options)
    };
    Ok(count("\"").or_else(|_| count(""))?.parse().unwrap_or(1))
}

fn sniff(db: &Db, file: &Path, what: &str, options: &str) -> Result<String> {
    let rows = db.query(&format!(
        "SELECT CAST({what} AS VARCHAR) FROM sniff_csv({}, header = false, comment = '', \
         all_varchar = true, strict_mode = false, sample_size = {HEAD}, {options})",
        Quoted(&pattern(file))
    ))?;
    Ok(rows.values[0].first().and_then(|value| value.as_text()).unwrap_or_default().to_owned())
}
