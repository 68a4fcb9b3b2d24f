//! Makes a table of the cells of a CSV or TSV file, and checks that none is lost.

use std::path::{Path, PathBuf};

use specgen_ir::error::{Error, Result};
use specgen_ir::sql::{Ident, Quoted};
use specgen_ir::types::Type;
use specgen_ir::value::Value;

use super::cells::{self, Dialect, HEAD, cell, is_filled};
use super::data::Data;
use super::exact::failure;
use super::files::Format;
use super::forms::survey;
use super::header::{self, Row};
use super::reading::{Field, Reading, Stored, Wanted};
use crate::db::Db;

const SEPARATORS: [char; 4] = [',', ';', '\t', '|'];
/// The separator of a file of one column, whose values may hold the others.
const NO_SEPARATOR: char = '\x1f';

/// The label of a spreadsheet's last row, which adds up the others.
const TOTAL: &str = r"(?i)\s*((grand |sub)?totals?|sum|summe|gesamt|totale|totaal)\s*:?\s*";

/// A file, or several parts that have the same header.
struct Sheet {
    files: Vec<PathBuf>,
    separator: char,
    /// How many rows that are not blank stand above the header.
    titles: usize,
    /// The header and the first rows below it.
    head: Vec<Row>,
    /// The most fields that one of the first rows has.
    fields: usize,
    names: Vec<String>,
}

pub fn read(db: &Db, data: &Data, wanted: &Wanted) -> Result<Reading> {
    let sheets = sheets(db, data)?;
    let first = &sheets[0];
    let keys = first.partition_keys(db, data)?;
    let names = first.names.iter().chain(&keys);
    let mut fields: Vec<Field> =
        names.map(|name| Field::new(name.clone(), Type::Varchar)).collect();
    let surveyed = fields.iter().filter(|field| wanted.needs_survey(&field.name));
    let mut values: Vec<String> =
        surveyed.map(|field| format!("file.{}", Ident(&field.name))).collect();
    let label = first.names.iter().take(2).map(|name| format!("file.{}", Ident(name)));
    let label = format!("coalesce({})", label.collect::<Vec<_>>().join(", "));
    let is_total = format!("regexp_full_match({label}, {})", Quoted(TOTAL));
    values.push(format!("CASE WHEN {label} >= 'A' AND {is_total} THEN '' END"));

    let attempt = |dialect: Dialect| -> Result<_> {
        let parts: Vec<String> =
            sheets.iter().map(|sheet| sheet.select(data, dialect, &keys)).collect();
        let from = format!("({})", parts.join(" UNION ALL BY NAME "));
        Ok((survey(db, &from, &values)?, from))
    };
    // Each stops at the first row that it cannot read, so that a wrong one costs little.
    let strict = [Dialect::Standard, Dialect::Spark, Dialect::Ragged];
    let (mut tallies, from) = match strict.into_iter().find_map(|dialect| attempt(dialect).ok()) {
        Some(found) => found,
        None => match Dialect::tolerant(db, &data.files, first.separator).and_then(attempt) {
            Err(error) if first.separator == '\t' => {
                attempt(Dialect::Unquoted).map_err(|_| error)?
            }
            found => found?,
        },
    };
    if tallies.pop().is_some_and(|labels| !labels.is_empty()) {
        check_total(db, &from, first, &is_total)?;
    }
    let surveyed = fields.iter_mut().filter(|field| wanted.needs_survey(&field.name));
    surveyed.zip(tallies).for_each(|(field, tally)| field.tally = Some(tally));
    let source = Stored::Cells { from, separator: first.separator, head: first.head.clone() };
    Ok(Reading { source, fields })
}

/// The files that are not empty, or else the first. All have the same columns.
fn sheets(db: &Db, data: &Data) -> Result<Vec<Sheet>> {
    let mut sheets: Vec<Sheet> = Vec::new();
    for file in &data.files {
        let sheet = match sheets.first().filter(|first| first.names.len() > 1) {
            Some(first) => {
                Sheet::split_by(db, data, file, first.separator, Some(first.fields + 1))?
            }
            None => Sheet::open(db, data, file)?,
        };
        let sorted = |sheet: &Sheet| {
            let mut names: Vec<_> =
                sheet.names.iter().map(|name| name.to_ascii_lowercase()).collect();
            names.sort();
            names
        };
        match sheets.last_mut() {
            Some(_) if sheet.head.is_empty() => {}
            Some(last) if last.head.is_empty() => *last = sheet,
            Some(last) if sorted(last) != sorted(&sheet) => {
                let (one, other) = (last.files[0].display(), file.display());
                return Err(Error::refused(format!("{one} and {other} have different headers"))
                    .help(
                        "start each part with the same names; Spark needs `header=True` for that",
                    ));
            }
            // One reader of many files needs less memory than many readers.
            Some(last)
                if last.may_repeat_header()
                    && sheet.titles == 0
                    && last.head[0] == sheet.head[0] =>
            {
                last.files.push(file.clone());
            }
            _ => sheets.push(sheet),
        }
    }
    Ok(sheets)
}

impl Sheet {
    fn open(db: &Db, data: &Data, file: &Path) -> Result<Self> {
        let is_tsv = data.format == Format::Tsv;
        let separator = if is_tsv { '\t' } else { cells::separator(db, file).unwrap_or(',') };
        let sheet = Self::split_by(db, data, file, separator, None)?;
        if sheet.names.len() > 1 {
            return Ok(sheet);
        }
        // Under a title, DuckDB may take a table for one column. In a TSV file, only the header can
        // show that it has another separator.
        let cells = || sheet.head.iter().take(if is_tsv { 1 } else { HEAD }).flatten();
        for other in SEPARATORS {
            if other != separator && cells().any(|cell| cell.contains(other)) {
                let other = Self::split_by(db, data, file, other, None)?;
                if other.names.len() > 1 {
                    return Ok(other);
                }
            }
        }
        // A header such as `k,` has its separator, and one such as `k` has none.
        match sheet.head.first() {
            Some(header) if header.len() > 1 || is_tsv => Ok(sheet),
            _ => Self::split_by(db, data, file, NO_SEPARATOR, Some(1)),
        }
    }

    fn split_by(
        db: &Db,
        data: &Data,
        file: &Path,
        separator: char,
        fields: Option<usize>,
    ) -> Result<Self> {
        let fields = fields.map_or_else(|| cells::most_fields(db, file, separator), Ok)?;
        let files = vec![file.to_owned()];
        let reader =
            Dialect::Lenient.reader(&files, separator, fields, "hive_partitioning = false");
        let rows =
            db.query(&format!("FROM {reader} WHERE {} LIMIT {HEAD}", is_filled(0, fields)))?;
        let cells = |row: Vec<_>| row.iter().map_while(Value::as_text).map(str::to_owned).collect();
        let mut head: Vec<Row> = rows.into_rows().into_iter().map(cells).collect();
        let titles = header::find(&head, &data.uses)?;
        head.drain(..titles);
        let mut names = header::names(head.first().map_or(&[String::new()], Vec::as_slice));
        // A separator at the end of each line starts no column.
        names.truncate(head.iter().map(|row| header::width(row)).max().unwrap_or(1));
        if names.len() > 1 {
            header::check_single(&head)?;
        }
        Ok(Self { files, separator, titles, head, fields, names })
    }

    /// The keys of the `key=value` folders, but for those that the header has too.
    fn partition_keys(&self, db: &Db, data: &Data) -> Result<Vec<String>> {
        let reader = Dialect::Standard.reader(&self.files, self.separator, 1, &data.partitions());
        let keys = db.describe(&format!("FROM {reader}"))?.into_iter().skip(1).map(|key| key.name);
        Ok(keys
            .filter(|key| !self.names.iter().any(|name| name.eq_ignore_ascii_case(key)))
            .collect())
    }

    /// Whether a row that equals the header is no data, as where files were joined end to end.
    fn may_repeat_header(&self) -> bool {
        self.names.len() > 1 && !self.names.iter().all(|name| header::is_value(name))
    }

    /// A query for the rows below the header. It fails on one that has other fields.
    fn select(&self, data: &Data, dialect: Dialect, keys: &[String]) -> String {
        let (width, header) = (self.names.len(), self.head.first().map_or(&[][..], Vec::as_slice));
        let fields = if dialect.pads() { self.fields + 1 } else { header.len().max(1) };
        let options = format!("{}, hive_types_autocast = false", data.partitions());
        let reader = dialect.reader(&self.files, self.separator, fields, &options);
        let rows =
            format!("FROM {reader} WHERE {} OFFSET {}", is_filled(0, fields), self.titles + 1);

        let cells: Vec<String> = (0..fields).map(cell).collect();
        let row = format!("concat_ws('{}', {})", self.separator, cells.join(", "));
        let refusal = |how: &str| {
            let first = Ident(&self.names[0]);
            let help = "remove any note or second table, give each row all fields, \
                        and put a value that holds the separator in quotes";
            failure(
                "the row '",
                &row,
                &format!("' has {how} fields than the header, which starts with {first}\n{help}"),
            )
        };
        let mut tests = Vec::new();
        if dialect.pads() {
            let last = header::width(header).saturating_sub(1);
            tests.push(format!("WHEN {} IS NULL THEN {}", cells[last], refusal("fewer")));
        }
        if fields > width {
            tests.push(format!("WHEN {} THEN {}", is_filled(width, fields), refusal("more")));
        }
        let same =
            cells.iter().zip(header).map(|(cell, name)| format!("{cell} = {}", Quoted(name)));
        let same = if self.may_repeat_header() {
            same.collect::<Vec<_>>().join(" AND ")
        } else {
            "false".to_owned()
        };
        tests.push(format!("WHEN {same} THEN false"));

        let spaced = header::spaced(&self.head);
        let list = cells.iter().zip(&self.names).zip(spaced).map(|((cell, name), is_spaced)| {
            // The reader sees a quote after one space, but not after two.
            let trimmed = || format!(r#"trim(regexp_replace({cell}, '^  +"([^"]*)" *$', '\1'))"#);
            let cell = if is_spaced { trimmed() } else { cell.clone() };
            format!("nullif({cell}, '') AS {}", Ident(name))
        });
        let list: Vec<String> = list.chain(keys.iter().map(|key| Ident(key).to_string())).collect();
        format!(
            "SELECT {} FROM ({rows}) WHERE CASE {} ELSE true END",
            list.join(", "),
            tests.join(" ")
        )
    }
}

/// Refuses a last row that is labelled as a total, and is one.
fn check_total(db: &Db, from: &str, sheet: &Sheet, is_total: &str) -> Result<()> {
    let cells: Vec<String> =
        sheet.names.iter().map(|name| format!("file.{}", Ident(name))).collect();
    let number = |noise: &str| {
        format!(
            "TRY_CAST(replace(regexp_replace(cell, '[^-0-9{noise}]', '', 'g'), ',', '.') AS DOUBLE)"
        )
    };
    let totals = db.query(&format!(
        "SELECT 1 FROM (SELECT place, is_total, unnest([{}, {}]) AS x, unnest([0, 1]) AS mark FROM \
         (SELECT unnest([{}]) AS cell, unnest(range({})) AS place, {is_total} AS is_total FROM {from} AS file)) \
         GROUP BY place, mark HAVING last(is_total) AND count(x) > 2 \
         AND abs(sum(x) - 2 * last(x)) < abs(last(x)) / 1000",
        number("."),
        number(","),
        cells.join(", "),
        cells.len()
    ))?;
    if totals.len == 0 {
        return Ok(());
    }
    Err(Error::refused("its last row is the total of the others")
        .help("remove that row; if it is data, move it up"))
}
