//! Text of up to eight bytes in a register, where joining and changing case need no loop.
#![allow(unsafe_code)]

use crate::__v1::{Arena, Full};

const ONES: u64 = u64::MAX / 0xff;
const HIGH_BITS: u64 = ONES * 0x80;

/// The low `len` bytes of `bits` are UTF-8, and the others are zero.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Word {
    bits: u64,
    len: usize,
}

impl Word {
    /// The parts joined, if they fit.
    #[inline(always)]
    pub(super) fn join<const N: usize>(parts: [&str; N]) -> Option<Self> {
        if parts.iter().any(|part| part.len() > 8)
            || parts.iter().map(|part| part.len()).sum::<usize>() > 8
        {
            return None;
        }
        let mut word = Self { bits: 0, len: 0 };
        for part in parts {
            // The shift wraps only when the word is full, and then the part is empty.
            word.bits |= load(part.as_bytes()).wrapping_shl(8 * word.len as u32);
            word.len += part.len();
        }
        Some(word)
    }

    /// The text with the case of the 26 letters from `first` flipped, if it is ASCII.
    #[inline(always)]
    pub(super) fn flip_case(self, first: u8) -> Option<Self> {
        (self.bits & HIGH_BITS == 0).then(|| {
            let at_least = |byte: u8| self.bits + ONES * u64::from(0x80 - byte);
            let letters = at_least(first) & !at_least(first + 26) & HIGH_BITS;
            Self { bits: self.bits ^ (letters >> 2), len: self.len }
        })
    }

    #[inline(always)]
    pub(super) fn store(self, arena: &Arena) -> Result<&str, Full> {
        let bytes = arena.filled(1, self.bits.to_le_bytes())?.as_flattened();
        // SAFETY: `join` took these bytes from whole strings, at most eight in all, and
        // `flip_case` changes ASCII to ASCII.
        Ok(unsafe { core::str::from_utf8_unchecked(bytes.get_unchecked(..self.len)) })
    }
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
