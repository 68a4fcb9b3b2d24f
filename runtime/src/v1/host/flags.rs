//! Between the bitmaps of columns and the flags of rows.

/// Up to 64 flags as the low bits of a word.
#[inline]
pub fn pack(flags: &[bool]) -> u64 {
    // The product has the low bit of each byte in its top byte.
    let eight = |flags: &[bool; 8]| {
        u64::from_le_bytes(flags.map(u8::from)).wrapping_mul(0x0102_0408_1020_4080) >> 56
    };
    let (eights, rest) = flags.as_chunks();
    let last = rest.iter().rev().fold(0, |word, &flag| word << 1 | u64::from(flag));
    eights.iter().rev().fold(last, |word, flags| word << 8 | eight(flags))
}

/// The bits of a word as flags.
#[inline]
pub fn unpack(word: u64, flags: &mut [bool; 64]) {
    static EIGHTS: [[bool; 8]; 256] = {
        let (mut table, mut at) = ([[false; 8]; 256], 0);
        while at < 256 * 8 {
            table[at / 8][at % 8] = (at / 8) >> (at % 8) & 1 == 1;
            at += 1;
        }
        table
    };
    for (eight, byte) in flags.as_chunks_mut().0.iter_mut().zip(word.to_le_bytes()) {
        *eight = EIGHTS[usize::from(byte)];
    }
}

/// With no early exit, so that it is vectorised.
#[inline]
pub fn has_null(flags: &[bool]) -> bool {
    flags.iter().fold(1, |all, &flag| all & u8::from(flag)) == 0
}
