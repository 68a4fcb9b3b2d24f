//! Where a pack's table has each value, which follows from the types alone.

use specgen_ir::types::Int;
use specgen_ir::{Access, Series, Table, Ty};

use crate::layout::padded;

/// A value's place in a row or in a run.
#[derive(Clone, Debug)]
pub struct Spot {
    pub ty: Ty,
    pub start: usize,
    /// The bit that is set where it is not NULL, if it can be.
    pub flag: Option<usize>,
}

impl Spot {
    /// Text is its place in a pool, and a list or a struct its position among its column's.
    pub fn size(&self) -> usize {
        size(&self.ty)
    }

    pub fn is_nested(&self) -> bool {
        matches!(self.ty, Ty::List(_) | Ty::Struct(_))
    }

    /// Whether it is an integer that an `i64` holds.
    pub fn is_narrow(&self) -> bool {
        matches!(self.ty, Ty::Int(int) if int.bits() <= 64 && int != Int::U64)
    }
}

pub(super) fn size(ty: &Ty) -> usize {
    match ty {
        Ty::Bool => 1,
        Ty::Int(int) => int.bits() as usize / 8,
        Ty::F32 | Ty::List(_) | Ty::Struct(_) => 4,
        Ty::F64 | Ty::Str | Ty::Bytes => 8,
        Ty::Interval => 16,
        Ty::Buffer(_) | Ty::Row(_) => unreachable!("no table holds a {ty}"),
    }
}

/// An entry starts with its keys. In a run, there follow the `u32`s of its first row and of the one
/// after its last. If it is guided, there follow its first order as an `i64`, and the `u32`s of where
/// its part of the guide starts, and of that part's last index.
pub struct Form {
    pub keys: Vec<Spot>,
    pub key_bytes: usize,
    pub order: Option<Spot>,
    pub columns: Vec<Spot>,
    pub row_bytes: usize,
    /// `None` if the entries are the rows.
    pub run_bytes: Option<usize>,
}

impl Form {
    pub fn of(table: &Table) -> Self {
        let place = |end: &mut usize, series: &Series| {
            let ty = Ty::of(&series.column.ty);
            Spot { start: std::mem::replace(end, *end + size(&ty)), ty, flag: None }
        };
        let mut key_bytes = 0;
        let keys = table.keys.iter().map(|key| place(&mut key_bytes, key)).collect();
        let has_runs = table.access != Access::Unique;
        let mut end = if has_runs { 0 } else { key_bytes };
        let order = table.order().map(|order| place(&mut end, order));
        let mut columns: Vec<Spot> = table.columns.iter().map(|it| place(&mut end, it)).collect();
        let mut bit = 8 * end;
        for (spot, _) in columns.iter_mut().zip(&table.columns).filter(|(_, it)| it.column.nullable)
        {
            spot.flag = Some(bit);
            bit += 1;
        }
        let guide_bytes = if order.as_ref().is_some_and(Spot::is_narrow) { 16 } else { 0 };
        let run_bytes = has_runs.then_some(key_bytes + 8 + guide_bytes);
        Self {
            keys,
            key_bytes,
            order,
            columns,
            row_bytes: padded(bit.div_ceil(8).max(1)),
            run_bytes,
        }
    }

    /// The keys, the order and the columns.
    pub fn spots(&self) -> impl Iterator<Item = &Spot> {
        self.keys.iter().chain(&self.order).chain(&self.columns)
    }

    /// Whether the entries are in the order of their keys, since a list or a struct has no hash.
    pub fn is_sorted(&self) -> bool {
        self.keys.iter().any(Spot::is_nested)
    }

    /// Whether the key is one integer, so that the entries may be a dense array.
    pub fn is_numbered(&self) -> bool {
        matches!(&self.keys[..], [key] if key.is_narrow())
    }

    pub fn is_guided(&self) -> bool {
        self.order.as_ref().is_some_and(Spot::is_narrow)
    }
}
