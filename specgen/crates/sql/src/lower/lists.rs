//! Rows gathered into a list for each column, so that they can be sorted or grouped.

use std::ops::Range;

use specgen_ir::error::Result;
use specgen_ir::types::Type;
use specgen_ir::{Builder, Cmp, Exit, Lane, Turns, Var};
use specgen_runtime::__v1::Full;
use specgen_runtime::List;

use super::expr::same;
use super::steps::{Opened, UNREAD, successor};
use super::{Lowerer, servable};
use crate::functions::{AnyList, kernel};
use crate::plan::{Binder, ExprId, Rows, SortKey, Step};

/// A guess at how many rows a request expands to.
const CAPACITY: i64 = 16;

#[derive(Clone)]
pub(super) struct Lists {
    /// `None` for a column that nothing reads.
    pub columns: Vec<Option<Var>>,
    pub count: Var,
}

impl Lists {
    /// A row; NULLs past the end.
    pub fn at(&self, b: &mut Builder, index: Var) -> Vec<Lane> {
        self.columns.iter().map(|list| list.map_or(UNREAD, |list| b.element(list, index))).collect()
    }
}

pub(super) fn buffer(b: &mut Builder, element: &Type) -> Result<Var> {
    servable(element)?;
    let capacity = b.literal(CAPACITY);
    Ok(b.buffer(element, capacity))
}

/// The list of 0 up to `count`.
pub(super) fn positions(b: &mut Builder, count: Var) -> Var {
    b.call(kernel!(order::positions(arena, i64) -> Result<List<i64>, Full>), &[count]).value
}

/// `positions` in the order of the lists that they point into. Ties keep their order.
pub(super) fn sorted(b: &mut Builder, positions: Var, keys: &[(Var, SortKey)]) -> Var {
    let sort =
        kernel!(order::sort(arena, AnyList, List<i64>, bool, bool) -> Result<List<i64>, Full>);
    keys.iter().rev().fold(positions, |positions, (list, key)| {
        let args = [*list, positions, b.literal(key.is_descending), b.literal(key.nulls_first)];
        b.call(sort, &args).value
    })
}

/// The places in `positions` where a run of equal keys starts.
pub(super) fn run_starts(b: &mut Builder, positions: Var, keys: &[Var]) -> Result<Var> {
    let starts = buffer(b, &Type::BIGINT)?;
    let zero = b.literal(0_i64);
    b.fold(positions, &[zero], |b, index, position, previous| {
        let mut continues = b.compare(Cmp::Gt, index, zero);
        for &key in keys {
            let (this, last) = (b.element(key, position.value), b.element(key, previous[0]));
            let is_same = same(b, this, last);
            continues = b.and(continues, is_same);
        }
        let start = |b: &mut Builder| {
            b.append(starts, index.into());
            Ok(Vec::new())
        };
        b.branch(continues, |_| Ok(Vec::new()), start)?;
        Ok(vec![position.value])
    })?;
    Ok(b.finish(starts))
}

impl<'a> Lowerer<'a> {
    /// The rows of each pipeline in turn. All have the same columns.
    pub(super) fn collect(
        &self,
        b: &mut Builder,
        parts: &[(&'a [Step], Vec<Option<ExprId>>)],
    ) -> Result<Lists> {
        let buffers =
            parts[0].1.iter().map(|id| id.map(|id| buffer(b, &self.exprs[id].ty)).transpose());
        let buffers: Vec<Option<Var>> = buffers.collect::<Result<_>>()?;
        let mut count = b.literal(0_i64);
        for (steps, columns) in parts {
            count = self.fold(b, steps, &[count], false, &|b, state| {
                for (&buffer, &id) in buffers.iter().flatten().zip(columns.iter().flatten()) {
                    let lane = self.value(b, id)?;
                    b.append(buffer, lane);
                }
                Ok(vec![successor(b, state[0])])
            })?[0];
        }
        Ok(Lists {
            columns: buffers.iter().map(|buffer| buffer.map(|buffer| b.finish(buffer))).collect(),
            count,
        })
    }

    pub(super) fn sort<'s>(
        &'s self,
        b: &mut Builder,
        binder: Binder,
        rows: &'a Rows,
        order: &[SortKey],
        window: Range<i64>,
    ) -> Result<Opened<'s>> {
        let mut columns = self.live(binder, rows);
        columns.extend(order.iter().map(|key| Some(key.key)));
        let mut lists = self.collect(b, &[(&rows.steps, columns)])?;
        b.site.column = "sorted".into();
        let keys = lists.columns.split_off(rows.columns.len()).into_iter().flatten();
        let keys: Vec<_> = keys.zip(order.iter().copied()).collect();
        let positions = positions(b, lists.count);
        let positions = sorted(b, positions, &keys);
        let (start, end) = (b.literal(window.start), b.literal(window.end));
        let is_cut = b.compare(Cmp::Lt, end, lists.count);
        let end =
            if window.end == i64::MAX { lists.count } else { b.select(is_cut, end, lists.count) };
        let enter = move |b: &mut Builder, items: &[Var]| {
            let position = b.element(positions, items[0]).value;
            let mut lanes = lists.at(b, position);
            lanes.push(successor(b, items[0]).into());
            self.bind_lanes(binder, lanes);
            Ok(Var::TRUE)
        };
        Ok(Opened::Loop(Turns::Range { start, end }, Box::new(enter)))
    }
}

/// Folds over the rows at `positions[start..end]`.
pub(super) fn fold_run(
    b: &mut Builder,
    positions: Var,
    (start, end): (Var, Var),
    init: &[Var],
    step: impl FnOnce(&mut Builder, Var, &[Var]) -> Result<Vec<Var>>,
) -> Result<Vec<Var>> {
    b.repeat(Turns::Range { start, end }, init, false, |b, items, state| {
        let position = b.element(positions, items[0]).value;
        step(b, position, state).map(Exit::Yield)
    })
}
