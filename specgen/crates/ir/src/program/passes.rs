//! Splits a program in two, so that its models can be scored for many requests in between.

use std::collections::{HashMap, HashSet};

use specgen_runtime::TrapKind;

use super::prune::prune_body;
use super::{Block, Exit, Inst, Loop, Op, Pass, Program, Turns, Ty, Var, Verified};
use super::{Failure, Site};
use crate::error::Result;

/// Two bodies over a program's variables.
pub struct Passes {
    /// The model of each batch. Each place that calls one has its own.
    pub batches: Vec<usize>,
    /// Gives each batch its arguments, with [`Op::Put`]. It emits no row.
    pub features: Block,
    /// The whole query, with each batch's result from [`Op::Scores`].
    pub rest: Block,
}

/// What a loop does ahead of its turns, so that its models can be scored for many at once.
pub struct LookAhead {
    /// The loop's item.
    pub turn: Var,
    /// The model of each batch, and the result of the call that it stands in for.
    pub batches: Vec<(usize, Var)>,
    /// A turn that only gives each batch its arguments, with [`Op::Put`]. It reads no state, and
    /// changes nothing outside it.
    pub features: Block,
}

struct Splitter<'a> {
    program: &'a Program,
    has_batches: &'a [bool],
    batches: Vec<usize>,
    /// The batch that gives each result.
    numbers: HashMap<Var, usize>,
    /// What the first pass cannot know, since it depends on a score.
    unknown: HashSet<Var>,
    /// Whether a score has decided if the request goes on.
    is_stopped: bool,
}

impl Passes {
    /// `None` if the program calls no model that has a kernel for batches, as `has_batches`
    /// tells of each.
    pub fn of(program: &Verified, has_batches: &[bool]) -> Result<Option<Self>> {
        if !has_batches.contains(&true) {
            return Ok(None);
        }
        let mut splitter = Splitter::new(program, has_batches);
        let (mut features, mut rest) = (splitter.features(&program.body), program.body.clone());
        splitter.rest(&mut rest);
        for body in [&mut features, &mut rest] {
            prune_body(body, program.vars.len());
        }
        let batches = splitter.batches;
        program.verify_pass(&features, Pass::Features(&batches))?;
        program.verify_pass(&rest, Pass::Rest(&batches))?;
        Ok((!batches.is_empty()).then_some(Self { batches, features, rest }))
    }
}

impl LookAhead {
    /// One for each loop over a range that runs to its end and calls a model that has a kernel for
    /// batches, as `has_batches` tells of each.
    pub fn all(program: &Verified, has_batches: &[bool]) -> Result<Vec<Self>> {
        let mut all = Vec::new();
        program.body.walk(&mut |block| {
            all.extend(block.insts.iter().filter_map(|inst| match &inst.op {
                Op::For(repeat) => Self::of(program, has_batches, repeat),
                _ => None,
            }));
        });
        for ahead in &all {
            let (mut body, models) = (program.body.clone(), ahead.batches.iter().map(|it| it.0));
            ahead.stand_in(&mut body);
            program.verify_pass(&body, Pass::Features(&Vec::from_iter(models)))?;
        }
        Ok(all)
    }

    fn of(program: &Program, has_batches: &[bool], repeat: &Loop) -> Option<Self> {
        let is_batched = |op: &Op| matches!(op, Op::Model { model, .. } if has_batches[*model]);
        if repeat.stops
            || !matches!(repeat.source, Turns::Range { .. })
            || !repeat.body.has(is_batched)
        {
            return None;
        }
        let mut splitter = Splitter::new(program, has_batches);
        let is_buffer = |var: &Var| matches!(program[*var].ty, Ty::Buffer(_));
        splitter.unknown.extend((0..program.vars.len() as u32).map(Var).filter(is_buffer));
        repeat.body.walk(&mut |block| {
            block
                .insts
                .iter()
                .flat_map(|inst| &inst.results)
                .for_each(|own| _ = splitter.unknown.remove(own));
        });
        splitter.unknown.extend(&repeat.state);
        let Block { mut insts, .. } = splitter.features(&repeat.body);
        let is_put = |op: &Op| matches!(op, Op::Put { .. });
        let puts =
            |inst: &Inst| is_put(&inst.op) || inst.op.blocks().iter().any(|it| it.has(is_put));
        insts.truncate(insts.iter().rposition(puts)? + 1);
        let mut features = Block { insts, exit: Exit::Skip };
        prune_body(&mut features, program.vars.len());
        let mut results = Vec::from_iter(splitter.numbers);
        results.sort_by_key(|&(_, batch)| batch);
        let batches =
            splitter.batches.into_iter().zip(results.into_iter().map(|it| it.0)).collect();
        Some(Self { turn: repeat.items[0], batches, features })
    }

    /// Puts the features in place of their loop's turn, and ends the request there, so that they
    /// can be verified in their scope. Gives whether the block has that loop.
    fn stand_in(&self, block: &mut Block) -> bool {
        let found = block.insts.iter_mut().position(|Inst { results, op }| match op {
            Op::For(repeat) if repeat.items[0] == self.turn => {
                (*results, repeat.state, repeat.init) = Default::default();
                repeat.body = self.features.clone();
                true
            }
            _ => {
                op.blocks_mut().into_iter().filter_map(|it| self.stand_in(it).then_some(())).count()
                    > 0
            }
        });
        let (kind, cause, site) = (TrapKind::InvalidInput, String::new(), Site::default());
        if found.is_some() || block.exit == Exit::Emit {
            block.insts.truncate(found.map_or(usize::MAX, |at| at + 1));
            block.exit = Exit::Trap(Failure { kind, cause, site });
        }
        block.insts.retain(|inst| !matches!(inst.op, Op::Store { .. }));
        found.is_some()
    }
}

impl<'a> Splitter<'a> {
    fn new(program: &'a Program, has_batches: &'a [bool]) -> Self {
        let (batches, numbers, unknown) = Default::default();
        Self { program, has_batches, batches, numbers, unknown, is_stopped: false }
    }

    fn features(&mut self, block: &Block) -> Block {
        let insts = block.insts.iter().filter_map(|inst| self.known(inst)).collect();
        let exit = if block.exit == Exit::Emit { Exit::Skip } else { block.exit.clone() };
        Block { insts, exit }
    }

    /// What the first pass does for an instruction, if anything.
    fn known(&mut self, Inst { results, op }: &Inst) -> Option<Inst> {
        let is_known =
            !self.is_stopped && op.operands().iter().all(|var| !self.unknown.contains(var));
        match op {
            Op::Store { .. } => return None,
            Op::Model { model, args } if is_known && self.has_batches[*model] => {
                let batch = self.batches.len();
                self.batches.push(*model);
                self.numbers.insert(results[0], batch);
                self.unknown.extend(results);
                return Some(Inst {
                    results: Vec::new(),
                    op: Op::Put { batch, args: args.clone() },
                });
            }
            Op::If { condition, then, otherwise } if is_known => {
                let (then, otherwise) = (self.features(then), self.features(otherwise));
                for arm in [&then, &otherwise] {
                    let Exit::Yield(vars) = &arm.exit else { continue };
                    let unknown =
                        results.iter().zip(vars).filter(|(_, var)| self.unknown.contains(var));
                    self.unknown.extend(unknown.map(|(result, _)| result).collect::<Vec<_>>());
                }
                let op = Op::If { condition: *condition, then, otherwise };
                return Some(Inst { results: results.clone(), op });
            }
            _ => {}
        }
        // Any other instruction is kept or dropped whole.
        let (mut reads, mut emits, mut leaves) = (op.operands(), false, false);
        for block in op.blocks() {
            block.walk(&mut |block| {
                reads.extend(block.insts.iter().flat_map(|inst| inst.op.operands()));
                emits |= block.exit == Exit::Emit;
                match &block.exit {
                    Exit::Yield(vars) => reads.extend(vars),
                    _ => leaves = true,
                }
            });
        }
        if !self.is_stopped && !emits && reads.iter().all(|var| !self.unknown.contains(var)) {
            return Some(Inst { results: results.clone(), op: op.clone() });
        }
        self.is_stopped |= leaves;
        self.unknown.extend(results);
        // A list that is still being filled lacks what this would have added.
        let is_buffer = |var: &Var| matches!(self.program[*var].ty, Ty::Buffer(_));
        self.unknown.extend(reads.into_iter().filter(is_buffer));
        None
    }

    fn rest(&self, block: &mut Block) {
        for Inst { results, op } in &mut block.insts {
            if let Some(&batch) = results.first().and_then(|result| self.numbers.get(result)) {
                *op = Op::Scores(batch);
            } else if let Op::If { then, otherwise, .. } = op {
                self.rest(then);
                self.rest(otherwise);
            }
        }
    }
}
