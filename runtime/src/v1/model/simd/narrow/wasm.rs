//! One vector of WebAssembly's SIMD. An engine that lacks it refuses the whole module.

#![allow(unsafe_code)]

use core::arch::wasm32::*;
use core::mem::transmute;

pub const NAME: &str = "simd128";
/// An engine on x86-64 has no more to give.
pub const REGISTERS: usize = 16;
/// The entries that one instruction looks up. A position beyond them gives 0.
pub const PAGE: usize = 16;

pub type V = v128;

#[inline(always)]
pub fn load(bytes: &[u8; 16]) -> V {
    // SAFETY: both types are 16 bytes, and any bytes are a value of either.
    unsafe { transmute::<[u8; 16], V>(*bytes) }
}

#[inline(always)]
pub fn store(vector: V) -> [u8; 16] {
    // SAFETY: as for `load`.
    unsafe { transmute::<V, [u8; 16]>(vector) }
}

#[inline(always)]
pub fn shift_words<const BITS: i32>(words: V) -> V {
    u64x2_shl(words, BITS as u32)
}

macro_rules! operations {
    ($($name:ident($($param:tt)*) -> V = $body:expr;)+) => {$(
        #[inline(always)]
        pub fn $name($($param)*) -> V {
            $body
        }
    )+};
}

operations! {
    and(a: V, b: V) -> V = v128_and(a, b);
    or(a: V, b: V) -> V = v128_or(a, b);
    xor(a: V, b: V) -> V = v128_xor(a, b);
    splat(byte: u8) -> V = u8x16_splat(byte);
    add(a: V, b: V) -> V = u8x16_add(a, b);
    subtract(a: V, b: V) -> V = u8x16_sub(a, b);
    equals(a: V, b: V) -> V = u8x16_eq(a, b);
    at_most(a: V, b: V) -> V = u8x16_le(a, b);
    select(flags: V, yes: V, no: V) -> V = v128_bitselect(yes, no, flags);
    look_up(table: V, at: V) -> V = u8x16_swizzle(table, at);
    look_up_page(page: &[u8; PAGE], at: V) -> V = look_up(load(page), at);
    below_f64(values: V, x: f64) -> V = f64x2_lt(values, f64x2_splat(x));
    at_least_f64(values: V, x: f64) -> V = f64x2_ge(values, f64x2_splat(x));
    above_f32(values: &[f32; 4], x: f32) -> V = f32x4_gt(f32x4(values[0], values[1], values[2], values[3]), f32x4_splat(x));
    add_product_f32(sums: V, weights: V, x: f32) -> V = f32x4_add(sums, f32x4_mul(weights, f32x4_splat(x)));
    add_product_f64(sums: V, weights: V, x: f64) -> V = f64x2_add(sums, f64x2_mul(weights, f64x2_splat(x)));
}
