//! Powers, logarithms, trigonometry, tests on floats, and functions of whole numbers.

use std::f64::consts::PI;

use specgen_ir::Prim;
use specgen_ir::types::{Int, Type};
use specgen_runtime::__v1::Cause;

use super::{tabulate, with_float, with_unscaled};
use crate::functions::pattern::{ANY_FLOAT, DOUBLE, INTEGER};
use crate::functions::{Pattern, Rules, kernel};

const REAL: Pattern = DOUBLE.such_as(&["0.3", "-0.75", "1", "2", "2.5", "10", "171.5", "1e-9"]);

const WIDE: Pattern =
    Pattern::new("BIGINT or HUGEINT", |ty| matches!(ty, Type::Int(Int::I64 | Int::I128)));

pub(super) fn register(rules: &mut Rules) {
    macro_rules! unary {
        ($module:ident: $($name:ident)+) => {
            $(rules.direct(stringify!($name), &[REAL], kernel!($module::$name(f64) -> f64));)+
        };
    }
    unary!(number: sqrt even);
    macro_rules! tabulated {
        ($($name:ident)+) => {
            $(rules.rule(stringify!($name), &[REAL], |b, call| {
                tabulate::call(b, kernel!(maths::$name(f64) -> f64), call.args[0].value)
            });)+
        };
    }
    // The runtime has tables of its own for logarithms.
    unary!(maths: ln log2);
    tabulated!(exp cbrt gamma lgamma sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh);

    let log10 = kernel!(maths::log10(f64) -> f64);
    rules.direct("log10 log", &[REAL], log10);
    rules.rule("log", &[REAL, REAL], move |b, call| {
        let logs = [1, 0].map(|at| b.call(log10, &[call.args[at].value]).value);
        Ok(b.arithmetic(Prim::Div, &logs).into())
    });
    rules.direct("pow power ** ^", &[REAL, REAL], kernel!(maths::pow(f64, f64) -> f64));
    rules.direct("atan2", &[REAL, REAL], kernel!(maths::atan2(f64, f64) -> f64));
    rules.rule("cot", &[REAL], |b, call| {
        let tangent = b.call(kernel!(maths::tan(f64) -> f64), &call.values()).value;
        let one = b.literal(1.0_f64);
        Ok(b.arithmetic(Prim::Div, &[one, tangent]).into())
    });
    for (name, factor) in [("degrees", 180.0 / PI), ("radians", PI / 180.0)] {
        rules.rule(name, &[REAL], move |b, call| {
            let factor = b.literal(factor);
            Ok(b.arithmetic(Prim::Mul, &[call.args[0].value, factor]).into())
        });
    }

    macro_rules! by_type {
        ($names:literal, $params:expr, $with:ident, $($signature:tt)+) => {
            rules.rule($names, $params, |b, call| {
                let kernel = $with!(b.ty(call.args[0].value), T => kernel!($($signature)+));
                Ok(b.call(kernel, &call.values()))
            })
        };
    }
    by_type!("sign", &[ANY_FLOAT], with_float, number::sign(T) -> i8);
    by_type!("signbit", &[ANY_FLOAT], with_float, number::sign_bit(T) -> bool);
    by_type!("isnan", &[ANY_FLOAT], with_float, number::is_nan(T) -> bool);
    by_type!("isinf", &[ANY_FLOAT], with_float, number::is_infinite(T) -> bool);
    by_type!("isfinite", &[ANY_FLOAT], with_float, number::is_finite(T) -> bool);
    by_type!("nextafter", &[ANY_FLOAT, ANY_FLOAT], with_float, number::next_after(T, T) -> T);
    by_type!("gcd greatest_common_divisor", &[WIDE, WIDE], with_unscaled, number::gcd(T, T) -> Result<T, Cause>);
    by_type!("lcm least_common_multiple", &[WIDE, WIDE], with_unscaled, number::lcm(T, T) -> Result<T, Cause>);

    let count = INTEGER.such_as(&["0", "1", "5", "20", "33", "34", "65", "130", "-1"]);
    let factorial = kernel!(number::factorial(i32) -> Result<i128, Cause>);
    rules.direct("factorial !__postfix", &[count], factorial);
    rules.direct("binom", &[count, count], kernel!(number::binom(i32, i32) -> Result<i128, Cause>));
}
