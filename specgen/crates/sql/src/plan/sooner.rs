//! Two rewrites that spare a request work: filters come before what they do not need, and a function
//! of a key that has matched is a column of its table.

use std::collections::HashMap;

use specgen_ir::types::Type;

use super::{Binder, ExprId, Key, Op, Planner, Rows, Scan, Step, Take};

/// In a larger table, the further columns would cost more than they save.
const MAX_ROWS: usize = 1 << 12;

impl Planner<'_> {
    /// Moves what cannot fail behind the filters that follow it. A filter computes what it needs.
    pub(super) fn filter_first(&self, steps: &mut Vec<Step>) {
        let is_plain = |step: &Step| matches!(step, Step::Compute(_) | Step::Filter(_));
        let mut all = Vec::new();
        for run in steps.chunk_by(|a, b| is_plain(a) && is_plain(b)) {
            let end =
                run.iter().rposition(|it| matches!(it, Step::Filter(_))).map_or(0, |at| at + 1);
            let mut later = Vec::new();
            for step in &run[..end] {
                all.push(match step {
                    Step::Compute(named) => {
                        let (failing, safe) =
                            named.iter().cloned().partition(|it| self.can_fail(it.1));
                        later.push(Step::Compute(safe));
                        Step::Compute(failing)
                    }
                    filter => filter.clone(),
                });
            }
            all.extend(later.into_iter().chain(run[end..].iter().cloned()));
        }
        *steps = all;
    }

    /// After an inner join, has the table's key stand for the probe wherever it can then hold the result.
    pub(super) fn use_matched_keys(&mut self, rows: &mut Rows) {
        for at in 0..rows.steps.len() {
            let Step::Scan(scan) = &rows.steps[at] else { continue };
            let (binder, keys) = (scan.binder, self.matched_keys(scan));
            let named = rows.steps[at + 1..].iter_mut().filter(|_| !keys.is_empty());
            let ids = named.flat_map(|step| match step {
                Step::Compute(named) => named.iter_mut().map(|(_, id)| id).collect(),
                Step::Filter(condition) => vec![&mut condition.test],
                _ => Vec::new(),
            });
            let (mut done, swapped) = (HashMap::new(), std::cell::RefCell::new(HashMap::new()));
            for id in ids.chain(rows.columns.iter_mut().filter(|_| !keys.is_empty())) {
                *id = self.rewrite(*id, &mut done, &|planner, id| {
                    planner.of_table(id, binder, &keys, &mut swapped.borrow_mut())
                });
            }
        }
    }

    /// The keys whose equal values are the same in every way, as 0.0 and -0.0 are not.
    fn matched_keys(&self, scan: &Scan) -> Vec<Key> {
        let index =
            scan.index.iter().filter(|it| it.len.is_some_and(|len| (1..=MAX_ROWS).contains(&len)));
        let is_exact = |key: &Key| {
            let (probe, stored) = (&self.exprs[key.probe], &self.exprs[key.stored]);
            // DuckDB wraps a column that has a collation in a call.
            matches!(stored.op, Op::Column(..))
                && matches!(stored.ty, Type::Varchar | Type::Int(_) | Type::Date)
                && probe.ty == stored.ty
                && !probe.reads.is_empty()
                && !key.matches_null
        };
        index
            .filter(|_| scan.take == Take::Each)
            .flat_map(|it| it.keys.iter().copied())
            .filter(is_exact)
            .collect()
    }

    /// The same value from the table's row alone, if there is one that is worth holding.
    fn of_table(
        &mut self,
        id: ExprId,
        binder: Binder,
        keys: &[Key],
        swapped: &mut HashMap<ExprId, ExprId>,
    ) -> Option<ExprId> {
        let stored = |id: ExprId| keys.iter().find(|key| key.probe == id).map(|key| key.stored);
        if stored(id).is_some() {
            return Some(id);
        }
        let new = self.rewrite(id, swapped, &|_, id| stored(id));
        let ty = &self.exprs[id].ty;
        let is_held = new != id
            && self.exprs.is_of(new, binder)
            && !ty.is_nested()
            && ty.unsupported().is_none();
        if !is_held || self.exprs.sql(new).is_none() || self.can_fail(id) {
            return None;
        }
        if let Some(alias) = self.aliases.get(&id).cloned() {
            self.aliases.entry(new).or_insert(alias);
        }
        Some(new)
    }
}
