//! Drops what no output needs, and finds what each table must hold.

use std::collections::{HashMap, HashSet};

use specgen_ir::error::Result;

use super::step::each_scan;
use super::{Binder, ExprId, Op, Planner, Rows, Step, Tables, Take};

#[derive(Default)]
struct Needs {
    seen: HashSet<ExprId>,
    columns: HashSet<(Binder, usize)>,
    /// For each binder that something reads, the largest expressions that read it alone.
    alone: HashMap<Binder, Vec<ExprId>>,
    computed: Vec<ExprId>,
    tables: Tables,
}

pub struct Live {
    /// The columns of steps that something reads.
    pub columns: HashSet<(Binder, usize)>,
    /// The expressions that no table could hold, as they read more than one.
    pub computed: Vec<ExprId>,
    pub tables: Tables,
}

impl Planner<'_> {
    pub fn keep_live(&mut self, rows: &mut Rows) -> Result<Live> {
        let mut scans = HashSet::new();
        each_scan(&mut rows.steps, &mut |scan| scans.extend([scan.binder]));
        let mut walk = Walk { planner: self, scans, needs: Needs::default() };
        rows.columns.iter().for_each(|&column| walk.need(column));
        walk.steps(&mut rows.steps)?;
        let Needs { columns, computed, mut tables, .. } = walk.needs;
        if !tables.slots.is_empty() {
            let wanted = std::mem::take(&mut tables.slots);
            rows.steps.insert(0, self.read_slots(wanted, &mut tables)?);
        }
        Ok(Live { columns, computed, tables })
    }
}

struct Walk<'w, 'a> {
    planner: &'w mut Planner<'a>,
    scans: HashSet<Binder>,
    needs: Needs,
}

impl Walk<'_, '_> {
    fn need(&mut self, id: ExprId) {
        let mut pending = vec![id];
        while let Some(id) = pending.pop() {
            let expr = &self.planner.exprs[id];
            if !self.needs.seen.insert(id) {
                continue;
            }
            match (&expr.op, &expr.reads[..]) {
                (_, [binder]) if self.scans.contains(binder) => {
                    self.needs.alone.entry(*binder).or_default().push(id);
                }
                (_, []) if expr.has_slot => self.needs.tables.slots.push(id),
                (Op::Column(binder, index), _) => {
                    self.needs.alone.entry(*binder).or_default();
                    self.needs.columns.insert((*binder, *index));
                }
                _ => {
                    self.needs.computed.push(id);
                    pending.extend(expr.args.iter().rev());
                }
            }
        }
    }

    /// Whatever reads a step comes after it, so one pass from the end is enough.
    fn steps(&mut self, steps: &mut Vec<Step>) -> Result<()> {
        for mut step in std::mem::take(steps).into_iter().rev() {
            if !self.is_idle(&step) {
                self.step(&mut step)?;
                steps.push(step);
            }
        }
        steps.reverse();
        Ok(())
    }

    /// Whether it always gives one row, which nothing reads.
    fn is_idle(&self, step: &Step) -> bool {
        let can_object = match step {
            Step::Scan(scan) => {
                let is_assumed = scan.index.as_ref().is_some_and(|it| it.assumption.is_some());
                is_assumed || (scan.take == Take::Only && scan.has_many())
            }
            Step::Optional { take, .. } => *take == Take::Only,
            _ => false,
        };
        step.binder().is_some_and(|binder| !self.needs.alone.contains_key(&binder))
            && step.never_drops()
            && step.repeater().is_none()
            && !can_object
    }

    fn step(&mut self, step: &mut Step) -> Result<()> {
        let binder = step.binder();
        let mut needed: Vec<ExprId> = Vec::new();
        let is_read =
            |at: usize| binder.is_some_and(|binder| self.needs.columns.contains(&(binder, at)));
        let first = if let Step::Keep { windows, .. } | Step::Stream { windows, .. } = step {
            windows.len()
        } else {
            0
        };
        for rows in step.nested() {
            let columns = (first..).zip(&rows.columns);
            needed.extend(columns.filter(|&(at, _)| is_read(at)).map(|(_, column)| column));
        }
        match step {
            Step::Compute(named) => named.retain(|(_, id)| self.needs.seen.contains(id)),
            Step::Filter(condition) => needed.push(condition.test),
            Step::Range { first, last, .. } => needed.extend([*first, *last]),
            Step::Unnest { lists, .. } => needed.extend(&*lists),
            Step::Sort { order, .. } => needed.extend(order.iter().map(|key| key.key)),
            Step::Group { keys, aggregates, .. } => {
                needed.extend(&keys.columns);
                let aggregates = aggregates.iter().zip(keys.columns.len()..);
                needed.extend(
                    aggregates.filter(|&(_, at)| is_read(at)).flat_map(|(a, _)| a.inputs()),
                );
            }
            Step::Keep { windows, .. } | Step::Stream { windows, .. } => {
                let windows = windows.iter().enumerate().filter(|&(at, _)| is_read(at));
                needed.extend(windows.flat_map(|(_, window)| window.inputs()));
            }
            Step::Scan(scan) => {
                needed.extend(scan.conditions.iter().map(|condition| condition.test));
                needed.extend(scan.probes().chain(scan.index.iter().flat_map(|it| it.has_rows)));
            }
            Step::Union { .. } | Step::Optional { .. } => {}
        }
        needed.into_iter().for_each(|id| self.need(id));
        if let Step::Scan(scan) = step {
            let wanted = self.needs.alone.remove(&scan.binder).unwrap_or_default();
            self.planner.store(scan, wanted, &mut self.needs.tables)?;
        }
        step.nested().iter_mut().try_for_each(|rows| self.steps(&mut rows.steps))
    }
}
