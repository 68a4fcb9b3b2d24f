//! The builder's branches, loops and traps.

use std::collections::VecDeque;

use specgen_runtime::TrapKind;

use super::builder::{Key, Scope, lane};
use super::{Block, Builder, Exit, Failure, Lane, Loop, Op, Prim, Program, Table, Turns, Ty, Var};
use crate::error::Result;
use crate::types::{Column, Type};

/// Arms that cost at most this much run unconditionally, since a mispredicted branch costs more.
const SPECULATION_BUDGET: usize = 12;
/// The same for an arm that only a NULL would skip, and that therefore mostly runs anyway.
const NULLABLE_BUDGET: usize = 32;
const CALL_COST: usize = 4;
/// The terms of a condition that are noted. Each link of a long chain has all before it as terms.
const MOST_FACTS: usize = 16;

/// Writes a part of the program. The builder takes its callers' closures in this form, or else it
/// would be compiled anew for each of some hundreds.
type Build<'a, T> = Box<dyn FnOnce(&mut Builder) -> Result<T> + 'a>;
type Turn<'a> = Box<dyn FnOnce(&mut Builder, &[Var], &[Var]) -> Result<Exit> + 'a>;
type Step<'a> = Box<dyn FnOnce(&mut Builder, Var, Lane, &[Var]) -> Result<Vec<Var>> + 'a>;
type Change<'a> = Box<dyn FnOnce(&mut Builder, Var, Lane) -> Result<Lane> + 'a>;
type Select<'a> = &'a dyn Fn(&mut Builder, &[Var], &[Var]) -> Vec<Var>;

/// What it costs to run these whether or not their results are needed; `None` if that could be seen.
fn speculation_cost(scope: &Scope) -> Option<usize> {
    let costs = scope.insts.iter().map(|inst| match &inst.op {
        Op::Prim(Prim::Pack | Prim::Buffer | Prim::Push | Prim::Peek | Prim::Finish, _) => None,
        Op::Prim(..) | Op::Load { .. } | Op::Miss(_) => Some(1),
        // A call into the maths library costs more than a mispredicted branch.
        Op::Call { kernel, .. } if kernel.path[0] == "maths" => None,
        Op::Call { kernel, .. } => kernel.signature().is_pure().then_some(CALL_COST),
        _ => None,
    });
    costs.sum()
}

impl Builder {
    /// Runs `build` in a new scope, and gives back what it wrote.
    fn scoped<T>(&mut self, build: Build<'_, T>) -> Result<(Scope, T)> {
        self.scopes.push(Scope::default());
        let result = build(self);
        let mut scope = self.scopes.pop().expect("it was just opened");
        // Swapped, so that `splice` finds what was learnt.
        for (key, entry) in scope.learnt.iter_mut().rev() {
            *entry = match entry.take() {
                Some(hidden) => self.known.insert(key.clone(), hidden),
                None => self.known.remove(key),
            };
        }
        Ok((scope, result?))
    }

    fn splice(&mut self, scope: Scope) {
        self.scope().insts.extend(scope.insts);
        for (key, vars) in scope.learnt {
            if let (Key::Prim(..) | Key::Call(..) | Key::Load(..), Some(vars)) = (&key, vars) {
                self.learn(key, vars);
            }
        }
    }

    /// A block that nothing holds yet.
    pub fn block(&mut self, build: impl FnOnce(&mut Self) -> Result<Exit>) -> Result<Block> {
        self.block_boxed(Box::new(build))
    }

    fn block_boxed(&mut self, build: Build<'_, Exit>) -> Result<Block> {
        let (scope, exit) = self.scoped(build)?;
        Ok(Block { insts: scope.insts, exit })
    }

    /// `if condition { then } else { otherwise }`, where both give variables of the same types.
    /// Cheap arms with no effect become selects.
    pub fn branch(
        &mut self,
        condition: Var,
        then: impl FnOnce(&mut Self) -> Result<Vec<Var>>,
        otherwise: impl FnOnce(&mut Self) -> Result<Vec<Var>>,
    ) -> Result<Vec<Var>> {
        self.branch_boxed(condition, Box::new(then), Box::new(otherwise))
    }

    fn branch_boxed(
        &mut self,
        condition: Var,
        then: Build<'_, Vec<Var>>,
        otherwise: Build<'_, Vec<Var>>,
    ) -> Result<Vec<Var>> {
        self.branch_with(condition, SPECULATION_BUDGET, then, otherwise, &|b, yes, no| {
            yes.iter().zip(no).map(|(&yes, &no)| b.select(condition, yes, no)).collect()
        })
    }

    /// [`Builder::branch`] for one nullable value.
    pub fn choose(
        &mut self,
        condition: Var,
        then: impl FnOnce(&mut Self) -> Result<Lane>,
        otherwise: impl FnOnce(&mut Self) -> Result<Lane>,
    ) -> Result<Lane> {
        self.choose_within(SPECULATION_BUDGET, condition, Box::new(then), Box::new(otherwise))
    }

    fn choose_within(
        &mut self,
        budget: usize,
        condition: Var,
        then: Build<'_, Lane>,
        otherwise: Build<'_, Lane>,
    ) -> Result<Lane> {
        let vars = |lane: Lane| vec![lane.valid, lane.value];
        let results = self.branch_with(
            condition,
            budget,
            Box::new(|b| then(b).map(vars)),
            Box::new(|b| otherwise(b).map(vars)),
            &|b, yes, no| vars(b.select_lane(condition, lane(yes), lane(no))),
        )?;
        Ok(lane(&results))
    }

    /// `body` where `condition` holds, and NULL elsewhere.
    pub fn when(
        &mut self,
        condition: Var,
        ty: &Type,
        body: impl FnOnce(&mut Self) -> Result<Lane>,
    ) -> Result<Lane> {
        self.when_boxed(condition, ty, Box::new(body))
    }

    fn when_boxed(&mut self, condition: Var, ty: &Type, body: Build<'_, Lane>) -> Result<Lane> {
        let (first_inner, mut origin) = (Var(self.vars.len() as u32), None);
        let then = |b: &mut Self| {
            b.assume(condition);
            body(b).inspect(|inner| origin = b.origins.get(&inner.value).cloned())
        };
        let result = self.choose_within(
            NULLABLE_BUDGET,
            condition,
            Box::new(then),
            Box::new(|b| Ok(b.null(ty))),
        )?;
        let is_outer = |&var: &Var| var < first_inner || self.value_of(var).is_some();
        if let Some(origin) = origin.filter(|(_, args)| args.iter().all(is_outer))
            && !is_outer(&result.value)
        {
            self.origins.insert(result.value, origin);
        }
        Ok(result)
    }

    fn branch_with(
        &mut self,
        condition: Var,
        budget: usize,
        then: Build<'_, Vec<Var>>,
        otherwise: Build<'_, Vec<Var>>,
        select: Select<'_>,
    ) -> Result<Vec<Var>> {
        match self.settled(condition) {
            Var::TRUE => return then(self),
            Var::FALSE => return otherwise(self),
            _ => {}
        }
        let first_inner = Var(self.vars.len() as u32);
        let (then, yes) = self.scoped(then)?;
        let (otherwise, no) = self.scoped(otherwise)?;
        let cost = speculation_cost(&then).zip(speculation_cost(&otherwise));
        if cost.is_some_and(|(a, b)| a + b <= budget) {
            self.splice(then);
            self.splice(otherwise);
            return Ok(select(self, &yes, &no));
        }
        // A flag that both arms take from outside needs no result.
        let outer = |var: Var| var < first_inner || self.value_of(var).is_some();
        let direct = |at: usize| {
            outer(yes[at]) && outer(no[at]) && (yes[at] == no[at] || *self.ty(yes[at]) == Ty::Bool)
        };
        let carried: Vec<usize> = (0..yes.len()).filter(|&at| !direct(at)).collect();
        let block = |scope: Scope, vars: &[Var]| Block {
            insts: scope.insts,
            exit: Exit::Yield(carried.iter().map(|&at| vars[at]).collect()),
        };
        let types: Vec<Ty> = carried.iter().map(|&at| self.ty(yes[at]).clone()).collect();
        let op = Op::If { condition, then: block(then, &yes), otherwise: block(otherwise, &no) };
        let results = self.push(op, types);
        let merged = (0..yes.len()).map(|at| match carried.iter().position(|&kept| kept == at) {
            None => self.select(condition, yes[at], no[at]),
            Some(position) => {
                if let Some((a, b)) = self.range(yes[at]).zip(self.range(no[at])) {
                    self.assume_range(results[position], a.0.min(b.0), a.1.max(b.1));
                }
                results[position]
            }
        });
        Ok(merged.collect())
    }

    fn exit_if(&mut self, condition: Var, exit: Exit) {
        if condition != Var::FALSE {
            let then = Block { insts: Vec::new(), exit };
            let otherwise = Block { insts: Vec::new(), exit: Exit::Yield(Vec::new()) };
            self.push(Op::If { condition, then, otherwise }, []);
        }
    }

    /// Raises a SQL error where `condition` holds.
    pub fn trap_if(&mut self, condition: Var, kind: TrapKind, cause: &str) {
        let failure = Failure { kind, cause: cause.to_owned(), site: self.site.clone() };
        self.exit_if(condition, Exit::Trap(failure));
    }

    /// Skips the row unless `condition` holds, which the rest of the block may then rely on.
    pub fn require(&mut self, condition: Var) {
        let fails = self.not(condition);
        self.exit_if(fails, Exit::Skip);
        self.assume(condition);
    }

    /// Records that `condition` holds for the rest of the block.
    pub fn assume(&mut self, condition: Var) {
        let mut facts = VecDeque::from([condition]);
        for _ in 0..MOST_FACTS {
            let Some(fact) = facts.pop_front() else { break };
            if self.value_of(fact).is_none() && self.settled(fact) != Var::TRUE {
                self.learn(Key::Holds(fact), Vec::new());
                if let Some((Prim::And, parts)) = self.definition(fact) {
                    facts.extend(parts);
                }
            }
        }
    }

    /// SQL's `TRY`: NULL where `body` raises an error.
    pub fn attempt(&mut self, body: impl FnOnce(&mut Self) -> Result<Lane>) -> Result<Lane> {
        self.attempt_boxed(Box::new(body))
    }

    fn attempt_boxed(&mut self, body: Build<'_, Lane>) -> Result<Lane> {
        let (mut scope, result) = self.scoped(body)?;
        let exit = Exit::Yield(vec![result.valid, result.value]);
        let block = Block { insts: std::mem::take(&mut scope.insts), exit };
        if !block.can_fail() {
            self.splice(Scope { insts: block.insts, ..scope });
            return Ok(result);
        }
        let ty = self.ty(result.value).clone();
        Ok(lane(&self.push(Op::Try(block), [Ty::Bool, ty])))
    }

    /// What `body` gives, but raising no error unless `is_needed`. Where it is not, that may be NULL.
    pub fn quiet_unless(
        &mut self,
        is_needed: Var,
        body: impl FnOnce(&mut Self) -> Result<Lane>,
    ) -> Result<Lane> {
        self.quiet_boxed(is_needed, Box::new(body))
    }

    fn quiet_boxed(&mut self, is_needed: Var, body: Build<'_, Lane>) -> Result<Lane> {
        if self.settled(is_needed) == Var::TRUE {
            return body(self);
        }
        let (scope, result) = self.scoped(body)?;
        let exit = Exit::Yield(vec![result.valid, result.value]);
        let then = Block { insts: scope.insts, exit };
        if !then.can_fail() {
            self.scope().insts.extend(then.insts);
            for (key, vars) in scope.learnt {
                vars.into_iter().for_each(|vars| self.learn(key.clone(), vars));
            }
            return Ok(result);
        }
        let ty = self.ty(result.value).clone();
        let exit = Exit::Yield(vec![Var::FALSE, self.placeholder(ty.clone())]);
        let op =
            Op::If { condition: is_needed, then, otherwise: Block { insts: Vec::new(), exit } };
        Ok(lane(&self.push(op, [Ty::Bool, ty])))
    }

    /// A loop. `body` gets the items and the state. With `stops`, the first state is a `bool`
    /// that ends the loop once it is true.
    pub fn repeat(
        &mut self,
        source: Turns,
        init: &[Var],
        stops: bool,
        body: impl FnOnce(&mut Self, &[Var], &[Var]) -> Result<Exit>,
    ) -> Result<Vec<Var>> {
        self.repeat_boxed(source, init, stops, Box::new(body))
    }

    fn repeat_boxed(
        &mut self,
        source: Turns,
        init: &[Var],
        stops: bool,
        body: Turn<'_>,
    ) -> Result<Vec<Var>> {
        let items = match &source {
            Turns::Range { start, end } => {
                let index = self.fresh(Ty::I64);
                if let Some(((low, _), (_, high))) = self.range(*start).zip(self.range(*end)) {
                    self.assume_range(index, low, high - 1);
                }
                vec![index]
            }
            Turns::Rows(probe) => vec![self.fresh(Ty::Row(probe.table))],
            Turns::RowsOrMiss(probe) => {
                vec![self.fresh(Ty::Bool), self.fresh(Ty::Row(probe.table))]
            }
        };
        let types: Vec<Ty> = init.iter().map(|&var| self.ty(var).clone()).collect();
        let state: Vec<Var> = types.iter().map(|ty| self.fresh(ty.clone())).collect();
        self.loops += 1;
        let body = self.block(|b| body(b, &items, &state));
        self.loops -= 1;
        let repeat = Loop { source, items, state, init: init.to_vec(), stops, body: body? };
        Ok(self.push(Op::For(Box::new(repeat)), types))
    }

    /// Folds a list. `body` gets the index from 0, the element and the state, and gives the next state.
    pub fn fold(
        &mut self,
        list: Var,
        init: &[Var],
        body: impl FnOnce(&mut Self, Var, Lane, &[Var]) -> Result<Vec<Var>>,
    ) -> Result<Vec<Var>> {
        self.fold_boxed(list, init, Box::new(body))
    }

    fn fold_boxed(&mut self, list: Var, init: &[Var], body: Step<'_>) -> Result<Vec<Var>> {
        let source = Turns::Range { start: self.literal(0_i64), end: self.length(list) };
        self.repeat(source, init, false, |b, items, state| {
            let element = b.element(list, items[0]);
            body(b, items[0], element, state).map(Exit::Yield)
        })
    }

    /// The list of what `body` gives for each index from 0 and element.
    pub fn map(
        &mut self,
        list: Var,
        element: &Type,
        body: impl FnOnce(&mut Self, Var, Lane) -> Result<Lane>,
    ) -> Result<Var> {
        self.map_boxed(list, element, Box::new(body))
    }

    fn map_boxed(&mut self, list: Var, element: &Type, body: Change<'_>) -> Result<Var> {
        let length = self.length(list);
        let buffer = self.buffer(element, length);
        self.fold(list, &[], |b, index, item, _| {
            let mapped = body(b, index, item)?;
            b.append(buffer, mapped);
            Ok(Vec::new())
        })?;
        Ok(self.finish(buffer))
    }

    /// Gives a program the body that `write` makes of its own, if it makes one.
    pub fn rewrite(
        program: &mut Program,
        write: impl FnOnce(&mut Self, &Block) -> Result<Option<Block>>,
    ) -> Result<()> {
        let mut builder = Self::default();
        builder.vars.clone_from(&program.vars);
        if let Some(body) = write(&mut builder, &program.body)? {
            (program.vars, program.body) = (builder.vars, body);
        }
        Ok(())
    }

    /// Ends the body, and drops what nothing needs.
    pub fn into_program(
        mut self,
        inputs: Vec<Column>,
        outputs: Vec<Column>,
        mut tables: Vec<Table>,
        exit: Exit,
    ) -> Program {
        if let Some((table, slots)) = self.slots.take() {
            tables[table.0 as usize].columns = slots;
        }
        let body = Block { insts: std::mem::take(&mut self.scope().insts), exit };
        let ((key, group, stream), Self { models, vars, .. }) = (Default::default(), self);
        let mut program =
            Program { inputs, key, group, stream, outputs, tables, models, vars, body };
        super::prune::prune(&mut program);
        program
    }
}
