//! Bytes as text and back, and UUIDs.

use specgen_ir::types::{Int, Type};
use specgen_ir::{Builder, Ty, Var};
use specgen_runtime::__v1::{Cause, Full};

use super::format::digits;
use crate::functions::pattern::{BIGINT, BLOB, INTEGER, UUID, VARCHAR};
use crate::functions::{Kernel, Pattern, Rules, kernel};

pub(crate) const TEXT_OR_BLOB: Pattern =
    Pattern::new("VARCHAR or BLOB", |ty| matches!(ty, Type::Varchar | Type::Blob));
const UHUGEINT: Pattern = Pattern::new("UHUGEINT", |ty| *ty == Type::Int(Int::U128));
const WIDE_INT: Pattern =
    Pattern::new("integer", |ty| matches!(ty, Type::Int(int) if int.bits() >= 64));

static ENCODE: &Kernel = kernel!(text::encode(&str) -> &[u8]);

/// The bytes of a VARCHAR or a BLOB.
pub(crate) fn bytes_of(b: &mut Builder, value: Var) -> Var {
    if *b.ty(value) == Ty::Str { b.call(ENCODE, &[value]).value } else { value }
}

/// The bits of an integer as an unsigned one, of 64 bits or else 128.
pub(super) fn unsigned(b: &mut Builder, value: Var) -> Var {
    let is_wide = matches!(b.ty(value), Ty::Int(int) if int.bits() == 128);
    b.convert(value, Ty::Int(if is_wide { Int::U128 } else { Int::U64 }))
}

pub(super) fn register(rules: &mut Rules) {
    let hex = kernel!(text::hex(arena, &[u8]) -> Result<&str, Full>);
    let bin = kernel!(text::bin(arena, &[u8]) -> Result<&str, Full>);
    for (names, inverse, bits, bytes, spell) in [
        ("hex to_hex", "unhex from_hex", 4_u8, TEXT_OR_BLOB, hex),
        ("bin to_binary", "unbin from_binary", 1, VARCHAR, bin),
    ] {
        rules.rule(names, &[bytes], move |b, call| {
            let bytes = bytes_of(b, call.args[0].value);
            Ok(b.call(spell, &[bytes]))
        });
        rules.rule(names, &[WIDE_INT], move |b, call| {
            let (value, least) = (unsigned(b, call.args[0].value), b.literal(0_i64));
            Ok(digits(b, value, 1 << bits, least).into())
        });
        rules.rule(inverse, &[VARCHAR.such_as(&["'101'", "'0aFf'"])], move |b, call| {
            let args = [call.args[0].value, b.literal(bits)];
            Ok(b.call(kernel!(text::from_digits(arena, &str, u8) -> Result<&[u8], Cause>), &args))
        });
    }
    let small = INTEGER.such_as(&["2", "10", "16", "36", "0"]);
    let to_base = kernel!(text::format::to_base(arena, i64, i32, i32) -> Result<&str, Cause>);
    rules.direct("to_base", &[BIGINT, small, small], to_base);

    let base64 = kernel!(text::base64(arena, &[u8]) -> Result<&str, Full>);
    rules.direct("base64 to_base64", &[BLOB], base64);
    let from_base64 = kernel!(text::from_base64(arena, &str) -> Result<&[u8], Cause>);
    rules.direct("from_base64", &[VARCHAR.such_as(&["'QQ=='", "'YWJj'"])], from_base64);
    let url_encode = kernel!(text::url_encode(arena, &str) -> Result<&str, Full>);
    rules.direct("url_encode", &[VARCHAR], url_encode);
    let url_decode = kernel!(text::url_decode(arena, &str) -> Result<&str, Cause>);
    rules.direct("url_decode", &[VARCHAR.such_as(&["'a%20b'", "'%C3%A9+'", "'%ff'"])], url_decode);
    rules.direct("encode", &[VARCHAR], ENCODE);
    rules.direct("decode", &[BLOB], kernel!(text::decode(&[u8]) -> Result<&str, Cause>));
    let mode = VARCHAR.such_as(&["'strict'", "'replace'", "'ignore'"]);
    let decode = kernel!(text::decode_with(arena, &[u8], &str) -> Result<&str, Cause>);
    rules.direct("decode", &[BLOB, mode], decode);

    rules.direct("uuid_extract_version", &[UUID], kernel!(text::uuid_version(u128) -> u32));
    let timestamp = kernel!(text::uuid_timestamp(u128) -> Result<i64, Cause>);
    rules.direct("uuid_extract_timestamp", &[UUID], timestamp);
    register_casts(rules);
}

fn register_casts(rules: &mut Rules) {
    let to_blob = kernel!(text::text_to_blob(arena, &str) -> Result<&[u8], Cause>);
    for (from, to, cast) in [
        (VARCHAR, BLOB, to_blob),
        (BLOB, VARCHAR, kernel!(text::blob_to_text(arena, &[u8]) -> Result<&str, Full>)),
        (VARCHAR, UUID, kernel!(text::text_to_uuid(&str) -> Result<u128, Cause>)),
        (UUID, VARCHAR, kernel!(text::uuid_to_text(arena, u128) -> Result<&str, Full>)),
        (BLOB, UUID, kernel!(text::blob_to_uuid(&[u8]) -> Result<u128, Cause>)),
        (UUID, BLOB, kernel!(text::uuid_to_blob(arena, u128) -> Result<&[u8], Full>)),
    ] {
        rules.cast(from, to, move |b, call| Ok(b.call(cast, &call.values())));
    }
    for (from, to) in [(UUID, UHUGEINT), (UHUGEINT, UUID)] {
        rules.cast(from, to, |_, call| Ok(call.args[0].value.into()));
    }
}
