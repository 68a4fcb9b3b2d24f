//! Casts among BOOLEAN, the numbers and text.

use specgen_ir::types::{Int, Type};
use specgen_ir::{Builder, Cmp, Prim, Ty, Var};
use specgen_runtime::__v1::{Cause, Full};

use super::{I128, NUMBER, digits, has_width, int_of, magnitude, power_of_ten};
use super::{with_float, with_unscaled};
use crate::functions::pattern::{ANY_FLOAT, ANY_INT, BOOLEAN, DECIMAL, VARCHAR};
use crate::functions::{Arg, Pattern, Rules, kernel, with_int};

const NUMERAL: Pattern = VARCHAR.such_as(&[
    "'0'",
    "'-7'",
    "' 42 '",
    "'+1_000'",
    "'2.5'",
    "'-.05'",
    "'1.5e2'",
    "'15e-1'",
    "'0x1F'",
    "'0b11'",
    "'128'",
    "'9223372036854775808'",
    "'1e400'",
    "'-inf'",
    "'nan'",
    "'1 2'",
]);

/// Gives a value of the type for one that is not NULL.
type Cast = fn(&mut Builder, &Arg, &Type) -> Var;

pub(super) fn register(rules: &mut Rules) {
    let truths = VARCHAR.such_as(&["'t'", "'TRUE'", "'no'", "'0'", "'on'", "' y'"]);
    let casts: [(Pattern, Pattern, Cast); _] = [
        (BOOLEAN, NUMBER, from_boolean),
        (NUMBER, BOOLEAN, |b, from, _| {
            let zero = b.placeholder(Ty::of(&from.ty));
            b.compare(Cmp::Ne, from.value, zero)
        }),
        (ANY_INT, ANY_INT, |b, from, to| to_integer(b, from.value, to)),
        (ANY_INT, ANY_FLOAT, |b, from, to| integer_to_float(b, from.value, Ty::of(to))),
        (ANY_INT, DECIMAL, to_decimal),
        (ANY_FLOAT, ANY_INT, float_to_integer),
        (ANY_FLOAT, ANY_FLOAT, |b, from, to| match to {
            Type::Double => b.convert(from.value, Ty::F64),
            _ => b.call(kernel!(number::to_float(f64) -> Result<f32, Cause>), &[from.value]).value,
        }),
        (ANY_FLOAT, DECIMAL, float_to_decimal),
        (DECIMAL, ANY_INT, |b, from, to| {
            let (whole, _) = drop_decimals(b, from, digits(&from.ty).1);
            to_integer(b, whole, to)
        }),
        (DECIMAL, ANY_FLOAT, decimal_to_float),
        (DECIMAL, DECIMAL, to_decimal),
        (truths, BOOLEAN, |b, from, _| {
            b.call(kernel!(number::parse_bool(&str) -> Result<bool, Cause>), &[from.value]).value
        }),
        (NUMERAL, ANY_INT, |b, from, to| {
            let parse = with_int!(integer(to), T => kernel!(number::parse_integer<T>(&str) -> Result<T, Cause>));
            b.call(parse, &[from.value]).value
        }),
        (NUMERAL, ANY_FLOAT, |b, from, to| {
            let parse = with_float!(Ty::of(to), F => kernel!(number::parse_float<F>(&str) -> Result<F, Cause>));
            b.call(parse, &[from.value]).value
        }),
        (NUMERAL, DECIMAL, |b, from, to| {
            let parse = with_unscaled!(Ty::of(to), T => kernel!(number::parse_decimal<T>(&str, u8, u8) -> Result<T, Cause>));
            let args = with_digits(b, from.value, to);
            b.call(parse, &args).value
        }),
        (BOOLEAN, VARCHAR, |b, from, _| {
            b.call(kernel!(number::bool_text(bool) -> &str), &[from.value]).value
        }),
        (ANY_INT, VARCHAR, integer_text),
        (ANY_FLOAT, VARCHAR, |b, from, _| {
            let text = with_float!(Ty::of(&from.ty), F => kernel!(number::float_text(arena, F) -> Result<&str, Full>));
            b.call(text, &[from.value]).value
        }),
        (DECIMAL, VARCHAR, |b, from, _| {
            let text = kernel!(number::decimal_text(arena, i128, u8, u8) -> Result<&str, Full>);
            let wide = b.convert(from.value, I128);
            let args = with_digits(b, wide, &from.ty);
            b.call(text, &args).value
        }),
    ];
    for (from, to, cast) in casts {
        rules.cast(from, to, move |b, call| Ok(cast(b, &call.args[0], call.result).into()));
    }
}

fn integer(ty: &Type) -> Int {
    match ty {
        Type::Int(int) => *int,
        other => unreachable!("{other} is no integer"),
    }
}

/// `value`, then the width and the scale of `ty`.
fn with_digits(b: &mut Builder, value: Var, ty: &Type) -> [Var; 3] {
    let (width, scale) = digits(ty);
    [value, b.literal(width), b.literal(scale)]
}

fn from_boolean(b: &mut Builder, from: &Arg, to: &Type) -> Var {
    let (width, scale) = digits(to);
    match Ty::of(to) {
        // Where there is no room for a whole digit, DuckDB sets the last decimal.
        ty @ Ty::Int(_) => {
            let bit = b.convert(from.value, ty);
            scale_up(b, bit, if width > scale { scale } else { 0 })
        }
        ty => {
            let bit = b.convert(from.value, Ty::I32);
            b.convert(bit, ty)
        }
    }
}

/// An integer as a HUGEINT, which only a UHUGEINT can fail to be.
fn widen(b: &mut Builder, value: Var) -> Var {
    if b.fits(value, Int::I128) {
        return b.convert(value, I128);
    }
    b.call(kernel!(number::signed(u128) -> Result<i128, Cause>), &[value]).value
}

fn to_integer(b: &mut Builder, value: Var, to: &Type) -> Var {
    let int = integer(to);
    if b.fits(value, int) {
        return b.convert(value, Ty::Int(int));
    }
    let wide = widen(b, value);
    if int == Int::I128 {
        return wide;
    }
    let narrow = with_int!(int, T => kernel!(number::narrow<T>(i128) -> Result<T, Cause>));
    b.call(narrow, &[wide]).value
}

fn integer_to_float(b: &mut Builder, value: Var, to: Ty) -> Var {
    let is_exact = b.range(value).is_some_and(|(low, high)| -(1 << 53) <= low && high <= 1 << 53);
    let value = match int_of(b, value) {
        Int::I128 | Int::U128 if is_exact => b.convert(value, Ty::I64),
        Int::I128 => b.call(kernel!(number::huge_to_double(i128) -> f64), &[value]).value,
        Int::U128 => b.call(kernel!(number::unsigned_huge_to_double(u128) -> f64), &[value]).value,
        _ => value,
    };
    b.convert(value, to)
}

fn float_to_integer(b: &mut Builder, from: &Arg, to: &Type) -> Var {
    let round =
        with_int!(integer(to), T => kernel!(number::to_integer<T>(f64) -> Result<T, Cause>));
    let wide = b.convert(from.value, Ty::F64);
    b.call(round, &[wide]).value
}

fn float_to_decimal(b: &mut Builder, from: &Arg, to: &Type) -> Var {
    let round = with_unscaled!(Ty::of(to), T => kernel!(number::double_to_decimal<T>(f64, u8, u8) -> Result<T, Cause>));
    let wide = b.convert(from.value, Ty::F64);
    let args = with_digits(b, wide, to);
    let unscaled = b.call(round, &args).value;
    has_width(b, unscaled, digits(to).0)
}

fn decimal_to_float(b: &mut Builder, from: &Arg, to: &Type) -> Var {
    let (_, scale) = digits(&from.ty);
    if scale == 0 {
        return integer_to_float(b, from.value, Ty::of(to));
    }
    if *to == Type::Double && scale <= 22 && magnitude(b, from) <= 1 << 53 {
        // Both operands are exact, so the quotient is rounded once.
        let narrow = b.convert(from.value, Ty::I64);
        let operands = [b.convert(narrow, Ty::F64), b.literal(power_of_ten(scale) as f64)];
        return b.arithmetic(Prim::Div, &operands);
    }
    let cast = with_float!(Ty::of(to), F => kernel!(number::decimal_to_float<F>(i128, u8) -> F));
    let args = [b.convert(from.value, I128), b.literal(scale)];
    b.call(cast, &args).value
}

/// `value * 10^places`, which must not overflow.
pub(super) fn scale_up(b: &mut Builder, value: Var, places: u8) -> Var {
    if places == 0 {
        return value;
    }
    let unit = b.int_like(value, power_of_ten(places));
    b.arithmetic(Prim::Mul, &[value, unit])
}

/// The value rounded to `places` fewer decimals, and the greatest magnitude that this can have.
fn drop_decimals(b: &mut Builder, from: &Arg, places: u8) -> (Var, i128) {
    let most = magnitude(b, from);
    if places == 0 {
        return (from.value, most);
    }
    let unit = b.int_like(from.value, power_of_ten(places));
    let round = with_unscaled!(b.ty(unit), T => kernel!(number::div_round(T, T) -> T));
    (b.call(round, &[from.value, unit]).value, most / power_of_ten(places) + 1)
}

fn to_decimal(b: &mut Builder, from: &Arg, to: &Type) -> Var {
    let ((_, from_scale), (width, scale)) = (digits(&from.ty), digits(to));
    let (mut value, most) = drop_decimals(b, from, from_scale.saturating_sub(scale));
    let added = scale.saturating_sub(from_scale);
    if most >= power_of_ten(width - added) {
        value = if b.fits(value, Int::I64) { b.convert(value, Ty::I64) } else { widen(b, value) };
        let fit =
            with_unscaled!(b.ty(value), T => kernel!(number::fit_width(T, u8) -> Result<T, Cause>));
        let room = b.literal(width - added);
        value = b.call(fit, &[value, room]).value;
        has_width(b, value, width - added);
    }
    let value = b.convert(value, Ty::of(to));
    scale_up(b, value, added)
}

fn integer_text(b: &mut Builder, from: &Arg, _: &Type) -> Var {
    // With no conversion between, text that is joined from it can take the number itself.
    let (ty, text) = if *b.ty(from.value) == Ty::Int(Int::I32) {
        (Ty::Int(Int::I32), kernel!(number::integer_text(arena, i32) -> Result<&str, Full>))
    } else if b.fits(from.value, Int::I64) {
        (Ty::I64, kernel!(number::integer_text(arena, i64) -> Result<&str, Full>))
    } else if b.fits(from.value, Int::I128) {
        (I128, kernel!(number::integer_text(arena, i128) -> Result<&str, Full>))
    } else {
        (Ty::Int(Int::U128), kernel!(number::unsigned_text(arena, u128) -> Result<&str, Full>))
    };
    let value = b.convert(from.value, ty);
    b.call(text, &[value]).value
}
