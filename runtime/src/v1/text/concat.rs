//! Joining text.

use super::case::Case;
use super::word::Word;
use crate::__v1::{Arena, Full, List, Str};

#[inline]
pub(super) fn total(parts: &[&str]) -> usize {
    parts.iter().fold(0, |total, part| total.saturating_add(part.len()))
}

#[inline(never)]
pub(super) fn join<'a>(arena: &'a Arena, parts: &[&str]) -> Result<&'a str, Full> {
    let mut out = arena.text(total(parts))?;
    parts.iter().for_each(|part| out.push_str(part));
    out.finish()
}

#[inline(always)]
fn join_as<'a, const N: usize>(
    arena: &'a Arena,
    parts: [&str; N],
    case: Option<Case>,
) -> Result<&'a str, Full> {
    let word = Word::join(parts);
    match case {
        None => word.map_or_else(|| join(arena, &{ parts }), |word| word.store(arena)),
        Some(case) => match word.and_then(|word| word.flip_case(case.first_letter())) {
            Some(word) => word.store(arena),
            None => case.join(arena, &{ parts }),
        },
    }
}

macro_rules! joins {
    ($($plain:ident $upper:ident $lower:ident $parts:tt;)+) => {$(
        joins!(@ $plain "The parts joined." None, $parts);
        joins!(@ $upper "`upper` of the parts joined." Some(Case::Upper), $parts);
        joins!(@ $lower "`lower` of the parts joined." Some(Case::Lower), $parts);
    )+};
    (@ $name:ident $doc:literal $case:expr, ($($part:ident),+)) => {
        #[doc = $doc]
        #[inline]
        pub fn $name<'a>(arena: &'a Arena, $($part: &str),+) -> Result<&'a str, Full> {
            join_as(arena, [$($part),+], $case)
        }
    };
}

joins! {
    concat2 upper_concat2 lower_concat2 (a, b);
    concat3 upper_concat3 lower_concat3 (a, b, c);
    concat4 upper_concat4 lower_concat4 (a, b, c, d);
    concat5 upper_concat5 lower_concat5 (a, b, c, d, e);
}

/// The elements that are not NULL, with `separator` between them.
pub fn join_list<'a>(
    arena: &'a Arena,
    parts: List<'_, Str<'_>>,
    separator: &str,
) -> Result<&'a str, Full> {
    let parts = parts.iter().flatten();
    let room = |total: usize, part: Str<'_>| total.saturating_add(part.len() + separator.len());
    let mut out = arena.text(parts.clone().fold(0, room))?;
    for (at, part) in parts.enumerate() {
        if at > 0 {
            out.push_str(separator);
        }
        out.push_str(&part);
    }
    out.finish()
}

/// `a || b` on BLOBs.
pub fn concat_blobs<'a>(arena: &'a Arena, a: &[u8], b: &[u8]) -> Result<&'a [u8], Full> {
    let mut out = arena.buffer();
    out.reserve(a.len() + b.len())?;
    out.extend(a);
    out.extend(b);
    out.finish()
}
