//! Which of a CSV file's first rows is its header.

use rustc_hash::{FxHashMap, FxHashSet};
use specgen_ir::error::{Error, Result};
use specgen_ir::sql::Quoted;

use super::exact::SHOWN;
use super::forms::MISSING;
use super::uses::Uses;

pub type Row = Vec<String>;

/// Whether a cell starts as a number, an amount or a date does, and a name seldom.
pub fn is_value(cell: &str) -> bool {
    let cell = cell.trim().trim_start_matches(['-', '+', '.', '$', '€', '£']);
    cell.starts_with(|c: char| c.is_ascii_digit())
}

pub fn is_blank(cell: &str) -> bool {
    cell.trim().is_empty()
}

/// How many cells a row has, up to the last that is not blank.
pub fn width(row: &[String]) -> usize {
    row.iter().rposition(|cell| !is_blank(cell)).map_or(0, |last| last + 1)
}

fn cell(row: &[String], at: usize) -> &str {
    row.get(at).map_or("", |cell| cell.trim())
}

/// Whether `rows[0]` is names, of which one stands above numbers or dates.
pub fn is_evident(rows: &[Row]) -> bool {
    let Some((names, below)) = rows.split_first() else { return false };
    (0..names.len()).any(|at| {
        let values = below.iter().filter(|row| is_value(cell(row, at))).count();
        !is_blank(&names[at]) && !is_value(&names[at]) && values > 0 && 2 * values >= below.len()
    })
}

fn shown(row: &[String]) -> String {
    let cells: Vec<&str> = row[..width(row)].iter().map(|cell| cell.trim()).collect();
    Quoted(&cells.join(", ").chars().take(SHOWN).collect::<String>()).to_string()
}

/// How many titles and notes stand above the header. No row of `rows` is blank.
pub fn find(rows: &[Row], uses: &Uses) -> Result<usize> {
    let fields = rows.last().map_or(0, Vec::len);
    let is_note = |row: &Row| width(row) == 1 || row[0].starts_with('#') && row.len() != fields;
    let at = rows.iter().position(|row| !is_note(row)).unwrap_or(0);
    let (notes, table) = rows.split_at(at);
    if notes.is_empty()
        || is_value(&table[0][0])
        || table.iter().any(|row| row.len() < width(&table[0])) && !is_evident(table)
    {
        return Ok(0);
    }
    // A lone word may as well be the header of a table of one column.
    let is_word = |row: &Row| row[0].trim().chars().all(|c| c.is_alphanumeric() || c == '_');
    let is_named = |cell: &String| uses.named.contains(&cell.trim().to_lowercase());
    let is_sure = is_evident(table) || table[0].iter().any(is_named) && !is_named(&notes[0][0]);
    match (is_word(&notes[0]), is_sure) {
        (true, true) if notes.len() > 1 => {
            Err(Error::refused(format!("it has rows above the header {}", shown(&table[0])))
                .help("remove them, or save each table in a file of its own"))
        }
        (true, false) => Ok(0),
        (false, false) if table.len() == 1 => Ok(0),
        _ => Ok(at),
    }
}

/// Refuses a header that goes on in a second row, of names or of units.
pub fn check_single(table: &[Row]) -> Result<()> {
    let [header, second, below @ ..] = table else { return Ok(()) };
    let is_word = |cell: &str| {
        !cell.contains(|c: char| c.is_ascii_digit())
            && cell.parse::<f64>().is_err()
            && !MISSING.contains(&&*cell.to_lowercase())
    };
    let is_above_values = |at: usize| {
        below.iter().all(|row| is_value(cell(row, at)) || is_blank(cell(row, at)))
            && below.iter().filter(|row| is_value(cell(row, at))).count() > 1
    };
    let filled = || (0..second.len()).filter(|&at| !is_blank(&second[at]));
    let has_units =
        header.len() > 1 && filled().all(|at| is_word(cell(second, at)) && is_above_values(at));
    let has_names = filled().any(|at| at > 0 && is_blank(cell(header, at)))
        && filled().all(|at| !is_value(&second[at]))
        && is_evident(&table[1..]);
    if !has_units && !has_names {
        return Ok(());
    }
    Err(Error::refused(format!(
        "its header seems to have two rows, {} and {}",
        shown(header),
        shown(second)
    ))
    .help("keep one row of names above the values"))
}

/// The columns' names, as DuckDB makes them of a header: trimmed, never empty and never the same.
pub fn names(header: &[String]) -> Vec<String> {
    let digits = header.len().saturating_sub(1).to_string().len();
    let mut repeats: FxHashMap<String, usize> = FxHashMap::default();
    let named = header.iter().enumerate().map(|(at, cell)| {
        let mut name =
            if is_blank(cell) { format!("column{at:0digits$}") } else { cell.trim().to_owned() };
        while let Some(count) = repeats.get_mut(&name.to_ascii_lowercase()) {
            *count += 1;
            name = format!("{name}_{count}");
        }
        repeats.insert(name.to_ascii_lowercase(), 0);
        name
    });
    named.collect()
}

/// For each column, whether the writer put spaces around its values, which are no part of them.
pub fn spaced(table: &[Row]) -> Vec<bool> {
    let Some((header, below)) = table.split_first() else { return vec![false] };
    let is_all = header.iter().any(|cell| !is_blank(cell) && cell.trim() != cell);
    let is_spaced = |at: usize| {
        let cells = || below.iter().filter_map(|row| row.get(at)).filter(|cell| !is_blank(cell));
        at > 0 && cells().count() > 1 && cells().all(|cell| cell.starts_with(' '))
    };
    (0..header.len()).map(|at| is_all || is_spaced(at)).collect()
}

/// Whether each cell of the header has the kinds of character that a value below it has.
pub fn resembles_values(table: &[Row]) -> bool {
    let Some((header, below)) = table.split_first() else { return false };
    let kinds = |cell: &str| {
        let tests = [char::is_lowercase, char::is_uppercase, char::is_numeric, |c: char| {
            !c.is_alphanumeric() && !matches!(c, ' ' | '_')
        }];
        tests.map(|test| cell.contains(test))
    };
    header.iter().enumerate().all(|(at, name)| {
        let seen: FxHashSet<_> = below.iter().map(|row| kinds(cell(row, at))).collect();
        is_value(name)
            || name.contains(['@', '/'])
            || seen.contains(&kinds(name.trim()))
            || below.is_empty() && name.contains('.')
    })
}
