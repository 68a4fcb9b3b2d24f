//! GROUP BY and aggregates, over rows that one request gives rise to.

use specgen_ir::error::Result;
use specgen_ir::types::Type;
use specgen_ir::{Builder, Lane, Ty, Var};
use specgen_runtime::__v1::Full;

use super::lists::sorter;
use super::steps::{Opened, UNREAD, each};
use super::{Lowerer, servable};
use crate::functions::aggregate::{self, Fold};
use crate::functions::operand::Operand;
use crate::functions::rows::{self, Sorter};
use crate::functions::{AnyList, Arg, Call, kernel};
use crate::plan::{Aggregate, Binder, ExprId, Rows};

/// Gives the value of one of an aggregate's inputs for the current row.
pub(super) type Read<'r> = &'r dyn Fn(&mut Builder, ExprId) -> Result<Lane>;

/// Takes the state before a row to the state after it.
pub(super) type Step<'s> = &'s dyn Fn(&mut Builder, &[Var], Read<'_>) -> Result<Vec<Var>>;

/// How one aggregate gathers its rows.
enum Gather {
    /// In this many variables of the loop's state.
    Running(Fold, usize),
    /// In a buffer for each argument and sort key that is not a constant parameter.
    Kept(Vec<Option<Var>>),
}

impl<'a> Lowerer<'a> {
    pub(super) fn group<'s>(
        &'s self,
        b: &mut Builder,
        binder: Binder,
        keys: &'a Rows,
        aggregates: &'a [Aggregate],
        by_arrival: bool,
    ) -> Result<Opened<'s>> {
        let width = keys.columns.len();
        let is_read = |at: usize| self.plan().live.contains(&(binder, width + at));
        let aggregates: Vec<Option<&Aggregate>> = aggregates
            .iter()
            .enumerate()
            .map(|(at, aggregate)| is_read(at).then_some(aggregate))
            .collect();
        if width == 0 {
            let capacity = self.capacity(b, &keys.steps)?;
            let results = self.aggregate(b, &aggregates, capacity, |b, init, step| {
                self.fold(b, &keys.steps, init, false, &|b, state| {
                    step(b, state, &|b, id| self.value(b, id))
                })
            })?;
            self.bind_lanes(binder, results);
            return Ok(Opened::If(Var::TRUE));
        }

        let mut inputs = keys.columns.clone();
        for input in aggregates.iter().flatten().flat_map(|aggregate| aggregate.inputs()) {
            if !inputs.contains(&input) && self.exprs.value_of(input).is_none() {
                inputs.push(input);
            }
        }
        let rows = self.collect(b, &[(&keys.steps, inputs.iter().copied().map(Some).collect())])?;
        b.site.column = "group".into();
        let lists: Vec<Var> = rows.columns.iter().flatten().copied().collect();
        let all = rows::unsorted(b, rows.count);
        let order = rows::refined(b, all, &ascending(&lists[..width]));
        let runs = rows::runs(b, order, by_arrival);
        let groups = b.length(runs);
        Ok(each(b, groups, move |b, group| {
            let places = rows::pair_at(b, runs, group);
            let size = places[1].minus(b, places[0]);
            let results = self.aggregate(b, &aggregates, size, |b, init, step| {
                rows::fold_rows(b, order, places, init, |b, position, state| {
                    step(b, state, &|b, id| match inputs.iter().position(|&input| input == id) {
                        Some(at) => Ok(b.element(lists[at], position)),
                        None => self.value(b, id),
                    })
                })
            })?;
            let first = rows::row_at(b, order, places[0]);
            let keys: Vec<Lane> = lists[..width].iter().map(|&key| b.element(key, first)).collect();
            self.bind_lanes(binder, [keys, results].concat());
            Ok(())
        }))
    }

    /// The value of each aggregate over the rows that `feed` folds over, of which there are
    /// about `size`.
    pub(super) fn aggregate(
        &self,
        b: &mut Builder,
        aggregates: &[Option<&Aggregate>],
        size: Var,
        feed: impl FnOnce(&mut Builder, &[Var], Step<'_>) -> Result<Vec<Var>>,
    ) -> Result<Vec<Lane>> {
        let (mut init, mut gathers) = (Vec::new(), Vec::new());
        for &aggregate in aggregates.iter().flatten() {
            let gather = self
                .gather(b, aggregate, size, &mut init)
                .map_err(|e| e.at(aggregate.span.clone()))?;
            gathers.push((aggregate, gather));
        }
        let state = feed(b, &init, &|b, state, read| {
            let mut next = Vec::new();
            for (aggregate, gather) in &gathers {
                let inputs: Vec<Lane> =
                    aggregate.inputs().map(|id| read(b, id)).collect::<Result<_>>()?;
                let filter = aggregate.filter.and(inputs.last());
                let enabled = filter.map_or(Var::TRUE, |test| b.and(test.valid, test.value));
                b.site.operation = aggregate.name.clone();
                match gather {
                    Gather::Running(fold, size) => {
                        let (own, args) =
                            (&state[next.len()..][..*size], &inputs[..aggregate.args.len()]);
                        next.extend(fold.step(b, own, args, enabled)?);
                    }
                    Gather::Kept(buffers) => {
                        let keep = |b: &mut Builder| {
                            let kept = buffers.iter().zip(&inputs);
                            kept.for_each(|(buffer, &lane)| {
                                buffer.iter().for_each(|&to| b.append(to, lane))
                            });
                            Ok(Vec::new())
                        };
                        b.branch(enabled, keep, |_| Ok(Vec::new()))?;
                    }
                }
            }
            Ok(next)
        })?;
        let (mut state, mut results) = (&state[..], Vec::new());
        for (aggregate, gather) in &gathers {
            (b.site.column, b.site.operation) = (aggregate.name.clone(), aggregate.name.clone());
            let result = match gather {
                Gather::Running(fold, size) => {
                    fold.finish(b, state.split_off(..*size).unwrap_or_default())
                }
                Gather::Kept(buffers) => self.over_buffers(b, aggregate, buffers),
            };
            results.push(result.map_err(|error| error.at(aggregate.span.clone()))?);
        }
        let mut results = results.into_iter();
        Ok(aggregates
            .iter()
            .map(|read| read.and_then(|_| results.next()).unwrap_or(UNREAD))
            .collect())
    }

    fn gather(
        &self,
        b: &mut Builder,
        aggregate: &Aggregate,
        size: Var,
        init: &mut Vec<Var>,
    ) -> Result<Gather> {
        let types: Vec<Type> = aggregate.args.iter().map(|&id| self.exprs[id].ty.clone()).collect();
        types.iter().chain([&aggregate.ty]).try_for_each(servable)?;
        b.site.column = aggregate.name.clone();
        let is_plain = types.is_empty() || (!aggregate.is_distinct && aggregate.order.is_empty());
        if let Some(fold) = aggregate::fold(&aggregate.name, &types, &aggregate.ty)
            && is_plain
        {
            let state = fold.init(b);
            init.extend(&state);
            return Ok(Gather::Running(fold, state.len()));
        }
        let kept = aggregate.inputs().take(types.len() + aggregate.order.len()).enumerate();
        let buffers = kept.map(|(at, id)| {
            let is_parameter = at > 0 && self.exprs.value_of(id).is_some();
            let ty = &self.exprs[id].ty;
            (!is_parameter).then(|| servable(ty).map(|()| b.buffer(ty, size))).transpose()
        });
        buffers.collect::<Result<_>>().map(Gather::Kept)
    }

    fn over_buffers(
        &self,
        b: &mut Builder,
        aggregate: &Aggregate,
        buffers: &[Option<Var>],
    ) -> Result<Lane> {
        let lists: Vec<Option<Var>> =
            buffers.iter().map(|kept| kept.map(|kept| b.finish(kept))).collect();
        let (values, keys) = lists.split_at(aggregate.args.len());
        let keys = keys.iter().zip(&aggregate.order);
        let keys: Vec<_> = keys.filter_map(|(list, key)| Some(sorter((*list)?, key))).collect();
        if let ("count", true, &[Some(list)]) = (&*aggregate.name, aggregate.is_distinct, values) {
            let distinct = kernel!(list::count_distinct(arena, AnyList) -> Result<u64, Full>);
            let count = b.call(distinct, &[list]).value;
            return Ok(b.convert(count, Ty::I64).into());
        }
        let mut chosen = None;
        if let [Some(first), ..] = values
            && (aggregate.is_distinct || !keys.is_empty())
        {
            let count = b.length(*first);
            let mut all = rows::unsorted(b, count);
            if aggregate.is_distinct {
                all = first_of_each(b, all, &Vec::from_iter(values.iter().flatten().copied()))?;
            }
            chosen = Some(rows::refined(b, all, &keys));
        }
        let mut args = Vec::new();
        for (&id, list) in aggregate.args.iter().zip(values) {
            let ty = &self.exprs[id].ty;
            args.push(match (*list, chosen) {
                (None, _) => Arg::new(ty, self.value(b, id)?),
                (Some(list), None) => Arg::new(&Type::list(ty.clone()), list),
                (Some(list), Some(chosen)) => {
                    let list = b.map(chosen, ty, |b, place, _| {
                        let row = rows::row_at(b, chosen, place);
                        Ok(b.element(list, row))
                    })?;
                    Arg::new(&Type::list(ty.clone()), list)
                }
            });
        }
        let Aggregate { name, data, ty: result, .. } = aggregate;
        aggregate::over_lists(b, &Call { name, args: &args, result, data, lambda: None })
    }
}

fn ascending(lists: &[Var]) -> Vec<Sorter> {
    lists.iter().map(|&list| (list, false, false)).collect()
}

/// The rows of `all` at which the values first appear together, as an order in which they tie.
fn first_of_each(b: &mut Builder, all: Var, values: &[Var]) -> Result<Var> {
    let by_value = rows::refined(b, all, &ascending(values));
    let runs = rows::runs(b, by_value, true);
    b.map(runs, &Type::BIGINT, |b, run, _| {
        let [start, _] = rows::pair_at(b, runs, run);
        Ok(rows::row_at(b, by_value, start).into())
    })
}
