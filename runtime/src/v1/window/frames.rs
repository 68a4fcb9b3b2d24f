//! The places that each row's frame holds.
//!
//! A list of bounds has an entry for each place. A list of frames has the pairs of start and end
//! for each row: one, or three where EXCLUDE cuts the frame.

use core::ops::Range;

use super::order::{Keys, Order};
use super::{argument, high, low, pair};
use crate::__v1::order::SqlOrd;
use crate::__v1::{Arena, Cause, Fault, Full, Limit, List, Work};

/// The steps of a row's entering or leaving a frame.
const MOVE_STEPS: usize = 48;

/// Where each place's run starts, or ends.
pub fn edges<'a>(
    arena: &'a Arena,
    order: List<'_, i64>,
    is_end: bool,
) -> Result<List<'a, i64>, Full> {
    let edges = arena.filled(order.len(), 0)?;
    for run in Order::new(order).runs() {
        edges[run.clone()].fill(if is_end { run.end } else { run.start } as i64);
    }
    Ok(List::new(edges))
}

/// A bound of a ROWS frame.
pub fn rows_bound<'a>(
    arena: &'a Arena,
    partitions: List<'_, i64>,
    order: List<'_, i64>,
    offsets: List<'_, i64>,
    is_following: bool,
    is_end: bool,
) -> Result<List<'a, i64>, Cause> {
    const BAD: Cause = &Fault::invalid_input("the offset of a ROWS frame is NULL or negative");
    let (order, bounds) = (Order::new(order), arena.filled(order.len(), 0)?);
    for partition in Order::new(partitions).runs() {
        for place in partition.clone() {
            let offset = argument(offsets, order.row(place)).filter(|&it| it >= 0).ok_or(BAD)?;
            let own = place as i64 + i64::from(is_end);
            let bound =
                if is_following { own.saturating_add(offset) } else { own.saturating_sub(offset) };
            bounds[place] = bound.clamp(partition.start as i64, partition.end as i64);
        }
    }
    Ok(List::new(bounds))
}

/// A bound of a GROUPS frame. A NULL offset is 0.
pub fn groups_bound<'a>(
    arena: &'a Arena,
    partitions: List<'_, i64>,
    order: List<'_, i64>,
    offsets: List<'_, i64>,
    is_following: bool,
    is_end: bool,
) -> Result<List<'a, i64>, Cause> {
    const NEGATIVE: Cause = &Fault::out_of_range("the offset of a GROUPS frame is negative");
    let (order, bounds) = (Order::new(order), arena.filled(order.len(), 0)?);
    let starts = arena.filled(order.len() + 1, 0)?;
    for partition in Order::new(partitions).runs() {
        let mut count = 0;
        for start in partition.clone().filter(|&place| order.start(place) == place) {
            starts[count] = start as i64;
            count += 1;
        }
        starts[count] = partition.end as i64;
        let mut group = -1_i64;
        for place in partition {
            group += i64::from(order.start(place) == place);
            let offset = argument(offsets, order.row(place)).unwrap_or(0);
            if offset < 0 {
                return Err(NEGATIVE);
            }
            let offset = if is_following { offset } else { -offset };
            let reached = (group + i64::from(is_end)).saturating_add(offset);
            bounds[place] = starts[reached.clamp(0, count as i64) as usize];
        }
    }
    Ok(List::new(bounds))
}

/// A bound of a RANGE frame. `limits` has each row's key with its offset added, and where that is
/// NULL the frame reaches the row's peers.
#[expect(clippy::too_many_arguments, reason = "a kernel takes no struct")]
pub fn range_bound<'a, T: SqlOrd + Copy>(
    arena: &'a Arena,
    partitions: List<'_, i64>,
    order: List<'_, i64>,
    keys: List<'_, T>,
    limits: List<'_, T>,
    is_descending: bool,
    nulls_first: bool,
    is_following: bool,
    is_end: bool,
) -> Result<List<'a, i64>, Cause> {
    const NEGATIVE: Cause = &Fault::out_of_range("the offset of a RANGE frame is negative");
    let (entries, bounds) = (order.parts().0, arena.filled(order.len(), 0)?);
    let sense = Keys { keys, is_descending, nulls_first };
    for partition in Order::new(partitions).runs() {
        let (first, entries) = (partition.start, &entries[partition.clone()]);
        for (bound, &entry) in bounds[partition].iter_mut().zip(entries) {
            let own = keys.get(low(entry) as usize);
            let limit = own.and(limits.get(low(entry) as usize)).or(own);
            let side = sense.compare(limit, own);
            if side.is_ne() && side.is_gt() != is_following {
                return Err(NEGATIVE);
            }
            let before = entries.partition_point(|&other| {
                let side = sense.compare(keys.get(low(other) as usize), limit);
                if is_end { side.is_le() } else { side.is_lt() }
            });
            *bound = (first + before) as i64;
        }
    }
    Ok(List::new(bounds))
}

/// The frames between two lists of bounds, perhaps without each row itself or its other peers.
pub fn frames<'a>(
    arena: &'a Arena,
    order: List<'_, i64>,
    starts: List<'_, i64>,
    ends: List<'_, i64>,
    drops_row: bool,
    drops_ties: bool,
) -> Result<List<'a, i64>, Full> {
    let (order, starts, ends) = (Order::new(order), starts.parts().0, ends.parts().0);
    let frame = |place: usize| (starts[place] as usize, ends[place].max(starts[place]) as usize);
    if !drops_row && !drops_ties {
        return order.by_row(arena, |place| pair(frame(place).0, frame(place).1));
    }
    let frames = arena.filled(order.len(), [0; 3])?;
    for peers in order.runs() {
        for place in peers.clone() {
            let (start, end) = frame(place);
            let piece = |from: usize, to: usize| pair(from.clamp(start, end), to.clamp(start, end));
            let gap = if drops_ties { peers.clone() } else { place..place + 1 };
            let own = piece(place, place + usize::from(!drops_row));
            frames[order.row(place)] = [piece(start, gap.start), own, piece(gap.end, end)];
        }
    }
    Ok(List::new(frames.as_flattened()))
}

#[derive(Clone, Copy)]
pub(super) struct Frames<'a> {
    pub order: Order<'a>,
    pieces: &'a [i64],
    pub stride: usize,
}

/// What happens as a frame moves from place to place.
pub(super) enum Move {
    Out(usize),
    In(usize),
    /// It is now the frame of this row.
    Reached(usize),
}

impl<'a> Frames<'a> {
    pub fn new(order: List<'a, i64>, frames: List<'a, i64>) -> Self {
        let stride = if frames.len() == order.len() { 1 } else { 3 };
        Self { order: Order::new(order), pieces: frames.parts().0, stride }
    }

    /// The places of a row's frame.
    #[inline]
    pub fn of(self, row: usize) -> impl DoubleEndedIterator<Item = Range<usize>> {
        let pieces = self.pieces[row * self.stride..][..self.stride].iter();
        pieces.map(|&piece| high(piece) as usize..low(piece) as usize)
    }

    /// Tells of each row that enters or leaves. With constant offsets, a row does so at most once
    /// for each piece.
    #[inline]
    pub fn slide(
        self,
        work: Work<'_>,
        mut tell: impl FnMut(Move) -> Result<(), Limit>,
    ) -> Result<(), Limit> {
        let without = |kept: &Range<usize>, other: &Range<usize>| {
            [kept.start..kept.end.min(other.start), kept.start.max(other.end)..kept.end]
        };
        let mut held = [0..0, 0..0, 0..0];
        for row in self.order.rows() {
            for gone in held.iter().zip(self.of(row)).flat_map(|(old, new)| without(old, &new)) {
                work.spend(gone.len(), MOVE_STEPS)?;
                gone.into_iter().try_for_each(|place| tell(Move::Out(self.order.row(place))))?;
            }
            for (old, new) in held.iter_mut().zip(self.of(row)) {
                for place in without(&new, old).into_iter().flatten() {
                    tell(Move::In(self.order.row(place)))?;
                }
                *old = new;
            }
            tell(Move::Reached(row))?;
        }
        Ok(())
    }
}
