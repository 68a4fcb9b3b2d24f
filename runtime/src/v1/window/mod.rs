//! Window functions and sorts over the rows of one request, a whole column at a time.
//!
//! A *row* is a position in the request's columns, and a *place* is a position in some order of
//! them. Every list here has an entry for each row unless it says otherwise, and generated code
//! passes only lists that belong together.

mod counts;
mod fill;
mod frames;
mod merges;
mod order;
mod picks;
mod ranks;
mod wavelet;

pub use counts::*;
pub use fill::*;
pub use frames::*;
pub use merges::*;
pub use order::*;
pub use picks::*;
pub use ranks::*;
pub use wavelet::*;

use super::List;

/// Stands for no row.
const NONE: i64 = -1;

/// Two numbers below 2^31 as one.
#[inline(always)]
const fn pair(high: usize, low: usize) -> i64 {
    (high as i64) << 32 | low as i64
}

/// The first half of a pair.
#[inline(always)]
pub const fn high(pair: i64) -> i64 {
    pair >> 32
}

/// The second half of a pair.
#[inline(always)]
pub const fn low(pair: i64) -> i64 {
    pair & 0xffff_ffff
}

/// An argument for a row. A constant one comes as a list of one.
#[inline(always)]
fn argument(list: List<'_, i64>, row: usize) -> Option<i64> {
    list.get(if list.len() == 1 { 0 } else { row })
}

/// Whether a row counts. An empty list lets all count.
#[inline(always)]
fn counts(mask: List<'_, bool>, row: usize) -> bool {
    mask.is_empty() || mask.get(row) == Some(true)
}
