//! Aggregates over values that one request gives rise to.

use super::{Call, unsupported};
use crate::error::Result;
use crate::ir::{Builder, Lane};

/// Lowers the aggregate `call.name`. Each argument is a list, not NULL, of the values that the
/// aggregate's argument takes, in order; a constant argument after the first is passed as it is.
pub fn over_lists(_b: &mut Builder, call: &Call<'_>) -> Result<Lane> {
    Err(unsupported(call))
}
