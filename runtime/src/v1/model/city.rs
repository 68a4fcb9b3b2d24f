//! The 64-bit CityHash of its first version, which CatBoost has kept. Later ones give other bits.

use core::num::Wrapping;

type Word = Wrapping<u64>;

const K: [Word; 4] = [
    Wrapping(0xc3a5_c85c_97cb_3127),
    Wrapping(0xb492_b66f_be98_f273),
    Wrapping(0x9ae1_6a3b_2f90_404f),
    Wrapping(0xc949_d7c7_509e_6557),
];

#[inline(always)]
fn load<const N: usize>(bytes: &[u8], at: usize) -> Word {
    let mut word = [0; 8];
    word[..N].copy_from_slice(&bytes[at..at + N]);
    Wrapping(u64::from_le_bytes(word))
}

#[inline(always)]
fn turned(word: Word, by: usize) -> Word {
    Wrapping(word.0.rotate_right(by as u32))
}

#[inline(always)]
fn folded(word: Word) -> Word {
    word ^ word >> 47
}

#[inline(always)]
fn joined(low: Word, high: Word) -> Word {
    const FACTOR: Word = Wrapping(0x9ddf_ea08_eb38_2d69);
    folded((high ^ folded((low ^ high) * FACTOR)) * FACTOR) * FACTOR
}

#[inline]
pub(super) fn hash(bytes: &[u8]) -> u64 {
    let (end, length) = (bytes.len(), Wrapping(bytes.len() as u64));
    let (byte, word) = (|at| load::<1>(bytes, at), |at| load::<8>(bytes, at));
    let hash = match end {
        0 => K[2],
        1..4 => {
            let (front, back) = (byte(0) + (byte(end / 2) << 8), length + (byte(end - 1) << 2));
            folded((front * K[2]) ^ (back * K[3])) * K[2]
        }
        4..=8 => joined(length + (load::<4>(bytes, 0) << 3), load::<4>(bytes, end - 4)),
        9..=16 => joined(word(0), turned(word(end - 8) + length, end)) ^ word(end - 8),
        17..=32 => {
            let (first, last) = (word(0) * K[1], word(end - 8) * K[2]);
            let low = turned(first - word(8), 43) + turned(last, 30) + word(end - 16) * K[0];
            joined(low, first + turned(word(8) ^ K[3], 20) - last + length)
        }
        33..=64 => {
            let half = |seed: Word, at: usize| {
                let (second, last) = (seed + word(at + 8), word(at + 24));
                let third = second + word(at + 16);
                let turns = turned(seed + last, 52) + turned(seed, 37) + turned(second, 7);
                [third + last, turns + turned(third, 31)]
            };
            let front = half(word(0) + (length + word(end - 16)) * K[0], 0);
            let back = half(word(16) + word(end - 32), end - 32);
            let both = folded((front[0] + back[1]) * K[2] + (back[0] + front[1]) * K[0]);
            folded(both * K[0] + front[1]) * K[2]
        }
        _ => long(bytes),
    };
    hash.0
}

fn long(bytes: &[u8]) -> Word {
    let (end, length, word) =
        (bytes.len(), Wrapping(bytes.len() as u64), |at| load::<8>(bytes, at));
    let stir = |at: usize, [low, high]: [Word; 2]| {
        let (first, last) = (low + word(at), word(at + 24));
        let third = first + word(at + 8) + word(at + 16);
        [third + last, turned(high + first + last, 21) + turned(third, 44) + first]
    };
    let seed = word(end - 16) ^ K[1];
    let (mut front, mut back) =
        (stir(end - 64, [length, seed]), stir(end - 32, [length * K[1], K[0]]));
    let mut z = (word(end - 56) ^ K[0]) + folded(front[1]) * K[1];
    let (mut x, mut y) = (turned(z + word(0), 39) * K[1], turned(seed, 33) * K[1]);
    for at in (0..(end - 1) / 64).map(|block| 64 * block) {
        let next = (turned(x + y + front[0] + word(at + 16), 37) * K[1]) ^ back[1];
        y = (turned(y + front[1] + word(at + 48), 42) * K[1]) ^ front[0];
        (x, z) = (turned(z ^ back[0], 33), next);
        (front, back) = (stir(at, [front[1] * K[1], z + back[0]]), stir(at + 32, [x + back[1], y]));
    }
    joined(joined(front[0], back[0]) + folded(y) * K[1] + z, joined(front[1], back[1]) + x)
}
