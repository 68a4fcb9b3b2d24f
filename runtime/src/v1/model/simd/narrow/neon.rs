//! One vector of NEON, which every 64-bit Arm processor that has an operating system has.

#![allow(unsafe_code)]

use core::arch::aarch64::*;

pub const NAME: &str = "neon";
pub const REGISTERS: usize = 32;
/// The entries that one instruction looks up. A position beyond them gives 0.
pub const PAGE: usize = 64;

pub type V = uint8x16_t;

macro_rules! operations {
    ($($name:ident($($param:tt)*) -> $result:ty = $body:expr;)+) => {$(
        #[inline(always)]
        pub fn $name($($param)*) -> $result {
            // SAFETY: the target has NEON, and each pointer is to as many bytes as are loaded.
            unsafe { $body }
        }
    )+};
}

operations! {
    load(bytes: &[u8; 16]) -> V = vld1q_u8(bytes.as_ptr());
    store(vector: V) -> [u8; 16] = core::mem::transmute::<V, [u8; 16]>(vector);
    and(a: V, b: V) -> V = vandq_u8(a, b);
    or(a: V, b: V) -> V = vorrq_u8(a, b);
    xor(a: V, b: V) -> V = veorq_u8(a, b);
    splat(byte: u8) -> V = vdupq_n_u8(byte);
    add(a: V, b: V) -> V = vaddq_u8(a, b);
    subtract(a: V, b: V) -> V = vsubq_u8(a, b);
    equals(a: V, b: V) -> V = vceqq_u8(a, b);
    at_most(a: V, b: V) -> V = vcleq_u8(a, b);
    select(flags: V, yes: V, no: V) -> V = vbslq_u8(flags, yes, no);
    look_up(table: V, at: V) -> V = vqtbl1q_u8(table, at);
    look_up_page(page: &[u8; PAGE], at: V) -> V = vqtbl4q_u8(vld1q_u8_x4(page.as_ptr()), at);
    below_f64(values: V, x: f64) -> V = vreinterpretq_u8_u64(vcltq_f64(vreinterpretq_f64_u8(values), vdupq_n_f64(x)));
    at_least_f64(values: V, x: f64) -> V = vreinterpretq_u8_u64(vcgeq_f64(vreinterpretq_f64_u8(values), vdupq_n_f64(x)));
    above_f32(values: &[f32; 4], x: f32) -> V = vreinterpretq_u8_u32(vcgtq_f32(vld1q_f32(values.as_ptr()), vdupq_n_f32(x)));
    add_product_f32(sums: V, weights: V, x: f32) -> V = vreinterpretq_u8_f32(vaddq_f32(vreinterpretq_f32_u8(sums), vmulq_n_f32(vreinterpretq_f32_u8(weights), x)));
    add_product_f64(sums: V, weights: V, x: f64) -> V = vreinterpretq_u8_f64(vaddq_f64(vreinterpretq_f64_u8(sums), vmulq_n_f64(vreinterpretq_f64_u8(weights), x)));
}

#[inline(always)]
pub fn shift_words<const BITS: i32>(words: V) -> V {
    // SAFETY: the target has NEON.
    unsafe { vreinterpretq_u8_u64(vshlq_n_u64::<BITS>(vreinterpretq_u64_u8(words))) }
}
