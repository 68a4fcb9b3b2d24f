//! `fill`: a missing value from the line through its neighbours.

use super::order::Order;
use super::picks::Counted;
use super::{NONE, pair};
use crate::__v1::aggregate::{between, between_wide_decimals, from_low};
use crate::__v1::number::huge_to_double;
use crate::__v1::{Arena, Full, List};

/// For each row, the pair of the two nearest rows that `known` lets count, or -1. They are on each
/// side of it if they can be, and the same if there is only one.
pub fn neighbours<'a>(
    arena: &'a Arena,
    partitions: List<'_, i64>,
    order: List<'_, i64>,
    known: List<'_, bool>,
) -> Result<List<'a, i64>, Full> {
    let order = Order::new(order);
    let (counted, pairs) = (Counted::new(arena, order, known)?, arena.filled(order.len(), NONE)?);
    for partition in Order::new(partitions).runs() {
        let rows = counted.within(partition.start, partition.end);
        let Some(last) = rows.len().checked_sub(1) else { continue };
        for place in partition.clone() {
            let second = counted.within(partition.start, place).len().max(1).min(last);
            pairs[order.row(place)] =
                pair(rows[second.saturating_sub(1)] as usize, rows[second] as usize);
        }
    }
    Ok(List::new(pairs))
}

/// How far `x` is along the way from `first` to `second`.
#[inline]
pub fn share(x: f64, first: f64, second: f64) -> f64 {
    let way = second - first;
    let scale = if way.is_finite() { 1.0 } else { first.abs().max(second.abs()) };
    if way == 0.0 { 0.0 } else { (x / scale - first / scale) / (second / scale - first / scale) }
}

/// The integer at `share` of the way from `first` to `second`, if it is from `least` to `most`.
pub fn fill_integer(first: i64, second: i64, share: f64, least: i64, most: i64) -> Option<i64> {
    if share.is_nan() || (0.0..=1.0).contains(&share) {
        return Some((from_low(first as f64, second as f64, share) as i64).clamp(least, most));
    }
    let (low, high, share) =
        if first > second { (second, first, 1.0 - share) } else { (first, second, share) };
    let offset = ((high as f64 - low as f64) * share.abs()).round_ties_even();
    let offset = (offset < most as f64 + 1.0).then_some(offset as i64)?;
    let value = if share < 0.0 { low.checked_sub(offset) } else { low.checked_add(offset) };
    value.filter(|value| (least..=most).contains(value))
}

/// The same for a HUGEINT, which DuckDB cuts off where it would round a narrower one.
pub fn fill_huge(first: i128, second: i128, share: f64) -> Option<i128> {
    if share.is_nan() || (0.0..=1.0).contains(&share) {
        return Some(between_wide_decimals(first, second, share));
    }
    let value = between(huge_to_double(first), huge_to_double(second), share);
    (value.abs() < i128::MAX as f64).then_some(value as i128)
}
