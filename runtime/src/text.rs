use core::borrow::Borrow;
use core::cmp::Ordering;
use core::fmt;
use core::hash::{Hash, Hasher};
use core::ops::Deref;

use crate::slice::{Slice, Utf8};
use crate::{Field, Opt};

/// SQL's `VARCHAR` and `ENUM`: a `&'a str` with a C layout (pointer, then length in bytes).
///
/// ```
/// use specgen_runtime::Str;
///
/// let carrier = Str::from("UA");
/// assert_eq!(carrier, "UA");
/// assert!(carrier.starts_with('U'));
/// ```
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Str<'a>(Utf8<'a>);

impl<'a> Str<'a> {
    /// Borrows `text`.
    #[inline]
    pub const fn new(text: &'a str) -> Self {
        Self(Utf8::new(text))
    }

    /// The text, for as long as it was borrowed.
    #[inline]
    pub const fn as_str(self) -> &'a str {
        self.0.get()
    }
}

impl fmt::Display for Str<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self.as_str(), f)
    }
}

/// SQL's `BLOB`: a `&'a [u8]` with a C layout (pointer, then length).
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Bytes<'a>(Slice<'a, u8>);

impl<'a> Bytes<'a> {
    /// Borrows `bytes`.
    #[inline]
    pub const fn new(bytes: &'a [u8]) -> Self {
        Self(Slice::new(bytes))
    }

    /// The bytes, for as long as they were borrowed.
    #[inline]
    pub const fn as_bytes(self) -> &'a [u8] {
        self.0.get()
    }
}

/// Makes `$name` behave like the reference that it wraps.
macro_rules! like_a_reference {
    ($name:ident, $target:ty, $owned:ty, $get:ident) => {
        impl Field for $name<'_> {
            const PLACEHOLDER: Self = Self::new(Field::PLACEHOLDER);
        }

        impl Default for $name<'_> {
            fn default() -> Self {
                Self::PLACEHOLDER
            }
        }

        impl Deref for $name<'_> {
            type Target = $target;

            #[inline]
            fn deref(&self) -> &$target {
                self.$get()
            }
        }

        impl AsRef<$target> for $name<'_> {
            fn as_ref(&self) -> &$target {
                self
            }
        }

        impl Borrow<$target> for $name<'_> {
            fn borrow(&self) -> &$target {
                self
            }
        }

        impl<'a> From<&'a $target> for $name<'a> {
            #[inline]
            fn from(value: &'a $target) -> Self {
                Self::new(value)
            }
        }

        impl<'a> From<&'a $owned> for $name<'a> {
            #[inline]
            fn from(value: &'a $owned) -> Self {
                Self::new(value)
            }
        }

        impl From<$name<'_>> for $owned {
            fn from(value: $name<'_>) -> Self {
                value.$get().to_owned()
            }
        }

        impl<'a> From<&'a $target> for Opt<$name<'a>> {
            #[inline]
            fn from(value: &'a $target) -> Self {
                Self::new($name::new(value))
            }
        }

        impl<'a> From<Option<&'a $target>> for Opt<$name<'a>> {
            #[inline]
            fn from(value: Option<&'a $target>) -> Self {
                value.map($name::new).into()
            }
        }

        impl PartialEq for $name<'_> {
            fn eq(&self, other: &Self) -> bool {
                **self == **other
            }
        }

        impl PartialEq<$target> for $name<'_> {
            fn eq(&self, other: &$target) -> bool {
                **self == *other
            }
        }

        impl PartialEq<&$target> for $name<'_> {
            fn eq(&self, other: &&$target) -> bool {
                **self == **other
            }
        }

        impl Eq for $name<'_> {}

        impl PartialOrd for $name<'_> {
            fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
                Some(self.cmp(other))
            }
        }

        impl Ord for $name<'_> {
            fn cmp(&self, other: &Self) -> Ordering {
                (**self).cmp(&**other)
            }
        }

        impl Hash for $name<'_> {
            fn hash<H: Hasher>(&self, state: &mut H) {
                (**self).hash(state);
            }
        }

        impl fmt::Debug for $name<'_> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Debug::fmt(&**self, f)
            }
        }
    };
}

like_a_reference!(Str, str, String, as_str);
like_a_reference!(Bytes, [u8], Vec<u8>, as_bytes);
