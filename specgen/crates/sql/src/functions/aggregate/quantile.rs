//! Medians and other quantiles.

use specgen_ir::error::Result;
use specgen_ir::types::Type;
use specgen_ir::value::Value;
use specgen_ir::{Builder, Cmp, Lane, Prim, Ty, Var};
use specgen_runtime::__v1::number::decimal_to_float;
use specgen_runtime::__v1::{Cause, Full};
use specgen_runtime::{Interval, List};

use super::holistic::{chosen, order_keys};
use super::is_positive;
use crate::functions::number::{checked, digits};
use crate::functions::operand::Operand;
use crate::functions::rows::search;
use crate::functions::{AnyList, Arg, BindData, Call, Kernel, apply, cast, kernel};

#[derive(Clone, Copy)]
struct Quantile {
    share: f64,
    /// The numerator and the denominator, if it was written as a DECIMAL.
    exact: Option<(i128, i128)>,
}

const HALF: Quantile = Quantile { share: 0.5, exact: None };

fn read((ty, value): &(Type, Value)) -> Option<Quantile> {
    match *value {
        Value::Double(share) => Some(Quantile { share, exact: None }),
        Value::Int(unscaled) => {
            let (_, scale) = digits(ty);
            let exact = Some((unscaled, 10_i128.pow(scale.into())));
            Some(Quantile { share: decimal_to_float(unscaled, scale), exact })
        }
        _ => None,
    }
}

/// The kernel that gives a value between two of the type, if there is one.
fn interpolation(ty: &Type) -> Option<&'static Kernel> {
    Some(match ty {
        Type::Double => kernel!(aggregate::between(f64, f64, f64) -> f64),
        Type::Float => kernel!(aggregate::between_floats(f32, f32, f64) -> f32),
        Type::Decimal { width: ..=18, .. } => {
            kernel!(aggregate::between_decimals(i64, i64, f64) -> i64)
        }
        Type::Decimal { .. } => kernel!(aggregate::between_wide_decimals(i128, i128, f64) -> i128),
        Type::Time | Type::Timestamp(_) | Type::TimestampTz => {
            kernel!(aggregate::between_ticks(i64, i64, f64) -> i64)
        }
        Type::Interval => {
            kernel!(aggregate::between_intervals(Interval, Interval, f64) -> Interval)
        }
        _ => return None,
    })
}

/// Gives the value that has so many before it.
pub(super) type Find<'a> = Box<dyn Fn(&mut Builder, Var) -> Result<Lane> + 'a>;

/// Some values, which are not NULL, in order.
pub(super) struct Ranked<'a> {
    pub ty: &'a Type,
    pub count: Var,
    pub find: Find<'a>,
}

impl<'a> Ranked<'a> {
    pub fn new(b: &mut Builder, list: Var, ty: &'a Type) -> Result<Self> {
        let keys = order_keys(b, list, ty)?;
        let ranked = kernel!(aggregate::ranked(arena, AnyList) -> Result<List<i64>, Full>);
        let order = b.call(ranked, &[keys]).value;
        let find = Box::new(move |b: &mut Builder, rank| {
            let at = b.element(order, rank).value;
            chosen(b, list, ty, at)
        });
        Ok(Self { ty, count: b.length(order), find })
    }

    pub fn reversed(&'a self) -> Self {
        let find = Box::new(|b: &mut Builder, rank| {
            let rank = self.last(b).minus(b, rank);
            (self.find)(b, rank)
        });
        Self { find, ..*self }
    }

    fn last(&self, b: &mut Builder) -> Var {
        let one = b.literal(1_i64);
        b.arithmetic(Prim::Sub, &[self.count, one])
    }

    pub fn at(&self, b: &mut Builder, rank: Var) -> Result<Lane> {
        (self.find)(b, rank)
    }

    fn discrete(&self, b: &mut Builder, quantile: Quantile) -> Result<Lane> {
        let rank = if let Some((numerator, denominator)) = quantile.exact {
            let args = [self.count, b.literal(numerator), b.literal(denominator)];
            b.call(kernel!(aggregate::exact_rank(i64, i128, i128) -> Result<i64, Cause>), &args)
        } else {
            let args = [self.count, b.literal(quantile.share)];
            b.call(kernel!(aggregate::discrete_rank(i64, f64) -> i64), &args)
        };
        self.at(b, rank.value)
    }

    /// The quantile as a `result`, or the discrete one if that type has no values between others.
    fn continuous(&self, b: &mut Builder, quantile: Quantile, result: &Type) -> Result<Lane> {
        let Some(between) = interpolation(result) else { return self.discrete(b, quantile) };
        self.interpolate(b, quantile, between, |b, rank| {
            let value = Arg::new(self.ty, self.at(b, rank)?);
            cast(b, &value, result, false).map(|lane| lane.value)
        })
    }

    /// `value` gives the one that has so many before it.
    fn interpolate(
        &self,
        b: &mut Builder,
        quantile: Quantile,
        between: &'static Kernel,
        value: impl Fn(&mut Builder, Var) -> Result<Var>,
    ) -> Result<Lane> {
        let last = self.last(b);
        let factors = [b.convert(last, Ty::F64), b.literal(quantile.share)];
        let rank = b.arithmetic(Prim::Mul, &factors);
        let below = b.call(kernel!(aggregate::rank_below(f64) -> i64), &[rank]).value;
        let above = b.call(kernel!(aggregate::rank_above(f64) -> i64), &[rank]).value;
        let (low, high) = (value(b, below)?, value(b, above)?);
        let whole = b.convert(below, Ty::F64);
        let share = b.arithmetic(Prim::Sub, &[rank, whole]);
        let mixed = b.call(between, &[low, high, share]).value;
        let is_whole = b.compare(Cmp::Eq, below, above);
        Ok(b.select(is_whole, low, mixed).into())
    }
}

/// `median` and the `quantile` functions.
pub(super) fn quantiles(b: &mut Builder, call: &Call<'_>, ranked: &Ranked) -> Result<Option<Lane>> {
    let BindData::Quantiles { shares, is_descending } = call.data else { return Ok(None) };
    let Some(wanted) = shares.iter().map(read).collect::<Option<Vec<_>>>() else {
        return Ok(None);
    };
    let depth = |ty: &Type| std::iter::successors(Some(ty), |ty| ty.element()).count();
    let each = call.result.element().filter(|_| depth(call.result) > depth(ranked.ty));
    let reversed = ranked.reversed();
    let ranked = if *is_descending { &reversed } else { ranked };
    let has_values = is_positive(b, ranked.count);
    let lane = b.when(has_values, call.result, |b| {
        let values = wanted.iter().map(|&quantile| match call.name {
            "quantile" | "quantile_disc" => ranked.discrete(b, quantile),
            _ => ranked.continuous(b, quantile, each.unwrap_or(call.result)),
        });
        let values = values.collect::<Result<Vec<_>>>()?;
        Ok(match (each, &values[..]) {
            (None, &[value]) => value,
            _ => b.pack(call.result, &values).into(),
        })
    });
    lane.map(Some)
}

/// `mad`: the median of the distances from the median.
pub(super) fn deviation(b: &mut Builder, ranked: &Ranked, result: &Type) -> Result<Option<Lane>> {
    let middle_type = if *ranked.ty == Type::Date { &Type::TIMESTAMP } else { ranked.ty };
    let Some(between) = interpolation(middle_type).and(interpolation(result)) else {
        return Ok(None);
    };
    let has_values = is_positive(b, ranked.count);
    let lane = b.when(has_values, result, |b| {
        let middle = ranked.continuous(b, HALF, middle_type)?.value;
        // Whether a value is below the median, and how far it is from it.
        let gap = |b: &mut Builder, rank| -> Result<(Var, Var)> {
            let value = Arg::new(ranked.ty, ranked.at(b, rank)?);
            let value = cast(b, &value, middle_type, false)?.value;
            Ok((b.compare(Cmp::Lt, value, middle), distance(b, value, middle, result)?.value))
        };
        // The nearest values stand together in order, so a search finds where they start.
        ranked.interpolate(b, HALF, between, |b, rank| {
            let last = ranked.last(b).minus(b, rank);
            let first = search(b, last, |b, first| {
                let next = first.plus(b, rank).plus(b, 1_i64);
                let ((is_below, low), (_, high)) = (gap(b, first)?, gap(b, next)?);
                let is_nearer = b.compare(Cmp::Le, high, low);
                Ok(b.and(is_below, is_nearer))
            })?;
            let last = first.plus(b, rank);
            let (low, high) = (gap(b, first)?.1, gap(b, last)?.1);
            let is_farther = b.compare(Cmp::Gt, high, low);
            Ok(b.select(is_farther, high, low))
        })
    });
    lane.map(Some)
}

fn distance(b: &mut Builder, from: Var, to: Var, result: &Type) -> Result<Lane> {
    let (ty, gap) = match b.ty(from) {
        Ty::F32 | Ty::F64 => (result.clone(), b.arithmetic(Prim::Sub, &[from, to])),
        Ty::Int(int) => (Type::Int(*int), checked(b, Prim::Sub, &[from, to])),
        other => unreachable!("{other:?} has no `mad`"),
    };
    let size = apply(b, "abs", &[Arg::new(&ty, gap)], &ty)?;
    Ok(match result {
        Type::Interval => b.call(kernel!(aggregate::span(i64) -> Interval), &[size.value]),
        _ => size,
    })
}
