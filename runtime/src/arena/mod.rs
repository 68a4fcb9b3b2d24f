//! The bump allocator behind a call's strings, lists and output rows.
#![allow(unsafe_code)]

mod buffer;

use core::cell::{Cell, RefCell};
use core::fmt;
use core::mem::MaybeUninit;
use core::ptr::{self, NonNull};

use buffer::Slots;
pub use buffer::{Buffer, TextBuffer};

use crate::trap::Full;

/// Chunks are made of these, so they are aligned for every type that a row holds.
#[repr(align(16))]
struct Unit(#[expect(dead_code, reason = "only its size matters")] [u8; 16]);

type Chunk = NonNull<[MaybeUninit<Unit>]>;

const UNIT: usize = size_of::<Unit>();
const FIRST_CHUNK: usize = 4096;

/// The memory that a call works in, and the limits that it is held to.
///
/// Each call empties it, then places its strings, lists and output rows there. It keeps its
/// memory between calls, so a call allocates only when it needs more than every call before it.
/// Use one for each thread.
pub struct Arena {
    /// The free part of the current chunk.
    next: Cell<*mut u8>,
    end: Cell<*mut u8>,
    /// The first chunk, where a call starts.
    first: Cell<(*mut u8, *mut u8)>,
    /// Chunks are never merged or dropped by a call, so a repeated call finds all that it needs.
    chunks: RefCell<Vec<Chunk>>,
    current: Cell<usize>,
    limit: usize,
    work_limit: u64,
    /// The steps that the current request may still take.
    pub(crate) work_left: Cell<u64>,
}

// SAFETY: the arena owns its chunks, and all that points into them borrows the arena.
unsafe impl Send for Arena {}

impl Arena {
    /// The limit of a new arena: 1 GiB.
    pub const DEFAULT_LIMIT: usize = 1 << 30;

    /// The steps of work that a new arena allows each request: 500 million.
    pub const DEFAULT_WORK_LIMIT: u64 = 500_000_000;

    /// An arena that holds no memory yet.
    pub const fn new() -> Self {
        Self::with_limit(Self::DEFAULT_LIMIT)
    }

    /// An arena in which a call that needs more than `bytes` traps.
    pub const fn with_limit(bytes: usize) -> Self {
        let nothing = ptr::dangling_mut::<Unit>().cast();
        Self {
            next: Cell::new(nothing),
            end: Cell::new(nothing),
            first: Cell::new((nothing, nothing)),
            chunks: RefCell::new(Vec::new()),
            current: Cell::new(0),
            limit: bytes,
            work_limit: Self::DEFAULT_WORK_LIMIT,
            work_left: Cell::new(Self::DEFAULT_WORK_LIMIT),
        }
    }

    /// Changes the limit of bytes, and gives back the memory held so far.
    pub fn set_limit(&mut self, bytes: usize) {
        *self = Self::with_limit(bytes).with_work_limit(self.work_limit);
    }

    /// The same arena, in which a request that needs more than `steps` of work traps.
    ///
    /// A step takes about a nanosecond at most. Only loops, and functions whose time can outgrow
    /// their arguments, count steps. Each request of a batch has the whole limit to itself.
    ///
    /// ```
    /// use specgen_runtime::Arena;
    ///
    /// let arena = Arena::with_limit(16 << 20).with_work_limit(10_000_000);
    /// assert_eq!((arena.limit(), arena.work_limit()), (16 << 20, 10_000_000));
    /// ```
    #[must_use]
    pub const fn with_work_limit(mut self, steps: u64) -> Self {
        self.set_work_limit(steps);
        self
    }

    /// Changes the limit of work. `u64::MAX` lifts it.
    pub const fn set_work_limit(&mut self, steps: u64) {
        (self.work_limit, self.work_left) = (steps, Cell::new(steps));
    }

    /// The most steps of work that a request may take.
    pub const fn work_limit(&self) -> u64 {
        self.work_limit
    }

    /// The most bytes that the arena may hold.
    pub const fn limit(&self) -> usize {
        self.limit
    }

    /// The bytes that the arena holds now.
    pub fn capacity(&self) -> usize {
        self.chunks.borrow().iter().map(|chunk| chunk.len() * UNIT).sum()
    }

    #[inline]
    pub(crate) fn reset(&mut self) {
        let (start, end) = self.first.get();
        self.next.set(start);
        self.end.set(end);
        self.current.set(0);
    }

    /// Room for `count` values that nothing else will use until the next reset.
    #[inline]
    fn take<T>(&self, count: usize, limit: usize) -> Result<*mut T, Full> {
        const { assert!(align_of::<T>() <= UNIT) };
        let bytes = size_of::<T>().checked_mul(count).ok_or(Full)?;
        // A chunk ends on a unit, so the padding never passes its end.
        let next = self.next.get();
        let mut start = next.wrapping_add(next.addr().wrapping_neg() % align_of::<T>());
        if bytes > self.end.get().addr() - start.addr() {
            start = self.advance(bytes, limit)?;
        }
        self.next.set(start.wrapping_add(bytes));
        Ok(start.cast())
    }

    /// Moves on to a chunk of at least `bytes`, and gives its start.
    #[cold]
    fn advance(&self, bytes: usize, limit: usize) -> Result<*mut u8, Full> {
        let held = self.capacity();
        let mut chunks = self.chunks.borrow_mut();
        let mut later = self.current.get() + 1..chunks.len();
        let index = match later.find(|&index| chunks[index].len() * UNIT >= bytes) {
            Some(index) => index,
            None => {
                let room = limit.saturating_sub(held);
                if bytes > room {
                    return Err(Full);
                }
                let units = bytes.max(held).max(FIRST_CHUNK).min(room).div_ceil(UNIT);
                let mut chunk = Vec::new();
                chunk.try_reserve_exact(units).map_err(|_| Full)?;
                chunk.resize_with(units, MaybeUninit::uninit);
                chunks.push(NonNull::from(Box::leak(chunk.into_boxed_slice())));
                chunks.len() - 1
            }
        };
        let start = chunks[index].as_ptr().cast::<u8>();
        let end = start.wrapping_add(chunks[index].len() * UNIT);
        if index == 0 {
            self.first.set((start, end));
        }
        self.current.set(index);
        self.end.set(end);
        Ok(start)
    }

    /// The bytes that `write` puts in some room, the rest of which stays free.
    ///
    /// # Safety
    ///
    /// `write` does not use the arena, stays in the room, and gives the end of the bytes that it set.
    #[inline(always)]
    pub(crate) unsafe fn write(
        &self,
        room: usize,
        write: impl FnOnce(*mut u8) -> *mut u8,
    ) -> Result<&[u8], Full> {
        let mut start = self.next.get();
        if room > self.end.get().addr() - start.addr() {
            start = self.advance(room, self.limit)?;
        }
        let end = write(start);
        self.next.set(end);
        // SAFETY: those bytes are set, and are ours while we borrow the arena.
        unsafe {
            core::hint::assert_unchecked(!start.is_null());
            Ok(core::slice::from_raw_parts(start, end.addr() - start.addr()))
        }
    }

    /// Room for `count` values.
    #[inline]
    pub(crate) fn slots<T: Copy>(&self, count: usize) -> Result<Slots<'_, T>, Full> {
        self.slots_within(count, self.limit)
    }

    /// Room for `count` values, whatever the limit.
    #[inline]
    pub(crate) fn slots_past_limit<T: Copy>(&self, count: usize) -> Slots<'_, T> {
        self.slots_within(count, usize::MAX)
            .unwrap_or_else(|Full| std::alloc::handle_alloc_error(std::alloc::Layout::new::<T>()))
    }

    #[inline]
    pub(crate) fn slots_within<T: Copy>(
        &self,
        count: usize,
        limit: usize,
    ) -> Result<Slots<'_, T>, Full> {
        let start = self.take::<MaybeUninit<T>>(count, limit)?;
        // SAFETY: `take` gave aligned room for `count` values, which is ours while we borrow the
        // arena, and `MaybeUninit` asks nothing of its bytes.
        let room = unsafe { core::slice::from_raw_parts_mut(start, count) };
        Ok(Slots { room, len: 0 })
    }

    /// `count` copies of `value`, to be changed in place.
    #[doc(hidden)]
    #[inline]
    pub fn filled<T: Copy>(&self, count: usize, value: T) -> Result<&mut [T], Full> {
        self.filled_within(count, value, self.limit)
    }

    #[inline]
    pub(crate) fn filled_within<T: Copy>(
        &self,
        count: usize,
        value: T,
        limit: usize,
    ) -> Result<&mut [T], Full> {
        let mut slots = self.slots_within(count, limit)?;
        slots.room.fill(MaybeUninit::new(value));
        slots.len = count;
        Ok(slots.finish())
    }

    /// An empty vector in the arena.
    #[doc(hidden)]
    #[inline]
    pub fn buffer<T: Copy>(&self) -> Buffer<'_, T> {
        Buffer::new(self, Slots { room: &mut [], len: 0 })
    }

    /// The same with room for `count` values before it has to grow.
    #[inline(always)]
    pub(crate) fn buffer_for<T: Copy>(&self, count: usize) -> Result<Buffer<'_, T>, Full> {
        Ok(Buffer::new(self, self.slots(count)?))
    }

    /// An empty string in the arena, with room for `bytes` before it has to grow.
    #[doc(hidden)]
    #[inline]
    pub fn text(&self, bytes: usize) -> Result<TextBuffer<'_>, Full> {
        TextBuffer::new(self, bytes)
    }
}

impl Default for Arena {
    fn default() -> Self {
        Self::new()
    }
}

impl Drop for Arena {
    fn drop(&mut self) {
        for chunk in self.chunks.get_mut() {
            // SAFETY: `advance` leaked this box, and nothing borrows the arena any more.
            drop(unsafe { Box::from_raw(chunk.as_ptr()) });
        }
    }
}

impl fmt::Debug for Arena {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut arena = f.debug_struct("Arena");
        arena.field("capacity", &self.capacity()).field("limit", &self.limit);
        arena.field("work_limit", &self.work_limit).finish()
    }
}
