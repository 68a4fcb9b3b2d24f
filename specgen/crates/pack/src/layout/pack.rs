//! Rows as little-endian bytes, each field as narrow as its values allow.

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};
use specgen_ir::Ty;
use specgen_ir::types::Type;
use specgen_ir::value::Value;

use super::store::{Field, pointed_at};

/// Once a pool has this many values, it takes no note of more, and they may repeat in it.
const SHARED_VALUES: usize = 1 << 16;

pub struct Packed {
    /// The bytes of a row.
    pub width: usize,
    pub bytes: Vec<u8>,
    /// For each field, how it is held and the bit that is set where it is not NULL.
    pub cells: Vec<(Cell, Option<usize>)>,
}

/// The bytes of a row that hold a number.
#[derive(Clone, Copy)]
pub struct Span {
    pub start: usize,
    pub width: usize,
}

pub enum Cell {
    /// A `bool`, a float's bits, or an integer's distance from `base`.
    Number {
        span: Span,
        base: i128,
    },
    /// An integer of 128 bits or an interval, from this byte on.
    Wide(usize),
    Pooled {
        start: Span,
        len: Span,
        pool: Pool,
    },
    /// An index into values that stay readable source.
    Listed {
        index: Span,
        values: Vec<Value>,
    },
}

pub enum Pool {
    Text(String),
    /// The bytes of blobs, or the elements of lists of numbers.
    Bytes(Vec<u8>),
}

impl Cell {
    pub(super) fn pool_bytes(&self) -> usize {
        match self {
            Self::Number { .. } | Self::Wide(_) => 0,
            Self::Pooled { pool: Pool::Text(text), .. } => text.len(),
            Self::Pooled { pool: Pool::Bytes(bytes), .. } => bytes.len(),
            Self::Listed { values, .. } => values.iter().map(pointed_at).sum(),
        }
    }
}

/// The numbers that make up the rows, a column at a time.
#[derive(Default)]
struct Columns {
    columns: Vec<(Span, Vec<u64>)>,
    width: usize,
}

impl Columns {
    fn add(&mut self, numbers: Vec<u64>) -> Span {
        let all = numbers.iter().fold(0, |all, number| all | number);
        self.add_with_width(numbers, (u64::BITS - all.leading_zeros()).div_ceil(8) as usize)
    }

    fn add_with_width(&mut self, numbers: Vec<u64>, width: usize) -> Span {
        let span = Span { start: self.width, width };
        self.width += width;
        self.columns.push((span, numbers));
        span
    }

    fn wide(&mut self, values: &[&Value]) -> Cell {
        let start = self.width;
        for shift in [0, 64] {
            self.add_with_width(
                values.iter().map(|value| (bits(value) >> shift) as u64).collect(),
                8,
            );
        }
        Cell::Wide(start)
    }

    fn number(&mut self, values: &[&Value], base: i128) -> Cell {
        let numbers = values.iter().map(|value| bits(value).wrapping_sub(base as u128) as u64);
        Cell::Number { span: self.add(numbers.collect()), base }
    }

    /// `append` adds a value to the pool, and gives how many elements that took.
    fn pooled(&mut self, values: &[&Value], mut append: impl FnMut(&Value) -> usize) -> [Span; 2] {
        let (mut known, mut end) = (FxHashMap::default(), 0);
        let places = values.iter().map(|&value| {
            known.get(value).copied().unwrap_or_else(|| {
                let place = (end, append(value) as u64);
                end += place.1;
                if known.len() < SHARED_VALUES {
                    known.insert(value, place);
                }
                place
            })
        });
        let (starts, lens) = places.unzip();
        [self.add(starts), self.add(lens)]
    }

    fn bytes(&mut self, values: &[&Value], element_width: usize) -> Cell {
        let mut pool = Vec::new();
        let [start, len] = self.pooled(values, |value| {
            let before = pool.len();
            if let Value::Blob(bytes) = value {
                pool.extend_from_slice(bytes);
            }
            for item in value.items().unwrap_or_default() {
                pool.extend_from_slice(&bits(item).to_le_bytes()[..element_width]);
            }
            (pool.len() - before) / element_width
        });
        Cell::Pooled { start, len, pool: Pool::Bytes(pool) }
    }

    fn cell(&mut self, ty: &Ty, values: &[&Value]) -> Cell {
        let is_full = |list: &&Value| !list.items().unwrap_or_default().contains(&Value::Null);
        match ty {
            Ty::Bool | Ty::F32 | Ty::F64 => self.number(values, 0),
            Ty::Int(_) => match super::key::bounds(values.iter().copied()) {
                Some((least, _)) => self.number(values, least),
                None => self.wide(values),
            },
            Ty::Interval => self.wide(values),
            Ty::Str => {
                let mut pool = String::new();
                let [start, len] = self.pooled(values, |value| {
                    let text = value.as_text().unwrap_or_default();
                    pool.push_str(text);
                    text.len()
                });
                Cell::Pooled { start, len, pool: Pool::Text(pool) }
            }
            Ty::Bytes => self.bytes(values, 1),
            Ty::List(element)
                if let Some(width) = number_width(element)
                    && values.iter().all(is_full) =>
            {
                self.bytes(values, width)
            }
            _ => {
                let mut distinct = IndexSet::with_hasher(FxBuildHasher);
                let index = values.iter().map(|&value| distinct.insert_full(value).0 as u64);
                let index = self.add(index.collect());
                Cell::Listed { index, values: distinct.into_iter().cloned().collect() }
            }
        }
    }
}

impl Packed {
    pub(super) fn new(fields: &[Field<'_>], picks: &[u32]) -> Self {
        let mut columns = Columns::default();
        let mut cells = Vec::new();
        // Rows are packed in the fields' order, so that only their last move jumps about in memory.
        let miss = fields.first().map_or(0, |field| field.values.len());
        for field in fields {
            let placeholder = field.ty.placeholder();
            let values = field.values.iter().chain([&field.miss]);
            let values = values.map(|value| if value.is_null() { &placeholder } else { value });
            cells.push((columns.cell(&field.ty, &values.collect::<Vec<_>>()), None));
        }
        let nullable: Vec<usize> = (0..fields.len()).filter(|&at| fields[at].nullable).collect();
        for group in nullable.chunks(8) {
            let mut flags = vec![0; miss + 1];
            for (bit, &at) in group.iter().enumerate() {
                cells[at].1 = Some(8 * columns.width + bit);
                let values = fields[at].values.iter().chain([&fields[at].miss]);
                for (flags, value) in flags.iter_mut().zip(values) {
                    *flags |= u64::from(!value.is_null()) << bit;
                }
            }
            columns.add_with_width(flags, 1);
        }
        let width = padded(columns.width);
        // Each number is written whole, and those after it overwrite its spare bytes with their own.
        let mut rows = vec![0; width * (miss + 1) + 8];
        let (all, mut row) = (&columns.columns[..], 0);
        while row <= miss {
            for (span, numbers) in all {
                let start = row * width + span.start;
                rows[start..start + 8].copy_from_slice(&numbers[row].to_le_bytes());
            }
            row += 1;
        }
        let mut bytes = Vec::with_capacity(width * (picks.len() + 1));
        for row in picks.iter().map(|&pick| miss.min(pick as usize)).chain([miss]) {
            bytes.extend_from_slice(&rows[row * width..(row + 1) * width]);
        }
        Self { width, bytes, cells }
    }
}

/// A row that divides a cache line never lies across two, which is worth a little padding.
pub fn padded(width: usize) -> usize {
    let even = width.next_power_of_two();
    if even <= 64 && even * 4 <= width.max(1) * 5 { even } else { width }
}

/// The size of a list's element, if a pool of bytes can be viewed as such elements.
fn number_width(element: &Type) -> Option<usize> {
    match element {
        Type::Int(int) if int.bits() <= 64 => Some(int.bits() as usize / 8),
        Type::Float => Some(4),
        Type::Double => Some(8),
        _ => None,
    }
}

/// The bits of a value of a fixed size.
pub fn bits(value: &Value) -> u128 {
    match value {
        Value::Bool(value) => u128::from(*value),
        Value::Int(value) => *value as u128,
        Value::Huge(value) => *value,
        Value::Float(value) => value.to_bits().into(),
        Value::Double(value) => value.to_bits().into(),
        Value::Interval(value) => {
            let [months, days] = [value.months, value.days].map(|part| u128::from(part as u32));
            months | days << 32 | (value.micros as u128) << 64
        }
        _ => 0,
    }
}
