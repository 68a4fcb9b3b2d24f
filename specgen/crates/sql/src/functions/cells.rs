//! How values pass into a stream's state and out of it.

use specgen_ir::error::{Error, Result};
use specgen_ir::types::{Int, Type};
use specgen_ir::{Builder, Cmp, Lane, Ty, Var, kernel};
use specgen_runtime::__v1::Full;
use specgen_runtime::Interval;

use super::operand::Operand;

/// Evaluates `$body` with `$alias` naming the Rust type that a state keeps `$ty` as.
macro_rules! with_cell {
    ($ty:expr, $alias:ident => $body:expr) => {
        with_cell!(@ $ty, $alias, $body, Ty::F64 => f64, Ty::Int(Int::I128) => i128,
            Ty::Int(Int::U128) => u128, Ty::Interval => Interval, Ty::Str => &'a str,
            Ty::Bytes => &'a [u8], _ => i64)
    };
    (@ $ty:expr, $alias:ident, $body:expr, $($pattern:pat => $rust:ty),+) => {
        match widened($ty) {
            $($pattern => {
                #[allow(unused_lifetimes, reason = "only text borrows")]
                type $alias<'a> = $rust;
                $body
            })+
        }
    };
}

fn widened(ty: &Ty) -> Ty {
    match ty {
        Ty::F32 => Ty::F64,
        Ty::Int(Int::U64) => Ty::Int(Int::I128),
        Ty::Int(Int::I128 | Int::U128) => ty.clone(),
        Ty::Bool | Ty::Int(_) => Ty::I64,
        _ => ty.clone(),
    }
}

fn narrowed(b: &mut Builder, lane: Lane, ty: &Ty) -> Lane {
    let value = match ty {
        Ty::Bool => lane.value.is(b, Cmp::Ne, 0_i64),
        _ => b.convert(lane.value, ty.clone()),
    };
    Lane { value, ..lane }
}

/// What a state's description calls a column of this type.
pub fn kind(ty: &Type) -> Result<&'static str> {
    if ty.is_nested() || ty.unsupported().is_some() {
        return Err(Error::refused(format!("a window over a stream cannot keep values of {ty}"))
            .help("give it each field in a window of its own, or the value as text"));
    }
    Ok(match widened(&Ty::of(ty)) {
        Ty::F64 => "float",
        Ty::Int(Int::I128) => "wide",
        Ty::Int(Int::U128) => "unsigned",
        Ty::Interval => "interval",
        Ty::Str | Ty::Bytes => "text",
        _ => "integer",
    })
}

/// Gives a series one of the event's columns.
pub fn put(b: &mut Builder, series: Var, column: usize, lane: Lane) {
    let ty = b.ty(lane.value).clone();
    let kernel = with_cell!(&ty, T => kernel!(stream::put(live, i64, i64, bool, T<'_>) -> bool));
    let args = [series, b.literal(column as i64), lane.valid, b.convert(lane.value, widened(&ty))];
    b.call(kernel, &args);
}

/// A column of the frame's row that has `rank` others before it.
pub fn cell(b: &mut Builder, series: Var, column: usize, rank: Var, ty: &Ty) -> Lane {
    let kernel = with_cell!(ty, T => kernel!(stream::cell<T<'_>>(live, arena, i64, i64, i64) -> Result<Option<T<'_>>, Full>));
    let args = [series, b.literal(column as i64), rank];
    let lane = b.call(kernel, &args);
    narrowed(b, lane, ty)
}

/// The value at a word of the last feature's answer.
pub fn word(b: &mut Builder, at: i64, ty: &Ty) -> Var {
    let kernel =
        with_cell!(ty, T => kernel!(stream::word<T<'_>>(live, arena, i64) -> Result<T<'_>, Full>));
    let at = b.literal(at);
    let lane = b.call(kernel, &[at]);
    narrowed(b, lane, ty).value
}

/// The value that has `rank` others before it, after a feature of ranks.
pub fn select(b: &mut Builder, series: Var, rank: Var, ty: &Ty) -> Var {
    let kernel = with_cell!(ty, T => kernel!(stream::select<T<'_>>(live, arena, i64, i64) -> Result<T<'_>, Full>));
    let lane = b.call(kernel, &[series, rank]);
    narrowed(b, lane, ty).value
}
