//! Aggregates over partitions and frames. Each kind has a way that does not add up every frame.

use specgen_ir::error::Result;
use specgen_ir::types::Type;
use specgen_ir::{Builder, Lane, Var};
use specgen_runtime::__v1::Limit;
use specgen_runtime::List;

use super::Over;
use super::places::numbers;
use crate::functions::aggregate::{self, Fold, Indexed};
use crate::functions::operand::Operand;
use crate::functions::rows::{self, Ints, Mask, tabulate};
use crate::functions::{Arg, Call, kernel};
use crate::lower::lists::CAPACITY;
use crate::plan::{Aggregate, Function, SortKey};

/// Takes the state before a row to the state after it.
type Turn<'t> = &'t dyn Fn(&mut Builder, Var, &[Var]) -> Result<Vec<Var>>;

impl Over<'_, '_> {
    pub(super) fn aggregate(&self, b: &mut Builder) -> Result<Lane> {
        let Self { kept, window, partitions, order } = *self;
        let call = &window.call;
        if window.is_constant() {
            let all = [b.literal(0_i64), kept.count];
            return self.over_rows(b, kept.count, |b, init, turn| {
                rows::fold_rows(b, order, all, init, turn)
            });
        }
        if window.is_whole() {
            let runs = rows::runs(b, partitions, false);
            let count = b.length(runs);
            let values = tabulate(b, count, &call.ty, |b, run| {
                let places = rows::pair_at(b, runs, run);
                let size = places[1].minus(b, places[0]);
                self.over_rows(b, size, |b, init, turn| {
                    rows::fold_rows(b, order, places, init, turn)
                })
            })?;
            let all = rows::unsorted(b, kept.count);
            let numbers = numbers(b, Function::DenseRank, all, partitions);
            let column = self.each(b, |b, row| {
                let run = b.element(numbers, row).value.minus(b, 1_i64);
                Ok(b.element(values, run))
            });
            return column.map(Lane::from);
        }
        let types: Vec<Type> = call.args.iter().map(|&id| kept.ty(id).clone()).collect();
        types.iter().try_for_each(super::servable)?;
        let column = match (self.counted(b)?, aggregate::fold(&call.name, &types, &call.ty)) {
            (Some(column), _) => column,
            (None, Some(fold)) => self.merged(b, &fold)?,
            (None, None) => match self.by_rank(b)? {
                Some(column) => column,
                None => self.frame_by_frame(b)?,
            },
        };
        Ok(column.into())
    }

    /// The aggregate of the rows that `fold` goes over.
    fn over_rows(
        &self,
        b: &mut Builder,
        size: Var,
        fold: impl FnOnce(&mut Builder, &[Var], Turn<'_>) -> Result<Vec<Var>>,
    ) -> Result<Lane> {
        let results =
            self.kept.lowerer.aggregate(b, &[Some(&self.window.call)], size, |b, init, step| {
                fold(b, init, &|b, row, state| step(b, state, &|b, id| self.kept.read(b, id, row)))
            });
        Ok(results?[0])
    }

    /// The aggregates that only count rows or values.
    fn counted(&self, b: &mut Builder) -> Result<Option<Var>> {
        let Aggregate { name, args, is_distinct, order, .. } = &self.window.call;
        let kernel = match (&**name, *is_distinct && !args.is_empty()) {
            ("count" | "count_star", false) => {
                let mask = self.mask(b, args)?;
                return self.sizes(b, mask).map(Some);
            }
            ("count", true) => {
                kernel!(window::count_distinct(work, Ints, Ints, Ints, Mask) -> Result<Ints, Limit>)
            }
            ("entropy", false) => {
                kernel!(window::entropy(work, Ints, Ints, Ints, Mask) -> Result<List<f64>, Limit>)
            }
            ("mode", false) if order.is_empty() => {
                kernel!(window::mode(work, Ints, Ints, Ints, Mask) -> Result<Ints, Limit>)
            }
            _ => return Ok(None),
        };
        let sorted = self.sorted_by(b, &[SortKey::ascending(args[0])])?;
        let args_of_kernel = [self.order, self.frames(b)?, sorted, self.mask(b, args)?];
        let column = b.call(kernel, &args_of_kernel).value;
        if **name != *"mode" {
            return Ok(Some(column));
        }
        let values = self.kept.list(b, args[0])?;
        self.picked(b, values, column).map(Some)
    }

    fn merged(&self, b: &mut Builder, fold: &Fold) -> Result<Var> {
        let (kept, call, frames) = (self.kept, &self.window.call, self.frames(b)?);
        let values = call.args.iter().copied().filter(|_| call.is_distinct);
        let keys: Vec<_> =
            call.order.iter().copied().chain(values.map(SortKey::ascending)).collect();
        let plan = if keys.is_empty() {
            let merges = kernel!(window::merges(work, Ints, Ints) -> Result<Ints, Limit>);
            b.call(merges, &[self.order, frames])
        } else {
            let merges = kernel!(window::sorted_merges(work, Ints, Ints, Ints, Mask, bool) -> Result<Ints, Limit>);
            let (sorted, mask) = (self.sorted_by(b, &keys)?, self.mask(b, &[])?);
            let args = [self.order, frames, sorted, mask, b.literal(call.is_distinct)];
            b.call(merges, &args)
        };
        aggregate::fold_frames(b, fold, (plan.value, kept.count), |b, row| {
            let args = call.args.iter().map(|&id| kept.read(b, id, row)).collect::<Result<_>>()?;
            Ok((args, self.passes(b, &[], row)?))
        })
    }

    /// Quantiles, and the least or greatest few.
    fn by_rank(&self, b: &mut Builder) -> Result<Option<Var>> {
        let (kept, call) = (self.kept, &self.window.call);
        let types = Vec::from_iter(call.args.iter().map(|&id| kept.ty(id).clone()));
        let Some((by, is_descending)) = Indexed::order_of(&call.name, &types) else {
            return Ok(None);
        };
        let (values, parameters) = call.args.split_at(by + 1);
        let is_varying = parameters.iter().any(|id| kept.lists.contains_key(id));
        if call.is_distinct || is_varying || kept.ty(values[by]).has_enum() {
            return Ok(None);
        }
        let key = SortKey { is_descending, ..SortKey::ascending(values[by]) };
        let sorted = self.sorted_by(b, &[&[key], &call.order[..]].concat())?;
        let mask = self.mask(b, values)?;
        let (indexed, mut args) = (self.indexed(b, sorted, mask)?, Vec::new());
        for &id in values {
            args.push(Arg::new(&Type::list(kept.ty(id).clone()), kept.list(b, id)?));
        }
        for &id in parameters {
            args.push(Arg::new(kept.ty(id), kept.lowerer.value(b, id)?));
        }
        let Aggregate { name, data, ty: result, .. } = call;
        let call = Call { name, args: &args, result, data, lambda: None };
        let column = self.each(b, |b, row| {
            indexed.aggregate(b, &call, row)?.ok_or_else(|| crate::functions::unsupported(&call))
        });
        column.map(Some)
    }

    /// For the rest, such as `list`, whose results are mostly as large as their frames.
    fn frame_by_frame(&self, b: &mut Builder) -> Result<Var> {
        let (frame, frames) = (self.window.frame, self.frames(b)?);
        let stride = if frame.drops_row || frame.drops_ties { 3_i64 } else { 1 };
        self.each(b, |b, row| {
            let first = row.times(b, stride);
            let pieces = [first, first.plus(b, stride)];
            let size = b.literal(CAPACITY);
            self.over_rows(b, size, |b, init, turn| {
                rows::fold_range(b, pieces, init, |b, piece, state| {
                    let places = rows::pair_at(b, frames, piece);
                    rows::fold_rows(b, self.order, places, state, turn)
                })
            })
        })
    }
}
