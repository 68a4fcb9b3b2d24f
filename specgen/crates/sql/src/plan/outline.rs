//! What a query does on the way to its answer, so that it can be asked about real rows.

use std::collections::{HashMap, HashSet};

use specgen_ir::error::{Result, Span};
use specgen_ir::options::{Options, Shape};

use super::{Binder, Condition, ExprId, Exprs, Op, Origin, Plan, Planner, Rows, Scan, Step, Take};
use super::{Facts, Setting};

#[derive(Clone, Default)]
pub struct Outline {
    pub exprs: Exprs,
    pub(super) last_binder: Binder,
    /// The query as it was decoded.
    pub(super) rows: Rows,
    /// The [`Step::Group`] that each scan of a table of groups stands for, and how many of the
    /// table's columns come before the step's.
    pub(super) frozen_groups: HashMap<Binder, (Step, usize)>,
    pub groupings: Vec<Grouping>,
    pub lookups: Vec<Lookup>,
}

/// Keys by which the rows of two requests must not come together.
#[derive(Clone)]
pub struct Grouping {
    /// Its keys, for each row that goes into it.
    pub keys: Rows,
    /// The positions of the inputs that are among the keys.
    pub inputs: Vec<usize>,
    pub span: Option<Span>,
}

/// A search by key in a table that was frozen from the training rows.
#[derive(Clone)]
pub struct Lookup {
    pub table: String,
    pub key_names: Vec<String>,
    /// The key of each search that can match.
    pub keys: Rows,
    /// Whether each search finds a row.
    pub found: Rows,
    pub span: Option<Span>,
}

impl Outline {
    /// A plan that gives `rows`, which are made of this query's steps. It borrows the expressions,
    /// which [`Outline::take_back`] returns.
    pub fn plan(
        &mut self,
        facts: &dyn Facts,
        setting: &Setting,
        trial: super::Try,
        rows: Rows,
    ) -> Result<Plan> {
        let options = &Options { widen: true, no_rewrites: true, ..Options::default() };
        let mut planner = Planner::new(facts, setting, options, trial);
        (planner.exprs, planner.last_binder) = (std::mem::take(&mut self.exprs), self.last_binder);
        let nullable = vec![true; rows.columns.len()];
        planner.finish(super::Query { rows, nullable, shape: Shape::Many, runs_alone: true })
    }

    /// The keys of each window over a stream in whose frame training has the row's later peers.
    pub fn peers(&self) -> Vec<Grouping> {
        let mut all = Vec::<Grouping>::new();
        for (at, step) in self.rows.steps.iter().enumerate() {
            let Step::Stream { rows, windows, .. } = step else { continue };
            let known = all.len();
            for window in windows.iter().filter(|it| it.counts_later_ties(&self.exprs)) {
                let columns = Vec::from_iter(window.keys());
                if all[known..].iter().any(|other| other.keys.columns == columns) {
                    continue;
                }
                let time = self.exprs.without_casts(window.order[0].key);
                let inputs =
                    columns.iter().chain([&time]).filter_map(|&key| match self.exprs[key].op {
                        Op::Column(Binder::REQUEST, input) if input < super::MEMBERS => Some(input),
                        _ => None,
                    });
                let inputs = Vec::from_iter(indexmap::IndexSet::<usize>::from_iter(inputs));
                let keys = Rows { steps: [&self.rows.steps[..at], &rows.steps].concat(), columns };
                all.push(Grouping { keys, inputs, span: window.call.span.clone() });
            }
        }
        all
    }

    /// The inputs by which to replay a file of events: the time, and then those that windows order
    /// ties by. Each comes with whether it is descending, and whether NULL comes first.
    pub fn replay_order(&self, time: usize) -> Vec<(usize, bool, bool)> {
        let mut order = vec![(time, false, false)];
        for step in &self.rows.steps {
            let Step::Stream { windows, .. } = step else { continue };
            for key in windows.iter().flat_map(|window| &window.order[1..]) {
                if let Op::Column(Binder::REQUEST, input @ ..super::MEMBERS) =
                    self.exprs[key.key].op
                    && order.iter().all(|known| known.0 != input)
                {
                    order.push((input, key.is_descending, key.nulls_first));
                }
            }
        }
        order
    }

    /// The inputs that every window over the stream is partitioned by. Events that differ in one
    /// never meet, so they can go to different states.
    pub fn shared_partition(&self) -> Vec<usize> {
        let windows = self.rows.steps.iter().flat_map(|step| match step {
            Step::Stream { windows, .. } => &windows[..],
            _ => &[],
        });
        let input = |&key: &ExprId| match self.exprs[key].op {
            Op::Column(Binder::REQUEST, input @ ..super::MEMBERS) => Some(input),
            _ => None,
        };
        let inputs = windows.map(|it| it.partitions.iter().filter_map(input).collect());
        let shared = inputs.reduce(|shared: indexmap::IndexSet<usize>, own| &shared & &own);
        shared.into_iter().flatten().collect()
    }

    pub fn take_back(&mut self, plan: Plan) {
        (self.exprs, self.last_binder) = (plan.exprs, plan.outline.last_binder);
    }
}

impl Planner<'_> {
    /// Notes the look-ups among `steps`, whose scans have their indexes.
    pub(super) fn note_lookups<'s>(
        &mut self,
        steps: &'s [Step],
        before: &mut Vec<&'s Step>,
        seen: &mut HashSet<(String, Vec<ExprId>)>,
    ) {
        let depth = before.len();
        for step in steps {
            if let Step::Scan(scan) = step
                && scan.origin != Origin::Static
                && seen.insert((scan.source.name.clone(), scan.probes().collect()))
            {
                let lookup = self.lookup(scan, before);
                self.outline.lookups.extend(lookup);
            }
            step.inner().iter().for_each(|rows| self.note_lookups(&rows.steps, before, seen));
            before.push(step);
        }
        before.truncate(depth);
    }

    fn lookup(&mut self, scan: &Scan, before: &[&Step]) -> Option<Lookup> {
        let all = &scan.index.as_ref()?.keys;
        let keys: Vec<_> =
            all.iter().filter(|key| !self.exprs[key.probe].reads.is_empty()).collect();
        if keys.is_empty() {
            return None;
        }
        let key_names = keys.iter().map(|key| match self.exprs[key.probe].op {
            Op::Column(Binder::REQUEST, at) if at < self.setting.inputs.len() => {
                self.setting.inputs[at].name.clone()
            }
            _ => self.name_of(scan, key.stored).trim_start_matches("by ").to_owned(),
        });
        let key_names = key_names.collect();
        let columns: Vec<ExprId> = keys.iter().map(|key| key.probe).collect();
        let before = self.needed_by(before, &columns);

        let mut steps = before.clone();
        for key in keys.iter().filter(|key| !key.matches_null) {
            let is_null = self.test(Op::IsNull, &[key.probe]);
            steps.push(Step::filter(self.test(Op::Not, &[is_null])));
        }
        let conditions = all.iter().map(|key| Condition {
            test: self.test(key.operator(), &[key.probe, key.stored]),
            is_join_key: true,
        });
        let search = Scan {
            take: Take::Any,
            conditions: conditions.collect(),
            origin: Origin::Static,
            ..Scan::new(scan.binder, scan.source.clone(), None)
        };
        let found = Rows {
            steps: [before, vec![Step::Scan(Box::new(search))]].concat(),
            columns: vec![self.exprs.found(scan.binder)],
        };
        let (table, span) = (scan.source.name.clone(), scan.span.clone());
        Some(Lookup { table, key_names, keys: Rows { steps, columns }, found, span })
    }

    /// `steps` without the look-ups at their end that `columns` do not need, as there may be many.
    fn needed_by(&self, steps: &[&Step], columns: &[ExprId]) -> Vec<Step> {
        let is_idle = |step: &&&Step| match step {
            Step::Compute(_) => true,
            Step::Scan(scan) => {
                matches!(scan.take, Take::First | Take::EachOrNull)
                    && columns.iter().all(|&id| self.exprs.is_free_of(id, &[scan.binder]))
            }
            _ => false,
        };
        let kept = steps.len() - steps.iter().rev().take_while(is_idle).count();
        steps[..kept].iter().map(|&step| step.clone()).collect()
    }
}
