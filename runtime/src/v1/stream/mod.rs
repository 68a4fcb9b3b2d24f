//! The state behind a query with `stream`: the recent events of each key, and their windows.
//!
//! An event is first answered, which changes only caches, and then recorded in one step that
//! either fails or is whole. So a trap and a peek leave no trace. Every answer follows from the
//! recorded events alone, and never from a cache, so a loaded state gives the same bits.
//!
//! What every event passes through takes its [`Layout`] as an argument and is inlined, so that the
//! optimiser sees a constant. An unoptimised build would only grow by that.

mod bags;
mod calls;
mod cell;
mod clock;
mod description;
mod folds;
mod frames;
mod hash;
mod layout;
mod live;
mod partition;
mod saved;
mod series;
mod state;
mod tally;
mod texts;
mod tree;

pub use calls::*;
pub use cell::Cell;
pub use clock::{coarse_time, float_time};
pub use description::{all_layouts, layouts};
pub use layout::{Layout, MOST_COLUMNS, MOST_FEATURES};
pub use live::{Live, Sizes};
pub use saved::{load, save};
pub use state::State;
