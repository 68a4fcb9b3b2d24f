//! The conflicts that a table must not have. They are the only errors that data can cause.

use specgen_ir::error::{Class, Error, Result, Span};
use specgen_ir::value::Value;

use super::facts::{Contents, unreadable};
use super::sql::clause;

/// What a plan takes for granted of a table: that a query gives no row.
#[derive(Clone, Debug)]
pub struct Assumption {
    pub sql: String,
    pub conflict: Conflict,
}

/// What such a row would show.
#[derive(Clone, Debug, PartialEq)]
pub enum Conflict {
    /// A key as text, which is NULL if the join has none, and two rows that have it.
    SameKey,
    /// Two rows whose ranges overlap.
    Overlap,
    /// The keys of an ASOF JOIN as text, and the position from 1 of a column that differs there.
    /// DuckDB's choice between such rows depends on its sort and its optimizer.
    Tie { keys: Vec<String>, columns: Vec<String> },
}

impl Assumption {
    /// In this and the others, `rows` is a query with the column `n`, which numbers its rows.
    pub fn unique(rows: &str, keys: &[String]) -> Self {
        let sql = format!(
            "SELECT shown, low, high FROM ({}) WHERE size > 1 ORDER BY low LIMIT 1",
            groups(rows, keys)
        );
        Self { sql, conflict: Conflict::SameKey }
    }

    /// No value lies in the ranges of two rows with the same keys. `meets` compares a range's
    /// start with the end of the one before.
    pub fn disjoint(rows: &str, keys: &[String], [low, high]: [String; 2], meets: &str) -> Self {
        // Equal starts count too: an empty range must not hide another.
        let sql = format!(
            "SELECT lag(n) OVER w, n FROM ({rows}) WINDOW w AS ({} ORDER BY {low}) \
             QUALIFY lag(n) OVER w IS NOT NULL AND \
             (coalesce({low} {meets} lag({high}) OVER w, true) OR {low} = lag({low}) OVER w) LIMIT 1",
            clause("PARTITION BY ", keys, ", "),
        );
        Self { sql, conflict: Conflict::Overlap }
    }

    /// Rows with the same keys have the same columns. Each of those comes as its name and its SQL.
    pub fn untied(rows: &str, keys: Vec<(String, String)>, columns: Vec<(String, String)>) -> Self {
        let ((keys, by), (columns, values)): ((_, Vec<_>), (_, Vec<_>)) =
            (keys.into_iter().unzip(), columns.into_iter().unzip());
        let differs = values.iter().map(|value| format!("count(DISTINCT [{value}]::VARCHAR) > 1"));
        let (shown, by) = (shown(&by), by.join(", "));
        let sql = format!(
            "SELECT shown, place FROM (\
                SELECT any_value({shown}) AS shown, min(n) AS first_row, \
                    list_position([{}], true) AS place \
                FROM (FROM ({rows}) QUALIFY count(*) OVER (PARTITION BY {by}) > 1) GROUP BY {by}) \
             WHERE place IS NOT NULL ORDER BY first_row LIMIT 1",
            differs.collect::<Vec<_>>().join(", "),
        );
        Self { sql, conflict: Conflict::Tie { keys, columns } }
    }

    pub fn check(&self, contents: &dyn Contents, table: &str, span: Option<Span>) -> Result<()> {
        match contents.query_windows(&self.sql) {
            Ok(rows) if rows.len == 0 => Ok(()),
            Ok(rows) => Err(self.conflict.error(table, &rows.row(0)).at(span)),
            // A key that fails on some row is left for the requests that reach it.
            Err(_) if matches!(self.conflict, Conflict::Tie { .. }) => Ok(()),
            Err(error) => Err(unreadable(table, span, &error)),
        }
    }
}

impl Conflict {
    fn error(&self, table: &str, row: &[Value]) -> Error {
        let number = |at: usize| row[at].as_int().unwrap_or(1);
        let example = match self {
            Self::SameKey => same_key(table, row),
            Self::Overlap => {
                format!("the ranges of rows {} and {} of `{table}` overlap", number(0), number(1))
            }
            Self::Tie { keys, columns } => {
                let key = row[0].as_text().unwrap_or_default();
                return tie(table, &keys.join(", "), key, &columns[number(1) as usize - 1]);
            }
        };
        repeats(format!("a request can match two rows of `{table}`: {example}"))
    }
}

/// The refusal of data that gives a request more rows than its shape allows.
pub fn repeats(cause: String) -> Error {
    Error::refused(cause)
        .of_class(Some(Class::Repeat))
        .help("make the key unique, or set `shape = \"many\"` to get a row for each match")
}

/// A query for each key's `size`, its `low` and `high` rows, and the key as `shown` to a person.
pub(super) fn groups(rows: &str, keys: &[String]) -> String {
    format!(
        "SELECT count(*) AS size, min(n) AS low, max(n) AS high, any_value({}) AS shown \
         FROM ({rows}){}",
        shown(keys),
        clause(" GROUP BY ", keys, ", "),
    )
}

fn shown(keys: &[String]) -> String {
    let shown = keys.iter().map(|key| format!("coalesce(CAST({key} AS VARCHAR), 'NULL')"));
    let shown = shown.collect::<Vec<_>>().join(" || ', ' || ");
    if keys.is_empty() { "NULL::VARCHAR".to_owned() } else { shown }
}

/// Tells a person of a [`Conflict::SameKey`].
pub(super) fn same_key(table: &str, row: &[Value]) -> String {
    let [low, high] = [1, 2].map(|at| row[at].as_int().unwrap_or_default());
    match row[0].as_text() {
        None => format!("the join has no key, and `{table}` has more than one row"),
        Some(key) => format!("rows {low} and {high} of `{table}` both have the key ({key})"),
    }
}

fn tie(table: &str, keys: &str, key: &str, column: &str) -> Error {
    Error::refused(format!(
        "rows of `{table}` tie in this ASOF JOIN at ({keys}) = ({key}), and differ in `{column}`"
    ))
    .help("DuckDB may take any of them, so the one that training took cannot be known")
    .help(format!(
        "keep one row for each key, in training too: join \
         `(FROM {table} QUALIFY row_number() OVER (PARTITION BY {keys} ORDER BY {column} DESC) = 1)`, \
         with an ORDER BY that puts the right one first"
    ))
}
