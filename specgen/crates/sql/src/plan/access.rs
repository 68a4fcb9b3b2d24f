//! Turns conditions into join keys, and orders the scans so that each has one.

use specgen_ir::Cmp;
use specgen_ir::error::Result;

use super::step::binders;
use super::{Aggregate, Binder, Condition, ExprId, Key, Op, Planner, Scan, Step, Take};

/// What is done with a pipeline's rows.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reader {
    /// A join that matches twice is an error, which must show the join as it was written.
    OneRow,
    InOrder,
    AnyOrder,
}

impl Planner<'_> {
    /// Gives each scan an index. A scan that has one is left alone.
    pub fn choose_access(&mut self, steps: &mut Vec<Step>, reader: Reader) -> Result<()> {
        let (mut at, mut is_reordered, mut guards) = (0, false, Vec::new());
        while let Some(step) = steps.get_mut(at) {
            let inner = match step {
                Step::Group { aggregates, .. }
                    if aggregates.iter().all(Aggregate::ignores_order) =>
                {
                    Reader::AnyOrder
                }
                Step::Optional { take: Take::Any, .. } => Reader::AnyOrder,
                Step::Optional { take: Take::EachOrNull, .. } => reader,
                Step::Sort { limit: None | Some(2..), .. } if reader == Reader::OneRow => reader,
                Step::Stream { .. } => Reader::OneRow,
                _ => Reader::InOrder,
            };
            for rows in step.nested() {
                self.choose_access(&mut rows.steps, inner)?;
            }
            if let Step::Stream { rows, .. } = step {
                super::stream::check_single(rows)?;
            }
            if let Step::Scan(scan) = step
                && scan.index.is_none()
            {
                if let Some(keyed) = self.better_first(&steps[at..]) {
                    steps[at..=at + keyed].rotate_right(1);
                    is_reordered = true;
                }
                let mut rest = steps.split_off(at);
                self.index_first(&mut rest, is_reordered, reader)?;
                steps.append(&mut rest);
                continue;
            }
            if let Step::Scan(scan) = step
                && let (Take::Each, Some(index)) = (scan.take, &scan.index)
            {
                match index.len {
                    Some(0) => guards = vec![self.exprs.boolean(false)],
                    None if self.facts.known().is_none() => guards.push(self.has_rows(scan, index)),
                    _ => {}
                }
            }
            if !self.options.no_rewrites {
                self.hoist_last(&mut steps[..=at]);
            }
            at += 1;
        }
        // If a table is empty, DuckDB evaluates no join's keys either.
        let first =
            steps.iter().rposition(|it| matches!(it, Step::Stream { .. })).map_or(0, |at| at + 1);
        steps.splice(first..first, guards.into_iter().map(Step::filter));
        Ok(())
    }

    /// Gives the first step, a scan, its index. An inner scan takes over the filters that it can.
    fn index_first(
        &mut self,
        steps: &mut Vec<Step>,
        is_reordered: bool,
        reader: Reader,
    ) -> Result<()> {
        let Step::Scan(mut scan) = steps.remove(0) else { unreachable!("the caller found a scan") };
        let is_inner = scan.take == Take::Each;
        let offered =
            if is_inner { self.offered(steps, scan.binder, &binders(steps)) } else { Vec::new() };
        // After a reordering, a join's sides are no longer evaluated where DuckDB evaluates them.
        scan.conditions.extend(offered.iter().map(|&(_, condition)| Condition {
            is_join_key: condition.is_join_key && !is_reordered,
            ..condition
        }));
        let is_first = offered.iter().map(|(at, _)| *at).eq(filters(steps).take(offered.len()));
        let bounds = self.build_index(&mut scan, is_first, reader)?;
        let is_open = |test| scan.conditions.iter().any(|open| open.test == test);
        offered
            .iter()
            .rev()
            .filter(|(_, taken)| !is_open(taken.test))
            .for_each(|(at, _)| drop(steps.remove(*at)));

        let may_sort =
            is_inner && scan.has_many() && reader != Reader::OneRow && !self.options.no_rewrites;
        let run = may_sort.then(|| self.sorted_run(&scan, &bounds, reader)).flatten();
        if run.is_none() {
            self.note_scan(&scan);
        }
        scan.conditions.retain(|_| !is_inner);
        steps.splice(0..0, run.unwrap_or_else(|| vec![Step::Scan(scan)]));
        Ok(())
    }

    fn note_scan(&mut self, scan: &Scan) {
        let Some(index) = scan.index.as_ref().filter(|_| scan.has_many()) else { return };
        let (name, rows) = (&scan.source.name, index.longest_run);
        let [all, most] =
            rows.map_or_else(Default::default, |n| [format!("{n} "), format!(", {n} at most")]);
        if index.keys.is_empty() {
            self.notes.push(format!("`{name}` has no key, so a request scans its {all}rows"));
        } else if scan
            .conditions
            .iter()
            .any(|open| self.exprs[open.test].reads.contains(&scan.binder))
        {
            self.notes
                .push(format!("a request scans the rows of `{name}` that have its key{most}"));
        }
    }

    /// Moves a filter on the request alone before the probes, if no error can be lost or gained.
    fn hoist_last(&self, steps: &mut [Step]) {
        let [before @ .., Step::Filter(Condition { test, .. })] = &*steps else { return };
        if !self.is_of_request(*test) {
            return;
        }
        let is_passed = |step: &&Step| match step {
            Step::Compute(named) => named.is_empty(),
            Step::Filter(condition) => {
                !self.is_of_request(condition.test) && !self.can_fail(condition.test)
            }
            Step::Scan(scan) => {
                scan.take != Take::Only
                    && !scan
                        .probes()
                        .filter(|_| !scan.is_empty())
                        .chain(scan.conditions.iter().map(|c| c.test))
                        .any(|id| self.can_fail(id))
            }
            _ => false,
        };
        let passed = before.iter().rev().take_while(is_passed).count();
        if passed > 0 && !self.can_fail(*test) {
            let from = before.len() - passed;
            steps[from..].rotate_right(1);
        }
    }

    fn is_of_request(&self, id: ExprId) -> bool {
        self.exprs.is_of(id, Binder::REQUEST)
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
