//! Plans how to put an aggregate's state together for every frame, whatever the aggregate.
//!
//! Nothing is ever subtracted, since that would leave drift in a float and NaN after an infinity.
//! A plan has the number of each row's state, and then a pair for each state to make, from 1 on:
//! an earlier state, and twice a row to add to it, or 1 more than twice a state to merge after it.
//! State 0 is that of no rows.

use core::ops::Range;

use super::frames::{Frames, Move};
use super::order::Order;
use super::{counts, pair};
use crate::__v1::{Buffer, Limit, List, Work};

/// A piece this short is added up from left to right, as DuckDB does.
const SHORT: usize = 16;

/// The steps of planning one state.
const STATE_STEPS: u64 = 24;

/// The steps of setting a leaf of a tree and clearing it again, each of which may miss the cache.
const LEAF_STEPS: u64 = 192;

struct Plan<'a> {
    work: Work<'a>,
    entries: Buffer<'a, i64>,
    rows: usize,
}

impl<'a> Plan<'a> {
    fn new(work: Work<'a>, rows: usize) -> Result<Self, Limit> {
        let mut entries = work.0.buffer();
        entries.reserve(4 * rows)?;
        (0..rows).for_each(|_| entries.push(0));
        Ok(Self { work, entries, rows })
    }

    fn push(&mut self, state: u32, operand: usize) -> Result<u32, Limit> {
        self.work.take(STATE_STEPS)?;
        self.entries.try_push(pair(state as usize, operand))?;
        let number = i32::try_from(self.entries.len() - self.rows).or(Err(Limit::Bytes))?;
        Ok(number as u32)
    }

    fn add(&mut self, state: u32, row: usize) -> Result<u32, Limit> {
        self.push(state, 2 * row)
    }

    fn merge(&mut self, first: u32, second: u32) -> Result<u32, Limit> {
        match (first, second) {
            (0, only) | (only, 0) => Ok(only),
            _ => self.push(first, 2 * second as usize + 1),
        }
    }

    fn answer(&mut self, row: usize, state: u32) {
        self.entries.as_mut_slice()[row] = state.into();
    }

    fn finish(self) -> Result<List<'a, i64>, Limit> {
        Ok(List::new(self.entries.finish()?))
    }
}

/// Cuts a piece at the roundest place in it, so that pieces share what lies on each side of one.
/// Frames of one width then cost a few states a row, and any frames a logarithm.
struct Halves<'a> {
    order: Order<'a>,
    /// For each roundness, the state from each place to the nearest such cut, or 0 until it is made.
    levels: [&'a mut [u32]; 32],
}

impl<'a> Halves<'a> {
    fn state(&mut self, plan: &mut Plan<'a>, piece: Range<usize>) -> Result<u32, Limit> {
        let (first, last, order) = (piece.start, piece.end - 1, self.order);
        let level = (first ^ last).ilog2();
        let (cut, states) = (last >> level << level, &mut self.levels[level as usize]);
        if states.is_empty() {
            *states = plan.work.0.filled(order.len(), 0)?;
        }
        let made = (first..cut).find(|&place| states[place] != 0).unwrap_or(cut);
        for place in (first..made).rev() {
            let own = plan.add(0, order.row(place))?;
            states[place] = plan.merge(own, if place + 1 < cut { states[place + 1] } else { 0 })?;
        }
        let unmade = (cut..=last).rfind(|&place| states[place] != 0).map_or(cut, |made| made + 1);
        for place in unmade..=last {
            let before = if place > cut { states[place - 1] } else { 0 };
            states[place] = plan.add(before, order.row(place))?;
        }
        plan.merge(states[first], states[last])
    }
}

/// The plan for an aggregate that takes each frame's rows in order.
pub fn merges<'a>(
    work: Work<'a>,
    order: List<'a, i64>,
    frames: List<'a, i64>,
) -> Result<List<'a, i64>, Limit> {
    let frames = Frames::new(order, frames);
    let (order, mut plan) = (frames.order, Plan::new(work, order.len())?);
    let mut halves = Halves { order, levels: Default::default() };
    let mut earlier = [(0..0, 0), (0..0, 0), (0..0, 0)];
    for row in order.rows() {
        let mut whole = 0;
        for (piece, (last, state)) in frames.of(row).zip(&mut earlier) {
            let growth = piece.end.checked_sub(last.end).filter(|_| piece.start == last.start);
            let add = |state, place| plan.add(state, order.row(place));
            *state = match growth {
                Some(..=SHORT) => (last.end..piece.end).try_fold(*state, add)?,
                _ if piece.len() <= SHORT => piece.clone().try_fold(0, add)?,
                _ => halves.state(&mut plan, piece.clone())?,
            };
            *last = piece;
            whole = plan.merge(whole, *state)?;
        }
        plan.answer(row, whole);
    }
    plan.finish()
}

/// Marks a node of the tree whose state must be made again.
const STALE: u32 = u32::MAX;

/// The plan for an aggregate that takes those rows of each frame that `mask` lets count in the
/// order `sorted`, and if `is_distinct`, only one of those that tie in it.
///
/// The frame is a tree with a leaf for each place of `sorted`, so a row that moves costs a logarithm.
pub fn sorted_merges<'a>(
    work: Work<'a>,
    order: List<'_, i64>,
    frames: List<'_, i64>,
    sorted: List<'_, i64>,
    mask: List<'_, bool>,
    is_distinct: bool,
) -> Result<List<'a, i64>, Limit> {
    let (arena, sorted, rows) = (work.0, Order::new(sorted), order.len());
    let leaves = sorted.by_row(arena, |at| if is_distinct { sorted.start(at) } else { at })?;
    let (leaves, width) = (leaves.parts().0, rows.next_power_of_two());
    let (tree, holds) = (arena.filled(2 * width, 0)?, arena.filled(rows, 0_u32)?);
    let mut plan = Plan::new(work, rows)?;
    let set = |tree: &mut [u32], leaf: usize, state: u32| {
        let mut node = width + leaf;
        tree[node] = state;
        while node > 1 && core::mem::replace(&mut tree[node / 2], STALE) != STALE {
            node /= 2;
        }
    };
    Frames::new(order, frames).slide(work, |change| {
        match change {
            Move::In(row) if counts(mask, row) => {
                holds[leaves[row]] += 1;
                if holds[leaves[row]] == 1 {
                    work.take(LEAF_STEPS)?;
                    set(tree, leaves[row], plan.add(0, row)?);
                }
            }
            Move::Out(row) if counts(mask, row) => {
                holds[leaves[row]] -= 1;
                if holds[leaves[row]] == 0 {
                    set(tree, leaves[row], 0);
                }
            }
            Move::Reached(row) => {
                let state = fresh(&mut plan, tree, 1)?;
                plan.answer(row, state);
            }
            _ => {}
        }
        Ok(())
    })?;
    plan.finish()
}

fn fresh(plan: &mut Plan<'_>, tree: &mut [u32], node: usize) -> Result<u32, Limit> {
    if tree[node] == STALE {
        let (first, second) = (fresh(plan, tree, 2 * node)?, fresh(plan, tree, 2 * node + 1)?);
        tree[node] = plan.merge(first, second)?;
    }
    Ok(tree[node])
}
