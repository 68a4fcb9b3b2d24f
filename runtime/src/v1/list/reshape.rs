//! Parts of a list, and lists joined.

use core::iter;

use super::super::{Arena, Cause, Fault, Full, Limit, List, Work};
use super::{entries, entry, gather, has_flags};

/// The steps for each element that is made, which may be text or a struct, with its flag.
const ELEMENT_STEPS: usize = 32;

/// `list[begin:end]`, which counts from 1, or back from -1, and includes both ends.
#[inline]
pub fn slice<T: Copy>(list: List<'_, T>, begin: i64, end: i64) -> List<'_, T> {
    let len = list.len() as i64;
    let start = if begin < 0 { begin + len } else { begin - 1 }.clamp(0, len);
    let end = if end < 0 { end + len + 1 } else { end }.clamp(start, len);
    let (range, (values, flags)) = (start as usize..end as usize, list.parts());
    List::from_parts(&values[range.clone()], flags.map(|flags| &flags[range]))
}

/// Each `step`th element, from the last if it is negative.
pub fn stride<'a, T: Copy>(
    arena: &'a Arena,
    list: List<'a, T>,
    step: i64,
) -> Result<List<'a, T>, Cause> {
    const NO_STEP: Cause = &Fault::invalid_input("a slice's step cannot be zero");
    let Some(last) = list.len().checked_sub(1) else { return Ok(list) };
    let stride = usize::try_from(step.unsigned_abs()).unwrap_or(usize::MAX);
    let len = last.checked_div(stride).ok_or(NO_STEP)? + 1;
    let picked =
        (0..len).map(|at| entry(list, if step < 0 { last - at * stride } else { at * stride }));
    Ok(gather(arena, len, has_flags(list), picked)?)
}

/// `a || b`.
#[inline]
pub fn concat<'a, T: Copy>(
    arena: &'a Arena,
    a: List<'a, T>,
    b: List<'a, T>,
) -> Result<List<'a, T>, Full> {
    if a.is_empty() || b.is_empty() {
        return Ok(if a.is_empty() { b } else { a });
    }
    gather(arena, a.len() + b.len(), has_flags(a) || has_flags(b), entries(a).chain(entries(b)))
}

/// `repeat`.
pub fn repeat<'a, T: Copy>(
    work: Work<'a>,
    list: List<'a, T>,
    times: i64,
) -> Result<List<'a, T>, Limit> {
    let len = list.len().saturating_mul(usize::try_from(times.max(0)).unwrap_or(usize::MAX));
    work.make(len, ELEMENT_STEPS)?;
    Ok(gather(work.0, len, has_flags(list), entries(list).cycle())?)
}

/// `list_resize`, which pads with the one element of `filler`.
pub fn resize<'a, T: Copy>(
    work: Work<'a>,
    list: List<'a, T>,
    len: u64,
    filler: List<'a, T>,
) -> Result<List<'a, T>, Limit> {
    let len = usize::try_from(len).map_err(|_| Full)?;
    match entries(filler).next() {
        Some(filler) if len > list.len() => {
            work.make(len, ELEMENT_STEPS)?;
            let padded = entries(list).chain(iter::repeat(filler));
            Ok(gather(work.0, len, has_flags(list) || !filler.1, padded)?)
        }
        _ => Ok(slice(list, 1, len.min(list.len()) as i64)),
    }
}
