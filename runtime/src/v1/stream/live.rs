//! A state while an event passes through it.

use core::ops::Range;

use super::bags::Ranked;
use super::clock::{Clock, Span};
use super::folds::WIDEST;
use super::layout::{self, Edge, Frame, TIME};
use super::series::{NEW, Series};
use super::texts::{Texts, Words};
use crate::__v1::{Fault, Trap, TrapKind};

const FULL: Trap = Trap::new(
    &Fault::of(TrapKind::StateFull, "the state's limit was reached"),
    &["", "recording the event"],
);

/// Each series looks at one idle key for this many events, and at two for each new key.
const SWEEP_EVERY: u64 = 8;

/// The event as one series has it.
#[derive(Default)]
pub(super) struct Own {
    pub key: Vec<u64>,
    pub row: Vec<u64>,
    pub hash: u64,
    pub slot: u32,
    /// Where its row belongs, and where its peers start.
    pub position: u64,
    pub peers: u64,
    pub is_recorded: bool,
}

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
    pub(super) series: Vec<(Series, Own)>,
    pub(super) texts: Texts,
    /// The `floor` at which every key was last looked at, and the events until that is worth it again.
    pub(super) cleared: (i64, usize),

    pub(super) has_time: bool,
    pub(super) time: i64,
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
        let (lateness, layouts) = layout::parse(description).expect("the description is generated");
        let series = layouts.into_iter().map(|layout| {
            let (key, row) = (vec![0; layout.key_words], vec![0; layout.data_words]);
            (Series::new(layout), Own { key, row, ..Own::default() })
        });
        Self {
            description: description.into(),
            lateness,
            clock: Clock::START,
            floor: i64::MIN,
            limit,
            series: series.collect(),
            texts: Texts::default(),
            cleared: (i64::MIN, 0),
            has_time: false,
            time: 0,
            held: Vec::new(),
            frame: (0..0, false),
            answer: [0; WIDEST],
            ranked: Ranked::default(),
        }
    }

    /// What each series costs.
    pub fn sizes(&self) -> Vec<Sizes> {
        let sizes = self.series.iter().map(|(series @ Series { layout, .. }, _)| {
            let counts = |frame: &Frame| matches!(frame.start, Edge::Rows(1..) | Edge::Groups(1..));
            Sizes {
                key: series.key_bytes(),
                event: layout.row_bytes,
                keeps_keys: layout.keeps_keys || layout.frames.iter().any(counts),
                keeps_events: layout.keeps_rows,
            }
        });
        sizes.collect()
    }

    pub(super) fn bytes(&self) -> usize {
        self.texts.bytes + self.series.iter().map(|(series, _)| series.bytes).sum::<usize>()
    }

    /// Ends an event, and records it if `records`.
    #[inline]
    pub fn finish(&mut self, records: bool) -> Result<(), Trap> {
        let recorded = if records { self.record() } else { Ok(()) };
        self.series.iter_mut().for_each(|(_, own)| own.is_recorded = false);
        while let Some(text) = self.held.pop() {
            self.texts.release(text);
        }
        recorded
    }

    fn cost(&self) -> usize {
        let recorded = self.series.iter().filter(|(_, own)| own.is_recorded);
        recorded.map(|(series, own)| series.cost(own.slot)).sum()
    }

    #[inline(never)]
    fn record(&mut self) -> Result<(), Trap> {
        // The reserve lets a full state's clock go on, which is what empties it.
        let (cost, reserve) = (self.cost(), self.limit / 16);
        let grows = cost > 0 || !self.held.is_empty();
        if grows && self.bytes() + cost > self.limit - reserve {
            self.clear();
            let is_ahead = self.frees_at(self.lateness.before(self.time));
            if self.bytes() + self.cost() > self.limit - if is_ahead { 0 } else { reserve } {
                return Err(FULL);
            }
        }
        self.clock = match self.has_time {
            true => self.clock.after(self.time, self.lateness),
            false => Clock { events: self.clock.events.wrapping_add(1), ..self.clock },
        };
        self.floor = self.floor.max(self.lateness.before(self.clock.now));
        let Self { series, texts, .. } = self;
        for (series, own) in series {
            let mut sweeps = usize::from(self.clock.events.is_multiple_of(SWEEP_EVERY));
            if own.is_recorded {
                if own.slot == NEW {
                    (own.slot, sweeps) = (series.add_key(&own.key, own.hash, texts), 2);
                }
                series.insert(own.slot, own.position, &own.row, own.peers == own.position, texts);
            }
            series.sweep(sweeps, self.floor, texts);
        }
        Ok(())
    }

    /// Drops all that is of no more use. That takes a look at every key, so it is done for only so
    /// many events, and meanwhile a few keys are looked at.
    #[cold]
    fn clear(&mut self) {
        let is_due = self.cleared.0 != self.floor && self.cleared.1 == 0;
        let keys = self.series.iter().map(|(series, _)| series.slots.len()).sum::<usize>();
        self.cleared = match is_due {
            true => (self.floor, keys / 64),
            false => (self.cleared.0, self.cleared.1.saturating_sub(1)),
        };
        for (series, _) in &mut self.series {
            series.sweep(if is_due { series.slots.len() } else { 8 }, self.floor, &mut self.texts);
            series.release_spare();
        }
    }

    /// Whether the clock's going on to `floor` would end a window of time that is open now.
    fn frees_at(&self, floor: i64) -> bool {
        let frames = self.series.iter().flat_map(|(series, _)| &series.layout.frames);
        let spans = frames.filter_map(|frame| match frame.start {
            Edge::Range(span) => Some(span.before(floor)),
            _ => None,
        });
        spans.min().unwrap_or(floor) > self.clock.now
    }

    /// Finds the place of the event whose columns a series has been given.
    #[inline]
    pub(super) fn locate(&mut self, series: usize, is_recorded: bool) {
        let ((series, own), texts) = (&mut self.series[series], &mut self.texts);
        (own.row[TIME], own.hash) = (self.time as u64, series.hash(&own.key));
        own.slot = series.drop_spent(series.find(&own.key, own.hash), self.floor, texts);
        let (partition, layout) = (&series.slots[own.slot as usize], &series.layout);
        let order = |row: &[u64]| series.compare(row, &own.row, texts);
        let (first, end) = (partition.first, partition.end);
        let (peers, position) = if first == end || order(partition.row(layout, end - 1)).is_lt() {
            (end, end)
        } else {
            let position = partition.search(layout, first..end, end, |row| order(row).is_le());
            (
                partition.search(layout, first..position, position, |row| order(row).is_lt()),
                position,
            )
        };
        if let Some(word) = layout.group {
            own.row[word] = series.group_before(partition, peers).wrapping_add(1);
        }
        layout.arrival.iter().for_each(|&word| own.row[word] = self.clock.events);
        (own.peers, own.position, own.is_recorded) = (peers, position, is_recorded);
    }

    /// Finds a frame's rows. A RANGE frame's limits are the times at which it starts and ends.
    #[inline]
    pub(super) fn find_frame(&mut self, series: usize, number: usize, limits: [i64; 2]) {
        let (Series { layout, slots, .. }, own) = &mut self.series[series];
        let (frame, partition) = (layout.frames[number], &mut slots[own.slot as usize]);
        let (first, hints) = (partition.first, layout.hints + 2 * number);
        // Where the rows start that are so far back, or with `is_end`, where they end.
        let edge = |edge: Edge, is_end: bool| {
            let (hint, rows) = (partition.words[hints + usize::from(is_end)], first..own.position);
            match (edge, layout.group) {
                (Edge::Unbounded, _) => first,
                (Edge::Rows(count), _) => (own.position + u64::from(is_end))
                    .saturating_sub(count)
                    .clamp(first, own.position),
                (Edge::Range(_), _) if is_end => {
                    partition.search(layout, rows, hint, |row| row[TIME] as i64 <= limits[1])
                }
                (Edge::Range(_), _) => {
                    partition.search(layout, rows, hint, |row| (row[TIME] as i64) < limits[0])
                }
                (Edge::Groups(count @ 1..), Some(word)) => {
                    let limit = own.row[word].saturating_add(is_end.into()).saturating_sub(count);
                    partition.search(layout, rows, hint, |row| row[word] < limit)
                }
                (Edge::Groups(_), _) if is_end => own.position,
                (Edge::Groups(_), _) => own.peers,
            }
        };
        let (start, end) = (edge(frame.start, false), edge(frame.end, true));
        (partition.words[hints], partition.words[hints + 1]) = (start, end);
        let reaches_row = match frame.end {
            Edge::Range(_) => limits[1] >= self.time,
            end => matches!(end, Edge::Rows(0) | Edge::Groups(0)),
        };
        let end = if frame.has_ties { end } else { end.min(own.peers) };
        self.frame = (start..end.max(start), reaches_row && frame.has_row);
    }
}
