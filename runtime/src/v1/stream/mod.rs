//! The state behind a query with `stream`: the recent events of each key, and their windows.
//!
//! An event is first answered, which changes only caches, and then recorded in one step that
//! either fails or is whole. So a trap and a peek leave no trace. Every answer follows from the
//! recorded events alone, and never from a cache, so a loaded state gives the same bits.

mod bags;
mod calls;
mod cell;
mod clock;
mod folds;
mod hash;
mod layout;
mod live;
mod partition;
mod saved;
mod series;
mod state;
mod texts;
mod tree;

pub use calls::*;
pub use cell::Cell;
pub use clock::{coarse_time, float_time};
pub use live::{Live, Sizes};
pub use saved::{load, save};
pub use state::State;
