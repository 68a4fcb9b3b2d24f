//! Tables in which rows share a key: the index finds their run.

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;
use specgen_ir::types::Int;
use specgen_ir::value::Value;
use specgen_ir::{Access, Cmp, Series, Table};
use specgen_runtime::__v1::order::SqlOrd;

use super::key::{bounds, canonical};
use super::{Arranged, Field, Force, Guide, Role, Store, hash, index, width_of};

pub struct Runs<'a> {
    pub store: Store<'a>,
    /// The most rows that a search has to step over.
    pub longest: usize,
    pub guide: Option<Guide>,
}

impl Runs<'_> {
    pub(super) fn bytes(&self) -> usize {
        let guide = self.guide.iter().map(|guide| guide.starts.len() * width_of(&guide.starts));
        self.store.bytes() + guide.sum::<usize>()
    }
}

pub(super) fn arrange(table: &Table, force: Force) -> Arranged<'_> {
    let mut runs = group(table);
    let mut columns = Field::columns(table);
    let mut fields = Vec::new();
    let keys = table.keys.iter().enumerate();
    let keys = keys.map(|(at, series)| of_first_rows(Role::Key(at), series, &runs)).collect();
    if let Access::Nearest { order, cmp } = &table.access {
        runs.iter_mut().for_each(|run| sort(run, order, *cmp));
        columns.insert(0, Field::of(Role::Order, order));
    }
    let (rows, starts) = (runs.concat(), offsets(runs.iter().map(Vec::len)));
    fields.push(numbers(Role::Start, "start", &starts[..runs.len()]));
    fields.push(numbers(Role::End, "end", &starts[1..]));
    let unguided = runs.iter().map(Vec::len).max().unwrap_or(0);
    let guide = table.order().and_then(|order| {
        bounds(order.values.iter()).filter(|(least, most)| most - least < i64::MAX.into())?;
        let at = |row: u32| order.values[rows[row as usize] as usize].as_int().unwrap_or_default();
        let guide = Some(Guide::fit(&starts, at)).filter(|guide| unguided >= 4 * guide.longest)?;
        let lasts: Vec<u32> = (0..runs.len()).map(|run| guide.last(run)).collect();
        fields.push(Field { name: "first".into(), ..of_first_rows(Role::First, order, &runs) });
        fields.push(numbers(Role::Guide, "guide", &guide.parts[..runs.len()]));
        fields.push(numbers(Role::Last, "last", &lasts));
        Some(guide)
    });
    let longest = guide.as_ref().map_or(unguided, |guide| guide.longest);

    let (index, store) = index::build(keys, fields, runs.len(), force);
    let labels = table.keys.iter().enumerate().map(|(at, series)| Field::of(Role::Key(at), series));
    let rows = Store { labels: labels.collect(), ..Store::new(columns, rows, force) };
    Arranged { index, rows, runs: Some(Runs { store, longest, guide }) }
}

/// The rows of each distinct key, in the table's order.
fn group(table: &Table) -> Vec<Vec<u32>> {
    let mut known = IndexMap::<Vec<Value>, (), _>::with_hasher(FxBuildHasher);
    let groups = (0..table.rows).map(|row| {
        let key = table.keys.iter().map(|series| canonical(&series.values[row]));
        known.insert_full(key.collect(), ()).0
    });
    let groups = groups.collect();
    let (rows, starts) = hash::grouped(groups, known.len());
    starts.windows(2).map(|pair| rows[pair[0]..pair[1]].to_vec()).collect()
}

/// Puts first the rows that the most probes pass, so that the nearest is the last that passes.
fn sort(run: &mut Vec<u32>, order: &Series, cmp: Cmp) {
    let compare = |a: &u32, b: &u32| order.values[*a as usize].sql_cmp(&order.values[*b as usize]);
    run.sort_by(compare);
    run.dedup_by(|a, b| compare(a, b).is_eq());
    if matches!(cmp, Cmp::Lt | Cmp::Le) {
        run.reverse();
    }
}

fn of_first_rows<'a>(role: Role, series: &'a Series, runs: &[Vec<u32>]) -> Field<'a> {
    let values = runs.iter().map(|run| series.values[run[0] as usize].clone());
    Field { values: values.collect(), ..Field::of(role, series) }
}

fn numbers<'a>(role: Role, name: &str, values: &[u32]) -> Field<'a> {
    Field::numbers(role, name, Int::U32, values.iter().map(|&value| value.into()))
}

/// Where each of some parts starts, and where the last one ends.
fn offsets(sizes: impl Iterator<Item = usize>) -> Vec<u32> {
    let ends = sizes.scan(0, |end, size| {
        *end += size as u32;
        Some(*end)
    });
    [0].into_iter().chain(ends).collect()
}
