//! What an owned row's field can be.

use crate::{Bytes, Date, Decimal, Field, Interval, Opt, Str, Time, Timestamp, Uuid};

/// The type of an owned row's field.
///
/// An `OwnedList` lends its views for a shorter time than it made them for, so a view must be
/// covariant. [`Owned::shorten`] has the compiler check that.
///
/// ```
/// use specgen_runtime::{__v1::owned::Owned, Field, OwnedList};
///
/// struct Name(String);
///
/// #[derive(Clone, Copy)]
/// struct View<'a>(Option<&'a &'a str>);
/// # impl Field for View<'_> { const PLACEHOLDER: Self = Self(None); }
///
/// impl Owned for Name {
///     type View<'a> = View<'a>;
///     fn shorten<'a, 'long: 'a>(views: &'a [View<'long>]) -> &'a [View<'a>] { views }
/// #   fn view(&self) -> View<'_> { View(Some(&"Ada")) }
/// #   fn own(_: View<'_>) -> Self { Self(String::new()) }
/// }
/// # let names: OwnedList<Name> = vec![Name(String::new())].into();
/// # let lists: OwnedList<OwnedList<Name>> = vec![names].into();
/// # assert_eq!(lists.as_list().get(0).unwrap().get(0).unwrap().0, Some(&"Ada"));
/// ```
///
/// Through this view, a borrower could leave behind text that the list outlives:
///
/// ```compile_fail
/// # use specgen_runtime::{__v1::owned::Owned, Field};
/// # struct Name(String);
/// #[derive(Clone, Copy)]
/// struct View<'a>(Option<&'a std::cell::Cell<&'a str>>);
/// # impl Field for View<'_> { const PLACEHOLDER: Self = Self(None); }
///
/// impl Owned for Name {
///     type View<'a> = View<'a>;
///     fn shorten<'a, 'long: 'a>(views: &'a [View<'long>]) -> &'a [View<'a>] { views }
/// #   fn view(&self) -> View<'_> { View(None) }
/// #   fn own(_: View<'_>) -> Self { Self(String::new()) }
/// }
/// ```
///
/// Nor can it leave the proof out:
///
/// ```compile_fail,E0046
/// # use specgen_runtime::{__v1::owned::Owned, Field};
/// # struct Name(String);
/// # #[derive(Clone, Copy)]
/// # struct View<'a>(Option<&'a std::cell::Cell<&'a str>>);
/// # impl Field for View<'_> { const PLACEHOLDER: Self = Self(None); }
/// impl Owned for Name {
///     type View<'a> = View<'a>;
///     fn view(&self) -> View<'_> { View(None) }
///     fn own(_: View<'_>) -> Self { Self(String::new()) }
/// }
/// ```
pub trait Owned: Sized + 'static {
    /// The borrowed row's type for it.
    type View<'a>: Field;

    /// Gives `views` back, which compiles only if they are covariant.
    fn shorten<'a, 'long: 'a>(views: &'a [Self::View<'long>]) -> &'a [Self::View<'a>];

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
            fn shorten<'a, 'long: 'a>(views: &'a [Self]) -> &'a [Self] {
                views
            }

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
            fn shorten<'a, 'long: 'a>(views: &'a [$view<'long>]) -> &'a [$view<'a>] {
                views
            }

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
