//! A filter that keeps the best few rows by `row_number()`.
//!
//! Those rows are found first. Comparing each of them with all the rows then costs less than the
//! sorts that the other ranks and neighbours would need.

use std::collections::HashMap;

use specgen_ir::Cmp;
use specgen_ir::types::Type;
use specgen_ir::value::Value;

use super::{Aggregate, ExprId, Function, Gathered, Op, Planner, Rows, SortKey, Step, Window};

/// With more rows kept, a sort is the quicker.
pub const FEW: i64 = 8;

/// An expression's value in the kept row, and in the row that it is compared with.
type Pair<'p> = &'p dyn Fn(ExprId) -> [ExprId; 2];

impl Planner<'_> {
    /// As [`Planner::keep`], with only the rows that pass the ceiling of the window at `chosen`.
    /// They come in its order if `is_ranked`. There must be a step that can give several rows.
    pub fn keep_best(
        &mut self,
        mut rows: Rows,
        mut windows: Vec<Window>,
        chosen: usize,
        is_ranked: bool,
    ) -> Gathered {
        let (inner, width) = (super::binders(&rows.steps), rows.columns.len());
        windows.iter_mut().for_each(|window| self.drop_steady_keys(window, &inner));
        let is_sorted = |at: usize| at != chosen && !self.is_scanned(&windows[at]);
        let (sorted, scanned): (Vec<usize>, Vec<usize>) =
            (0..windows.len()).partition(|&at| is_sorted(at));
        let inputs: Vec<ExprId> = scanned.iter().flat_map(|&at| windows[at].inputs()).collect();
        rows.columns.extend(&inputs);
        let kept = self.keep(rows, sorted.iter().map(|&at| windows[at].clone()).collect());
        let Gathered { once, rows: Rows { steps, columns: all } } = kept;
        let [Step::Range { binder, first, last }] = steps[..] else {
            unreachable!("the caller found several rows")
        };
        let input = |columns: &[ExprId], id| {
            columns[width + inputs.iter().position(|&input| input == id).expect("it was added")]
        };

        let turn = self.exprs.column(binder, 0, &Type::BIGINT);
        let order =
            windows[chosen].order.iter().map(|by| SortKey { key: input(&all, by.key), ..*by });
        let mut best = self.sort(
            Rows { steps, columns: vec![turn] },
            order.collect(),
            0,
            windows[chosen].most,
        );
        if !is_ranked {
            let position = SortKey::ascending(best.columns[0]);
            best = self.sort(best, vec![position], 0, None);
        }
        let binder = self.binder();
        let other = self.exprs.column(binder, 0, &Type::BIGINT);
        let [own, others] = [best.columns[0], other].map(|position| {
            let (done, replace) =
                (&mut HashMap::new(), |_: &mut Self, id| (id == turn).then_some(position));
            Vec::from_iter(all.iter().map(|&id| self.rewrite(id, done, &replace)))
        });
        let pair = |id| match id == turn {
            true => [best.columns[0], other],
            false => [input(&own, id), input(&others, id)],
        };
        let scanned = scanned.into_iter().filter(|&at| at != chosen);
        let totals: Vec<_> =
            scanned.map(|at| (at, self.totals(&windows[at], turn, &pair))).collect();
        let aggregates = totals.iter().flat_map(|(_, totals)| totals.clone()).collect();
        let of_own_row = own[width..][..inputs.len()].iter().map(|&id| ("own".into(), id));
        best.steps.push(Step::Compute(of_own_row.collect()));
        let steps = vec![Step::Range { binder, first, last }];
        let scan = self.group(Rows { steps, columns: Vec::new() }, aggregates);

        let mut values = vec![best.columns[1]; windows.len()];
        sorted.iter().zip(&own[width + inputs.len()..]).for_each(|(&at, &id)| values[at] = id);
        for (&(at, _), totals) in totals.iter().zip(scan.columns.chunks(2)) {
            values[at] = self.value_from(&windows[at], [totals[0], totals[1]]);
        }
        let columns = [&own[..width], &values].concat();
        Gathered { once, rows: Rows { steps: [best.steps, scan.steps].concat(), columns } }
    }

    /// Whether two totals over the other rows give a window's value.
    fn is_scanned(&self, window: &Window) -> bool {
        use Function::{CumeDist, Lag, Lead, PercentRank, Rank, RowNumber};
        match (window.function, &window.call.args[..]) {
            _ if window.reads_frame() || window.ignores_nulls => false,
            (RowNumber | Rank | PercentRank | CumeDist, _) => true,
            // The next value of the order's own key is the least that comes later.
            (Lead | Lag, &[value, offset, default]) => {
                let ty = &self.exprs[value].ty;
                window.order.first().is_some_and(|first| first.key == value)
                    && !(ty.is_nested() || ty.has_float() || *ty == Type::Interval)
                    && self.exprs.value_of(offset) == Some(&Value::Int(1))
                    && self.exprs.value_of(default) == Some(&Value::Null)
            }
            _ => false,
        }
    }

    /// `position` settles ties.
    fn totals(&mut self, window: &Window, position: ExprId, pair: Pair<'_>) -> [Aggregate; 2] {
        let function = window.function;
        let same =
            Vec::from_iter(window.partitions.iter().map(|&key| self.test(Op::Same, &pair(key))));
        let is_near = self.test(Op::And, &same);
        let mut order = window.order.clone();
        if matches!(function, Function::RowNumber | Function::Lead | Function::Lag) {
            order.push(SortKey::ascending(position));
        }
        if matches!(function, Function::Lead | Function::CumeDist) {
            order.iter_mut().for_each(|by| {
                (by.is_descending, by.nulls_first) = (!by.is_descending, !by.nulls_first)
            });
        }
        let no = self.exprs.boolean(false);
        let is_before = order.iter().rev().fold(no, |later, by| {
            let [own, other] = pair(by.key);
            let is_less = self
                .test(Op::Compare(if by.is_descending { Cmp::Gt } else { Cmp::Lt }), &[other, own]);
            let is_null = self.test(Op::IsNull, &[if by.nulls_first { own } else { other }]);
            let of_null = self.test(Op::Not, &[is_null]);
            let (is_before, is_same) =
                (self.test(Op::Coalesce, &[is_less, of_null]), self.test(Op::Same, &[own, other]));
            let is_later = self.test(Op::And, &[is_same, later]);
            self.test(Op::Or, &[is_before, is_later])
        });
        // Few rows come before one of the best, and a partition's keys may be dear to compare.
        let passes = self.make(Op::Case, vec![is_before, is_near, no], Type::Boolean, None);
        let count = |test| Aggregate {
            filter: Some(test),
            ..Aggregate::plain("count_star", Vec::new(), Type::BIGINT)
        };
        if !matches!(function, Function::Lead | Function::Lag) {
            return [count(passes), count(is_near)];
        }
        let (value, name) =
            (pair(order[0].key)[1], if order[0].is_descending { "min" } else { "max" });
        let is_null = if order[0].nulls_first { no } else { self.test(Op::IsNull, &[value]) };
        let nearest = Aggregate::plain(name, vec![value], window.call.ty.clone());
        [
            Aggregate { filter: Some(passes), ..nearest },
            count(self.test(Op::And, &[passes, is_null])),
        ]
    }

    fn value_from(&mut self, window: &Window, [first, second]: [ExprId; 2]) -> ExprId {
        let (ty, [zero, one]) = (window.call.ty.clone(), [0, 1].map(|n| self.integer(n)));
        let share = |planner: &mut Self, parts: [ExprId; 2]| {
            let parts = parts
                .map(|id| planner.make(Op::Cast { is_try: false }, vec![id], Type::Double, None));
            planner.call("/", parts.into(), Type::Double)
        };
        match window.function {
            Function::PercentRank => {
                let others = self.call("-", vec![second, one], Type::BIGINT);
                let others = self.call("greatest", vec![others, one], Type::BIGINT);
                share(self, [first, others])
            }
            Function::CumeDist => {
                let up_to_peers = self.call("-", vec![second, first], Type::BIGINT);
                share(self, [up_to_peers, second])
            }
            Function::Lead | Function::Lag => {
                let has_value = self.test(Op::Compare(Cmp::Eq), &[second, zero]);
                let null = self.exprs.constant(&ty, Value::Null);
                self.make(Op::Case, vec![has_value, first, null], ty, None)
            }
            _ => self.call("+", vec![first, one], ty),
        }
    }
}
