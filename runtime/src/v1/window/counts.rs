//! The aggregates of how often each value is in a frame.
//!
//! `sorted` has each partition's rows in the order of their values, and equal ones in the frames'.
//! Only the rows that `mask` lets count do.

use super::frames::{Frames, Move};
use super::order::Order;
use super::{NONE, counts};
use crate::__v1::{Arena, Full, Limit, List, Work, maths};

/// The steps of taking a value's new count up one round of a tournament.
const ROUND_STEPS: u64 = 20;

/// For each row, the place in `sorted` where its value starts.
fn values<'a>(arena: &'a Arena, sorted: Order<'_>) -> Result<&'a [usize], Full> {
    Ok(sorted.by_row(arena, |place| sorted.start(place))?.parts().0)
}

/// Gives `change` a value's count before and after each move, and keeps what `read` gives for each frame.
#[inline]
fn tally<'a, S, T: Copy + Default>(
    work: Work<'a>,
    (frames, sorted, mask): (Frames<'_>, List<'_, i64>, List<'_, bool>),
    mut state: S,
    change: impl Fn(&mut S, u32, u32),
    read: impl Fn(&S) -> T,
) -> Result<List<'a, T>, Limit> {
    let values = values(work.0, Order::new(sorted))?;
    let held = work.0.filled(values.len(), 0_u32)?;
    let results = work.0.filled(values.len(), T::default())?;
    frames.slide(work, |step| {
        match step {
            Move::In(row) | Move::Out(row) if counts(mask, row) => {
                let before = held[values[row]];
                let after = if matches!(step, Move::In(_)) { before + 1 } else { before - 1 };
                held[values[row]] = after;
                change(&mut state, before, after);
            }
            Move::Reached(row) => results[row] = read(&state),
            _ => {}
        }
        Ok(())
    })?;
    Ok(List::new(results))
}

/// `count(DISTINCT)` over moving frames.
pub fn count_distinct<'a>(
    work: Work<'a>,
    order: List<'_, i64>,
    frames: List<'_, i64>,
    sorted: List<'_, i64>,
    mask: List<'_, bool>,
) -> Result<List<'a, i64>, Limit> {
    let change = |count: &mut i64, before, after| {
        *count += i64::from(after > 0) - i64::from(before > 0);
    };
    tally(work, (Frames::new(order, frames), sorted, mask), 0, change, |&count| count)
}

/// Entropy's terms are added as whole numbers of this unit, so that taking one away leaves no drift.
const UNIT: f64 = (1_u64 << 52) as f64;

/// What a value that comes so often adds to the terms.
pub(crate) fn entropy_term(count: u32) -> i128 {
    (f64::from(count) * maths::log2(count.max(1).into()) * UNIT) as i128
}

pub(crate) fn entropy_of(rows: u32, terms: i128) -> f64 {
    (entropy_term(rows) - terms) as f64 / UNIT / f64::from(rows.max(1))
}

/// `entropy` over moving frames.
pub fn entropy<'a>(
    work: Work<'a>,
    order: List<'_, i64>,
    frames: List<'_, i64>,
    sorted: List<'_, i64>,
    mask: List<'_, bool>,
) -> Result<List<'a, f64>, Limit> {
    let change = |(rows, terms): &mut (u32, i128), before, after| {
        *rows = *rows + after - before;
        *terms += entropy_term(after) - entropy_term(before);
    };
    let read = |&(rows, terms): &(u32, i128)| entropy_of(rows, terms);
    tally(work, (Frames::new(order, frames), sorted, mask), (0, 0), change, read)
}

/// The first row in each frame of its most frequent values, or -1.
pub fn mode<'a>(
    work: Work<'a>,
    order: List<'_, i64>,
    frames: List<'_, i64>,
    sorted: List<'_, i64>,
    mask: List<'_, bool>,
) -> Result<List<'a, i64>, Limit> {
    let (arena, frames, sorted) = (work.0, Frames::new(order, frames), Order::new(sorted));
    let (values, rows) = (values(arena, sorted)?, sorted.len());
    let places = frames.order.by_row(arena, |place| place)?.parts().0;
    // The places of each value's rows, in order, where its run is in `sorted`.
    let (lists, lengths) = (arena.filled(rows, 0)?, arena.filled(rows, 0)?);
    for row in sorted.rows().filter(|&row| counts(mask, row)) {
        lists[values[row] + lengths[values[row]]] = places[row];
        lengths[values[row]] += 1;
    }
    // A tournament of each value's count, and the complement of its first place.
    let (tree, held) = (arena.filled(2 * rows, (0_u32, 0_u32))?, arena.filled(rows, 0)?);
    let (mut moved, modes) = (arena.buffer(), arena.filled(rows, NONE)?);
    frames.slide(work, |step| {
        match step {
            Move::In(row) | Move::Out(row) if counts(mask, row) => {
                let count = &mut held[values[row]];
                *count = if matches!(step, Move::In(_)) { *count + 1 } else { *count - 1 };
                moved.try_push(values[row])?;
            }
            Move::Reached(row) => {
                while let Some(value) = moved.pop() {
                    work.take(ROUND_STEPS * u64::from(tree.len().ilog2()))?;
                    let list = &lists[value..][..lengths[value]];
                    let first = frames.of(row).find_map(|piece| {
                        let next = list.get(list.partition_point(|&place| place < piece.start));
                        next.filter(|&place| piece.contains(place))
                    });
                    let mut node = rows + value;
                    tree[node] = first.map_or((0, 0), |&first| (held[value], !(first as u32)));
                    while node > 1 {
                        node /= 2;
                        tree[node] = tree[2 * node].max(tree[2 * node + 1]);
                    }
                }
                if let (1.., first) = tree[1] {
                    modes[row] = frames.order.row(!first as usize) as i64;
                }
            }
            _ => {}
        }
        Ok(())
    })?;
    Ok(List::new(modes))
}
