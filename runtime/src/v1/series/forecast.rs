//! `forecast`: the choice of a model, and its intervals.

use super::history::{Mixture, copy, normalise, seen, trimmed, with_gaps};
use super::numbers::{normal_width, student_width};
use super::season::{average, lately};
use super::{checked_horizon, checked_level, checked_season, ets, period, simple, theta};
use crate::__v1::{Cause, Fault, Limit, List, Work};

/// The names that `model` takes.
const MODELS: [&str; 5] = ["auto", "seasonal_naive", "theta", "ets", "tsb"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Model {
    Auto,
    SeasonalNaive,
    Theta,
    Ets,
    Tsb,
}

impl Model {
    pub fn named(name: &str) -> Result<Self, Cause> {
        const WRONG: Cause =
            &Fault::invalid_input("the model must be auto, seasonal_naive, theta, ets or tsb");
        let at = MODELS.iter().position(|known| known.eq_ignore_ascii_case(name)).ok_or(WRONG)?;
        Ok([Self::Auto, Self::SeasonalNaive, Self::Theta, Self::Ets, Self::Tsb][at])
    }
}

/// With fewer values, nothing is fitted.
const FEWEST: usize = 5;

/// The means, the lower ends and the upper ends of `horizon` steps, and then the number of the model
/// that gave them. It is `None` if the series has no number.
pub fn forecast<'a>(
    work: Work<'a>,
    series: List<'_, f64>,
    horizon: i64,
    model: &str,
    level: f64,
    has_season: bool,
    season: i64,
) -> Result<Option<List<'a, f64>>, Cause> {
    let (horizon, model, level) =
        (checked_horizon(horizon)?, Model::named(model)?, checked_level(level)?);
    let (season, values) = (checked_season(has_season, season)?, with_gaps(work.0, series)?);
    Ok(predict(work, values, horizon, model, level, season)?.map(|(paths, _)| List::new(paths)))
}

/// One of the three paths of what [`forecast`] gave.
#[inline]
pub fn path(all: List<'_, f64>, which: i64) -> List<'_, f64> {
    let (all, horizon) = (all.parts().0, all.len() / 3);
    List::new(
        all.get(which as usize % 3 * horizon..)
            .and_then(|rest| rest.get(..horizon))
            .unwrap_or_default(),
    )
}

/// The name of the model that gave them.
#[inline]
pub fn model_name(all: List<'_, f64>) -> &'static str {
    match all.parts().0.last().map_or(0, |&number| number as usize) {
        0 => "ets+theta",
        number => MODELS[number % MODELS.len()],
    }
}

/// The same, and the season.
pub(super) fn predict<'a>(
    work: Work<'a>,
    values: &[f64],
    horizon: usize,
    model: Model,
    level: f64,
    season: Option<usize>,
) -> Result<Option<(&'a [f64], usize)>, Limit> {
    work.spend(values.len() + horizon + 32, 128)?;
    let Some((values, skipped)) = trimmed(values) else { return Ok(None) };
    let values = copy(work.0, values)?;
    let (unit, count, last) = (normalise(values), seen(values), values[values.len() - 1]);
    let is_given = season.is_some();
    let season = season.map_or_else(|| period::find(work, values, None), Ok)?;
    let is_never_negative = !values.iter().any(|&value| value < 0.0);
    // Zeros that come with the season, as at night, are not intermittent demand.
    let is_intermittent = is_never_negative
        && 4 * values.iter().filter(|&&value| value == 0.0).count() >= count
        && (if is_given { period::find(work, values, Some(season))? } else { season }) == 1;
    let mut model = match model {
        Model::SeasonalNaive | Model::Tsb => model,
        _ if count < FEWEST || values.iter().all(|&value| value.is_nan() || value == last) => {
            Model::SeasonalNaive
        }
        Model::Auto if is_intermittent => Model::Tsb,
        _ => model,
    };
    let mut mixture = Mixture::new(work.0, skipped + horizon, last)?;
    if matches!(model, Model::Auto | Model::Ets) {
        ets::ets(work, values, season, &mut mixture)?;
        model = if mixture.is_empty() { Model::Theta } else { model };
    }
    // A pattern may drift, which Theta by itself does not follow.
    let centre = if model == Model::Auto { lately } else { average };
    match model {
        Model::Auto | Model::Theta => theta::theta(work, values, season, centre, &mut mixture)?,
        Model::SeasonalNaive => simple::seasonal_naive(work.0, values, season, &mut mixture)?,
        Model::Tsb => simple::tsb(values, &mut mixture),
        Model::Ets => {}
    }
    let width = student_width(normal_width(level), count as f64 - 1.0);
    let floor = if model == Model::Tsb && is_never_negative { 0.0 } else { f64::MIN };
    let all = work.0.filled(3 * horizon + 1, f64::from(model as u8))?;
    for step in 0..horizon {
        let (mean, variance) = mixture.get(skipped + step);
        let reach = width * variance.sqrt();
        for (path, value) in [mean, mean - reach, mean + reach].into_iter().enumerate() {
            all[path * horizon + step] = (value * unit).clamp(floor, f64::MAX);
        }
    }
    Ok(Some((all, season)))
}
