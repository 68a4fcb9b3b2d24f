//! The look-ups that a batch starts some requests early, since their tables are beyond the cache.

use std::collections::HashSet;

use proc_macro2::TokenStream;
use quote::quote;
use specgen_ir::options::Shape;
use specgen_ir::{Block, Exit, Inst, Op, Prim, Program, TableId, Var};

use super::body::Body;
use super::writer::tokens;
use super::{Context, probe_of};

/// A key that takes more instructions than this costs more to compute again than it saves.
const MOST_STEPS: usize = 16;

/// What computes the keys of such look-ups, with an [`Op::Find`] that has no result for each.
/// Nothing in it can be noticed, so it may run for a request that the query drops.
pub(super) fn prefetches(program: &Program, is_large: impl Fn(TableId) -> bool) -> Option<Block> {
    let mut steps: Vec<Option<usize>> =
        program.vars.iter().map(|var| var.constant.as_ref().map(|_| 0)).collect();
    let mut insts = Vec::new();
    for inst in &program.body.insts {
        let operands = probe_of(&inst.op).map_or_else(|| inst.op.operands(), |it| it.operands());
        let before: Option<usize> = operands.iter().map(|var| steps[var.0 as usize]).sum();
        let Some(before) = before.filter(|&before| before <= MOST_STEPS) else { continue };
        if let Some(probe) = probe_of(&inst.op).filter(|probe| is_large(probe.table)) {
            insts.push(Inst { results: Vec::new(), op: Op::Find(probe.clone()) });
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
    (!insts.is_empty()).then_some(Block { insts, exit: Exit::Skip })
}

/// Whether it neither fails nor takes room in the arena.
fn is_silent(op: &Op) -> bool {
    match op {
        Op::Prim(Prim::Pack | Prim::Buffer | Prim::Push | Prim::Finish, _) => false,
        Op::Call { kernel, .. } => kernel.signature().is_pure(),
        Op::Input(_) | Op::Prim(..) | Op::Find(_) | Op::Miss(_) | Op::Load { .. } => true,
        _ => false,
    }
}

/// Wraps a batch's call of the query, and gives the statement that must come before the batch.
pub(super) fn around(cx: &Context<'_>, query: &TokenStream) -> (TokenStream, TokenStream) {
    if cx.prefetches.is_none() {
        return (TokenStream::new(), query.clone());
    }
    let fetch = quote!(
        #[inline(always)]
        |row, fetch| _ = prefetch(row, arena, fetch)
    );
    (
        quote!(let mut ahead = table::Ahead::new(rows, #fetch);),
        quote!(ahead.step(#[inline(always)] || #query)),
    )
}

pub(super) fn function(cx: &Context<'_>) -> Option<TokenStream> {
    let body = Body::write_whole(cx, cx.prefetches.as_ref()?, Shape::Many);
    let row_in = tokens(&cx.row_in.with("'a"));
    Some(quote! {
        #[inline(always)]
        fn prefetch<'a>(row: &#row_in, arena: &'a Arena, fetch: table::Fetch) -> Result<(), Trap> { #body }
    })
}
