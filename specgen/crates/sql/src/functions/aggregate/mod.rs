//! Aggregates over values that one request gives rise to.

mod framed;
mod holistic;
mod moments;
mod pick;
mod quantile;
mod streamed;
mod sums;

use specgen_ir::error::Result;
use specgen_ir::types::Type;
use specgen_ir::value::Value;
use specgen_ir::{Builder, Cmp, Lane, Prim, Ty, Var};

pub use self::framed::{Indexed, fold_frames};
pub use self::streamed::of_ranks;
use super::{Call, unsupported};

/// Gives the next state. Its first variable is the count of the rows before this one.
type Step = dyn Fn(&mut Builder, Var, &[Var], &[Lane]) -> Result<Vec<Var>>;

/// Gives the state of two runs of rows together. Each comes with its count, which is not 0.
type Merge = dyn Fn(&mut Builder, [Var; 2], [&[Var]; 2]) -> Result<Vec<Var>>;

/// Gives the result from the count of rows, and the state.
type Finish = dyn Fn(&mut Builder, Var, &[Var]) -> Result<Lane>;

/// An aggregate that takes its rows one at a time, in the state of a loop.
pub struct Fold {
    result: Type,
    /// The state after the count of rows, which every fold keeps.
    init: Vec<(Ty, Value)>,
    /// The arguments in which a NULL makes a row be passed over.
    required: std::ops::Range<usize>,
    /// Whether the result for no rows is NULL, without `finish` being run.
    needs_rows: bool,
    step: Box<Step>,
    merge: Box<Merge>,
    finish: Box<Finish>,
}

impl Fold {
    /// A fold whose state starts as zeros, and that passes over rows with a NULL.
    fn new(
        result: &Type,
        state: &[Ty],
        step: impl Fn(&mut Builder, Var, &[Var], &[Lane]) -> Result<Vec<Var>> + 'static,
        merge: impl Fn(&mut Builder, [Var; 2], [&[Var]; 2]) -> Result<Vec<Var>> + 'static,
        finish: impl Fn(&mut Builder, Var, &[Var]) -> Result<Lane> + 'static,
    ) -> Self {
        Self {
            result: result.clone(),
            init: state.iter().map(|ty| (ty.clone(), ty.placeholder())).collect(),
            required: 0..usize::MAX,
            needs_rows: true,
            step: Box::new(step),
            merge: Box::new(merge),
            finish: Box::new(finish),
        }
    }

    /// The state before any row.
    pub fn init(&self, b: &mut Builder) -> Vec<Var> {
        let count = b.literal(0_i64);
        let rest = self.init.iter().map(|(ty, value)| b.constant(ty.clone(), value.clone()));
        [count].into_iter().chain(rest).collect()
    }

    /// The state after one more row, or the same state unless `enabled`.
    pub fn step(
        &self,
        b: &mut Builder,
        state: &[Var],
        args: &[Lane],
        enabled: Var,
    ) -> Result<Vec<Var>> {
        let required = args.iter().take(self.required.end).skip(self.required.start);
        let counts = b.all([enabled].into_iter().chain(required.map(|arg| arg.valid)));
        let step = |b: &mut Builder| {
            let one = b.literal(1_i64);
            let mut next = vec![b.arithmetic(Prim::Add, &[state[0], one])];
            next.extend((self.step)(b, state[0], &state[1..], args)?);
            Ok(next)
        };
        b.branch(counts, step, |_| Ok(state.to_vec()))
    }

    /// The state of the rows of `first` and then those of `second`.
    fn merge(&self, b: &mut Builder, first: &[Var], second: &[Var]) -> Result<Vec<Var>> {
        let counts = [first[0], second[0]];
        let [has_first, has_second] = counts.map(|count| is_positive(b, count));
        let has_both = b.and(has_first, has_second);
        let both = |b: &mut Builder| {
            let count = b.arithmetic(Prim::Add, &counts);
            Ok([vec![count], (self.merge)(b, counts, [&first[1..], &second[1..]])?].concat())
        };
        b.branch(has_both, both, |b| {
            Ok(first.iter().zip(second).map(|(&one, &two)| b.select(has_first, one, two)).collect())
        })
    }

    /// The aggregate of the rows so far.
    pub fn finish(&self, b: &mut Builder, state: &[Var]) -> Result<Lane> {
        let is_defined = if self.needs_rows { is_positive(b, state[0]) } else { Var::TRUE };
        b.when(is_defined, &self.result, |b| (self.finish)(b, state[0], &state[1..]))
    }
}

fn is_positive(b: &mut Builder, count: Var) -> Var {
    let zero = b.literal(0_i64);
    b.compare(Cmp::Gt, count, zero)
}

/// The aggregate `name` as a fold, unless it needs all its rows at once or is not served.
pub fn fold(name: &str, args: &[Type], result: &Type) -> Option<Fold> {
    sums::fold(name, args, result)
        .or_else(|| pick::fold(name, args, result))
        .or_else(|| moments::fold(name))
}

/// Lowers the aggregate `call.name`. Each argument is a list, not NULL, of the values that the
/// aggregate's argument takes, in order; a constant argument after the first is passed as it is.
/// `count_star` takes any one list.
pub fn over_lists(b: &mut Builder, call: &Call<'_>) -> Result<Lane> {
    let Some(first) = call.args.first() else { return Err(unsupported(call)) };
    if call.name == "count_star" {
        return Ok(b.length(first.value).into());
    }
    let types = call.args.iter().map(|arg| arg.ty.element().unwrap_or(&arg.ty).clone());
    let types: Vec<Type> = types.collect();
    let Some(fold) = fold(call.name, &types, call.result) else {
        return holistic::lower(b, call, &types)?.ok_or_else(|| {
            let args =
                call.args.iter().zip(types).map(|(arg, ty)| super::Arg::new(&ty, arg.lane()));
            unsupported(&Call { args: &args.collect::<Vec<_>>(), ..*call })
        });
    };
    let init = fold.init(b);
    let state = b.fold(first.value, &init, |b, index, item, state| {
        let rest = call.args[1..].iter().map(|arg| match arg.ty.element() {
            Some(_) => b.element(arg.value, index),
            None => arg.lane(),
        });
        let args: Vec<Lane> = [item].into_iter().chain(rest).collect();
        fold.step(b, state, &args, Var::TRUE)
    })?;
    fold.finish(b, &state)
}
