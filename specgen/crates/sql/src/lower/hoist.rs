//! Moves out of a loop the reading of text and lists that is the same in each turn, so that a
//! lambda over a captured text takes linear time.

use std::collections::{HashMap, HashSet};

use specgen_ir::{Block, Exit, Inst, Loop, Op, Prim, Program, Turns, Ty, Var, VarInfo};

use crate::functions::{self, Kernel};

pub(super) fn hoist(program: &mut Program) {
    in_block(&mut program.body, &mut program.vars);
}

/// Inner loops come first, so that what leaves one can leave the next.
fn in_block(block: &mut Block, vars: &mut Vec<VarInfo>) {
    for mut inst in std::mem::take(&mut block.insts) {
        inst.op.blocks_mut().into_iter().for_each(|block| in_block(block, vars));
        if let Op::For(repeat) = &mut inst.op
            && matches!(repeat.source, Turns::Range { .. })
        {
            block.insts.extend(out_of(repeat, vars));
        }
        block.insts.push(inst);
    }
}

/// Takes from a loop what is to run before it.
fn out_of(repeat: &mut Loop, vars: &mut Vec<VarInfo>) -> Vec<Inst> {
    let varying = repeat.items.iter().chain(&repeat.state).copied().collect();
    let mut survey = Survey { vars, varying, steady: Vec::new(), indexes: HashMap::new() };
    survey.block(&mut repeat.body);
    let Survey { vars, mut steady, .. } = survey;

    let is_reading = |op: &Op| match op {
        Op::Call { args, .. } => args.iter().any(|arg| vars[arg.0 as usize].ty.has_size()),
        _ => false,
    };
    let mut needed = HashSet::new();
    steady.reverse();
    steady.retain(|Inst { results, op }| {
        let is_moved = is_reading(op)
            || op.blocks().iter().any(|block| block.has(is_reading))
            || results.iter().any(|var| needed.contains(var));
        needed.extend(reads(op).into_iter().filter(|_| is_moved));
        is_moved
    });
    steady.reverse();
    remove(&mut repeat.body, &steady.iter().map(|inst| inst.results[0]).collect());
    steady
}

struct Survey<'a> {
    vars: &'a mut Vec<VarInfo>,
    /// What may differ from turn to turn.
    varying: HashSet<Var>,
    /// The instructions that could run before the loop, in order.
    steady: Vec<Inst>,
    /// The index that a kernel has made of a text.
    indexes: HashMap<(*const Kernel, Var), Var>,
}

impl Survey<'_> {
    fn block(&mut self, block: &mut Block) {
        for inst in &mut block.insts {
            if !inst.results.is_empty()
                && is_harmless(&inst.op)
                && !reads(&inst.op).iter().any(|var| self.varying.contains(var))
            {
                self.steady.push(inst.clone());
                continue;
            }
            self.varying.extend(&inst.results);
            if let Op::For(repeat) = &inst.op {
                self.varying.extend(repeat.items.iter().chain(&repeat.state));
            }
            self.use_index(&mut inst.op);
            inst.op.blocks_mut().into_iter().for_each(|block| self.block(block));
        }
    }

    /// Has a call that cuts one text in many places look them up in an index.
    fn use_index(&mut self, op: &mut Op) {
        let Op::Call { kernel, args, site } = op else { return };
        let Some([make, cut]) = functions::indexed(kernel) else { return };
        if self.varying.contains(&args[0]) {
            return;
        }
        let index = *self.indexes.entry((make, args[0])).or_insert_with(|| {
            self.vars.push(VarInfo { ty: Ty::Bytes, name: site.column.clone(), constant: None });
            let index = Var(self.vars.len() as u32 - 1);
            let op = Op::Call { kernel: make, args: vec![args[0]], site: site.clone() };
            self.steady.push(Inst { results: vec![index], op });
            index
        });
        *kernel = cut;
        args.push(index);
    }
}

/// Whether it may run where nothing needs it: it cannot fail, and takes one pass over its operands.
pub(super) fn is_harmless(op: &Op) -> bool {
    match op {
        Op::Prim(Prim::Buffer | Prim::Push | Prim::Peek | Prim::Finish, _) => false,
        Op::Prim(..) | Op::Load { .. } | Op::Members | Op::Member { .. } => true,
        _ if op.takes_state() => false,
        Op::Call { kernel, .. } => !kernel.signature().can_fail && !op.counts_steps(),
        Op::If { then, otherwise, .. } => [then, otherwise].iter().all(|arm| {
            matches!(arm.exit, Exit::Yield(_)) && arm.insts.iter().all(|inst| is_harmless(&inst.op))
        }),
        _ => false,
    }
}

/// What an instruction and its blocks read.
fn reads(op: &Op) -> Vec<Var> {
    let mut reads = op.operands();
    for block in op.blocks() {
        reads.extend(block.insts.iter().flat_map(|inst| self::reads(&inst.op)));
        reads.extend(block.exit.yielded());
    }
    reads
}

/// Drops the instructions whose first result is among `moved`.
pub(super) fn remove(block: &mut Block, moved: &HashSet<Var>) {
    block.insts.retain(|inst| !inst.results.first().is_some_and(|var| moved.contains(var)));
    let blocks = block.insts.iter_mut().flat_map(|inst| inst.op.blocks_mut());
    blocks.for_each(|block| remove(block, moved));
}
