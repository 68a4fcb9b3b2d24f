//! Normal forms, which need the `unicode` feature.

use unicode_normalization::char::{canonical_combining_class, compose, decompose_canonical};

use super::grapheme::class_in;
use super::unicode_table::CLASSES;
use crate::__v1::{Arena, Full};

const MARK: u8 = 1;
/// Not in DuckDB's version of Unicode, though the library may know it.
const UNASSIGNED: u8 = 2;

/// A character and its combining class, or `None` for one that combines with nothing.
type Part = (char, Option<u8>);

fn combine(starter: char, next: char) -> Option<char> {
    // DuckDB takes the code point before the first Hangul final for an empty final.
    let takes_final = || compose(starter, '\u{11a8}').is_some();
    if next == '\u{11a7}' && takes_final() { Some(starter) } else { compose(starter, next) }
}

fn recompose<'a>(arena: &'a Arena, text: &'a str, keeps_marks: bool) -> Result<&'a str, Full> {
    if text.is_ascii() {
        return Ok(text);
    }
    let is_kept = |c: char| keeps_marks || class_in(CLASSES, c) != MARK;
    let mut parts = arena.buffer::<(Part, usize)>();
    parts.reserve(text.len())?;
    for c in text.chars().filter(|&c| is_kept(c)) {
        let mut push = |part: Part| parts.push((part, parts.len()));
        if class_in(CLASSES, c) == UNASSIGNED {
            push((c, None));
        } else {
            decompose_canonical(c, |c| {
                if is_kept(c) {
                    push((c, Some(canonical_combining_class(c))));
                }
            });
        }
    }
    let parts = parts.finish_mut()?;
    for marks in parts.split_mut(|((_, class), _)| *class <= Some(0)) {
        marks.sort_unstable_by_key(|&((_, class), order)| (class, order));
    }

    let mut chars = arena.buffer();
    chars.reserve(parts.len())?;
    let (mut starter, mut blocking) = (None, None);
    for &((c, class), _) in &*parts {
        let base = starter.and_then(|at: usize| chars.as_mut_slice().get_mut(at));
        if let Some(base) = base.filter(|_| class > blocking)
            && let Some(combined) = combine(*base, c)
        {
            *base = combined;
            continue;
        }
        match class {
            None | Some(0) => (starter, blocking) = (class.map(|_| chars.len()), None),
            Some(_) => blocking = class,
        }
        chars.push(c);
    }
    let mut out = arena.text(text.len())?;
    // DuckDB reads the result as a C string.
    chars.finish()?.iter().take_while(|&&c| c != '\0').for_each(|&c| out.push(c));
    out.finish()
}

/// `nfc_normalize(text)`.
pub fn nfc_normalize<'a>(arena: &'a Arena, text: &'a str) -> Result<&'a str, Full> {
    recompose(arena, text, true)
}

/// `strip_accents(text)`.
pub fn strip_accents<'a>(arena: &'a Arena, text: &'a str) -> Result<&'a str, Full> {
    recompose(arena, text, false)
}
