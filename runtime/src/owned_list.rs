//! A list that owns its elements, and can lend them as a `List` with no allocation.
#![allow(unsafe_code)]

use core::cmp::Ordering;
use core::fmt;
use core::hash::{Hash, Hasher};
use core::ops::Deref;

use crate::owned::Owned;
use crate::{Field, List};

/// SQL's `T[]` and `T[n]` in an owned row. It reads as a `[Option<T>]`, with `None` for NULL.
///
/// ```
/// use specgen_runtime::OwnedList;
///
/// let tags: OwnedList<String> = vec![Some("red".to_owned()), None].into();
/// assert_eq!(tags[1], None);
/// assert_eq!(tags.as_list().get(0).unwrap(), "red");
/// ```
pub struct OwnedList<T: Owned> {
    /// These borrow from `items`, which never change and never move.
    views: Vec<T::View<'static>>,
    /// Empty if no item is NULL.
    validity: Vec<bool>,
    items: Vec<Option<T>>,
}

impl<T: Owned> OwnedList<T> {
    /// The same elements, borrowed.
    pub fn as_list(&self) -> List<'_, T::View<'_>> {
        let views = T::shorten(&self.views);
        List::from_parts(views, (!self.validity.is_empty()).then_some(&self.validity))
    }

    /// The elements.
    pub fn into_vec(self) -> Vec<Option<T>> {
        self.items
    }
}

impl<T: Owned> From<Vec<Option<T>>> for OwnedList<T> {
    fn from(items: Vec<Option<T>>) -> Self {
        let has_null = items.iter().any(Option::is_none);
        let validity = items.iter().filter(|_| has_null).map(Option::is_some).collect();
        // SAFETY: the items stay where they are, unchanged, for as long as the list lives, and
        // `as_list` lends their views for no longer. `view` and `shorten` are generic over the
        // lifetime, so neither can keep what it is given.
        let pinned: &'static [Option<T>] = unsafe { &*core::ptr::from_ref(&items[..]) };
        let views = pinned.iter().map(|item| item.as_ref().map_or(Field::PLACEHOLDER, T::view));
        Self { views: views.collect(), validity, items }
    }
}

impl<T: Owned> From<Vec<T>> for OwnedList<T> {
    fn from(items: Vec<T>) -> Self {
        items.into_iter().map(Some).collect()
    }
}

impl<T: Owned> FromIterator<Option<T>> for OwnedList<T> {
    fn from_iter<I: IntoIterator<Item = Option<T>>>(items: I) -> Self {
        Vec::from_iter(items).into()
    }
}

impl<T: Owned> Owned for OwnedList<T> {
    type View<'a> = List<'a, T::View<'a>>;

    #[inline]
    fn shorten<'a, 'long: 'a>(lists: &'a [Self::View<'long>]) -> &'a [Self::View<'a>] {
        // The compiler cannot see through `T` here, so `T` vouches for each list. For a `T` that
        // just gives its views back, the optimiser leaves nothing of this loop.
        for list in lists {
            let views = list.parts().0;
            let shortened = T::shorten(views);
            let is_same = core::ptr::addr_eq(shortened, views) && shortened.len() == views.len();
            assert!(is_same, "`Owned::shorten` must give back the views that it is given");
        }
        // SAFETY: only lifetimes change, and safe code has just given each list's elements the new one.
        unsafe { core::slice::from_raw_parts(lists.as_ptr().cast(), lists.len()) }
    }

    fn view(&self) -> Self::View<'_> {
        self.as_list()
    }

    fn own(view: Self::View<'_>) -> Self {
        view.iter().map(|item| item.map(T::own)).collect()
    }
}

impl<T: Owned> Deref for OwnedList<T> {
    type Target = [Option<T>];

    fn deref(&self) -> &[Option<T>] {
        &self.items
    }
}

impl<T: Owned> Default for OwnedList<T> {
    fn default() -> Self {
        Self::from_iter([])
    }
}

impl<T: Owned + Clone> Clone for OwnedList<T> {
    fn clone(&self) -> Self {
        self.iter().cloned().collect()
    }
}

impl<T: Owned + PartialEq> PartialEq for OwnedList<T> {
    fn eq(&self, other: &Self) -> bool {
        self.items == other.items
    }
}

impl<T: Owned + Eq> Eq for OwnedList<T> {}

impl<T: Owned + PartialOrd> PartialOrd for OwnedList<T> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        self.items.partial_cmp(&other.items)
    }
}

impl<T: Owned + Ord> Ord for OwnedList<T> {
    fn cmp(&self, other: &Self) -> Ordering {
        self.items.cmp(&other.items)
    }
}

impl<T: Owned + Hash> Hash for OwnedList<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.items.hash(state);
    }
}

impl<T: Owned + fmt::Debug> fmt::Debug for OwnedList<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.items.fmt(f)
    }
}

#[cfg(feature = "serde")]
impl<T: Owned + serde::Serialize> serde::Serialize for OwnedList<T> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.items.serialize(serializer)
    }
}

#[cfg(feature = "serde")]
impl<'de, T: Owned + serde::Deserialize<'de>> serde::Deserialize<'de> for OwnedList<T> {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Vec::<Option<T>>::deserialize(deserializer).map(Self::from)
    }
}
