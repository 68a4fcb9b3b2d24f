//! Two rewrites that spare a request work: filters come before what they do not need, and a function
//! of a key that has matched is a column of its table.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};

use specgen_ir::types::Type;

use super::{Binder, ExprId, Key, Op, Planner, Rows, Scan, Step, Take};

/// In a larger table, the further columns would cost more than they save.
const MAX_ROWS: usize = 1 << 12;
/// The same for a longer text, as the table's first rows show it.
const MAX_BYTES: i128 = 256;

/// An inner join whose keys are known to be the request's own values.
struct Matched {
    binder: Binder,
    keys: Vec<Key>,
    rows: String,
    /// Each expression so far, with the table's keys in it.
    swapped: RefCell<HashMap<ExprId, ExprId>>,
}

impl Planner<'_> {
    /// Moves what cannot fail behind the filters that follow it, up to the first that needs it.
    pub(super) fn filter_first(&self, steps: &mut Vec<Step>) {
        let is_plain = |step: &Step| matches!(step, Step::Compute(_) | Step::Filter(_));
        let mut all = Vec::new();
        for run in steps.chunk_by(|a, b| is_plain(a) && is_plain(b)) {
            let end =
                run.iter().rposition(|it| matches!(it, Step::Filter(_))).map_or(0, |at| at + 1);
            let mut waiting = Vec::new();
            for step in &run[..end] {
                // What stays may need a value in only one of its branches, which would not share it.
                let mut parts = HashSet::new();
                let stays = match step {
                    Step::Compute(named) => {
                        let (failing, safe): (Vec<_>, Vec<_>) =
                            named.iter().cloned().partition(|it| self.can_fail(it.1));
                        waiting.extend(safe);
                        failing.iter().for_each(|it| self.add_parts(it.1, &mut parts));
                        Step::Compute(failing)
                    }
                    filter => {
                        filter.each_expr(&mut |test| self.add_parts(test, &mut parts));
                        filter.clone()
                    }
                };
                let needed = waiting.extract_if(.., |it| parts.contains(&it.1));
                all.extend([Step::Compute(needed.collect()), stays]);
            }
            all.extend([Step::Compute(waiting)].into_iter().chain(run[end..].iter().cloned()));
        }
        all.retain(|step| !matches!(step, Step::Compute(named) if named.is_empty()));
        *steps = all;
    }

    fn add_parts(&self, id: ExprId, parts: &mut HashSet<ExprId>) {
        let mut pending = vec![id];
        while let Some(id) = pending.pop() {
            if parts.insert(id) {
                pending.extend(&self.exprs[id].args);
            }
        }
    }

    /// After an inner join, has the table's key stand for the probe wherever it can then hold the result.
    pub(super) fn use_matched_keys(&mut self, rows: &mut Rows) {
        for at in 0..rows.steps.len() {
            let Step::Scan(scan) = &rows.steps[at] else { continue };
            let Some(matched) = self.matched(scan) else { continue };
            let ids = rows.steps[at + 1..].iter_mut().flat_map(|step| match step {
                Step::Compute(named) => named.iter_mut().map(|(_, id)| id).collect(),
                Step::Filter(condition) => vec![&mut condition.test],
                _ => Vec::new(),
            });
            let mut done = HashMap::new();
            for id in ids.chain(&mut rows.columns) {
                *id = self.rewrite(*id, &mut done, &|planner, id| planner.of_table(id, &matched));
            }
        }
    }

    /// It has the keys whose equal values are the same in every way, as 0.0 and -0.0 are not.
    fn matched(&self, scan: &Scan) -> Option<Matched> {
        let index = scan.index.as_ref().filter(|_| scan.take == Take::Each)?;
        index.len.filter(|len| (1..=MAX_ROWS).contains(len))?;
        let is_exact = |key: &Key| {
            let (probe, stored) = (&self.exprs[key.probe], &self.exprs[key.stored]);
            // DuckDB wraps a column that has a collation in a call.
            matches!(stored.op, Op::Column(..))
                && matches!(stored.ty, Type::Varchar | Type::Int(_) | Type::Date)
                && probe.ty == stored.ty
                && !probe.reads.is_empty()
                && !key.matches_null
        };
        let keys: Vec<Key> = index.keys.iter().copied().filter(is_exact).collect();
        let (binder, rows) = (scan.binder, index.sql.clone());
        (!keys.is_empty()).then(|| Matched { binder, keys, rows, swapped: RefCell::default() })
    }

    /// The same value from the table's row alone, if there is one that is worth holding.
    fn of_table(&mut self, id: ExprId, matched: &Matched) -> Option<ExprId> {
        let stored =
            |id: ExprId| matched.keys.iter().find(|key| key.probe == id).map(|key| key.stored);
        if stored(id).is_some() {
            return Some(id);
        }
        let new = self.rewrite(id, &mut matched.swapped.borrow_mut(), &|_, id| stored(id));
        let (expr, is_own) = (&self.exprs[id], new != id && self.exprs.is_of(new, matched.binder));
        let is_value = !matches!(expr.op, Op::Lambda { .. })
            && !expr.ty.is_nested()
            && expr.ty.unsupported().is_none();
        let sql = (is_own && is_value && !self.can_fail(id)).then(|| self.exprs.sql(new))??;
        let length = format!(
            "SELECT coalesce(max(strlen(({sql})::VARCHAR)), 0) FROM (FROM ({}) LIMIT 4)",
            matched.rows
        );
        self.facts.known()?.query(&length).ok()?.values[0][0]
            .as_int()
            .filter(|&it| it <= MAX_BYTES)?;
        if let Some(alias) = self.aliases.get(&id).cloned() {
            self.aliases.entry(new).or_insert(alias);
        }
        Some(new)
    }
}
