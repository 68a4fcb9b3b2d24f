//! Scores the models in a loop for many of its turns at once.
//!
//! Before each part of the turns, generated code computes their features alone, and puts them
//! into batches. A turn that then finds no score there computes its own.

use super::ROWS;
use crate::__v1::{Arena, Full, Trap};

/// The batches of one loop. They are made when they first pay, and kept for the rest of the call.
pub struct Turns<B> {
    batches: Option<B>,
    /// The most turns that they hold.
    room: usize,
    /// The current turn's place in its part, and whether that part was scored.
    slot: usize,
    is_scored: bool,
}

impl<B> Default for Turns<B> {
    #[inline(always)]
    fn default() -> Self {
        Self { batches: None, room: 0, slot: 0, is_scored: false }
    }
}

impl<B> Turns<B> {
    /// Enters a turn of `start..end`. If a part that is worth scoring starts here, it gives the
    /// batches, and the number of turns that they must now be filled and scored for.
    #[inline(always)]
    pub fn enter(
        &mut self,
        [start, turn, end]: [i64; 3],
        pays_for: impl FnOnce(usize) -> bool,
        make: impl FnOnce(usize) -> Option<B>,
    ) -> Option<(&mut B, usize)> {
        self.slot = turn.wrapping_sub(start) as usize % ROWS;
        if self.slot != 0 {
            return None;
        }
        let turns = end.abs_diff(turn).min(ROWS as u64) as usize;
        self.is_scored = pays_for(turns) && (turns <= self.room || self.grow(turns, make));
        Some((self.batches.as_mut().filter(|_| self.is_scored)?, turns))
    }

    #[inline(never)]
    fn grow(&mut self, turns: usize, make: impl FnOnce(usize) -> Option<B>) -> bool {
        let room = turns.next_power_of_two();
        make(room).map(|made| (self.batches, self.room) = (Some(made), room)).is_some()
    }

    /// The current turn's score, if it has one.
    #[inline(always)]
    pub fn get<T>(&self, get: impl FnOnce(&B, usize) -> Result<T, Full>) -> Option<T> {
        get(self.batches.as_ref().filter(|_| self.is_scored)?, self.slot).ok()
    }
}

/// Computes the features of each slot, up to the first that fails. Their steps count when their
/// turns come.
#[inline(never)]
pub fn look_ahead(arena: &Arena, turns: usize, features: impl FnMut(usize) -> Result<(), Trap>) {
    let left = arena.work_left.get();
    let _ = (0..turns).try_for_each(features);
    arena.work_left.set(left);
}
