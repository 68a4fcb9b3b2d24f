//! Aggregates over a frame for each row, in less than the time of adding up each frame.

use specgen_ir::error::Result;
use specgen_ir::types::Type;
use specgen_ir::{Builder, Cmp, Lane, Ty, Var};

use super::holistic::{best_count, chosen};
use super::quantile::{Ranked, deviation, quantiles};
use super::{Fold, is_positive};
use crate::functions::operand::Operand;
use crate::functions::rows::{fold_range, pair_at, tabulate};
use crate::functions::{Call, kernel};

/// A SQL type that is computed with as `ty`.
fn element(ty: &Ty) -> Type {
    match ty {
        Ty::Bool => Type::Boolean,
        Ty::Int(int) => Type::Int(*int),
        Ty::F32 => Type::Float,
        Ty::F64 => Type::Double,
        Ty::Str => Type::Varchar,
        Ty::Bytes => Type::Blob,
        Ty::Interval => Type::Interval,
        Ty::List(element) => Type::List(element.clone()),
        Ty::Struct(fields) => Type::Struct(fields.clone()),
        Ty::Buffer(_) | Ty::Row(_) => unreachable!("no aggregate keeps {ty:?}"),
    }
}

/// The fold's value for each of `count` rows, by a plan from the runtime's `window::merges`.
/// `read` gives a row's arguments, and whether it counts.
pub fn fold_frames(
    b: &mut Builder,
    fold: &Fold,
    (plan, count): (Var, Var),
    read: impl Fn(&mut Builder, Var) -> Result<(Vec<Lane>, Var)>,
) -> Result<Var> {
    let (init, end) = (fold.init(b), b.length(plan));
    let buffers = init.iter().map(|&var| b.buffer(&element(&b.ty(var).clone()), end));
    let buffers: Vec<Var> = buffers.collect();
    let keep = |b: &mut Builder, state: Vec<Var>| {
        buffers.iter().zip(state).for_each(|(&buffer, var)| b.append(buffer, var.into()));
        Ok(Vec::new())
    };
    let state =
        |b: &mut Builder, number| Vec::from_iter(buffers.iter().map(|&it| b.peek(it, number)));
    keep(b, init)?;
    fold_range(b, [count, end], &[], |b, at, _| {
        let [first, operand] = pair_at(b, plan, at);
        let (first, other) = (state(b, first), operand.over(b, 2_i64));
        let is_row = operand.modulo(b, 2_i64).is(b, Cmp::Eq, 0_i64);
        let add = |b: &mut Builder| {
            let (args, enabled) = read(b, other)?;
            fold.step(b, &first, &args, enabled)
        };
        let next = b.branch(is_row, add, |b| {
            let second = state(b, other);
            fold.merge(b, &first, &second)
        })?;
        keep(b, next)
    })?;
    tabulate(b, count, &fold.result, |b, row| {
        let number = b.element(plan, row).value;
        let state = state(b, number);
        fold.finish(b, &state)
    })
}

/// The rows of each frame in a second order, from the runtime's `window::index`.
#[derive(Clone, Copy)]
pub struct Indexed {
    pub index: Var,
    /// How many rows count in each frame.
    pub sizes: Var,
}

impl Indexed {
    /// The row of `row`'s frame that has `rank` others before it.
    pub fn select(self, b: &mut Builder, row: Var, rank: Var) -> Var {
        b.call(kernel!(window::select(&[u8], i64, i64) -> i64), &[self.index, row, rank]).value
    }

    /// For an aggregate that needs only its rows' order: the argument that gives the order, and
    /// whether it is descending.
    pub fn order_of(name: &str, types: &[Type]) -> Option<(usize, bool)> {
        let arity = types.len();
        match (name, arity) {
            ("median" | "quantile" | "quantile_disc" | "quantile_cont" | "mad", _) => {
                Some((0, false))
            }
            ("min" | "max", 2)
            | ("arg_min" | "argmin" | "min_by" | "arg_max" | "argmax" | "max_by", 3) => {
                // These compare intervals part by part, unlike a sort.
                (types[arity - 2] != Type::Interval).then(|| (arity - 2, name.contains("max")))
            }
            _ => None,
        }
    }

    /// Such an aggregate of a row's frame, if it is served. The first argument is its whole column.
    pub fn aggregate(self, b: &mut Builder, call: &Call<'_>, row: Var) -> Result<Option<Lane>> {
        let Some(ty) = call.args[0].ty.element() else { return Ok(None) };
        let find = Box::new(|b: &mut Builder, rank| {
            let at = self.select(b, row, rank);
            chosen(b, call.args[0].value, ty, at)
        });
        let count = b.element(self.sizes, row).value;
        let ranked = Ranked { ty, count, find };
        match call.name {
            "mad" => deviation(b, &ranked, call.result),
            "median" | "quantile" | "quantile_disc" | "quantile_cont" => {
                quantiles(b, call, &ranked)
            }
            _ => {
                let wanted = best_count(b, call, call.args.len() - 2)?;
                let is_short = count.is(b, Cmp::Lt, wanted);
                let length = b.select(is_short, count, wanted);
                let value = tabulate(b, length, ty, |b, rank| ranked.at(b, rank))?;
                Ok(Some(Lane { valid: is_positive(b, count), value }))
            }
        }
    }
}
