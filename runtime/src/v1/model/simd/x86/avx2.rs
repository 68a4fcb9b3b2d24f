//! The vector operations in AVX2.

use core::arch::x86_64::*;
use core::mem::transmute;

use super::super::lanes::{self, Lanes};
use super::super::{Isa, Operation, Real, Square};
use super::{Avx2, converted};
use crate::__v1::model::bins::Pivots;
use crate::__v1::model::data::{LINE, Line};
use crate::__v1::model::layer::RUN;
use crate::__v1::model::levels::{Splits, Table};

impl Isa for Avx2 {
    bitwise!([__m256i; 2],
        and: _mm256_and_si256 [0, 1], or: _mm256_or_si256 [0, 1], xor: _mm256_xor_si256 [0, 1]);

    combine!(__m256i,
        4 => __m256: _mm256_add_ps _mm256_sub_ps _mm256_div_ps _mm256_max_ps,
        8 => __m256d: _mm256_add_pd _mm256_sub_pd _mm256_div_pd _mm256_max_pd);

    const COMPARED_BINS: usize = 24;
    const SUMS: usize = 4;

    #[inline(always)]
    fn add_product<T: Real>(self, mut sums: Self::Bits, weights: Self::Bits, x: T) -> Self::Bits {
        for (sums, weights) in sums.iter_mut().zip(weights) {
            // SAFETY: `self` shows that the processor has AVX2.
            *sums = unsafe {
                if size_of::<T>() == 4 {
                    let x = _mm256_set1_ps(x.widen() as f32);
                    let products = _mm256_mul_ps(_mm256_castsi256_ps(weights), x);
                    _mm256_castps_si256(_mm256_add_ps(_mm256_castsi256_ps(*sums), products))
                } else {
                    let x = _mm256_set1_pd(x.widen());
                    let products = _mm256_mul_pd(_mm256_castsi256_pd(weights), x);
                    _mm256_castpd_si256(_mm256_add_pd(_mm256_castsi256_pd(*sums), products))
                }
            };
        }
        sums
    }

    /// Each quarter is a square of whole vectors, whose own quarters are turned by unpacking.
    #[inline(always)]
    fn transpose<T: Real>(self, square: &mut Square<Self>) {
        let (lines, side) = (*square, LINE / 2 / size_of::<T>());
        for (down, across) in [(0, 0), (0, 1), (1, 0), (1, 1)] {
            // SAFETY: `self` shows that the processor has AVX2.
            unsafe {
                let mut rows = [_mm256_setzero_si256(); 8];
                for at in 0..side / 2 {
                    let (a, b) = (
                        lines[down * side + at][across],
                        lines[down * side + side / 2 + at][across],
                    );
                    rows[at] = _mm256_permute2x128_si256::<0x20>(a, b);
                    rows[side / 2 + at] = _mm256_permute2x128_si256::<0x31>(a, b);
                }
                for (first, rows) in
                    (0..).step_by(side / 2).zip(rows[..side].chunks_exact(side / 2))
                {
                    let columns = &mut square[across * side + first..];
                    if let &[a, b, c, d] = rows {
                        let low = [_mm256_unpacklo_epi32(a, b), _mm256_unpacklo_epi32(c, d)];
                        let high = [_mm256_unpackhi_epi32(a, b), _mm256_unpackhi_epi32(c, d)];
                        for (at, [a, b]) in [(0, low), (2, high)] {
                            columns[at][down] = _mm256_unpacklo_epi64(a, b);
                            columns[at + 1][down] = _mm256_unpackhi_epi64(a, b);
                        }
                    } else {
                        columns[0][down] = _mm256_unpacklo_epi64(rows[0], rows[1]);
                        columns[1][down] = _mm256_unpackhi_epi64(rows[0], rows[1]);
                    }
                }
            }
        }
    }

    #[inline(always)]
    fn count_below(self, pivots: &Pivots, x: f64) -> usize {
        // SAFETY: `self` shows that the processor has AVX2, and any bytes are numbers.
        unsafe {
            let (pivots, x) = (transmute::<Pivots, [__m256d; 4]>(*pivots), _mm256_set1_pd(x));
            let mut below = [_mm256_setzero_si256(); 4];
            for at in 0..4 {
                below[at] = _mm256_castpd_si256(_mm256_cmp_pd::<_CMP_LT_OQ>(pivots[at], x));
            }
            let low = _mm256_packs_epi32(below[0], below[1]);
            let high = _mm256_packs_epi32(below[2], below[3]);
            _mm256_movemask_epi8(_mm256_packs_epi16(low, high)).count_ones() as usize / 2
        }
    }

    #[inline(always)]
    fn above(self, values: &[f32; 64], limit: f32) -> u64 {
        let mut bits = 0;
        // SAFETY: `self` shows that the processor has AVX2, and both types are 64 numbers.
        unsafe {
            for (at, values) in transmute::<[f32; 64], [__m256; 8]>(*values).into_iter().enumerate()
            {
                let above = _mm256_cmp_ps::<_CMP_GT_OQ>(values, _mm256_set1_ps(limit));
                bits |= (_mm256_movemask_ps(above) as u64) << (8 * at);
            }
        }
        bits
    }

    #[inline(always)]
    fn at_least(self, values: &[[u8; 8]; 64], limit: f64) -> u64 {
        let mut bits = 0;
        // SAFETY: `self` shows that the processor has AVX2, and any bytes are numbers.
        unsafe {
            for (at, &values) in values.as_chunks::<4>().0.iter().enumerate() {
                let values = transmute::<[[u8; 8]; 4], __m256d>(values);
                let holds = _mm256_cmp_pd::<_CMP_GE_OQ>(values, _mm256_set1_pd(limit));
                bits |= (_mm256_movemask_pd(holds) as u64) << (4 * at);
            }
        }
        bits
    }

    #[inline(always)]
    fn nonzero<T: Real>(self, values: &[T; RUN]) -> u16 {
        let mut bits = 0;
        // SAFETY: `self` shows that the processor has AVX2, and each type is 16 numbers.
        unsafe {
            if size_of::<T>() == 4 {
                for &part in transmute::<[f32; RUN], [__m256; 2]>(converted(values)).iter().rev() {
                    let holds = _mm256_cmp_ps::<_CMP_NEQ_UQ>(part, _mm256_setzero_ps());
                    bits = bits << 8 | _mm256_movemask_ps(holds);
                }
            } else {
                for &part in transmute::<[f64; RUN], [__m256d; 4]>(converted(values)).iter().rev() {
                    let holds = _mm256_cmp_pd::<_CMP_NEQ_UQ>(part, _mm256_setzero_pd());
                    bits = bits << 4 | _mm256_movemask_pd(holds);
                }
            }
        }
        bits as u16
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
        const EACH: i64 = 0x0101_0101_0101_0101;
        // SAFETY: `self` shows that the processor has AVX2.
        unsafe {
            let source = _mm256_set_epi64x(3 * EACH, 2 * EACH, EACH, 0);
            let bit = _mm256_set1_epi64x(i64::from_le_bytes([1, 2, 4, 8, 16, 32, 64, 128]));
            let mut halves = [_mm256_setzero_si256(); 2];
            for plane in planes.iter().rev() {
                for (half, bytes) in halves.iter_mut().enumerate() {
                    let bits = i32::from_le_bytes(plane.as_chunks().0[word * 2 + half]);
                    let bits = _mm256_shuffle_epi8(_mm256_set1_epi32(bits), source);
                    let is_set = _mm256_cmpeq_epi8(_mm256_and_si256(bits, bit), bit);
                    *bytes = _mm256_sub_epi8(_mm256_add_epi8(*bytes, *bytes), is_set);
                }
            }
            self.store(halves)
        }
    }
}

impl Lanes for Avx2 {
    type Bytes = __m256i;
    type Flags = __m256i;

    #[inline(always)]
    fn part(self, line: &Line, part: usize) -> __m256i {
        // SAFETY: both types are 32 bytes, and any bytes are a value of either.
        unsafe { transmute::<[u8; LINE / 2], __m256i>(line.as_chunks().0[part]) }
    }

    #[inline(always)]
    fn set_part(self, line: &mut Line, part: usize, bytes: __m256i) {
        // SAFETY: as for `part`.
        line.as_chunks_mut().0[part] = unsafe { transmute::<__m256i, [u8; LINE / 2]>(bytes) };
    }

    #[inline(always)]
    fn equals(self, bytes: __m256i, byte: u8) -> __m256i {
        // SAFETY: `self` shows that the processor has AVX2.
        unsafe { _mm256_cmpeq_epi8(bytes, _mm256_set1_epi8(byte as i8)) }
    }

    #[inline(always)]
    fn at_most(self, a: __m256i, b: __m256i) -> __m256i {
        // SAFETY: `self` shows that the processor has AVX2.
        unsafe { _mm256_cmpeq_epi8(_mm256_min_epu8(a, b), a) }
    }

    #[inline(always)]
    fn select(self, flags: __m256i, yes: __m256i, no: __m256i) -> __m256i {
        // SAFETY: `self` shows that the processor has AVX2.
        unsafe { _mm256_blendv_epi8(no, yes, flags) }
    }

    #[inline(always)]
    fn child(self, at: __m256i, is_left: __m256i) -> __m256i {
        // SAFETY: `self` shows that the processor has AVX2.
        unsafe {
            _mm256_add_epi8(
                _mm256_add_epi8(at, at),
                _mm256_andnot_si256(is_left, _mm256_set1_epi8(1)),
            )
        }
    }

    #[inline(always)]
    fn entries(self, table: &Table, used: usize, mut at: __m256i) -> __m256i {
        // SAFETY: `self` shows that the processor has AVX2, and any bytes are a vector.
        unsafe {
            let mut found = _mm256_setzero_si256();
            for &sixteen in table.as_chunks().0.iter().take(used.div_ceil(16)) {
                let entries = _mm256_broadcastsi128_si256(transmute::<[u8; 16], __m128i>(sixteen));
                // A position past these gets its top bit set, for which a shuffle gives zero.
                let here = _mm256_adds_epu8(at, _mm256_set1_epi8(0x70));
                found = _mm256_or_si256(found, _mm256_shuffle_epi8(entries, here));
                at = _mm256_sub_epi8(at, _mm256_set1_epi8(16));
            }
            found
        }
    }
}
