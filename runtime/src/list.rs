use core::fmt;

use crate::slice::Flagged;
use crate::{Field, Opt};

/// SQL's `T[]` and `T[n]`: borrowed values, any of which may be NULL.
///
/// Its C layout is a pointer to the values, their count, and a pointer to one flag byte for each
/// (1 for a value, 0 for NULL) that is null when there are no flags.
///
/// ```
/// use specgen_runtime::List;
///
/// let pixels = [0.5_f32, 1.0];
/// let list = List::from(&pixels[..]);
/// assert_eq!(list.as_slice(), Some(&pixels[..]));
/// ```
#[repr(C)]
#[derive(Clone, Copy)]
pub struct List<'a, T>(Flagged<'a, T>);

impl<'a, T: Copy> List<'a, T> {
    /// A list with no NULL in it.
    #[inline]
    pub const fn new(values: &'a [T]) -> Self {
        Self(Flagged::new(values, None))
    }

    /// A list that is NULL wherever `validity` is false, or `None` if the lengths differ.
    #[inline]
    pub const fn with_validity(values: &'a [T], validity: &'a [bool]) -> Option<Self> {
        if values.len() == validity.len() {
            Some(Self::from_parts(values, Some(validity)))
        } else {
            None
        }
    }

    /// The number of elements, NULLs included.
    #[inline]
    pub const fn len(self) -> usize {
        self.0.values().len()
    }

    /// Whether there are no elements.
    #[inline]
    pub const fn is_empty(self) -> bool {
        self.len() == 0
    }

    /// The values, or `None` if any of them is NULL.
    #[inline]
    pub fn as_slice(self) -> Option<&'a [T]> {
        let has_null = self.0.flags().is_some_and(|flags| flags.contains(&false));
        (!has_null).then_some(self.0.values())
    }

    /// The element at `index`, counted from 0, or `None` if it is NULL or past the end.
    #[inline]
    pub fn get(self, index: usize) -> Option<T> {
        let value = *self.0.values().get(index)?;
        self.0.flags().is_none_or(|flags| flags[index]).then_some(value)
    }

    /// The elements in order, with `None` for NULL.
    #[inline]
    pub fn iter(self) -> impl DoubleEndedIterator<Item = Option<T>> + ExactSizeIterator + Clone {
        (0..self.len()).map(move |index| self.get(index))
    }

    #[doc(hidden)]
    #[inline]
    pub const fn from_parts(values: &'a [T], validity: Option<&'a [bool]>) -> Self {
        Self(Flagged::new(values, validity))
    }

    #[doc(hidden)]
    #[inline]
    pub const fn parts(self) -> (&'a [T], Option<&'a [bool]>) {
        (self.0.values(), self.0.flags())
    }
}

impl<T: Copy> Field for List<'_, T> {
    const PLACEHOLDER: Self = Self::new(&[]);
}

impl<T: Copy> Default for List<'_, T> {
    fn default() -> Self {
        Self::PLACEHOLDER
    }
}

impl<'a, T: Copy> From<&'a [T]> for List<'a, T> {
    #[inline]
    fn from(values: &'a [T]) -> Self {
        Self::new(values)
    }
}

impl<'a, T: Copy, const N: usize> From<&'a [T; N]> for List<'a, T> {
    #[inline]
    fn from(values: &'a [T; N]) -> Self {
        Self::new(values)
    }
}

impl<'a, T: Copy> From<&'a [T]> for Opt<List<'a, T>> {
    #[inline]
    fn from(values: &'a [T]) -> Self {
        Self::new(List::new(values))
    }
}

impl<T: Copy + PartialEq> PartialEq for List<'_, T> {
    fn eq(&self, other: &Self) -> bool {
        self.iter().eq(other.iter())
    }
}

impl<T: Field + fmt::Debug> fmt::Debug for List<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.iter().map(Opt::<T>::from)).finish()
    }
}
