//! Cuts a long query into functions, since rustc's time and stack grow faster than a function does.

use specgen_ir::{Block, Exit, Inst, Op, Prim};

use super::context::Context;

/// A query of up to this weight is one function, so that the optimiser sees all of it.
const WHOLE: usize = 800;
/// The weight of a part of a longer one.
const PART: usize = 200;
/// Anything lighter is not worth a call, which itself weighs [`CALL`].
const LIGHTEST: usize = 24;
const CALL: usize = 4;

/// Instructions in a row.
pub(super) struct Stretch<'a> {
    pub insts: &'a [Inst],
    /// Whether they are a function of their own.
    pub is_part: bool,
    weight: usize,
}

/// How much code an instruction is, apart from its blocks.
fn own_weight(op: &Op) -> usize {
    match op {
        Op::Input(_) | Op::Members => 0,
        Op::Find(_) | Op::Prefetch(_) | Op::For(_) => 3 * CALL,
        Op::Call { kernel, .. } if kernel.signature().takes_arena => 3 * CALL,
        Op::Call { .. } | Op::Model { .. } | Op::Put { .. } | Op::Scores(_) => CALL,
        _ => 1,
    }
}

pub(super) fn is_long(cx: &Context<'_>, body: &Block) -> bool {
    let mut weight = 0;
    body.walk(&mut |block| {
        weight += block.insts.iter().map(|inst| own_weight(&inst.op)).sum::<usize>()
    });
    weight > WHOLE || cx.options.force.is_long
}

/// Whether it needs the function that it stands in: to leave it, or for its buffers or batches.
fn is_tied(op: &Op) -> bool {
    let is_batch = |op: &Op| matches!(op, Op::Put { .. } | Op::Scores(_));
    let mut is_tied = is_batch(op) || matches!(op, Op::Prim(Prim::Buffer | Prim::Finish, _));
    for block in op.blocks() {
        block.walk(&mut |block| {
            is_tied |= matches!(block.exit, Exit::Emit | Exit::Skip)
                || block.insts.iter().any(|inst| is_batch(&inst.op));
        });
    }
    is_tied
}

/// A block of a long query. The blocks inside it are cut first, and weigh what is left of them.
pub(super) fn stretches<'a>(cx: &Context<'_>, block: &'a Block) -> Vec<Stretch<'a>> {
    let (lightest, part) = if cx.options.force.is_long { (1, 2 * CALL) } else { (LIGHTEST, PART) };
    let weigh = |Inst { op, .. }: &Inst| {
        let inner = op.blocks().into_iter().flat_map(|block| stretches(cx, block));
        own_weight(op) + inner.map(|it| if it.is_part { CALL } else { it.weight }).sum::<usize>()
    };
    let weights: Vec<usize> = block.insts.iter().map(weigh).collect();
    let is_cut = weights.iter().sum::<usize>() > part;
    let is_free = |at: usize| is_cut && !is_tied(&block.insts[at].op);
    let (mut stretches, mut end) = (Vec::new(), 0);
    while end < weights.len() {
        let (start, can_move, mut weight) = (end, is_free(end), 0);
        while end < weights.len() && weight < part && is_free(end) == can_move {
            weight += weights[end];
            end += 1;
        }
        let is_part = can_move && weight >= lightest;
        stretches.push(Stretch { insts: &block.insts[start..end], is_part, weight });
    }
    stretches
}
