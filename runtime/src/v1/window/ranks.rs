//! Where each row stands in its partition.

use super::order::Order;
use crate::__v1::{Arena, Cause, Fault, Full, List};

/// `row_number()`.
#[inline]
pub fn row_number<'a>(
    arena: &'a Arena,
    partitions: List<'_, i64>,
    order: List<'_, i64>,
) -> Result<List<'a, i64>, Full> {
    let partitions = Order::new(partitions);
    Order::new(order).by_row(arena, |place| (place - partitions.start(place)) as i64 + 1)
}

/// `rank()`.
#[inline]
pub fn rank<'a>(
    arena: &'a Arena,
    partitions: List<'_, i64>,
    order: List<'_, i64>,
) -> Result<List<'a, i64>, Full> {
    let (partitions, order) = (Order::new(partitions), Order::new(order));
    order.by_row(arena, |place| (order.start(place) - partitions.start(place)) as i64 + 1)
}

/// `dense_rank()`.
#[inline]
pub fn dense_rank<'a>(
    arena: &'a Arena,
    partitions: List<'_, i64>,
    order: List<'_, i64>,
) -> Result<List<'a, i64>, Full> {
    let (partitions, order, mut rank) = (Order::new(partitions), Order::new(order), 0);
    order.by_row(arena, |place| {
        let before = if partitions.start(place) == place { 0 } else { rank };
        rank = before + i64::from(order.start(place) == place);
        rank
    })
}

/// The number of rows of the partition up to a row's last peer.
#[inline]
pub fn last_rank<'a>(
    arena: &'a Arena,
    partitions: List<'_, i64>,
    order: List<'_, i64>,
) -> Result<List<'a, i64>, Full> {
    let (partitions, order) = (Order::new(partitions), Order::new(order));
    let ranks = arena.filled(order.len(), 0)?;
    for run in order.runs() {
        let rank = (run.end - partitions.start(run.start)) as i64;
        run.for_each(|place| ranks[order.row(place)] = rank);
    }
    Ok(List::new(ranks))
}

/// `percent_rank()` among `size` rows.
#[inline]
pub fn percent_rank(rank: i64, size: i64) -> f64 {
    if size > 1 { (rank - 1) as f64 / (size - 1) as f64 } else { 0.0 }
}

/// `cume_dist()` among `size` rows.
#[inline]
pub fn cume_dist(last_rank: i64, size: i64) -> f64 {
    if size > 0 { last_rank as f64 / size as f64 } else { 0.0 }
}

/// `ntile(tiles)` of the row with this number among `size`. The larger tiles come first.
#[inline]
pub fn ntile(number: i64, size: i64, tiles: i64) -> Result<Option<i64>, Cause> {
    if tiles < 1 {
        return Err(const { &Fault::invalid_input("the argument of ntile must be positive") });
    }
    Ok((size > 0).then(|| {
        // A row outside its frame can come after all that are in it.
        let (before, tiles) = (number.min(size) - 1, tiles.min(size));
        let (small, larger) = (size / tiles, size % tiles);
        match before - larger * (small + 1) {
            ..0 => 1 + before / (small + 1),
            after => 1 + larger + after / small,
        }
    }))
}
