//! What a generated `State` holds.

use std::io::{self, Read, Write};
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::live::Live;
use super::saved;
use crate::Trap;

/// Only a peek takes the lock, since it fills caches through a shared reference.
pub struct State {
    live: Mutex<Live>,
}

impl State {
    /// The limit of a new state: 1 GiB.
    pub const DEFAULT_LIMIT: usize = 1 << 30;

    /// One with no events.
    pub fn new(description: &str, limit: usize) -> Self {
        Self { live: Mutex::new(Live::new(description, limit)) }
    }

    fn lock(&self) -> MutexGuard<'_, Live> {
        self.live.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Answers an event with `query`, and records it.
    #[inline(always)]
    pub fn run<T>(&mut self, query: impl FnOnce(&mut Live) -> Result<T, Trap>) -> Result<T, Trap> {
        let live = self.live.get_mut().unwrap_or_else(PoisonError::into_inner);
        let answer = query(live);
        live.finish(answer.is_ok()).and(answer)
    }

    /// Only answers it.
    #[inline(always)]
    pub fn peek<T>(&self, query: impl FnOnce(&mut Live) -> Result<T, Trap>) -> Result<T, Trap> {
        let live = &mut *self.lock();
        let answer = query(live);
        live.finish(false).and(answer)
    }

    /// How many events it has recorded.
    pub fn events(&self) -> u64 {
        self.lock().clock.events
    }

    /// The bytes that count towards its limit.
    pub fn bytes(&self) -> usize {
        self.lock().bytes()
    }

    /// The most bytes that it may hold.
    pub fn limit(&self) -> usize {
        self.lock().limit
    }

    /// Changes the limit, and drops nothing.
    pub fn set_limit(&mut self, bytes: usize) {
        self.lock().limit = bytes;
    }

    /// Writes it.
    pub fn save(&self, to: impl Write) -> io::Result<()> {
        saved::save(&mut self.lock(), to)
    }

    /// Reads what [`State::save`] wrote, and no further.
    pub fn load(description: &str, from: impl Read) -> io::Result<Self> {
        Ok(Self { live: Mutex::new(saved::load(description, from)?) })
    }
}

/// It shows no event, since those may be private.
impl core::fmt::Debug for State {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        let (events, bytes) = (self.events(), self.bytes());
        f.debug_struct("State").field("events", &events).field("bytes", &bytes).finish()
    }
}
