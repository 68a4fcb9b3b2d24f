//! Arithmetic, maths and the casts of numbers.

mod arithmetic;
mod cast;
mod maths;
mod round;
mod tabulate;

pub(super) use arithmetic::checked;
use specgen_ir::types::{Int, Type};
use specgen_ir::{Builder, Ty, Var};

use super::{Arg, Pattern, Rules};

pub(super) fn register(rules: &mut Rules) {
    arithmetic::register(rules);
    cast::register(rules);
    maths::register(rules);
    round::register(rules);
}

const NUMBER: Pattern = Pattern::new("number", |ty| {
    matches!(ty, Type::Int(_) | Type::Float | Type::Double | Type::Decimal { .. })
});

const SIGNED: Pattern =
    Pattern::new("signed integer", |ty| matches!(ty, Type::Int(int) if int.is_signed()));

/// Evaluates `$body` with `$alias` naming the Rust type whose pattern `$ty` matches.
macro_rules! with_type {
    ($ty:expr, $alias:ident => $body:expr; $($pattern:pat => $rust:ty),+) => {
        match $ty {
            $($pattern => {
                type $alias = $rust;
                $body
            })+
        }
    };
}

/// [`with_int`](super::with_int) for the [`Ty`] of a float.
macro_rules! with_float {
    ($ty:expr, $alias:ident => $body:expr) => {
        $crate::functions::number::with_type!($ty, $alias => $body; specgen_ir::Ty::F32 => f32, _ => f64)
    };
}

/// [`with_int`](super::with_int) for the [`Ty`] of a DECIMAL.
macro_rules! with_unscaled {
    ($ty:expr, $alias:ident => $body:expr) => {
        $crate::functions::number::with_type!($ty, $alias => $body;
            specgen_ir::Ty::Int(specgen_ir::types::Int::I64) => i64, _ => i128)
    };
}

pub(super) use {with_float, with_type, with_unscaled};

pub(super) const I128: Ty = Ty::Int(Int::I128);

/// The width of an integer variable.
fn int_of(b: &Builder, var: Var) -> Int {
    match b.ty(var) {
        Ty::Int(int) => *int,
        other => unreachable!("{other:?} is no integer"),
    }
}

/// The width and the scale of a DECIMAL. An integer's scale is 0, and its width sets no limit.
pub(super) fn digits(ty: &Type) -> (u8, u8) {
    match ty {
        Type::Decimal { width, scale } => (*width, *scale),
        _ => (39, 0),
    }
}

fn power_of_ten(exponent: u8) -> i128 {
    10_i128.saturating_pow(exponent.into())
}

/// The greatest magnitude that an integer or an unscaled DECIMAL can have. It saturates.
fn magnitude(b: &Builder, arg: &Arg) -> i128 {
    let (low, high) = b.range(arg.value).unwrap_or((0, i128::MAX));
    let by_range = low.saturating_abs().max(high.saturating_abs());
    match arg.ty {
        Type::Decimal { width, .. } => by_range.min(power_of_ten(width) - 1),
        _ => by_range,
    }
}

/// Records that a kernel's result has at most `width` digits.
fn has_width(b: &mut Builder, result: Var, width: u8) -> Var {
    let most = power_of_ten(width) - 1;
    b.assume_range(result, -most, most);
    result
}
