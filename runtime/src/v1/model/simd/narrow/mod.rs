//! The vector operations in 16 bytes at a time: NEON, and WebAssembly's SIMD.

#[cfg_attr(target_arch = "aarch64", path = "neon.rs")]
#[cfg_attr(target_arch = "wasm32", path = "wasm.rs")]
mod ops;

use core::array::from_fn;

pub(super) use self::ops::NAME;
use self::ops::{V, and, load, or, splat, store};
use super::super::bins::Pivots;
use super::super::data::Line;
use super::super::levels::{Splits, Table};
use super::lanes::{self, Lanes};
use super::{Isa, Real, Work};

#[derive(Clone, Copy)]
struct Narrow;

#[cfg_attr(target_arch = "wasm32", target_feature(enable = "simd128"))]
#[inline(never)]
pub(super) fn enter(work: impl Work) {
    work.run(Narrow);
}

#[inline(always)]
fn repeated(word: u64) -> V {
    load(&(u128::from(word) << 64 | u128::from(word)).to_le_bytes())
}

#[inline(always)]
fn halves(vector: V) -> [u64; 2] {
    let bytes = store(vector);
    from_fn(|at| u64::from_le_bytes(bytes.as_chunks().0[at]))
}

/// `op` on each pair of a line's vectors.
macro_rules! each {
    ($a:ident, $b:ident => $op:expr) => {
        [$op($a[0], $b[0]), $op($a[1], $b[1]), $op($a[2], $b[2]), $op($a[3], $b[3])]
    };
}

impl Isa for Narrow {
    type Bits = [V; 4];

    const COMPARED_BINS: usize = 8;
    const SUMS: usize = ops::REGISTERS / 8;

    #[inline(always)]
    fn load(self, line: &Line) -> Self::Bits {
        let parts = line.as_chunks().0;
        [load(&parts[0]), load(&parts[1]), load(&parts[2]), load(&parts[3])]
    }

    #[inline(always)]
    fn store(self, bits: Self::Bits) -> Line {
        let mut line = [0; _];
        for (part, bits) in bits.into_iter().enumerate() {
            self.set_part(&mut line, part, bits);
        }
        line
    }

    #[inline(always)]
    fn and(self, a: Self::Bits, b: Self::Bits) -> Self::Bits {
        each!(a, b => and)
    }

    #[inline(always)]
    fn or(self, a: Self::Bits, b: Self::Bits) -> Self::Bits {
        each!(a, b => or)
    }

    #[inline(always)]
    fn xor(self, a: Self::Bits, b: Self::Bits) -> Self::Bits {
        each!(a, b => ops::xor)
    }

    #[inline(always)]
    fn add_product<T: Real>(self, mut sums: Self::Bits, weights: Self::Bits, x: T) -> Self::Bits {
        for (sums, weights) in sums.iter_mut().zip(weights) {
            *sums = match size_of::<T>() {
                4 => ops::add_product_f32(*sums, weights, x.widen() as f32),
                _ => ops::add_product_f64(*sums, weights, x.widen()),
            };
        }
        sums
    }

    #[inline(always)]
    fn count_below(self, pivots: &Pivots, x: f64) -> usize {
        // A comparison gives all ones, which is -1 in each byte.
        let mut counts = splat(0);
        for pair in pivots.as_chunks().0 {
            counts = ops::subtract(counts, ops::below_f64(load(pair), x));
        }
        let [low, high] = halves(counts);
        usize::from(low.wrapping_add(high) as u8)
    }

    #[inline(always)]
    fn above(self, values: &[f32; 64], limit: f32) -> u64 {
        let mut all = 0;
        for values in values.as_chunks::<32>().0.iter().rev() {
            // Each lane gathers every fourth bit.
            let mut bits = splat(0);
            for four in values.as_chunks().0.iter().rev() {
                bits = or(
                    ops::shift_words::<4>(bits),
                    and(ops::above_f32(four, limit), repeated(1 << 32 | 1)),
                );
            }
            let [low, high] = halves(bits);
            all = all << 32 | (low | low >> 31 | high << 2 | high >> 29) & 0xffff_ffff;
        }
        all
    }

    #[inline(always)]
    fn at_least(self, values: &[[u8; 8]; 64], limit: f64) -> u64 {
        // Each lane gathers every other bit.
        let mut bits = splat(0);
        for pair in values.as_flattened().as_chunks().0.iter().rev() {
            bits = or(
                ops::shift_words::<2>(bits),
                and(ops::at_least_f64(load(pair), limit), repeated(1)),
            );
        }
        let [even, odd] = halves(bits);
        even | odd << 1
    }

    #[inline(always)]
    fn descend<const LEAVES: usize>(self, nodes: &[Splits], table: &Table, used: usize) -> Line {
        lanes::descend::<_, LEAVES>(self, nodes, table, used)
    }

    #[inline(always)]
    fn turn(self, node: &Splits, table: &Table, used: usize) -> Line {
        lanes::turn(self, node, table, used)
    }

    #[inline(always)]
    fn spread(self, planes: &[Line], word: usize) -> Line {
        let (bit, mut parts) =
            (repeated(u64::from_le_bytes([1, 2, 4, 8, 16, 32, 64, 128])), [splat(0); 4]);
        for plane in planes.iter().rev() {
            let bits = repeated(u64::from_le_bytes(plane.as_chunks().0[word]));
            for (part, bytes) in parts.iter_mut().enumerate() {
                let own = ops::look_up(bits, load(&from_fn(|at| (2 * part + at / 8) as u8)));
                *bytes = ops::subtract(ops::add(*bytes, *bytes), ops::equals(and(own, bit), bit));
            }
        }
        Isa::store(self, parts)
    }
}

impl Lanes for Narrow {
    type Bytes = V;
    type Flags = V;

    #[inline(always)]
    fn part(self, line: &Line, part: usize) -> V {
        load(&line.as_chunks().0[part])
    }

    #[inline(always)]
    fn set_part(self, line: &mut Line, part: usize, bytes: V) {
        line.as_chunks_mut().0[part] = store(bytes);
    }

    #[inline(always)]
    fn equals(self, bytes: V, byte: u8) -> V {
        ops::equals(bytes, splat(byte))
    }

    #[inline(always)]
    fn at_most(self, a: V, b: V) -> V {
        ops::at_most(a, b)
    }

    #[inline(always)]
    fn select(self, flags: V, yes: V, no: V) -> V {
        ops::select(flags, yes, no)
    }

    #[inline(always)]
    fn child(self, at: V, is_left: V) -> V {
        ops::add(ops::add(at, at), ops::add(is_left, splat(1)))
    }

    #[inline(always)]
    fn entries(self, table: &Table, used: usize, mut at: V) -> V {
        let mut found = splat(0);
        for page in table.as_chunks::<{ ops::PAGE }>().0.iter().take(used.div_ceil(ops::PAGE)) {
            found = or(found, ops::look_up_page(page, at));
            at = ops::subtract(at, splat(ops::PAGE as u8));
        }
        found
    }
}
