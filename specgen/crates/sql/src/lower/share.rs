//! Reads a text once where a branch reads it, and the code after that branch does so again. A
//! document is then parsed once, even if a join's key is computed only where its table has rows.

use std::collections::{HashMap, HashSet};

use specgen_ir::{Block, Exit, Inst, Op, Prim, Program, Var, VarInfo};

use super::hoist::{is_harmless, remove};
use crate::functions::Kernel;

pub(super) fn share(program: &mut Program) {
    let mut merged = Merged::default();
    in_block(&mut program.body, &program.vars, &mut merged);
    if !merged.dropped.is_empty() {
        remove(&mut program.body, &merged.dropped);
        merged.rename(&mut program.body);
    }
}

/// A kernel, or with none a choice, and its operands.
type Key = (Option<*const Kernel>, Vec<Var>);

#[derive(Default)]
struct Merged {
    /// The first results of the instructions that another stands in for.
    dropped: HashSet<Var>,
    stand_ins: HashMap<Var, Var>,
}

/// The same instruction in one or more branches.
struct Copies {
    first: Inst,
    /// The position in the block of what holds the first.
    holder: usize,
    others: Vec<Vec<Var>>,
}

struct Survey<'a> {
    vars: &'a [VarInfo],
    /// The first variable that has the same value, wherever both are defined.
    firsts: HashMap<Var, Var>,
    copies: HashMap<Key, Copies>,
}

fn in_block(block: &mut Block, vars: &[VarInfo], merged: &mut Merged) {
    let mut survey = Survey { vars, firsts: HashMap::new(), copies: HashMap::new() };
    let mut early: HashMap<usize, Vec<Inst>> = HashMap::new();
    for (at, inst) in block.insts.iter().enumerate() {
        survey.branches(&inst.op, at);
        let Some(Copies { first, holder, others }) =
            survey.key(&inst.op).and_then(|key| survey.copies.remove(&key))
        else {
            continue;
        };
        for results in others.iter().chain([&inst.results]) {
            merged.dropped.insert(results[0]);
            merged.stand_ins.extend(results.iter().copied().zip(first.results.iter().copied()));
        }
        survey.firsts.extend(inst.results.iter().copied().zip(first.results.iter().copied()));
        early.entry(holder).or_default().push(first);
    }
    for (at, mut inst) in std::mem::take(&mut block.insts).into_iter().enumerate() {
        let moved = early.remove(&at).unwrap_or_default();
        let gone = moved.iter().map(|inst| inst.results[0]).collect();
        for inner in inst.op.blocks_mut() {
            remove(inner, &gone);
            remove(inner, &merged.dropped);
            in_block(inner, vars, merged);
        }
        block.insts.extend(moved.into_iter().chain([inst]));
    }
}

impl Survey<'_> {
    fn key(&self, op: &Op) -> Option<Key> {
        let (kernel, args) = match op {
            Op::Call { kernel, args, .. } if is_harmless(op) => (Some(*kernel as *const _), args),
            Op::Prim(Prim::Select, args) => (None, args),
            _ => return None,
        };
        let reads_text = args.iter().any(|arg| self.vars[arg.0 as usize].ty.has_size());
        reads_text.then(|| {
            (kernel, args.iter().map(|arg| *self.firsts.get(arg).unwrap_or(arg)).collect())
        })
    }

    fn branches(&mut self, op: &Op, holder: usize) {
        let Op::If { then, otherwise, .. } = op else { return };
        for inst in then.insts.iter().chain(&otherwise.insts) {
            self.branches(&inst.op, holder);
            let Some(key) = self.key(&inst.op) else { continue };
            let new = || Copies { first: inst.clone(), holder, others: Vec::new() };
            let Copies { first, others, .. } = self.copies.entry(key).or_insert_with(new);
            if first.results != inst.results {
                others.push(inst.results.clone());
                self.firsts.extend(inst.results.iter().copied().zip(first.results.iter().copied()));
            }
        }
    }
}

impl Merged {
    fn rename(&self, block: &mut Block) {
        let rename = |var: &mut Var| {
            while let Some(&stand_in) = self.stand_ins.get(var) {
                *var = stand_in;
            }
        };
        for inst in &mut block.insts {
            inst.op.operands_mut().into_iter().for_each(rename);
            inst.op.blocks_mut().into_iter().for_each(|inner| self.rename(inner));
        }
        if let Exit::Yield(vars) = &mut block.exit {
            vars.iter_mut().for_each(rename);
        }
    }
}
