//! The aggregates that a stream's state keeps up to date, and how their answers are read.

use std::ops::Range;

use specgen_ir::error::Result;
use specgen_ir::types::{Int, Type};
use specgen_ir::{Builder, Cmp, Lane, Ty, Var};
use specgen_runtime::TrapKind;

use super::holistic::best_count;
use super::quantile::{Ranked, deviation, quantiles};
use super::{Fold, is_positive};
use crate::functions::operand::Operand;
use crate::functions::rows::tabulate;
use crate::functions::{Call, cells, unsupported};

impl Fold {
    /// The state's name for this fold, unless it has none for such arguments.
    pub fn feature(&self, name: &str, args: &[Type]) -> Option<&'static str> {
        let is_greatest = name.contains("max");
        Some(match name {
            "count" | "count_star" | "regr_count" => "count",
            "sum" | "count_if" | "countif" | "avg" | "mean" | "decimal_average" => "sum",
            "fsum" | "kahan_sum" | "sumkahan" | "favg" => "kahan",
            "product" => "product",
            "bool_and" | "bit_and" => "and",
            "bool_or" | "bit_or" => "or",
            "bit_xor" => "xor",
            "first" | "arbitrary" | "any_value" => "first",
            "last" => "last",
            "skewness" | "kurtosis" | "kurtosis_pop" => "moments",
            _ if !is_greatest && !name.contains("min") => ["spread", "joint"][args.len() - 1],
            // A state has an ENUM's labels, which are in another order.
            _ if args.last()?.has_enum() => return None,
            _ => [["min", "max"], ["arg_min", "arg_max"]][args.len() - 1][usize::from(is_greatest)],
        })
    }

    /// The arguments in which a NULL makes a row be passed over.
    pub fn required(&self) -> Range<usize> {
        self.required.clone()
    }

    /// The aggregate, from the answer that the feature has just given for `count` rows.
    pub fn read(&self, b: &mut Builder, feature: &str, args: &[Type], count: Var) -> Result<Lane> {
        let mut state = self.init(b);
        let mut take = |b: &mut Builder, words: &[i64]| {
            for ((var, (ty, _)), &at) in state[1..].iter_mut().zip(&self.init).zip(words) {
                *var = cells::word(b, at, ty);
            }
        };
        match feature {
            "min" | "max" => state[2] = cells::word(b, 1, &self.init[1].0),
            "first" | "last" | "arg_min" | "arg_max" => take(b, &[1, 2]),
            _ => take(b, &[1, 2, 3, 4, 5, 6, 7]),
        }
        if feature == "sum" && matches!(Ty::of(&args[0]), Ty::Int(Int::I128) | Ty::Interval) {
            let overflows = cells::word(b, 3, &Ty::Bool);
            b.trap_if(overflows, TrapKind::OutOfRange, "the sum is out of range");
        }
        state[0] = count;
        self.finish(b, &state)
    }
}

/// An aggregate that needs only its values' order, after a feature of ranks that counted `count`.
pub fn of_ranks(b: &mut Builder, call: &Call<'_>, series: Var, count: Var) -> Result<Lane> {
    let ty = &call.args[0].ty;
    let find =
        Box::new(|b: &mut Builder, rank| Ok(cells::select(b, series, rank, &Ty::of(ty)).into()));
    let ranked = Ranked { ty, count, find };
    let lane = match call.name {
        "mad" => deviation(b, &ranked, call.result)?,
        "min" | "max" => {
            let wanted = best_count(b, call, 0)?;
            let is_short = count.is(b, Cmp::Lt, wanted);
            let (length, reversed) = (b.select(is_short, count, wanted), ranked.reversed());
            let ranked = if call.name == "max" { &reversed } else { &ranked };
            let value = tabulate(b, length, ty, |b, rank| ranked.at(b, rank))?;
            Some(Lane { valid: is_positive(b, count), value })
        }
        _ => quantiles(b, call, &ranked)?,
    };
    lane.ok_or_else(|| unsupported(call))
}
