//! The aggregates of a fixed size, in a constant time for each event on average.
//!
//! A frame is cut at its roundest position. Each row before the cut caches the state from itself
//! up to the cut, and each after it that from the cut, so a frame is two states merged. Nothing is
//! subtracted, and where a frame is cut follows from its positions alone.

use core::hint::select_unpredictable;
use core::ops::Range;

use super::cell::{Kind, interval, interval_words, joined, split};
use super::layout::{Column, FEW_ROWS, FOLD_HEAD, Feature, Fold, Layout, WIDEST};
use super::partition::Ring;
use super::texts::{Texts, Words};
use crate::__v1::aggregate::{fourth_moment, joint_spread, second_moment, third_moment};
use crate::__v1::{Interval, order};

/// What to do with a fold, once its types are known.
pub enum Task<'t> {
    /// Writes the state of some rows, and then of the event's own.
    Answer { rows: Range<u64>, own: Option<&'t [u64]>, state: &'t mut [u64; WIDEST] },
    /// Adds the rows before a position to the running total, as they are dropped.
    Absorb(u64),
}

struct Job<'j> {
    layout: &'j Layout,
    feature: &'j Feature,
    partition: Ring<'j>,
    task: Task<'j>,
}

#[inline(always)]
fn wide(column: Column, row: &[u64]) -> Words {
    if column.kind == Kind::Integer {
        split(row[column.word] as i64 as u128)
    } else {
        column.of(row)
    }
}

#[inline(always)]
fn bits(column: Column, row: &[u64]) -> [u64; 3] {
    let [low, high] = wide(column, row);
    [1, low, high]
}

#[inline(always)]
fn floats<const N: usize>(state: [u64; N]) -> [f64; N] {
    let mut floats = state.map(f64::from_bits);
    floats[0] = state[0] as i64 as f64;
    floats
}

/// The gap between two runs' means, and the mean and the spread of both.
#[inline(always)]
fn spread([m, n]: [f64; 2], first: &[f64], second: &[f64]) -> [f64; 3] {
    let gap = second[0] - first[0];
    [gap, first[0] + gap * n / (m + n), first[1] + second[1] + gap * gap * m * n / (m + n)]
}

#[inline(always)]
fn welford(count: f64, state: &[f64], value: f64) -> [f64; 3] {
    let mean = (value - state[0]) / count + state[0];
    [mean, (value - mean) * (value - state[0]) + state[1], state[2] + value]
}

#[cfg_attr(not(debug_assertions), inline(always))]
pub fn run(
    fold: Fold,
    layout: &Layout,
    feature: &Feature,
    partition: Ring<'_>,
    texts: &Texts,
    task: Task<'_>,
) {
    let ([x, y], job) = (feature.columns, Job { layout, feature, partition, task });
    let float = |row: &[u64]| f64::from_bits(row[x.word]);
    let flagged = |column: Column, row: &[u64]| {
        let [low, high] = column.of(row);
        [column.is_valid(row).into(), low, high]
    };
    let pair = |state: &[u64], at: usize| -> Words { [state[at], state[at + 1]] };
    let is_better =
        |order: core::cmp::Ordering, is_greatest| order.is_eq() | (order.is_gt() == is_greatest);
    match fold {
        Fold::Count => job.adding(
            #[inline(always)]
            |_| [1],
            #[inline(always)]
            |a, _| a,
        ),
        Fold::FloatSum => job.adding(
            #[inline(always)]
            |row| [1, row[x.word]],
            #[inline(always)]
            |a, b| [0, (f64::from_bits(a[1]) + f64::from_bits(b[1])).to_bits()],
        ),
        Fold::WholeSum => job.adding(
            #[inline(always)]
            |row| bits(x, row),
            #[inline(always)]
            |a, b| {
                let [low, high] = split(joined(pair(&a, 1)).wrapping_add(joined(pair(&b, 1))));
                [0, low, high]
            },
        ),
        Fold::Product => job.merging(
            #[inline(always)]
            |row| [1, row[x.word]],
            #[inline(always)]
            |a, b| [0, (f64::from_bits(a[1]) * f64::from_bits(b[1])).to_bits()],
        ),
        Fold::WideSum => job.adding(
            #[inline(always)]
            |row| [1, wide(x, row)[0], wide(x, row)[1], 0],
            #[inline(always)]
            |a, b| {
                let (sum, overflows) =
                    (joined(pair(&a, 1)) as i128).overflowing_add(joined(pair(&b, 1)) as i128);
                [0, sum as u64, (sum >> 64) as u64, a[3] | b[3] | u64::from(overflows)]
            },
        ),
        Fold::IntervalSum => job.merging(
            #[inline(always)]
            |row| [1, x.of(row)[0], x.of(row)[1], 0],
            #[inline(always)]
            |a, b| {
                let (p, q) = (interval(pair(&a, 1)), interval(pair(&b, 1)));
                let sum = || {
                    let (months, days) =
                        (p.months.checked_add(q.months)?, p.days.checked_add(q.days)?);
                    Some(interval_words(Interval::new(
                        months,
                        days,
                        p.micros.checked_add(q.micros)?,
                    )))
                };
                sum().map_or([0, 0, 0, 1], |sum| [0, sum[0], sum[1], a[3] | b[3]])
            },
        ),
        Fold::Kahan => job.merging(
            #[inline(always)]
            |row| [1, (float(row) + 0.0).to_bits(), 0],
            #[inline(always)]
            |a, b| {
                let (a, b) = (floats(a), floats(b));
                let term = b[1] - (a[2] + b[2]);
                [0.0, a[1] + term, (a[1] + term - a[1]) - term].map(f64::to_bits)
            },
        ),
        Fold::And => job.merging(
            #[inline(always)]
            |row| bits(x, row),
            #[inline(always)]
            |a, b| [0, a[1] & b[1], a[2] & b[2]],
        ),
        Fold::Or => job.adding(
            #[inline(always)]
            |row| bits(x, row),
            #[inline(always)]
            |a, b| [0, a[1] | b[1], a[2] | b[2]],
        ),
        Fold::Xor => job.adding(
            #[inline(always)]
            |row| bits(x, row),
            #[inline(always)]
            |a, b| [0, a[1] ^ b[1], a[2] ^ b[2]],
        ),
        Fold::Spread => job.stepping(
            #[inline(always)]
            |s, row| {
                let s = floats::<4>(s);
                let [mean, spread, sum] = welford(s[0] + 1.0, &s[1..], float(row));
                [0.0, mean, spread, sum].map(f64::to_bits)
            },
            #[inline(always)]
            |a, b| {
                let (a, b) = (floats(a), floats(b));
                let [_, mean, spread] = spread([a[0], b[0]], &a[1..], &b[1..]);
                [0.0, mean, spread, a[3] + b[3]].map(f64::to_bits)
            },
        ),
        Fold::Moments => job.stepping(
            #[inline(always)]
            |s, row| {
                let [n, mean, second, third, fourth] = floats(s);
                let (n, gap) = (n + 1.0, float(row) - mean);
                let fourth = fourth + fourth_moment(n, gap, second, third);
                let third = third + third_moment(n, gap, second);
                [0.0, gap / n + mean, second + second_moment(n, gap), third, fourth]
                    .map(f64::to_bits)
            },
            #[inline(always)]
            |a, b| {
                let (a, b) = (floats(a), floats(b));
                let [_, mean, second] = spread([a[0], b[0]], &a[1..], &b[1..]);
                // Each run's sums move to the common mean by the binomial theorem.
                let [p, q] = [a, b].map(|[n, own, second, third, fourth]| {
                    let d = own - mean;
                    let even = (6.0 * second + n * d * d) * d + 4.0 * third;
                    [(3.0 * second + n * d * d) * d + third, even * d + fourth]
                });
                [0.0, mean, second, p[0] + q[0], p[1] + q[1]].map(f64::to_bits)
            },
        ),
        Fold::Joint => job.stepping(
            #[inline(always)]
            |s, row| {
                let (s, u, v) = (floats::<8>(s), float(row), f64::from_bits(row[y.word]));
                let (p, q) = (welford(s[0] + 1.0, &s[1..], u), welford(s[0] + 1.0, &s[4..], v));
                let joint = joint_spread(s[7], v - s[4], u - p[0]);
                [0.0, p[0], p[1], p[2], q[0], q[1], q[2], joint].map(f64::to_bits)
            },
            #[inline(always)]
            |a, b| {
                let (a, b) = (floats(a), floats(b));
                let [p, q] = [1, 4].map(|at| spread([a[0], b[0]], &a[at..], &b[at..]));
                let joint = a[7] + b[7] + p[0] * q[0] * a[0] * b[0] / (a[0] + b[0]);
                [0.0, p[1], p[2], a[3] + b[3], q[1], q[2], a[6] + b[6], joint].map(f64::to_bits)
            },
        ),
        Fold::Extreme { is_greatest, is_wide: false } => job.merging(
            #[inline(always)]
            |row| [1, row[x.word]],
            #[inline(always)]
            |a, b| {
                // Of two that are equal, the later wins.
                let (old, new) = if is_greatest { (a[1], b[1]) } else { (b[1], a[1]) };
                let wins = match x.kind {
                    Kind::Float => order::le(f64::from_bits(old), f64::from_bits(new)),
                    _ => old as i64 <= new as i64,
                };
                [0, select_unpredictable(wins, b[1], a[1])]
            },
        ),
        Fold::Extreme { is_greatest, .. } => job.merging(
            #[inline(always)]
            |row| [1, x.of(row)[0], x.of(row)[1]],
            #[inline(always)]
            |a, b| {
                if is_better(x.kind.compare(pair(&b, 1), pair(&a, 1), texts), is_greatest) {
                    b
                } else {
                    a
                }
            },
        ),
        Fold::Best { is_greatest } => job.merging(
            #[inline(always)]
            |row| {
                let (value, key) = (flagged(x, row), flagged(y, row));
                [1, value[0], value[1], value[2], key[0], key[1], key[2]]
            },
            #[inline(always)]
            |a, b| {
                let order = y.kind.compare(pair(&b, 5), pair(&a, 5), texts);
                let wins =
                    b[4] != 0 && (a[4] == 0 || order.is_ne() && order.is_gt() == is_greatest);
                if wins { b } else { a }
            },
        ),
        Fold::Ends { is_last, has_many: false } => job.ends::<4>(
            is_last,
            #[inline(always)]
            |row| flagged(x, row),
        ),
        Fold::Ends { is_last, .. } => job.ends::<WIDEST>(
            is_last,
            #[inline(always)]
            |row| flagged(x, row),
        ),
    }
}

impl Job<'_> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn ends<const N: usize>(self, is_last: bool, value: impl Fn(&[u64]) -> [u64; 3]) {
        let single = |row: &[u64]| {
            let mut state = [0; N];
            state[0] = 1;
            state[1..4].copy_from_slice(&value(row));
            state
        };
        self.merging(single, |a, b| {
            let (mut near, far) = if is_last { (b, a) } else { (a, b) };
            let taken = 3 * near[0].min(N as u64 / 3) as usize;
            near[1 + taken..].copy_from_slice(&far[1..N - taken]);
            near
        });
    }

    /// For a fold whose empty state changes no other that it is merged with.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn adding<const N: usize>(
        self,
        single: impl Fn(&[u64]) -> [u64; N],
        merge: impl Fn([u64; N], [u64; N]) -> [u64; N] + Copy,
    ) {
        self.work(
            #[inline(always)]
            |state, row| merge(state, single(row)),
            #[inline(always)]
            |a, b| counted(merge(a, b), a[0].wrapping_add(b[0])),
        );
    }

    /// For another to which a row adds what its own state would.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn merging<const N: usize>(
        self,
        single: impl Fn(&[u64]) -> [u64; N],
        merge: impl Fn([u64; N], [u64; N]) -> [u64; N] + Copy,
    ) {
        self.stepping(
            #[inline(always)]
            |state, row| if state[0] == 0 { single(row) } else { merge(state, single(row)) },
            merge,
        );
    }

    /// Neither `step` nor `merge` needs to count, and `merge` gets no empty state.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn stepping<const N: usize>(
        self,
        step: impl Fn([u64; N], &[u64]) -> [u64; N],
        merge: impl Fn([u64; N], [u64; N]) -> [u64; N],
    ) {
        self.work(
            step,
            #[inline(always)]
            |a, b| match (a[0], b[0]) {
                (0, _) => b,
                (_, 0) => a,
                (m, n) => counted(merge(a, b), m.wrapping_add(n)),
            },
        );
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn work<const N: usize>(
        self,
        step: impl Fn([u64; N], &[u64]) -> [u64; N],
        merge: impl Fn([u64; N], [u64; N]) -> [u64; N],
    ) {
        let Self { layout, feature, mut partition, task } = self;
        let step = Step { feature, step };
        let read = |words: &[u64], at: usize| *words[at..].first_chunk::<N>().unwrap_or(&[0; N]);
        let (total, first) = (feature.head + FOLD_HEAD, partition.first);
        let (Range { start, end }, own, answer) = match task {
            Task::Answer { rows, own, state } => (rows, own, state),
            Task::Absorb(end) => {
                let mut state = read(partition.words, total);
                (first..end).for_each(|at| state = step.after(state, partition.row(layout, at)));
                return partition.words[total..][..N].copy_from_slice(&state);
            }
        };
        let mut state = [0; N];
        if feature.is_short || !feature.is_running && end - start <= FEW_ROWS / 2 {
            for position in start..end {
                state = step.after(state, partition.row(layout, position));
            }
        } else {
            // The cut, and how far the cached states reach on each side of it.
            let [mut cut, mut low, mut high] =
                *partition.words[feature.head..].first_chunk().unwrap_or(&[0; 3]);
            if feature.is_running {
                (cut, state, high) = (first, read(partition.words, total), high.max(first));
            } else {
                let level = ((start ^ end) | 1).ilog2();
                if cut != end >> level << level {
                    [cut, low, high] = [end >> level << level; 3];
                }
            }
            let from = high.min(end);
            if from > cut {
                state = read(partition.row(layout, from - 1), feature.word);
            }
            for position in from..end {
                let row = partition.row_mut(layout, position);
                state = step.after(state, row);
                row[feature.word..][..N].copy_from_slice(&state);
            }
            if !feature.is_running {
                let from = low.max(start);
                let mut before = if from < cut {
                    read(partition.row(layout, from), feature.word)
                } else {
                    [0; N]
                };
                for position in (start..from).rev() {
                    let row = partition.row_mut(layout, position);
                    before = merge(step.after([0; N], row), before);
                    row[feature.word..][..N].copy_from_slice(&before);
                }
                (low, state) = (low.min(start), merge(before, state));
            }
            partition.words[feature.head..][..3].copy_from_slice(&[cut, low, high.max(end)]);
        }
        if let Some(row) = own {
            state = step.after(state, row);
        }
        answer[..N].copy_from_slice(&state);
    }
}

#[inline(always)]
fn counted<const N: usize>(mut state: [u64; N], count: u64) -> [u64; N] {
    state[0] = count;
    state
}

/// A fold's step, which passes over the rows that do not count.
struct Step<'s, F> {
    feature: &'s Feature,
    step: F,
}

impl<F> Step<'_, F> {
    #[inline(always)]
    fn after<const N: usize>(&self, state: [u64; N], row: &[u64]) -> [u64; N]
    where
        F: Fn([u64; N], &[u64]) -> [u64; N],
    {
        if self.feature.counts(row) {
            counted((self.step)(state, row), state[0].wrapping_add(1))
        } else {
            state
        }
    }
}

/// Forgets the cached states that a new row at `position` makes wrong.
#[inline]
pub fn invalidate(head: &mut [u64], position: u64, is_running: bool) {
    let [cut, low, high, ..] = head else { return };
    if is_running || position >= *cut {
        *high = position.min(*high);
    } else {
        (*low, *high) = (*cut, *cut);
    }
}
