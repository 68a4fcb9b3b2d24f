//! DuckDB's `hash`, bit for bit, so that a hashed feature lands in the same bucket.

#[cfg(feature = "digest")]
pub mod digest;

use super::text::word::load;
use super::{Interval, order};

const MULTIPLIER: u64 = 0xd6e8_feb8_6659_fd93;

/// The hash of `next` after values whose hash is `so_far`, which is 0 at first.
#[inline]
pub const fn combine(so_far: u64, next: u64) -> u64 {
    (so_far ^ so_far >> 32).wrapping_mul(MULTIPLIER) ^ next
}

/// The hash of up to 64 bits.
#[inline]
pub const fn word(bits: u64) -> u64 {
    let mixed = combine(combine(bits, 0), 0);
    mixed ^ mixed >> 32
}

/// The hash of 128 bits.
#[inline]
pub const fn wide(bits: u128) -> u64 {
    word(bits as u64) ^ word((bits >> 64) as u64)
}

/// The hash of a FLOAT. The zeros are alike, and so are the NaNs.
#[inline]
pub fn float(value: f32) -> u64 {
    word(if value.is_nan() { 0x7fc0_0000 } else { (value + 0.0).to_bits().into() })
}

/// The hash of a DOUBLE.
#[inline]
pub fn double(value: f64) -> u64 {
    word(if value.is_nan() { 0x7ff8 << 48 } else { (value + 0.0).to_bits() })
}

/// The hash of an INTERVAL. Equal intervals are alike.
#[inline]
pub const fn interval(value: Interval) -> u64 {
    let (months, days, micros) = order::normalize(value);
    word(months as u64) ^ word(days as u64) ^ word(micros as u64)
}

/// The hash of a BLOB.
#[inline]
pub fn bytes(bytes: &[u8]) -> u64 {
    let absorb = |state: u64, bits: u64| (state ^ bits).wrapping_mul(MULTIPLIER);
    let seed = 0xe17a_1465 ^ (bytes.len() as u64).wrapping_mul(0xc6a4_a793_5bd1_e995);
    let (words, rest) = bytes.as_chunks();
    let state = words.iter().map(|&word| u64::from_le_bytes(word)).fold(seed, absorb);
    word(if rest.is_empty() { state } else { absorb(state, load(rest)) })
}

/// The hash of a VARCHAR.
#[inline]
pub fn text(text: &str) -> u64 {
    bytes(text.as_bytes())
}
