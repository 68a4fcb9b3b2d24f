//! Vectors and strings in the arena.

use core::fmt;
use core::mem::MaybeUninit;

use super::Arena;
use crate::trap::Full;

/// A fixed amount of room, filled from the front.
pub(crate) struct Slots<'a, T> {
    pub(super) room: &'a mut [MaybeUninit<T>],
    /// How many values at the front are initialised.
    pub(super) len: usize,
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

    /// Fills the room anew with what `make` gives for each item, as far as there is a slot for
    /// each. An error comes with its item's position.
    #[inline(always)]
    pub(crate) fn gather<I, E>(
        mut self,
        items: &[I],
        mut make: impl FnMut(&I) -> Result<Option<T>, E>,
    ) -> Result<&'a mut [T], (usize, E)> {
        let items = items.get(..self.room.len()).unwrap_or(items);
        let (mut rest, mut free) = (items.iter(), self.room.iter_mut());
        while let Some(item) = rest.next() {
            match make(item) {
                // SAFETY: each earlier item took one slot at most, and there is one for each.
                Ok(Some(value)) => _ = unsafe { free.next().unwrap_unchecked() }.write(value),
                Ok(None) => {}
                Err(error) => return Err((items.len() - rest.len() - 1, error)),
            }
        }
        let unused = free.len();
        self.len = self.room.len() - unused;
        Ok(self.finish())
    }

    /// Fills the room anew with what `change` makes of each value, as far as there are both.
    #[inline(always)]
    pub(crate) fn map<S: Copy>(mut self, values: &[S], change: impl Fn(S) -> T) -> &'a mut [T] {
        self.len = self.room.len().min(values.len());
        self.room.iter_mut().zip(values).for_each(|(slot, &value)| _ = slot.write(change(value)));
        self.finish()
    }

    /// Fills the room anew, as far as there are values, unless one of them is `None`.
    #[cfg(feature = "arrow")]
    #[inline(always)]
    pub(crate) fn try_fill(
        mut self,
        values: impl Iterator<Item = Option<T>>,
    ) -> Option<&'a mut [T]> {
        self.len = 0;
        for (slot, value) in self.room.iter_mut().zip(values) {
            slot.write(value?);
            self.len += 1;
        }
        Some(self.finish())
    }

    /// Does nothing when there is no room.
    #[inline]
    fn extend(&mut self, values: &[T]) {
        if let Some(room) = self.room.get_mut(self.len..self.len + values.len()) {
            room.write_copy_of_slice(values);
            self.len += values.len();
        }
    }

    /// Appends `count` of its own values from `start` on. Panics unless it has them, and the room.
    #[inline]
    fn extend_from_within(&mut self, start: usize, count: usize) {
        let (values, free) = self.room.split_at_mut(self.len);
        free[..count].copy_from_slice(&values[start..][..count]);
        self.len += count;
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
    #[inline]
    pub(super) fn new(arena: &'a Arena, slots: Slots<'a, T>) -> Self {
        Self { arena, slots, full: false }
    }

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
    #[inline]
    pub(super) fn new(arena: &'a Arena, bytes: usize) -> Result<Self, Full> {
        Ok(Self(Buffer::new(arena, arena.slots(bytes)?)))
    }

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

    /// Appends `text` so many times.
    #[inline]
    pub fn push_repeated(&mut self, text: &str, count: usize) {
        let (start, size) = (self.len(), text.len().saturating_mul(count));
        if size > 0 && self.reserve(size).is_ok() {
            self.push_str(text);
            // Each copy doubles what there is, and ends where a `text` does.
            while let done = self.len() - start
                && done < size
            {
                self.0.slots.extend_from_within(start, done.min(size - done));
            }
        }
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

    /// Keeps only so many bytes, if a character ends there.
    #[inline]
    pub(crate) fn truncate(&mut self, len: usize) {
        if self.as_mut_str().is_char_boundary(len) {
            self.0.slots.len = len;
        }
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
