//! Checks a plan, after it is decoded and again after it is rewritten:
//!
//! - A column is read only where its binder is in scope, exists there, and has its type.
//! - A binder is bound once on a path, and has the same columns wherever it is bound.
//! - A condition is BOOLEAN.
//! - An operator has its number of operands, their types, and its own type.
//! - A lambda is an argument of a call, and nothing else.
//! - A key's stored side reads its table alone, its probe does not read it, and both have one type.
//! - A scan's order, and what an ASOF JOIN compares of it, read its table alone.
//! - A union's branches have the same types, `unnest` takes lists, and a range takes BIGINTs.
//! - An offset or a limit is not negative, and an optional step gives a row when it finds none.
//!
//! Each step and each node is checked once. Where a node is used again, only the list of the binders
//! that it reads is looked at.

use std::collections::{HashMap, HashSet};
use std::fmt::Display;

use specgen_ir::Cmp;
use specgen_ir::error::{Error, Result};
use specgen_ir::types::{Column, Type};

use super::{Aggregate, Binder, ExprId, Exprs, FOUND, MEMBERS, Matches, Op, ROW_ID};
use super::{COUNT, Window};
use super::{Rows, Scan, Step, Take};
use crate::model::Embedded;

/// `live` has the columns of steps that something reads, once the others may have lost their steps.
pub(super) fn verify(
    exprs: &Exprs,
    rows: &Rows,
    inputs: &[Column],
    live: Option<&HashSet<(Binder, usize)>>,
) -> Result<()> {
    let (scope, bound, stored, checked) = Default::default();
    let mut verifier = Verifier { exprs, live, scope, bound, stored, checked };
    let request = Columns::Request(inputs.iter().map(|input| input.ty.clone()).collect());
    verifier.bind(Binder::REQUEST, request)?;
    verifier.within(&rows.steps, |v| rows.columns.iter().try_for_each(|&id| v.value(id)))
}

/// What a binder gives.
#[derive(PartialEq)]
enum Columns {
    Request(Vec<Type>),
    /// A table of this width, whose types only their readers tell.
    Table(usize),
    Optional(Vec<Type>),
    Plain(Vec<Type>),
    Kept(Vec<Type>),
    Params(Vec<Option<Type>>),
}

struct Verifier<'a> {
    exprs: &'a Exprs,
    live: Option<&'a HashSet<(Binder, usize)>>,
    scope: HashSet<Binder>,
    /// Every binder so far, in scope or not.
    bound: HashMap<Binder, Columns>,
    /// The type with which each column of a table was first read.
    stored: HashMap<(Binder, usize), &'a Type>,
    checked: HashSet<ExprId>,
}

fn ensure(holds: bool, fault: impl Display) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::internal(format!("ill-formed plan: {fault}"))) }
}

/// Whether a value of one type can stand for one of the other. A bare NULL can for any, DuckDB
/// matches structs' fields by position, and lowering refuses the types that it does not know.
fn agree(a: &Type, b: &Type) -> bool {
    match (a, b) {
        (Type::Null | Type::Other(_), _) | (_, Type::Null | Type::Other(_)) => true,
        (Type::List(a), Type::List(b)) | (Type::Map(a), Type::Map(b)) => agree(a, b),
        (Type::Array(a, n), Type::Array(b, m)) => n == m && agree(a, b),
        (Type::Struct(a), Type::Struct(b)) => {
            a.len() == b.len() && a.iter().zip(&**b).all(|((_, a), (_, b))| agree(a, b))
        }
        _ => a == b,
    }
}

impl<'a> Verifier<'a> {
    fn ty(&self, id: ExprId) -> &'a Type {
        &self.exprs[id].ty
    }

    fn types(&self, ids: &[ExprId]) -> Vec<Type> {
        ids.iter().map(|&id| self.ty(id).clone()).collect()
    }

    fn is_live(&self, binder: Binder, at: usize) -> bool {
        self.live.is_none_or(|live| live.contains(&(binder, at)))
    }

    fn bind(&mut self, binder: Binder, columns: Columns) -> Result<()> {
        ensure(self.scope.insert(binder), format_args!("{binder:?} is bound twice on a path"))?;
        let is_same = self.bound.get(&binder).is_none_or(|earlier| *earlier == columns);
        self.bound.insert(binder, columns);
        ensure(is_same, format_args!("{binder:?} is bound with other columns than before"))
    }

    /// Checks `steps`, and then runs `then` in their scope.
    fn within(&mut self, steps: &[Step], then: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        steps.iter().try_for_each(|step| self.step(step))?;
        then(self)?;
        for binder in steps.iter().filter_map(Step::binder) {
            self.scope.remove(&binder);
        }
        Ok(())
    }

    /// Checks the columns that the step `binder` hands on.
    fn exports(&mut self, binder: Binder, columns: &[ExprId]) -> Result<()> {
        for (at, &id) in columns.iter().enumerate() {
            if self.is_live(binder, at) {
                self.value(id)?;
            }
        }
        Ok(())
    }

    fn step(&mut self, step: &Step) -> Result<()> {
        match step {
            Step::Compute(named) => named.iter().try_for_each(|&(_, id)| self.value(id)),
            Step::Filter(condition) => self.condition(condition.test),
            Step::Scan(scan) => self.scan(scan),
            Step::Unnest { binder, lists } => {
                let mut types = Vec::new();
                for &list in lists {
                    self.value(list)?;
                    let element = self.ty(list).element();
                    ensure(element.is_some(), format_args!("`unnest` of {}", self.ty(list)))?;
                    types.extend(element.cloned());
                }
                self.bind(*binder, Columns::Plain([types, vec![Type::BIGINT]].concat()))
            }
            Step::Range { binder, first, last } => {
                for &end in [first, last] {
                    self.value(end)?;
                    let ty = self.ty(end);
                    ensure(*ty == Type::BIGINT, format_args!("a range ends at a {ty}"))?;
                }
                self.bind(*binder, Columns::Plain(vec![Type::BIGINT]))
            }
            Step::Union { binder, branches } => {
                ensure(!branches.is_empty(), "a union has no branch")?;
                let types = self.types(&branches[0].columns);
                for Rows { steps, columns } in branches {
                    self.within(steps, |v| v.exports(*binder, columns))?;
                    let is_alike = columns.len() == types.len()
                        && columns.iter().zip(&types).all(|(&id, ty)| agree(self.ty(id), ty));
                    ensure(is_alike, "a union's branches have different types")?;
                }
                self.bind(*binder, Columns::Plain(types))
            }
            Step::Optional { binder, rows, take } => {
                ensure(*take != Take::Each, "an optional step can give no row")?;
                self.within(&rows.steps, |v| v.exports(*binder, &rows.columns))?;
                self.bind(*binder, Columns::Optional(self.types(&rows.columns)))
            }
            Step::Group { binder, keys, aggregates, .. } => self.group(*binder, keys, aggregates),
            Step::Keep { binder, rows, windows } => {
                self.windows(*binder, rows, windows)?;
                let lists = self.types(&rows.columns).into_iter().map(Type::list);
                let types = windows.iter().map(Window::column_type).chain(lists);
                self.bind(*binder, Columns::Kept(types.collect()))
            }
            Step::Stream { binder, rows, windows } => {
                self.windows(*binder, rows, windows)?;
                let values = windows.iter().map(|window| window.call.ty.clone());
                self.bind(
                    *binder,
                    Columns::Optional(values.chain(self.types(&rows.columns)).collect()),
                )
            }
            Step::Sort { binder, rows, order, offset, limit } => {
                ensure(*offset >= 0 && limit.unwrap_or(0) >= 0, "a sort's bounds are negative")?;
                self.within(&rows.steps, |v| {
                    order.iter().try_for_each(|key| v.value(key.key))?;
                    v.exports(*binder, &rows.columns)
                })?;
                let types = [self.types(&rows.columns), vec![Type::BIGINT]].concat();
                self.bind(*binder, Columns::Plain(types))
            }
        }
    }

    fn group(&mut self, binder: Binder, keys: &Rows, aggregates: &[Aggregate]) -> Result<()> {
        self.within(&keys.steps, |v| {
            keys.columns.iter().try_for_each(|&key| v.value(key))?;
            for (aggregate, at) in aggregates.iter().zip(keys.columns.len()..) {
                if v.is_live(binder, at) {
                    aggregate.inputs().try_for_each(|id| v.value(id))?;
                    aggregate.filter.iter().try_for_each(|&test| v.condition(test))?;
                }
            }
            Ok(())
        })?;
        let mut types = self.types(&keys.columns);
        types.extend(aggregates.iter().map(|aggregate| aggregate.ty.clone()));
        self.bind(binder, Columns::Plain(types))
    }

    fn windows(&mut self, binder: Binder, rows: &Rows, windows: &[Window]) -> Result<()> {
        let inputs = windows.iter().map(|window| window.inputs().collect());
        let inputs = inputs.chain(rows.columns.iter().map(|&id| vec![id]));
        let read = inputs.enumerate().filter(|&(at, _)| self.is_live(binder, at));
        let read: Vec<ExprId> = read.flat_map(|(_, ids): (_, Vec<_>)| ids).collect();
        self.within(&rows.steps, |v| read.into_iter().try_for_each(|id| v.value(id)))
    }

    fn scan(&mut self, scan: &Scan) -> Result<()> {
        let name = &scan.source.name;
        // The table is not in scope yet.
        scan.probes().try_for_each(|probe| self.value(probe))?;
        scan.index.iter().flat_map(|index| index.has_rows).try_for_each(|id| self.condition(id))?;
        self.bind(scan.binder, Columns::Table(scan.source.columns.len()))?;
        scan.conditions.iter().try_for_each(|condition| self.condition(condition.test))?;
        let keys = || scan.index.iter().flat_map(|index| index.all_keys());
        let order = scan.order.iter().map(|key| key.key);
        for id in keys().map(|key| key.stored).chain(order).chain(scan.asof.iter().copied()) {
            let is_own = self.exprs.is_of(id, scan.binder);
            ensure(is_own, format_args!("a key or an order does not read `{name}` alone"))?;
            self.value(id)?;
        }
        for key in keys() {
            let [probe, stored] = [key.probe, key.stored].map(|id| self.ty(id));
            let fault = format_args!("a {stored} key of `{name}` is sought with a {probe}");
            ensure(probe.stored() == stored.stored(), fault)?;
        }
        let matches = scan.index.as_ref().map(|index| &index.matches);
        let is_unordered = matches!(matches, Some(Matches::Nearest { cmp: Cmp::Eq | Cmp::Ne, .. }));
        ensure(!is_unordered, format_args!("the nearest row of `{name}` needs an inequality"))
    }

    fn condition(&mut self, id: ExprId) -> Result<()> {
        let ty = self.ty(id);
        ensure(agree(ty, &Type::Boolean), format_args!("a condition is a {ty}"))?;
        self.value(id)
    }

    /// An expression that a step evaluates.
    fn value(&mut self, id: ExprId) -> Result<()> {
        for binder in &self.exprs[id].reads {
            ensure(self.scope.contains(binder), format_args!("{binder:?} is read out of scope"))?;
        }
        self.node(id, false)
    }

    /// What it reads is in scope.
    fn node(&mut self, id: ExprId, is_argument: bool) -> Result<()> {
        let expr = &self.exprs[id];
        let is_lambda = matches!(expr.op, Op::Lambda { .. });
        ensure(is_argument || !is_lambda, "a lambda is used as a value")?;
        if !self.checked.insert(id) {
            return Ok(());
        }
        let (op, ty, args) = (&expr.op, &expr.ty, self.types(&expr.args));
        ensure(is_typed(op, &args, ty), format_args!("{op:?} of {args:?} is given as {ty}"))?;
        match op {
            Op::Column(binder, at) => self.column(*binder, *at, ty),
            Op::Member(at) => {
                self.column(Binder::REQUEST, *at, ty)?;
                self.node(expr.args[0], false)
            }
            Op::Lambda { binder, params } => {
                self.bind(*binder, Columns::Params(params.clone()))?;
                self.node(expr.args[0], false)?;
                self.scope.remove(binder);
                Ok(())
            }
            _ => {
                expr.args.iter().try_for_each(|&arg| self.node(arg, matches!(op, Op::Call { .. })))
            }
        }
    }

    fn column(&mut self, binder: Binder, at: usize, ty: &'a Type) -> Result<()> {
        let given = match (&self.bound[&binder], at) {
            (Columns::Table(_) | Columns::Optional(_), FOUND) => Some(&Type::Boolean),
            (Columns::Table(_) | Columns::Request(_), ROW_ID) => Some(&Type::BIGINT),
            (Columns::Request(_), MEMBERS) => Some(&Type::BIGINT),
            (Columns::Kept(_), COUNT) => Some(&Type::BIGINT),
            (Columns::Table(width), _) => {
                (at < *width).then(|| *self.stored.entry((binder, at)).or_insert(ty))
            }
            (
                Columns::Request(types)
                | Columns::Optional(types)
                | Columns::Plain(types)
                | Columns::Kept(types),
                _,
            ) => types.get(at),
            (Columns::Params(params), _) => params.get(at).and_then(Option::as_ref),
        };
        let fault = format_args!("column {at} of {binder:?} is read as {ty}, but is {given:?}");
        ensure(given.is_some_and(|given| agree(given, ty)), fault)
    }
}

/// Whether an operator can take operands of these types, and give `result`.
fn is_typed(op: &Op, args: &[Type], result: &Type) -> bool {
    let is_test = |ty: &Type| agree(ty, &Type::Boolean);
    let is_result = |ty: &Type| agree(ty, result);
    match op {
        Op::Column(..) | Op::Constant(_) | Op::Slot { .. } => args.is_empty(),
        Op::Cast { .. } => args.len() == 1,
        Op::At => matches!(args, [list, Type::BIGINT] if list.element().is_some_and(is_result)),
        Op::Seek { .. } => {
            let is_pair = |pair: &[Type]| matches!(pair, [keys, value] if keys.element().is_some_and(|key| agree(key, value)));
            args.len() > 1 && args[1..].chunks(2).all(is_pair) && *result == Type::BIGINT
        }
        Op::Member(_) => args == [Type::BIGINT],
        Op::Compare(_) | Op::Same => {
            matches!(args, [a, b] if agree(a, b)) && *result == Type::Boolean
        }
        Op::In => {
            let is_alike = args.iter().all(|item| agree(item, &args[0]));
            args.len() >= 2 && is_alike && *result == Type::Boolean
        }
        Op::And | Op::Or => !args.is_empty() && args.iter().chain([result]).all(is_test),
        Op::Not => args.len() == 1 && args.iter().chain([result]).all(is_test),
        Op::IsNull => args.len() == 1 && *result == Type::Boolean,
        Op::Case => {
            let is_arm = |arm: &[Type]| match arm {
                [when, then] => is_test(when) && is_result(then),
                _ => is_result(&arm[0]),
            };
            args.len() >= 3 && args.len() % 2 == 1 && args.chunks(2).all(is_arm)
        }
        Op::Coalesce => !args.is_empty() && args.iter().all(is_result),
        Op::Try | Op::Lambda { .. } => matches!(args, [only] if is_result(only)),
        // The function table refuses an overload that it lacks.
        Op::Call { .. } => true,
        Op::Embedded(model) => {
            let takes_list = matches!(args, [only] if only.element().is_some());
            match model {
                Embedded::Trees { .. } => !args.iter().chain([result]).any(Type::is_nested),
                Embedded::IsFinite(_) => takes_list && *result == Type::Boolean,
                Embedded::Product(_) => takes_list && result.element().is_some(),
                Embedded::Candidates(_) => !args.is_empty() && *result == Type::list(Type::BIGINT),
            }
        }
    }
}

#[cfg(test)]
mod tests;
