//! How a shell keeps a stream's state.

use core::any::Any;
use std::io::{self, Write};

/// A generated `State`. [`keep!`] implements it with the functions of the same names.
#[expect(missing_docs, reason = "the generated functions have them")]
pub trait Keep: Any + Send + Sync {
    /// The limit is the default unless it is given.
    fn new(limit: Option<usize>) -> Self
    where
        Self: Sized;
    fn load(from: &mut &[u8]) -> io::Result<Self>
    where
        Self: Sized;
    fn save(&self, to: &mut dyn Write) -> io::Result<()>;
    fn events(&self) -> u64;
    fn bytes(&self) -> usize;
    fn limit(&self) -> usize;
    fn set_limit(&mut self, bytes: usize);
}

/// Loads a state that is all of `saved`.
pub fn from_bytes<S: Keep>(mut saved: &[u8]) -> Result<S, String> {
    let state = S::load(&mut saved).map_err(|cause| cause.to_string())?;
    match saved {
        [] => Ok(state),
        _ => Err("the saved state is damaged: other bytes follow it".to_owned()),
    }
}

/// Takes the type of a generated `State`.
#[doc(hidden)]
#[macro_export]
macro_rules! __specgen_keep {
    ($state:ty) => {
        impl $crate::__shell::state::Keep for $state {
            fn new(limit: Option<usize>) -> Self {
                Self::with_limit(limit.unwrap_or(Self::DEFAULT_LIMIT))
            }

            fn load(from: &mut &[u8]) -> ::std::io::Result<Self> {
                Self::load(from)
            }

            fn save(&self, to: &mut dyn ::std::io::Write) -> ::std::io::Result<()> {
                Self::save(self, to)
            }

            fn events(&self) -> u64 {
                Self::events(self)
            }

            fn bytes(&self) -> usize {
                Self::bytes(self)
            }

            fn limit(&self) -> usize {
                Self::limit(self)
            }

            fn set_limit(&mut self, bytes: usize) {
                Self::set_limit(self, bytes)
            }
        }
    };
}

pub use __specgen_keep as keep;
