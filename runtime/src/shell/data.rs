//! How a shell opens a query's pack.

use std::path::Path;

use crate::PackError;

/// A generated `Data`. [`open!`] implements it with the functions of the same names.
#[expect(missing_docs, reason = "the generated functions have them")]
pub trait Open: Sized {
    fn open(path: &Path) -> Result<Self, PackError>;
    fn from_bytes(bytes: &[u8]) -> Result<Self, PackError>;
    fn fingerprint(&self) -> &str;
}

/// Takes the type of a generated `Data`.
#[doc(hidden)]
#[macro_export]
macro_rules! __specgen_open {
    ($data:ty) => {
        impl $crate::__shell::data::Open for $data {
            fn open(path: &::std::path::Path) -> Result<Self, $crate::PackError> {
                Self::open(path)
            }

            fn from_bytes(bytes: &[u8]) -> Result<Self, $crate::PackError> {
                Self::from_bytes(bytes)
            }

            fn fingerprint(&self) -> &str {
                Self::fingerprint(self)
            }
        }
    };
}

pub use __specgen_open as open;
