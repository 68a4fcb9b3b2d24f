//! The instructions that hold no block.

use super::{Checked, Law, Pass, State, Verifier, broken, ensure, no_buffer, nth, same_types};
use crate::program::{CONCAT, Piece};
use crate::types::Column;
use crate::{Access, Model, Op, Prim, Probe, Table, TableId, Ty, Var};

impl Verifier<'_> {
    fn table(&self, table: TableId) -> Checked<&Table> {
        nth(&self.program.tables, table.0 as usize, "table")
    }

    fn batch(&self, batches: &[usize], batch: usize) -> Checked<&Model> {
        Ok(nth(&self.program.models, *nth(batches, batch, "batch")?, "model")?)
    }

    /// Gives the type of the row.
    pub(super) fn probe(&self, probe: &Probe, args: &[Ty], is_loop: bool) -> Checked<Ty> {
        let table = self.table(probe.table)?;
        let (order, is_many) = match &table.access {
            Access::Nearest { order, .. } => (Some(order), false),
            access => (None, *access == Access::Many),
        };
        ensure(is_many == is_loop, Law::Access, "`for` reads a `many` table, and `find` the rest")?;
        let keys = table.keys.iter().chain(order).map(|series| Ty::of(&series.column.ty));
        let wanted: Vec<Ty> = [Ty::Bool].into_iter().chain(keys).collect();
        same_types(args, &wanted, "the probe's flag and keys")?;
        Ok(Ty::Row(probe.table))
    }

    pub(super) fn simple(&mut self, op: &Op, args: &[Ty], results: &[Ty]) -> Checked {
        let program = self.program;
        let wanted = match op {
            Op::Input(column) => {
                return column_lanes(results, nth(&program.inputs, *column, "input")?);
            }
            Op::Members | Op::Member { .. } if program.group.is_empty() => {
                return Err(broken(Law::Reference, "a request is one row"));
            }
            Op::Members => vec![Ty::I64],
            Op::Member { column, .. } => {
                same_types(args, &[Ty::I64], "the indexes")?;
                return column_lanes(results, nth(&program.inputs, *column, "input")?);
            }
            Op::Prim(prim, vars) => {
                self.prim_laws(*prim, vars, args)?;
                let wanted = prim_results(*prim, args, results.last());
                wanted.ok_or_else(|| broken(Law::Types, format_args!("{args:?} to {results:?}")))?
            }
            Op::Call { kernel, args: vars, .. } if **kernel == CONCAT => {
                let letters =
                    vars.first().and_then(|&var| program[var].constant.as_ref()?.as_text());
                let pieces = letters.and_then(|it| Piece::all(it, &Vec::from_iter(&args[1..])));
                let is_right = pieces.is_some_and(|all| all.into_iter().all(Piece::is_well_typed));
                ensure(is_right, Law::Types, "the pieces are not what its letters say")?;
                vec![Ty::Str]
            }
            Op::Call { kernel, .. } => {
                let signature = kernel.signature();
                let wrong = || broken(Law::Types, format_args!("the arguments are {args:?}"));
                let ty = signature.result_for(args).ok_or_else(wrong)?;
                return lanes(results, signature.nullable, ty);
            }
            Op::Model { model, .. } => {
                let model = nth(&program.models, *model, "model")?;
                same_types(args, &model.params, "the features")?;
                model.results.clone()
            }
            Op::Find(probe) => vec![Ty::Bool, self.probe(probe, args, false)?],
            Op::Miss(table) => self.table(*table).map(|_| vec![Ty::Row(*table)])?,
            Op::Load { table, column, .. } => {
                let series = nth(&self.table(*table)?.columns, *column, "column")?;
                same_types(args, &[Ty::Row(*table)], "the rows")?;
                return column_lanes(results, &series.column);
            }
            Op::Store { column, .. } => {
                column_lanes(args, nth(&program.outputs, *column, "output")?)?;
                ensure(!self.stored.contains(column), Law::Stores, "it is stored again")?;
                self.stored.push(*column);
                Vec::new()
            }
            Op::Prefetch(_) | Op::Put { .. } | Op::Scores(_) => self.of_pass(op, args)?,
            Op::If { .. } | Op::For(_) | Op::Try(_) => unreachable!("it holds a block"),
        };
        same_types(results, &wanted, "the results")
    }

    /// What an instruction gives that only a pass may have.
    fn of_pass(&self, op: &Op, args: &[Ty]) -> Checked<Vec<Ty>> {
        match (op, self.pass) {
            (Op::Prefetch(probe), Pass::Prefetches) => {
                self.probe(probe, args, self.table(probe.table)?.access == Access::Many)?;
                Ok(Vec::new())
            }
            (Op::Put { batch, .. }, Pass::Features(batches)) => {
                same_types(args, &self.batch(batches, *batch)?.params, "the features")?;
                Ok(Vec::new())
            }
            (Op::Scores(batch), Pass::Rest(batches)) => {
                Ok(self.batch(batches, *batch)?.results.clone())
            }
            (_, pass) => Err(broken(Law::Passes, format_args!("it has no place in {pass:?}"))),
        }
    }

    fn prim_laws(&mut self, prim: Prim, vars: &[Var], args: &[Ty]) -> Checked {
        match (prim, args) {
            (Prim::Div | Prim::Rem, [_, Ty::Int(_)]) => {
                let divisor = self.program[vars[1]].constant.as_ref();
                let is_positive = divisor.is_some_and(|divisor| {
                    *divisor != args[1].placeholder() && divisor.as_int().is_none_or(|int| int > 0)
                });
                ensure(is_positive, Law::Divisor, "the divisor is no positive constant")
            }
            (Prim::Finish, [Ty::Buffer(_)]) => {
                let state =
                    std::mem::replace(&mut self.states[vars[0].0 as usize], State::Finished);
                ensure(state == State::Visible(self.depth), Law::Buffers, "an outer block made it")
            }
            (Prim::Push | Prim::Peek, _) => Ok(()),
            _ => no_buffer(args),
        }
    }
}

fn column_lanes(found: &[Ty], column: &Column) -> Checked {
    lanes(found, column.nullable, Ty::of(&column.ty))
}

fn lanes(found: &[Ty], nullable: bool, ty: Ty) -> Checked {
    let wanted = if nullable { vec![Ty::Bool, ty] } else { vec![ty] };
    let detail = if nullable { "a flag is needed" } else { "no flag is needed" };
    ensure(found.len() == wanted.len(), Law::Flags, detail)?;
    same_types(found, &wanted, "the lanes")
}

/// What a primitive gives, where the last result is said to be of type `last`.
fn prim_results(prim: Prim, args: &[Ty], last: Option<&Ty>) -> Option<Vec<Ty>> {
    use Prim::*;
    let ty = match (prim, args, last) {
        (Not, [ty @ (Ty::Bool | Ty::Int(_))], _)
        | (Neg, [ty @ (Ty::Int(_) | Ty::F32 | Ty::F64)], _) => ty,
        (And | Or | Xor, [a @ (Ty::Bool | Ty::Int(_)), b], _)
        | (Add | Sub | Mul | Div, [a @ (Ty::Int(_) | Ty::F32 | Ty::F64), b], _)
        | (Rem, [a @ Ty::Int(_), b], _)
        | (Select, [Ty::Bool, a, b], _) => (a == b).then_some(a)?,
        (Compare(_), [a, b], _) if a == b && !matches!(a, Ty::Row(_)) => &Ty::Bool,
        (Convert, [Ty::Bool | Ty::Int(_)], Some(to @ Ty::Int(_)))
        | (Convert, [Ty::Int(_) | Ty::F64], Some(to @ Ty::F32))
        | (Convert, [Ty::Int(_) | Ty::F32], Some(to @ Ty::F64))
        | (Buffer, [Ty::Int(crate::types::Int::I64)], Some(to @ Ty::Buffer(_))) => to,
        (Length, [Ty::List(_)], _) => &Ty::I64,
        (Element, [Ty::List(element), index], _) if *index == Ty::I64 => {
            return Some(vec![Ty::Bool, Ty::of(element)]);
        }
        (Field(at), [Ty::Struct(fields)], _) => {
            return Some(vec![Ty::Bool, Ty::of(&fields.get(at)?.1)]);
        }
        (Pack, _, Some(to)) => {
            let items = match to {
                Ty::List(element) => vec![Ty::of(element); args.len() / 2],
                Ty::Struct(fields) => fields.iter().map(|(_, ty)| Ty::of(ty)).collect(),
                _ => return None,
            };
            let wanted = items.into_iter().flat_map(|ty| [Ty::Bool, ty]);
            wanted.eq(args.iter().cloned()).then_some(to)?
        }
        (Push, [Ty::Buffer(element), Ty::Bool, item], _) => {
            return (Ty::of(element) == *item).then(Vec::new);
        }
        (Peek, [Ty::Buffer(element), index], _) if *index == Ty::I64 => {
            return Some(vec![Ty::of(element)]);
        }
        (Finish, [Ty::Buffer(element)], _) => return Some(vec![Ty::List(element.clone())]),
        _ => return None,
    };
    Some(vec![ty.clone()])
}
