//! A series as the models take it, and what they give.

use super::numbers::split;
use crate::__v1::{Arena, Full, List};

/// The list's numbers, with NaN for NULL and for the infinities.
pub fn with_gaps<'a>(arena: &'a Arena, list: List<'_, f64>) -> Result<&'a mut [f64], Full> {
    let values = arena.filled(list.len(), f64::NAN)?;
    for (to, value) in values.iter_mut().zip(list.iter()) {
        *to = value.filter(|value| value.is_finite()).unwrap_or(f64::NAN);
    }
    Ok(values)
}

pub fn copy<'a>(arena: &'a Arena, values: &[f64]) -> Result<&'a mut [f64], Full> {
    let copy = arena.filled(values.len(), 0.0)?;
    copy.copy_from_slice(values);
    Ok(copy)
}

/// Brings the greatest magnitude near 1, so that no square overflows, and gives the divisor. That
/// is a power of two, so nothing is rounded.
pub fn normalise(values: &mut [f64]) -> f64 {
    let most = values.iter().fold(f64::MIN_POSITIVE, |most, value| most.max(value.abs()));
    let unit = most / split(most).0;
    values.iter_mut().for_each(|value| *value /= unit);
    unit
}

/// The values from the first that is no gap to the last, and how many gaps follow them.
pub fn trimmed(values: &[f64]) -> Option<(&[f64], usize)> {
    let first = values.iter().position(|value| !value.is_nan())?;
    let end = values.iter().rposition(|value| !value.is_nan())? + 1;
    Some((&values[first..end], values.len() - end))
}

/// Fills each gap from the line between its neighbours, or from its only one.
pub fn interpolate(values: &mut [f64]) {
    let mut before = None;
    for at in 0..values.len() {
        let value = values[at];
        if value.is_nan() {
            continue;
        }
        let (start, from) = before.map_or((0, value), |before: usize| (before + 1, values[before]));
        let step = (value - from) / (at - start + 1) as f64;
        (1..)
            .zip(&mut values[start..at])
            .for_each(|(steps, gap)| *gap = from + step * f64::from(steps));
        before = Some(at);
    }
    let last = before.map_or(0.0, |at| values[at]);
    values[before.map_or(0, |at| at + 1)..].fill(last);
}

/// How many values are no gap.
pub fn seen(values: &[f64]) -> usize {
    values.iter().filter(|value| !value.is_nan()).count()
}

/// For each step ahead, the weighted sums of several models' forecasts.
pub struct Mixture<'a> {
    /// Of the mean's distance from `origin`, of its square, and of the variance.
    sums: &'a mut [[f64; 3]],
    origin: f64,
    weight: f64,
}

impl<'a> Mixture<'a> {
    /// `origin` is near the forecasts, so that their spread is not lost in their squares.
    pub fn new(arena: &'a Arena, steps: usize, origin: f64) -> Result<Self, Full> {
        Ok(Self { sums: arena.filled(steps, [0.0; 3])?, origin, weight: 0.0 })
    }

    /// `next` gives the mean and the variance of each step in turn, from 0.
    pub fn add(&mut self, weight: f64, mut next: impl FnMut(usize) -> (f64, f64)) {
        self.weight += weight;
        for (step, sums) in self.sums.iter_mut().enumerate() {
            let (mean, variance) = next(step);
            let apart = mean - self.origin;
            *sums = [
                sums[0] + weight * apart,
                sums[1] + weight * apart * apart,
                sums[2] + weight * variance,
            ];
        }
    }

    pub fn is_empty(&self) -> bool {
        self.weight == 0.0
    }

    /// A step's mean and variance. Where the models disagree, that adds to the variance.
    pub fn get(&self, step: usize) -> (f64, f64) {
        let [apart, square, variance] = self.sums[step].map(|sum| sum / self.weight);
        (self.origin + apart, variance + (square - apart * apart).max(0.0))
    }
}
