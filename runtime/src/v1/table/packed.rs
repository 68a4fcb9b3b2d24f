//! The fields of large tables, whose rows are little-endian bytes.

use crate::__v1::{Interval, List};

/// The row at `index` of rows that take `W` bytes each, or else the last one.
#[inline(always)]
pub fn packed<const W: usize>(bytes: &[u8], index: usize) -> &[u8; W] {
    let (rows, _) = bytes.as_chunks();
    rows.get(index.min(rows.len().wrapping_sub(1))).unwrap_or(const { &[0; W] })
}

/// The number in `width` bytes, at most eight, from `start`.
#[inline(always)]
pub fn uint<const W: usize>(row: &[u8; W], start: usize, width: usize) -> u64 {
    // One wide load and a mask beat several narrow loads.
    let from = start.min(W.saturating_sub(8));
    let mut bytes = [0; 8];
    if let Some(window) = row.get(from..from + W.min(8)) {
        bytes[..W.min(8)].copy_from_slice(window);
    }
    let mask = u64::MAX.unbounded_shr(64_u32.saturating_sub(8 * width as u32));
    u64::from_le_bytes(bytes).unbounded_shr(8 * (start - from) as u32) & mask
}

/// The number in sixteen bytes from `start`.
#[inline(always)]
pub fn huge<const W: usize>(row: &[u8; W], start: usize) -> u128 {
    u128::from(uint(row, start, 8)) | u128::from(uint(row, start + 8, 8)) << 64
}

/// The interval in sixteen bytes from `start`.
#[inline(always)]
pub fn interval<const W: usize>(row: &[u8; W], start: usize) -> Interval {
    let [months, days] = [start, start + 4].map(|start| uint(row, start, 4) as i32);
    Interval::new(months, days, uint(row, start + 8, 8) as i64)
}

/// The bit at `index`, counted from the row's start.
#[inline(always)]
pub fn bit<const W: usize>(row: &[u8; W], index: usize) -> bool {
    uint(row, index / 8, 1) >> (index % 8) & 1 == 1
}

/// A text of a pool.
#[inline(always)]
pub fn text(pool: &str, start: u64, len: u64) -> &str {
    pool.get(start as usize..start.wrapping_add(len) as usize).unwrap_or("")
}

/// Some values of a pool.
#[inline(always)]
pub fn values<T>(pool: &[T], start: u64, len: u64) -> &[T] {
    pool.get(start as usize..start.wrapping_add(len) as usize).unwrap_or(&[])
}

/// A list whose values are in a pool.
#[inline(always)]
pub fn list<T: Copy>(pool: &[T], start: u64, len: u64) -> List<'_, T> {
    List::new(values(pool, start, len))
}
