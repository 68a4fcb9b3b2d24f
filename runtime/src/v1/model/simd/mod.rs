//! The few vector operations that the kernels are written in, and the choice among their
//! implementations.

#[cfg(any(target_arch = "x86_64", target_arch = "aarch64", target_arch = "wasm32"))]
mod lanes;
#[cfg(any(target_arch = "aarch64", target_arch = "wasm32"))]
mod narrow;
mod portable;
#[cfg(target_arch = "x86_64")]
mod x86;

use std::sync::LazyLock;

use super::Real;
use super::bins::{CutTree, Pivots};
use super::data::{LINE, Line, ROWS};
use super::layer::RUN;
use super::levels::{Splits, Table};
use super::tally::TEAM;

/// An instruction set that this processor has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Level(Kind);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Kind {
    #[cfg(target_arch = "x86_64")]
    Avx512(x86::Avx512),
    #[cfg(target_arch = "x86_64")]
    Avx2(x86::Avx2),
    #[cfg(any(target_arch = "aarch64", target_arch = "wasm32"))]
    Narrow,
    Portable,
}

impl Level {
    /// Each that this processor has, the fastest first.
    pub fn available() -> impl Iterator<Item = Self> {
        let kinds = [
            #[cfg(target_arch = "x86_64")]
            x86::Avx512::detect().map(Kind::Avx512),
            #[cfg(target_arch = "x86_64")]
            x86::Avx2::detect().map(Kind::Avx2),
            #[cfg(any(target_arch = "aarch64", target_arch = "wasm32"))]
            Some(Kind::Narrow),
            Some(Kind::Portable),
        ];
        kinds.into_iter().flatten().map(Self)
    }

    /// The one that the variable `SPECGEN_SIMD` names, or else the fastest.
    #[inline]
    pub fn chosen() -> Self {
        static CHOSEN: LazyLock<Level> = LazyLock::new(|| {
            let wanted = std::env::var_os("SPECGEN_SIMD").unwrap_or_default();
            let named = Level::available().find(|level| wanted == level.name());
            named.or_else(|| Level::available().next()).unwrap_or(Level(Kind::Portable))
        });
        *CHOSEN
    }

    /// `avx512`, `avx2`, `neon`, `simd128` or `portable`.
    pub fn name(self) -> &'static str {
        match self.0 {
            #[cfg(target_arch = "x86_64")]
            Kind::Avx512(_) => "avx512",
            #[cfg(target_arch = "x86_64")]
            Kind::Avx2(_) => "avx2",
            #[cfg(any(target_arch = "aarch64", target_arch = "wasm32"))]
            Kind::Narrow => narrow::NAME,
            Kind::Portable => "portable",
        }
    }

    #[inline]
    pub(super) fn run(self, work: impl Work) {
        match self.0 {
            #[cfg(target_arch = "x86_64")]
            Kind::Avx512(isa) => isa.enter(work),
            #[cfg(target_arch = "x86_64")]
            Kind::Avx2(isa) => isa.enter(work),
            #[cfg(any(target_arch = "aarch64", target_arch = "wasm32"))]
            Kind::Narrow => narrow::enter(work),
            Kind::Portable => portable::enter(work),
        }
    }
}

/// Code that is compiled once for each instruction set. Only what is inlined into `run` gets
/// that set's instructions, so it and its helpers are `#[inline(always)]`.
pub(super) trait Work {
    fn run(self, isa: impl Isa);
}

/// One byte for each row of a batch.
pub(super) type RowBytes = [u8; ROWS];

/// As many lines as one has numbers. `f64`s fill the first half.
pub(super) type Square<I> = [<I as Isa>::Bits; LINE / 4];

#[derive(Clone, Copy)]
pub(super) enum Operation {
    Add,
    Subtract,
    Divide,
    /// The first, but no less than the second. NaN stays.
    Raise,
}

pub(super) trait Isa: Copy {
    /// A line in registers.
    type Bits: Copy;

    /// Up to so many bins, comparing all rows with each beats a search for each row.
    const COMPARED_BINS: usize;

    /// Whether [`Isa::search`] beats both.
    const SEARCHES: bool = false;

    /// The lines of sums that the registers have room for.
    const SUMS: usize;

    fn load(self, line: &Line) -> Self::Bits;
    fn store(self, bits: Self::Bits) -> Line;
    fn and(self, a: Self::Bits, b: Self::Bits) -> Self::Bits;
    fn or(self, a: Self::Bits, b: Self::Bits) -> Self::Bits;
    fn xor(self, a: Self::Bits, b: Self::Bits) -> Self::Bits;

    /// `sums + weights * x`, for lines of `T`s. The product is rounded.
    fn add_product<T: Real>(self, sums: Self::Bits, weights: Self::Bits, x: T) -> Self::Bits;

    /// The operation on each pair of `T`s.
    #[inline(always)]
    fn combine<T: Real>(self, operation: Operation, a: Self::Bits, b: Self::Bits) -> Self::Bits {
        let (a, b, mut all) = (self.store(a), self.store(b), [T::ZERO; LINE / 4]);
        for (lane, to) in all[..LINE / size_of::<T>()].iter_mut().enumerate() {
            let (a, b) = (T::read(&a, lane), T::read(&b, lane));
            *to = match operation {
                Operation::Add => a + b,
                Operation::Subtract => a - b,
                Operation::Divide => a / b,
                Operation::Raise if a < b => b,
                Operation::Raise => a,
            };
        }
        self.load(&T::line(&all))
    }

    /// Whether no bit is set.
    #[inline(always)]
    fn is_zero(self, bits: Self::Bits) -> bool {
        self.store(bits).as_chunks().0.iter().fold(0, |any, &word| any | u64::from_le_bytes(word))
            == 0
    }

    /// Swaps the rows and the columns of a square of `T`s.
    #[inline(always)]
    fn transpose<T: Real>(self, square: &mut Square<Self>) {
        let (size, mut rows) = (size_of::<T>(), [[0; LINE]; LINE / 4]);
        rows.iter_mut()
            .zip(&square[..LINE / size])
            .for_each(|(row, &bits)| *row = self.store(bits));
        for (column, bits) in square[..LINE / size].iter_mut().enumerate() {
            let mut line = [0; LINE];
            for (to, row) in line.chunks_exact_mut(size).zip(&rows) {
                to.copy_from_slice(&row[column * size..][..size]);
            }
            *bits = self.load(&line);
        }
    }

    /// How many of the sorted pivots are less than `x`. The last is infinity.
    fn count_below(self, pivots: &Pivots, x: f64) -> usize;

    /// A bit for each value that is above the limit.
    fn above(self, values: &[f32; 64], limit: f32) -> u64;

    /// A bit for each `f64` that is no less than the limit.
    fn at_least(self, values: &[[u8; 8]; 64], limit: f64) -> u64;

    /// Takes up to [`ROWS`] `f64`s down a level of the tree for each line of `turns`, and sets there a
    /// bit for each value that is above its cut.
    #[inline(always)]
    fn search(self, _tree: &CutTree, _values: &[Line], _turns: &mut [Line]) {
        unreachable!("only if it SEARCHES")
    }

    /// A bit for each value that is not zero.
    #[inline(always)]
    fn nonzero<T: Real>(self, values: &[T; RUN]) -> u16 {
        values.iter().rev().fold(0, |bits, &x| bits << 1 | u16::from(x != T::ZERO))
    }

    /// The leaf that each of a line of complete trees reaches. They read `used` bytes of the table.
    fn descend<const LEAVES: usize>(self, nodes: &[Splits], table: &Table, used: usize) -> Line;

    /// For one node of a line of trees, 1 where it goes right, and else 0.
    #[inline(always)]
    fn turn(self, [entries, most]: &Splits, table: &Table, _used: usize) -> Line {
        core::array::from_fn(|tree| u8::from(table[usize::from(entries[tree])] > most[tree]))
    }

    /// The bytes of the 64 rows from `64 * word`, where plane `k` holds bit `k` of each row.
    fn spread(self, planes: &[Line], word: usize) -> Line;

    /// Adds to each row's sum the leaf that it picks in each tree, in order. A tree has `LEAVES`.
    #[inline(always)]
    fn add_leaves<T: Real, const LEAVES: usize>(
        self,
        picks: &[RowBytes; TEAM],
        leaves: &[u8],
        sums: &mut [T],
    ) {
        for (row, sum) in (0..ROWS).zip(sums) {
            for (tree, picks) in picks.iter().enumerate() {
                *sum = *sum + T::read(leaves, tree * LEAVES + usize::from(picks[row]) % LEAVES);
            }
        }
    }

    /// Where [`Isa::add_leaves`] keeps a row's sum.
    #[inline(always)]
    fn place<T>(self, row: usize) -> usize {
        row
    }
}
