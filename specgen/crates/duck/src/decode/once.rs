//! Computes once what the plan reads many times: a CTE with several uses, and the inner side of a
//! join. Otherwise a request would cost the square of its rows.

use std::collections::HashSet;

use serde_json::Value as Json;
use specgen_ir::error::Result;
use specgen_ir::options::Shape;
use specgen_sql::plan::{Binder, ExprId, Gathered, Rows, Step, Take, binders, repeater};

use super::window::Wishes;
use super::{Decoder, Relation, number, unknown};

/// A CTE's definition.
#[derive(Clone)]
pub(super) struct Cte<'a> {
    pub node: &'a Json,
    /// The outer rows that it can see.
    pub outer: Vec<Vec<super::Term>>,
    /// Its rows, once they have been gathered before all else.
    pub gathered: Option<Relation>,
}

impl<'a> Decoder<'_, 'a> {
    pub(super) fn cte(&mut self, node: &Json, wishes: &Wishes) -> Result<Relation> {
        let index = number(node, "cte_index")? as u64;
        let cte = self.ctes.get(&index).cloned().ok_or_else(|| unknown("a CTE"))?;
        let mut relation = match cte.gathered {
            Some(gathered) => gathered,
            None => {
                let is_shared = self.cte_uses.get(&index) > Some(&1);
                let wishes = if is_shared { &Vec::new() } else { wishes };
                let inner = std::mem::replace(&mut self.outer, cte.outer);
                let relation = self.relation_under(cte.node, wishes);
                let shared = relation.as_ref().ok().filter(|_| is_shared && self.outer.is_empty());
                let gathered = shared.and_then(|relation| self.gather(relation, &[]));
                self.outer = inner;
                let Some(gathered) = gathered else { return relation };
                self.ctes.entry(index).and_modify(|cte| cte.gathered = Some(gathered.clone()));
                gathered
            }
        };
        // Each use needs a loop of its own.
        if let [Step::Range { .. }] = relation.steps[..] {
            let again = self.planner.keep(relation.take_rows(), Vec::new()).rows;
            let shape = relation.shape;
            relation = relation.with(again, shape);
        }
        Ok(relation)
    }

    /// Prepares `inner` to be run for each row of `outer`. Only rows are wanted in which the second
    /// of each pair is the same as the first.
    pub(super) fn prepare_inner(
        &mut self,
        outer: &[Step],
        inner: &mut Relation,
        pairs: &[[ExprId; 2]],
    ) {
        // In a subquery, the loops are outside.
        let is_repeated = repeater(outer).is_some() || !self.outer.is_empty();
        let own = binders(&inner.steps);
        let exprs = &self.planner.exprs;
        let is_key = |&&[probe, key]: &&[ExprId; 2]| {
            !exprs.is_free_of(key, &own) && exprs[key].ty.stored() == exprs[probe].ty.stored()
        };
        let pairs: Vec<_> = pairs.iter().filter(is_key).copied().collect();
        if is_repeated
            && !own.is_empty()
            && let Some(gathered) = self.gather(inner, &pairs)
        {
            *inner = gathered;
        }
    }

    /// The same rows from a step that runs before all else, if they can be had so.
    fn gather(&mut self, relation: &Relation, pairs: &[[ExprId; 2]]) -> Option<Relation> {
        let mut relation =
            Some(relation).filter(|it| it.has_request && self.owners.is_some())?.clone();
        let (mut rows, width) = (relation.take_rows(), relation.columns.len());
        let gathered = match repeater(&rows.steps) {
            None => self.planner.once(rows),
            // A join that must match once has to be seen as it was written.
            Some(_) if relation.shape < Shape::Many => return None,
            Some(_) if pairs.is_empty() => self.planner.keep(rows, Vec::new()),
            Some(_) => {
                rows.columns.extend(pairs.iter().map(|pair| pair[1]));
                self.planner.keep_sorted(rows, &Vec::from_iter(pairs.iter().map(|pair| pair[0])))
            }
        };
        self.can_go_first(&gathered.once).then_some(())?;
        let (mut rows, shape) = (self.place(gathered), relation.shape);
        rows.columns.truncate(width);
        Some(relation.with(rows, shape))
    }

    /// Puts what runs once before all else if it can stand there, and else before its rows.
    pub(super) fn place(&mut self, Gathered { mut once, rows }: Gathered) -> Rows {
        if self.owners.is_some() && self.can_go_first(&once) {
            self.first.append(&mut once);
        }
        Rows { steps: [once, rows.steps].concat(), ..rows }
    }

    /// A subquery's steps must not read its outer row, nor fail for a row that never asks.
    pub(super) fn can_go_first(&self, steps: &[Step]) -> bool {
        fn survey(steps: &[Step], known: &mut HashSet<Binder>) -> bool {
            steps.iter().all(|step| {
                known.extend(step.binder());
                let takes_only = matches!(step, Step::Optional { take: Take::Only, .. })
                    || matches!(step, Step::Scan(scan) if scan.take == Take::Only);
                !takes_only && step.inner().iter().all(|rows| survey(&rows.steps, known))
            })
        }
        if self.outer.is_empty() {
            return true;
        }
        let mut known =
            HashSet::from_iter(binders(&self.first).into_iter().chain([Binder::REQUEST]));
        let mut is_free = survey(steps, &mut known);
        for step in steps {
            step.each_expr(&mut |id| {
                is_free = is_free
                    && self.planner.exprs[id].reads.iter().all(|read| known.contains(read))
                    && !self.planner.can_fail(id);
            });
        }
        is_free
    }
}
