//! Splits a program in two, so that its models can be scored for many requests in between.

use std::collections::{HashMap, HashSet};

use super::prune::prune_body;
use super::{Block, Exit, Inst, Op, Pass, Program, Ty, Var, Verified};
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
        let (batches, numbers, unknown) = Default::default();
        let mut splitter =
            Splitter { program, has_batches, batches, numbers, unknown, is_stopped: false };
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

impl Splitter<'_> {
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
