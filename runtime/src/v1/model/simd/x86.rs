//! The vector operations in AVX2 and in AVX-512.
//!
//! A value of either type exists only once the processor is known to have its instructions.
#![allow(unsafe_code)]

use core::arch::x86_64::*;
use core::mem::transmute;

use super::super::bins::Pivots;
use super::super::data::{LINE, Line};
use super::{Isa, Real, RowBytes, Work, portable};

macro_rules! instruction_set {
    ($name:ident: $($feature:tt),+) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(super) struct $name(());

        impl $name {
            pub fn detect() -> Option<Self> {
                ($(is_x86_feature_detected!($feature))&&+).then_some(Self(()))
            }

            #[inline]
            pub fn enter(self, work: impl Work) {
                $(#[target_feature(enable = $feature)])+
                fn enabled(isa: $name, work: impl Work) {
                    work.run(isa);
                }
                // SAFETY: `self` shows that the features were detected.
                unsafe { enabled(self, work) }
            }
        }
    };
}

instruction_set!(Avx2: "avx2", "bmi1", "bmi2", "popcnt");
instruction_set!(Avx512: "avx512f", "avx512bw", "avx512dq", "avx512vl", "bmi1", "bmi2", "popcnt");

/// The methods that only move bits: `$and`, `$or` and `$xor` work on each of the `$parts`.
macro_rules! bitwise {
    ([$vector:ty; $parts:literal], $($method:ident: $intrinsic:ident [$($at:literal),+]),+) => {
        type Bits = [$vector; $parts];

        #[inline(always)]
        fn load(self, line: &Line) -> Self::Bits {
            // SAFETY: both types are 64 bytes, and any bytes are a value of either.
            unsafe { transmute::<Line, Self::Bits>(*line) }
        }

        #[inline(always)]
        fn store(self, bits: Self::Bits) -> Line {
            // SAFETY: as for `load`.
            unsafe { transmute::<Self::Bits, Line>(bits) }
        }

        $(#[inline(always)]
        fn $method(self, a: Self::Bits, b: Self::Bits) -> Self::Bits {
            // SAFETY: `self` shows that the processor has the instruction.
            unsafe { [$($intrinsic(a[$at], b[$at])),+] }
        })+
    };
}

impl Isa for Avx2 {
    bitwise!([__m256i; 2],
        and: _mm256_and_si256 [0, 1], or: _mm256_or_si256 [0, 1], xor: _mm256_xor_si256 [0, 1]);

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

/// The most lines of one tree's leaves for which permutes beat loads.
const PERMUTED: usize = 8;

impl Isa for Avx512 {
    bitwise!([__m512i; 1],
        and: _mm512_and_si512 [0], or: _mm512_or_si512 [0], xor: _mm512_xor_si512 [0]);

    #[inline(always)]
    fn count_below(self, pivots: &Pivots, x: f64) -> usize {
        // SAFETY: `self` shows that the processor has AVX-512, and any bytes are numbers.
        unsafe {
            let ([low, high], x) = (transmute::<Pivots, [__m512d; 2]>(*pivots), _mm512_set1_pd(x));
            let low = _mm512_cmp_pd_mask::<_CMP_LT_OQ>(low, x);
            let high = _mm512_cmp_pd_mask::<_CMP_LT_OQ>(high, x);
            u32::from(_mm512_kunpackb(high.into(), low.into())).count_ones() as usize
        }
    }

    #[inline(always)]
    fn above(self, values: &[f32; 64], limit: f32) -> u64 {
        let mut bits = 0;
        // SAFETY: `self` shows that the processor has AVX-512, and both types are 64 numbers.
        unsafe {
            for (at, values) in transmute::<[f32; 64], [__m512; 4]>(*values).into_iter().enumerate()
            {
                let above = _mm512_cmp_ps_mask::<_CMP_GT_OQ>(values, _mm512_set1_ps(limit));
                bits |= u64::from(above) << (16 * at);
            }
        }
        bits
    }

    #[inline(always)]
    fn spread(self, planes: &[Line], word: usize) -> Line {
        // SAFETY: `self` shows that the processor has AVX-512.
        unsafe {
            let mut bytes = _mm512_setzero_si512();
            for (bit, plane) in planes.iter().enumerate() {
                let rows = u64::from_le_bytes(plane.as_chunks().0[word]);
                bytes = _mm512_mask_add_epi8(bytes, rows, bytes, _mm512_set1_epi8(1 << bit));
            }
            self.store([bytes])
        }
    }

    #[inline(always)]
    fn add_leaves<T: Real, const LEAVES: usize>(
        self,
        picks: &[RowBytes],
        leaves: &[u8],
        sums: &mut [T],
    ) {
        let (tree, lanes) = (LEAVES * size_of::<T>(), LINE / size_of::<T>());
        if tree > PERMUTED * LINE {
            return portable::add_leaves::<T, LEAVES>(picks, leaves, sums);
        }
        for (picks, leaves) in picks.iter().zip(leaves.chunks_exact(tree)) {
            let mut table = [[0; LINE]; PERMUTED];
            table.as_flattened_mut()[..tree].copy_from_slice(leaves);
            for (picks, sums) in picks.chunks_exact(lanes).zip(sums.chunks_exact_mut(lanes)) {
                let found = self.look_up::<T>(&table, tree.div_ceil(2 * LINE), picks);
                for (lane, sum) in sums.iter_mut().enumerate() {
                    *sum = *sum + T::read(&found, lane);
                }
            }
        }
    }
}

impl Avx512 {
    /// A line of the numbers that `picks` selects from the first `pairs` pairs of lines.
    #[inline(always)]
    fn look_up<T>(self, table: &[Line; PERMUTED], pairs: usize, picks: &[u8]) -> Line {
        let mut narrow = [0; 16];
        narrow[..picks.len()].copy_from_slice(picks);
        // SAFETY: `self` shows that the processor has AVX-512, and any bytes are integers.
        unsafe {
            let narrow = transmute::<[u8; 16], __m128i>(narrow);
            let mut found = _mm512_setzero_si512();
            for (pair, [low, high]) in table.as_chunks().0[..pairs].iter().enumerate() {
                let ([low], [high]) = (self.load(low), self.load(high));
                found = if size_of::<T>() == 8 {
                    let at = _mm512_cvtepu8_epi64(narrow);
                    let is_here = _mm512_cmpge_epu64_mask(at, _mm512_set1_epi64(16 * pair as i64));
                    _mm512_mask_mov_epi64(found, is_here, _mm512_permutex2var_epi64(low, at, high))
                } else {
                    let at = _mm512_cvtepu8_epi32(narrow);
                    let is_here = _mm512_cmpge_epu32_mask(at, _mm512_set1_epi32(32 * pair as i32));
                    _mm512_mask_mov_epi32(found, is_here, _mm512_permutex2var_epi32(low, at, high))
                };
            }
            self.store([found])
        }
    }
}
