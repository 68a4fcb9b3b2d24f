//! Text of several pieces, each written once into one reservation.
#![allow(unsafe_code)]

use core::hint::cold_path;

use super::case::Case;
use super::word::{HIGH_BITS, ONES};
use crate::__v1::number::print::{Ascii, eight_digits};
use crate::__v1::{Arena, Full};

/// Text that is written as `upper` would give it.
#[derive(Clone, Copy)]
pub struct Upper<'a>(pub &'a str);

/// Text that is written as `lower` would give it.
#[derive(Clone, Copy)]
pub struct Lower<'a>(pub &'a str);

/// A piece may write a whole word at its end.
pub(crate) const SLACK: usize = 8;

/// Text, an integer, an optional piece, or a tuple of pieces.
///
/// # Safety
///
/// `write` gives the end of the UTF-8 that it wrote from `to`, which is at most `most_bytes` long.
pub unsafe trait Pieces: Copy {
    /// It is so wide that no sum of lengths overflows.
    fn most_bytes(self) -> u64;

    /// # Safety
    ///
    /// `to` has room for `most_bytes` and [`SLACK`], which no piece borrows.
    #[doc(hidden)]
    unsafe fn write(self, to: *mut u8) -> *mut u8;
}

/// The pieces joined.
#[inline(always)]
pub fn concat(arena: &Arena, pieces: impl Pieces) -> Result<&str, Full> {
    let room = usize::try_from(pieces.most_bytes() + SLACK as u64).map_err(|_| Full)?;
    // SAFETY: that is the room that the pieces need, and they write UTF-8 without the arena.
    unsafe {
        let bytes = arena.write(
            room,
            #[inline(always)]
            |to| pieces.write(to),
        )?;
        Ok(str::from_utf8_unchecked(bytes))
    }
}

/// Flips the case of the 26 letters from `first`, which is `a` or `A`, if the word is all ASCII.
#[inline(always)]
fn flipped(word: u64, first: Option<u8>) -> u64 {
    let Some(first) = first else { return word };
    let from = |byte: u8| word.wrapping_add(ONES * u64::from(0x80 - byte));
    word ^ ((from(first) ^ from(first + 26)) & HIGH_BITS) >> 2
}

/// Copies text with its letters flipped, and says whether it is ASCII, as that needs. Lengths are hard to
/// predict, so loads that overlap serve many with one path.
///
/// # Safety
///
/// `to` has room for the text and [`SLACK`].
#[inline(always)]
unsafe fn copy(text: &[u8], to: *mut u8, first: Option<u8>) -> bool {
    let (from, len) = (text.as_ptr(), text.len());
    // SAFETY: each read is within the text, and each write within its length and a word.
    unsafe {
        let seen = if (4..=16).contains(&len) {
            let step = len >> 3 << 2;
            let mut seen = 0;
            for offsets in [[0, len - 4], [step, len - 4 - step]] {
                let [low, high] = offsets.map(|at| from.add(at).cast::<u32>().read_unaligned());
                let word = u64::from(low) | u64::from(high) << 32;
                let changed = flipped(word, first);
                to.add(offsets[0]).cast::<u32>().write_unaligned(changed as u32);
                to.add(offsets[1]).cast::<u32>().write_unaligned((changed >> 32) as u32);
                seen |= word;
            }
            seen
        } else if (1..4).contains(&len) {
            let word =
                u32::from_le_bytes([*from, *from.add(len / 2), *from.add(len - 1), 0]).into();
            to.cast::<[u8; 4]>().write((flipped(word, first) as u32).to_le_bytes());
            word
        } else if len == 0 {
            0
        } else {
            copy_long(text, to, first)
        };
        seen & HIGH_BITS == 0
    }
}

/// Copies bytes that are likely to be few.
///
/// # Safety
///
/// `to` has room for them and [`SLACK`].
#[cfg(feature = "arrow")]
#[inline(always)]
pub(crate) unsafe fn copy_bytes(bytes: &[u8], to: *mut u8) {
    // SAFETY: our caller promises the same.
    unsafe { copy(bytes, to, None) };
}

/// [`copy`] for eight bytes or more. If it flips, it gives the union of their words.
#[inline(never)]
unsafe fn copy_long(bytes: &[u8], to: *mut u8, first: Option<u8>) -> u64 {
    let (from, last, mut seen) = (bytes.as_ptr(), bytes.len() - 8, 0);
    // SAFETY: each word is within the text, and so within the room.
    unsafe {
        if first.is_none() {
            to.copy_from_nonoverlapping(from, bytes.len());
            return 0;
        }
        for word in 0..bytes.len().div_ceil(8) {
            let at = last.min(8 * word);
            let word = from.add(at).cast::<u64>().read_unaligned();
            to.add(at).cast::<u64>().write_unaligned(flipped(word, first));
            seen |= word;
        }
    }
    seen
}

// SAFETY: it writes its own bytes.
unsafe impl Pieces for &str {
    #[inline(always)]
    fn most_bytes(self) -> u64 {
        self.len() as u64
    }

    #[inline(always)]
    unsafe fn write(self, to: *mut u8) -> *mut u8 {
        // SAFETY: the caller gives the room.
        unsafe {
            copy(self.as_bytes(), to, None);
            to.add(self.len())
        }
    }
}

/// Changes the case of text that is not all ASCII.
///
/// # Safety
///
/// `to` has room for half as much again as the text, and [`SLACK`].
#[inline(never)]
unsafe fn write_chars(text: &str, mut to: *mut u8, case: Case) -> *mut u8 {
    for c in text.chars() {
        let mut bytes = [0; 4];
        let len = case.of_char(c).encode_utf8(&mut bytes).len();
        // SAFETY: no character grows by more than half, as a test checks.
        unsafe {
            to.cast::<[u8; 4]>().write(bytes);
            to = to.add(len);
        }
    }
    to
}

macro_rules! cases {
    ($($case:ident),+) => {$(
        // SAFETY: it changes ASCII letters to others, or else writes it all again by characters.
        unsafe impl Pieces for $case<'_> {
            #[inline(always)]
            fn most_bytes(self) -> u64 {
                self.0.len() as u64 + self.0.len() as u64 / 2
            }

            #[inline(always)]
            unsafe fn write(self, to: *mut u8) -> *mut u8 {
                // SAFETY: the caller gives the room.
                unsafe {
                    if copy(self.0.as_bytes(), to, Some(Case::$case.first_letter())) {
                        return to.add(self.0.len());
                    }
                    cold_path();
                    write_chars(self.0, to, Case::$case)
                }
            }
        }
    )+};
}

cases!(Upper, Lower);

/// # Safety
///
/// `to` has room for the digits and the sign.
#[inline(never)]
unsafe fn write_long_integer(value: i64, to: *mut u8) -> *mut u8 {
    let mut text = Ascii::<24>::new();
    if value < 0 {
        text.push(b'-');
    }
    text.push_number(value.unsigned_abs().into(), 1);
    let bytes = text.as_bytes();
    // SAFETY: the caller gives the room.
    unsafe {
        to.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
        to.add(bytes.len())
    }
}

macro_rules! integers {
    ($($ty:ty),+) => {$(
        // SAFETY: it writes a sign and at most 19 digits.
        unsafe impl Pieces for $ty {
            #[inline(always)]
            fn most_bytes(self) -> u64 {
                20
            }

            #[inline(always)]
            unsafe fn write(self, to: *mut u8) -> *mut u8 {
                let (digits, len) = match self {
                    0..10_000 => four_digits(self as u32),
                    10_000..100_000_000 => {
                        let (digits, start) = eight_digits(self as u32);
                        (u64::from_le_bytes(digits) >> (8 * start), 8 - start)
                    }
                    // SAFETY: the caller gives the room.
                    _ => return unsafe { write_long_integer(self.into(), to) },
                };
                // SAFETY: as above.
                unsafe {
                    to.cast::<[u8; 8]>().write(digits.to_le_bytes());
                    to.add(len)
                }
            }
        }
    )+};
}

integers!(i32, i64);

/// The digits of a number below 10,000, from the low byte, and how many they are.
#[inline(always)]
fn four_digits(value: u32) -> (u64, usize) {
    let twos = (value / 100) | (value % 100) << 16;
    let tens = ((twos * 103) >> 10) & 0x000f_000f;
    let ones = tens | (twos - tens * 10) << 8;
    let start = (ones | 1 << 24).trailing_zeros() / 8;
    (((ones | u32::from_le_bytes([b'0'; 4])) >> (8 * start)).into(), 4 - start as usize)
}

// SAFETY: it writes the piece, or nothing.
unsafe impl<P: Pieces> Pieces for Option<P> {
    #[inline(always)]
    fn most_bytes(self) -> u64 {
        self.map_or(0, P::most_bytes)
    }

    #[inline(always)]
    unsafe fn write(self, to: *mut u8) -> *mut u8 {
        match self {
            // SAFETY: the caller gives the room.
            Some(piece) => unsafe { piece.write(to) },
            None => to,
        }
    }
}

// Tuples, since a loop over an array might be kept as one, and a constant piece not become a store.
macro_rules! tuples {
    () => {};
    ($first:ident $($rest:ident)*) => {
        tuples!(@ $first $($rest)*);
        tuples!($($rest)*);
    };
    (@ $($piece:ident)+) => {
        #[expect(non_snake_case, reason = "each is named after its type")]
        // SAFETY: each piece starts where the last ended.
        unsafe impl<$($piece: Pieces),+> Pieces for ($($piece,)+) {
            #[inline(always)]
            fn most_bytes(self) -> u64 {
                let ($($piece,)+) = self;
                0 $(+ $piece.most_bytes())+
            }

            #[inline(always)]
            unsafe fn write(self, to: *mut u8) -> *mut u8 {
                let ($($piece,)+) = self;
                // SAFETY: the earlier pieces took no more than their share of the room.
                $(let to = unsafe { $piece.write(to) };)+
                to
            }
        }
    };
}

tuples!(A B C D E F G H I J K L M N O P);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_character_grows_by_more_than_half() {
        for (c, case) in ('\0'..=char::MAX).flat_map(|c| [(c, Case::Upper), (c, Case::Lower)]) {
            assert!(case.of_char(c).len_utf8() <= c.len_utf8() + c.len_utf8() / 2, "{c:?}");
        }
    }

    #[test]
    fn pieces_of_every_length_join() {
        let arena = Arena::new();
        for all in
            ["aZ@[`{Az 0123456789 Some More Text Follows", "abcdefghÉijklmnopqrstuvwɐɐɐɐɐɐɐɐɐɐ"]
        {
            for text in all.char_indices().flat_map(|(at, _)| [&all[..at], &all[at..]]) {
                let wanted = format!("{text}{}{}.", text.to_uppercase(), text.to_lowercase());
                assert_eq!(
                    concat(&arena, (text, Upper(text), Lower(text), ".")).ok(),
                    Some(&*wanted)
                );
            }
        }
    }

    #[test]
    fn integers_of_every_length_join() {
        let (arena, powers) = (Arena::new(), (0..19).map(|digits| 10_i64.pow(digits)));
        let edges = powers.flat_map(|it| [it - 1, it, -it]).chain([i64::MIN, i64::MAX]);
        for value in edges.chain(0..10_100) {
            let joined = concat(&arena, (value, None::<i32>, ",", Some(value as i32)));
            assert_eq!(joined.ok(), Some(&*format!("{value},{}", value as i32)));
        }
    }
}
