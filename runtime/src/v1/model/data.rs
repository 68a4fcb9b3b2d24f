//! A model's bytes: a line that holds the length of each section, then the sections, each from
//! the start of a line. All numbers are little-endian.

use super::check::{Checked, ensure};

/// The bytes of a cache line, and of the widest vector.
pub const LINE: usize = 64;

/// The most rows of a batch, so that a line has a bit for each.
pub const ROWS: usize = 8 * LINE;

pub(super) type Line = [u8; LINE];
pub(super) type U32 = [u8; 4];

/// Starts on a cache line, so that no vector in it spans two.
#[repr(align(64))]
pub(super) struct Aligned<T>(pub T);

/// Takes a model's sections in order.
pub(super) struct Sections<'a> {
    lengths: &'a [U32],
    rest: &'a [u8],
}

impl<'a> Sections<'a> {
    pub const fn new(bytes: &'a [u8]) -> Self {
        let (lengths, rest) = bytes.split_at(LINE);
        Self { lengths: lengths.as_chunks().0, rest }
    }

    /// The same, if the bytes are just so many sections.
    pub fn checked(bytes: &'a [u8], count: usize) -> Checked<Self> {
        const SHORT: &str = "the model is cut short";
        ensure(bytes.len() >= LINE, SHORT)?;
        let sections = Self::new(bytes);
        let mut left = sections.rest.len();
        for &length in &sections.lengths[..count] {
            let padded = index(length).checked_next_multiple_of(LINE);
            left = padded.and_then(|padded| left.checked_sub(padded)).ok_or(SHORT)?;
        }
        ensure(left == 0, "the model has bytes after its end")?;
        Ok(sections)
    }

    pub const fn bytes(&mut self) -> &'a [u8] {
        let length = index(self.lengths[0]);
        let (section, rest) = self.rest.split_at(length.next_multiple_of(LINE));
        *self = Self { lengths: self.lengths.split_at(1).1, rest };
        section.split_at(length).0
    }

    /// A section of records of `N` bytes.
    pub const fn records<const N: usize>(&mut self) -> &'a [[u8; N]] {
        self.bytes().as_chunks().0
    }

    /// A section of records of `N` numbers, each of `BYTES`.
    pub const fn tuples<const BYTES: usize, const N: usize>(&mut self) -> &'a [[[u8; BYTES]; N]] {
        self.records().as_chunks().0
    }
}

#[inline(always)]
pub(super) const fn index(bytes: U32) -> usize {
    u32::from_le_bytes(bytes) as usize
}

#[inline(always)]
pub(super) fn short(bytes: [u8; 2]) -> usize {
    u16::from_le_bytes(bytes).into()
}
