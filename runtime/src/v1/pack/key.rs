//! The hash of a key whose columns may hold anything. The compiler places rows by the same calls.

use crate::__v1::Interval;
use crate::__v1::order::normalize;
use crate::__v1::table::{GOLDEN, digest, float_bits, fold};
use crate::__v1::text::word::load;

/// Text or a blob, as a key.
#[derive(Clone, Copy)]
pub struct Text<'a> {
    pub(super) bytes: &'a [u8],
    /// If it is short, its bytes, with their number in the last.
    pub(super) word: u64,
}

impl<'a> Text<'a> {
    /// The most bytes that a key's cell holds itself.
    pub const SHORT: usize = 7;
    /// The most that it can point at.
    pub const LONGEST: usize = (1 << 24) - 1;

    /// Reads it once, for both its hash and its comparison.
    #[inline(always)]
    pub fn new(text: &'a (impl AsRef<[u8]> + ?Sized)) -> Self {
        let bytes = text.as_ref();
        let is_short = bytes.len() <= Self::SHORT;
        Self { bytes, word: if is_short { load(bytes) | (bytes.len() as u64) << 56 } else { 0 } }
    }

    #[inline(always)]
    pub(super) fn is_short(self) -> bool {
        self.bytes.len() <= Self::SHORT
    }

    /// Its cell, if `start` is where a pool has it when it is long.
    #[inline(always)]
    pub fn cell(self, start: u32) -> u64 {
        let long = 0xff << 56 | (self.bytes.len() as u64) << 32 | u64::from(start);
        if self.is_short() { self.word } else { long }
    }

    /// The bytes that a cell stands for.
    pub fn of_cell<'c>(cell: &'c [u8; 8], pool: &'c [u8]) -> &'c [u8] {
        let (word, last) = (u64::from_le_bytes(*cell), usize::from(cell[7]));
        if last <= Self::SHORT {
            return &cell[..last];
        }
        crate::__v1::table::values(
            pool,
            word & u64::from(u32::MAX),
            word >> 32 & Self::LONGEST as u64,
        )
    }
}

/// A hash of the columns so far, which starts as a table's seed.
#[derive(Clone, Copy)]
pub struct Hash(pub u64);

impl Hash {
    /// Adds an integer of up to 64 bits.
    #[inline(always)]
    pub const fn whole(self, word: u64) -> Self {
        Self(fold(self.0 ^ word, GOLDEN))
    }

    /// Adds an integer of 128 bits.
    #[inline(always)]
    pub const fn huge(self, value: u128) -> Self {
        self.whole(value as u64).whole((value >> 64) as u64)
    }

    /// Adds a float.
    #[inline(always)]
    pub fn float(self, value: impl Into<f64>) -> Self {
        self.whole(float_bits(value))
    }

    /// Adds an interval.
    #[inline(always)]
    pub const fn interval(self, value: Interval) -> Self {
        let (months, days, micros) = normalize(value);
        self.whole(months as u64).whole((days << 40 | micros) as u64)
    }

    /// Adds text or a blob.
    #[inline(always)]
    pub fn text(self, text: Text<'_>) -> Self {
        self.whole(if text.is_short() { text.word } else { digest(text.bytes, self.0) })
    }
}
