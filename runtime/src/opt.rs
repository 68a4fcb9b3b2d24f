use core::fmt;
use core::hash::{Hash, Hasher};

/// A type that a row or a list can hold.
pub trait Field: Copy {
    /// What stands behind a NULL.
    #[doc(hidden)]
    const PLACEHOLDER: Self;
}

macro_rules! fields {
    ($placeholder:expr => $($ty:ty),+) => {
        $(impl Field for $ty {
            const PLACEHOLDER: Self = $placeholder;
        })+
    };
}

fields!(false => bool);
fields!(0 => i8, i16, i32, i64, i128, u8, u16, u32, u64, u128);
fields!(0.0 => f32, f64);
fields!("" => &str);
fields!(&[] => &[u8]);

/// A nullable value with a C layout: a flag byte, 1 when there is a value, then the value.
///
/// ```
/// use specgen_runtime::Opt;
///
/// let age: Opt<f64> = 31.0.into();
/// assert_eq!(age.get(), Some(31.0));
/// assert_eq!(Opt::<f64>::NULL.get(), None);
/// ```
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Opt<T> {
    flag: u8,
    value: T,
}

impl<T: Field> Opt<T> {
    /// SQL's NULL.
    pub const NULL: Self = Self::from_parts(false, T::PLACEHOLDER);
}

impl<T: Copy> Opt<T> {
    /// A value that is not NULL.
    #[inline]
    pub const fn new(value: T) -> Self {
        Self::from_parts(true, value)
    }

    /// The value, or `None` for NULL.
    #[inline]
    pub const fn get(self) -> Option<T> {
        if self.is_null() { None } else { Some(self.value) }
    }

    /// Whether this is NULL.
    #[inline]
    pub const fn is_null(self) -> bool {
        self.flag == 0
    }

    #[doc(hidden)]
    #[inline]
    pub const fn from_parts(valid: bool, value: T) -> Self {
        Self { flag: valid as u8, value }
    }

    #[doc(hidden)]
    #[inline]
    pub const fn parts(self) -> (bool, T) {
        (!self.is_null(), self.value)
    }
}

impl<T: Field> Default for Opt<T> {
    fn default() -> Self {
        Self::NULL
    }
}

impl<T: Field> From<T> for Opt<T> {
    #[inline]
    fn from(value: T) -> Self {
        Self::new(value)
    }
}

impl<T: Field> From<Option<T>> for Opt<T> {
    #[inline]
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::NULL, Self::new)
    }
}

impl<T: Copy> From<Opt<T>> for Option<T> {
    #[inline]
    fn from(value: Opt<T>) -> Self {
        value.get()
    }
}

impl<T: Copy + PartialEq> PartialEq for Opt<T> {
    fn eq(&self, other: &Self) -> bool {
        self.get() == other.get()
    }
}

impl<T: Copy + Eq> Eq for Opt<T> {}

impl<T: Copy + Hash> Hash for Opt<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.get().hash(state);
    }
}

impl<T: Copy + fmt::Debug> fmt::Debug for Opt<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.get() {
            Some(value) => value.fmt(f),
            None => f.write_str("NULL"),
        }
    }
}
