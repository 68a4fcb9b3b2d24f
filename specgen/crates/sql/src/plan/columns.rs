//! Which expressions of one static row are computed beforehand, and stored as columns.

use std::collections::{HashMap, HashSet};

use specgen_ir::error::{Error, Result};
use specgen_ir::value::Value;

use super::{ExprId, FOUND, Index, Op, Planner, Scan, Take};

/// In a larger table, more columns would cost more in cache misses than they save in arithmetic.
const MAX_ROWS_TO_PRECOMPUTE: usize = 1 << 16;

/// An expression that a table holds.
pub(super) struct Stored {
    pub id: ExprId,
    /// Its value in the miss row.
    pub miss: Value,
    /// Whether it may fail on a row.
    pub is_guarded: bool,
}

impl Planner<'_> {
    /// With `is_wary`, an expression may fail on a row that no request reaches. Those that hold
    /// slots and are left to the request go to `slots`.
    pub(super) fn choose_columns(
        &mut self,
        scan: &Scan,
        index: &Index,
        wanted: &[ExprId],
        is_wary: bool,
        slots: &mut Vec<ExprId>,
    ) -> Result<Vec<Stored>> {
        let (mut chosen, mut seen) = (Vec::new(), HashSet::new());
        let mut pending: Vec<ExprId> = wanted.iter().rev().copied().collect();
        while let Some(id) = pending.pop() {
            let expr = self.exprs[id].clone();
            if !seen.insert(id) {
                continue;
            } else if !self.exprs.reads(id, scan.binder) {
                slots.extend(expr.has_slot.then_some(id));
                continue;
            }
            match (&expr.op, expr.ty.unsupported()) {
                (Op::Column(_, FOUND), _) => {}
                (Op::Column(..), Some(ty)) => {
                    let (name, table) = (self.name_of(scan, id), &scan.source.name);
                    let message = format!(
                        "`{name}` of `{table}` has the type {ty}, which cannot be used on the request path"
                    );
                    return Err(Error::refused(message).at(expr.span));
                }
                (Op::Column(..) | Op::Slot { .. }, _) => {
                    chosen.push(Stored { id, miss: Value::Null, is_guarded: false });
                }
                _ => {
                    let is_guarded = self.holding(scan, index, id, is_wary);
                    match is_guarded
                        .and_then(|is_guarded| Some((self.on_miss(scan, id)?, is_guarded)))
                    {
                        Some((miss, is_guarded)) => chosen.push(Stored { id, miss, is_guarded }),
                        None => pending.extend(expr.args.iter().rev()),
                    }
                }
            }
        }
        Ok(chosen)
    }

    /// If the table is to hold an expression, whether that is guarded.
    fn holding(&self, scan: &Scan, index: &Index, id: ExprId, is_wary: bool) -> Option<bool> {
        let is_flag = |id: ExprId| {
            let expr = &self.exprs[id];
            expr.op == Op::IsNull && matches!(self.exprs[expr.args[0]].op, Op::Column(..))
        };
        let expr = &self.exprs[id];
        let is_quicker = !self.options.no_rewrites
            && index.len.is_none_or(|len| len <= MAX_ROWS_TO_PRECOMPUTE)
            && !is_flag(if expr.op == Op::Not { expr.args[0] } else { id });
        let is_needed = || self.trial(id).is_err();
        let is_able = self.exprs.is_of(id, scan.binder) && expr.ty.unsupported().is_none();
        let sql = is_able.then(|| self.exprs.sql(id))?.filter(|_| is_quicker || is_needed())?;
        let is_safe = match self.facts.known() {
            _ if !is_wary => true,
            Some(contents) => {
                let rows = contents.query(&format!("SELECT {sql} FROM ({})", index.sql));
                let ty = rows.map(|rows| rows.columns[0].ty.stored());
                if ty.as_ref().is_ok_and(|ty| *ty != expr.ty.stored()) {
                    return None;
                }
                ty.is_ok()
            }
            None => {
                let columns = self.facts.describe(&format!("SELECT {sql} FROM ({})", index.sql));
                columns.ok().filter(|columns| columns[0].ty.stored() == expr.ty.stored())?;
                !self.can_fail(id)
            }
        };
        let is_guarded = || is_needed() || (self.facts.known().is_none() && self.fails_one_way(id));
        if is_safe { Some(false) } else { is_guarded().then_some(true) }
    }

    /// Whether one operation in it is all that can fail, so that all its faults are of one class.
    fn fails_one_way(&self, id: ExprId) -> bool {
        let expr = &self.exprs[id];
        let mut failing = expr.args.iter().filter(|&&arg| self.can_fail(arg));
        match (failing.next(), failing.next(), &expr.op) {
            (None, ..) => true,
            (Some(&arg), None, Op::Case | Op::Coalesce | Op::Compare(_) | Op::Not | Op::IsNull) => {
                self.fails_one_way(arg)
            }
            _ => false,
        }
    }

    /// `None` if it raises an error there.
    fn on_miss(&mut self, scan: &Scan, id: ExprId) -> Option<Value> {
        if scan.take == Take::Each {
            return Some(Value::Null);
        }
        let missed = self.rewrite(id, &mut HashMap::new(), &|planner, id| {
            let ty = planner.exprs[id].ty.clone();
            match planner.exprs[id].op {
                Op::Column(_, FOUND) => Some(planner.exprs.boolean(false)),
                Op::Column(..) => Some(planner.exprs.constant(&ty, Value::Null)),
                _ => None,
            }
        });
        self.exprs.value_of(missed).cloned()
    }
}
