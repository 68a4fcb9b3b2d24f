//! The values of a fixed size in a row.

use crate::Interval;

/// A value that is held as its little-endian bytes.
pub trait Cell: Copy {
    /// It is zero if there are too few.
    fn from_start(bytes: &[u8]) -> Self;
}

/// The value that starts at a byte of a row.
#[inline(always)]
pub fn cell<T: Cell>(row: &[u8], start: usize) -> T {
    T::from_start(row.get(start..).unwrap_or_default())
}

/// The bit at `index`, counted from the row's start.
#[inline(always)]
pub fn is_set(row: &[u8], index: usize) -> bool {
    cell::<u8>(row, index / 8) & 1 << (index % 8) != 0
}

macro_rules! numbers {
    ($($ty:ty),+) => {$(
        impl Cell for $ty {
            #[inline(always)]
            fn from_start(bytes: &[u8]) -> Self {
                bytes.first_chunk().map_or(0 as Self, |bytes| Self::from_le_bytes(*bytes))
            }
        }
    )+};
}

numbers!(i8, i16, i32, i64, i128, u8, u16, u32, u64, u128, f32, f64);

impl Cell for bool {
    #[inline(always)]
    fn from_start(bytes: &[u8]) -> Self {
        u8::from_start(bytes) != 0
    }
}

impl Cell for Interval {
    #[inline(always)]
    fn from_start(bytes: &[u8]) -> Self {
        Self::new(cell(bytes, 0), cell(bytes, 4), cell(bytes, 8))
    }
}
