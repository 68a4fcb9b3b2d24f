//! Kernels that are given their model as a value: bytes that are a constant, or a slot of a pack.
//!
//! The bytes are runs of records, each run after its length in bytes. Nothing checks them
//! beforehand, so every index is checked where it is used. Damaged ones give NaN or wrong numbers,
//! within the limits of the arena.

mod contributions;
mod counters;
mod grams;
mod symmetric;
mod walk;

pub use contributions::{POINTS, contributions};
pub use counters::counters;
pub use grams::grams;
pub use symmetric::{SPARE_VALUES, Symmetric, SymmetricBatch};
pub use walk::walk;

use super::data::{U32, index};
use crate::__v1::{Arena, Limit, List};

type F64 = [u8; 8];
type Made<'a, T = f64> = Result<List<'a, T>, Limit>;

/// The runs that have not been taken. Those that are missing are empty.
struct Runs<'a>(&'a [u8]);

impl<'a> Runs<'a> {
    #[inline(always)]
    fn records<const N: usize>(&mut self) -> &'a [[u8; N]] {
        let split = self
            .0
            .split_first_chunk()
            .and_then(|(&length, rest)| rest.split_at_checked(index(length)));
        let (run, rest) = split.unwrap_or_default();
        self.0 = rest;
        run.as_chunks().0
    }

    /// A run of records of `N` numbers, each of `BYTES`.
    #[inline(always)]
    fn tuples<const BYTES: usize, const N: usize>(&mut self) -> &'a [[[u8; BYTES]; N]] {
        self.records().as_chunks().0
    }

    /// A run of one record of counts.
    #[inline(always)]
    fn counts<const N: usize>(&mut self) -> [usize; N] {
        self.tuples().first().map_or([0; N], |counts| counts.map(index))
    }

    #[inline(always)]
    fn tests(&mut self) -> Tests<'a> {
        Tests { tests: self.tuples(), cuts: self.records() }
    }
}

#[inline(always)]
fn part<T>(all: &[T], start: usize, count: usize) -> Option<&[T]> {
    all.get(start..)?.get(..count)
}

/// Before the cuts of a test that has more, as one of categories does, stands a bit for its answer
/// at each whole number below 256.
pub const FEW_CUTS: usize = 2;

/// Questions about one feature each, as the points where their answers change.
struct Tests<'a> {
    /// The feature; the answers for NaN and for the least number, as bits 0 and 1; and the cuts.
    tests: &'a [[U32; 4]],
    cuts: &'a [F64],
}

impl Tests<'_> {
    #[inline(always)]
    fn holds(&self, test: usize, x: &[f64]) -> Option<bool> {
        let [feature, answers, start, count] = self.tests.get(test)?.map(index);
        let x = *x.get(feature)?;
        let below = match part(self.cuts, start, count)? {
            &[cut] => usize::from(f64::from_le_bytes(cut) < x),
            _ if count > FEW_CUTS && f64::from(x as u8) == x => {
                let (code, bits) =
                    (usize::from(x as u8), part(self.cuts, start.wrapping_sub(4), 4)?);
                return Some(bits.as_flattened()[code / 8] >> (code % 8) & 1 == 1);
            }
            cuts => cuts.partition_point(|&cut| f64::from_le_bytes(cut) < x),
        };
        Some(crate::__v1::call::select(x.is_nan(), answers, answers >> 1 ^ below) & 1 == 1)
    }
}

/// So many numbers, as `fill` leaves zeros, or else NaN.
#[inline(always)]
fn numbers(arena: &Arena, count: usize, fill: impl FnOnce(&mut [f64]) -> Option<()>) -> Made<'_> {
    let numbers = arena.filled(count, 0.0)?;
    if fill(numbers).is_none() {
        numbers.fill(f64::NAN);
    }
    Ok(List::new(numbers))
}
