//! The vector operations in AVX-512.

use core::arch::x86_64::*;
use core::mem::transmute;

use super::super::lanes::{self, Lanes};
use super::super::{Isa, Operation, Real, RowBytes, Square, TEAM};
use super::{Avx512, converted};
use crate::__v1::model::bins::{CutTree, Pivots};
use crate::__v1::model::data::{Aligned, LINE, Line};
use crate::__v1::model::layer::RUN;
use crate::__v1::model::levels::{Splits, Table};

impl Isa for Avx512 {
    bitwise!([__m512i; 1],
        and: _mm512_and_si512 [0], or: _mm512_or_si512 [0], xor: _mm512_xor_si512 [0]);

    combine!(__m512i,
        4 => __m512: _mm512_add_ps _mm512_sub_ps _mm512_div_ps _mm512_max_ps,
        8 => __m512d: _mm512_add_pd _mm512_sub_pd _mm512_div_pd _mm512_max_pd);

    const COMPARED_BINS: usize = 4;
    const SEARCHES: bool = true;
    const SUMS: usize = 16;

    #[inline(always)]
    fn add_product<T: Real>(self, mut sums: Self::Bits, weights: Self::Bits, x: T) -> Self::Bits {
        for (sums, weights) in sums.iter_mut().zip(weights) {
            // SAFETY: `self` shows that the processor has AVX-512.
            *sums = unsafe {
                if size_of::<T>() == 4 {
                    let x = _mm512_set1_ps(x.widen() as f32);
                    let products = _mm512_mul_ps(_mm512_castsi512_ps(weights), x);
                    _mm512_castps_si512(_mm512_add_ps(_mm512_castsi512_ps(*sums), products))
                } else {
                    let x = _mm512_set1_pd(x.widen());
                    let products = _mm512_mul_pd(_mm512_castsi512_pd(weights), x);
                    _mm512_castpd_si512(_mm512_add_pd(_mm512_castsi512_pd(*sums), products))
                }
            };
        }
        sums
    }

    #[inline(always)]
    fn is_zero(self, [bits]: Self::Bits) -> bool {
        // SAFETY: `self` shows that the processor has AVX-512.
        unsafe { _mm512_test_epi32_mask(bits, bits) == 0 }
    }

    /// Each round interleaves the first half of the lines with the second.
    #[inline(always)]
    fn transpose<T: Real>(self, square: &mut Square<Self>) {
        let (lanes, words) = (LINE / size_of::<T>(), size_of::<T>() as i32 / 4);
        let word = |at: i32| at / (2 * words) * words + at % words + at / words % 2 * 16;
        // SAFETY: `self` shows that the processor has AVX-512, and both types are 16 integers.
        unsafe {
            let low = transmute::<[i32; 16], __m512i>(core::array::from_fn(|at| word(at as i32)));
            let high = _mm512_add_epi32(low, _mm512_set1_epi32(8));
            for _ in 0..lanes.ilog2() {
                let lines = *square;
                for at in 0..lanes / 2 {
                    let ([a], [b]) = (lines[at], lines[lanes / 2 + at]);
                    square[2 * at] = [_mm512_permutex2var_epi32(a, low, b)];
                    square[2 * at + 1] = [_mm512_permutex2var_epi32(a, high, b)];
                }
            }
        }
    }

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
    fn at_least(self, values: &[[u8; 8]; 64], limit: f64) -> u64 {
        let mut bits = [0; 8];
        // SAFETY: `self` shows that the processor has AVX-512, and any bytes are numbers.
        unsafe {
            for (bits, &values) in bits.iter_mut().zip(values.as_chunks::<8>().0) {
                let values = transmute::<[[u8; 8]; 8], __m512d>(values);
                *bits = _mm512_cmp_pd_mask::<_CMP_GE_OQ>(values, _mm512_set1_pd(limit));
            }
        }
        u64::from_le_bytes(bits)
    }

    /// All the values take each level together, since one value's steps wait for each other.
    #[inline(always)]
    fn search(self, tree: &CutTree, values: &[Line], turns: &mut [Line]) {
        let (groups, Aligned(nodes)) = (tree.as_chunks().0, &mut Aligned([[1; 8]; LINE]));
        for level in 0..turns.len() {
            let (earlier, own) = turns.split_at_mut(level);
            let level = (earlier, &mut own[0]);
            match level.0.len() {
                ..4 => self.step::<1>(groups, values, nodes, level),
                4 => self.step::<1>(&groups[1..], values, nodes, level),
                5 => self.step::<2>(&groups[2..], values, nodes, level),
                6 => self.step::<4>(&groups[4..], values, nodes, level),
                _ => self.step::<8>(&groups[8..], values, nodes, level),
            }
        }
    }

    #[inline(always)]
    fn nonzero<T: Real>(self, values: &[T; RUN]) -> u16 {
        // SAFETY: `self` shows that the processor has AVX-512, and each type is 16 numbers.
        unsafe {
            if size_of::<T>() == 4 {
                let values = transmute::<[f32; RUN], __m512>(converted(values));
                return _mm512_cmp_ps_mask::<_CMP_NEQ_UQ>(values, _mm512_setzero_ps());
            }
            let [low, high] = transmute::<[f64; RUN], [__m512d; 2]>(converted(values));
            let low = _mm512_cmp_pd_mask::<_CMP_NEQ_UQ>(low, _mm512_setzero_pd());
            u16::from_le_bytes([low, _mm512_cmp_pd_mask::<_CMP_NEQ_UQ>(high, _mm512_setzero_pd())])
        }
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

    /// Leaves are looked up 32 bits at a time, since a permute reaches twice as many of those.
    #[inline(always)]
    fn add_leaves<T: Real, const LEAVES: usize>(
        self,
        picks: &[RowBytes; TEAM],
        leaves: &[u8],
        sums: &mut [T],
    ) {
        let (halves, lanes) = (size_of::<T>() / 4, LINE / size_of::<T>());
        let Aligned(tables) = &mut Aligned([[[0; LEAVES]; 2]; TEAM]);
        let words = &leaves.as_chunks().0[..TEAM * LEAVES * halves];
        for (tree, tables) in tables.iter_mut().enumerate() {
            for leaf in 0..LEAVES {
                for half in 0..halves {
                    tables[half][leaf] =
                        u32::from_le_bytes(words[(tree * LEAVES + leaf) * halves + half]);
                }
            }
        }
        for (word, stored) in (0..LINE / 8).zip(sums.as_chunks_mut::<LINE>().0) {
            let mut sums = *stored;
            for (picks, [low, high]) in picks.iter().zip(&*tables) {
                let [mut picks] = self.load(&picks.as_chunks().0[word]);
                for byte in 0..4 {
                    let low = self.look_up(low, picks);
                    let found = if halves == 1 {
                        [low; 2]
                    } else {
                        self.join(low, self.look_up(high, picks))
                    };
                    for half in 0..halves {
                        let found = self.store([found[half]]);
                        for (lane, sum) in
                            sums[(4 * half + byte) * lanes..][..lanes].iter_mut().enumerate()
                        {
                            *sum = *sum + T::read(&found, lane);
                        }
                    }
                    // SAFETY: `self` shows that the processor has AVX-512.
                    picks = unsafe { _mm512_srli_epi32::<8>(picks) };
                }
            }
            *stored = sums;
        }
    }

    /// A vector holds the sums of the rows whose picks are the same byte of each lane.
    #[inline(always)]
    fn place<T>(self, row: usize) -> usize {
        let (size, within) = (size_of::<T>(), row % LINE);
        row - within + within % size * (LINE / size) + within / size
    }
}

impl Avx512 {
    /// One level of a search. A permute picks among 16 cuts by a value's last four turns, and its
    /// turns before those pick among such groups.
    #[inline(always)]
    fn step<const GROUPS: usize>(
        self,
        groups: &[[f64; 16]],
        values: &[Line],
        nodes: &mut [[i64; 8]; LINE],
        (earlier, turns): (&mut [Line], &mut Line),
    ) {
        let (groups, earlier) = (&groups[..GROUPS], &earlier[..GROUPS.ilog2() as usize]);
        for (at, &values) in (0..LINE).zip(values) {
            // SAFETY: `self` shows that the processor has AVX-512, and any bytes are numbers.
            unsafe {
                let (values, node) =
                    (transmute::<Line, __m512d>(values), transmute::<[i64; 8], __m512i>(nodes[at]));
                let mut cuts = [values; GROUPS];
                for (cuts, &group) in cuts.iter_mut().zip(groups) {
                    let [low, high] = transmute::<[f64; 16], [__m512d; 2]>(group);
                    *cuts = _mm512_permutex2var_pd(low, node, high);
                }
                for (level, turns) in earlier.iter().enumerate().rev() {
                    for pair in 0..1 << level {
                        cuts[pair] =
                            _mm512_mask_blend_pd(turns[at], cuts[2 * pair], cuts[2 * pair + 1]);
                    }
                }
                turns[at] = _mm512_cmp_pd_mask::<_CMP_LT_OQ>(cuts[0], values);
                let child =
                    _mm512_sub_epi64(_mm512_add_epi64(node, node), _mm512_movm_epi64(turns[at]));
                nodes[at] = transmute::<__m512i, [i64; 8]>(child);
            }
        }
    }

    /// For each lane of 32 bits, the entry that its lowest byte picks.
    #[inline(always)]
    fn look_up<const LEAVES: usize>(self, table: &[u32; LEAVES], picks: __m512i) -> __m512i {
        const REACH: usize = 32;
        let parts = LEAVES.div_ceil(REACH).max(1);
        let mut found = [picks; 8];
        // SAFETY: `self` shows that the processor has AVX-512, and both types are 32 integers.
        unsafe {
            for part in 0..parts {
                let mut entries = [0; REACH];
                entries[..LEAVES.min(REACH)]
                    .copy_from_slice(&table[part * REACH..][..LEAVES.min(REACH)]);
                let [low, high] = transmute::<[u32; REACH], [__m512i; 2]>(entries);
                found[part] = _mm512_permutex2var_epi32(low, picks, high);
            }
            for bit in 0..parts.ilog2() {
                let is_odd =
                    _mm512_test_epi32_mask(picks, _mm512_set1_epi32((REACH as i32) << bit));
                for pair in 0..parts >> (bit + 1) {
                    found[pair] =
                        _mm512_mask_blend_epi32(is_odd, found[2 * pair], found[2 * pair + 1]);
                }
            }
        }
        found[0]
    }

    /// The 64-bit numbers with these halves: those of the even lanes, and those of the odd.
    #[inline(always)]
    fn join(self, low: __m512i, high: __m512i) -> [__m512i; 2] {
        // SAFETY: `self` shows that the processor has AVX-512.
        unsafe {
            let even = _mm512_mask_shuffle_epi32::<_MM_PERM_CCAA>(low, 0xaaaa, high);
            [even, _mm512_mask_shuffle_epi32::<_MM_PERM_DDBB>(high, 0x5555, low)]
        }
    }
}

impl Lanes for Avx512 {
    type Bytes = __m512i;
    type Flags = u64;

    #[inline(always)]
    fn part(self, line: &Line, _: usize) -> __m512i {
        self.load(line)[0]
    }

    #[inline(always)]
    fn set_part(self, line: &mut Line, _: usize, bytes: __m512i) {
        *line = self.store([bytes]);
    }

    #[inline(always)]
    fn equals(self, bytes: __m512i, byte: u8) -> u64 {
        // SAFETY: `self` shows that the processor has AVX-512.
        unsafe { _mm512_cmpeq_epi8_mask(bytes, _mm512_set1_epi8(byte as i8)) }
    }

    #[inline(always)]
    fn at_most(self, a: __m512i, b: __m512i) -> u64 {
        // SAFETY: `self` shows that the processor has AVX-512.
        unsafe { _mm512_cmple_epu8_mask(a, b) }
    }

    #[inline(always)]
    fn select(self, flags: u64, yes: __m512i, no: __m512i) -> __m512i {
        // SAFETY: `self` shows that the processor has AVX-512.
        unsafe { _mm512_mask_blend_epi8(flags, no, yes) }
    }

    #[inline(always)]
    fn child(self, at: __m512i, is_left: u64) -> __m512i {
        // SAFETY: `self` shows that the processor has AVX-512.
        unsafe {
            let left = _mm512_add_epi8(at, at);
            self.select(is_left, left, _mm512_add_epi8(left, _mm512_set1_epi8(1)))
        }
    }

    #[inline(always)]
    fn entries(self, table: &Table, used: usize, at: __m512i) -> __m512i {
        // SAFETY: `self` shows that the processor has AVX-512 with VBMI, and any bytes are vectors.
        unsafe {
            let [a, b, c, d] = transmute::<Table, [__m512i; 4]>(*table);
            if used <= LINE {
                return _mm512_permutexvar_epi8(at, a);
            }
            let (low, high) =
                (_mm512_permutex2var_epi8(a, at, b), _mm512_permutex2var_epi8(c, at, d));
            self.select(_mm512_movepi8_mask(at), high, low)
        }
    }
}
