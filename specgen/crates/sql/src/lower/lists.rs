//! Rows gathered into a list for each column, so that they can be sorted, searched or read again.

use std::ops::Range;

use indexmap::IndexSet;
use specgen_ir::error::Result;
use specgen_ir::{Builder, Cmp, Lane, Turns, Ty, Var};

use super::steps::{Opened, UNREAD, lanes, successor};
use super::{Columns, Lowerer, servable};
use crate::functions::operand::Operand;
use crate::functions::rows::{self, Sorter};
use crate::plan::{Aggregate, Binder, ExprId, Op, Rows, SortKey, Step, Window};

/// A guess at how many rows a request expands to.
pub(super) const CAPACITY: i64 = 16;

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

pub(super) fn sorter(list: Var, key: &SortKey) -> Sorter {
    (list, key.is_descending, key.nulls_first)
}

impl<'a> Lowerer<'a> {
    /// The rows of each pipeline in turn. All have the same columns.
    pub(super) fn collect(
        &self,
        b: &mut Builder,
        parts: &[(&'a [Step], Vec<Option<ExprId>>)],
    ) -> Result<Lists> {
        self.collect_with(b, parts, &[]).map(|(lists, _)| lists)
    }

    /// The same, with aggregates of those rows from the same pass.
    fn collect_with(
        &self,
        b: &mut Builder,
        parts: &[(&'a [Step], Vec<Option<ExprId>>)],
        aggregates: &[Option<&Aggregate>],
    ) -> Result<(Lists, Vec<Lane>)> {
        let capacity = self.capacity(b, parts[0].0)?;
        let types = parts[0].1.iter().map(|id| id.map(|id| &self.exprs[id].ty));
        types.clone().flatten().try_for_each(servable)?;
        let buffers: Vec<Option<Var>> = types.map(|ty| Some(b.buffer(ty?, capacity))).collect();
        let mut count = b.literal(0_i64);
        let results = self.aggregate(b, aggregates, capacity, |b, init, step| {
            let mut state = [&[count], init].concat();
            for (steps, columns) in parts {
                state = self.fold(b, steps, &state, false, &|b, state| {
                    for (&buffer, &id) in buffers.iter().flatten().zip(columns.iter().flatten()) {
                        let lane = self.value(b, id)?;
                        b.append(buffer, lane);
                    }
                    let rest = step(b, &state[1..], &|b, id| self.value(b, id))?;
                    Ok([vec![successor(b, state[0])], rest].concat())
                })?;
            }
            count = state.remove(0);
            Ok(state)
        })?;
        b.assume_range(count, 0, 1 << 48);
        let columns = buffers.iter().map(|buffer| buffer.map(|buffer| b.finish(buffer))).collect();
        Ok((Lists { columns, count }, results))
    }

    /// A guess at how many rows the steps give.
    pub(super) fn capacity(&self, b: &mut Builder, steps: &[Step]) -> Result<Var> {
        let Some(&Step::Range { first, last, .. }) = steps.first() else {
            return Ok(b.literal(CAPACITY));
        };
        let (first, last) = (self.value(b, first)?.value, self.value(b, last)?.value);
        Ok(successor(b, last).minus(b, first))
    }

    pub(super) fn keep(
        &self,
        b: &mut Builder,
        binder: Binder,
        rows: &'a Rows,
        windows: &'a [Window],
    ) -> Result<()> {
        let is_read = |at: usize| self.plan().live.contains(&(binder, at));
        let read = (0..windows.len()).map(|at| is_read(at).then_some(&windows[at]));
        // An aggregate of all the rows is added up while they are gathered.
        let (totals, windows): (Vec<_>, Vec<_>) = read
            .map(|window| match window {
                Some(total) if total.is_constant() && total.order.is_empty() => {
                    (Some(&total.call), None)
                }
                other => (None, other),
            })
            .unzip();
        let columns = rows.columns.iter().zip(windows.len()..);
        let columns: Vec<_> = columns.map(|(&id, at)| is_read(at).then_some(id)).collect();
        let inputs = windows.iter().flatten().flat_map(|window| window.inputs());
        let inputs = inputs.filter(|&id| self.exprs.value_of(id).is_none());
        let ids: IndexSet<ExprId> = columns.iter().flatten().copied().chain(inputs).collect();

        // Where the rows are those of an earlier step one for one, so are its lists.
        let range = self.exprs.one_for_each(&rows.steps).map(|(range, _)| Op::Column(range, 0));
        let earlier = |id: ExprId| match (&self.exprs[id].op, &self.exprs[id].args[..]) {
            (Op::At, &[list, at]) if Some(&self.exprs[at].op) == range.as_ref() => Some(list),
            _ => None,
        };
        let new = ids.iter().map(|&id| Some(id).filter(|&id| earlier(id).is_none())).collect();
        let (Lists { columns: made, count }, sums) =
            self.collect_with(b, &[(&rows.steps, new)], &totals)?;
        let mut kept = super::window::Kept { lowerer: self, count, lists: Default::default() };
        for (&id, made) in ids.iter().zip(made) {
            let earlier = earlier(id).map(|list| self.value(b, list)).transpose()?;
            kept.lists.extend(made.or(earlier.map(|list| list.value)).map(|list| (id, list)));
        }
        let mut lanes = kept.windows(b, &windows)?;
        (0..totals.len()).filter(|&at| totals[at].is_some()).for_each(|at| lanes[at] = sums[at]);
        lanes.extend(columns.iter().map(|id| id.map_or(UNREAD, |id| kept.lists[&id].into())));
        self.bind(binder, Var::TRUE, Columns::Kept { lanes, count });
        Ok(())
    }

    /// [`Op::Seek`].
    pub(super) fn seek(&self, b: &mut Builder, args: &[ExprId], is_last: bool) -> Result<Var> {
        let args = self.values(b, args)?;
        let (order, count) = (args[0].value, b.length(args[0].value));
        let end = rows::search(b, count, |b, place| {
            let row = rows::row_at(b, order, place);
            let keys = args[1..].chunks(2);
            let keys = keys.map(|pair| ([b.element(pair[0].value, row), pair[1]], false, false));
            let keys: Vec<_> = keys.collect();
            Ok(rows::sorts_before(b, &keys, is_last))
        })?;
        Ok(end.minus(b, i64::from(is_last)))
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
        if window == (0..1) {
            return self.least(b, binder, &rows.steps, &columns, order).map(Opened::If);
        }
        let mut lists = self.collect(b, &[(&rows.steps, columns)])?;
        b.site.column = "sorted".into();
        let keys = lists.columns.split_off(rows.columns.len()).into_iter().flatten();
        let keys: Vec<_> = keys.zip(order).map(|(list, key)| sorter(list, key)).collect();
        let (all, start) = (rows::unsorted(b, lists.count), b.literal(window.start));
        let (sorted, end) = if window.end == i64::MAX {
            (rows::refined(b, all, &keys), lists.count)
        } else {
            let (end, is_cut) = (b.literal(window.end), lists.count.is(b, Cmp::Gt, window.end));
            (rows::best(b, all, &keys, window.end), b.select(is_cut, end, lists.count))
        };
        let enter = move |b: &mut Builder, items: &[Var]| {
            let row = rows::row_at(b, sorted, items[0]);
            let mut lanes = lists.at(b, row);
            lanes.push(successor(b, items[0]).into());
            self.bind_lanes(binder, lanes);
            Ok(Var::TRUE)
        };
        Ok(Opened::Loop(Turns::Range { start, end }, Box::new(enter)))
    }

    /// Binds the first row in an order, whose keys end `columns`. Gives whether there is one.
    fn least(
        &self,
        b: &mut Builder,
        binder: Binder,
        steps: &'a [Step],
        columns: &[Option<ExprId>],
        order: &[SortKey],
    ) -> Result<Var> {
        let read: Vec<ExprId> = columns.iter().flatten().copied().collect();
        let mut nothing = vec![Var::FALSE];
        for &id in &read {
            servable(&self.exprs[id].ty)?;
            nothing.extend([Var::FALSE, b.placeholder(Ty::of(&self.exprs[id].ty))]);
        }
        let best = self.fold(b, steps, &nothing, order.is_empty(), &|b, best| {
            let row = self.values(b, &read)?;
            let pairs = row.iter().zip(lanes(&best[1..])).skip(read.len() - order.len());
            let keys = pairs.zip(order);
            let keys = keys.map(|((&x, y), key)| ([x, y], key.is_descending, key.nulls_first));
            let (is_before, is_first) =
                (rows::sorts_before(b, &Vec::from_iter(keys), false), b.not(best[0]));
            let wins = b.or(is_first, is_before);
            let row = row.iter().flat_map(|lane| [lane.valid, lane.value]).zip(&best[1..]);
            Ok([Var::TRUE].into_iter().chain(row.map(|(x, &y)| b.select(wins, x, y))).collect())
        })?;
        let mut found = lanes(&best[1..]);
        let columns = columns[..columns.len() - order.len()].iter();
        let columns = columns.map(|column| column.and_then(|_| found.next()).unwrap_or(UNREAD));
        self.bind_lanes(binder, columns.chain([b.literal(1_i64).into()]).collect());
        Ok(best[0])
    }
}
