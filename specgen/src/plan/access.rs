//! Turns conditions into join keys, and orders the scans so that each has one.

use super::step::binders;
use super::{Binder, Condition, ExprId, Key, Op, Planner, Step, Take};
use crate::error::Result;
use crate::ir::Cmp;

impl Planner<'_> {
    /// Gives each scan an index. A scan that has one is left alone.
    pub fn choose_access(&mut self, steps: &mut Vec<Step>) -> Result<()> {
        let mut is_reordered = false;
        for at in 0.. {
            let Some(step) = steps.get_mut(at) else { break };
            for rows in step.nested() {
                self.choose_access(&mut rows.steps)?;
            }
            if !matches!(step, Step::Scan(scan) if scan.index.is_none()) {
                continue;
            }
            if let Some(keyed) = self.better_first(&steps[at..]) {
                steps[at..=at + keyed].rotate_right(1);
                is_reordered = true;
            }
            let mut later = steps.split_off(at + 1);
            let Some(Step::Scan(scan)) = steps.last_mut() else { unreachable!("it was a scan") };
            if scan.take == Take::Each {
                let offered = self.offered(&later, scan.binder, &binders(&later));
                let conditions = offered.iter().map(|&(_, condition)| condition);
                scan.conditions = conditions.collect();
                // A join's sides are no longer evaluated where DuckDB evaluates them.
                scan.conditions.iter_mut().for_each(|c| c.is_join_key &= !is_reordered);
                let is_first =
                    offered.iter().map(|(at, _)| *at).eq(filters(&later).take(offered.len()));
                self.build_index(scan, is_first)?;
                let open: Vec<ExprId> = scan.conditions.drain(..).map(|c| c.test).collect();
                for (at, condition) in offered.into_iter().rev() {
                    if !open.contains(&condition.test) {
                        later.remove(at);
                    }
                }
            } else {
                self.build_index(scan, true)?;
            }
            steps.append(&mut later);
        }
        Ok(())
    }

    /// The filters among `steps` that the scan `binder` could test while `unbound` are to come.
    fn offered(
        &self,
        steps: &[Step],
        binder: Binder,
        unbound: &[Binder],
    ) -> Vec<(usize, Condition)> {
        let unbound: Vec<Binder> =
            unbound.iter().copied().filter(|&other| other != binder).collect();
        let offered = steps.iter().enumerate().filter_map(|(at, step)| match step {
            Step::Filter(condition) if self.exprs.is_free_of(condition.test, &unbound) => {
                Some((at, *condition))
            }
            _ => None,
        });
        offered.collect()
    }

    /// If the first step is an inner scan with no key, the position of a later one that has one.
    fn better_first(&self, steps: &[Step]) -> Option<usize> {
        let unbound = binders(steps);
        let inner = |step: &Step| match step {
            Step::Scan(scan) if scan.take == Take::Each && scan.index.is_none() => {
                Some(scan.binder)
            }
            _ => None,
        };
        let has_key = |binder: Binder| {
            let offered = self.offered(steps, binder, &unbound);
            let mut keys = offered.iter().filter_map(|(_, c)| self.key(c.test, binder));
            keys.any(|key| !self.exprs[key.probe].reads.is_empty())
        };
        inner(&steps[0]).filter(|&first| !has_key(first))?;
        steps.iter().position(|step| inner(step).is_some_and(has_key))
    }

    /// A comparison as `probe cmp stored`, where only `stored` reads the scan, and reads nothing else.
    pub fn comparison(&self, test: ExprId, binder: Binder) -> Option<(Key, Cmp)> {
        let (cmp, matches_null) = match self.exprs[test].op {
            Op::Compare(cmp) => (cmp, false),
            Op::Same => (Cmp::Eq, true),
            _ => return None,
        };
        let [a, b] = self.exprs[test].args[..] else { return None };
        let splits = |&(probe, stored, _): &(ExprId, ExprId, Cmp)| {
            self.exprs.is_of(stored, binder)
                && self.exprs.is_free_of(probe, &[binder])
                && self.exprs[stored].ty.unsupported().is_none()
                && self.exprs[stored].ty.stored() == self.exprs[probe].ty.stored()
        };
        let (probe, stored, cmp) = [(a, b, cmp), (b, a, cmp.flipped())].into_iter().find(splits)?;
        Some((Key { probe, stored, matches_null }, cmp))
    }

    pub fn key(&self, test: ExprId, binder: Binder) -> Option<Key> {
        self.comparison(test, binder).and_then(|(key, cmp)| (cmp == Cmp::Eq).then_some(key))
    }
}

fn filters(steps: &[Step]) -> impl Iterator<Item = usize> {
    steps.iter().enumerate().filter_map(|(at, step)| matches!(step, Step::Filter(_)).then_some(at))
}
