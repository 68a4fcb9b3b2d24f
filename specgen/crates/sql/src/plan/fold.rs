//! Makes expressions, folding those that read no column.

use std::collections::HashMap;

use specgen_ir::Cmp;
use specgen_ir::error::{Error, Result, Span};
use specgen_ir::types::{Int, Type};
use specgen_ir::value::Value;

use super::{ExprId, Op, Planner};

/// A value whose text is longer, such as a huge `range`, is left for run time if it can be.
const LARGEST_CONSTANT: usize = 1 << 20;

impl Planner<'_> {
    pub fn make(&mut self, op: Op, args: Vec<ExprId>, ty: Type, span: Option<Span>) -> ExprId {
        if op == Op::Same && args[0] == args[1] && !self.can_fail(args[0]) {
            return self.exprs.boolean(true);
        }
        if op == Op::Case
            && let Some(test) = self.exprs.value_of(args[0])
        {
            return match (test.as_bool(), &args[2..]) {
                (Some(true), _) => args[1],
                (_, [otherwise]) => *otherwise,
                (_, rest) => self.make(op, rest.to_vec(), ty, span),
            };
        }
        let is_value = !matches!(op, Op::Constant(_) | Op::Lambda { .. });
        let id = self.exprs.intern(op, args, ty, span);
        let is_constant = self.exprs[id].reads.is_empty() && !self.exprs[id].has_slot;
        if is_value && is_constant { self.fold(id) } else { id }
    }

    /// The tables' contents, or `None` if the plan must serve any.
    pub fn contents(&self) -> Option<&dyn super::Contents> {
        self.facts.known()
    }

    /// A BOOLEAN expression.
    pub fn test(&mut self, op: Op, args: &[ExprId]) -> ExprId {
        match (&op, args) {
            (Op::And | Op::Or, [only]) => *only,
            (Op::And | Op::Or, []) => self.exprs.boolean(op == Op::And),
            _ => self.make(op, args.to_vec(), Type::Boolean, None),
        }
    }

    pub fn call(&mut self, name: &str, args: Vec<ExprId>, ty: Type) -> ExprId {
        self.make(Op::Call { name: name.into(), data: Default::default() }, args, ty, None)
    }

    pub fn compare(
        &mut self,
        cmp: Cmp,
        a: ExprId,
        b: ExprId,
        span: Option<Span>,
    ) -> Result<ExprId> {
        let args = match cmp {
            Cmp::Eq | Cmp::Ne => vec![a, b],
            _ => vec![self.sortable(a)?, self.sortable(b)?],
        };
        Ok(self.make(Op::Compare(cmp), args, Type::Boolean, span))
    }

    /// A value that sorts as this one should. An ENUM is held as text, which does not.
    pub fn sortable(&mut self, id: ExprId) -> Result<ExprId> {
        match &self.exprs[id].ty {
            Type::Enum(labels) => {
                let code = match labels.len() {
                    ..=0xff => Int::U8,
                    0x100..=0xffff => Int::U16,
                    _ => Int::U32,
                };
                Ok(self.call("enum_code", vec![id], Type::Int(code)))
            }
            ty if ty.has_enum() => Err(Error::refused(format!("cannot order values of {ty}"))
                .at(self.exprs[id].span.clone())),
            _ => Ok(id),
        }
    }

    pub fn can_fail(&self, id: ExprId) -> bool {
        !matches!(self.exprs[id].op, Op::Column(..) | Op::Constant(_) | Op::Slot { .. })
            && self.trial(id).map_or(true, |trial| trial.can_fail)
    }

    /// One that raises an error stays as it is, to raise it only if a request gets there.
    fn fold(&mut self, id: ExprId) -> ExprId {
        if let Some(&folded) = self.folded.get(&id) {
            return folded;
        }
        let ty = self.exprs[id].ty.clone();
        let value = match self.trial(id) {
            Ok(trial) if trial.value.is_some() => trial.value,
            trial if ty.unsupported().is_none() => self.ask_duckdb(id, trial.is_ok()),
            _ => None,
        };
        let folded = value.map_or(id, |value| self.exprs.constant(&ty, value));
        self.folded.insert(id, folded);
        folded
    }

    fn ask_duckdb(&self, id: ExprId, can_wait: bool) -> Option<Value> {
        let mut sql = format!("FROM (SELECT {} AS v)", self.exprs.sql(id)?);
        if can_wait {
            sql += &format!(" WHERE v IS NULL OR strlen(v::VARCHAR) <= {LARGEST_CONSTANT}");
        }
        let mut rows = self.facts.evaluate(&sql).ok()?;
        rows.values[0].pop().filter(|_| rows.columns[0].ty == self.exprs[id].ty)
    }

    /// The expression with each node that `replace` gives another for replaced.
    pub fn rewrite(
        &mut self,
        id: ExprId,
        done: &mut HashMap<ExprId, ExprId>,
        replace: &dyn Fn(&mut Self, ExprId) -> Option<ExprId>,
    ) -> ExprId {
        if let Some(&known) = done.get(&id) {
            return known;
        }
        let new = replace(self, id).unwrap_or_else(|| {
            let expr = self.exprs[id].clone();
            let args: Vec<_> =
                expr.args.iter().map(|&arg| self.rewrite(arg, done, replace)).collect();
            if args == expr.args { id } else { self.make(expr.op, args, expr.ty, expr.span) }
        });
        done.insert(id, new);
        new
    }
}
