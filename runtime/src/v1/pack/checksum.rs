//! A checksum that keeps up with memory. It finds damage, and is no signature.

use crate::__v1::table::GOLDEN;

/// A pack is summed in blocks of this size, so that it can be written in one pass.
pub const BLOCK: usize = 1 << 20;

/// The sum of some bytes, after whole blocks whose sum was `before`, or else 0.
pub fn checksum(before: u64, bytes: &[u8]) -> u64 {
    bytes.chunks(BLOCK).fold(before, block)
}

/// A change to either argument always changes the result.
#[inline(always)]
fn mix(state: u64, word: u64) -> u64 {
    (state.rotate_left(29) ^ word).wrapping_mul(GOLDEN)
}

fn block(before: u64, bytes: &[u8]) -> u64 {
    let (lines, rest) = bytes.as_chunks::<64>();
    let mut last = [0; 64];
    last[..rest.len()].copy_from_slice(rest);
    let mut lanes = [GOLDEN; 8];
    for line in lines.iter().chain([&last]) {
        for (lane, word) in lanes.iter_mut().zip(line.as_chunks().0) {
            *lane = mix(*lane, u64::from_le_bytes(*word));
        }
    }
    lanes.into_iter().fold(mix(before, bytes.len() as u64), mix)
}
