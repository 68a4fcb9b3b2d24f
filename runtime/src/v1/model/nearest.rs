//! Finds the few rows of a table that can be among the nearest to a request.
//!
//! It measures in `f32`, and keeps every row that is within the worst rounding error of the k-th.
//! The query then sorts those by its own expression, so the answer does not depend on this measure.

use super::Real;
use super::check::{Checked, ensure, product};
use super::data::{LINE, Sections};
use super::simd::{Isa, Level, Work};
use crate::__v1::{Arena, Buffer, Full, List};

/// The rows that are measured together.
pub const BLOCK: usize = 64;

/// The greatest k. Each row that is met may move so many of the best so far.
pub const MOST_NEAREST: usize = 1024;

/// The sum of squared differences.
pub const SQUARES: usize = 0;
/// The sum of absolute differences.
pub const MAGNITUDES: usize = 1;
/// The sum of products.
pub const PRODUCTS: usize = 2;

/// The relative error of one rounding to `f32`.
const ROUNDING: f64 = f32::EPSILON as f64 / 2.0;

/// A table's points, under a `MEASURE` whose least values are the nearest.
pub struct Nearest<'a, const MEASURE: usize> {
    /// As `f64`s: k, the rows, the greatest magnitude of a request's coordinate, the least length
    /// of a request, the greatest length of a row, and an error that every measure may have.
    facts: &'a [u8],
    /// For each dimension, as `f64`s: what is subtracted from a coordinate, and what then scales it.
    axes: &'a [[u8; 16]],
    /// For each block and dimension, the rows' coordinates. A row of NaN is always kept.
    points: &'a [[u8; BLOCK * 4]],
}

impl<'a, const MEASURE: usize> Nearest<'a, MEASURE> {
    /// A view of bytes that the compiler wrote.
    pub const fn new(bytes: &'a [u8]) -> Self {
        let mut sections = Sections::new(bytes);
        Self { facts: sections.bytes(), axes: sections.records(), points: sections.records() }
    }

    /// The rows to sort, in order and from 1. For a request that cannot be measured, that is all.
    #[inline]
    pub fn score<'r>(&self, arena: &'r Arena, x: &[f64]) -> Result<List<'r, i64>, Full> {
        self.score_on(Level::chosen(), arena, x)
    }

    /// The same with a given instruction set.
    pub fn score_on<'r>(
        &self,
        level: Level,
        arena: &'r Arena,
        x: &[f64],
    ) -> Result<List<'r, i64>, Full> {
        let [k, rows, most, least, longest, floor] =
            core::array::from_fn(|at| f64::read(self.facts, at));
        let point = arena.filled(self.axes.len(), 0_f32)?;
        let (mut is_tame, mut size) = (x.len() == point.len(), 0.0);
        for ((point, axis), &x) in point.iter_mut().zip(self.axes).zip(x) {
            let moved = (x - f64::read(axis, 0)) * f64::read(axis, 1);
            is_tame &= x.abs() <= most;
            size += if MEASURE == MAGNITUDES { moved.abs() } else { moved * moved };
            *point = moved as f32;
        }
        let length = if MEASURE == MAGNITUDES { size } else { size.sqrt() };
        let mut found = arena.buffer();
        if !is_tame || length < least {
            found.reserve(rows as usize)?;
            (1..=rows as i64).for_each(|row| found.push(row));
            return found.finish().map(List::new);
        }
        // Each bound is twice what our roundings and SQL's, on both rows of a pair, can add up to.
        let relative = 8.0 * (point.len() + 8) as f64 * ROUNDING;
        let absolute =
            floor + length * if MEASURE == PRODUCTS { relative * longest } else { 8.0 * ROUNDING };
        let mut best = Best {
            measures: arena.filled(k as usize, f32::INFINITY)?,
            met: arena.buffer(),
            limit: f32::INFINITY,
            relative,
            absolute,
        };
        best.met.reserve(4 * k as usize + BLOCK)?;
        level.run(Scan { table: self, point, best: &mut best });
        found.reserve(k as usize)?;
        for &(measure, row) in best.met.finish()? {
            if (measure <= best.limit || measure.is_nan()) && row < rows as usize {
                found.push(row as i64 + 1);
            }
        }
        found.finish().map(List::new)
    }
}

/// Checks the bytes of a table under any measure.
pub(super) fn check(bytes: &[u8]) -> Checked {
    Sections::checked(bytes, 3)?;
    let Nearest { facts, axes, points } = Nearest::<SQUARES>::new(bytes);
    ensure(facts.len() == 6 * size_of::<f64>(), "the facts about the points are not there")?;
    ensure(!axes.is_empty(), "the points have no dimensions")?;
    let [k, rows] = [0, 1].map(|at| f64::read(facts, at));
    let is_count = |number: f64| number == (number as usize) as f64;
    let fits = points.len() == product([(rows as usize).div_ceil(BLOCK), axes.len()]);
    ensure(is_count(rows) && fits, "the points do not match the rows")?;
    ensure(is_count(k) && k <= MOST_NEAREST as f64, "too many nearest rows are asked for")
}

struct Best<'a> {
    /// The k least so far, in ascending order.
    measures: &'a mut [f32],
    /// Each row that was within the limit when it was met.
    met: Buffer<'a, (f32, usize)>,
    /// No row whose measure is above this can be among the nearest.
    limit: f32,
    relative: f64,
    absolute: f64,
}

impl Best<'_> {
    #[inline(always)]
    fn meet<const MEASURE: usize>(&mut self, measure: f32, row: usize) {
        if measure > self.limit {
            return;
        }
        self.met.push((measure, row));
        if measure.is_nan() {
            return;
        }
        // Each place takes the middle one of its old value, the one before, and the new.
        let mut before = f32::NEG_INFINITY;
        for place in &mut *self.measures {
            let entering = if before > measure { before } else { measure };
            before = *place;
            *place = if entering < before { entering } else { before };
        }
        let last = self.measures.last().map_or(f64::INFINITY, |&last| last.into());
        let stretched = |distance: f64| distance * (1.0 + self.relative) + self.absolute;
        let limit = match MEASURE {
            SQUARES => stretched(last.sqrt()).powi(2),
            MAGNITUDES => stretched(last),
            _ => last + self.absolute,
        };
        self.limit = limit as f32;
    }
}

struct Scan<'a, 'b, const MEASURE: usize> {
    table: &'a Nearest<'a, MEASURE>,
    point: &'a [f32],
    best: &'a mut Best<'b>,
}

impl<const MEASURE: usize> Work for Scan<'_, '_, MEASURE> {
    #[inline(always)]
    fn run(self, isa: impl Isa) {
        const { assert!(BLOCK == LINE) };
        for (block, points) in self.table.points.chunks_exact(self.point.len()).enumerate() {
            let mut measures = [0.0; BLOCK];
            for (coordinates, &x) in points.iter().zip(self.point) {
                for (lane, measure) in measures.iter_mut().enumerate() {
                    let other = f32::read(coordinates, lane);
                    *measure += match MEASURE {
                        SQUARES => (x - other) * (x - other),
                        MAGNITUDES => (x - other).abs(),
                        _ => x * other,
                    };
                }
            }
            let mut within = !isa.above(&measures, self.best.limit);
            while within != 0 {
                let lane = within.trailing_zeros() as usize;
                self.best.meet::<MEASURE>(measures[lane], block * BLOCK + lane);
                within &= within - 1;
            }
        }
    }
}
