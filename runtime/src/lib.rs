//! The run-time half of specgen: what generated code needs, and nothing of the compiler.
//!
//! An application uses the types on this page to fill a generated `RowIn`, to read a `RowOut`,
//! and to own the [`Arena`] that a call works in.

mod arena;
#[cfg(feature = "arrow")]
pub mod arrow;
mod decimal;
mod forms;
mod interface;
mod list;
mod opt;
mod owned;
mod owned_list;
mod pack_error;
mod slice;
mod temporal;
mod text;
mod trap;
mod uuid;

#[cfg(feature = "shell")]
#[doc(hidden)]
#[path = "shell/mod.rs"]
pub mod __shell;
#[cfg(feature = "source")]
#[doc(hidden)]
#[path = "source.rs"]
pub mod __source;
#[doc(hidden)]
#[path = "v1/mod.rs"]
pub mod __v1;

pub use arena::Arena;
pub use decimal::Decimal;
pub use list::List;
pub use opt::{Field, Opt};
pub use owned_list::OwnedList;
pub use pack_error::{PackError, PackErrorKind};
pub use temporal::{Date, Interval, Time, Timestamp};
pub use text::{Bytes, Str};
pub use trap::{ParseError, Trap, TrapKind};
pub use uuid::Uuid;
