//! Rows in the order that their index wants.

use std::borrow::Cow;
use std::cmp::Ordering;

use specgen_ir::types::{Int, Type};
use specgen_ir::value::Value;
use specgen_ir::{Series, Table, Ty};
use specgen_runtime::__v1::order::SqlOrd;

use super::Force;
use super::pack::Packed;

/// Past either of these, rows are bytes: rustc is slow on long literals, and nobody reads them.
const READABLE_ROWS: usize = 4096;
const READABLE_CELLS: usize = 50_000;

/// What a field is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// One of the table's columns.
    Column(usize),
    /// One of the table's keys.
    Key(usize),
    /// A word of the packed key.
    Word(usize),
    Order,
    /// Of a run: where its rows start and end.
    Start,
    End,
    /// Of a run: its first order, where its part of the guide starts, and that part's last index.
    First,
    Guide,
    Last,
}

pub struct Field<'a> {
    pub role: Role,
    pub name: String,
    pub ty: Ty,
    pub nullable: bool,
    pub values: Cow<'a, [Value]>,
    pub miss: Value,
}

impl<'a> Field<'a> {
    pub(super) fn of(role: Role, series: &'a Series) -> Self {
        let Series { column, values, miss } = series;
        let is_loaded = matches!(role, Role::Column(_));
        Self {
            role,
            name: column.name.clone(),
            ty: Ty::of(&column.ty),
            nullable: is_loaded && column.nullable,
            values: values.into(),
            miss: if is_loaded { miss.clone() } else { Value::Null },
        }
    }

    pub(super) fn columns(table: &'a Table) -> Vec<Self> {
        let columns = table.columns.iter().enumerate();
        columns.map(|(at, series)| Self::of(Role::Column(at), series)).collect()
    }

    pub(super) fn numbers(
        role: Role,
        name: &str,
        int: Int,
        values: impl Iterator<Item = u64>,
    ) -> Self {
        let values = values.map(|value| Value::Int(value.into())).collect();
        let (name, ty) = (name.to_owned(), Ty::Int(int));
        Self { role, name, ty, nullable: false, values, miss: Value::Null }
    }

    /// The values at `picks`, and then the miss row's.
    pub fn picked<'s>(&'s self, picks: &'s [u32]) -> impl Iterator<Item = &'s Value> + Clone {
        let values = &*self.values;
        picks.iter().map(|&pick| &values[pick as usize]).chain([&self.miss])
    }
}

pub struct Store<'a> {
    pub fields: Vec<Field<'a>>,
    /// For each position, which of the fields' values stand there. The miss row comes after them.
    pub picks: Vec<u32>,
    /// Keys that no field holds, for a reader of the source.
    pub labels: Vec<Field<'a>>,
    pub packed: Option<Packed>,
}

impl<'a> Store<'a> {
    pub(super) fn new(fields: Vec<Field<'a>>, picks: Vec<u32>, force: Force) -> Self {
        let cells = || fields.iter().flat_map(|field| field.picked(&picks)).map(cells);
        let is_large = || picks.len() > READABLE_ROWS || cells().sum::<usize>() > READABLE_CELLS;
        let packed = force.packed.unwrap_or_else(is_large).then(|| Packed::new(&fields, &picks));
        Self { fields, picks, labels: Vec::new(), packed }
    }

    /// The position of the miss row.
    pub fn miss(&self) -> usize {
        self.picks.len()
    }

    /// The positions in the order of their keys. Those that share one keep their own order.
    pub fn by_key(&self) -> Vec<usize> {
        let held = self.fields.iter().filter(|field| matches!(field.role, Role::Key(_)));
        let keys = Vec::from_iter(held.chain(&self.labels));
        let mut positions = Vec::from_iter(0..self.picks.len());
        positions.sort_by(|&a, &b| compare(keys.iter().copied(), self.picks[a], self.picks[b]));
        positions
    }

    pub fn position(&self, role: Role) -> Option<usize> {
        self.fields.iter().position(|field| field.role == role)
    }

    /// The size of a row, without what it points at.
    pub fn row_bytes(&self) -> usize {
        if let Some(packed) = &self.packed {
            return packed.width;
        }
        let sizes = self.fields.iter().map(|field| {
            let size = size_of_bare(&field.ty);
            size + usize::from(field.nullable) * size.min(8)
        });
        sizes.sum::<usize>().next_multiple_of(8)
    }

    pub fn bytes(&self) -> usize {
        let outside = match &self.packed {
            Some(packed) => packed.cells.iter().map(|(cell, _)| cell.pool_bytes()).sum::<usize>(),
            None => self.fields.iter().flat_map(|field| &*field.values).map(pointed_at).sum(),
        };
        self.row_bytes() * (self.miss() + 1) + outside
    }
}

/// Orders two rows by their keys.
pub(super) fn compare<'k>(keys: impl Iterator<Item = &'k Field<'k>>, a: u32, b: u32) -> Ordering {
    let mut orders = keys.map(|key| key.values[a as usize].sql_cmp(&key.values[b as usize]));
    orders.find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
}

fn cells(value: &Value) -> usize {
    1 + value.items().map_or(pointed_at(value) / 64, |items| items.iter().map(cells).sum())
}

/// The bytes that a value takes outside its row, roughly.
pub(super) fn pointed_at(value: &Value) -> usize {
    match value {
        Value::Text(text) => text.len(),
        Value::Blob(bytes) => bytes.len(),
        Value::List(items) | Value::Struct(items) => {
            items.iter().map(|item| 8 + pointed_at(item)).sum()
        }
        _ => 0,
    }
}

fn size_of_bare(ty: &Ty) -> usize {
    let field = |(_, ty): &(String, Type)| 8 + size_of_bare(&Ty::of(ty));
    match ty {
        Ty::Bool => 1,
        Ty::Int(int) => int.bits() as usize / 8,
        Ty::F32 => 4,
        Ty::F64 | Ty::Row(_) => 8,
        Ty::Str | Ty::Bytes | Ty::Interval => 16,
        Ty::List(_) | Ty::Buffer(_) => 24,
        Ty::Struct(fields) => fields.iter().map(field).sum(),
    }
}
