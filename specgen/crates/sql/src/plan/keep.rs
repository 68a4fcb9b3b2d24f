//! Rows that are gathered once and read again: for windows, and for a side of a join.

use specgen_ir::Cmp;
use specgen_ir::types::Type;
use specgen_ir::value::Value;

use super::step::binders;
use super::{
    Bound, COUNT, ExprId, Function, Op, Planner, Rows, SortKey, Step, Take, Unit, Window, repeater,
};

/// Rows in two parts, so that the first can be moved out of the loops around the second.
pub struct Gathered {
    /// They give one row.
    pub once: Vec<Step>,
    pub rows: Rows,
}

impl Planner<'_> {
    pub fn integer(&mut self, value: i128) -> ExprId {
        self.exprs.constant(&Type::BIGINT, Value::Int(value))
    }

    fn at(&mut self, list: ExprId, position: ExprId) -> ExprId {
        let ty = self.exprs[list].ty.element().expect("a kept column is a list").clone();
        self.exprs.intern(Op::At, vec![list, position], ty, None)
    }

    /// For rows of which there is at most one.
    pub fn once(&mut self, mut rows: Rows) -> Gathered {
        if rows.steps.iter().all(Step::never_drops) {
            return Gathered { once: std::mem::take(&mut rows.steps), rows };
        }
        let binder = self.binder();
        let columns = self.export(binder, &mut rows);
        let steps = vec![Step::filter(self.exprs.found(binder))];
        let once = vec![Step::Optional { binder, rows, take: Take::First }];
        Gathered { once, rows: Rows { steps, columns } }
    }

    /// The same rows in the same order, with one more column for each window.
    pub fn keep(&mut self, rows: Rows, windows: Vec<Window>) -> Gathered {
        self.gather(rows, windows, &[])
    }

    /// Those of the rows whose last columns equal `probes`, or are NULL as they are.
    pub fn keep_sorted(&mut self, rows: Rows, probes: &[ExprId]) -> Gathered {
        let keys = rows.columns[rows.columns.len() - probes.len()..].iter();
        let order = keys.copied().map(SortKey::ascending).collect();
        self.gather(rows, vec![Window::plain(Function::Order, Vec::new(), order)], probes)
    }

    fn gather(&mut self, mut rows: Rows, mut windows: Vec<Window>, probes: &[ExprId]) -> Gathered {
        let (binder, range, inner) = (self.binder(), self.binder(), binders(&rows.steps));
        windows.iter_mut().for_each(|window| self.drop_steady_keys(window, &inner));
        let columns = std::mem::take(&mut rows.columns);
        let mut list = |planner: &mut Self, id: ExprId| {
            let at = rows.columns.iter().position(|&kept| kept == id).unwrap_or_else(|| {
                rows.columns.push(id);
                rows.columns.len() - 1
            });
            let ty = Type::list(planner.exprs[id].ty.clone());
            planner.exprs.column(binder, windows.len() + at, &ty)
        };
        let zero = self.integer(0);
        let (count, turn) = (
            self.exprs.column(binder, COUNT, &Type::BIGINT),
            self.exprs.column(range, 0, &Type::BIGINT),
        );
        let same = self.exprs.one_for_each(&rows.steps);
        let (step, position) = if !probes.is_empty() {
            let order = self.exprs.column(binder, 0, &Type::list(Type::BIGINT));
            let keys = columns[columns.len() - probes.len()..].iter().zip(probes);
            let pairs = keys.flat_map(|(&key, &probe)| [list(self, key), probe]);
            let args: Vec<ExprId> = [order].into_iter().chain(pairs).collect();
            let [first, last] = [false, true].map(|is_last| {
                self.exprs.intern(Op::Seek { is_last }, args.clone(), Type::BIGINT, None)
            });
            let entry = self.at(order, turn);
            let row_bits = self.integer(u32::MAX.into());
            let row = self.call("&", vec![entry, row_bits], Type::BIGINT);
            (Step::Range { binder: range, first, last }, row)
        } else if repeater(&rows.steps).is_none() {
            (Step::filter(self.test(Op::Compare(Cmp::Gt), &[count, zero])), zero)
        } else {
            let one = self.integer(1);
            let last =
                same.map_or_else(|| self.call("-", vec![count, one], Type::BIGINT), |it| it.1);
            (Step::Range { binder: range, first: zero, last }, turn)
        };
        let mut columns = self.carry(&columns, &inner, &mut |planner, id| {
            if same.is_some_and(|(range, _)| planner.exprs[id].op == Op::Column(range, 0)) {
                return position;
            }
            let list = list(planner, id);
            planner.at(list, position)
        });
        for (at, window) in windows.iter().enumerate().filter(|_| probes.is_empty()) {
            let column = self.exprs.column(binder, at, &window.column_type());
            columns.push(if window.is_constant() { column } else { self.at(column, position) });
        }
        let once = vec![Step::Keep { binder, rows, windows }];
        Gathered { once, rows: Rows { steps: vec![step], columns } }
    }

    /// A key that is the same for all the rows neither parts nor orders them.
    pub(super) fn drop_steady_keys(&self, window: &mut Window, inner: &[super::Binder]) {
        if !window.reads_frame() {
            (window.frame.start, window.frame.end) = (Bound::Unbounded, Bound::Unbounded);
            (window.frame.drops_row, window.frame.drops_ties) = (false, false);
        }
        window.partitions.retain(|&key| !self.exprs.is_free_of(key, inner));
        let measures = window.function == Function::Fill
            || window.frame.offsets().any(|(unit, _)| unit == Unit::Range);
        window.order.retain(|key| measures || !self.exprs.is_free_of(key.key, inner));
    }
}
