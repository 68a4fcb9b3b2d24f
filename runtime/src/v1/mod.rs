//! Everything that generated code calls.
//!
//! It is no part of the API: generated code names the [`INTERFACE`] that it needs, and is
//! emitted again for any other.
//!
//! The SQL functions work on bare values and never see NULL. They do not panic, loop without
//! bound or touch the heap, whatever their arguments: generated code also calls the cheap ones
//! on the placeholder that stands behind a NULL. One that can take much longer than a pass over
//! its arguments takes a [`Work`], and counts its steps.

pub mod aggregate;
#[cfg(feature = "arrow")]
pub mod arrow;
pub mod call;
pub mod feature;
pub mod group;
pub mod hash;
#[cfg(any(feature = "arrow", feature = "shell"))]
pub mod host;
pub mod json;
pub mod list;
pub mod maths;
pub mod model;
pub mod nested;
pub mod number;
pub mod order;
pub mod owned;
pub mod pack;
#[cfg(feature = "series")]
pub mod series;
pub mod stream;
pub mod table;
pub mod text;
pub mod time;
pub mod window;
pub mod work;

pub use self::work::Work;
pub use crate::arena::{Buffer, TextBuffer};
pub use crate::interface::INTERFACE;
pub use crate::trap::{At, Cause, Fault, Full, Limit};
pub use crate::{
    Arena, Bytes, Date, Decimal, Field, Interval, List, Opt, OwnedList, PackError, Str, Time,
    Timestamp, Trap, TrapKind, Uuid,
};
