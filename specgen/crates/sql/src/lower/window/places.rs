//! Ranks, and values from other rows.
//!
//! With an ORDER BY in its brackets, such a function works on its frame's rows in that order.

use specgen_ir::error::{Error, Result};
use specgen_ir::types::{Int, Type};
use specgen_ir::{Builder, Cmp, Lane, Ty, Var};
use specgen_runtime::__v1::{Cause, Full};

use super::Over;
use crate::functions::operand::Operand;
use crate::functions::rows::{self, Ints, Mask, tabulate};
use crate::functions::{Arg, apply, kernel};
use crate::plan::{ExprId, Function};

/// For each row, the number that `function` gives it or, for a share, starts from.
pub(super) fn numbers(b: &mut Builder, function: Function, partitions: Var, order: Var) -> Var {
    let kernel = match function {
        Function::Rank | Function::PercentRank => {
            kernel!(window::rank(arena, Ints, Ints) -> Result<Ints, Full>)
        }
        Function::DenseRank => {
            kernel!(window::dense_rank(arena, Ints, Ints) -> Result<Ints, Full>)
        }
        Function::CumeDist => {
            kernel!(window::last_rank(arena, Ints, Ints) -> Result<Ints, Full>)
        }
        _ => kernel!(window::row_number(arena, Ints, Ints) -> Result<Ints, Full>),
    };
    b.call(kernel, &[partitions, order]).value
}

impl Over<'_, '_> {
    /// The same within each frame, and the frames' sizes. If it `counts_rows`, a row outside its
    /// frame has the number of the last before it, and otherwise the next.
    fn in_frames(&self, b: &mut Builder, counts_rows: bool) -> Result<(Var, Var)> {
        let (function, count) = (self.window.function, self.kept.count);
        let (sorted, mask) = (self.sorted_by(b, &self.window.call.order)?, self.mask(b, &[])?);
        let (indexed, all) = (self.indexed(b, sorted, mask)?, rows::unsorted(b, count));
        let (overall, own) = (numbers(b, function, all, sorted), !counts_rows);
        let numbers = tabulate(b, count, &Type::BIGINT, |b, row| {
            let place = b.element(overall, row).value.minus(b, i64::from(own));
            let before = kernel!(window::count_before(&[u8], i64, i64) -> i64);
            Ok(b.call(before, &[indexed.index, row, place]).value.plus(b, i64::from(own)).into())
        })?;
        Ok((numbers, indexed.sizes))
    }

    pub(super) fn rank(&self, b: &mut Builder) -> Result<Var> {
        let Self { kept, window, partitions, order } = *self;
        let (numbers, sizes) = if window.reads_frame() {
            self.in_frames(b, window.function == Function::CumeDist)
                .map(|(numbers, sizes)| (numbers, Some(sizes)))?
        } else {
            let is_parted = !window.partitions.is_empty();
            let sizes = is_parted.then(|| numbers(b, Function::CumeDist, partitions, partitions));
            (numbers(b, window.function, partitions, order), sizes)
        };
        let kernel = match window.function {
            Function::PercentRank => kernel!(window::percent_rank(i64, i64) -> f64),
            Function::CumeDist => kernel!(window::cume_dist(i64, i64) -> f64),
            Function::Ntile => kernel!(window::ntile(i64, i64, i64) -> Result<Option<i64>, Cause>),
            _ => return Ok(numbers),
        };
        self.each(b, |b, row| {
            let size = sizes.map_or(kept.count, |sizes| b.element(sizes, row).value);
            let number = b.element(numbers, row).value;
            let Some(&tiles) = window.call.args.first() else {
                return Ok(b.call(kernel, &[number, size]));
            };
            let tiles = kept.read(b, tiles, row)?;
            b.when(tiles.valid, &Type::BIGINT, |b| Ok(b.call(kernel, &[number, size, tiles.value])))
        })
    }

    /// The first argument, and the rows that count for it.
    fn values(&self, b: &mut Builder) -> Result<(Var, Var)> {
        let args = &self.window.call.args[..1];
        let required = if self.window.ignores_nulls { args } else { &[] };
        Ok((self.kept.list(b, args[0])?, self.mask(b, required)?))
    }

    /// The value of the row that has a rank from 0 in `row`'s frame, in the brackets' order.
    fn ranked(
        &self,
        b: &mut Builder,
    ) -> Result<(Var, impl Fn(&mut Builder, Var, Var) -> Lane + use<>)> {
        let ((values, mask), sorted) =
            (self.values(b)?, self.sorted_by(b, &self.window.call.order)?);
        let indexed = self.indexed(b, sorted, mask)?;
        Ok((indexed.sizes, move |b: &mut Builder, row, rank: Var| {
            let size = b.element(indexed.sizes, row).value;
            let (is_inside, none) = (rank.is(b, Cmp::Lt, size), b.literal(-1_i64));
            let rank = b.select(is_inside, rank, none);
            let other = indexed.select(b, row, rank);
            b.element(values, other)
        }))
    }

    /// `lead` and `lag`.
    pub(super) fn shifted(&self, b: &mut Builder) -> Result<Var> {
        let Self { kept, window, partitions, order } = *self;
        let &[_, offset, default] = &window.call.args[..] else {
            return Err(Error::refused(format!(
                "this form of `{}` is not supported",
                window.call.name
            )));
        };
        let is_lead = window.function == Function::Lead;
        // `near` gives whether there is such a row, and its value.
        let column = |b: &mut Builder, near: &dyn Fn(&mut Builder, Var, Var) -> (Var, Lane)| {
            self.each(b, |b, row| {
                let (offset, default) = (kept.read(b, offset, row)?, kept.read(b, default, row)?);
                let (is_found, value) = near(b, row, offset.value);
                let lane = b.select_lane(is_found, value, default);
                Ok(Lane { valid: b.and(offset.valid, lane.valid), ..lane })
            })
        };
        if window.reads_frame() {
            let ((numbers, sizes), (_, ranked)) = (self.in_frames(b, false)?, self.ranked(b)?);
            let ((reached, _), values) = (self.in_frames(b, true)?, self.values(b)?.0);
            return column(b, &|b, row, offset| {
                let [number, reached, size] =
                    [numbers, reached, sizes].map(|list| b.element(list, row).value);
                let shift = if is_lead { offset } else { b.literal(0_i64).minus(b, offset) };
                // A row outside its frame stands between two of the frame's.
                let is_forward = shift.is(b, Cmp::Gt, 0_i64);
                let rank = b.select(is_forward, reached, number).plus(b, shift).minus(b, 1_i64);
                let tests = [rank.is(b, Cmp::Ge, 0_i64), rank.is(b, Cmp::Lt, size)];
                let is_own = [shift.is(b, Cmp::Eq, 0_i64), reached.is(b, Cmp::Lt, number)];
                let (is_inside, is_own) = (b.all(tests), b.all(is_own));
                let (own, other) = (b.element(values, row), ranked(b, row, rank));
                (b.or(is_own, is_inside), b.select_lane(is_own, own, other))
            });
        }
        let shifted =
            kernel!(window::shifted(arena, Ints, Ints, Mask, Ints, bool) -> Result<Ints, Full>);
        let (values, mask) = self.values(b)?;
        let args = [partitions, order, mask, kept.argument(b, offset)?, b.literal(is_lead)];
        let others = b.call(shifted, &args).value;
        column(b, &|b, row, _| {
            let other = b.element(others, row).value;
            (other.is(b, Cmp::Ge, 0_i64), b.element(values, other))
        })
    }

    /// `first_value`, `last_value` and `nth_value`.
    pub(super) fn nth(&self, b: &mut Builder) -> Result<Var> {
        let Self { kept, window, order, .. } = *self;
        let (number, is_last) = (window.call.args.get(1), window.function == Function::Last);
        let one = Lane::from(b.literal(1_i64));
        if !window.call.order.is_empty() {
            let (sizes, ranked) = self.ranked(b)?;
            return self.each(b, |b, row| {
                let number = match number {
                    Some(&number) => kept.read(b, number, row)?,
                    None if is_last => b.element(sizes, row),
                    None => one,
                };
                let rank = number.value.minus(b, 1_i64);
                let lane = ranked(b, row, rank);
                Ok(Lane { valid: b.and(number.valid, lane.valid), ..lane })
            });
        }
        let numbers = match number {
            Some(&number) => kept.argument(b, number)?,
            None => b.pack(&Type::list(Type::BIGINT), &[one]),
        };
        let nth = kernel!(window::nth(arena, Ints, Ints, Mask, Ints, bool) -> Result<Ints, Full>);
        let (values, mask) = self.values(b)?;
        let args = [order, self.frames(b)?, mask, numbers, b.literal(is_last)];
        let others = b.call(nth, &args).value;
        self.picked(b, values, others)
    }

    /// For each row, the value in the row that `others` names.
    pub(super) fn picked(&self, b: &mut Builder, values: Var, others: Var) -> Result<Var> {
        self.each(b, |b, row| {
            let other = b.element(others, row).value;
            Ok(b.element(values, other))
        })
    }

    pub(super) fn fill(&self, b: &mut Builder) -> Result<Var> {
        let Self { kept, window, partitions, .. } = *self;
        let (y, ty) = (window.call.args[0], &window.call.ty);
        let (x, order) = match &window.call.order[..] {
            [] => (window.order[0].key, self.order),
            keys => (keys[0].key, self.sorted_by(b, keys)?),
        };
        let is_known = |b: &mut Builder, id: ExprId, row| -> Result<Var> {
            let value = Arg::new(kept.ty(id), kept.read(b, id, row)?);
            if matches!(value.ty, Type::Int(_) | Type::Decimal { .. } | Type::Time) {
                return Ok(value.valid);
            }
            let value = match value.ty {
                Type::Timestamp(_) => Arg::new(&Type::TIMESTAMP, value.lane()),
                _ => value,
            };
            let is_finite = apply(b, "isfinite", &[value], &Type::Boolean)?;
            Ok(b.and(is_finite.valid, is_finite.value))
        };
        let integers = match (ty, Ty::of(ty)) {
            (Type::Float | Type::Double, _) | (_, Ty::Int(Int::I128)) => None,
            (Type::Decimal { width: ..=4, .. }, _) => Int::I16.range(),
            (Type::Decimal { width: ..=9, .. }, _) => Int::I32.range(),
            (Type::Decimal { .. }, _) => Int::I64.range(),
            (Type::Int(_) | Type::Date | Type::Timestamp(_) | Type::TimestampTz, Ty::Int(int))
                if !matches!(int, Int::U64 | Int::U128) =>
            {
                int.range()
            }
            _ => {
                return Err(Error::refused(format!("`fill({ty})` is not supported"))
                    .help("cast its argument to DOUBLE, in training too"));
            }
        };
        let known = tabulate(b, kept.count, &Type::Boolean, |b, row| {
            let both = [is_known(b, x, row)?, is_known(b, y, row)?];
            Ok(b.all(both).into())
        })?;
        let neighbours = kernel!(window::neighbours(arena, Ints, Ints, Mask) -> Result<Ints, Full>);
        let pairs = b.call(neighbours, &[partitions, order, known]).value;
        let line = |b: &mut Builder, row| {
            let [first, second] = rows::pair_at(b, pairs, row);
            let mut read = |id, row, ty| kept.read(b, id, row).map(|it| b.convert(it.value, ty));
            let xs = [read(x, row, Ty::F64)?, read(x, first, Ty::F64)?, read(x, second, Ty::F64)?];
            let wide = if integers.is_some() { Ty::I64 } else { Ty::of(ty) };
            let ys = [read(y, first, wide.clone())?, read(y, second, wide)?];
            let share = b.call(kernel!(window::share(f64, f64, f64) -> f64), &xs).value;
            let mut args = vec![ys[0], ys[1], share];
            args.extend(integers.iter().flat_map(|it| [it.0, it.1]).map(|it| b.literal(it as i64)));
            let kernel = match ty {
                Type::Double => kernel!(aggregate::between(f64, f64, f64) -> f64),
                Type::Float => kernel!(aggregate::between_floats(f32, f32, f64) -> f32),
                _ if integers.is_none() => {
                    kernel!(window::fill_huge(i128, i128, f64) -> Option<i128>)
                }
                _ => kernel!(window::fill_integer(i64, i64, f64, i64, i64) -> Option<i64>),
            };
            let (between, is_only) = (b.call(kernel, &args), first.is(b, Cmp::Eq, second));
            let lane = b.select_lane(is_only, ys[0].into(), between);
            let tests = [lane.valid, first.is(b, Cmp::Ge, 0_i64), is_known(b, x, row)?];
            let (valid, value) = (b.all(tests), b.convert(lane.value, Ty::of(ty)));
            let &Type::Decimal { width, .. } = ty else { return Ok(Lane { valid, value }) };
            // DuckDB goes on with more digits than the type has, which nothing here may rely on.
            b.when(valid, ty, |b| {
                let (wide, width) = (b.convert(value, Ty::Int(Int::I128)), b.literal(width));
                let fit = kernel!(number::fit_width(i128, u8) -> Result<i128, Cause>);
                let value = b.call(fit, &[wide, width]).value;
                Ok(b.convert(value, Ty::of(ty)).into())
            })
        };
        self.each(b, |b, row| {
            let own = kept.read(b, y, row)?;
            b.choose(own.valid, |_| Ok(own), |b| line(b, row))
        })
    }
}
