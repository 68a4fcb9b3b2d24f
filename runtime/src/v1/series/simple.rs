//! The models that fit nothing: the seasonal naive one, and TSB.

use super::history::Mixture;
use super::numbers::mean;
use crate::__v1::{Arena, Full};

/// Each place in the season repeats its last value. One that has had none takes the series' last.
pub fn seasonal_naive(
    arena: &Arena,
    values: &[f64],
    season: usize,
    into: &mut Mixture<'_>,
) -> Result<(), Full> {
    let (count, season) = (values.len(), if season <= values.len() { season } else { 1 });
    // Each place's last value and position, and the squares of the changes for each season between.
    let (lasts, mut squares, mut changes) = (arena.filled(season, None)?, 0.0, 0.0);
    for (at, &value) in values.iter().enumerate().filter(|(_, value)| !value.is_nan()) {
        if let Some((last, position)) = lasts[at % season].replace((value, at)) {
            squares += (value - last) * (value - last) / ((at - position) / season) as f64;
            changes += 1.0;
        }
    }
    let centre = mean(values.iter().copied());
    let spread = || 2.0 * mean(values.iter().map(|value| (value - centre) * (value - centre)));
    let variance = if changes > 0.0 { squares / changes } else { spread() };
    into.add(1.0, |step| {
        let (value, position) =
            lasts[(count + step) % season].unwrap_or((values[count - 1], count - 1));
        (value, variance * (count + step - position).div_ceil(season) as f64)
    });
    Ok(())
}

/// How quickly TSB follows the chance of a demand, and its size.
const SMOOTHING: f64 = 0.1;

/// Teunter, Syntetos and Babai's: the chance of a demand times its size, each smoothed.
pub fn tsb(values: &[f64], into: &mut Mixture<'_>) {
    let follow = |known: Option<f64>, value: f64| {
        Some(known.map_or(value, |it| it + SMOOTHING * (value - it)))
    };
    let (mut chance, mut size, mut squares, mut count) = (None, None, 0.0, 0.0);
    let expected =
        |chance: Option<f64>, size: Option<f64>| chance.unwrap_or(0.0) * size.unwrap_or(0.0);
    for &value in values.iter().filter(|value| !value.is_nan()) {
        if chance.is_some() {
            let error = value - expected(chance, size);
            (squares, count) = (squares + error * error, count + 1.0);
        }
        chance = follow(chance, f64::from(value != 0.0));
        size = if value == 0.0 { size } else { follow(size, value) };
    }
    into.add(1.0, |_| (expected(chance, size), squares / f64::max(count, 1.0)));
}
