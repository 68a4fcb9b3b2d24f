//! The look-ups that a batch starts some requests early, since their tables are beyond the cache.

use std::collections::HashSet;

use super::{Block, Exit, Inst, Op, Pass, Prim, Probe, TableId, Var, Verified};
use crate::error::Result;

/// A key that takes more instructions than this costs more to compute again than it saves.
const MOST_STEPS: usize = 16;

/// What computes the keys of such look-ups, with an [`Op::Prefetch`] for each.
/// Nothing in it can be noticed, so it may run for a request that the query drops.
pub fn prefetches(program: &Verified, is_large: impl Fn(TableId) -> bool) -> Result<Option<Block>> {
    let mut steps: Vec<Option<usize>> =
        program.vars.iter().map(|var| var.constant.as_ref().map(|_| 0)).collect();
    let mut insts = Vec::new();
    for inst in &program.body.insts {
        let operands = inst.op.probe().map_or_else(|| inst.op.operands(), Probe::operands);
        let before: Option<usize> = operands.iter().map(|var| steps[var.0 as usize]).sum();
        let Some(before) = before.filter(|&before| before <= MOST_STEPS) else { continue };
        if let Some(probe) = inst.op.probe().filter(|probe| is_large(probe.table)) {
            insts.push(Inst { results: Vec::new(), op: Op::Prefetch(probe.clone()) });
        } else if is_silent(&inst.op) {
            let own = usize::from(!matches!(inst.op, Op::Input(_)));
            inst.results.iter().for_each(|var| steps[var.0 as usize] = Some(before + own));
            insts.push(inst.clone());
        }
    }
    let mut needed = HashSet::<Var>::new();
    insts.reverse();
    insts.retain(|Inst { results, op }| {
        let is_kept = results.is_empty() || results.iter().any(|var| needed.contains(var));
        needed.extend(op.operands().into_iter().filter(|_| is_kept));
        is_kept
    });
    insts.reverse();
    let body = Block { insts, exit: Exit::Skip };
    program.verify_pass(&body, Pass::Prefetches)?;
    Ok((!body.insts.is_empty()).then_some(body))
}

/// Whether it neither fails nor takes room in the arena.
fn is_silent(op: &Op) -> bool {
    match op {
        Op::Prim(Prim::Pack | Prim::Buffer | Prim::Push | Prim::Peek | Prim::Finish, _) => false,
        Op::Call { kernel, .. } => kernel.signature().is_pure(),
        Op::Input(_) | Op::Prim(..) | Op::Find(_) | Op::Miss(_) | Op::Load { .. } => true,
        _ => false,
    }
}
