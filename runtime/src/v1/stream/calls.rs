//! What generated code calls for an event, in this order: [`arrive`]; then for each series [`put`]
//! for each column and [`locate`]; then for each frame [`frame`], and what reads it.

use super::bags::Opened;
use super::cell::{Cell, Kind};
use super::folds::{self, Task};
use super::layout::{Bag, Edge, Method, VALID};
use super::live::Live;
use super::series::Series;
use super::texts::Texts;
use crate::__v1::{Arena, Cause, Fault, Full, TrapKind};

/// Starts an event. One with no time must have no row in any series.
#[inline]
pub fn arrive(live: &mut Live, has_time: bool, time: i64) -> Result<bool, Cause> {
    const LATE: Cause =
        &Fault::of(TrapKind::LateEvent, "the event is further behind the stream than `lateness`");
    (live.has_time, live.time) = (has_time, if has_time { time } else { i64::MIN });
    if has_time && time < live.floor { Err(LATE) } else { Ok(true) }
}

/// Gives a series one of the event's columns.
#[inline(always)]
pub fn put<'a, T: Cell<'a>>(
    live: &mut Live,
    series: i64,
    number: i64,
    is_valid: bool,
    value: T,
) -> bool {
    let (Series { layout, .. }, own) = &mut live.series[series as usize];
    let (column, is_key) = (layout.columns[number as usize], (number as usize) < layout.keys);
    let mut words = if is_valid { value.words(&mut live.texts) } else { [0; 2] };
    if column.kind == Kind::Text && Texts::is_long(words) {
        live.held.push(words);
    }
    if is_key && is_valid {
        words = column.kind.canonical(words);
    }
    let row = if is_key { &mut own.key } else { &mut own.row };
    row[VALID] = row[VALID] & !column.bit | if is_valid { column.bit } else { 0 };
    match column.kind.width() {
        0 => {}
        1 => row[column.word] = words[0],
        _ => (row[column.word], row[column.word + 1]) = (words[0], words[1]),
    }
    true
}

/// Finds the event's place in a series, and gives its row number. It will have a row there if
/// it `is_recorded`.
#[inline]
pub fn locate(live: &mut Live, series: i64, is_recorded: bool) -> i64 {
    live.locate(series as usize, is_recorded);
    live.series[series as usize].1.position as i64 + 1
}

/// `rank()`, or `dense_rank()`.
#[inline]
pub fn rank(live: &mut Live, series: i64, is_dense: bool) -> i64 {
    let (Series { layout, .. }, own) = &live.series[series as usize];
    layout.group.filter(|_| is_dense).map_or(own.peers + 1, |word| own.row[word]) as i64
}

/// Makes a frame the one that is read, and gives the number of its rows.
#[inline]
pub fn frame(live: &mut Live, series: i64, number: i64, start: i64, end: i64) -> i64 {
    live.find_frame(series as usize, number as usize, [start, end]);
    let (Series { layout, .. }, _) = &live.series[series as usize];
    let (rows, has_own) = &live.frame;
    let is_running = layout.frames[number as usize].start == Edge::Unbounded;
    (rows.end - if is_running { 0 } else { rows.start }) as i64 + i64::from(*has_own)
}

/// A column of the frame's row that has `rank` others before it.
#[inline]
pub fn cell<'a, T: Cell<'a>>(
    live: &mut Live,
    arena: &'a Arena,
    series: i64,
    number: i64,
    rank: i64,
) -> Result<Option<T>, Full> {
    let (Series { layout, slots, .. }, own) = &live.series[series as usize];
    let ((rows, has_own), column) = (&live.frame, layout.columns[number as usize]);
    let row = match rows.start.saturating_add(rank as u64) {
        position if position < rows.end => slots[own.slot as usize].row(layout, position),
        position if position == rows.end && *has_own => &own.row,
        _ => return Ok(None),
    };
    column.is_valid(row).then(|| T::from_words(column.of(row), &live.texts, arena)).transpose()
}

/// Computes a feature of the frame, and gives the first word of its answer: a count, or the bits of
/// an entropy. A mode's words are a flag and its value.
#[inline]
pub fn feature(live: &mut Live, series: i64, number: i64) -> i64 {
    let (Series { layout, slots, bags, .. }, own) = &mut live.series[series as usize];
    let (feature, texts, slot) = (&layout.features[number as usize], &live.texts, own.slot);
    let (rows, partition) = (live.frame.0.clone(), &mut slots[slot as usize]);
    let (own, state) = (live.frame.1.then_some(&own.row[..]), &mut live.answer);
    match feature.method {
        Method::Fold(fold) => {
            let is_running = layout.frames[feature.frame].start == Edge::Unbounded;
            folds::run(
                fold,
                layout,
                feature,
                partition,
                texts,
                Task::Answer { rows, is_running, own, state },
            );
        }
        Method::Bag(kind) => {
            let mut bag = Opened { bag: kind, layout, feature, slot, partition, bags, texts };
            bag.move_to(rows);
            state[0] = match kind {
                Bag::Distinct | Bag::Entropy => bag.counted(own),
                Bag::Mode => {
                    bag.mode(own).map(|value| state[1..3].copy_from_slice(&value)).is_some().into()
                }
                Bag::Ranks => {
                    live.ranked = bag.ranked(own);
                    live.ranked.count.into()
                }
            };
        }
        Method::Rows | Method::Size => {}
    }
    live.answer[0] as i64
}

/// The value at a word of the last feature's answer.
#[inline(always)]
pub fn word<'a, T: Cell<'a>>(live: &mut Live, arena: &'a Arena, at: i64) -> Result<T, Full> {
    let word = |at: usize| live.answer.get(at).copied().unwrap_or(0);
    T::from_words([word(at as usize), word(at as usize + 1)], &live.texts, arena)
}

/// The value that has `rank` others before it, after a feature of ranks.
#[inline]
pub fn select<'a, T: Cell<'a>>(
    live: &mut Live,
    arena: &'a Arena,
    series: i64,
    rank: i64,
) -> Result<T, Full> {
    let words = live.ranked.select(&live.series[series as usize].0.bags, rank as u32);
    T::from_words(words, &live.texts, arena)
}
