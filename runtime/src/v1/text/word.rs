//! Short text in registers, where copying, cutting and changing case need no loop.
#![allow(unsafe_code)]

use core::hint::cold_path;
use core::mem::MaybeUninit;
use core::ops::Range;

use crate::__v1::{Arena, Full};

const ONES: u64 = u64::MAX / 0xff;
pub(super) const HIGH_BITS: u64 = ONES * 0x80;

/// The high bit of each byte that is from `first` to `last`, which are ASCII.
#[inline(always)]
pub(super) fn among(word: u64, first: u8, last: u8) -> u64 {
    let above = |byte: u8| (word & !HIGH_BITS) + ONES * u64::from(0x80 - byte.min(0x80));
    above(first) & !above(last.saturating_add(1)) & !word & HIGH_BITS
}

/// The high bit of each byte that is `byte`.
#[inline(always)]
pub(super) fn equal(word: u64, byte: u8) -> u64 {
    let difference = word ^ (ONES * u64::from(byte));
    !((difference & !HIGH_BITS).wrapping_add(!HIGH_BITS) | difference) & HIGH_BITS
}

/// The offset of the first byte from `from` on whose high bit `marks` gives, or else the length.
/// Where a search ends is hard to predict, so it tests a word at a time.
#[inline(always)]
pub(super) fn first_marked(bytes: &[u8], mut from: usize, marks: impl Fn(u64) -> u64) -> usize {
    let last = match bytes.last_chunk() {
        Some(last) => u64::from_le_bytes(*last),
        None => load(bytes),
    };
    let last_start = bytes.len().saturating_sub(8);
    while from < last_start
        && let Some(word) = bytes.get(from..).and_then(<[u8]>::first_chunk)
    {
        match marks(u64::from_le_bytes(*word)) {
            0 => from += 8,
            marked => return from + marked.trailing_zeros() as usize / 8,
        }
    }
    let marked = marks(last).wrapping_shr(8 * (from.wrapping_sub(last_start) % 8) as u32);
    from.saturating_add(marked.trailing_zeros() as usize / 8).min(bytes.len())
}

/// Flips the case of the 26 ASCII letters from `first`, which is `a` or `A`.
#[inline(always)]
fn flipped(word: u64, first: Option<u8>) -> u64 {
    first.map_or(word, |first| word ^ (among(word, first, first + 25) >> 2))
}

/// Writes text to the arena a word at a time. It drops what it has no room for.
pub(super) struct Writer<'a> {
    /// The first `len` bytes are UTF-8.
    room: &'a mut [MaybeUninit<u8>],
    len: usize,
    /// The first of the letters whose case it flips.
    flips: Option<u8>,
    /// Has a high bit if a byte that it looked at had one.
    seen: u64,
}

impl<'a> Writer<'a> {
    #[inline(always)]
    pub(super) fn new(
        arena: &'a Arena,
        bytes: usize,
        to_upper: Option<bool>,
    ) -> Result<Self, Full> {
        let room = arena.slots(bytes.saturating_add(8))?.into_room();
        let flips = to_upper.map(|to_upper| if to_upper { b'a' } else { b'A' });
        Ok(Self { room, len: 0, flips, seen: 0 })
    }

    /// `word` starts with `len` bytes of UTF-8. The others land past the text's end.
    #[inline(always)]
    fn push_word(&mut self, word: u64, len: usize) {
        if let Some(room) = self.room.get_mut(self.len..).and_then(<[_]>::first_chunk_mut::<8>) {
            room.write_copy_of_slice(&word.to_le_bytes());
            self.len += len;
        }
    }

    #[inline(always)]
    pub(super) fn push(&mut self, text: &str) {
        if text.len() <= 8 {
            let word = load(text.as_bytes());
            self.seen |= word;
            return self.push_word(flipped(word, self.flips), text.len());
        }
        cold_path();
        if let Some(room) = self.room.get_mut(self.len..self.len + text.len()) {
            match self.flips {
                None => drop(room.write_copy_of_slice(text.as_bytes())),
                Some(first) => self.seen |= copy_flipped(room, text.as_bytes(), first),
            }
            self.len += text.len();
        }
    }

    /// Appends ASCII, of which `word` holds the last `len` bytes in its high end.
    #[inline(always)]
    pub(super) fn push_ascii(&mut self, word: u64, len: usize) {
        let len = len.clamp(1, 8);
        self.push_word((word & !HIGH_BITS) >> (64 - 8 * len), len);
    }

    /// Whether a change of case met nothing but ASCII, and so is complete.
    #[inline(always)]
    pub(super) fn is_complete(&self) -> bool {
        self.flips.is_none() || self.seen & HIGH_BITS == 0
    }

    #[inline(always)]
    pub(super) fn finish(self) -> &'a str {
        // SAFETY: `len` grows only over bytes of the room that were just written. They are whole
        // strings, or ASCII, and `flipped` only changes one ASCII letter to another.
        unsafe {
            core::str::from_utf8_unchecked(self.room.get_unchecked(..self.len).assume_init_ref())
        }
    }
}

/// Fills `room` from as many `bytes`, at least eight, and gives the union of their words.
#[inline(never)]
fn copy_flipped(room: &mut [MaybeUninit<u8>], bytes: &[u8], first: u8) -> u64 {
    let mut seen = 0;
    let mut copy = |to: &mut [MaybeUninit<u8>; 8], from: &[u8; 8]| {
        let word = u64::from_le_bytes(*from);
        seen |= word;
        to.write_copy_of_slice(&flipped(word, Some(first)).to_le_bytes());
    };
    room.as_chunks_mut()
        .0
        .iter_mut()
        .zip(bytes.as_chunks().0)
        .for_each(|(to, from)| copy(to, from));
    if let (Some(to), Some(from)) = (room.last_chunk_mut(), bytes.last_chunk()) {
        copy(to, from);
    }
    seen
}

/// Up to eight bytes as a little-endian number, by loads that may overlap.
#[inline(always)]
pub(crate) fn load(bytes: &[u8]) -> u64 {
    let len = bytes.len();
    if let (Some(head), Some(tail)) = (bytes.first_chunk(), bytes.last_chunk()) {
        let [head, tail] = [head, tail].map(|half| u64::from(u32::from_le_bytes(*half)));
        head | tail.wrapping_shl(8 * (len as u32 - 4))
    } else if let Some(pair) = bytes.first_chunk() {
        u64::from(u16::from_le_bytes(*pair)) | u64::from(bytes[len - 1]) << (8 * (len - 1))
    } else {
        bytes.first().map_or(0, |&byte| byte.into())
    }
}

/// Bytes that were written as ASCII. Testing for that is much quicker than validating UTF-8.
#[inline]
pub(crate) fn ascii(bytes: &[u8]) -> &str {
    // SAFETY: ASCII is UTF-8.
    if bytes.is_ascii() { unsafe { core::str::from_utf8_unchecked(bytes) } } else { "" }
}

/// A part of some ASCII, in the arena. Copying all of it is quicker than copying the part.
/// Any other byte loses its high bit.
#[inline(always)]
pub(crate) fn keep_ascii<const N: usize>(
    arena: &Arena,
    mut bytes: [u8; N],
    part: Range<usize>,
) -> Result<&str, Full> {
    const { assert!(N.is_multiple_of(8)) };
    for word in bytes.as_chunks_mut().0 {
        *word = (u64::from_le_bytes(*word) & !HIGH_BITS).to_le_bytes();
    }
    let part = arena.filled(1, bytes)?.as_flattened().get(part).unwrap_or_default();
    // SAFETY: every byte is ASCII.
    Ok(unsafe { core::str::from_utf8_unchecked(part) })
}

/// The text cut at a byte offset, if all is ASCII before it, or with `from_end` after it.
#[inline(always)]
pub(super) fn split_ascii(text: &str, at: usize, from_end: bool) -> Option<(&str, &str)> {
    let (head, tail) = text.as_bytes().split_at_checked(at)?;
    // SAFETY: a character ends or starts at each end of ASCII.
    let halves = || unsafe { (text.get_unchecked(..at), text.get_unchecked(at..)) };
    (if from_end { tail } else { head }).is_ascii().then(halves)
}

/// `text.get(start..end)`, or else the empty text, with no branch on where in the text it ends.
#[inline(always)]
pub(super) fn between(text: &str, start: usize, end: usize) -> &str {
    let bytes = text.as_bytes();
    if start >= end || end > bytes.len() {
        return "";
    }
    // The first byte stands in for the text's end, since it too starts a character.
    let next = if end == bytes.len() { 0 } else { end };
    let is_cut = (bytes[start] as i8).min(bytes[next] as i8) < -0x40;
    // SAFETY: both offsets are in the text, and neither is at a continuation byte.
    if is_cut { "" } else { unsafe { text.get_unchecked(start..end) } }
}
