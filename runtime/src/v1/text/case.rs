//! `upper` and `lower`. DuckDB maps one code point to one, where Rust may give several.

use super::case_tables::{LOWER, UPPER};
use super::concat::join_as;
use super::word::{HIGH_BITS, among, load};
use crate::__v1::{Arena, Full};

/// A change of case.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Case {
    Upper,
    Lower,
}

impl Case {
    /// The first of the ASCII letters that change.
    #[inline(always)]
    fn first_letter(self) -> u8 {
        if self == Self::Upper { b'a' } else { b'A' }
    }

    /// Each run of a table is the first and last code point, the step, and what to add.
    pub(super) fn of_char(self, c: char) -> char {
        let (runs, code) = (if self == Self::Upper { UPPER } else { LOWER }, u32::from(c));
        let at = if c.is_ascii() { 0 } else { runs.partition_point(|run| run.1 < code) };
        match runs.get(at) {
            Some(&(first, last, step, delta))
                if (first..=last).contains(&code) && (code - first) & (step - 1) == 0 =>
            {
                char::from_u32(code.wrapping_add_signed(delta)).unwrap_or(c)
            }
            _ => c,
        }
    }

    #[inline(always)]
    fn apply<'a>(self, arena: &'a Arena, text: &'a str) -> Result<&'a str, Full> {
        if text.len() > 8 {
            return self.apply_long(arena, text);
        }
        let (word, first) = (load(text.as_bytes()), self.first_letter());
        if among(word, first, first + 25) | word & HIGH_BITS == 0 {
            return Ok(text);
        }
        join_as(arena, [text], Some(self))
    }

    #[inline(never)]
    fn apply_long<'a>(self, arena: &'a Arena, text: &'a str) -> Result<&'a str, Full> {
        join_as(arena, [text], Some(self))
    }

    /// The parts joined, in this case, where they are not all ASCII.
    #[cold]
    pub(super) fn join<'a>(self, arena: &'a Arena, parts: &[&str]) -> Result<&'a str, Full> {
        let mut out = arena.text(super::concat::total(parts))?;
        parts.iter().flat_map(|part| part.chars()).for_each(|c| out.push(self.of_char(c)));
        out.finish()
    }
}

/// `upper(text)`.
#[inline]
pub fn upper<'a>(arena: &'a Arena, text: &'a str) -> Result<&'a str, Full> {
    Case::Upper.apply(arena, text)
}

/// `lower(text)`.
#[inline]
pub fn lower<'a>(arena: &'a Arena, text: &'a str) -> Result<&'a str, Full> {
    Case::Lower.apply(arena, text)
}
