//! The folds that keep one row's value.

use specgen_ir::types::Type;
use specgen_ir::{Builder, Lane, Ty, Var};

use super::{Fold, is_positive};
use crate::functions::generic::{is_ordered, order_key, precedes, without_negative_zero};

/// Which row is kept.
#[derive(Clone, Copy)]
enum Keep {
    First,
    Last,
    /// By the last argument. `ties` says whether a later equal row wins.
    Best {
        is_greatest: bool,
        ties: bool,
    },
}

pub(super) fn fold(name: &str, args: &[Type], result: &Type) -> Option<Fold> {
    let is_greatest = name.contains("max");
    let best = Keep::Best { is_greatest, ties: false };
    let (keep, required) = match (name, args) {
        ("first" | "arbitrary", [_]) => (Keep::First, 0..0),
        ("any_value", [_]) => (Keep::First, 0..1),
        ("last", [_]) => (Keep::Last, 0..0),
        ("min" | "max", [ty]) => {
            let ties = matches!(ty, Type::Float | Type::Double | Type::Interval);
            (Keep::Best { is_greatest, ties }, 0..1)
        }
        ("arg_min" | "argmin" | "min_by" | "arg_max" | "argmax" | "max_by", [_, _]) => (best, 0..2),
        ("arg_min_null" | "arg_max_null", [_, _]) => (best, 1..2),
        ("arg_min_nulls_last" | "arg_max_nulls_last", [_, _]) => (best, 0..0),
        _ => return None,
    };
    let by = args.last()?.clone();
    let is_sort_key = match args {
        [Type::Double, by] => by.is_nested() || matches!(by, Type::Interval | Type::Boolean),
        [_, _] => true,
        _ => result.is_nested(),
    };
    let mut state = vec![Ty::Bool, Ty::of(result)];
    if let Keep::Best { .. } = keep {
        is_ordered(&by).then_some(())?;
        state.extend([Ty::Bool, if by.has_enum() { Ty::I64 } else { Ty::of(&by) }]);
    }

    // A flag that a NULL would have kept the row away for is known to be true.
    let (is_value_required, is_key_required) =
        (required.contains(&0), required.contains(&(args.len() - 1)));
    // A row is its value and, if that chooses, its key, as the state has them.
    let choose = move |b: &mut Builder, is_first, state: &[Var], row: &[Var]| {
        let wins = match keep {
            Keep::First => is_first,
            Keep::Last => Var::TRUE,
            Keep::Best { is_greatest, ties } => {
                let key = Lane { valid: row[2], value: row[3] };
                let mut wins = if ties {
                    let loses = precedes(b, state[3], key.value, is_greatest);
                    b.not(loses)
                } else {
                    precedes(b, key.value, state[3], is_greatest)
                };
                if !is_key_required {
                    let is_over_null = b.not(state[2]);
                    wins = b.or(wins, is_over_null);
                    wins = b.and(wins, key.valid);
                }
                b.or(is_first, wins)
            }
        };
        Ok(row.iter().zip(state).map(|(&new, &old)| b.select(wins, new, old)).collect())
    };
    let step = move |b: &mut Builder, count, state: &[Var], args: &[Lane]| {
        let has_rows = is_positive(b, count);
        let (is_first, mut row) = (b.not(has_rows), vec![args[0].valid, args[0].value]);
        if let Keep::Best { .. } = keep {
            let key = order_key(b, &by, args[args.len() - 1])?;
            row.extend([key.valid, key.value]);
        }
        choose(b, is_first, state, &row)
    };
    let merge = move |b: &mut Builder, _, [first, second]: [&[Var]; 2]| {
        choose(b, Var::FALSE, first, second)
    };
    let ty = result.clone();
    let finish = move |b: &mut Builder, _, state: &[Var]| {
        let kept =
            Lane { valid: if is_value_required { Var::TRUE } else { state[0] }, value: state[1] };
        if is_sort_key { without_negative_zero(b, &ty, kept) } else { Ok(kept) }
    };
    Some(Fold { required, ..Fold::new(result, &state, step, merge, finish) })
}
