//! `upper` and `lower`. DuckDB maps one code point to one, where Rust may give several.

use super::case_tables::{LOWER, UPPER};
use super::pieces::{Lower, Upper, concat};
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
    pub(super) fn first_letter(self) -> u8 {
        if self == Self::Upper { b'a' } else { b'A' }
    }

    #[inline]
    pub(super) fn of_char(self, c: char) -> char {
        static COMMON: [[u16; TABULATED]; 2] = [tabulated(UPPER), tabulated(LOWER)];
        let code = match COMMON[self as usize].get(c as usize) {
            Some(&code) => code.into(),
            None => search(if self == Self::Upper { UPPER } else { LOWER }, c.into()),
        };
        char::from_u32(code).unwrap_or(c)
    }

    /// Whether the text is short, and has no letter that could change.
    #[inline(always)]
    fn keeps(self, text: &str) -> bool {
        let first = self.first_letter();
        text.len() <= 8 && {
            let word = load(text.as_bytes());
            among(word, first, first + 25) | word & HIGH_BITS == 0
        }
    }
}

/// The first and last code point, the step, and what to add.
type Run = (u32, u32, u32, i32);

/// Latin, Greek and Cyrillic are below this.
const TABULATED: usize = 0x530;

const fn tabulated(runs: &[Run]) -> [u16; TABULATED] {
    let (mut table, mut code, mut run) = ([0; _], 0, 0);
    while code < TABULATED {
        run += (runs[run].1 < code as u32) as usize;
        table[code] = changed(runs[run], code as u32) as u16;
        code += 1;
    }
    table
}

const fn changed((first, last, step, delta): Run, code: u32) -> u32 {
    let is_in = first <= code && code <= last && (code - first) & (step - 1) == 0;
    if is_in { code.wrapping_add_signed(delta) } else { code }
}

fn search(runs: &[Run], code: u32) -> u32 {
    runs.get(runs.partition_point(|run| run.1 < code)).map_or(code, |&run| changed(run, code))
}

/// `upper(text)`.
#[inline]
pub fn upper<'a>(arena: &'a Arena, text: &'a str) -> Result<&'a str, Full> {
    if Case::Upper.keeps(text) { Ok(text) } else { concat(arena, Upper(text)) }
}

/// `lower(text)`.
#[inline]
pub fn lower<'a>(arena: &'a Arena, text: &'a str) -> Result<&'a str, Full> {
    if Case::Lower.keeps(text) { Ok(text) } else { concat(arena, Lower(text)) }
}

#[test]
fn the_table_is_the_runs() {
    for c in '\0'..'\u{600}' {
        assert_eq!(u32::from(Case::Upper.of_char(c)), search(UPPER, c.into()));
        assert_eq!(u32::from(Case::Lower.of_char(c)), search(LOWER, c.into()));
    }
}
