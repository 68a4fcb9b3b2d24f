//! Exponential smoothing in each of its usual forms, weighted by how well each explains the series.

use core::array::from_fn;
use core::f64::consts::LN_2;

use super::filter::{Gains, LANES, Lanes, State, least};
use super::history::{Mixture, seen, trimmed};
use super::numbers::{exp, line, ln, mean, split};
use super::season::{Kind, Pattern, average};
use crate::__v1::{Limit, Work};

/// Older values than so many, and than so many seasons, hardly move the state.
const RECENT: usize = 1000;
const RECENT_SEASONS: usize = 8;
/// The turns of the search after its first guesses.
const ROUNDS: usize = 7;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Trend {
    None,
    Damped,
    Linear,
}

/// The gains of the level, the trend and the season, and the damping: each from 0 to 1 of its range.
type Point = [f64; 4];

struct Form<'a> {
    values: &'a [f64],
    count: f64,
    is_positive: bool,
    trend: Trend,
    pattern: Pattern<'a>,
    /// The level after the last value, and the slope, from which the start is found backwards.
    end: (f64, f64),
}

/// One pass over the values, for each of some points.
struct Pass {
    gains: Gains,
    state: State,
    /// Twice the negative logarithm of the likelihood, but for a constant.
    loss: Lanes,
    /// The mean squared error, and whether that is relative to what was expected.
    noise: [(f64, bool); LANES],
}

impl Form<'_> {
    fn gains(&self, points: &[Point; LANES]) -> Gains {
        let level = points.map(|point| 0.001 + 0.998 * point[0]);
        let share = |at: usize, is_used: bool| {
            points.map(|point| if is_used { point[at] * point[at] } else { 0.0 })
        };
        let (trend, season) =
            (share(1, self.trend != Trend::None), share(2, self.pattern.indexes.len() > 1));
        Gains {
            level,
            trend: from_fn(|lane| level[lane] * trend[lane]),
            season: from_fn(|lane| (1.0 - level[lane]) * season[lane]),
            damping: points
                .map(|point| if self.trend == Trend::Damped { 0.8 + 0.18 * point[3] } else { 1.0 }),
        }
    }

    fn run(&self, points: &[Point; LANES], indexes: &mut [Lanes]) -> Pass {
        match self.pattern.kind {
            Kind::Additive => self.pass(Kind::Additive, self.gains(points), indexes),
            Kind::Multiplicative => self.pass(Kind::Multiplicative, self.gains(points), indexes),
        }
    }

    /// The state before the first value: what smoothing the series backwards forecasts there.
    #[inline(always)]
    fn start(&self, kind: Kind, gains: &Gains, indexes: &mut [Lanes]) -> State {
        let mut state = State { level: [self.end.0; LANES], trend: [-self.end.1; LANES] };
        let (undamped, mut place) =
            (Gains { damping: [1.0; LANES], ..*gains }, self.values.len() % indexes.len());
        indexes.iter_mut().zip(self.pattern.indexes).for_each(|(to, &index)| *to = [index; LANES]);
        for &value in self.values.iter().rev() {
            place = place.checked_sub(1).unwrap_or(indexes.len() - 1);
            let expected = state.advance(&undamped, kind, &indexes[place]);
            if !value.is_nan() {
                state.correct(
                    gains,
                    kind,
                    &mut indexes[place],
                    &expected.map(|it| value - it),
                    &expected.map(|it| 1.0 / it),
                );
            }
        }
        State {
            level: from_fn(|lane| state.level[lane] + state.trend[lane]),
            trend: state.trend.map(|it| -it),
        }
    }

    #[inline(always)]
    fn pass(&self, kind: Kind, gains: Gains, indexes: &mut [Lanes]) -> Pass {
        let mut state = self.start(kind, &gains, indexes);
        let ([mut absolute, mut relative, mut powers], mut place) = ([[0.0; LANES]; 3], 0);
        let (mut product, mut lowest) = ([1.0; LANES], [f64::MAX; LANES]);
        for values in self.values.chunks(8) {
            for &value in values {
                let index = &mut indexes[place];
                let expected = state.advance(&gains, kind, index);
                if !value.is_nan() {
                    let (errors, inverse) =
                        (expected.map(|it| value - it), expected.map(|it| 1.0 / it));
                    for lane in 0..LANES {
                        absolute[lane] += errors[lane] * errors[lane];
                        relative[lane] +=
                            (errors[lane] * inverse[lane]) * (errors[lane] * inverse[lane]);
                        product[lane] *= expected[lane];
                        lowest[lane] = if expected[lane] < lowest[lane] {
                            expected[lane]
                        } else {
                            lowest[lane]
                        };
                    }
                    state.correct(&gains, kind, index, &errors, &inverse);
                }
                place = if place + 1 == indexes.len() { 0 } else { place + 1 };
            }
            // One logarithm at the end stands for one of each expected value.
            for lane in 0..LANES {
                let (fraction, power) = split(product[lane]);
                (product[lane], powers[lane]) = (fraction, powers[lane] + power);
            }
        }
        let (mut loss, mut noise) = ([f64::INFINITY; LANES], [(0.0, false); LANES]);
        for lane in 0..LANES {
            let is_above_zero = self.is_positive && lowest[lane] > 1e-30;
            let scales = 2.0 * (ln(product[lane]) + powers[lane] * LN_2);
            let both = [
                (absolute[lane], 0.0, false, kind == Kind::Additive),
                (relative[lane], scales, true, is_above_zero),
            ];
            for (squares, scales, is_relative, is_allowed) in both {
                // A perfect fit leaves only rounding, whose size means nothing.
                let own = self.count * ln(squares / self.count + 1e-26) + scales;
                if is_allowed && squares.is_finite() && own < loss[lane] {
                    (loss[lane], noise[lane]) = (own, (squares / self.count, is_relative));
                }
            }
        }
        Pass { gains, state, loss, noise }
    }

    /// Tries a step each way along each axis, and halves the step where none is better.
    fn search(&self, indexes: &mut [Lanes]) -> Point {
        let mut guesses: [Point; LANES] =
            from_fn(|lane| [[0.1, 0.3, 0.6, 0.9][lane / 2], [0.05, 0.35][lane % 2], 0.3, 0.8]);
        let (mut best, mut step) = ((guesses[0], f64::INFINITY), 0.3);
        for round in 0..=ROUNDS {
            let loss = self.run(&guesses, indexes).loss;
            let lane = least(&loss);
            if loss[lane] >= best.1 || round % 3 == 0 {
                step /= 2.0;
            }
            if loss[lane] < best.1 {
                best = (guesses[lane], loss[lane]);
            }
            guesses = from_fn(|lane| {
                let mut point = best.0;
                let step = if lane / 2 == 3 { 3.0 * step } else { step };
                point[lane / 2] = (point[lane / 2] + [step, -step][lane % 2]).clamp(0.0, 1.0);
                point
            });
        }
        best.0
    }

    /// The gains and the parts of the start that the values decide, and the variance.
    fn parameters(&self) -> f64 {
        let trend = match self.trend {
            Trend::None => 0,
            Trend::Linear => 2,
            Trend::Damped => 3,
        };
        let season = self.pattern.indexes.len();
        (3 + trend + if season > 1 { season } else { 0 }) as f64
    }

    fn forecast(&self, pass: &Pass, indexes: &[Lanes], weight: f64, into: &mut Mixture<'_>) {
        let Pass { gains, state, noise: [(noise, is_relative), ..], .. } = pass;
        let noise = noise * self.count / (self.count - self.parameters() + 1.0).max(1.0);
        // How much of the trend has come by a step, and the squares of what the errors before it left.
        let (mut lasting, mut reach, mut growth) = (1.0, 0.0, 1.0);
        into.add(weight, |step| {
            lasting = (lasting * gains.damping[0]).max(1e-100);
            reach += lasting;
            let index = indexes[(self.values.len() + step) % indexes.len()][0];
            let mean = self.pattern.kind.join(state.level[0] + reach * state.trend[0], index);
            let scale = if *is_relative {
                self.pattern.kind.join(state.level[0], index).abs().max(mean.abs())
            } else {
                1.0
            };
            // A drift, even one of zero, is an estimate.
            let unsure = gains.level[0] * step as f64;
            let variance = noise * scale * scale * (growth + unsure * unsure / self.count);
            let seasonal =
                if (step + 1).is_multiple_of(indexes.len()) { gains.season[0] } else { 0.0 };
            let left = gains.level[0] + gains.trend[0] * reach + seasonal;
            growth += left * left;
            (mean, variance)
        });
    }
}

/// Adds its forecasts of a series that has no gap at either end, unless that is too short for any form.
pub fn ets(
    work: Work<'_>,
    values: &[f64],
    season: usize,
    into: &mut Mixture<'_>,
) -> Result<(), Limit> {
    let recent = values.len().saturating_sub(season.saturating_mul(RECENT_SEASONS).max(RECENT));
    let (arena, values) = (work.0, trimmed(&values[recent..]).map_or(values, |(values, _)| values));
    work.spend(values.len() + 32, 9 * (ROUNDS + 2) * 24)?;
    let (count, is_positive) = (seen(values) as f64, !values.iter().any(|&value| value <= 0.0));
    let kinds = [(Kind::Additive, true), (Kind::Multiplicative, is_positive)];
    let mut patterns = [Some(Pattern::NONE), None, None];
    for (to, (kind, is_allowed)) in patterns[1..].iter_mut().zip(kinds) {
        if is_allowed && season > 1 && values.len() / 2 >= season {
            *to =
                Some(Pattern::of(arena, values, season, kind, average)?).filter(Pattern::is_sound);
        }
    }
    let mut fits = [const { None }; 9];
    for (fits, pattern) in fits.chunks_mut(3).zip(patterns.into_iter().flatten()) {
        let adjusted = pattern.adjusted(arena, values)?;
        let (last, slope) = (mean(adjusted.iter().rev().take(4).copied()), line(adjusted).1);
        for (fit, trend) in fits.iter_mut().zip([Trend::None, Trend::Damped, Trend::Linear]) {
            let slope = if trend == Trend::None { 0.0 } else { slope };
            let form = Form {
                values,
                count,
                is_positive,
                trend,
                pattern,
                end: (last + 2.5 * slope, slope),
            };
            let (parameters, indexes) =
                (form.parameters(), arena.filled(pattern.indexes.len(), [0.0; LANES])?);
            if count > parameters + 1.0 {
                let pass = form.run(&[form.search(indexes); LANES], indexes);
                let criterion =
                    pass.loss[0] + 2.0 * parameters * count / (count - parameters - 1.0);
                *fit = criterion.is_finite().then_some((criterion, form, pass, indexes));
            }
        }
    }
    // Akaike's weights, from his criterion as corrected for few values.
    let best = fits.iter().flatten().fold(f64::INFINITY, |best, fit| best.min(fit.0));
    let share = |criterion: f64| exp((best - criterion) / 2.0);
    let total: f64 = fits.iter().flatten().map(|fit| share(fit.0)).sum();
    for (criterion, form, pass, indexes) in fits.iter().flatten().filter(|fit| share(fit.0) > 1e-6)
    {
        form.forecast(pass, indexes, share(*criterion) / total, into);
    }
    Ok(())
}
