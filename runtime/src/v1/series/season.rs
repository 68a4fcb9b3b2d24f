//! A season's pattern, by classical decomposition.

use super::history::{copy, interpolate};
use super::numbers::mean;
use crate::__v1::{Arena, Full};

/// How a pattern joins the level.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Additive,
    Multiplicative,
}

impl Kind {
    #[inline(always)]
    pub fn join(self, level: f64, index: f64) -> f64 {
        if self == Self::Additive { level + index } else { level * index }
    }

    #[inline(always)]
    pub fn remove(self, value: f64, index: f64) -> f64 {
        if self == Self::Additive { value - index } else { value / index }
    }
}

/// Averages the values of one place, which come oldest first. It may reorder them.
pub type Centre = fn(&mut [f64]) -> f64;

/// An index for each place in the season, from that of the series' first value.
#[derive(Clone, Copy)]
pub struct Pattern<'a> {
    pub kind: Kind,
    pub indexes: &'a [f64],
}

impl<'a> Pattern<'a> {
    pub const NONE: Self = Self { kind: Kind::Additive, indexes: &[0.0] };

    /// The values span two seasons or more.
    pub fn of(
        arena: &'a Arena,
        values: &[f64],
        season: usize,
        kind: Kind,
        centre: Centre,
    ) -> Result<Self, Full> {
        let (filled, rests) = (copy(arena, values)?, arena.filled(values.len(), f64::NAN)?);
        let (indexes, place) = (
            arena.filled(season, kind.remove(1.0, 1.0))?,
            arena.filled(values.len().div_ceil(season), 0.0)?,
        );
        // A gap is filled with the season in mind, which takes a few turns to learn.
        for _ in 0..if values.iter().any(|value| value.is_nan()) { 3 } else { 1 } {
            let places = || indexes.iter().cycle();
            filled
                .iter_mut()
                .zip(values)
                .zip(places())
                .for_each(|((to, &value), &index)| *to = kind.remove(value, index));
            interpolate(filled);
            filled
                .iter_mut()
                .zip(places())
                .for_each(|(value, &index)| *value = kind.join(*value, index));
            remove_trend(filled, season, kind, rests);
            for (first, index) in indexes.iter_mut().enumerate() {
                let own = rests[first..].iter().zip(&values[first..]).step_by(season);
                let own = own.filter(|(rest, value)| !rest.is_nan() && !value.is_nan());
                let count = place.iter_mut().zip(own).map(|(to, (&rest, _))| *to = rest).count();
                *index = if count > 0 { centre(&mut place[..count]) } else { f64::NAN };
            }
            if indexes.iter().all(|index| index.is_nan()) {
                indexes.fill(kind.remove(1.0, 1.0));
            }
            interpolate(indexes);
            let usual = mean(indexes.iter().copied());
            indexes.iter_mut().for_each(|index| *index = kind.remove(*index, usual));
        }
        Ok(Self { kind, indexes })
    }

    pub fn at(&self, position: usize) -> f64 {
        self.indexes[position % self.indexes.len()]
    }

    /// Whether no index is so near zero that dividing by it would be unsafe.
    pub fn is_sound(&self) -> bool {
        self.kind == Kind::Additive || self.indexes.iter().all(|&index| index >= 0.01)
    }

    /// The values without it.
    pub fn adjusted<'r>(&self, arena: &'r Arena, values: &[f64]) -> Result<&'r [f64], Full> {
        let adjusted = copy(arena, values)?;
        adjusted
            .iter_mut()
            .zip(self.indexes.iter().cycle())
            .for_each(|(value, &index)| *value = self.kind.remove(*value, index));
        Ok(adjusted)
    }
}

pub fn average(values: &mut [f64]) -> f64 {
    mean(values.iter().copied())
}

pub fn median(values: &mut [f64]) -> f64 {
    values.sort_unstable_by(f64::total_cmp);
    (values[(values.len() - 1) / 2] + values[values.len() / 2]) / 2.0
}

/// Takes from each value the mean of the season around it. Those near the ends have none.
fn remove_trend(values: &[f64], season: usize, kind: Kind, rests: &mut [f64]) {
    let half = season / 2;
    let mut sum: f64 = values.iter().take(2 * half).sum();
    for (rest, around) in rests[half..].iter_mut().zip(values.windows(2 * half + 1)) {
        let (first, last) = (around[0], around[2 * half]);
        sum += last;
        let ends = if season.is_multiple_of(2) { (first + last) / 2.0 } else { 0.0 };
        *rest = kind.remove(around[half], (sum - ends) / season as f64);
        sum -= first;
    }
}

/// A mean in which each value counts for a fifth less than the next.
pub fn lately(values: &mut [f64]) -> f64 {
    let (sum, weight) = values
        .iter()
        .fold((0.0, 0.0), |(sum, weight), value| (0.8 * sum + value, 0.8 * weight + 1.0));
    sum / weight
}
