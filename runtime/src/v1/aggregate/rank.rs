//! The order of values. Positions count from 0, and NULLs are passed over.

use crate::__v1::number::{ceil, floor};
use crate::__v1::order::SqlOrd;
use crate::__v1::{Arena, Cause, Fault, Full, Interval, List, Str};

fn positions<'a, T: Copy>(arena: &'a Arena, values: List<'_, T>) -> Result<&'a mut [i64], Full> {
    let mut positions = arena.slots(values.len())?;
    (0..values.len())
        .filter(|&at| values.get(at).is_some())
        .for_each(|at| positions.push(at as i64));
    Ok(positions.finish())
}

/// The positions of the values from least to greatest, and of equal ones in order.
pub fn ranked<'a, T: Copy + SqlOrd>(
    arena: &'a Arena,
    values: List<'_, T>,
) -> Result<List<'a, i64>, Full> {
    let (order, (values, _)) = (positions(arena, values)?, values.parts());
    order
        .sort_unstable_by(|&a, &b| values[a as usize].sql_cmp(&values[b as usize]).then(a.cmp(&b)));
    Ok(List::new(order))
}

/// The position of the most frequent value that comes first.
pub fn mode<T: Copy + SqlOrd>(arena: &Arena, values: List<'_, T>) -> Result<Option<i64>, Full> {
    let ((order, _), (values, _)) = (ranked(arena, values)?.parts(), values.parts());
    let runs = order.chunk_by(|&a, &b| values[a as usize].sql_eq(&values[b as usize]));
    Ok(runs.max_by_key(|run| (run.len(), -run[0])).map(|run| run[0]))
}

/// `entropy`, in bits.
pub fn entropy<T: Copy + SqlOrd>(arena: &Arena, values: List<'_, T>) -> Result<f64, Full> {
    let ((order, _), (values, _)) = (ranked(arena, values)?.parts(), values.parts());
    let runs = order.chunk_by(|&a, &b| values[a as usize].sql_eq(&values[b as usize]));
    let all = order.len() as f64;
    let term = |count: f64| count / all * crate::__v1::maths::log2(all / count);
    Ok(runs.fold(0.0, |sum, run| sum + term(run.len() as f64)))
}

/// The positions of the `count` least or greatest values, best first.
///
/// Among equal values DuckDB's choice is that of a binary heap which sinks a hole to a leaf
/// before it fills it, so this is one too.
pub fn best<'a, T: Copy + SqlOrd>(
    arena: &'a Arena,
    values: List<'_, T>,
    count: i64,
    is_greatest: bool,
) -> Result<List<'a, i64>, Full> {
    let (all, (values, _)) = (positions(arena, values)?, values.parts());
    let beats = |a: i64, b: i64| {
        let (a, b) = if is_greatest { (b, a) } else { (a, b) };
        values[a as usize].sql_lt(&values[b as usize])
    };
    let raise = |heap: &mut [i64], mut at: usize| {
        while at > 0 && beats(heap[(at - 1) / 2], heap[at]) {
            heap.swap(at, (at - 1) / 2);
            at = (at - 1) / 2;
        }
    };
    let move_worst_last = |heap: &mut [i64]| {
        let (last, mut at) = (heap.len() - 1, 0);
        heap.swap(0, last);
        while 2 * at + 1 < last {
            let left = 2 * at + 1;
            let child = left + usize::from(left + 1 < last && !beats(heap[left + 1], heap[left]));
            heap.swap(at, child);
            at = child;
        }
        raise(heap, at);
    };
    let (heap, rest) = all.split_at_mut(all.len().min(count.max(1) as usize));
    (0..heap.len()).for_each(|at| raise(heap, at));
    for &next in &*rest {
        if beats(next, heap[0]) {
            let last = heap.len() - 1;
            move_worst_last(heap);
            heap[last] = next;
            raise(heap, last);
        }
    }
    (1..heap.len()).rev().for_each(|last| move_worst_last(&mut heap[..=last]));
    Ok(List::new(heap))
}

/// The rank that `quantile_disc` picks among `count` values.
#[inline]
pub fn discrete_rank(count: i64, quantile: f64) -> i64 {
    let above = floor(count as f64 - count as f64 * quantile) as i64;
    count.saturating_sub(above).max(1) - 1
}

/// [`discrete_rank`] for the exact quantile `numerator / denominator`.
#[inline]
pub fn exact_rank(count: i64, numerator: i128, denominator: i128) -> Result<i64, Cause> {
    use crate::__v1::number::{div_ceil, multiply};
    Ok(div_ceil(multiply(count.into(), numerator)?, denominator).max(1) as i64 - 1)
}

/// The rank at or below a fractional one.
#[inline]
pub fn rank_below(rank: f64) -> i64 {
    rank as i64
}

/// The rank at or above a fractional one.
#[inline]
pub fn rank_above(rank: f64) -> i64 {
    ceil(rank) as i64
}

/// Whether `a` comes first when intervals are compared part by part, as `least` and `greatest` do.
#[inline]
pub fn parts_precede(a: Interval, b: Interval) -> bool {
    (a.months, a.days, a.micros) < (b.months, b.days, b.micros)
}

/// A number in that same order, which `min` and `max` follow when they are given a count.
#[inline]
pub fn parts_key(it: Interval) -> i128 {
    i128::from(it.months) << 96
        | i128::from(it.days.cast_unsigned() ^ 1 << 31) << 64
        | i128::from(it.micros.cast_unsigned() ^ 1 << 63)
}

/// The position of `label` among an ENUM's labels, which are sorted as text.
#[inline]
pub fn find_label(labels: List<'_, Str<'_>>, label: &str) -> Result<i64, Cause> {
    let found = labels.parts().0.binary_search_by(|known| known.as_str().cmp(label));
    found.map(|at| at as i64).or(Err(const { &Fault::conversion("the ENUM has no such label") }))
}
