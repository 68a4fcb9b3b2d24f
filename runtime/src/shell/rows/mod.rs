//! The generated rows, read and written by their description alone.
//!
//! A host that goes through here has no code of its own for each query or each Rust type.

#![allow(unsafe_code)]

mod cell;
mod form;
mod scalar;
mod spelling;

pub(super) use self::cell::{Cell, Place};
pub use self::form::Form;
pub(super) use self::form::{Member, RawList};
pub(super) use self::scalar::{Given, Scalar, load, store};
pub(super) use self::spelling::{Spelt, Style};

/// A generated `RowIn` or `RowOut`, which may borrow for `'a`.
///
/// # Safety
///
/// It is `repr(C)`, and [`Row::form`] describes each of its fields.
pub unsafe trait Row<'a>: Copy {
    /// Where its values lie.
    fn form() -> &'static Form;
}

/// Takes a row's type, and the columns of all its fields.
#[doc(hidden)]
#[macro_export]
macro_rules! __specgen_row {
    (<$a:lifetime> $ty:ty: $columns:expr) => {
        // SAFETY: the compiler wrote the struct and its columns from one description.
        unsafe impl<$a> $crate::__shell::rows::Row<$a> for $ty {
            fn form() -> &'static $crate::__shell::rows::Form {
                use $crate::__shell::rows::Form;
                use $crate::__v1::host::Type;
                static TYPE: Type = Type::Struct($columns);
                static FORM: ::std::sync::OnceLock<Form> = ::std::sync::OnceLock::new();
                FORM.get_or_init(|| Form::of_row::<Self>(&TYPE))
            }
        }
    };
}
pub use __specgen_row as row;
