//! Drops instructions whose results nothing reads. One that can raise a SQL error stays.

use super::{Block, Exit, Op, Prim, Program};

pub(super) fn prune(program: &mut Program) {
    prune_block(&mut program.body, &mut vec![false; program.vars.len()]);
}

/// Gives whether the block has an effect.
fn prune_block(block: &mut Block, live: &mut [bool]) -> bool {
    let mut has_effect = match &block.exit {
        Exit::Yield(vars) => {
            vars.iter().for_each(|var| live[var.0 as usize] = true);
            false
        }
        Exit::Emit | Exit::Skip | Exit::Trap(_) => true,
    };
    block.insts.reverse();
    block.insts.retain_mut(|inst| {
        let read: Vec<bool> = inst.results.iter().map(|var| live[var.0 as usize]).collect();
        let is_read = read.contains(&true);
        let effect = match &mut inst.op {
            Op::Call { kernel, .. } => kernel.signature().can_fail,
            Op::Store { .. } | Op::Prim(Prim::Push, _) => true,
            Op::If { then, otherwise, .. } => {
                keep(&mut inst.results, &read);
                [then, otherwise].into_iter().fold(false, |effect, arm| {
                    if let Exit::Yield(vars) = &mut arm.exit {
                        keep(vars, &read);
                    }
                    prune_block(arm, live) | effect
                })
            }
            Op::For(repeat) => {
                (is_read || shows(&repeat.body)) && prune_block(&mut repeat.body, live)
            }
            Op::Try(body) => {
                if is_read {
                    prune_block(body, live);
                }
                false
            }
            _ => false,
        };
        has_effect |= effect;
        if effect || is_read {
            inst.op.operands().iter().for_each(|var| live[var.0 as usize] = true);
        }
        effect || is_read
    });
    block.insts.reverse();
    has_effect
}

/// Whether a loop's body does anything besides computing its state.
fn shows(body: &Block) -> bool {
    let mut shows = body.can_fail();
    body.walk(&mut |block| {
        shows |= block.exit == Exit::Emit
            || block.insts.iter().any(|inst| matches!(inst.op, Op::Prim(Prim::Push, _)));
    });
    shows
}

fn keep<T>(items: &mut Vec<T>, wanted: &[bool]) {
    let mut wanted = wanted.iter();
    items.retain(|_| wanted.next() == Some(&true));
}
