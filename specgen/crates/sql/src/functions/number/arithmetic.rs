//! The arithmetic and bitwise operators.

use specgen_ir::error::Result;
use specgen_ir::types::{Int, Type};
use specgen_ir::{Builder, Cmp, Lane, Prim, Ty, Var};
use specgen_runtime::__v1::Cause;

use super::{I128, NUMBER, SIGNED, digits, has_width, int_of, magnitude, power_of_ten};
use super::{with_float, with_unscaled};
use crate::functions::pattern::{ANY_FLOAT, ANY_INT, DECIMAL, INTEGER};
use crate::functions::{BindData, Call, Rules, kernel, with_int};

const SUMS: [(&str, Prim); 3] =
    [("+ add", Prim::Add), ("- subtract", Prim::Sub), ("* multiply", Prim::Mul)];

pub(super) fn register(rules: &mut Rules) {
    let plain = |prim: Prim| {
        move |b: &mut Builder, call: &Call<'_>| Ok(b.arithmetic(prim, &call.values()).into())
    };
    for (names, prim) in SUMS {
        rules.rule(names, &[ANY_INT, ANY_INT], move |b, call| {
            Ok(checked(b, prim, &call.values()).into())
        });
        rules.rule(names, &[ANY_FLOAT, ANY_FLOAT], plain(prim));
        rules.rule(names, &[DECIMAL, DECIMAL], move |b, call| Ok(decimal(b, prim, call).into()));
    }
    rules.rule("+ add", &[NUMBER], |_, call| Ok(call.args[0].value.into()));
    rules.rule("- subtract", &[NUMBER], move |b, call| match call.result {
        Type::Int(_) => Ok(checked(b, Prim::Neg, &call.values()).into()),
        _ => plain(Prim::Neg)(b, call),
    });

    rules.rule("/", &[ANY_FLOAT, ANY_FLOAT], plain(Prim::Div));
    rules.rule("// divide", &[ANY_INT, ANY_INT], |b, call| Ok(divide(b, Prim::Div, call)));
    rules.rule("// divide", &[ANY_FLOAT, ANY_FLOAT], |b, call| {
        let divide = with_float!(Ty::of(call.result), F => kernel!(number::divide_float(F, F) -> Result<F, Cause>));
        Ok(b.call(divide, &call.values()))
    });
    for operand in [ANY_INT, DECIMAL] {
        rules.rule("% mod", &[operand, operand], |b, call| Ok(divide(b, Prim::Rem, call)));
    }
    rules.rule("% mod", &[ANY_FLOAT, ANY_FLOAT], |b, call| {
        let remainder = with_float!(Ty::of(call.result), F => kernel!(maths::remainder(F, F) -> F));
        Ok(b.call(remainder, &call.values()))
    });
    let scale = INTEGER.constant(&["0", "2", "7"]);
    for params in [&[DECIMAL, DECIMAL][..], &[DECIMAL, DECIMAL, scale]] {
        rules.rule("decimal_division", params, decimal_division);
    }

    rules.rule("abs @", &[NUMBER], |b, call| Ok(abs(b, call)));
    rules.rule("sign", &[ANY_INT], |b, call| {
        let (value, zero) = (call.args[0].value, b.int_like(call.args[0].value, 0));
        let sides = [Cmp::Gt, Cmp::Lt].map(|cmp| {
            let is_beyond = b.compare(cmp, value, zero);
            b.convert(is_beyond, Ty::Int(Int::I8))
        });
        Ok(b.arithmetic(Prim::Sub, &sides).into())
    });

    for (name, prim) in [("&", Prim::And), ("|", Prim::Or), ("xor", Prim::Xor)] {
        rules.rule(name, &[ANY_INT, ANY_INT], plain(prim));
    }
    rules.rule("~", &[ANY_INT], plain(Prim::Not));
    let places = ANY_INT.such_as(&["0", "1", "3", "7", "8", "31", "63", "64", "127"]);
    rules.rule("<<", &[ANY_INT, places], |b, call| {
        let shift = with_int!(int_of(b, call.args[0].value), T => kernel!(number::shift_left(T, T) -> Result<T, Cause>));
        Ok(b.call(shift, &call.values()))
    });
    rules.rule(">>", &[ANY_INT, places], |b, call| {
        let shift =
            with_int!(int_of(b, call.args[0].value), T => kernel!(number::shift_right(T, T) -> T));
        Ok(b.call(shift, &call.values()))
    });
    rules.rule("bit_count", &[SIGNED], |b, call| {
        let count =
            with_int!(int_of(b, call.args[0].value), T => kernel!(number::bit_count(T) -> i8));
        Ok(b.call(count, &call.values()))
    });
}

/// An operation on integers that traps on overflow, unless their ranges rule that out.
pub(in crate::functions) fn checked(b: &mut Builder, prim: Prim, args: &[Var]) -> Var {
    b.exact(prim, args).unwrap_or_else(|| {
        let kernel = with_int!(int_of(b, args[0]), T => match prim {
            Prim::Add => kernel!(number::add(T, T) -> Result<T, Cause>),
            Prim::Sub => kernel!(number::subtract(T, T) -> Result<T, Cause>),
            Prim::Mul => kernel!(number::multiply(T, T) -> Result<T, Cause>),
            _ => kernel!(number::negate(T) -> Result<T, Cause>),
        });
        b.call(kernel, args).value
    })
}

fn decimal(b: &mut Builder, prim: Prim, call: &Call<'_>) -> Var {
    let (width, _) = digits(call.result);
    let [left, right] = [0, 1].map(|at| magnitude(b, &call.args[at]));
    let most =
        if prim == Prim::Mul { left.saturating_mul(right) } else { left.saturating_add(right) };
    if most < power_of_ten(width)
        || matches!(call.data, BindData::Decimal { checks_overflow: false })
    {
        return b.arithmetic(prim, &call.values());
    }
    let kernel = with_unscaled!(Ty::of(call.result), T => match prim {
        Prim::Add => kernel!(number::add_decimal(T, T, u8) -> Result<T, Cause>),
        Prim::Sub => kernel!(number::subtract_decimal(T, T, u8) -> Result<T, Cause>),
        _ => kernel!(number::multiply_decimal(T, T, u8) -> Result<T, Cause>),
    });
    let args = [call.args[0].value, call.args[1].value, b.literal(width)];
    let result = b.call(kernel, &args).value;
    has_width(b, result, width)
}

fn divide(b: &mut Builder, prim: Prim, call: &Call<'_>) -> Lane {
    let args = call.values();
    if b.value_of(args[1]).and_then(|divisor| divisor.as_int()).is_some_and(|divisor| divisor > 0) {
        return b.arithmetic(prim, &args).into();
    }
    let kernel = with_int!(int_of(b, args[0]), T => match prim {
        Prim::Div => kernel!(number::divide(T, T) -> Result<T, Cause>),
        _ => kernel!(number::remainder(T, T) -> Result<T, Cause>),
    });
    b.call(kernel, &args)
}

fn decimal_division(b: &mut Builder, call: &Call<'_>) -> Result<Lane> {
    let scale = |ty: &Type| i32::from(digits(ty).1);
    let shift = scale(call.result) + scale(&call.args[1].ty) - scale(&call.args[0].ty);
    let [left, right] = [0, 1].map(|at| b.convert(call.args[at].value, I128));
    let divide = kernel!(number::divide_decimal(i128, i128, i32) -> Result<i128, Cause>);
    let shift = b.literal(shift);
    let quotient = b.call(divide, &[left, right, shift]).value;
    Ok(b.convert(quotient, Ty::of(call.result)).into())
}

fn abs(b: &mut Builder, call: &Call<'_>) -> Lane {
    let value = call.args[0].value;
    let Ty::Int(int) = *b.ty(value) else {
        return b.call(with_float!(b.ty(value), F => kernel!(number::magnitude(F) -> F)), &[value]);
    };
    if b.range(value).is_none_or(|(low, _)| low >= 0) {
        return value.into();
    }
    let most = magnitude(b, &call.args[0]);
    if int.range().is_some_and(|(_, greatest)| most < greatest) {
        let (zero, negated) = (b.int_like(value, 0), b.arithmetic(Prim::Neg, &[value]));
        let is_negative = b.compare(Cmp::Lt, value, zero);
        return b.select(is_negative, negated, value).into();
    }
    let size = b.call(with_int!(int, T => kernel!(number::abs(T) -> Result<T, Cause>)), &[value]);
    b.assume_range(size.value, 0, i128::MAX);
    size
}
