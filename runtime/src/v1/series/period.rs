//! Finds the length of a series' season.
//!
//! For each length, a mean for each place is taken out of the series, and what is left is taken
//! to remember its last value. The length that leaves least wins, unless chance explains that.

use super::history::{copy, interpolate, normalise};
use super::numbers::{line, ln};
use crate::__v1::{Limit, Work};

/// A longer season must be given.
const LONGEST: usize = 400;
/// The latest values that are looked at.
const WINDOW: usize = 2000;

/// The length, which is 1 if there is no season. With `only`, no other is tried.
pub fn find(work: Work<'_>, values: &[f64], only: Option<usize>) -> Result<usize, Limit> {
    let window = only.map_or(WINDOW, |season| season.saturating_mul(5).max(WINDOW));
    let values = &values[values.len().saturating_sub(window)..];
    let (count, longest) = (values.len(), (values.len() / 2).min(only.unwrap_or(LONGEST)));
    let lengths = only.unwrap_or(2).max(2)..longest + 1;
    if lengths.is_empty() || count < 8 {
        return Ok(1);
    }
    work.spend(count, 4 * lengths.len() + 64)?;
    let levels = copy(work.0, values)?;
    normalise(levels);
    // A season that grows with the level is then of one size.
    let (least, most) =
        levels.iter().fold((f64::MAX, 0.0_f64), |(least, most), &it| (least.min(it), most.max(it)));
    if least > most / 50.0 {
        levels.iter_mut().filter(|level| !level.is_nan()).for_each(|level| *level = ln(*level));
    }
    interpolate(levels);
    let ((start, slope), changes) = (line(levels), work.0.filled(count - 1, 0.0)?);
    (0..).zip(&mut *levels).for_each(|(at, level)| *level -= start + slope * f64::from(at));
    changes
        .iter_mut()
        .zip(levels.windows(2))
        .for_each(|(change, pair)| *change = pair[1] - pair[0]);
    let (means, rests) = (work.0.filled(longest, 0.0)?, work.0.filled(count, 0.0)?);
    let mut noise = |season: usize| {
        let [a, b] =
            [&*levels, &*changes].map(|values| unexplained(values, &mut means[..season], rests));
        a.min(b)
    };
    let plain = noise(1);
    // A pattern that repeats exactly leaves only rounding, whose size means nothing.
    let floor = plain * 1e-9 + 1e-26;
    let (mut best, surprise) = ((1, 0.0), ln(lengths.len() as f64) + 2.0);
    for season in lengths {
        let (extra, left) = ((season - 1) as f64, (count - season - 2) as f64);
        // By chance, the gain is about a chi-square less its mean.
        let spread = 1.0 + extra / left;
        let chance = 2.0 * (extra * surprise * spread).sqrt() + surprise * spread;
        let score = left * ln((plain + floor) / (noise(season) + floor)) * spread - chance * spread;
        if score > best.1 {
            best = (season, score);
        }
    }
    // Over a drifting pattern or by luck, several seasons together can score a little above one.
    let (found, of_found) = (best.0, noise(best.0) + floor);
    let allowed = 1.0 + 4.0 * (found as f64).sqrt() / (count - found) as f64;
    let is_as_good = |&season: &usize| {
        found.is_multiple_of(season) && noise(season) + floor <= of_found * allowed
    };
    Ok((2..found).filter(|_| only.is_none()).find(is_as_good).unwrap_or(found))
}

/// The variance that is left by a mean for each place, and by the last of what those leave.
fn unexplained(values: &[f64], means: &mut [f64], rests: &mut [f64]) -> f64 {
    let (season, rests) = (means.len(), &mut rests[..values.len()]);
    means.fill(0.0);
    for cycle in values.chunks(season) {
        means.iter_mut().zip(cycle).for_each(|(sum, value)| *sum += value);
    }
    let (whole, more) = (values.len() / season, values.len() % season);
    let shares = [1.0 / whole as f64, 1.0 / (whole + 1) as f64];
    means.iter_mut().enumerate().for_each(|(place, sum)| *sum *= shares[usize::from(place < more)]);
    for (rests, cycle) in rests.chunks_mut(season).zip(values.chunks(season)) {
        rests
            .iter_mut()
            .zip(cycle)
            .zip(&*means)
            .for_each(|((rest, value), mean)| *rest = value - mean);
    }
    let (squares, products) = (dot(rests, rests), dot(rests, &rests[1..]));
    let left = if squares > 0.0 { squares - products * products / squares } else { 0.0 };
    left.max(0.0) / (values.len() - season - 1) as f64
}

/// In four sums, which do not wait for each other.
fn dot(a: &[f64], b: &[f64]) -> f64 {
    let ((a, a_rest), (b, b_rest)) = (a[..b.len()].as_chunks::<4>(), b.as_chunks::<4>());
    let sums = a
        .iter()
        .zip(b)
        .fold([0.0; 4], |sums, (a, b)| core::array::from_fn(|at| sums[at] + a[at] * b[at]));
    sums.iter().sum::<f64>() + a_rest.iter().zip(b_rest).map(|(a, b)| a * b).sum::<f64>()
}
