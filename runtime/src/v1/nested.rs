//! Lists taken apart and put together.

use super::{Arena, Buffer, Field, Full, List};

/// The most room that a guess at a list's length takes.
const LONGEST_GUESS: i64 = 1 << 14;

/// Whether there is a value at `index`, counted from 0, and that value.
#[inline(always)]
pub fn element<T: Field>(list: List<'_, T>, index: i64) -> (bool, T) {
    super::call::lanes(usize::try_from(index).ok().and_then(|index| list.get(index)))
}

/// A list with no NULL.
#[inline(always)]
pub fn list<T: Copy, const N: usize>(arena: &Arena, values: [T; N]) -> Result<List<'_, T>, Full> {
    Ok(List::new(arena.filled(1, values)?.as_flattened()))
}

/// A list that is NULL where `validity` is false.
#[inline(always)]
pub fn list_with_nulls<T: Copy, const N: usize>(
    arena: &Arena,
    values: [T; N],
    validity: [bool; N],
) -> Result<List<'_, T>, Full> {
    let values = arena.filled(1, values)?.as_flattened();
    let has_null = !validity.iter().fold(true, |all, valid| all & valid);
    let validity = if has_null { Some(arena.filled(1, validity)?.as_flattened()) } else { None };
    Ok(List::from_parts(values, validity))
}

/// A list that is being filled.
pub struct ListBuffer<'a, T> {
    values: Buffer<'a, T>,
    /// Ends at the last NULL.
    validity: Buffer<'a, bool>,
}

impl<'a, T: Copy> ListBuffer<'a, T> {
    /// An empty list, with a guess at its final length.
    #[inline]
    pub fn new(arena: &'a Arena, guess: i64) -> Result<Self, Full> {
        let values = arena.buffer_for(guess.clamp(0, LONGEST_GUESS) as usize)?;
        Ok(Self { values, validity: arena.buffer() })
    }

    /// Appends `value`, or NULL if it is not `valid`.
    #[inline(always)]
    pub fn push(&mut self, valid: bool, value: T) -> Result<(), Full> {
        if !valid {
            self.catch_up();
            self.validity.try_push(false)?;
        }
        self.values.try_push(value)
    }

    /// The value at `index` so far, in a list that is given no NULL.
    #[inline(always)]
    pub fn peek(&mut self, index: i64) -> T
    where
        T: Field,
    {
        self.values.as_mut_slice().get(index as usize).copied().unwrap_or(T::PLACEHOLDER)
    }

    #[inline]
    fn catch_up(&mut self) {
        (self.validity.len()..self.values.len()).for_each(|_| self.validity.push(true));
    }

    /// The list.
    #[inline]
    pub fn finish(mut self) -> Result<List<'a, T>, Full> {
        if self.validity.is_empty() {
            return self.values.finish().map(List::new);
        }
        self.catch_up();
        Ok(List::from_parts(self.values.finish()?, Some(self.validity.finish()?)))
    }
}
