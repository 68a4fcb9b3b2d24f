//! What changed between two packs.

use std::hash::BuildHasher;

use rustc_hash::{FxHashMap, FxHashSet};
use specgen_ir::Access;
use specgen_pack::file::read::{Pack, PackedTable, Stored};

use super::pack::{printable, shown, single_values};
use super::report::{Report, count};

pub(super) fn describe(old: &Pack, new: &Pack) -> String {
    let mut report = Report::default();
    let [from, to] = [old, new].map(|pack| printable(pack.head.fingerprint));
    report.line(
        "fingerprint",
        &if from == to { format!("{to}, the same") } else { format!("{from} -> {to}") },
    );

    let term = |pack: &Pack, name: &str| {
        pack.head
            .terms
            .iter()
            .find(|term| term.0 == name)
            .map_or("absent", |term| term.1)
            .to_owned()
    };
    let (mut seen, mut terms) = (FxHashSet::default(), Vec::new());
    for (name, _) in old.head.terms.iter().chain(&new.head.terms) {
        let (before, after) = (term(old, name), term(new, name));
        if before != after && seen.insert(name) {
            let lines =
                [name.trim_end_matches(','), &format!("was {before}"), &format!("now {after}")];
            terms.push(lines.map(printable).join("\n  "));
        }
    }
    if terms.is_empty()
        && old.head.release == new.head.release
        && old.head.program != new.head.program
    {
        terms.push("the way that the query was compiled".to_owned());
    }
    report.section("they need different code, as these differ", terms);

    let mut earlier: Vec<&PackedTable> = old.tables.iter().collect();
    let tables = new.tables.iter().map(|table| {
        let at = earlier.iter().position(|other| other.schema == table.schema);
        let lines = match at.map(|at| earlier.remove(at)) {
            Some(before) => table_change(before, table),
            None => vec![format!("{}: new, or with other columns", table.schema.name)],
        };
        lines.iter().map(|line| printable(line)).collect::<Vec<_>>().join("\n  ")
    });
    report.section("tables", tables.collect());

    let models =
        new.models.iter().map(|model| match old.models.iter().find(|it| it.name == model.name) {
            Some(before) if before.bytes == model.bytes => format!("{}: the same", model.name),
            Some(before) if before.summary == model.summary => {
                format!("{}: other weights", model.name)
            }
            Some(before) => {
                format!("{}: was {}; now {}", model.name, before.summary, model.summary)
            }
            None => format!("{}: new", model.name),
        });
    report.section("models", models.map(|line| printable(&line)).collect());
    report.0
}

/// The tables have the same columns.
fn table_change(old: &PackedTable, new: &PackedTable) -> Vec<String> {
    let (name, columns) = (&new.schema.name, &new.schema.columns);
    let mut lines = Vec::new();
    if let Some((before, after)) = single_values(old).zip(single_values(new)) {
        for (series, (before, after)) in columns.iter().zip(before.into_iter().zip(after)) {
            if before != after {
                let [before, after] = [before, after].map(|value| shown(series, value));
                lines.push(match before == after {
                    true => format!("{} changed", series.column.name),
                    false => format!("{} = {before} -> {after}", series.column.name),
                });
            }
        }
    } else {
        let Difference { added, removed, changed } = difference(old, new);
        lines.extend((added > 0).then(|| format!("{} added", count(added, "row"))));
        lines.extend((removed > 0).then(|| format!("{} removed", count(removed, "row"))));
        let changed = columns.iter().zip(changed).filter(|(_, rows)| *rows > 0);
        lines.extend(
            changed
                .map(|(it, rows)| format!("{} changed in {}", it.column.name, count(rows, "row"))),
        );
    }
    let rows = match old.rows == new.rows {
        true if lines.is_empty() => "the same".to_owned(),
        true => count(new.rows, "row"),
        false => format!("{} -> {}", old.rows, count(new.rows, "row")),
    };
    lines.insert(0, format!("{name}: {rows}"));
    lines
}

struct Difference {
    added: usize,
    removed: usize,
    /// For each column, in how many of the rows that both have.
    changed: Vec<usize>,
}

/// A row is known by its key and its order, or if those may repeat, by all its values.
fn difference(old: &PackedTable, new: &PackedTable) -> Difference {
    let (all, is_many) = (new.schema.series().count(), new.schema.access == Access::Many);
    let width = if is_many { 0 } else { new.schema.columns.len() };
    let hasher = std::hash::RandomState::new();
    // For each row: how often each pack has it, and where its old values are.
    let mut rows = FxHashMap::<u64, ([usize; 2], usize)>::default();
    let (mut before, mut changed) = (Vec::<Stored>::new(), vec![0; width]);
    for (side, table) in [old, new].into_iter().enumerate() {
        table.each_row(&mut |row| {
            let (key, values) = row.split_at(all - width);
            let (counts, start) =
                rows.entry(hasher.hash_one(key)).or_insert(([0; 2], before.len()));
            if counts[side] > 0 && !is_many {
                return;
            }
            counts[side] += 1;
            match side {
                0 => before.extend(values),
                _ if counts[0] > 0 => {
                    let pairs = changed.iter_mut().zip(values.iter().zip(&before[*start..]));
                    pairs.for_each(|(rows, (after, before))| *rows += usize::from(after != before));
                }
                _ => {}
            }
        });
    }
    let more =
        |side: usize| rows.values().map(|(it, _)| it[side].saturating_sub(it[1 - side])).sum();
    Difference { added: more(1), removed: more(0), changed }
}
