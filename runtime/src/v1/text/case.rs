//! `upper` and `lower`. DuckDB maps one code point to one, where Rust may give several.

use super::case_tables::{LOWER, UPPER};
use super::word::Word;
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
    pub(super) fn first_letter(self) -> u8 {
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
        match Word::join([text]).map(|word| (word, word.flip_case(self.first_letter()))) {
            Some((word, Some(changed))) if word == changed => Ok(text),
            Some((_, Some(changed))) => changed.store(arena),
            _ => self.apply_long(arena, text),
        }
    }

    #[inline(never)]
    fn apply_long<'a>(self, arena: &'a Arena, text: &'a str) -> Result<&'a str, Full> {
        let may_change = |byte: u8| (byte.wrapping_sub(self.first_letter()) < 26) | (byte >= 0x80);
        // No early exit, so that it vectorises.
        if text.bytes().fold(false, |found, byte| found | may_change(byte)) {
            self.join(arena, &[text])
        } else {
            Ok(text)
        }
    }

    /// The parts joined, in this case.
    #[inline(never)]
    pub(super) fn join<'a>(self, arena: &'a Arena, parts: &[&str]) -> Result<&'a str, Full> {
        let mut out = arena.text(super::concat::total(parts))?;
        if parts.iter().all(|part| part.is_ascii()) {
            parts.iter().for_each(|part| out.push_str(part));
            match self {
                Self::Upper => out.as_mut_str().make_ascii_uppercase(),
                Self::Lower => out.as_mut_str().make_ascii_lowercase(),
            }
        } else {
            parts.iter().flat_map(|part| part.chars()).for_each(|c| out.push(self.of_char(c)));
        }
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
