//! Counts a request's steps against the arena's limit of work.
//!
//! A count depends on the values alone, and not on the machine or on how they are stored, so a
//! request passes or traps alike on each backend.

use super::{Arena, Limit};

/// The arena, for a function that counts its steps.
///
/// It is a type of its own so that a function's signature tells the compiler which queries must
/// call [`begin`].
#[derive(Clone, Copy)]
pub struct Work<'a>(pub &'a Arena);

impl Work<'_> {
    #[inline]
    pub(crate) fn left(self) -> u64 {
        self.0.work_left.get()
    }

    /// Takes `each` steps for each of `count` things.
    #[inline]
    pub(crate) fn spend(self, count: usize, each: usize) -> Result<(), Limit> {
        self.take((count as u64).saturating_mul(each as u64))
    }

    /// [`Work::spend`] before making `count` things, unless no arena of this size holds them.
    #[inline]
    pub(crate) fn make(self, count: usize, each: usize) -> Result<(), Limit> {
        if count > self.0.limit() { Err(Limit::Bytes) } else { self.spend(count, each) }
    }

    #[inline]
    pub(crate) fn take(self, steps: u64) -> Result<(), Limit> {
        self.0.work_left.set(self.left().checked_sub(steps).ok_or(Limit::Work)?);
        Ok(())
    }
}

/// Starts a request's count.
#[inline]
pub fn begin(arena: &Arena) {
    arena.work_left.set(arena.work_limit());
}

/// Takes `each` steps for each of `start..end`, unless that is at most `free`. Gives the steps.
#[inline]
pub fn spend(work: Work<'_>, start: i64, end: i64, each: u64, free: u64) -> Result<u64, Limit> {
    let steps = (end.saturating_sub(start).max(0) as u64).saturating_mul(each);
    if steps > free {
        work.take(steps)?;
    }
    Ok(steps)
}

/// Gives the request more steps, for work that is not its doing. Gives the steps left.
#[inline]
pub fn allow(work: Work<'_>, steps: u64) -> u64 {
    work.0.work_left.set(work.left().saturating_add(steps));
    work.left()
}
