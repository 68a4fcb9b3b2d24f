//! Lists and arrays. A function that is generic over the element serves nested elements too.

mod range;
mod reshape;
mod set;
mod sort;
mod text;
mod vector;

pub use range::*;
pub use reshape::*;
pub use set::*;
pub use sort::*;
pub use text::*;
pub use vector::*;

use super::{Arena, Full, List};

/// An element's value, and whether it counts.
type Entry<T> = (T, bool);

#[inline]
fn entries<T: Copy>(list: List<'_, T>) -> impl DoubleEndedIterator<Item = Entry<T>> + Clone {
    (0..list.len()).map(move |at| entry(list, at))
}

#[inline]
fn entry<T: Copy>(list: List<'_, T>, at: usize) -> Entry<T> {
    let (values, flags) = list.parts();
    (values[at], flags.is_none_or(|flags| flags[at]))
}

#[inline]
fn has_flags<T: Copy>(list: List<'_, T>) -> bool {
    list.parts().1.is_some()
}

/// The first `len` of `items`, or as many as there are.
#[inline]
fn collect<T: Copy>(
    arena: &Arena,
    len: usize,
    items: impl Iterator<Item = T>,
) -> Result<&mut [T], Full> {
    let mut slots = arena.slots(len)?;
    items.take(len).for_each(|item| slots.push(item));
    Ok(slots.finish())
}

/// A list of the first `len` of `entries`. Without `nullable`, each counts.
#[inline]
fn gather<'a, T: Copy>(
    arena: &'a Arena,
    len: usize,
    nullable: bool,
    entries: impl Iterator<Item = Entry<T>> + Clone,
) -> Result<List<'a, T>, Full> {
    let values = collect(arena, len, entries.clone().map(|entry| entry.0))?;
    let flags = nullable.then(|| collect(arena, len, entries.map(|entry| entry.1))).transpose()?;
    Ok(List::from_parts(values, flags.map(|flags| &*flags)))
}
