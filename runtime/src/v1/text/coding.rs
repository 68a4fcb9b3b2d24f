//! Bytes as text and back: hexadecimal, binary, Base64, URLs, BLOBs and UUIDs.

use super::word::ascii;
use crate::__v1::{Arena, Cause, Fault, Full, TextBuffer, Uuid};

pub(super) const DIGITS: &[u8; 36] = b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ";
const BASE64: &[u8; 64] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

/// Each byte as `N` ASCII bytes.
#[inline]
pub(crate) fn spell<'a, const N: usize>(
    arena: &'a Arena,
    bytes: &[u8],
    each: impl Fn(u8) -> [u8; N],
) -> Result<&'a str, Full> {
    let out = arena.filled(bytes.len(), [0; N])?;
    out.iter_mut().zip(bytes).for_each(|(digits, &byte)| *digits = each(byte));
    Ok(ascii(out.as_flattened()))
}

#[inline]
pub(crate) fn hex_pair(byte: u8) -> [u8; 2] {
    [byte >> 4, byte & 15].map(|digit| DIGITS[usize::from(digit)])
}

/// The byte that two hexadecimal digits at the start spell.
fn leading_hex(bytes: &[u8]) -> Option<u8> {
    let [high, low] = bytes.first_chunk()?.map(|digit| char::from(digit).to_digit(16));
    Some((high? << 4 | low?) as u8)
}

/// `hex(blob)`.
pub fn hex<'a>(arena: &'a Arena, blob: &[u8]) -> Result<&'a str, Full> {
    spell(arena, blob, hex_pair)
}

/// `bin(text)`, on its bytes.
pub fn bin<'a>(arena: &'a Arena, blob: &[u8]) -> Result<&'a str, Full> {
    spell::<8>(arena, blob, |byte| core::array::from_fn(|bit| b'0' + (byte >> (7 - bit) & 1)))
}

/// `unhex(text)` with 4 bits to a digit, or `unbin(text)` with 1. The first byte may be short.
pub fn from_digits<'a>(arena: &'a Arena, text: &str, bits: u8) -> Result<&'a [u8], Cause> {
    const INVALID: Cause = &Fault::invalid_input("the text holds a character that is not a digit");
    let bits = bits.clamp(1, 4);
    let groups = text.as_bytes().rchunks((8 / bits).into()).rev();
    let out = arena.filled(groups.len(), 0_u8)?;
    for (byte, digits) in out.iter_mut().zip(groups) {
        for &digit in digits {
            *byte = *byte << bits | char::from(digit).to_digit(1 << bits).ok_or(INVALID)? as u8;
        }
    }
    Ok(out)
}

/// `base64(blob)`.
pub fn base64<'a>(arena: &'a Arena, blob: &[u8]) -> Result<&'a str, Full> {
    let out = arena.filled(blob.len().div_ceil(3), [b'='; 4])?;
    for (digits, group) in out.iter_mut().zip(blob.chunks(3)) {
        let bits = (0..3).fold(0, |bits, at| bits << 8 | usize::from(*group.get(at).unwrap_or(&0)));
        for (at, digit) in digits.iter_mut().enumerate().take(group.len() + 1) {
            *digit = BASE64[bits >> (18 - 6 * at) & 63];
        }
    }
    Ok(ascii(out.as_flattened()))
}

/// `from_base64(text)`.
pub fn from_base64<'a>(arena: &'a Arena, text: &str) -> Result<&'a [u8], Cause> {
    const INVALID: Cause = &Fault::conversion("the text is not Base64");
    let (groups, []) = text.as_bytes().as_chunks::<4>() else { return Err(INVALID) };
    let out = arena.filled(groups.len(), [0; 3])?;
    let mut padding = 0;
    for (index, (bytes, group)) in out.iter_mut().zip(groups).enumerate() {
        let mut bits = 0_u32;
        for (at, &digit) in group.iter().enumerate() {
            let value = match digit {
                b'A'..=b'Z' => digit - b'A',
                b'a'..=b'z' => digit - b'a' + 26,
                b'0'..=b'9' => digit - b'0' + 52,
                b'+' => 62,
                b'/' => 63,
                b'=' if at >= 2 && index + 1 == groups.len() => {
                    padding = padding.max(4 - at);
                    0
                }
                _ => return Err(INVALID),
            };
            bits = bits << 6 | u32::from(value);
        }
        [_, bytes[0], bytes[1], bytes[2]] = bits.to_be_bytes();
    }
    Ok(out.as_flattened().get(..3 * groups.len() - padding).unwrap_or_default())
}

/// The ASCII bytes that `is_plain` as they are, and the others as `prefix` and two digits.
#[inline]
fn escape<'a>(
    arena: &'a Arena,
    bytes: &'a [u8],
    prefix: &str,
    is_plain: impl Fn(u8) -> bool,
) -> Result<&'a str, Full> {
    let escaped = bytes.iter().filter(|&&byte| !is_plain(byte)).count();
    if escaped == 0 {
        return Ok(ascii(bytes));
    }
    let mut out = arena.text(bytes.len() + escaped * (prefix.len() + 1))?;
    for &byte in bytes {
        if is_plain(byte) {
            out.push(byte.into());
        } else {
            out.push_str(prefix);
            hex_pair(byte).into_iter().for_each(|digit| out.push(digit.into()));
        }
    }
    out.finish()
}

/// Reads `prefix` and two digits as a byte. `None` if another byte fails `is_plain`.
#[inline]
fn unescape<'a>(
    arena: &'a Arena,
    mut rest: &'a [u8],
    prefix: &[u8],
    is_plain: impl Fn(u8) -> bool,
) -> Result<Option<&'a [u8]>, Full> {
    if rest.iter().all(|&byte| Some(&byte) != prefix.first() && is_plain(byte)) {
        return Ok(Some(rest));
    }
    let mut out = arena.buffer();
    out.reserve(rest.len())?;
    while let Some(&first) = rest.first() {
        let (byte, size) = match rest.strip_prefix(prefix).and_then(leading_hex) {
            Some(byte) => (byte, prefix.len() + 2),
            None if is_plain(first) => (first, 1),
            None => return Ok(None),
        };
        out.push(byte);
        rest = rest.get(size..).unwrap_or_default();
    }
    out.finish().map(Some)
}

/// `url_encode(text)`.
pub fn url_encode<'a>(arena: &'a Arena, text: &'a str) -> Result<&'a str, Full> {
    escape(arena, text.as_bytes(), "%", |b| b.is_ascii_alphanumeric() || b"_-~.".contains(&b))
}

/// `url_decode(text)`.
pub fn url_decode<'a>(arena: &'a Arena, text: &'a str) -> Result<&'a str, Cause> {
    const INVALID: Cause = &Fault::invalid_input("the decoded text is not UTF-8");
    let bytes = unescape(arena, text.as_bytes(), b"%", |_| true)?;
    bytes.and_then(|bytes| str::from_utf8(bytes).ok()).ok_or(INVALID)
}

/// `CAST(blob AS VARCHAR)`.
pub fn blob_to_text<'a>(arena: &'a Arena, blob: &'a [u8]) -> Result<&'a str, Full> {
    escape(arena, blob, "\\x", |byte| matches!(byte, b' '..=b'~') && !b"\\'\"".contains(&byte))
}

/// `CAST(text AS BLOB)`.
pub fn text_to_blob<'a>(arena: &'a Arena, text: &'a str) -> Result<&'a [u8], Cause> {
    const INVALID: Cause = &Fault::conversion("a BLOB is written in ASCII, with `\\xAB` escapes");
    unescape(arena, text.as_bytes(), b"\\x", |byte| byte < 0x80 && byte != b'\\')?.ok_or(INVALID)
}

/// `encode(text)`.
#[inline]
pub fn encode(text: &str) -> &[u8] {
    text.as_bytes()
}

/// `decode(blob)`.
#[inline]
pub fn decode(blob: &[u8]) -> Result<&str, Cause> {
    str::from_utf8(blob).map_err(|_| &const { Fault::conversion("the BLOB is not UTF-8") })
}

/// `decode(blob, mode)`.
pub fn decode_with<'a>(arena: &'a Arena, blob: &'a [u8], mode: &str) -> Result<&'a str, Cause> {
    let (strict, replaces) = (decode(blob), mode.eq_ignore_ascii_case("replace"));
    if strict.is_ok() || !replaces && !mode.eq_ignore_ascii_case("ignore") {
        return strict;
    }
    let mut out = arena.text(blob.len())?;
    if replaces {
        replace_invalid(&mut out, blob);
    } else {
        blob.utf8_chunks().for_each(|chunk| out.push_str(chunk.valid()));
    }
    Ok(out.finish()?)
}

/// DuckDB puts `?` for each byte of a broken sequence, the byte that broke it included.
fn replace_invalid(out: &mut TextBuffer<'_>, mut rest: &[u8]) {
    while let Some(chunk) = rest.utf8_chunks().next() {
        out.push_str(chunk.valid());
        rest = rest.get(chunk.valid().len()..).unwrap_or_default();
        let Some((first, tail)) = rest.split_first() else { return };
        let broken = match first.leading_ones() as usize {
            size @ 2..=4 if size <= rest.len() => {
                (2 + tail.iter().take_while(|&&byte| byte & 0xc0 == 0x80).count()).min(size)
            }
            _ => 1,
        };
        (0..broken).for_each(|_| out.push('?'));
        rest = rest.get(broken..).unwrap_or_default();
    }
}

/// `CAST(text AS UUID)`.
#[inline]
pub fn text_to_uuid(text: &str) -> Result<u128, Cause> {
    text.parse().map(Uuid::as_u128).map_err(|error| error.0)
}

/// `CAST(uuid AS VARCHAR)`.
pub fn uuid_to_text(arena: &Arena, uuid: u128) -> Result<&str, Full> {
    Ok(ascii(arena.filled(1, Uuid::from_u128(uuid).hyphenated())?.as_flattened()))
}

/// `CAST(blob AS UUID)`.
#[inline]
pub fn blob_to_uuid(blob: &[u8]) -> Result<u128, Cause> {
    const INVALID: Cause = &Fault::conversion("a UUID has 16 bytes");
    blob.try_into().map(u128::from_be_bytes).map_err(|_| INVALID)
}

/// `CAST(uuid AS BLOB)`.
#[inline]
pub fn uuid_to_blob(arena: &Arena, uuid: u128) -> Result<&[u8], Full> {
    Ok(arena.filled(1, uuid.to_be_bytes())?.as_flattened())
}

/// `uuid_extract_version(uuid)`. DuckDB takes the digit's distance from `0`, a letter's too.
#[inline]
pub fn uuid_version(uuid: u128) -> u32 {
    (DIGITS[(uuid >> 76) as usize & 15].to_ascii_lowercase() - b'0').into()
}

/// `uuid_extract_timestamp(uuid)`, in microseconds.
#[inline]
pub fn uuid_timestamp(uuid: u128) -> Result<i64, Cause> {
    const INVALID: Cause = &Fault::invalid_input("the UUID's version is not 7");
    (uuid_version(uuid) == 7).then_some((uuid as i128 >> 80) as i64 * 1000).ok_or(INVALID)
}
