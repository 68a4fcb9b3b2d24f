//! Forecasts and anomalies of an evenly spaced series.
//!
//! Only the four operations and the square root are used, so every platform gives the same bits.
//! Within this module, NaN stands for a gap.

mod anomalies;
mod backtest;
mod ets;
mod filter;
mod forecast;
mod history;
mod numbers;
mod period;
mod season;
mod simple;
mod theta;

pub use self::anomalies::{anomaly_flags, anomaly_scores, detect_anomalies};
pub use self::backtest::{backtest, measure};
pub use self::forecast::{forecast, model_name, path};
use super::{Cause, Fault};

/// The longest horizon.
const MOST_STEPS: i64 = 1_000_000;

fn checked_horizon(horizon: i64) -> Result<usize, Cause> {
    const WRONG: Cause = &Fault::invalid_input("the horizon must be from 0 to 1,000,000");
    (0..=MOST_STEPS).contains(&horizon).then_some(horizon as usize).ok_or(WRONG)
}

fn checked_level(level: f64) -> Result<f64, Cause> {
    const WRONG: Cause = &Fault::invalid_input("the level must lie between 0 and 1, as 0.95 does");
    (level > 0.0 && level < 1.0).then_some(level).ok_or(WRONG)
}

fn checked_season(is_given: bool, season: i64) -> Result<Option<usize>, Cause> {
    const WRONG: Cause = &Fault::invalid_input("the season must be 1 or more");
    let checked =
        || (season > 0).then(|| usize::try_from(season).unwrap_or(usize::MAX)).ok_or(WRONG);
    is_given.then(checked).transpose()
}
