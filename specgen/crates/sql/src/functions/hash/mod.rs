//! Hashes and digests.

use specgen_ir::error::Result;
use specgen_ir::types::{Int, Type};
use specgen_ir::{Builder, Cmp, Lane, Prim, Ty, Var};
use specgen_runtime::__v1::Full;
use specgen_runtime::Interval;

use super::pattern::ANY;
use super::text::{TEXT_OR_BLOB, bytes_of};
use super::{Arg, Rules, apply, kernel};

const OF_NULL: u64 = 0xbf58_476d_1ce4_e5b9;
const OF_EMPTY_STRUCT: u64 = 0x9e37_79b9_7f4a_7c15;

pub(super) fn register(rules: &mut Rules) {
    rules
        .rule("hash", &[ANY], |b, call| Ok(hash_all(b, None, call.args)?.into()))
        .variadic(ANY)
        .handles_nulls();
    for (name, digest) in [
        ("md5", kernel!(hash::digest::md5(arena, &[u8]) -> Result<&str, Full>)),
        ("sha1", kernel!(hash::digest::sha1(arena, &[u8]) -> Result<&str, Full>)),
        ("sha256", kernel!(hash::digest::sha256(arena, &[u8]) -> Result<&str, Full>)),
        ("md5_number", kernel!(hash::digest::md5_number(&[u8]) -> u128)),
        ("md5_number_lower", kernel!(hash::digest::md5_number_lower(&[u8]) -> u64)),
        ("md5_number_upper", kernel!(hash::digest::md5_number_upper(&[u8]) -> u64)),
    ] {
        rules.rule(name, &[TEXT_OR_BLOB], move |b, call| {
            let bytes = bytes_of(b, call.args[0].value);
            Ok(b.call(digest, &[bytes]))
        });
    }
}

fn combine(b: &mut Builder, so_far: Option<Var>, next: Var) -> Var {
    let combine = kernel!(hash::combine(u64, u64) -> u64);
    so_far.map_or(next, |so_far| b.call(combine, &[so_far, next]).value)
}

fn hash_all(b: &mut Builder, mut so_far: Option<Var>, values: &[Arg]) -> Result<Var> {
    for value in values {
        so_far = Some(hash(b, so_far, value)?);
    }
    Ok(so_far.unwrap_or_else(|| b.literal(OF_EMPTY_STRUCT)))
}

/// The hash of `value` after the values, if any, whose hash is `so_far`.
fn hash(b: &mut Builder, so_far: Option<Var>, value: &Arg) -> Result<Var> {
    let of_null = b.literal(OF_NULL);
    match &value.ty {
        // A NULL struct counts as its NULL fields.
        Type::Struct(fields) => {
            let fields = fields.iter().enumerate().map(|(at, (_, ty))| {
                let field = b.field(value.value, at);
                Arg::new(ty, Lane { valid: b.and(value.valid, field.valid), ..field })
            });
            let fields: Vec<Arg> = fields.collect();
            hash_all(b, so_far, &fields)
        }
        Type::List(element) | Type::Array(element, _) | Type::Map(element) => {
            let (length, none) = (b.length(value.value), b.literal(0_i64));
            let is_filled = b.compare(Cmp::Gt, length, none);
            let has_items = b.and(value.valid, is_filled);
            let start = so_far.unwrap_or_else(|| b.literal(0_u64));
            let items = |b: &mut Builder| {
                b.fold(value.value, &[start], |b, _, item, state| {
                    let next = hash(b, None, &Arg::new(element, item))?;
                    Ok(vec![combine(b, Some(state[0]), next)])
                })
            };
            Ok(b.branch(has_items, items, |_| Ok(vec![so_far.unwrap_or(of_null)]))?[0])
        }
        _ => {
            let of_value = |b: &mut Builder| Ok(vec![scalar(b, &value.ty, value.value)?]);
            let next = b.branch(value.valid, of_value, |_| Ok(vec![of_null]))?[0];
            Ok(combine(b, so_far, next))
        }
    }
}

/// DuckDB hashes a value as it stores it.
fn scalar(b: &mut Builder, ty: &Type, value: Var) -> Result<Var> {
    let value = match ty {
        Type::Enum(labels) => {
            let holds_all = |int: &Int| labels.len() as u64 >> int.bits() == 0;
            let code = [Int::U8, Int::U16].into_iter().find(holds_all).unwrap_or(Int::U32);
            apply(b, "enum_code", &[Arg::new(ty, value)], &Type::Int(code))?.value
        }
        Type::Decimal { width: ..=9, .. } => b.convert(value, Ty::I32),
        Type::Uuid => {
            let sign = b.literal(1_u128 << 127);
            b.arithmetic(Prim::Xor, &[value, sign])
        }
        _ => value,
    };
    let (kernel, steps): (_, &[Int]) = match b.ty(value) {
        Ty::F32 => (kernel!(hash::float(f32) -> u64), &[]),
        Ty::F64 => (kernel!(hash::double(f64) -> u64), &[]),
        Ty::Str => (kernel!(hash::text(&str) -> u64), &[]),
        Ty::Bytes => (kernel!(hash::bytes(&[u8]) -> u64), &[]),
        Ty::Interval => (kernel!(hash::interval(Interval) -> u64), &[]),
        Ty::Int(Int::I128 | Int::U128) => (kernel!(hash::wide(u128) -> u64), &[Int::U128]),
        other => {
            let is_narrow = !matches!(other, Ty::Int(Int::I64 | Int::U64));
            (kernel!(hash::word(u64) -> u64), &[Int::U32, Int::U64][usize::from(!is_narrow)..])
        }
    };
    let bits = steps.iter().fold(value, |value, &int| b.convert(value, Ty::Int(int)));
    Ok(b.call(kernel, &[bits]).value)
}
