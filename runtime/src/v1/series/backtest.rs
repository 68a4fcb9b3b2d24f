//! `backtest`: how well a model would have forecast the series' own end.

use super::forecast::{Model, predict};
use super::history::{normalise, with_gaps};
use super::numbers::mean;
use super::{checked_horizon, checked_season};
use crate::__v1::{Cause, Fault, List, Work};

/// The chance that its intervals claim.
const LEVEL: f64 = 0.95;

/// The MAE, the RMSE, the MASE, the sMAPE and the coverage, each NaN if no value decides it.
pub fn backtest<'a>(
    work: Work<'a>,
    series: List<'_, f64>,
    horizon: i64,
    folds: i64,
    model: &str,
    has_season: bool,
    season: i64,
) -> Result<List<'a, f64>, Cause> {
    const NO_FOLDS: Cause = &Fault::invalid_input("there must be 1 or more folds");
    let (horizon, model, season) =
        (checked_horizon(horizon)?, Model::named(model)?, checked_season(has_season, season)?);
    let folds =
        (folds > 0).then(|| usize::try_from(folds).unwrap_or(usize::MAX)).ok_or(NO_FOLDS)?;
    let values = with_gaps(work.0, series)?;
    let unit = normalise(values);
    // For each measure, the sum of its terms and their number.
    let mut sums = [[0.0; 2]; 5];
    for fold in 1..=folds.min(values.len().checked_div(horizon).unwrap_or(0)) {
        let (earlier, later) = values.split_at(values.len() - fold * horizon);
        let Some((paths, season)) = predict(work, earlier, horizon, model, LEVEL, season)? else {
            break;
        };
        let lag = if season < earlier.len() { season } else { 1 };
        let scale = mean(earlier.iter().zip(&earlier[lag..]).map(|(a, b)| (a - b).abs()));
        for (step, &value) in
            later[..horizon].iter().enumerate().filter(|(_, value)| !value.is_nan())
        {
            let [expected, lower, upper] = [0, 1, 2].map(|path| paths[path * horizon + step]);
            let error = (value - expected).abs();
            let terms = [
                error,
                error * error,
                if scale > 0.0 { error / scale } else { f64::NAN },
                if error > 0.0 { 200.0 * error / (value.abs() + expected.abs()) } else { 0.0 },
                f64::from(lower <= value && value <= upper),
            ];
            for (sum, term) in sums.iter_mut().zip(terms).filter(|(_, term)| !term.is_nan()) {
                *sum = [sum[0] + term, sum[1] + 1.0];
            }
        }
    }
    let [mae, squares, mase, smape, coverage] = sums.map(|[sum, count]| sum / count);
    Ok(List::new(
        work.0
            .filled(1, [mae * unit, squares.sqrt() * unit, mase, smape, coverage])?
            .as_flattened(),
    ))
}

/// One of those measures.
#[inline]
pub fn measure(all: List<'_, f64>, which: i64) -> Option<f64> {
    all.get(which as usize).filter(|measure| !measure.is_nan())
}
