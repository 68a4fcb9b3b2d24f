//! `detect_anomalies`: each value against what the values before it led one to expect.

use core::array::from_fn;

use super::filter::{Gains, LANES, Lanes, State, least};
use super::history::{seen, with_gaps};
use super::numbers::{normal_width, split, student_width};
use super::season::{Kind, Pattern, median};
use super::{checked_level, checked_season, period};
use crate::__v1::{Arena, Cause, Full, List, Work};

/// The settings that compete: the gains of the level, the trend and the season, and the damping.
const SETTINGS: [[f64; 4]; LANES] = [
    [0.3, 0.02, 0.05, 1.0],
    [0.02, 0.0, 0.02, 0.0],
    [0.05, 0.001, 0.02, 1.0],
    [0.2, 0.0, 0.05, 0.0],
    [0.2, 0.005, 0.35, 1.0],
    [0.6, 0.01, 0.1, 1.0],
    [1.0, 0.01, 0.0, 1.0],
    [0.95, 0.5, 0.02, 0.9],
];

/// The values before the first that gets a score.
const WARM_UP: usize = 8;
/// The most errors that the scale remembers.
const MEMORY: f64 = 100.0;
/// An error counts for no more deviations than this, so that an anomaly hides no later one.
const CLIP: f64 = 3.0;
/// The variance of a normal value that is cut off there.
const CLIPPED_VARIANCE: f64 = 0.995;
/// After so many errors in a row beyond that, on one side, the level has shifted.
const SHIFT: i32 = 3;
/// The most seasons that a pattern is first learnt from.
const SEASONS: usize = 9;

struct Detector<'a> {
    gains: Gains,
    state: State,
    indexes: &'a mut [Lanes],
    /// How many values the pattern was learnt from.
    learnt: usize,
    /// For each setting, the recent mean of its squared errors.
    losses: Lanes,
    /// The same for whichever setting was best before each value.
    variance: f64,
    /// How many values it has seen, and how many errors the variance is worth.
    count: f64,
    freedom: f64,
    streak: i32,
}

impl<'a> Detector<'a> {
    /// One that has seen the values, of which the first is no gap.
    fn new(arena: &'a Arena, values: &[f64], season: usize) -> Result<Self, Full> {
        let learnt = if season > 1 { values.len().min(SEASONS * season) } else { 0 };
        let pattern = match season {
            1 => Pattern::NONE,
            _ => Pattern::of(arena, &values[..learnt], season, Kind::Additive, median)?,
        };
        let indexes = arena.filled(season, [0.0; LANES])?;
        indexes.iter_mut().zip(pattern.indexes).for_each(|(to, &index)| *to = [index; LANES]);
        // The first steps give a scale that no early anomaly swells.
        let first =
            pattern.adjusted(arena, &values[..values.len().min(learnt.max(4 * WARM_UP))])?;
        let (steps, mut count) = (arena.filled(first.len(), 0.0)?, 0);
        for step in first.windows(2).map(|pair| pair[1] - pair[0]).filter(|step| !step.is_nan()) {
            (steps[count], count) = (step, count + 1);
        }
        let steps = &mut steps[..count.max(1)];
        let slope = median(steps);
        steps.iter_mut().for_each(|step| *step = (*step - slope).abs());
        let deviation = 1.48 * median(steps);
        let [level, trend, season, damping] = from_fn(|part| SETTINGS.map(|setting| setting[part]));
        let mut detector = Self {
            gains: Gains { level, trend, season, damping },
            state: State {
                level: damping.map(|damping| first[0] - damping * slope),
                trend: [slope; LANES],
            },
            indexes,
            learnt,
            losses: [0.0; LANES],
            variance: deviation * deviation,
            count: 0.0,
            freedom: 0.0,
            streak: 0,
        };
        values.iter().enumerate().for_each(|(at, &value)| _ = detector.take(at, value));
        Ok(detector)
    }

    /// Learns from a value, and gives its distance from what was expected, in deviations.
    fn take(&mut self, at: usize, value: f64) -> f64 {
        let (season, best) = (self.indexes.len(), least(&self.losses));
        let index = &mut self.indexes[at % season];
        let expected = self.state.advance(&self.gains, Kind::Additive, index);
        if value.is_nan() {
            return f64::NAN;
        }
        let errors = expected.map(|it| value - it);
        // What a series with no noise leaves is rounding.
        let floor = 1e-9 * expected[best].abs() + 1e-150;
        let deviation = (self.variance / CLIPPED_VARIANCE).sqrt();
        let score = errors[best].abs() / deviation.max(floor);
        // A pattern fits the values that it was learnt from better than it will the next.
        let seasons = (at.max(self.learnt) / season) as f64;
        let flattery = if at < self.learnt { (seasons + 0.5) / (seasons - 1.0) } else { 1.0 };
        let widest = if deviation > floor { CLIP * deviation } else { f64::INFINITY };
        let side = if errors[best].abs() > widest { errors[best].signum() as i32 } else { 0 };
        self.streak = if side * self.streak > 0 { self.streak + side } else { side };
        self.count += 1.0;
        // The first errors are the largest, so they are forgotten soonest.
        let memory = (self.count / 2.0 + 2.0).min(MEMORY);
        let clipped: Lanes = from_fn(|lane| {
            let widest = widest.max(CLIP * self.losses[lane].sqrt());
            errors[lane].clamp(-widest, widest)
        });
        self.variance += (flattery * clipped[best] * clipped[best] - self.variance) / memory;
        self.freedom =
            (1.0 - if season > 1 { 1.0 / seasons } else { 0.0 }) * self.count.min(2.0 * MEMORY);
        self.losses = from_fn(|lane| {
            self.losses[lane] + (clipped[lane] * clipped[lane] - self.losses[lane]) / memory
        });
        if self.streak.abs() >= SHIFT {
            self.streak = 0;
            self.state.level = from_fn(|lane| self.state.level[lane] + errors[lane]);
            return score;
        }
        // Until it has seen more, each part is at least the mean of what it has seen.
        let gains = Gains {
            level: self.gains.level.map(|gain| gain.max(1.0 / self.count)),
            trend: from_fn(|lane| {
                self.gains.trend[lane].max(
                    self.gains.damping[lane] * self.gains.level[lane]
                        / (self.count + WARM_UP as f64),
                )
            }),
            season: from_fn(|lane| match season == 1 || at < self.learnt {
                true => 0.0,
                false => {
                    self.gains.season[lane].max((1.0 - self.gains.level[lane]) / (seasons + 1.0))
                }
            }),
            ..self.gains
        };
        self.state.correct(&gains, Kind::Additive, index, &clipped, &[0.0; LANES]);
        score
    }
}

/// Each value's score, which is NaN where it has none, and negative where it is an anomaly.
pub fn detect_anomalies<'a>(
    work: Work<'a>,
    series: List<'_, f64>,
    level: f64,
    has_season: bool,
    season: i64,
) -> Result<List<'a, f64>, Cause> {
    let (width, given) = (normal_width(checked_level(level)?), checked_season(has_season, season)?);
    work.spend(series.len() + 32, 256)?;
    let (values, scores) = (with_gaps(work.0, series)?, work.0.filled(series.len(), f64::NAN)?);
    let first = values.iter().take_while(|value| value.is_nan()).count();
    let values = &mut values[first..];
    // No later value may decide the unit, and no square may overflow.
    let size = values.iter().map(|value| value.abs()).find(|size| size.is_normal()).unwrap_or(1.0);
    values
        .iter_mut()
        .for_each(|value| *value = (*value / (size / split(size).0)).clamp(-1e140, 1e140));
    let (mut detector, mut review) = (None::<Detector<'_>>, WARM_UP);
    for at in 0..values.len() {
        // The season too comes from earlier values alone, and is looked for again as they grow.
        if at == review {
            review += (at / 4).max(2);
            let earlier = &values[..at];
            let season = given.map_or_else(|| period::find(work, earlier, None), Ok)?;
            let season = if at / 2 >= season { season } else { 1 };
            let is_settled = |it: &Detector<'_>| {
                it.indexes.len() == season && (season == 1 || it.learnt == SEASONS * season)
            };
            if !detector.as_ref().is_some_and(is_settled) && seen(earlier) >= WARM_UP {
                detector = Some(Detector::new(work.0, earlier, season)?);
            }
        }
        let Some(detector) = &mut detector else { continue };
        let most = student_width(width, detector.freedom);
        let score = detector.take(at, values[at]);
        scores[first + at] = if score > most { -score } else { score };
    }
    let infinite = scores
        .iter_mut()
        .zip(series.iter())
        .filter(|(_, value)| value.is_some_and(f64::is_infinite));
    infinite.for_each(|(score, _)| *score = f64::NEG_INFINITY);
    Ok(List::new(scores))
}

/// The scores of what [`detect_anomalies`] gave.
pub fn anomaly_scores<'a>(arena: &'a Arena, all: List<'_, f64>) -> Result<List<'a, f64>, Full> {
    let (scores, validity) = (arena.filled(all.len(), 0.0)?, arena.filled(all.len(), false)?);
    for (at, score) in all.parts().0.iter().enumerate().filter(|(_, score)| !score.is_nan()) {
        (scores[at], validity[at]) = (score.abs(), true);
    }
    Ok(List::from_parts(scores, Some(validity)))
}

/// Which of them are anomalies.
pub fn anomaly_flags<'a>(arena: &'a Arena, all: List<'_, f64>) -> Result<List<'a, bool>, Full> {
    let flags = arena.filled(all.len(), false)?;
    flags.iter_mut().zip(all.parts().0).for_each(|(flag, &score)| *flag = score < 0.0);
    Ok(List::new(flags))
}
