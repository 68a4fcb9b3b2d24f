//! The aggregates of a fixed size, in a constant time for each event on average.
//!
//! A frame is cut at its roundest position. Each row before the cut caches the state from itself
//! up to the cut, and each after it that from the cut, so a frame is two states merged. Nothing is
//! subtracted, and where a frame is cut follows from its positions alone.
//!
//! A state begins with its count of rows, and all zeros is that of none. A saved state holds those
//! of running totals, so their words must not change.

use core::ops::Range;

use super::cell::{Kind, interval, interval_words, joined, split};
use super::layout::{FOLD_HEAD, Feature, Layout};
use super::partition::Partition;
use super::texts::{Texts, Words};
use crate::__v1::Interval;
use crate::__v1::aggregate::{fourth_moment, joint_spread, second_moment, third_moment};

/// The most values that are kept from an end of a frame.
const MOST_ENDS: usize = 8;
pub const WIDEST: usize = 1 + 3 * MOST_ENDS;

/// The words after the count are given for each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fold {
    Count,
    /// The sum.
    FloatSum,
    /// The sum in two words, and whether it overflowed.
    ExactSum,
    IntervalSum,
    /// The sum, and its error.
    Kahan,
    Product,
    /// Two words.
    And,
    Or,
    Xor,
    /// The mean, the spread and the sum.
    Spread,
    /// The mean, and the sums of the deviations' second to fourth powers.
    Moments,
    /// The [`Fold::Spread`] of each column, and their joint spread.
    Joint,
    /// The value in two words.
    Extreme {
        is_greatest: bool,
    },
    /// For the first column and then the second, which chooses: a flag and two words.
    Best {
        is_greatest: bool,
    },
    /// A flag and two words for each of the first or last values, from that end.
    Ends {
        is_last: bool,
        has_many: bool,
    },
}

impl Fold {
    pub fn named(name: &str, kind: Kind) -> Option<Self> {
        Some(match (name, kind) {
            ("count", _) => Self::Count,
            ("sum", Kind::Float) => Self::FloatSum,
            ("sum", Kind::Interval) => Self::IntervalSum,
            ("sum", _) => Self::ExactSum,
            ("kahan", _) => Self::Kahan,
            ("product", _) => Self::Product,
            ("and", _) => Self::And,
            ("or", _) => Self::Or,
            ("xor", _) => Self::Xor,
            ("spread", _) => Self::Spread,
            ("moments", _) => Self::Moments,
            ("joint", _) => Self::Joint,
            ("min" | "max", _) => Self::Extreme { is_greatest: name == "max" },
            ("arg_min" | "arg_max", _) => Self::Best { is_greatest: name == "arg_max" },
            ("first" | "last" | "firsts" | "lasts", _) => {
                Self::Ends { is_last: name.starts_with('l'), has_many: name.ends_with('s') }
            }
            _ => return None,
        })
    }

    pub fn width(self) -> usize {
        match self {
            Self::Count => 1,
            Self::FloatSum | Self::Product => 2,
            Self::Kahan | Self::And | Self::Or | Self::Xor | Self::Extreme { .. } => 3,
            Self::ExactSum
            | Self::IntervalSum
            | Self::Spread
            | Self::Ends { has_many: false, .. } => 4,
            Self::Moments => 5,
            Self::Best { .. } => 7,
            Self::Joint => 8,
            Self::Ends { .. } => WIDEST,
        }
    }

    /// The words of a state at which a text stands.
    pub fn texts(self, feature: &Feature) -> impl Iterator<Item = usize> + use<> {
        let kinds = feature.columns.map(|column| column.kind);
        (1..self.width()).filter(move |&word| match self {
            Self::Extreme { .. } => word == 1 && kinds[0] == Kind::Text,
            Self::Best { .. } => word % 3 == 2 && kinds[word / 3] == Kind::Text,
            Self::Ends { .. } => word % 3 == 2 && kinds[0] == Kind::Text,
            _ => false,
        })
    }
}

/// What to do with a fold, once its types are known.
pub enum Task<'t> {
    /// Writes the state of some rows, and then of the event's own.
    Answer {
        rows: Range<u64>,
        is_running: bool,
        own: Option<&'t [u64]>,
        state: &'t mut [u64; WIDEST],
    },
    /// Adds the first row to the running total, as it is dropped.
    Absorb,
}

struct Job<'j> {
    layout: &'j Layout,
    feature: &'j Feature,
    partition: &'j mut Partition,
    task: Task<'j>,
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

#[inline]
pub fn run(
    fold: Fold,
    layout: &Layout,
    feature: &Feature,
    partition: &mut Partition,
    texts: &Texts,
    task: Task<'_>,
) {
    let ([x, y], job) = (feature.columns, Job { layout, feature, partition, task });
    let float = |row: &[u64]| f64::from_bits(row[x.word]);
    let flagged = |column: super::layout::Column, row: &[u64]| {
        let [low, high] = column.of(row);
        [column.is_valid(row).into(), low, high]
    };
    let pair = |state: &[u64], at: usize| -> Words { [state[at], state[at + 1]] };
    let wide = |row: &[u64]| match x.kind {
        Kind::Integer => split(row[x.word] as i64 as u128),
        _ => x.of(row),
    };
    let bits = |job: Job, join: fn(u64, u64) -> u64| {
        job.merging(
            |row| [1, wide(row)[0], wide(row)[1]],
            |a, b| [0, join(a[1], b[1]), join(a[2], b[2])],
        );
    };
    match fold {
        Fold::Count => job.merging(|_| [1], |a, _| a),
        Fold::FloatSum => job.merging(
            |row| [1, (float(row) + 0.0).to_bits()],
            |a, b| [0, (f64::from_bits(a[1]) + f64::from_bits(b[1])).to_bits()],
        ),
        Fold::Product => job.merging(
            |row| [1, row[x.word]],
            |a, b| [0, (f64::from_bits(a[1]) * f64::from_bits(b[1])).to_bits()],
        ),
        Fold::ExactSum => job.merging(
            |row| [1, wide(row)[0], wide(row)[1], 0],
            |a, b| {
                let (sum, overflows) =
                    (joined(pair(&a, 1)) as i128).overflowing_add(joined(pair(&b, 1)) as i128);
                [0, sum as u64, (sum >> 64) as u64, a[3] | b[3] | u64::from(overflows)]
            },
        ),
        Fold::IntervalSum => job.merging(
            |row| [1, x.of(row)[0], x.of(row)[1], 0],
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
            |row| [1, (float(row) + 0.0).to_bits(), 0],
            |a, b| {
                let (a, b) = (floats(a), floats(b));
                let term = b[1] - (a[2] + b[2]);
                [0.0, a[1] + term, (a[1] + term - a[1]) - term].map(f64::to_bits)
            },
        ),
        Fold::And => bits(job, |a, b| a & b),
        Fold::Or => bits(job, |a, b| a | b),
        Fold::Xor => bits(job, |a, b| a ^ b),
        Fold::Spread => job.stepping(
            |s, row| {
                let s = floats::<4>(s);
                let [mean, spread, sum] = welford(s[0] + 1.0, &s[1..], float(row));
                [0.0, mean, spread, sum].map(f64::to_bits)
            },
            |a, b| {
                let (a, b) = (floats(a), floats(b));
                let [_, mean, spread] = spread([a[0], b[0]], &a[1..], &b[1..]);
                [0.0, mean, spread, a[3] + b[3]].map(f64::to_bits)
            },
        ),
        Fold::Moments => job.stepping(
            |s, row| {
                let [n, mean, second, third, fourth] = floats(s);
                let (n, gap) = (n + 1.0, float(row) - mean);
                let fourth = fourth + fourth_moment(n, gap, second, third);
                let third = third + third_moment(n, gap, second);
                [0.0, gap / n + mean, second + second_moment(n, gap), third, fourth]
                    .map(f64::to_bits)
            },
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
            |s, row| {
                let (s, u, v) = (floats::<8>(s), float(row), f64::from_bits(row[y.word]));
                let (p, q) = (welford(s[0] + 1.0, &s[1..], u), welford(s[0] + 1.0, &s[4..], v));
                let joint = joint_spread(s[7], v - s[4], u - p[0]);
                [0.0, p[0], p[1], p[2], q[0], q[1], q[2], joint].map(f64::to_bits)
            },
            |a, b| {
                let (a, b) = (floats(a), floats(b));
                let [p, q] = [1, 4].map(|at| spread([a[0], b[0]], &a[at..], &b[at..]));
                let joint = a[7] + b[7] + p[0] * q[0] * a[0] * b[0] / (a[0] + b[0]);
                [0.0, p[1], p[2], a[3] + b[3], q[1], q[2], a[6] + b[6], joint].map(f64::to_bits)
            },
        ),
        Fold::Extreme { is_greatest } => job.merging(
            |row| [1, x.of(row)[0], x.of(row)[1]],
            |a, b| {
                let order = x.kind.compare(pair(&b, 1), pair(&a, 1), texts);
                core::hint::select_unpredictable(
                    order.is_eq() | (order.is_gt() == is_greatest),
                    b,
                    a,
                )
            },
        ),
        Fold::Best { is_greatest } => job.merging(
            |row| {
                let (value, key) = (flagged(x, row), flagged(y, row));
                [1, value[0], value[1], value[2], key[0], key[1], key[2]]
            },
            |a, b| {
                let order = y.kind.compare(pair(&b, 5), pair(&a, 5), texts);
                let wins =
                    b[4] != 0 && (a[4] == 0 || order.is_ne() && order.is_gt() == is_greatest);
                if wins { b } else { a }
            },
        ),
        Fold::Ends { is_last, has_many: false } => job.ends::<4>(is_last, |row| flagged(x, row)),
        Fold::Ends { is_last, .. } => job.ends::<WIDEST>(is_last, |row| flagged(x, row)),
    }
}

impl Job<'_> {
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

    /// For a fold to which a row adds what its own state would.
    #[inline(always)]
    fn merging<const N: usize>(
        self,
        single: impl Fn(&[u64]) -> [u64; N],
        merge: impl Fn([u64; N], [u64; N]) -> [u64; N] + Copy,
    ) {
        self.stepping(
            |state, row| if state[0] == 0 { single(row) } else { merge(state, single(row)) },
            merge,
        );
    }

    /// Neither `step` nor `merge` needs to count, and `merge` gets no empty state.
    #[inline(always)]
    fn stepping<const N: usize>(
        self,
        step: impl Fn([u64; N], &[u64]) -> [u64; N],
        merge: impl Fn([u64; N], [u64; N]) -> [u64; N],
    ) {
        let Self { layout, feature, partition, task } = self;
        let counted = |mut state: [u64; N], count| {
            state[0] = count;
            state
        };
        let step = |state: [u64; N], row: &[u64]| match feature.counts(row) {
            true => counted(step(state, row), state[0].wrapping_add(1)),
            false => state,
        };
        let merge = |a: [u64; N], b: [u64; N]| match (a[0], b[0]) {
            (0, _) => b,
            (_, 0) => a,
            (m, n) => counted(merge(a, b), m.wrapping_add(n)),
        };
        let read = |words: &[u64], at: usize| *words[at..].first_chunk::<N>().unwrap_or(&[0; N]);
        let cached =
            |it: &Partition, position| read(&it.words, it.start(layout, position) + feature.word);
        let total = feature.head + FOLD_HEAD;
        let Task::Answer { rows: Range { start, end }, is_running, own, state: answer } = task
        else {
            let state = step(read(&partition.words, total), partition.row(layout, partition.first));
            return partition.words[total..][..N].copy_from_slice(&state);
        };

        // The cut, and how far the cached states reach on each side of it.
        let [mut cut, mut low, mut high] =
            *partition.words[feature.head..].first_chunk().unwrap_or(&[0; 3]);
        let mut state = [0; N];
        if is_running {
            (cut, state) = (partition.first, read(&partition.words, total));
            high = high.max(cut);
        } else if start < end {
            let level = (start ^ end).ilog2();
            if cut != end >> level << level {
                [cut, low, high] = [end >> level << level; 3];
            }
        }
        if is_running || start < end {
            let from = high.min(end).max(cut);
            state = if from > cut { cached(partition, from - 1) } else { state };
            for position in from..end {
                let row = partition.row_mut(layout, position);
                state = step(state, row);
                row[feature.word..][..N].copy_from_slice(&state);
            }
            high = high.max(end);
        }
        if !is_running && start < end {
            let from = low.max(start);
            let mut before = if from < cut { cached(partition, from) } else { [0; N] };
            for position in (start..from).rev() {
                let row = partition.row_mut(layout, position);
                before = merge(step([0; N], row), before);
                row[feature.word..][..N].copy_from_slice(&before);
            }
            (low, state) = (low.min(start), merge(before, state));
        }
        partition.words[feature.head..][..3].copy_from_slice(&[cut, low, high]);
        answer[..N].copy_from_slice(&own.map_or(state, |row| step(state, row)));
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
