//! The vector operations in plain Rust, for the compiler to vectorise as the target allows.

use core::array::from_fn;

use super::super::bins::{FAN, Pivots};
use super::super::data::{LINE, Line};
use super::{Isa, ROWS, Real, RowBytes, Work};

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
    fn spread(self, planes: &[Line], word: usize) -> Line {
        self.store(from_fn(|at| {
            let bits = planes.iter().rev().map(|plane| SPREAD[usize::from(plane[word * 8 + at])]);
            bits.fold(0, |bytes, bit| bytes << 1 | bit)
        }))
    }
}

#[inline(always)]
pub(super) fn add_leaves<T: Real, const LEAVES: usize>(
    picks: &[RowBytes],
    leaves: &[u8],
    sums: &mut [T],
) {
    // Several trees at once, so that a sum is loaded and stored less often.
    let (fours, rest) = picks.as_chunks::<4>();
    let tree = LEAVES * size_of::<T>();
    for (at, picks) in fours.iter().enumerate() {
        add_trees::<T, LEAVES, 4>(picks, &leaves[at * 4 * tree..], sums);
    }
    for (at, picks) in rest.as_chunks().0.iter().enumerate() {
        add_trees::<T, LEAVES, 1>(picks, &leaves[(fours.len() * 4 + at) * tree..], sums);
    }
}

#[inline(always)]
fn add_trees<T: Real, const LEAVES: usize, const TREES: usize>(
    picks: &[RowBytes; TREES],
    leaves: &[u8],
    sums: &mut [T],
) {
    let leaves = &leaves[..TREES * LEAVES * size_of::<T>()];
    for (row, sum) in (0..ROWS).zip(sums) {
        for (tree, picks) in picks.iter().enumerate() {
            *sum = *sum + T::read(leaves, tree * LEAVES + usize::from(picks[row]) % LEAVES);
        }
    }
}
