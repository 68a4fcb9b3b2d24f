//! Lengths, and the functions whose result is a part of their argument.

use specgen_ir::types::Type;
use specgen_ir::{Builder, Cmp, Lane, Prim, Var};
use specgen_runtime::__v1::Full;
use specgen_runtime::__v1::text::SHORT_SET;
use specgen_runtime::TrapKind;

use crate::functions::pattern::{BIGINT, BLOB, VARCHAR};
use crate::functions::{Kernel, Pattern, Rules, kernel};

/// The greatest offset or length that DuckDB's `substring` takes.
const LONGEST: i64 = u32::MAX as i64;

pub(super) const POSITION: Pattern =
    BIGINT.such_as(&["0", "1", "2", "3", "5", "-1", "-2", "-4", "4294967295", "-4294967296"]);

/// DuckDB binds a bound that is left out as an empty list.
const BOUND: Pattern =
    Pattern { accepts: |ty| matches!(*ty, Type::BIGINT | Type::List(_)), ..POSITION };

pub(super) fn register(rules: &mut Rules) {
    for (names, whole, length) in [
        ("length len char_length character_length", VARCHAR, kernel!(text::length(&str) -> i64)),
        ("length_grapheme", VARCHAR, kernel!(text::length_grapheme(&str) -> i64)),
        ("octet_length", BLOB, kernel!(text::octet_length(&[u8]) -> i64)),
    ] {
        rules.rule(names, &[whole], move |b, call| Ok(count(b, length, &call.values()).into()));
    }
    rules.rule("strlen", &[VARCHAR], |b, call| Ok(strlen(b, call.args[0].value).into()));
    rules.rule("bit_length", &[VARCHAR], |b, call| {
        let factors = [strlen(b, call.args[0].value), b.literal(8_i64)];
        Ok(b.arithmetic(Prim::Mul, &factors).into())
    });
    rules.direct("ascii", &[VARCHAR], kernel!(text::ascii(&str) -> i32));
    rules.direct("unicode ord", &[VARCHAR], kernel!(text::code_point(&str) -> i32));

    let cut = kernel!(text::substring(&str, i64, i64) -> &str);
    let cut_clusters = kernel!(text::substring_grapheme(&str, i64, i64) -> &str);
    for (names, cut) in [("substring substr", cut), ("substring_grapheme", cut_clusters)] {
        for params in [&[VARCHAR, POSITION][..], &[VARCHAR, POSITION, POSITION]] {
            rules.rule(names, params, move |b, call| Ok(substring(b, call.values(), cut)));
        }
    }
    rules.rule("array_extract list_extract list_element", &[VARCHAR, POSITION], move |b, call| {
        let args = [call.values(), vec![b.literal(1_i64)]].concat();
        Ok(substring(b, args, cut))
    });
    for (name, left) in [
        ("left", kernel!(text::left(&str, i64) -> &str)),
        ("left_grapheme", kernel!(text::left_grapheme(&str, i64) -> &str)),
    ] {
        rules.rule(name, &[VARCHAR, POSITION], move |b, call| {
            check_bound(b, call.args[1].value, Cmp::Gt, LONGEST);
            Ok(b.call(left, &call.values()))
        });
    }
    rules.direct("right", &[VARCHAR, POSITION], kernel!(text::right(&str, i64) -> &str));
    let right = kernel!(text::right_grapheme(&str, i64) -> &str);
    rules.direct("right_grapheme", &[VARCHAR, POSITION], right);
    for (whole, cut) in [
        (VARCHAR, kernel!(text::slice(&str, i64, i64) -> &str)),
        (BLOB, kernel!(text::slice_blob(&[u8], i64, i64) -> &[u8])),
    ] {
        rules.rule("array_slice list_slice", &[whole, BOUND, BOUND], move |b, call| {
            let [first, last] = [(1, 1_i64), (2, -1)].map(|(at, end)| match &call.args[at] {
                bound if bound.ty.is_nested() => b.literal(end),
                bound => bound.value,
            });
            Ok(b.call(cut, &[call.args[0].value, first, last]))
        });
    }

    rules.direct("trim", &[VARCHAR], kernel!(text::trim(&str) -> &str));
    rules.direct("ltrim", &[VARCHAR], kernel!(text::ltrim(&str) -> &str));
    rules.direct("rtrim", &[VARCHAR], kernel!(text::rtrim(&str) -> &str));
    let params = &[VARCHAR, VARCHAR.such_as(&["'a'", "' é'", "'0123456789'", "''"])];
    for (name, ends) in [("trim", [true, true]), ("ltrim", [true, false]), ("rtrim", [false, true])]
    {
        rules.rule(name, params, move |b, call| {
            let set = b.value_of(call.args[1].value).and_then(|set| set.as_text());
            let trim = match set.is_some_and(|set| set.len() <= SHORT_SET) {
                true => kernel!(text::trim_short_set(&str, &str, bool, bool) -> &str),
                false => {
                    kernel!(text::trim_set(arena, &str, &str, bool, bool) -> Result<&str, Full>)
                }
            };
            let args = [call.values(), ends.map(|end| b.literal(end)).into()].concat();
            Ok(b.call(trim, &args))
        });
    }
}

/// For a kernel that cuts its first argument: the kernel that makes an index of that text, and the
/// one that takes the index as a further argument, and then needs constant time.
pub fn indexed(cut: &Kernel) -> Option<[&'static Kernel; 2]> {
    let characters = kernel!(text::indexed::characters(arena, &str) -> Result<&[u8], Full>);
    Some(match cut.path {
        ["text", "substring"] => {
            [characters, kernel!(text::indexed::substring(&str, i64, i64, &[u8]) -> &str)]
        }
        ["text", "slice"] => {
            [characters, kernel!(text::indexed::slice(&str, i64, i64, &[u8]) -> &str)]
        }
        ["text", "left"] => [characters, kernel!(text::indexed::left(&str, i64, &[u8]) -> &str)],
        ["text", "right"] => [characters, kernel!(text::indexed::right(&str, i64, &[u8]) -> &str)],
        ["text", "substring_grapheme"] => [
            kernel!(text::indexed::graphemes(arena, &str) -> Result<&[u8], Full>),
            kernel!(text::indexed::substring_grapheme(&str, i64, i64, &[u8]) -> &str),
        ],
        _ => return None,
    })
}

/// Calls a kernel that gives a length or a position.
pub(super) fn count(b: &mut Builder, kernel: &'static Kernel, args: &[Var]) -> Var {
    let count = b.call(kernel, args).value;
    b.assume_range(count, 0, 1 << 48);
    count
}

pub(super) fn strlen(b: &mut Builder, text: Var) -> Var {
    count(b, kernel!(text::strlen(&str) -> i64), &[text])
}

/// Traps if the `i64` is past `bound`, on the side that `cmp` says.
fn check_bound(b: &mut Builder, position: Var, cmp: Cmp, bound: i64) {
    let (low, high) = b.range(position).unwrap_or((i128::MIN, i128::MAX));
    if [low, high].iter().any(|end| cmp.holds(end.cmp(&bound.into()))) {
        let bound = b.literal(bound);
        let outside = b.compare(cmp, position, bound);
        b.trap_if(outside, TrapKind::OutOfRange, "the offset or length is too large");
    }
}

fn substring(b: &mut Builder, mut args: Vec<Var>, cut: &'static Kernel) -> Lane {
    args.resize_with(3, || b.literal(LONGEST));
    for &position in &args[1..] {
        check_bound(b, position, Cmp::Lt, !LONGEST);
        check_bound(b, position, Cmp::Gt, LONGEST);
    }
    b.call(cut, &args)
}
