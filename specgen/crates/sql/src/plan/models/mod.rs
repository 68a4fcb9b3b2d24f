//! Finds the models that a query spells out in SQL, and hands them to the models' kernels.

mod distance;
mod nearest;
mod product;
mod sums;
mod trees;

use std::collections::{HashMap, HashSet};

use specgen_ir::Model;
use specgen_ir::types::Type;
use specgen_ir::value::Value;
use specgen_ir::weights::Kind;

use super::sql::clause;
use super::{ExprId, Op, Planner, Rows, Scan, Step};
use crate::model::{Embedded, Own};

struct Finder<'f, 'a> {
    planner: &'f mut Planner<'a>,
    /// What each expression that was searched became.
    done: HashMap<ExprId, ExprId>,
    /// The sums inside one that was no forest, which are not tried again.
    tried: HashSet<ExprId>,
    models: usize,
}

impl Planner<'_> {
    pub fn find_models(&mut self, rows: &mut Rows) {
        let (done, tried) = Default::default();
        let mut finder = Finder { planner: self, done, tried, models: 0 };
        finder.rows(rows);
        finder.rename(&mut rows.steps);
    }
}

impl Finder<'_, '_> {
    fn rows(&mut self, rows: &mut Rows) {
        rows.columns.iter_mut().for_each(|id| *id = self.expr(*id));
        for step in &mut rows.steps {
            step.nested().iter_mut().for_each(|rows| self.rows(rows));
            let ids: Vec<&mut ExprId> = match step {
                Step::Filter(condition) => vec![&mut condition.test],
                Step::Unnest { lists, .. } => lists.iter_mut().collect(),
                Step::Sort { order, .. } => order.iter_mut().map(|key| &mut key.key).collect(),
                Step::Group { aggregates, .. } => {
                    aggregates.iter_mut().flat_map(|a| &mut a.args).collect()
                }
                Step::Keep { windows, .. } | Step::Stream { windows, .. } => {
                    let inputs = windows.iter_mut().flat_map(|window| {
                        window.order.iter_mut().map(|key| &mut key.key).chain(&mut window.call.args)
                    });
                    inputs.collect()
                }
                _ => Vec::new(),
            };
            ids.into_iter().for_each(|id| *id = self.expr(*id));
            self.nearest(step);
            if let Some(faster) = self.product(step) {
                *step = faster;
            }
        }
    }

    /// Lets each name stand for what its expression became.
    fn rename(&self, steps: &mut [Step]) {
        for step in steps {
            step.nested().iter_mut().for_each(|rows| self.rename(&mut rows.steps));
            if let Step::Compute(named) = step {
                let renamed = named.iter().filter_map(|(name, id)| {
                    self.done.get(id).filter(|new| *new != id).map(|&new| (name.clone(), new))
                });
                named.extend(renamed.collect::<Vec<_>>());
            }
        }
    }

    /// The expression with its sums of trees replaced.
    fn expr(&mut self, id: ExprId) -> ExprId {
        if self.planner.exprs[id].size < sums::FEWEST_SPLITS {
            return id;
        } else if let Some(&known) = self.done.get(&id) {
            return known;
        }
        let new = self.forest(id).unwrap_or_else(|| {
            let expr = self.planner.exprs[id].clone();
            let args = expr.args.iter().map(|&arg| self.expr(arg)).collect();
            self.planner.exprs.intern(expr.op, args, expr.ty, expr.span)
        });
        self.done.insert(id, new);
        new
    }

    /// `what` is the start of its name.
    fn own(&mut self, what: &str, kind: Kind) -> Own {
        self.models += 1;
        Own(Model::new(format!("{what} #{}", self.models), kind))
    }

    fn embed(&mut self, op: Embedded, args: Vec<ExprId>, ty: Type) -> ExprId {
        self.planner.exprs.intern(Op::Embedded(op), args, ty, None)
    }

    /// The name and the arguments of a call.
    fn call(&self, id: ExprId) -> Option<(&str, &[ExprId])> {
        let expr = &self.planner.exprs[id];
        let Op::Call { name, .. } = &expr.op else { return None };
        Some((name, &expr.args))
    }

    /// What a cast converts.
    fn uncast(&self, id: ExprId) -> Option<ExprId> {
        let expr = &self.planner.exprs[id];
        (expr.op == Op::Cast { is_try: false }).then(|| expr.args[0])
    }

    /// A query for the rows of a scan that pass its conditions, which must read nothing else.
    fn static_rows(&self, scan: &Scan) -> Option<String> {
        let (exprs, contents) = (&self.planner.exprs, self.planner.facts.known()?);
        let tests: Vec<ExprId> = scan.conditions.iter().map(|condition| condition.test).collect();
        let is_static = tests.iter().all(|&test| exprs.is_of(test, scan.binder));
        let filters = clause(" WHERE ", &exprs.all_sql(&tests).filter(|_| is_static)?, " AND ");
        Some(format!("SELECT * FROM ({}){filters}", scan.source.sql))
            .filter(|rows| !contents.has_too_many_rows(rows))
    }

    /// The values of expressions over such rows. An error may be in a row that no request reaches.
    fn fetch(&self, rows: &str, ids: &[ExprId]) -> Option<Vec<Vec<Value>>> {
        let items = self.planner.exprs.all_sql(ids)?.join(", ");
        let rows =
            self.planner.facts.known()?.query(&format!("SELECT {items} FROM ({rows})")).ok()?;
        let mut types = ids.iter().zip(&rows.columns);
        let is_exact = types.all(|(&id, column)| self.planner.exprs[id].ty == column.ty);
        (is_exact && rows.len > 0).then_some(rows.values)
    }
}

/// The scale and the greatest unscaled magnitude of a signed integer or a DECIMAL.
fn exact(ty: &Type) -> Option<(u32, i128)> {
    match *ty {
        Type::Int(int) if int.is_signed() => Some((0, int.range()?.1)),
        Type::Decimal { width, scale } => Some((scale.into(), 10_i128.pow(width.into()) - 1)),
        _ => None,
    }
}
