//! Wraps a pipeline into one step: outer joins, subqueries, unions, sorts and limits.

use specgen_ir::types::Type;
use specgen_ir::value::Value;

use super::step::binders;
use super::{
    Binder, Condition, Expr, ExprId, Op, Planner, Rows, Scan, SortKey, Step, Take, repeater,
};

/// A pipeline that is one table with conditions, as one scan.
pub(super) fn lone_scan(steps: &[Step]) -> Option<Scan> {
    let mut scans = steps.iter().filter(|step| step.binder().is_some());
    let (Some(Step::Scan(scan)), None) = (scans.next(), scans.next()) else { return None };
    let conditions = steps.iter().filter_map(|step| match step {
        Step::Filter(condition) => Some(*condition),
        _ => None,
    });
    (scan.take == Take::Each && scan.index.is_none())
        .then(|| Scan { conditions: conditions.collect(), ..(**scan).clone() })
}

impl Planner<'_> {
    /// What stands for each of `rows.columns` outside the step `binder` that will hold `rows`.
    /// A column that is the same for all the rows stands for itself, and leaves `rows`.
    pub(super) fn export(&mut self, binder: Binder, rows: &mut Rows) -> Vec<ExprId> {
        let (inner, columns) = (binders(&rows.steps), std::mem::take(&mut rows.columns));
        self.carry(&columns, &inner, &mut |planner, column| {
            let at = rows.columns.iter().position(|&known| known == column).unwrap_or_else(|| {
                rows.columns.push(column);
                rows.columns.len() - 1
            });
            let ty = planner.exprs[column].ty.clone();
            planner.exprs.column(binder, at, &ty)
        })
    }

    /// `columns` with what `outside` gives for all that needs the `inner` binders. Of a value that
    /// is in a list outside, only the position is carried.
    pub(super) fn carry(
        &mut self,
        columns: &[ExprId],
        inner: &[Binder],
        outside: &mut dyn FnMut(&mut Self, ExprId) -> ExprId,
    ) -> Vec<ExprId> {
        let carry = |&column: &ExprId| {
            let Expr { op, mut args, ty, .. } = self.exprs[column].clone();
            match (&op, &args[..]) {
                _ if self.exprs.is_free_of(column, inner) => return column,
                (Op::Member(_), _) => {}
                (Op::At, &[list, _]) if self.exprs.is_free_of(list, inner) => {}
                _ => return outside(self, column),
            }
            let position = args.split_off(args.len() - 1);
            args.extend(self.carry(&position, inner, outside));
            self.exprs.intern(op, args, ty, None)
        };
        columns.iter().map(carry).collect()
    }

    /// The rows that `take` takes, or else NULLs; and the test of whether there was a row.
    pub fn optional(&mut self, mut rows: Rows, take: Take) -> (Rows, ExprId) {
        let keeps_all = take == Take::EachOrNull || repeater(&rows.steps).is_none();
        if keeps_all && rows.steps.iter().all(Step::never_drops) {
            return (rows, self.exprs.boolean(true));
        }
        // A condition alone, on a step that has already taken one row, says whether it found one.
        if let [Step::Scan(scan), Step::Filter(Condition { test, .. })] = &rows.steps[..]
            && scan.take == Take::First
            && *test == self.exprs.found(scan.binder)
        {
            let binder = scan.binder;
            rows.steps.pop();
            return self.null_on_miss(binder, rows);
        }
        if let Some(scan) = lone_scan(&rows.steps) {
            let binder = scan.binder;
            rows.steps = vec![Step::Scan(Box::new(Scan { take, ..scan }))];
            return self.null_on_miss(binder, rows);
        }
        let binder = self.binder();
        let columns = self.export(binder, &mut rows);
        let steps = vec![Step::Optional { binder, rows, take }];
        self.null_on_miss(binder, Rows { steps, columns })
    }

    fn null_on_miss(&mut self, binder: Binder, mut rows: Rows) -> (Rows, ExprId) {
        let found = self.exprs.found(binder);
        let mut computed = Vec::new();
        for column in &mut rows.columns {
            if !matches!(self.exprs[*column].op, Op::Column(owner, _) if owner == binder) {
                let ty = self.exprs[*column].ty.clone();
                let null = self.exprs.constant(&ty, Value::Null);
                *column = self.make(Op::Case, vec![found, *column, null], ty, None);
                computed.push(("subquery".into(), *column));
            }
        }
        rows.steps.push(Step::Compute(computed));
        (rows, found)
    }

    /// The steps that find out whether there is a row, and the answer.
    pub fn exists(&mut self, steps: Vec<Step>) -> (Vec<Step>, ExprId) {
        let (rows, found) = self.optional(Rows { steps, columns: Vec::new() }, Take::Any);
        (rows.steps, found)
    }

    /// The sorted rows, with their position from 1 as one more column.
    pub fn sort(
        &mut self,
        mut rows: Rows,
        mut order: Vec<SortKey>,
        offset: i64,
        limit: Option<i64>,
    ) -> Rows {
        let inner = binders(&rows.steps);
        order.retain(|key| !self.exprs.is_free_of(key.key, &inner));
        if let Some(scan) = lone_scan(&rows.steps).filter(|_| (offset, limit) == (0, Some(1)))
            && order.iter().all(|key| self.exprs.is_of(key.key, scan.binder))
            && self.exprs.order_sql(&order).is_some()
        {
            let found = Step::filter(self.exprs.found(scan.binder));
            rows.steps =
                vec![Step::Scan(Box::new(Scan { take: Take::First, order, ..scan })), found];
            rows.columns.push(self.exprs.constant(&Type::BIGINT, Value::Int(1)));
            return rows;
        }
        let binder = self.binder();
        let mut columns = self.export(binder, &mut rows);
        columns.push(self.exprs.column(binder, rows.columns.len(), &Type::BIGINT));
        Rows { steps: vec![Step::Sort { binder, rows, order, offset, limit }], columns }
    }

    /// Whether the rows come in this order anyway.
    pub fn is_sorted(&self, rows: &Rows, order: &[SortKey]) -> bool {
        let inner = binders(&rows.steps);
        let order = order.iter().filter(|key| !self.exprs.is_free_of(key.key, &inner));
        order.enumerate().all(|(at, key)| match rows.steps.first() {
            Some(Step::Group { binder, keys, by_arrival: false, .. }) => {
                at < keys.columns.len()
                    && self.exprs[key.key].op == Op::Column(*binder, at)
                    && *key == SortKey::ascending(key.key)
            }
            Some(Step::Sort { binder, rows, .. }) => {
                self.exprs[key.key].op == Op::Column(*binder, rows.columns.len())
                    && !key.is_descending
            }
            _ => false,
        })
    }

    pub fn union(&mut self, mut branches: Vec<Rows>) -> Rows {
        if branches.len() == 1 {
            return branches.remove(0);
        }
        let binder = self.binder();
        let inner: Vec<Binder> = branches.iter().flat_map(|rows| binders(&rows.steps)).collect();
        let all: Vec<_> =
            branches.iter_mut().map(|rows| std::mem::take(&mut rows.columns)).collect();
        let export = |(at, &first): (usize, &ExprId)| {
            if self.exprs.is_free_of(first, &inner) && all.iter().all(|other| other[at] == first) {
                return first;
            }
            branches.iter_mut().zip(&all).for_each(|(rows, own)| rows.columns.push(own[at]));
            let ty = self.exprs[first].ty.clone();
            self.exprs.column(binder, branches[0].columns.len() - 1, &ty)
        };
        let columns = all[0].iter().enumerate().map(export).collect();
        Rows { steps: vec![Step::Union { binder, branches }], columns }
    }
}
