//! Lengths, and the functions whose result is a part of their argument.

use specgen_runtime::TrapKind;

use crate::error::Result;
use crate::functions::pattern::{BIGINT, VARCHAR};
use crate::functions::{Call, Kernel, Pattern, Rules, kernel};
use crate::ir::{Builder, Cmp, Lane, Var};

/// The greatest offset or length that DuckDB's `substring` takes.
const LONGEST: i64 = u32::MAX as i64;

pub(super) const POSITION: Pattern =
    BIGINT.such_as(&["0", "1", "2", "3", "5", "-1", "-2", "-4", "4294967295", "-4294967296"]);

pub(super) fn register(rules: &mut Rules) {
    let length = kernel!(text::length(&str) -> i64);
    rules.rule("length len char_length character_length", &[VARCHAR], move |b, call| {
        Ok(count(b, length, &call.values()).into())
    });
    rules.rule("strlen", &[VARCHAR], |b, call| {
        Ok(count(b, kernel!(text::strlen(&str) -> i64), &call.values()).into())
    });

    let cut = kernel!(text::substring(&str, i64, i64) -> &str);
    for params in [&[VARCHAR, POSITION][..], &[VARCHAR, POSITION, POSITION]] {
        rules.rule("substring substr", params, move |b, call| substring(b, call, cut));
    }

    rules.direct("trim", &[VARCHAR], kernel!(text::trim(&str) -> &str));
    rules.direct("ltrim", &[VARCHAR], kernel!(text::ltrim(&str) -> &str));
    rules.direct("rtrim", &[VARCHAR], kernel!(text::rtrim(&str) -> &str));
    let params = &[VARCHAR, VARCHAR.such_as(&["'a'", "' é'", "'0123456789'", "''"])];
    rules.direct("trim", params, kernel!(text::trim_set(&str, &str) -> &str));
    rules.direct("ltrim", params, kernel!(text::ltrim_set(&str, &str) -> &str));
    rules.direct("rtrim", params, kernel!(text::rtrim_set(&str, &str) -> &str));
}

/// Calls a kernel that gives a length or a position.
pub(super) fn count(b: &mut Builder, kernel: &'static Kernel, args: &[Var]) -> Var {
    let count = b.call(kernel, args).value;
    b.assume_range(count, 0, 1 << 48);
    count
}

/// Traps unless the `i64` is an offset or a length that `substring` takes.
fn check_position(b: &mut Builder, position: Var) {
    let (low, high) = b.range(position).unwrap_or((i128::MIN, i128::MAX));
    for (cmp, bound, may_pass) in
        [(Cmp::Lt, !LONGEST, low < (!LONGEST).into()), (Cmp::Gt, LONGEST, high > LONGEST.into())]
    {
        if may_pass {
            let bound = b.literal(bound);
            let outside = b.compare(cmp, position, bound);
            b.trap_if(outside, TrapKind::OutOfRange, "the offset or length is too large");
        }
    }
}

pub(super) fn substring(b: &mut Builder, call: &Call<'_>, cut: &'static Kernel) -> Result<Lane> {
    let mut args = call.values();
    args.resize_with(3, || b.literal(LONGEST));
    args[1..].iter().for_each(|&position| check_position(b, position));
    Ok(b.call(cut, &args))
}
