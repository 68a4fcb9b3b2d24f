//! The bump allocator behind a call's strings, lists and output rows.
#![allow(unsafe_code)]

use core::cell::{Cell, RefCell};
use core::fmt;
use core::mem::MaybeUninit;
use core::ptr::{self, NonNull};

use crate::trap::Full;

/// Chunks are made of these, so they are aligned for every type that a row holds.
#[repr(align(16))]
struct Unit(#[expect(dead_code, reason = "only its size matters")] [u8; 16]);

type Chunk = NonNull<[MaybeUninit<Unit>]>;

const UNIT: usize = size_of::<Unit>();
const FIRST_CHUNK: usize = 4096;

/// The memory that a call works in.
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
}

// SAFETY: the arena owns its chunks, and all that points into them borrows the arena.
unsafe impl Send for Arena {}

impl Arena {
    /// The limit of a new arena: 1 GiB.
    pub const DEFAULT_LIMIT: usize = 1 << 30;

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
        }
    }

    /// Changes the limit, and gives back the memory held so far.
    pub fn set_limit(&mut self, bytes: usize) {
        *self = Self::with_limit(bytes);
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
    fn slots_within<T: Copy>(&self, count: usize, limit: usize) -> Result<Slots<'_, T>, Full> {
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
        let mut slots = self.slots(count)?;
        slots.room.fill(MaybeUninit::new(value));
        slots.len = count;
        Ok(slots.finish())
    }

    /// An empty vector in the arena.
    #[doc(hidden)]
    #[inline]
    pub fn buffer<T: Copy>(&self) -> Buffer<'_, T> {
        Buffer { arena: self, slots: Slots { room: &mut [], len: 0 }, full: false }
    }

    /// An empty string in the arena, with room for `bytes` before it has to grow.
    #[doc(hidden)]
    #[inline]
    pub fn text(&self, bytes: usize) -> Result<TextBuffer<'_>, Full> {
        Ok(TextBuffer(Buffer { arena: self, slots: self.slots(bytes)?, full: false }))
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
        arena.field("capacity", &self.capacity()).field("limit", &self.limit).finish()
    }
}

/// A fixed amount of room, filled from the front.
pub(crate) struct Slots<'a, T> {
    room: &'a mut [MaybeUninit<T>],
    /// How many values at the front are initialised.
    len: usize,
}

impl<'a, T: Copy> Slots<'a, T> {
    /// Does nothing when there is no room.
    #[inline]
    pub(crate) fn push(&mut self, value: T) {
        if let Some(slot) = self.room.get_mut(self.len) {
            slot.write(value);
            self.len += 1;
        }
    }

    /// Fills the room anew with what `make` gives for each item and its position, as far as
    /// there is a slot for each item.
    #[inline(always)]
    pub(crate) fn gather<I, E>(
        mut self,
        items: &[I],
        mut make: impl FnMut(usize, &I) -> Result<Option<T>, E>,
    ) -> Result<&'a mut [T], E> {
        self.len = 0;
        for (at, item) in items.iter().take(self.room.len()).enumerate() {
            if let Some(value) = make(at, item)? {
                // SAFETY: each earlier item took one slot at most, and there is one for each.
                unsafe { self.room.get_unchecked_mut(self.len) }.write(value);
                self.len += 1;
            }
        }
        Ok(self.finish())
    }

    /// All of the room, whatever it holds.
    #[inline]
    pub(crate) fn into_room(self) -> &'a mut [MaybeUninit<T>] {
        self.room
    }

    /// Does nothing when there is no room.
    #[inline]
    fn extend(&mut self, values: &[T]) {
        if let Some(room) = self.room.get_mut(self.len..self.len + values.len()) {
            room.write_copy_of_slice(values);
            self.len += values.len();
        }
    }

    #[inline]
    fn as_mut_slice(&mut self) -> &mut [T] {
        Slots { room: &mut *self.room, len: self.len }.finish()
    }

    #[inline]
    pub(crate) fn finish(self) -> &'a mut [T] {
        // SAFETY: the first `len` values of the room were written.
        unsafe { core::slice::from_raw_parts_mut(self.room.as_mut_ptr().cast(), self.len) }
    }
}

/// A growable vector in the arena.
///
/// When the arena is full it drops what it is given, and [`Buffer::finish`] reports that. A loop
/// whose length a request controls calls [`Buffer::reserve`] first, so that it stops early.
pub struct Buffer<'a, T> {
    arena: &'a Arena,
    slots: Slots<'a, T>,
    full: bool,
}

impl<'a, T: Copy> Buffer<'a, T> {
    /// Makes room for `more` values.
    #[inline]
    pub fn reserve(&mut self, more: usize) -> Result<(), Full> {
        if more <= self.slots.room.len() - self.slots.len {
            return Ok(());
        }
        // Passed by value, so that the buffer itself can stay in registers.
        let (len, capacity) = (self.slots.len, self.slots.room.len());
        let wanted = len.saturating_add(more).max(capacity * 2).max(8);
        let grown = Self::grow(self.arena, self.slots.as_mut_slice(), wanted);
        self.full |= grown.is_err();
        self.slots = grown?;
        Ok(())
    }

    #[cold]
    fn grow(arena: &'a Arena, values: &[T], capacity: usize) -> Result<Slots<'a, T>, Full> {
        let mut slots = arena.slots(capacity)?;
        slots.extend(values);
        Ok(slots)
    }

    /// Appends one value.
    #[inline]
    pub fn push(&mut self, value: T) {
        let _ = self.try_push(value);
    }

    /// Appends one value, or says at once that the arena is full.
    #[inline]
    pub fn try_push(&mut self, value: T) -> Result<(), Full> {
        self.reserve(1)?;
        self.slots.push(value);
        Ok(())
    }

    /// Appends `values`.
    #[inline]
    pub fn extend(&mut self, values: &[T]) {
        if self.reserve(values.len()).is_ok() {
            self.slots.extend(values);
        }
    }

    /// The number of values.
    #[inline]
    pub fn len(&self) -> usize {
        self.slots.len
    }

    /// Whether there are no values.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Removes the last value.
    #[inline]
    pub fn pop(&mut self) -> Option<T> {
        let last = *self.as_mut_slice().last()?;
        self.slots.len -= 1;
        Some(last)
    }

    /// The values so far.
    #[inline]
    pub fn as_mut_slice(&mut self) -> &mut [T] {
        self.slots.as_mut_slice()
    }

    /// The values, unless some were dropped.
    #[inline]
    pub fn finish(self) -> Result<&'a [T], Full> {
        self.finish_mut().map(|values| &*values)
    }

    /// The values, to be changed in place, unless some were dropped.
    #[inline]
    pub fn finish_mut(self) -> Result<&'a mut [T], Full> {
        if self.full { Err(Full) } else { Ok(self.slots.finish()) }
    }
}

/// A growable string in the arena, with [`Buffer`]'s rules.
pub struct TextBuffer<'a>(Buffer<'a, u8>);

impl<'a> TextBuffer<'a> {
    /// Makes room for `more` bytes.
    #[inline]
    pub fn reserve(&mut self, more: usize) -> Result<(), Full> {
        self.0.reserve(more)
    }

    /// Appends `text`.
    #[inline]
    pub fn push_str(&mut self, text: &str) {
        self.0.extend(text.as_bytes());
    }

    /// Appends a character.
    #[inline]
    pub fn push(&mut self, c: char) {
        if c.is_ascii() {
            self.0.push(c as u8);
        } else {
            self.push_str(c.encode_utf8(&mut [0; 4]));
        }
    }

    /// The length in bytes.
    #[inline]
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Whether nothing has been appended.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The text so far.
    #[inline]
    pub fn as_mut_str(&mut self) -> &mut str {
        // SAFETY: the buffer takes whole characters or nothing.
        unsafe { core::str::from_utf8_unchecked_mut(self.0.as_mut_slice()) }
    }

    /// The text, unless some was dropped.
    #[inline]
    pub fn finish(self) -> Result<&'a str, Full> {
        // SAFETY: the buffer takes whole characters or nothing.
        self.0.finish().map(|bytes| unsafe { core::str::from_utf8_unchecked(bytes) })
    }
}

impl fmt::Write for TextBuffer<'_> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.push_str(text);
        Ok(())
    }
}
