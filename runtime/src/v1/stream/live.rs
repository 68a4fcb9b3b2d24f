//! A state while an event passes through it, and the recording of that event.

use core::ops::Range;

use super::bags::Ranked;
use super::clock::{Clock, Span};
use super::description;
use super::layout::{Edge, Frame, WIDEST};
use super::series::{NEW, Need, Series};
use super::texts::{Texts, Words};
use crate::__v1::{Fault, Trap, TrapKind};

const FULL: Trap = Trap::new(
    &Fault::of(TrapKind::StateFull, "the state's limit was reached"),
    &["", "recording the event"],
);

/// After so many events, each series looks for idle keys among [`SWEPT`], and two more for each new key.
const SWEEP_EVERY: u64 = 64;
const SWEPT: usize = 8;

/// What one series costs.
pub struct Sizes {
    /// The bytes of a key.
    pub key: usize,
    /// The bytes of each event that a key has room for.
    pub event: usize,
    /// Whether no key is ever forgotten.
    pub keeps_keys: bool,
    /// Whether no event is.
    pub keeps_events: bool,
}

/// A state, as generated code is lent it for one event.
pub struct Live {
    pub(super) description: Box<str>,
    pub(super) lateness: Span,
    pub(super) clock: Clock,
    /// The earliest time that is not late.
    pub(super) floor: i64,
    pub(super) limit: usize,
    pub(super) series: Box<[Series]>,
    pub(super) texts: Texts,
    /// The `floor` at which every key was last looked at, and the events until that is worth it again.
    cleared: (i64, usize),

    pub(super) has_time: bool,
    pub(super) time: i64,
    /// Whether some series needs more than to count the event's row.
    pub(super) must_insert: bool,
    /// The long texts that the event holds.
    pub(super) held: Vec<Words>,
    /// The frame that was last asked for, and whether the event's own row ends it.
    pub(super) frame: (Range<u64>, bool),
    /// What the last feature gave.
    pub(super) answer: [u64; WIDEST],
    pub(super) ranked: Ranked,
}

impl Live {
    /// # Panics
    ///
    /// If the description is not one that the compiler wrote.
    pub fn new(description: &str, limit: usize) -> Self {
        Self {
            description: description.into(),
            lateness: description::lateness(description),
            clock: Clock::START,
            floor: i64::MIN,
            limit,
            series: description::all_layouts(description).into_iter().map(Series::new).collect(),
            texts: Texts::default(),
            cleared: (i64::MIN, 0),
            has_time: false,
            time: 0,
            must_insert: false,
            held: Vec::new(),
            frame: (0..0, false),
            answer: [0; WIDEST],
            ranked: Ranked::NONE,
        }
    }

    /// What each series costs.
    pub fn sizes(&self) -> Vec<Sizes> {
        let sizes = self.series.iter().map(|series @ Series { layout, .. }| {
            let counts = |frame: &Frame| matches!(frame.start, Edge::Rows(1..) | Edge::Groups(1..));
            let ([key, event], keeps_events) = (series.sizes(), layout.keeps_rows);
            Sizes {
                key,
                event,
                keeps_keys: layout.keeps_keys || layout.frames().iter().any(counts),
                keeps_events,
            }
        });
        sizes.collect()
    }

    pub(super) fn bytes(&self) -> usize {
        self.texts.bytes + self.series.iter().map(|series| series.bytes).sum::<usize>()
    }

    /// Ends an event, and records it if `records`.
    #[inline]
    pub fn finish(&mut self, records: bool) -> Result<(), Trap> {
        if !records || self.must_insert || !self.held.is_empty() {
            return self.finish_slowly(records);
        }
        for Series { own, slots, .. } in &mut self.series {
            if core::mem::replace(&mut own.need, Need::Nothing) == Need::Count {
                slots[own.slot as usize].count(self.time);
            }
        }
        self.tick();
        Ok(())
    }

    #[inline(never)]
    fn finish_slowly(&mut self, records: bool) -> Result<(), Trap> {
        let has_room = records && self.has_room();
        if has_room {
            self.record();
        }
        self.series.iter_mut().for_each(|series| series.own.need = Need::Nothing);
        self.must_insert = false;
        while let Some(text) = self.held.pop() {
            self.texts.release(text);
        }
        if records && !has_room { Err(FULL) } else { Ok(()) }
    }

    fn record(&mut self) {
        let is_plain = self.held.is_empty();
        for series in &mut self.series {
            match core::mem::replace(&mut series.own.need, Need::Nothing) {
                Need::Nothing => {}
                Need::Count if is_plain => series.slots[series.own.slot as usize].count(self.time),
                _ if series.own.slot == NEW => {
                    series.add_key(&mut self.texts);
                    series.insert(&mut self.texts);
                    series.sweep(2, self.floor, false, &mut self.texts);
                }
                Need::Count | Need::Insert => series.insert(&mut self.texts),
            }
        }
        self.tick();
    }

    #[inline(always)]
    fn tick(&mut self) {
        self.clock = match self.has_time {
            true => self.clock.after(self.time, self.lateness),
            false => Clock { events: self.clock.events.wrapping_add(1), ..self.clock },
        };
        self.floor = self.floor.max(self.lateness.before(self.clock.now));
        if self.clock.events.is_multiple_of(SWEEP_EVERY) {
            self.series
                .iter_mut()
                .for_each(|it| it.sweep(SWEPT, self.floor, false, &mut self.texts));
        }
    }

    fn cost(&self) -> usize {
        let inserted = self.series.iter().filter(|series| series.own.need == Need::Insert);
        inserted.map(|series| series.cost(series.own.slot)).sum()
    }

    fn has_room(&mut self) -> bool {
        // The reserve lets a full state's clock go on, which is what empties it.
        let (cost, reserve) = (self.cost(), self.limit / 16);
        if cost == 0 && self.held.is_empty() || self.bytes() + cost <= self.limit - reserve {
            return true;
        }
        self.clear();
        let is_ahead = self.frees_at(self.lateness.before(self.time));
        self.bytes() + self.cost() <= self.limit - if is_ahead { 0 } else { reserve }
    }

    /// Drops all that is of no more use. That takes a look at every key, so it is done for only so
    /// many events, and meanwhile a few keys are looked at.
    #[cold]
    fn clear(&mut self) {
        let is_due = self.cleared.0 != self.floor && self.cleared.1 == 0;
        let keys = self.series.iter().map(|series| series.slots.len()).sum::<usize>();
        self.cleared = match is_due {
            true => (self.floor, keys / 64),
            false => (self.cleared.0, self.cleared.1.saturating_sub(1)),
        };
        for series in &mut self.series {
            series.sweep(
                if is_due { series.slots.len() } else { SWEPT },
                self.floor,
                true,
                &mut self.texts,
            );
            series.release_spare();
            // Its ring may be another now.
            if series.own.need == Need::Count {
                series.own.need = Need::Insert;
            }
        }
    }

    pub(super) fn drop_all_spent(&mut self) {
        self.series
            .iter_mut()
            .for_each(|it| it.sweep(it.slots.len(), self.floor, true, &mut self.texts));
    }

    /// Whether the clock's going on to `floor` would end a window of time that is open now.
    fn frees_at(&self, floor: i64) -> bool {
        let frames = self.series.iter().flat_map(|series| series.layout.frames());
        let spans = frames.filter_map(|frame| match frame.start {
            Edge::Range(span) => Some(span.before(floor)),
            _ => None,
        });
        spans.min().unwrap_or(floor) > self.clock.now
    }
}
