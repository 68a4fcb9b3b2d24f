//! Joining lists of text, and blobs.

use super::edit::BYTE_STEPS;
use crate::__v1::{Arena, Full, Limit, List, Str, Work};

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
