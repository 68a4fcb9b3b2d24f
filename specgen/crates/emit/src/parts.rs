//! Cuts a long query into functions, since rustc's time and stack grow faster than a function does.

use std::collections::HashMap;

use indexmap::IndexSet;
use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use specgen_ir::{Block, Exit, Inst, Op, Prim, Ty, Var};

use super::Context;
use super::body::{Body, Statement};
use super::data::Passing;
use super::ops::{self, Expr};
use super::writer::tokens;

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
        Op::Input(_) => 0,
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

/// Each read of a variable in `insts` and in their blocks, and whether they store an output.
fn reads(insts: &[Inst]) -> (Vec<Var>, bool) {
    let (mut reads, mut yields, mut stores) = (Vec::new(), Vec::<Var>::new(), false);
    let mut note = |insts: &[Inst]| {
        reads.extend(insts.iter().flat_map(|inst| inst.op.operands()));
        stores |= insts.iter().any(|inst| matches!(inst.op, Op::Store { .. }));
    };
    note(insts);
    for block in insts.iter().flat_map(|inst| inst.op.blocks()) {
        block.walk(&mut |block| {
            note(&block.insts);
            yields.extend(block.exit.yielded());
        });
    }
    ([reads, yields].concat(), stores)
}

impl<'a> Body<'a> {
    /// Declares `output`. It starts as a constant, since many stores in a row are slow to optimise.
    pub(super) fn output(&self) -> TokenStream {
        let fields = self.cx.row_out.fields.iter().zip(&self.cx.program.outputs);
        let fields = fields.map(|(name, column)| match (tokens(name), column.nullable) {
            (name, true) => quote!(#name: Opt::NULL),
            (name, false) => quote!(#name: Field::PLACEHOLDER),
        });
        let row_out = tokens(&self.cx.row_out.with("'static"));
        quote! {
            static BLANK: #row_out = RowOut { #(#fields),* };
            let output = &mut { BLANK };
        }
    }

    /// Writes instructions as a function, and gives the call of it.
    pub(super) fn part(&mut self, insts: &'a [Inst]) -> Statement {
        let (reads, stores) = reads(insts);
        let is_own = |body: &Self, var: Var| body.inputs.contains_key(&var);
        let imports = reads.iter().copied();
        let imports: IndexSet<Var> =
            imports.filter(|&var| self.is_defined(var) && !is_own(self, var)).collect();
        let mut inside = HashMap::<Var, usize>::new();
        reads.into_iter().for_each(|var| *inside.entry(var).or_default() += 1);
        let exports = insts.iter().flat_map(|inst| inst.results.iter().copied()).filter(|var| {
            self.read_count(*var) > inside.get(var).copied().unwrap_or(0) && !is_own(self, *var)
        });
        let exports: Vec<Var> = exports.collect();

        let outer: Vec<Expr> = imports.iter().map(|&var| self.expr(var)).collect();
        let (mut params, mut args) = (Vec::new(), Vec::new());
        if stores {
            let row_out = tokens(&self.cx.row_out.with("'a"));
            params.push(quote!(output: &mut #row_out));
            args.push(quote!(output));
        }
        for (&var, value) in imports.iter().zip(&outer) {
            let (name, ty) = (self.plain_name(var), self.spelt(var));
            let is_lent = matches!(self.ty(var), Ty::Buffer(_));
            params.push(if is_lent { quote!(mut #name: &mut #ty) } else { quote!(#name: #ty) });
            args.push(if is_lent { quote!(&mut #value) } else { value.to_token_stream() });
        }

        let declared = std::mem::take(&mut self.declared);
        let statements = self.each_statement(insts);
        self.declared = declared;
        let values = ops::tuple(&self.exprs(&exports));
        let types: Vec<_> = exports.iter().map(|&var| self.spelt(var)).collect();
        let (types, row_in) = (ops::tuple(&types), tokens(&self.cx.row_in.with("'a")));
        let first = insts.iter().flat_map(|inst| &inst.results).find(|var| !is_own(self, **var));
        let name =
            tokens(&self.scope.local(first.map_or("", |&var| &self.cx.program[var].name), "_part"));
        let Passing { param, arg, .. } = &self.cx.data;
        self.parts.push(quote! {
            #[inline(never)]
            fn #name<'a>(#param row: &#row_in, arena: &'a Arena, #(#params),*) -> Result<#types, Trap> {
                #(#statements)*
                Ok(#values)
            }
        });

        imports.iter().zip(outer).for_each(|(&var, value)| self.adapt(var, |_| value));
        let names: Vec<_> = exports.iter().map(|&var| self.plain_name(var)).collect();
        let (call, pattern) = (quote!(#name(#arg row, arena, #(#args),*)?;), ops::tuple(&names));
        Statement::plain(if names.is_empty() { call } else { quote!(let #pattern = #call) })
    }

    /// The type of a variable.
    fn spelt(&self, var: Var) -> TokenStream {
        match self.ty(var) {
            Ty::Row(table) => self.cx.tables[table.0 as usize].handle(),
            Ty::Buffer(element) => {
                let element = tokens(&self.cx.types.field(element, "'a"));
                quote!(nested::ListBuffer<'a, #element>)
            }
            ty => tokens(&self.cx.types.bare(ty, "'a")),
        }
    }
}
