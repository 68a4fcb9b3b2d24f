//! Expressions. What can raise an error is evaluated only where DuckDB evaluates it.

use specgen_ir::error::{Error, Result};
use specgen_ir::types::Type;
use specgen_ir::value::Value;
use specgen_ir::{Builder, Cmp, Lane, Ty, Var};

use super::{Binding, Columns, Lowerer, servable};
use crate::functions::{self, Arg, Call, Lambda};
use crate::model;
use crate::plan::{Binder, COUNT, Expr, ExprId, FOUND, MEMBERS, Op};

/// A CASE with more arms is split in halves, so that no backend recurses as deep as it is long.
const MAX_NESTED_ARMS: usize = 12;

/// An IN list with more constants is a table.
const MAX_COMPARED: usize = 8;

/// `a IS NOT DISTINCT FROM b`.
pub(super) fn same(b: &mut Builder, x: Lane, y: Lane) -> Var {
    let equal = b.compare(Cmp::Eq, x.value, y.value);
    let (when_valid, when_null) = (b.and(y.valid, equal), b.not(y.valid));
    b.select(x.valid, when_valid, when_null)
}

/// `then` where `condition` holds, and false elsewhere.
pub(super) fn and_then(
    b: &mut Builder,
    condition: Var,
    then: impl FnOnce(&mut Builder) -> Result<Var>,
) -> Result<Var> {
    let held = |b: &mut Builder| {
        b.assume(condition);
        Ok(vec![then(b)?])
    };
    Ok(b.branch(condition, held, |_| Ok(vec![Var::FALSE]))?[0])
}

/// SQL's AND if `decisive` is false, and its OR if true.
fn connect(b: &mut Builder, lanes: &[Lane], decisive: bool) -> Lane {
    let all_valid = b.all(lanes.iter().map(|lane| lane.valid));
    let (mut decided, mut value) = (Var::FALSE, b.literal(!decisive));
    for lane in lanes {
        let is_decisive = if decisive { lane.value } else { b.not(lane.value) };
        let decides = b.and(lane.valid, is_decisive);
        decided = b.or(decided, decides);
        value = if decisive {
            decided
        } else {
            let passes = b.not(decides);
            b.and(value, passes)
        };
    }
    Lane { valid: b.or(all_valid, decided), value }
}

impl Lowerer<'_> {
    pub(super) fn value(&self, b: &mut Builder, id: ExprId) -> Result<Lane> {
        let expr = &self.exprs[id];
        let bindings = self.bindings.borrow();
        let serials = expr.reads.iter().filter_map(|binder| Some(bindings.get(binder)?.serial));
        let key = u64::from(serials.max().unwrap_or(0)) << 32 | u64::from(id.0);
        drop(bindings);
        if let Some(lane) = b.recall(key) {
            return Ok(lane);
        }
        let lane = match self.stored(b, id)? {
            Some(lane) => lane,
            None => self.compute(b, id).map_err(|error| error.at(expr.span.clone()))?,
        };
        b.remember(key, lane);
        Ok(b.recall(key).unwrap_or(lane))
    }

    pub(super) fn values(&self, b: &mut Builder, ids: &[ExprId]) -> Result<Vec<Lane>> {
        ids.iter().map(|&id| self.value(b, id)).collect()
    }

    /// Whether a condition is true. As in DuckDB, AND and OR stop early only here.
    pub(super) fn test(&self, b: &mut Builder, id: ExprId) -> Result<Var> {
        let expr = &self.exprs[id];
        // A term that is shared this often came from a column, and has been computed.
        let is_tree = expr.size < 1 << 20 && !self.is_stored(id);
        match expr.op {
            Op::And if is_tree => self.all(b, expr.args.iter().copied()),
            Op::Or if is_tree => expr.args.iter().try_fold(Var::FALSE, |any, &arg| {
                Ok(b.branch(any, |_| Ok(vec![Var::TRUE]), |b| Ok(vec![self.test(b, arg)?]))?[0])
            }),
            _ => {
                let lane = self.value(b, id)?;
                Ok(if *b.ty(lane.value) == Ty::Bool {
                    b.and(lane.valid, lane.value)
                } else {
                    Var::FALSE
                })
            }
        }
    }

    pub(super) fn all(
        &self,
        b: &mut Builder,
        mut tests: impl Iterator<Item = ExprId>,
    ) -> Result<Var> {
        tests.try_fold(Var::TRUE, |all, test| and_then(b, all, |b| self.test(b, test)))
    }

    fn compute(&self, b: &mut Builder, id: ExprId) -> Result<Lane> {
        let expr = &self.exprs[id];
        let (ty, args) = (&expr.ty, &expr.args[..]);
        servable(ty)?;
        Ok(match &expr.op {
            Op::Column(Binder::REQUEST, MEMBERS) => b.members().into(),
            Op::Member(column) => {
                let (index, input) = (self.value(b, args[0])?, &self.setting.inputs[*column]);
                let outer = std::mem::replace(&mut b.site.column, input.name.as_str().into());
                let lane = b.member(*column, index.value, &input.ty, input.nullable);
                b.site.column = outer;
                lane
            }
            Op::Column(binder, index) => self.column(b, *binder, *index, ty)?,
            Op::At => {
                let (list, position) = (self.value(b, args[0])?, self.value(b, args[1])?);
                b.element(list.value, position.value)
            }
            Op::Seek { is_last } => self.seek(b, args, *is_last)?.into(),
            Op::Slot { .. } => self.column(b, Binder::SLOTS, 0, ty)?,
            Op::Constant(value) => b.sql_constant(ty, value.clone()),
            Op::Cast { is_try } => {
                let value = self.arg(b, args[0])?;
                b.site.operation = format!("CAST to {ty}").into();
                functions::cast(b, &value, ty, *is_try)?
            }
            Op::Compare(cmp) => {
                let lanes = self.strict_operands(b, args)?;
                let [x, y] = self.comparable(b, [args[0], args[1]], [lanes[0], lanes[1]])?;
                Lane { valid: b.and(x.valid, y.valid), value: b.compare(*cmp, x.value, y.value) }
            }
            Op::Same => {
                let lanes = self.values(b, args)?;
                let [x, y] = self.comparable(b, [args[0], args[1]], [lanes[0], lanes[1]])?;
                same(b, x, y).into()
            }
            Op::And | Op::Or => {
                let lanes = self.values(b, args)?;
                connect(b, &lanes, expr.op == Op::Or)
            }
            Op::Not => {
                let lane = self.value(b, args[0])?;
                Lane { value: b.not(lane.value), ..lane }
            }
            Op::IsNull => {
                let valid = self.value(b, args[0])?.valid;
                b.not(valid).into()
            }
            Op::In => self.is_in(b, args[0], &args[1..])?,
            Op::Case => match self.case_by_table(b, args, ty)? {
                Some(lane) => lane,
                None => self.arms(b, args, ty)?,
            },
            Op::Coalesce => {
                let first = self.value(b, args[0])?;
                args[1..].iter().try_fold(first, |known, &arg| {
                    b.choose(known.valid, |_| Ok(known.value.into()), |b| self.value(b, arg))
                })?
            }
            Op::Try => b.attempt(|b| self.value(b, args[0]))?,
            Op::Call { name, data } => self.call(b, name, data, args, ty)?,
            Op::Embedded(model) => {
                let args: Result<Vec<Arg>> = args.iter().map(|&id| self.arg(b, id)).collect();
                model.lower(b, &args?, ty)?
            }
            Op::Lambda { .. } => return Err(Error::refused("a lambda is not a value")),
        })
    }

    fn arg(&self, b: &mut Builder, id: ExprId) -> Result<Arg> {
        Ok(Arg::new(&self.exprs[id].ty, self.value(b, id)?))
    }

    fn column(&self, b: &mut Builder, binder: Binder, index: usize, ty: &Type) -> Result<Lane> {
        let bindings = self.bindings.borrow();
        match (bindings.get(&binder), index) {
            (Some(binding), FOUND) => Ok(binding.found.into()),
            (Some(Binding { columns: Columns::Kept { count, .. }, .. }), COUNT) => {
                Ok((*count).into())
            }
            (
                Some(Binding {
                    columns: Columns::Lanes(lanes) | Columns::Kept { lanes, .. }, ..
                }),
                _,
            ) => {
                lanes.get(index).copied().ok_or_else(|| Error::refused("a request has no `rowid`"))
            }
            (None, _) if self.plan.is_none() => {
                Ok(Lane { valid: b.fresh(Ty::Bool), value: b.fresh(Ty::of(ty)) })
            }
            _ => Err(Error::internal("a column is read where it has no value")),
        }
    }

    /// The operands of something that is NULL if any of them is. DuckDB stops at a NULL that comes
    /// from a literal, though not at one from a column, and so misses the errors of the rest.
    fn strict_operands(&self, b: &mut Builder, ids: &[ExprId]) -> Result<Vec<Lane>> {
        let mut is_needed = Var::TRUE;
        let lanes = ids.iter().map(|&id| {
            let lane = b.quiet_unless(is_needed, |b| self.value(b, id))?;
            if self.exprs[id].has_null_literal {
                is_needed = b.and(is_needed, lane.valid);
            }
            Ok(lane)
        });
        lanes.collect()
    }

    fn comparable(&self, b: &Builder, [x, y]: [ExprId; 2], lanes: [Lane; 2]) -> Result<[Lane; 2]> {
        if b.ty(lanes[0].value) != b.ty(lanes[1].value) {
            let (x, y) = (&self.exprs[x].ty, &self.exprs[y].ty);
            return Err(Error::refused(format!("cannot compare {x} with {y}")));
        }
        Ok(lanes)
    }

    fn is_in(&self, b: &mut Builder, needle: ExprId, list: &[ExprId]) -> Result<Lane> {
        let ty = &self.exprs[needle].ty;
        let constant = |item: ExprId| self.key_for(needle, item);
        let values: Vec<Value> = list.iter().filter_map(|&item| constant(item)).cloned().collect();
        let sought = self.value(b, needle)?;
        let is_table = values.len() > MAX_COMPARED && b.value_of(sought.value).is_none();
        let mut matches = Vec::new();
        if is_table {
            matches.push(self.is_among(b, sought, ty, values).into());
        }
        for &item in list.iter().filter(|&&item| !is_table || constant(item).is_none()) {
            let lanes = [sought, self.value(b, item)?];
            let [_, item] = self.comparable(b, [needle, item], lanes)?;
            matches.push(Lane { value: b.compare(Cmp::Eq, sought.value, item.value), ..item });
        }
        let any = connect(b, &matches, true);
        Ok(Lane { valid: b.and(sought.valid, any.valid), ..any })
    }

    /// A CASE, arm by arm.
    pub(super) fn arms(&self, b: &mut Builder, args: &[ExprId], ty: &Type) -> Result<Lane> {
        let [when, then, rest @ ..] = args else { return self.value(b, args[0]) };
        if args.len() <= 2 * MAX_NESTED_ARMS + 1 {
            let holds = self.test(b, *when)?;
            let then = |b: &mut Builder| {
                b.assume(holds);
                self.value(b, *then)
            };
            return b.choose(holds, then, |b| self.arms(b, rest, ty));
        }
        self.first_arm(b, args, ty).map(|(_, result)| result)
    }

    /// Whether one of some arms is taken, and its value. The later half waits for the earlier to fail.
    fn first_arm(&self, b: &mut Builder, args: &[ExprId], ty: &Type) -> Result<(Var, Lane)> {
        match *args {
            [otherwise] => Ok((Var::TRUE, self.value(b, otherwise)?)),
            [when, then] => {
                let (holds, nothing) = (self.test(b, when)?, b.placeholder(Ty::of(ty)));
                Ok((holds, b.choose(holds, |b| self.value(b, then), |_| Ok(nothing.into()))?))
            }
            _ => {
                let (earlier, later) = args.split_at(args.len().div_ceil(2) / 2 * 2);
                let (is_taken, lane) = self.first_arm(b, earlier, ty)?;
                let rest = |b: &mut Builder| {
                    self.first_arm(b, later, ty)
                        .map(|(is_taken, it)| vec![is_taken, it.valid, it.value])
                };
                let vars =
                    b.branch(is_taken, |_| Ok(vec![Var::TRUE, lane.valid, lane.value]), rest)?;
                Ok((vars[0], Lane { valid: vars[1], value: vars[2] }))
            }
        }
    }

    fn call(
        &self,
        b: &mut Builder,
        name: &str,
        data: &functions::BindData,
        operands: &[ExprId],
        result: &Type,
    ) -> Result<Lane> {
        let (mut ids, mut lambda) = (Vec::new(), None);
        for &operand in operands {
            match &self.exprs[operand] {
                expr @ Expr { op: Op::Lambda { binder, params }, .. } => {
                    servable(&expr.ty)?;
                    lambda = Some((*binder, params, expr.args[0]));
                }
                _ => ids.push(operand),
            }
        }
        let types: Vec<&Type> = ids.iter().map(|&id| &self.exprs[id].ty).collect();
        let lanes = if functions::is_strict(name, &types, result) {
            self.strict_operands(b, &ids)?
        } else {
            self.values(b, &ids)?
        };
        let args: Vec<Arg> = types.iter().zip(lanes).map(|(ty, lane)| Arg::new(ty, lane)).collect();
        b.site.operation = name.into();
        let lower = |b: &mut Builder, lambda: Option<&Lambda<'_>>| {
            let call = Call { name, args: &args, result, data, lambda };
            model::lower(b, &self.setting.models, &call)
                .unwrap_or_else(|| functions::lower(b, &call))
        };
        let Some((binder, params, body)) = lambda else { return lower(b, None) };
        let lower_body = |b: &mut Builder, lanes: &[Lane]| {
            for (param, lane) in params.iter().zip(lanes) {
                if param
                    .as_ref()
                    .is_some_and(|ty| ty.unsupported().is_some() || Ty::of(ty) != *b.ty(lane.value))
                {
                    return Err(Error::refused(format!(
                        "this lambda of `{name}` is not supported"
                    )));
                }
            }
            self.bind_lanes(binder, lanes.to_vec());
            let value = self.value(b, body);
            b.site.operation = name.into();
            value
        };
        let (arity, params, result) = (params.len(), params.clone(), self.exprs[body].ty.clone());
        lower(b, Some(&Lambda { arity, params, result, body: &lower_body }))
    }
}
