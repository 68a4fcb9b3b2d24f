//! What generated code calls for an event, in this order: [`arrive`]; for each series, [`put`]
//! for its keys and [`seek`]; for each series again, [`put`] for the rest and [`locate`]; then for each frame [`frame`], and what reads it.

use super::bags::Opened;
use super::cell::{Cell, Kind};
use super::folds::{self, Task};
use super::layout::{Bag, Layout, Method, VALID};
use super::live::Live;
use super::series::{Need, Series};
use super::texts::Texts;
use crate::__v1::{Arena, Cause, Fault, Full, TrapKind};

/// Starts an event. One with no time must have no row in any series.
#[inline]
pub fn arrive(live: &mut Live, _: &[Layout], has_time: bool, time: i64) -> Result<bool, Cause> {
    const LATE: Cause =
        &Fault::of(TrapKind::LateEvent, "the event is further behind the stream than `lateness`");
    (live.has_time, live.time) = (has_time, if has_time { time } else { i64::MIN });
    if has_time && time < live.floor { Err(LATE) } else { Ok(true) }
}

/// Gives a series one of the event's columns. They come in order.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn put<'a, T: Cell<'a>>(
    live: &mut Live,
    layouts: &[Layout],
    series: i64,
    number: i64,
    is_valid: bool,
    value: T,
) -> bool {
    let (layout, number) = (&layouts[series as usize], number as usize);
    let (column, is_key) = (layout.columns()[number], number < layout.keys);
    let mut words = if is_valid { value.words(&mut live.texts) } else { [0; 2] };
    if column.kind == Kind::Text && Texts::is_long(words) {
        live.held.push(words);
    }
    if is_key && is_valid {
        words = column.kind.canonical(words);
    }
    let own = &mut live.series[series as usize].own;
    let row = if is_key { &mut own.key } else { &mut own.row };
    let before = if number == 0 || number == layout.keys { 0 } else { row[VALID] };
    row[VALID] = before | if is_valid { column.bit } else { 0 };
    match column.kind.width() {
        0 => {}
        1 => row[column.word] = words[0],
        _ => (row[column.word], row[column.word + 1]) = (words[0], words[1]),
    }
    true
}

/// Looks for the event's key in a series. All series do so first, so that they wait for memory together.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn seek(live: &mut Live, layouts: &[Layout], series: i64) -> bool {
    live.series[series as usize].seek(&layouts[series as usize]);
    true
}

/// Finds the event's place in a series if it `has_row` there, and gives its row number.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn locate(live: &mut Live, layouts: &[Layout], series: i64, has_row: bool) -> i64 {
    let (layout, series) = (&layouts[series as usize], &mut live.series[series as usize]);
    if has_row {
        series.locate(layout, [live.time, live.floor], &mut live.texts);
        live.must_insert |= series.own.need == Need::Insert;
    }
    series.own.position as i64 + 1
}

/// `rank()`, or `dense_rank()`.
#[inline(always)]
pub fn rank(live: &mut Live, layouts: &[Layout], series: i64, is_dense: bool) -> i64 {
    let (group, own) = (layouts[series as usize].group, &live.series[series as usize].own);
    group.filter(|_| is_dense).map_or(own.peers + 1, |word| own.row[word]) as i64
}

/// Makes a frame the one that is read, and gives the number of its rows.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn frame(
    live: &mut Live,
    layouts: &[Layout],
    series: i64,
    number: i64,
    start: i64,
    end: i64,
) -> i64 {
    let (layout, number) = (&layouts[series as usize], number as usize);
    let (rows, has_own) = live.series[series as usize].frame(layout, number, [start, end]);
    let size = rows.end - if layout.frames()[number].is_running() { 0 } else { rows.start };
    live.frame = (rows, has_own);
    size as i64 + i64::from(has_own)
}

/// A column of the frame's row that has `rank` others before it.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn cell<'a, T: Cell<'a>>(
    live: &mut Live,
    layouts: &[Layout],
    arena: &'a Arena,
    series: i64,
    number: i64,
    rank: i64,
) -> Result<Option<T>, Full> {
    let (layout, Series { own, slots, .. }) =
        (&layouts[series as usize], &live.series[series as usize]);
    let ((rows, has_own), column) = (&live.frame, layout.columns()[number as usize]);
    let row = match rows.start.saturating_add(rank as u64) {
        position if position < rows.end => slots[own.slot as usize].row(layout, position),
        position if position == rows.end && *has_own => &own.row[..layout.data_words],
        _ => return Ok(None),
    };
    if column.is_valid(row) {
        T::from_words(column.of(row), &live.texts, arena).map(Some)
    } else {
        Ok(None)
    }
}

/// Computes a feature of the frame, and gives the first word of its answer: a count, or the bits of
/// an entropy. A mode's words are a flag and its value.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn feature(live: &mut Live, layouts: &[Layout], series: i64, number: i64) -> i64 {
    let (layout, Series { own, slots, bags, .. }) =
        (&layouts[series as usize], &mut live.series[series as usize]);
    let (feature, texts) = (&layout.features()[number as usize], &live.texts);
    let (rows, partition) = (live.frame.0.clone(), slots[own.slot as usize].lend());
    let has_own = layout.frames()[feature.frame].has_row && live.frame.1;
    let (own, state) = (has_own.then_some(&own.row[..]), &mut live.answer);
    match feature.method {
        Method::Fold(fold) => {
            folds::run(fold, layout, feature, partition, texts, Task::Answer { rows, own, state })
        }
        Method::Bag(kind) => {
            let mut bag = Opened { bag: kind, layout, feature, partition, bags, texts };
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
        Method::Rows | Method::Size | Method::Dense => {}
    }
    live.answer[0] as i64
}

/// The value at a word of the last feature's answer.
#[inline(always)]
pub fn word<'a, T: Cell<'a>>(
    live: &mut Live,
    _: &[Layout],
    arena: &'a Arena,
    at: i64,
) -> Result<T, Full> {
    let word = |at: usize| live.answer.get(at).copied().unwrap_or(0);
    T::from_words([word(at as usize), word(at as usize + 1)], &live.texts, arena)
}

/// The value that has `rank` others before it, after a feature of ranks.
#[inline(always)]
pub fn select<'a, T: Cell<'a>>(
    live: &mut Live,
    _: &[Layout],
    arena: &'a Arena,
    series: i64,
    rank: i64,
) -> Result<T, Full> {
    let Series { own, slots, bags, .. } = &live.series[series as usize];
    T::from_words(
        live.ranked.select(&slots[own.slot as usize], bags, rank as u32),
        &live.texts,
        arena,
    )
}
