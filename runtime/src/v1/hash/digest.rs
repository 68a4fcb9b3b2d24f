//! Message digests, which need the `digest` feature.

use md5::{Digest, Md5};
use sha1::Sha1;
use sha2::Sha256;

use crate::__v1::text::coding::{hex_pair, spell};
use crate::__v1::{Arena, Full};

fn in_hex<'a, D: Digest>(arena: &'a Arena, bytes: &[u8]) -> Result<&'a str, Full> {
    spell(arena, &D::digest(bytes), |byte| hex_pair(byte).map(|digit| digit.to_ascii_lowercase()))
}

/// `md5(bytes)`.
pub fn md5<'a>(arena: &'a Arena, bytes: &[u8]) -> Result<&'a str, Full> {
    in_hex::<Md5>(arena, bytes)
}

/// `sha1(bytes)`.
pub fn sha1<'a>(arena: &'a Arena, bytes: &[u8]) -> Result<&'a str, Full> {
    in_hex::<Sha1>(arena, bytes)
}

/// `sha256(bytes)`.
pub fn sha256<'a>(arena: &'a Arena, bytes: &[u8]) -> Result<&'a str, Full> {
    in_hex::<Sha256>(arena, bytes)
}

/// `md5_number(bytes)`: the digest as a little-endian number.
pub fn md5_number(bytes: &[u8]) -> u128 {
    u128::from_le_bytes(Md5::digest(bytes).into())
}

/// `md5_number_lower(bytes)`, which is the upper half of `md5_number`.
pub fn md5_number_lower(bytes: &[u8]) -> u64 {
    (md5_number(bytes) >> 64) as u64
}

/// `md5_number_upper(bytes)`, which is the lower half of `md5_number`.
pub fn md5_number_upper(bytes: &[u8]) -> u64 {
    md5_number(bytes) as u64
}
