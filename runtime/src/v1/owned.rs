//! Between the fields of rows and those of their owned twins.

use super::{Bytes, Date, Decimal, Field, Interval, Opt, Str, Time, Timestamp, Uuid};

/// The type of an owned row's field.
pub trait Owned: Sized + 'static {
    /// The borrowed row's type for it, which must be covariant in `'a`.
    type View<'a>: Field;

    /// Borrows it.
    fn view(&self) -> Self::View<'_>;

    /// Copies what `view` borrows.
    fn own(view: Self::View<'_>) -> Self;
}

/// Borrows a nullable field.
#[inline]
pub fn view<T: Owned>(value: &Option<T>) -> Opt<T::View<'_>> {
    value.as_ref().map(T::view).into()
}

/// Copies a nullable field.
#[inline]
pub fn own<T: Owned>(value: Opt<T::View<'_>>) -> Option<T> {
    value.get().map(T::own)
}

macro_rules! as_they_are {
    ($([$($generics:tt)*] $ty:ty),+) => {
        $(impl<$($generics)*> Owned for $ty {
            type View<'a> = Self;

            #[inline]
            fn view(&self) -> Self {
                *self
            }

            #[inline]
            fn own(view: Self) -> Self {
                view
            }
        })+
    };
}

as_they_are!([] bool, [] i8, [] i16, [] i32, [] i64, [] i128, [] f32, [] f64, [] Date, [] Time);
as_they_are!([] u8, [] u16, [] u32, [] u64, [] u128, [] Interval, [] Uuid);
as_they_are!([const P: u8, const S: u8] Decimal<P, S>, [const D: u8] Timestamp<D>);

macro_rules! borrowed {
    ($($ty:ty: $view:ident),+) => {
        $(impl Owned for $ty {
            type View<'a> = $view<'a>;

            #[inline]
            fn view(&self) -> $view<'_> {
                self.into()
            }

            #[inline]
            fn own(view: $view<'_>) -> Self {
                view.into()
            }
        })+
    };
}

borrowed!(String: Str, Vec<u8>: Bytes);
