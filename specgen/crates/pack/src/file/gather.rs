//! Turns a table's rows into bytes as they come, so that no value is kept in a box of its own.

use rustc_hash::FxHashMap;
use specgen_ir::error::{Error, Result};
use specgen_ir::value::Value;
use specgen_ir::{Table, Ty};
use specgen_runtime::__v1::pack::Text;

use super::cells::{self, bytes_of};
use super::{Form, Spot};
use crate::layout::bits;

/// Once a pool has this many values, it takes no note of more, and they may repeat in it.
const SHARED_VALUES: usize = 1 << 16;

#[derive(Default)]
pub(super) struct Pool {
    pub bytes: Vec<u8>,
    starts: FxHashMap<Box<[u8]>, u32>,
}

impl Pool {
    /// `None` if it is full.
    fn add(&mut self, bytes: &[u8]) -> Option<u32> {
        if let Some(&start) = self.starts.get(bytes) {
            return Some(start);
        }
        let start = u32::try_from(self.bytes.len() + bytes.len()).ok()? - bytes.len() as u32;
        self.bytes.extend_from_slice(bytes);
        if self.starts.len() < SHARED_VALUES {
            self.starts.insert(bytes.into(), start);
        }
        Some(start)
    }
}

/// What a key, an order or a column has outside the rows.
#[derive(Default)]
pub(super) struct Outside {
    /// Its lists or structs.
    pub nested: Vec<u8>,
    /// Its values, if rows are sorted by it and its cells do not say enough.
    pub values: Vec<Value>,
}

/// A table's rows in the order that they came.
pub struct Gatherer {
    name: String,
    pub(super) form: Form,
    pub(super) count: usize,
    pub(super) rows: Vec<u8>,
    /// Each row's keys, if the rows do not hold them.
    keys: Vec<u8>,
    /// Text, and then blobs and long keys.
    pub(super) pools: [Pool; 2],
    /// For each of [`Form::spots`].
    pub(super) outside: Vec<Outside>,
}

impl Gatherer {
    pub(super) fn new(table: &Table) -> Self {
        let (form, (count, rows, keys, pools)) = (Form::of(table), Default::default());
        let outside = form.spots().map(|_| Outside::default()).collect();
        Self { name: table.name.clone(), form, count, rows, keys, pools, outside }
    }

    /// Adds `len` rows, from the values of each of [`Table::series`].
    pub fn add(&mut self, columns: &[&[Value]], len: usize) -> Result<()> {
        let Self { name, form, count, rows, keys, pools, outside } = self;
        let first = std::mem::replace(count, *count + len);
        rows.resize(*count * form.row_bytes, 0);
        keys.resize(form.run_bytes.map_or(0, |_| *count * form.key_bytes), 0);
        for (at, (spot, values)) in form.spots().zip(columns).enumerate() {
            let (is_key, outside) = (at < form.keys.len(), &mut outside[at]);
            let (all, width) = match is_key && form.run_bytes.is_some() {
                true => (&mut keys[..], form.key_bytes),
                false => (&mut rows[..], form.row_bytes),
            };
            let is_order = at == form.keys.len() && form.order.is_some();
            let is_kept = (is_key && form.is_sorted()) || (is_order && !spot.is_narrow());
            let placeholder = spot.ty.placeholder();
            for (row, value) in (first..).zip(*values) {
                let bytes = &mut all[row * width..][..width];
                if let Some(flag) = spot.flag {
                    bytes[flag / 8] |= u8::from(!value.is_null()) << (flag % 8);
                }
                let value = if value.is_null() { &placeholder } else { value };
                let cell = match spot.is_nested() {
                    true => Some(row as u128),
                    false => cell(spot, is_key && !form.is_sorted(), value, pools),
                };
                let cell = cell.ok_or_else(|| too_much_text(name))?.to_le_bytes();
                bytes[spot.start..][..spot.size()].copy_from_slice(&cell[..spot.size()]);
                if spot.is_nested() {
                    cells::nested(&spot.ty, value, &mut outside.nested);
                }
                if is_kept {
                    outside.values.push(value.clone());
                }
            }
        }
        Ok(())
    }

    pub(super) fn row(&self, row: u32) -> &[u8] {
        &self.rows[row as usize * self.form.row_bytes..][..self.form.row_bytes]
    }

    pub(super) fn key(&self, row: u32) -> &[u8] {
        match self.form.run_bytes {
            Some(_) => &self.keys[row as usize * self.form.key_bytes..][..self.form.key_bytes],
            None => &self.row(row)[..self.form.key_bytes],
        }
    }
}

/// `None` if text does not fit.
fn cell(spot: &Spot, is_hashed: bool, value: &Value, pools: &mut [Pool; 2]) -> Option<u128> {
    if !matches!(spot.ty, Ty::Str | Ty::Bytes) {
        return Some(bits(value));
    }
    let bytes = bytes_of(value);
    if !is_hashed {
        let start = pools[usize::from(spot.ty == Ty::Bytes)].add(bytes)?;
        return Some(u128::from(start) | (bytes.len() as u128) << 32);
    }
    let start = match bytes.len() {
        ..=Text::SHORT => 0,
        len if len <= Text::LONGEST => pools[1].add(bytes)?,
        _ => return None,
    };
    Some(Text::new(bytes).cell(start).into())
}

fn too_much_text(table: &str) -> Error {
    Error::refused(format!(
        "`{table}` is past a limit of packs: 4 GiB of text in a table, and 16 MiB in one key"
    ))
    .help("keep only the rows and the columns that requests need")
}
