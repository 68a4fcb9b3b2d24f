//! The vector operations in plain Rust, for the compiler to vectorise as the target allows.

use core::array::from_fn;

use super::super::bins::{FAN, Pivots};
use super::super::data::{LINE, Line};
use super::super::levels::{Splits, Table};
use super::{Isa, Real, Work};

#[derive(Clone, Copy)]
struct Portable;

#[inline(never)]
pub(super) fn enter(work: impl Work) {
    work.run(Portable);
}

/// For each byte, its bits as eight bytes.
static SPREAD: [u64; 256] = {
    let mut table = [0; 256];
    let mut byte = 1;
    while byte < 256 {
        table[byte] = table[byte >> 1] << 8 | byte as u64 & 1;
        byte += 1;
    }
    table
};

impl Isa for Portable {
    type Bits = [u64; 8];

    const COMPARED_BINS: usize = 5;
    const SUMS: usize = 1;

    #[inline(always)]
    fn load(self, line: &Line) -> Self::Bits {
        from_fn(|at| u64::from_le_bytes(line.as_chunks().0[at]))
    }

    #[inline(always)]
    fn store(self, bits: Self::Bits) -> Line {
        let mut line = [0; LINE];
        line.copy_from_slice(bits.map(u64::to_le_bytes).as_flattened());
        line
    }

    #[inline(always)]
    fn and(self, a: Self::Bits, b: Self::Bits) -> Self::Bits {
        from_fn(|at| a[at] & b[at])
    }

    #[inline(always)]
    fn or(self, a: Self::Bits, b: Self::Bits) -> Self::Bits {
        from_fn(|at| a[at] | b[at])
    }

    #[inline(always)]
    fn xor(self, a: Self::Bits, b: Self::Bits) -> Self::Bits {
        from_fn(|at| a[at] ^ b[at])
    }

    #[inline(always)]
    fn add_product<T: Real>(self, sums: Self::Bits, weights: Self::Bits, x: T) -> Self::Bits {
        let (mut sums, weights) = (self.store(sums), self.store(weights));
        for lane in 0..LINE / size_of::<T>() {
            let sum = (T::read(&sums, lane) + T::read(&weights, lane) * x).widen();
            match size_of::<T>() {
                4 => sums.as_chunks_mut().0[lane] = (sum as f32).to_le_bytes(),
                _ => sums.as_chunks_mut().0[lane] = sum.to_le_bytes(),
            }
        }
        self.load(&sums)
    }

    #[inline(always)]
    fn count_below(self, pivots: &Pivots, x: f64) -> usize {
        let mut count = 0;
        for step in [FAN / 2, FAN / 4, FAN / 8, FAN / 16] {
            count += step * usize::from(f64::read(pivots, count + step - 1) < x);
        }
        count
    }

    #[inline(always)]
    fn above(self, values: &[f32; 64], limit: f32) -> u64 {
        // Nearly always all of them are, which is quicker to see.
        if values.iter().fold(true, |all, &value| all & (value > limit)) {
            return u64::MAX;
        }
        values.iter().rev().fold(0, |bits, &value| bits << 1 | u64::from(value > limit))
    }

    #[inline(always)]
    fn at_least(self, values: &[[u8; 8]; 64], limit: f64) -> u64 {
        values
            .iter()
            .rev()
            .fold(0, |bits, &x| bits << 1 | u64::from(f64::from_le_bytes(x) >= limit))
    }

    #[inline(always)]
    fn descend<const LEAVES: usize>(self, nodes: &[Splits], table: &Table, _: usize) -> Line {
        let mut picks = [0_u8; LINE];
        for level in 0..LEAVES.trailing_zeros().min(8) {
            let nodes = &nodes[(1 << level) - 1..][..1 << level];
            // Only the loads are left to be done one by one.
            let [mut bins, mut limits] = [[0; LINE]; 2];
            for tree in 0..LINE {
                let [entry, most] = &nodes[usize::from(picks[tree]) % nodes.len()];
                (bins[tree], limits[tree]) = (table[usize::from(entry[tree])], most[tree]);
            }
            for tree in 0..LINE {
                picks[tree] = 2 * picks[tree] + u8::from(bins[tree] > limits[tree]);
            }
        }
        picks
    }

    #[inline(always)]
    fn spread(self, planes: &[Line], word: usize) -> Line {
        self.store(from_fn(|at| {
            let bits = planes.iter().rev().map(|plane| SPREAD[usize::from(plane[word * 8 + at])]);
            bits.fold(0, |bytes, bit| bytes << 1 | bit)
        }))
    }
}
