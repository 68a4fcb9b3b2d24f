//! Saves probes: joins on one key share a table, and a join on a table's own columns is made now.

use std::collections::HashMap;

use specgen_ir::types::{Column, Type};
use specgen_ir::value::Value;
use specgen_ir::{Access, Home, Series, Table, Ty};

use super::store::Probed;
use super::{Binder, Exprs, Matches, Scan, Step, Tables};

/// Above this, a wider row misses the cache about as often as a second probe does.
const MAX_ROWS: usize = 1 << 16;

/// A merged table may have this many times the cells of its parts.
const MAX_GROWTH: usize = 4;

pub(super) fn merge(exprs: &Exprs, steps: &mut [Step], tables: &mut Tables) {
    let mut scans = Vec::new();
    super::step::each_scan(steps, &mut |scan| scans.push(scan.clone()));
    let is_keyed = |scan: &Scan| {
        scan.index.as_ref().is_some_and(|index| index.len != Some(0) && !index.keys.is_empty())
    };
    scans.retain(is_keyed);
    let is_unique = |scan: &&Scan| {
        scan.index.as_ref().is_some_and(|index| matches!(index.matches, Matches::One))
    };
    // From the end, so that a table takes along what was joined to it.
    for scan in scans.iter().rev().filter(is_unique).filter(|scan| scan.conditions.is_empty()) {
        let probes = tables.views[&scan.binder].keys.iter();
        if let [parent] = exprs[probes.map(|key| key.probe).next().expect("it has keys")].reads[..]
            && scans.iter().any(|other| other.binder == parent)
        {
            tables.chain(parent, scan.binder);
        }
    }
    let mut by_probes: HashMap<_, Vec<Binder>> = HashMap::new();
    for scan in scans.iter().filter(is_unique) {
        let view = &tables.views[&scan.binder];
        let mut probes = view.keys.clone();
        probes.sort();
        if view.parent.is_none() {
            let earlier = by_probes.entry(probes).or_default();
            if !earlier.iter().any(|&first| tables.share(first, scan.binder)) {
                earlier.push(scan.binder);
            }
        }
    }
}

/// The rows' keys, if the table is small and keys that SQL calls equal have equal bits.
fn keys_of(table: &Table, order: &[usize]) -> Option<Vec<Vec<Value>>> {
    let is_exact = |key: &Series| {
        matches!(Ty::of(&key.column.ty), Ty::Bool | Ty::Int(_) | Ty::Str | Ty::Bytes)
    };
    let key = |row: usize| order.iter().map(|&at| table.keys[at].values[row].clone()).collect();
    (table.rows <= MAX_ROWS && table.keys.iter().all(is_exact))
        .then(|| (0..table.rows).map(key).collect())
}

fn cells(table: &Table) -> usize {
    table.rows * (table.keys.len() + table.columns.len())
}

impl Tables {
    /// Adds the columns of `child`'s table to `parent`'s, whose rows hold all that `child` probes with.
    fn chain(&mut self, parent: Binder, child: Binder) -> Option<()> {
        let (from, to) = (&self.views[&child], &self.views[&parent]);
        let (source, target) = (&self.tables[from.table], &self.tables[to.table]);
        let probes = from.keys.iter().map(|key| {
            (!to.guarded.contains(&key.probe)).then_some(())?;
            let series = &target.columns[*to.columns.get(&key.probe)?];
            (!key.is_flagged && series.miss.is_null()).then_some(series)
        });
        let probes: Vec<&Series> = probes.collect::<Option<_>>()?;
        if target.rows > MAX_ROWS
            || target.rows * source.columns.len() > MAX_GROWTH * (cells(source) + cells(target))
        {
            return None;
        }
        let keys = keys_of(source, &Vec::from_iter(0..source.keys.len()))?;
        let rows: HashMap<Vec<Value>, usize> = keys.into_iter().zip(0..).collect();
        let matched = |row: usize| {
            rows.get(&Vec::from_iter(probes.iter().map(|probe| probe.values[row].clone()))).copied()
        };
        let matches: Vec<Option<usize>> = (0..target.rows).map(matched).collect();
        self.absorb(to.table, from.table, &matches);
        self.views.get_mut(&child)?.parent = Some(parent);
        Some(())
    }

    /// Gives two scans that probe with the same values one table, with the keys of both.
    fn share(&mut self, first: Binder, second: Binder) -> bool {
        let (a, b) = (&self.views[&first], &self.views[&second]);
        let (left, right) = (&self.tables[a.table], &self.tables[b.table]);
        let series_of = |key: &Probed| {
            let before = b.keys.iter().take_while(|other| *other != key);
            let start: usize = before.map(|other| 1 + usize::from(other.is_flagged)).sum();
            start..=start + usize::from(key.is_flagged)
        };
        let order: Vec<usize> = a.keys.iter().flat_map(series_of).collect();
        let is_repeated = (1..a.keys.len()).any(|at| a.keys[..at].contains(&a.keys[at]));
        let own = keys_of(left, &Vec::from_iter(0..left.keys.len()));
        let (Some(own), Some(other), false) = (own, keys_of(right, &order), is_repeated) else {
            return false;
        };
        let mut rows: indexmap::IndexMap<Vec<Value>, [Option<usize>; 2]> = Default::default();
        for (side, keys) in [own, other].into_iter().enumerate() {
            keys.into_iter()
                .enumerate()
                .for_each(|(row, key)| rows.entry(key).or_default()[side] = Some(row));
        }
        let width = left.keys.len() + left.columns.len() + right.columns.len();
        if rows.len() * width > MAX_GROWTH * (cells(left) + cells(right)) {
            return false;
        }
        let key = |(at, series): (usize, &Series)| Series {
            values: rows.keys().map(|key| key[at].clone()).collect(),
            column: series.column.clone(),
            miss: Value::Null,
        };
        let merged = Table {
            name: left.name.clone(),
            rows: rows.len(),
            keys: left.keys.iter().enumerate().map(key).collect(),
            access: Access::Unique,
            columns: Vec::new(),
            home: Home::Code,
        };
        let (sources, keys) = ([a.table, b.table], a.keys.clone());
        self.tables.push(merged);
        for (side, source) in sources.into_iter().enumerate() {
            self.absorb(
                self.tables.len() - 1,
                source,
                &Vec::from_iter(rows.values().map(|rows| rows[side])),
            );
        }
        self.views.entry(second).and_modify(|view| view.keys = keys);
        true
    }

    /// Moves the columns of table `source` to `target`, each of whose rows takes the row that
    /// `matches` gives, or else the miss row.
    fn absorb(&mut self, target: usize, source: usize, matches: &[Option<usize>]) {
        let moved = std::mem::take(&mut self.tables[source].columns);
        let name = format!("in_{}", self.tables[source].name);
        let columns = &mut self.tables[target].columns;
        let offset = columns.len();
        columns.extend(moved.into_iter().map(|series| {
            let is_bare = series.miss.is_null() && !series.column.nullable;
            let filler =
                if is_bare { Ty::of(&series.column.ty).placeholder() } else { series.miss.clone() };
            let values =
                matches.iter().map(|row| row.map_or(&filler, |row| &series.values[row]).clone());
            Series { values: values.collect(), ..series }
        }));
        let present = matches.contains(&None).then(|| {
            columns.push(Series {
                column: Column { name, ty: Type::Boolean, nullable: false },
                values: matches.iter().map(|row| Value::Bool(row.is_some())).collect(),
                miss: Value::Bool(false),
            });
            columns.len() - 1
        });
        for view in self.views.values_mut().filter(|view| view.table == source) {
            view.table = target;
            view.columns.values_mut().for_each(|column| *column += offset);
            view.present = view.present.map(|column| column + offset).or(present);
        }
    }
}
