//! Joining text.

use super::case::Case;
use super::edit::BYTE_STEPS;
use super::word::Writer;
use crate::__v1::number::integer_text;
use crate::__v1::number::print::eight_digits;
use crate::__v1::{Arena, Full, Limit, List, Str, Work};

#[inline]
pub(super) fn total(parts: &[&str]) -> usize {
    parts.iter().fold(0, |total, part| total.saturating_add(part.len()))
}

#[inline(always)]
pub(super) fn join_as<'a, const N: usize>(
    arena: &'a Arena,
    parts: [&str; N],
    case: Option<Case>,
) -> Result<&'a str, Full> {
    let mut out = Writer::new(arena, total(&parts), case.map(|case| case == Case::Upper))?;
    // Not a loop, which might be kept as one, so that a constant part is a constant store.
    macro_rules! push {
        ($($at:literal)+) => {
            $(if let Some(part) = parts.get($at) {
                out.push(part);
            })+
        };
    }
    const { assert!(N <= 5) };
    push!(0 1 2 3 4);
    match case {
        Some(case) if !out.is_complete() => case.join(arena, &{ parts }),
        _ => Ok(out.finish()),
    }
}

/// `before || value::VARCHAR || after`.
#[inline(always)]
pub fn concat_integer<'a>(
    arena: &'a Arena,
    before: &str,
    value: i64,
    after: &str,
) -> Result<&'a str, Full> {
    #[cold]
    fn long<'a>(arena: &'a Arena, before: &str, value: i64, after: &str) -> Result<&'a str, Full> {
        concat3(arena, before, integer_text(arena, value)?, after)
    }
    if !(0..100_000_000).contains(&value) {
        return long(arena, before, value, after);
    }
    let (digits, start) = eight_digits(value as u32);
    let mut out = Writer::new(arena, total(&[before, "12345678", after]), None)?;
    out.push(before);
    out.push_ascii(u64::from_le_bytes(digits), 8 - start);
    out.push(after);
    Ok(out.finish())
}

macro_rules! joins {
    ($($plain:ident $upper:ident $lower:ident $parts:tt;)+) => {$(
        joins!(@ $plain "The parts joined." None, $parts);
        joins!(@ $upper "`upper` of the parts joined." Some(Case::Upper), $parts);
        joins!(@ $lower "`lower` of the parts joined." Some(Case::Lower), $parts);
    )+};
    (@ $name:ident $doc:literal $case:expr, ($($part:ident),+)) => {
        #[doc = $doc]
        #[inline(always)]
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
    work: Work<'a>,
    parts: List<'_, Str<'_>>,
    separator: &str,
) -> Result<&'a str, Limit> {
    let parts = parts.iter().flatten();
    let room = |total: usize, part: Str<'_>| total.saturating_add(part.len() + separator.len());
    let room = parts.clone().fold(0, room);
    work.make(room, BYTE_STEPS)?;
    let mut out = work.0.text(room)?;
    for (at, part) in parts.enumerate() {
        if at > 0 {
            out.push_str(separator);
        }
        out.push_str(&part);
    }
    Ok(out.finish()?)
}

/// `a || b` on BLOBs.
pub fn concat_blobs<'a>(arena: &'a Arena, a: &[u8], b: &[u8]) -> Result<&'a [u8], Full> {
    let mut out = arena.buffer();
    out.reserve(a.len() + b.len())?;
    out.extend(a);
    out.extend(b);
    out.finish()
}
