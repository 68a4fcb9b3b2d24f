//! Reads any pack by what it says of itself, with no code for its query.

use specgen_ir::types::{Column, Type};
use specgen_ir::value::Value;
use specgen_ir::{Access, Cmp, Home, Series, Table, Ty};
use specgen_runtime::__v1::pack::{Head, Reader, Text, cell, is_set};
use specgen_runtime::__v1::table::values;

use super::cells::{fixed, skip};
use super::table::Description as Described;
use super::{Description, Form, Spot};

pub struct Pack<'a> {
    pub head: Head<'a>,
    pub tables: Vec<PackedTable<'a>>,
    pub models: Vec<PackedModel<'a>>,
}

pub struct PackedModel<'a> {
    pub name: String,
    pub summary: String,
    pub bytes: &'a [u8],
}

pub struct PackedTable<'a> {
    /// It has no values.
    pub schema: Table,
    pub rows: usize,
    /// What kind of index it has.
    pub index: String,
    pub size: usize,
    form: Form,
    runs: &'a [u8],
    cells: &'a [u8],
    pools: [&'a [u8]; 2],
    /// For each of [`Form::spots`], the bytes of each of its lists or structs.
    nested: Vec<Vec<&'a [u8]>>,
}

/// A value as it is stored. Values of one column are equal if these are.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Stored<'a>(Option<&'a [u8]>);

impl Stored<'_> {
    /// `None` for a list or a struct.
    pub fn value(self, ty: &Type) -> Option<Value> {
        let Some(bytes) = self.0 else { return Some(Value::Null) };
        match Ty::of(ty) {
            Ty::Str => Some(Value::Text(String::from_utf8_lossy(bytes).into())),
            Ty::Bytes => Some(Value::Blob(bytes.into())),
            Ty::List(_) | Ty::Struct(_) => None,
            ty => Some(fixed(&ty, bytes)),
        }
    }
}

type Failure = Box<dyn std::error::Error>;

impl<'a> Pack<'a> {
    pub fn read(mut from: Reader<'a>) -> Result<Self, Failure> {
        let mut pack =
            Self { head: Head::read(&mut from)?, tables: Vec::new(), models: Vec::new() };
        while !from.is_done() {
            match serde_json::from_slice(from.bytes()?).map_err(|_| DAMAGED)? {
                Description::Table(table) => pack.tables.push(PackedTable::read(table, &mut from)?),
                Description::Model { name, summary } => {
                    let (_size, bytes) = (from.number()?, from.aligned()?);
                    pack.models.push(PackedModel { name, summary, bytes });
                }
            }
        }
        Ok(pack)
    }
}

const DAMAGED: &str = "the pack is damaged: a table is not as it says";

impl<'a> PackedTable<'a> {
    fn read(described: Described, from: &mut Reader<'a>) -> Result<Self, Failure> {
        let Described { name, rows, index, keys, has_runs, order, columns } = described;
        let series = |(name, ty, nullable): super::table::Column| {
            let column = Column { name, ty: ty.into_type().ok_or(DAMAGED)?, nullable };
            Ok::<_, &str>(Series { column, values: Vec::new(), miss: Value::Null })
        };
        let [keys, columns] =
            [keys, columns].map(|all| all.into_iter().map(series).collect::<Result<_, _>>());
        let access = match order {
            // The direction does not change where a value is.
            Some(order) => Access::Nearest { order: series(order)?, cmp: Cmp::Ge },
            None if has_runs => Access::Many,
            None => Access::Unique,
        };
        let schema =
            Table { name, rows: 0, keys: keys?, access, columns: columns?, home: Home::Pack };
        let form = Form::of(&schema);
        let (_seed, pilots, runs, cells) =
            (from.number()?, from.aligned()?, from.aligned()?, from.aligned()?);
        let (_shift, _longest, guide) = (from.number()?, from.number()?, from.aligned()?);
        let pools = [from.bytes()?, from.bytes()?];
        let mut size =
            [pilots, runs, cells, guide, pools[0], pools[1]].map(<[u8]>::len).iter().sum();
        let mut nested = Vec::new();
        for spot in form.spots() {
            let (mut rest, mut all) =
                (if spot.is_nested() { from.bytes()? } else { &[] }, Vec::new());
            size += rest.len();
            while !rest.is_empty() {
                let before = rest;
                skip(&spot.ty, &mut rest).filter(|()| rest.len() < before.len()).ok_or(DAMAGED)?;
                all.push(&before[..before.len() - rest.len()]);
            }
            nested.push(all);
        }
        if cells.len() < form.row_bytes {
            return Err(DAMAGED.into());
        }
        Ok(Self { schema, rows, index, size, form, runs, cells, pools, nested })
    }

    /// Each row's value for each of [`Table::series`]. An empty place of the index repeats a key.
    pub fn each_row(&self, visit: &mut dyn FnMut(&[Stored<'a>])) {
        let (rows, mut values) = (self.cells.chunks_exact(self.form.row_bytes), Vec::new());
        let rows = || rows.clone().take(rows.len() - 1);
        let mut visit = |entry: &'a [u8], row: &'a [u8]| {
            values.clear();
            values.extend(self.values(entry, row));
            visit(&values);
        };
        let Some(run_bytes) = self.form.run_bytes else {
            return rows().for_each(|row| visit(row, row));
        };
        let mut is_seen = vec![false; rows().len()];
        for run in self.runs.chunks_exact(run_bytes) {
            let [start, end] = [0, 4].map(|at| cell::<u32>(run, self.form.key_bytes + at) as usize);
            let run_rows = rows().enumerate().take(end).skip(start);
            let new = run_rows.take_while(|(at, _)| !std::mem::replace(&mut is_seen[*at], true));
            new.for_each(|(_, row)| visit(run, row));
        }
    }

    /// The columns of the miss row, where a table of single values has them.
    pub fn miss(&self) -> Vec<Stored<'a>> {
        let row = self.cells.chunks_exact(self.form.row_bytes).next_back().expect("it was checked");
        let first = self.form.spots().count() - self.form.columns.len();
        self.form.columns.iter().zip(first..).map(|(spot, at)| self.value(row, spot, at)).collect()
    }

    fn values(&self, entry: &'a [u8], row: &'a [u8]) -> impl Iterator<Item = Stored<'a>> {
        let holder = move |at| if at < self.form.keys.len() { entry } else { row };
        self.form.spots().enumerate().map(move |(at, spot)| self.value(holder(at), spot, at))
    }

    fn value(&self, bytes: &'a [u8], spot: &Spot, at: usize) -> Stored<'a> {
        let own = &bytes[spot.start..][..spot.size()];
        let is_hashed = at < self.form.keys.len() && !self.form.is_sorted();
        let value = match (&spot.ty, own.first_chunk()) {
            (Ty::Str | Ty::Bytes, Some(word)) if is_hashed => Text::of_cell(word, self.pools[1]),
            (Ty::Str | Ty::Bytes, _) => {
                let [start, len] = [0, 4].map(|at| cell::<u32>(own, at).into());
                values(self.pools[usize::from(spot.ty == Ty::Bytes)], start, len)
            }
            _ if spot.is_nested() => {
                self.nested[at].get(cell::<u32>(own, 0) as usize).copied().unwrap_or_default()
            }
            _ => own,
        };
        Stored(spot.flag.is_none_or(|flag| is_set(bytes, flag)).then_some(value))
    }
}
