//! The functions that a long query is cut into.

use std::collections::HashMap;

use indexmap::IndexSet;
use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use specgen_ir::{Inst, Op, Ty, Var};

use super::{Body, Statement};
use crate::context::Passing;
use crate::model;
use crate::ops::{self, Expr};
use crate::writer::tokens;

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
        if self.ahead.is_none() && !self.cx.loops.is_empty() {
            let ty = model::turns(self.cx);
            params.push(quote!(batches: &mut #ty));
            args.push(quote!(batches));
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
        let (types, (request, row)) = (ops::tuple(&types), self.cx.request());
        let first = insts.iter().flat_map(|inst| &inst.results).find(|var| !is_own(self, **var));
        let name =
            tokens(&self.scope.local(first.map_or("", |&var| &self.cx.program[var].name), "_part"));
        let Passing { param, arg, .. } = &self.cx.data;
        self.parts.push(quote! {
            #[inline(never)]
            fn #name<'a>(#param #request, arena: &'a Arena, #(#params),*) -> Result<#types, Trap> {
                #(#statements)*
                Ok(#values)
            }
        });

        imports.iter().zip(outer).for_each(|(&var, value)| self.adapt(var, |_| value));
        let names: Vec<_> = exports.iter().map(|&var| self.plain_name(var)).collect();
        let (call, pattern) = (quote!(#name(#arg #row, arena, #(#args),*)?;), ops::tuple(&names));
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
