//! `least` and `greatest`, and how values of any type are ranked.

use specgen_ir::error::Result;
use specgen_ir::types::Type;
use specgen_ir::{Builder, Cmp, Lane, Prim, Ty, Var};
use specgen_runtime::Interval;

use crate::functions::pattern::ANY;
use crate::functions::{Call, Rules, kernel, unsupported};

pub(super) fn register(rules: &mut Rules) {
    for (name, is_greatest) in [("least", false), ("greatest", true)] {
        let rule = rules.rule(name, &[ANY], move |b, call| extreme(b, call, is_greatest));
        rule.variadic(ANY).handles_nulls();
    }
}

/// Whether [`order_key`] serves the type.
pub fn is_ordered(ty: &Type) -> bool {
    !(ty.is_nested() && ty.has_enum())
}

/// A value that sorts as this one does in SQL: an ENUM's code, or else the value itself.
pub fn order_key(b: &mut Builder, ty: &Type, lane: Lane) -> Result<Lane> {
    let Type::Enum(labels) = ty else { return Ok(lane) };
    b.when(lane.valid, &Type::BIGINT, |b| Ok(super::enums::code(b, labels, lane.value).into()))
}

/// Whether the key `a` sorts before `z`, in descending order or else ascending.
pub fn precedes(b: &mut Builder, a: Var, z: Var, is_descending: bool) -> Var {
    b.compare(if is_descending { Cmp::Gt } else { Cmp::Lt }, a, z)
}

/// The value with each `-0.0` in it made `0.0`. DuckDB has no code of its own for some types in
/// some functions, and passes those through its sort keys, which do this.
pub fn without_negative_zero(b: &mut Builder, ty: &Type, lane: Lane) -> Result<Lane> {
    if ty.find(&|ty| matches!(ty, Type::Float | Type::Double)).is_none() {
        return Ok(lane);
    }
    b.when(lane.valid, ty, |b| {
        let value = match ty {
            Type::List(element) | Type::Array(element, _) | Type::Map(element) => {
                b.map(lane.value, element, |b, _, item| without_negative_zero(b, element, item))?
            }
            Type::Struct(fields) => {
                let fields = fields.iter().enumerate().map(|(at, (_, ty))| {
                    let field = b.field(lane.value, at);
                    without_negative_zero(b, ty, field)
                });
                let fields = fields.collect::<Result<Vec<_>>>()?;
                b.pack(ty, &fields)
            }
            _ => {
                let zero = b.placeholder(Ty::of(ty));
                b.arithmetic(Prim::Add, &[lane.value, zero])
            }
        };
        Ok(value.into())
    })
}

fn extreme(b: &mut Builder, call: &Call<'_>, is_greatest: bool) -> Result<Lane> {
    let (ty, mut best) = (call.result, call.args[0].lane());
    if call.args.len() == 1 {
        return Ok(best);
    }
    if !is_ordered(ty) || (ty.is_nested() && ty.find(&|ty| *ty == Type::Interval).is_some()) {
        return Err(unsupported(call));
    }
    let mut best_key = order_key(b, ty, best)?;
    for arg in &call.args[1..] {
        let key = order_key(b, ty, arg.lane())?;
        let is_better = if *ty == Type::Interval {
            let pair = if is_greatest { [best.value, arg.value] } else { [arg.value, best.value] };
            b.call(kernel!(aggregate::parts_precede(Interval, Interval) -> bool), &pair).value
        } else {
            precedes(b, key.value, best_key.value, is_greatest)
        };
        let is_first = b.not(best.valid);
        let wins = b.or(is_first, is_better);
        let wins = b.and(arg.valid, wins);
        best_key.value = b.select(wins, key.value, best_key.value);
        best = Lane {
            valid: b.or(best.valid, arg.valid),
            value: b.select(wins, arg.value, best.value),
        };
    }
    if *ty == Type::Double { Ok(best) } else { without_negative_zero(b, ty, best) }
}
