//! Counts, sums, means and other folds by one operator.

use specgen_ir::error::Result;
use specgen_ir::types::{Int, Type};
use specgen_ir::{Builder, Lane, Prim, Ty, Var};
use specgen_runtime::__v1::Cause;
use specgen_runtime::__v1::number::huge_to_double;
use specgen_runtime::Interval;

use super::{Fold, is_positive};
use crate::functions::number::{I128, checked, digits};
use crate::functions::{Arg, apply, kernel};

pub(super) fn fold(name: &str, args: &[Type], result: &Type) -> Option<Fold> {
    let ty = Ty::of(result);
    Some(match (name, args) {
        ("count" | "count_star" | "regr_count", _) => {
            let finish =
                move |b: &mut Builder, count, _: &[Var]| Ok(b.convert(count, ty.clone()).into());
            let fold = Fold::new(
                result,
                &[],
                |_, _, _, _| Ok(Vec::new()),
                |_, _, _| Ok(Vec::new()),
                finish,
            );
            Fold { needs_rows: false, ..fold }
        }
        ("sum" | "count_if" | "countif", [arg]) => {
            let is_wide = matches!(arg, Type::Decimal { width: 19.., .. });
            summed(arg, result, move |b, _, sum| {
                if !is_wide {
                    return sum;
                }
                let add = kernel!(number::add_decimal(i128, i128, u8) -> Result<i128, Cause>);
                let args = [sum, b.literal(0_i128), b.literal(38_u8)];
                b.call(add, &args).value
            })?
        }
        ("avg" | "mean", [arg]) => {
            let of = arg.clone();
            summed(arg, result, move |b, count, sum| mean(b, &of, count, sum))?
        }
        ("decimal_average", [arg]) => summed(arg, result, move |b, count, sum| {
            let args = [sum, b.convert(count, I128)];
            let mean = b.call(kernel!(number::div_even(i128, i128) -> i128), &args).value;
            b.convert(mean, ty.clone())
        })?,
        ("fsum" | "kahan_sum" | "sumkahan", [_]) => {
            kahan(result, |_, _, state| Ok(state[0].into()))
        }
        ("favg", [_]) => kahan(result, |b, count, state| {
            let parts = [0, 1].map(|at| mean(b, &Type::Double, count, state[at]));
            Ok(b.arithmetic(Prim::Sub, &parts).into())
        }),
        ("product", [_]) => reduced(Prim::Mul, result),
        ("bool_and" | "bit_and", [_]) => reduced(Prim::And, result),
        ("bool_or" | "bit_or", [_]) => reduced(Prim::Or, result),
        ("bit_xor", [_]) => reduced(Prim::Xor, result),
        _ => return None,
    })
}

fn reduced(prim: Prim, result: &Type) -> Fold {
    let step = move |b: &mut Builder, count, state: &[Var], args: &[Lane]| {
        let (has_rows, next) =
            (is_positive(b, count), b.arithmetic(prim, &[state[0], args[0].value]));
        Ok(vec![b.select(has_rows, next, args[0].value)])
    };
    let merge = move |b: &mut Builder, _, [first, second]: [&[Var]; 2]| {
        Ok(vec![b.arithmetic(prim, &[first[0], second[0]])])
    };
    Fold::new(result, &[Ty::of(result)], step, merge, |_, _, state| Ok(state[0].into()))
}

/// A fold that sums its argument. `finish` gets the count and the sum, an `i128` if it is exact.
fn summed(
    arg: &Type,
    result: &Type,
    finish: impl Fn(&mut Builder, Var, Var) -> Var + 'static,
) -> Option<Fold> {
    let ty = match Ty::of(arg) {
        ty @ (Ty::F64 | Ty::Interval) => ty,
        Ty::Bool => I128,
        Ty::Int(int) if int != Int::U128 => I128,
        _ => return None,
    };
    let may_overflow = Ty::of(arg) == I128;
    let step = move |b: &mut Builder, _, state: &[Var], args: &[Lane]| {
        let terms = [state[0], b.convert(args[0].value, b.ty(state[0]).clone())];
        Ok(vec![match b.ty(state[0]) {
            Ty::Interval => {
                let terms = terms.map(|term| Arg::new(&Type::Interval, term));
                apply(b, "+", &terms, &Type::Interval)?.value
            }
            _ if may_overflow => checked(b, Prim::Add, &terms),
            _ => b.arithmetic(Prim::Add, &terms),
        }])
    };
    let merge = move |b: &mut Builder, [count, _]: [Var; 2], [first, second]: [&[Var]; 2]| {
        step(b, count, first, &[second[0].into()])
    };
    Some(Fold::new(result, &[ty], step, merge, move |b, count, state| {
        Ok(finish(b, count, state[0]).into())
    }))
}

fn mean(b: &mut Builder, of: &Type, count: Var, sum: Var) -> Var {
    let unit = b.literal(huge_to_double(10_i128.pow(digits(of).1.into())));
    let (kernel, args) = match of {
        Type::Double | Type::Int(Int::I16) | Type::Decimal { width: ..=4, .. } => {
            let sum = if *of == Type::Double { sum } else { b.convert(sum, Ty::I64) };
            let [sum, count] = [sum, count].map(|var| b.convert(var, Ty::F64));
            let divisor = b.arithmetic(Prim::Mul, &[count, unit]);
            return b.arithmetic(Prim::Div, &[sum, divisor]);
        }
        Type::Int(_) | Type::Decimal { .. } => {
            (kernel!(aggregate::mean(i128, i64, f64) -> f64), &[sum, count, unit][..])
        }
        Type::Interval => {
            (kernel!(aggregate::mean_interval(Interval, i64) -> Interval), &[sum, count][..])
        }
        _ => (kernel!(aggregate::mean_ticks(i128, i64) -> i64), &[sum, count][..]),
    };
    b.call(kernel, args).value
}

fn kahan(result: &Type, finish: fn(&mut Builder, Var, &[Var]) -> Result<Lane>) -> Fold {
    let merge = |b: &mut Builder, [count, _]: [Var; 2], [first, second]: [&[Var]; 2]| {
        let state = [first[0], b.arithmetic(Prim::Add, &[first[1], second[1]])];
        compensated(b, count, &state, &[second[0].into()])
    };
    Fold::new(result, &[Ty::F64, Ty::F64], compensated, merge, finish)
}

/// Kahan's step: the state is the sum and its error.
fn compensated(b: &mut Builder, _: Var, state: &[Var], args: &[Lane]) -> Result<Vec<Var>> {
    let term = b.arithmetic(Prim::Sub, &[args[0].value, state[1]]);
    let sum = b.arithmetic(Prim::Add, &[state[0], term]);
    let added = b.arithmetic(Prim::Sub, &[sum, state[0]]);
    Ok(vec![sum, b.arithmetic(Prim::Sub, &[added, term])])
}
