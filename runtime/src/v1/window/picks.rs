//! The functions that take a value from another row. Each gives that row, or -1.

use super::frames::Frames;
use super::order::Order;
use super::{NONE, argument, counts};
use crate::__v1::{Arena, Full, List};

/// The rows that count, in order.
pub(super) struct Counted<'a> {
    /// How many of them stand before each place, and before the end.
    pub before: &'a [u32],
    pub rows: &'a [u32],
}

impl<'a> Counted<'a> {
    pub fn new(arena: &'a Arena, order: Order<'_>, mask: List<'_, bool>) -> Result<Self, Full> {
        let (before, rows) = (arena.filled(order.len() + 1, 0)?, arena.filled(order.len(), 0)?);
        for (place, row) in order.rows().enumerate() {
            rows[before[place] as usize] = row as u32;
            before[place + 1] = before[place] + u32::from(counts(mask, row));
        }
        Ok(Self { before, rows })
    }

    pub fn within(&self, start: usize, end: usize) -> &'a [u32] {
        &self.rows[self.before[start] as usize..self.before[end] as usize]
    }
}

/// `lead`, or `lag` unless `is_lead`, among the rows that `mask` lets count.
#[inline]
pub fn shifted<'a>(
    arena: &'a Arena,
    partitions: List<'_, i64>,
    order: List<'_, i64>,
    mask: List<'_, bool>,
    offsets: List<'_, i64>,
    is_lead: bool,
) -> Result<List<'a, i64>, Full> {
    let (partitions, order) = (Order::new(partitions), Order::new(order));
    let counted = (!mask.is_empty()).then(|| Counted::new(arena, order, mask)).transpose()?;
    order.by_row(arena, |place| {
        let offset = argument(offsets, order.row(place)).unwrap_or(0);
        let offset = if is_lead { offset } else { offset.saturating_neg() };
        let shift = |from: usize| usize::try_from((from as i64).saturating_add(offset)).ok();
        let found = match &counted {
            Some(Counted { before, .. }) if offset != 0 => {
                // The place that has this many before it, and counts itself.
                let own = before[place + usize::from(offset > 0)] as usize;
                let rank = shift(own).and_then(|rank| rank.checked_sub(usize::from(offset > 0)));
                rank.map(|rank| before.partition_point(|&count| count as usize <= rank) - 1)
            }
            _ => shift(place),
        };
        let is_near = |&other: &usize| {
            other < order.len() && partitions.start(other) == partitions.start(place)
        };
        found.filter(is_near).map_or(NONE, |other| order.row(other) as i64)
    })
}

/// The `numbers`th row from 1 of each frame, or from its end, among those that `mask` lets count.
pub fn nth<'a>(
    arena: &'a Arena,
    order: List<'_, i64>,
    frames: List<'_, i64>,
    mask: List<'_, bool>,
    numbers: List<'_, i64>,
    is_from_end: bool,
) -> Result<List<'a, i64>, Full> {
    let frames = Frames::new(order, frames);
    let counted = Counted::new(arena, frames.order, mask)?;
    let pick = |row: usize| {
        let mut left = usize::try_from(argument(numbers, row)?).ok()?.checked_sub(1)?;
        let mut pieces = frames.of(row).map(|piece| counted.within(piece.start, piece.end));
        while let Some(rows) = if is_from_end { pieces.next_back() } else { pieces.next() } {
            if left < rows.len() {
                return Some(rows[if is_from_end { rows.len() - 1 - left } else { left }]);
            }
            left -= rows.len();
        }
        None
    };
    frames.order.by_row(arena, |place| pick(frames.order.row(place)).map_or(NONE, i64::from))
}

/// How many rows of each frame `mask` lets count.
pub fn sizes<'a>(
    arena: &'a Arena,
    order: List<'_, i64>,
    frames: List<'_, i64>,
    mask: List<'_, bool>,
) -> Result<List<'a, i64>, Full> {
    let frames = Frames::new(order, frames);
    let counted = Counted::new(arena, frames.order, mask)?;
    frames.order.by_row(arena, |place| {
        let pieces = frames.of(frames.order.row(place));
        pieces.map(|piece| counted.within(piece.start, piece.end).len() as i64).sum()
    })
}
