//! The standard Theta model: exponential smoothing with half the series' slope as its drift.

use core::array::from_fn;

use super::filter::{LANES, Lanes, least};
use super::history::{Mixture, copy, seen};
use super::numbers::{line, mean};
use super::season::{Centre, Kind, Pattern};
use crate::__v1::{Arena, Full, Limit, Work};

/// The first errors say more of the start than of the smoothing, and are not counted.
const SKIPPED: usize = 3;
const SMOOTHINGS: [f64; 2] = [0.1, 0.99];
const ROUNDS: usize = 6;

/// The pattern, if the autocorrelation a season apart passes a test at 90%.
fn pattern<'a>(
    work: Work<'a>,
    values: &[f64],
    season: usize,
    centre: Centre,
) -> Result<Pattern<'a>, Limit> {
    if season < 2 || values.len() / 2 < season {
        return Ok(Pattern::NONE);
    }
    // The test takes a pass for each place, so a long series is tested on its end.
    let recent = &values[values.len().saturating_sub(season.saturating_mul(4).max(4000))..];
    work.spend(recent.len(), season + 8)?;
    let centred = copy(work.0, recent)?;
    let usual = mean(centred.iter().copied());

    centred.iter_mut().for_each(|value| *value = if value.is_nan() { 0.0 } else { *value - usual });
    let covariance =
        |lag: usize| centred.iter().zip(&centred[lag..]).map(|(a, b)| a * b).sum::<f64>();
    let (own, share) = (covariance(0), seen(recent) as f64 / recent.len() as f64);
    let squared = |lag| {
        let correlation = covariance(lag) / own / share;
        correlation * correlation
    };
    let chance = (1.0 + 2.0 * (1..season).map(squared).sum::<f64>()) / recent.len() as f64;
    const Z: f64 = 1.644_853_626_951_472_2;
    if squared(season) > Z * Z * chance {
        Ok(best_kind(work.0, values, season, centre)?)
    } else {
        Ok(Pattern::NONE)
    }
}

fn best_kind<'a>(
    arena: &'a Arena,
    values: &[f64],
    season: usize,
    centre: Centre,
) -> Result<Pattern<'a>, Full> {
    if !values.iter().any(|&value| value <= 0.0) {
        let pattern = Pattern::of(arena, values, season, Kind::Multiplicative, centre)?;
        if pattern.is_sound() {
            return Ok(pattern);
        }
    }
    Pattern::of(arena, values, season, Kind::Additive, centre)
}

/// For each smoothing: the least sum of squared errors that any start gives, and the next forecast.
fn smooth(values: &[f64], drift: f64, smoothing: &Lanes) -> [Lanes; 2] {
    // The errors are linear in the start, whose weight fades.
    let (mut next, mut weight) = ([values[0]; LANES], [1.0; LANES]);
    let [mut squares, mut products, mut weights] = [[0.0; LANES]; 3];
    for &value in values {
        if value.is_nan() {
            next = next.map(|it| it + drift);
            continue;
        }
        for lane in 0..LANES {
            let error = value - next[lane];
            squares[lane] += error * error;
            products[lane] += error * weight[lane];
            weights[lane] += weight[lane] * weight[lane];
            next[lane] += smoothing[lane] * error + drift;
            // It stops short of the subnormal numbers, which are slow.
            weight[lane] = (weight[lane] * (1.0 - smoothing[lane])).max(1e-100);
        }
    }
    let start: Lanes = from_fn(|lane| products[lane] / weights[lane]);
    [
        from_fn(|lane| squares[lane] - start[lane] * products[lane]),
        from_fn(|lane| next[lane] + start[lane] * weight[lane]),
    ]
}

/// Adds its forecast of a series that has no gap at either end.
pub fn theta(
    work: Work<'_>,
    values: &[f64],
    season: usize,
    centre: Centre,
    into: &mut Mixture<'_>,
) -> Result<(), Limit> {
    work.spend(values.len(), 128)?;
    let pattern = pattern(work, values, season, centre)?;
    let adjusted = pattern.adjusted(work.0, values)?;
    let drift = line(adjusted).1 / 2.0;
    let skipped = if seen(values) > 2 * SKIPPED { SKIPPED } else { 0 };
    let counted = &adjusted[skipped..];
    let counted = &counted[counted.iter().take_while(|value| value.is_nan()).count()..];
    let ([mut low, mut high], mut best) = (SMOOTHINGS, [0.0; 3]);
    for _ in 0..ROUNDS {
        let step = (high - low) / (LANES - 1) as f64;
        let smoothing = from_fn(|lane| low + step * lane as f64);
        let [squares, next] = smooth(counted, drift, &smoothing);
        let lane = least(&squares);
        best = [smoothing[lane], squares[lane], next[lane]];
        (low, high) = ((best[0] - step).max(SMOOTHINGS[0]), (best[0] + step).min(SMOOTHINGS[1]));
    }
    let ([smoothing, squares, next], count) = (best, seen(counted) as f64);
    let variance = squares.max(0.0) / (count - 2.0).max(1.0);
    into.add(1.0, |step| {
        let (ahead, index) = (step as f64, pattern.at(values.len() + step));
        // The drift is an estimate too.
        let growth = 1.0 + smoothing * smoothing * ahead * (1.0 + ahead / count);
        let scale = if pattern.kind == Kind::Multiplicative { index } else { 1.0 };
        (pattern.kind.join(next + drift * ahead, index), variance * growth * scale * scale)
    });
    Ok(())
}
