//! Scores the models of a query for many requests ahead of the rest of the query.
//!
//! Generated code goes over each part of the requests twice. The first pass computes only the
//! features, and puts them into a [`Batch`]. The second is the query, which gets each score there.

use super::Real;
use super::data::{LINE, Line, ROWS};
use super::divide::Column;
use super::forest::Forest;
use super::simd::Level;
use super::sliced::Score;
use super::tally::TEAM;
use crate::__v1::{Arena, Full, List};

/// The requests, in parts that fit a batch.
pub struct Parts<'a, I> {
    parts: core::slice::Chunks<'a, I>,
    slot: usize,
}

impl<'a, I> Parts<'a, I> {
    /// Starts before the first request.
    #[inline]
    pub fn new(rows: &'a [I]) -> Self {
        Self { parts: rows.chunks(ROWS), slot: ROWS - 1 }
    }

    /// The next request's slot in its part. Before the first of a part, `score` gets all of it.
    #[inline]
    pub fn next(&mut self, score: impl FnOnce(&'a [I])) -> usize {
        self.slot = (self.slot + 1) % ROWS;
        if self.slot == 0 {
            score(self.parts.next().unwrap_or_default());
        }
        self.slot
    }
}

/// The features of up to [`ROWS`] requests, and the scores of those before them.
pub struct Batch<'a, T, const LEAVES: usize> {
    forest: &'a Forest<'a, T, LEAVES>,
    room: Room<'a, T>,
}

impl<T: Real, const LEAVES: usize> Forest<'_, T, LEAVES> {
    /// Whether a batch is the quicker way to score so many rows.
    #[inline]
    pub fn pays_for(&self, rows: usize) -> bool {
        self.sliced.pays_for(rows)
    }

    /// An empty batch, if that is the quicker way to score so many requests.
    #[inline]
    pub fn batch<'a>(&'a self, arena: &'a Arena, rows: usize) -> Option<Batch<'a, T, LEAVES>> {
        self.pays_for(rows).then(|| self.batch_on(Level::chosen(), arena))?
    }

    /// An empty batch, unless the forest's shape or the arena's limit rules that out.
    pub fn batch_on<'a>(&'a self, level: Level, arena: &'a Arena) -> Option<Batch<'a, T, LEAVES>> {
        Some(Batch { forest: self, room: Room::new(self, level, arena)? })
    }
}

impl<'a, T: Real, const LEAVES: usize> Batch<'a, T, LEAVES> {
    /// Sets the features of a slot that has none.
    #[inline]
    pub fn put(&mut self, slot: usize, features: &[f64]) {
        self.room.put(slot, features);
    }

    /// Scores the first `rows` slots, and empties them for the next part.
    pub fn score(&mut self, rows: usize) {
        self.room.score(self.forest, rows);
    }

    /// The outputs of a slot.
    #[inline]
    pub fn get(&self, slot: usize) -> Result<List<'a, T>, Full> {
        self.room.get(slot)
    }
}

/// All of a batch but its forest, so that its type is the same for trees of every size.
pub(super) struct Room<'a, T> {
    level: Level,
    arena: &'a Arena,
    columns: &'a mut [Column],
    sets: &'a mut [Line],
    bounds: &'a mut [Line],
    slots: Slots<'a, T>,
}

impl<'a, T: Real> Room<'a, T> {
    #[inline]
    pub fn new<const LEAVES: usize>(
        forest: &Forest<'_, T, LEAVES>,
        level: Level,
        arena: &'a Arena,
    ) -> Option<Self> {
        let values = forest.bins.features().len() * size_of::<Column>() / LINE;
        let lines = values + TEAM * LEAVES + forest.sliced.sets()?;
        if !fits(arena, lines * LINE) {
            return None;
        }
        let bytes = arena.filled((lines + 1) * LINE, 0_u8).ok()?;
        let padding = bytes.as_ptr().addr().wrapping_neg() % LINE;
        let (values, rest) = bytes[padding..].as_chunks_mut().0.split_at_mut(values);
        let (columns, (bounds, sets)) =
            (values.as_chunks_mut().0, rest.split_at_mut(TEAM * LEAVES));
        let slots = Slots::new(forest.leaves.outputs());
        Some(Self { level, arena, columns, sets, bounds, slots })
    }

    #[inline(always)]
    pub fn put(&mut self, slot: usize, features: &[f64]) {
        self.slots.fill(slot);
        for (column, x) in self.columns[..features.len()].iter_mut().zip(features) {
            column.as_flattened_mut().as_chunks_mut().0[slot % ROWS] = x.to_le_bytes();
        }
    }

    /// `forest` is the one that this room was made for.
    #[inline]
    pub fn score<const LEAVES: usize>(&mut self, forest: &Forest<'_, T, LEAVES>, rows: usize) {
        let Self { level, arena, columns, sets, bounds, slots } = self;
        let rows = rows.min(ROWS);
        slots.score(arena, rows, |scores| {
            level.run(Score { forest, columns, sets, bounds, rows, scores })
        });
    }

    #[inline(always)]
    pub fn get(&self, slot: usize) -> Result<List<'a, T>, Full> {
        self.slots.get(slot)
    }
}

/// Most of a small arena is left to the query, which cannot do without it.
pub(super) fn fits(arena: &Arena, bytes: usize) -> bool {
    bytes <= arena.limit() / 16
}

/// Which requests of a part have reached a model, and the scores of the part before.
pub(super) struct Slots<'a, T> {
    pub outputs: usize,
    /// Which slots have features, and which had them when they were scored. With a bit for each,
    /// every store would wait for the last.
    filled: [bool; ROWS],
    scored: [bool; ROWS],
    scores: &'a [T],
}

impl<'a, T: Real> Slots<'a, T> {
    #[inline]
    pub fn new(outputs: usize) -> Self {
        Self { outputs, filled: [false; ROWS], scored: [false; ROWS], scores: &[] }
    }

    #[inline(always)]
    pub fn fill(&mut self, slot: usize) {
        self.filled[slot % ROWS] = true;
    }

    /// Ends a part, whose outputs `write` sets.
    #[inline(always)]
    pub fn score(&mut self, arena: &'a Arena, rows: usize, write: impl FnOnce(&mut [T])) {
        self.scores = &[];
        if let Ok(scores) = arena.filled(rows * self.outputs, T::ZERO) {
            write(scores);
            self.scores = scores;
        }
        self.scored = core::mem::replace(&mut self.filled, [false; ROWS]);
    }

    /// Only a full arena keeps the first pass from a request that the second gets to.
    #[inline(always)]
    pub fn get(&self, slot: usize) -> Result<List<'a, T>, Full> {
        if slot >= ROWS {
            return Err(Full);
        }
        let outputs = self.outputs;
        let scores = self.scores.get(slot * outputs..(slot + 1) * outputs);
        scores.filter(|_| self.scored[slot]).map(List::new).ok_or(Full)
    }
}
