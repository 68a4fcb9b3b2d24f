//! What a pack holds.

use std::fmt::Display;

use specgen_duck::check::show;
use specgen_ir::Series;
use specgen_ir::error::{Error, Result};
use specgen_pack::file::read::{Pack, PackedTable, Stored};
use specgen_runtime::__v1::pack::Reader;
use specgen_runtime::Arena;

use super::report::{Report, count, size};

/// A longer value is cut.
const WIDEST_VALUE: usize = 60;

pub(super) fn with<T>(
    bytes: &[u8],
    name: impl Display,
    work: impl FnOnce(&Pack) -> T,
) -> Result<T> {
    let arena = Arena::new();
    let pack = Reader::new(bytes, &arena).map_err(Into::into).and_then(Pack::read);
    Ok(work(&pack.map_err(|cause| Error::refused(format!("cannot open {name}: {cause}")))?))
}

pub(super) fn describe(pack: &Pack, bytes: usize) -> String {
    let mut report = Report::default();
    report.line("fingerprint", &printable(pack.head.fingerprint));
    report.line("size", &size(bytes).to_string());
    report.line("written by", &format!("specgen {}", printable(pack.head.release)));
    let terms = pack.head.terms.iter().filter(|(name, _)| !name.starts_with("the table"));
    let terms = terms.map(|(name, term)| format!("{}: {term}", name.trim_end_matches(',')));
    report.section("for code with", terms.map(|line| printable(&line)).collect());
    describe_tables(pack, &mut report);
    let models = pack
        .models
        .iter()
        .map(|it| format!("{}: {}; {}", it.name, it.summary, size(it.bytes.len())));
    report.section("models", models.map(|line| printable(&line)).collect());
    report.0
}

pub(super) fn describe_tables(pack: &Pack, report: &mut Report) {
    let describe = |table: &PackedTable| {
        let (schema, bytes) = (&table.schema, size(table.size));
        let mut lines = vec![format!("{}: {}, {bytes}", schema.name, count(table.rows, "row"))];
        let names = |all: &[Series]| {
            let all: Vec<_> =
                all.iter().map(|it| format!("{} {}", it.column.name, it.column.ty)).collect();
            if all.is_empty() { "none".to_owned() } else { all.join(", ") }
        };
        match single_values(table) {
            Some(values) => {
                let values = schema.columns.iter().zip(values);
                lines.extend(
                    values.map(|(it, value)| format!("{} = {}", it.column.name, shown(it, value))),
                );
            }
            None => {
                lines.push(format!("layout   {}", table.index));
                lines.push(format!("keys     {}", names(&schema.keys)));
                lines.extend(
                    schema
                        .order()
                        .map(|it| format!("nearest  {}", names(std::slice::from_ref(it)))),
                );
                lines.push(format!("columns  {}", names(&schema.columns)));
            }
        }
        lines.iter().map(|line| printable(line)).collect::<Vec<_>>().join("\n  ")
    };
    report.section("tables in the pack", pack.tables.iter().map(describe).collect());
}

/// The one value of each column, if every request gets the same row.
pub(super) fn single_values<'a>(table: &PackedTable<'a>) -> Option<Vec<Stored<'a>>> {
    let is_single =
        table.schema.keys.is_empty() && table.schema.order().is_none() && table.rows <= 1;
    let mut values = is_single.then(|| table.miss())?;
    table.each_row(&mut |row| values = row.to_vec());
    Some(values)
}

pub(super) fn shown(series: &Series, value: Stored) -> String {
    let ty = &series.column.ty;
    let text = value.value(ty).map_or_else(|| format!("a {ty}"), |value| show(ty, &value));
    match text.floor_char_boundary(WIDEST_VALUE) {
        end if end < text.len() => format!("{}...", &text[..end]),
        _ => text,
    }
}

/// One line that cannot move a terminal's cursor.
pub(super) fn printable(text: &str) -> String {
    text.chars()
        .flat_map(|c| if c.is_control() { c.escape_debug().collect() } else { vec![c] })
        .collect()
}
