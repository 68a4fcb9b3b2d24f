//! Branches, loops and exits.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use specgen_ir::options::Shape;
use specgen_ir::{Block, Exit, Failure, Inst, Loop, Op, Turns, Var};
use specgen_runtime::TrapKind;

use super::{Body, Statement};
use crate::ops::{self, Expr, site};
use crate::writer::tokens;

/// What a block's `Yield` becomes.
#[derive(Clone, Copy)]
enum Ending<'a> {
    /// Its value, with that of these output columns after it.
    Value(&'a [usize]),
    Attempt,
    Turn(&'a Loop),
}

impl<'a> Body<'a> {
    /// The statement for an instruction, unless its value can wait until it is read.
    pub(super) fn statement(&mut self, Inst { results, op }: &'a Inst) -> Option<Statement> {
        match op {
            Op::If { condition, then, otherwise } => {
                Some(self.branch(results, *condition, then, otherwise))
            }
            Op::For(repeat) => Some(Statement::plain(self.repeat(results, repeat))),
            Op::Try(block) => {
                let ty = tokens(&self.cx.types.bare(self.ty(results[1]), "'_"));
                let (block, _) = self.block(block, Ending::Attempt);
                Some(self.bind(results, quote!(call::attempt::<#ty>(|| { #block })?)))
            }
            _ => self.instruction(results, op),
        }
    }

    /// The inside of a block's braces, and whether that is one `if` alone.
    fn block(&mut self, block: &'a Block, ending: Ending<'_>) -> (TokenStream, bool) {
        let mut statements = self.statements(block);
        let end = match (&block.exit, ending) {
            (Exit::Yield(vars), Ending::Value([]))
                if let Some(last) =
                    statements.pop_if(|last| !vars.is_empty() && last.defines == *vars) =>
            {
                let value = last.value;
                return (quote!(#(#statements)* #value), last.is_if && statements.is_empty());
            }
            (Exit::Yield(vars), Ending::Value(columns)) => {
                let values = self.exprs(vars).into_iter().map(Expr::into_token_stream);
                let values: Vec<_> =
                    values.chain(columns.iter().map(|&at| self.stored[at].clone())).collect();
                if values.is_empty() { TokenStream::new() } else { ops::tuple(&values) }
            }
            (Exit::Yield(vars), Ending::Attempt) => {
                let values = self.exprs(vars);
                quote!(Ok((#(#values),*)))
            }
            (Exit::Yield(vars), Ending::Turn(repeat)) => self.next_turn(repeat, vars),
            (Exit::Emit, Ending::Turn(_)) if self.shape == Shape::Many => {
                self.result(&block.exit).0
            }
            (Exit::Skip, Ending::Turn(_)) => TokenStream::new(),
            (Exit::Skip, _) if self.loops > 0 => quote!(continue;),
            (Exit::Emit, _) if self.loops > 0 && self.shape == Shape::Many => {
                let (push, _) = self.result(&block.exit);
                quote!(#push continue;)
            }
            (exit, _) => {
                let (before, result) = self.result(exit);
                quote!(#before return #result;)
            }
        };
        (quote!(#(#statements)* #end), false)
    }

    /// What the function gives if it ends here, after a statement that must come first.
    pub(super) fn result(&self, exit: &Exit) -> (TokenStream, TokenStream) {
        let row = || {
            if self.is_long {
                return quote!(*output);
            }
            let fields = self.cx.row_out.fields.iter().zip(&self.stored).map(|(name, value)| {
                let is_short =
                    value.clone().into_iter().nth(1).is_none() && value.to_string() == *name;
                let name = tokens(name);
                if is_short { name } else { quote!(#name: #value) }
            });
            quote!(RowOut { #(#fields),* })
        };
        let result = match (exit, self.shape) {
            (Exit::Emit, shape) => match (shape, row()) {
                (Shape::Map, row) => quote!(Ok(#row)),
                (Shape::Filter, row) => quote!(Ok(Some(#row))),
                (_, row) => {
                    return (quote!(out.try_push(#row).at(call::OUTPUT)?;), quote!(Ok(())));
                }
            },
            (Exit::Trap(failure), _) => trap(failure),
            (_, Shape::Map) => quote!(Err(call::NO_ROW)),
            (_, Shape::Filter) => quote!(Ok(None)),
            (_, _) => quote!(Ok(())),
        };
        (TokenStream::new(), result)
    }

    fn branch(
        &mut self,
        results: &[Var],
        condition: Var,
        then: &'a Block,
        otherwise: &'a Block,
    ) -> Statement {
        // Outputs that the arms store for a later `Emit` leave the `if` as further results.
        let mut columns = stored_for_later(then);
        columns.extend(stored_for_later(otherwise));
        columns.retain(|_| !self.is_long);
        columns.sort_unstable();
        columns.dedup();
        let condition = self.expr(condition);
        let (then, _) = self.block(then, Ending::Value(&columns));
        let (otherwise, is_if) = self.block(otherwise, Ending::Value(&columns));
        let value = match is_if {
            true => quote!(if #condition { #then } else #otherwise),
            false if otherwise.is_empty() => quote!(if #condition { #then }),
            false => quote!(if #condition { #then } else { #otherwise }),
        };
        if results.is_empty() && columns.is_empty() {
            return Statement::plain(value);
        }
        let mut names = self.names(results);
        for &column in &columns {
            self.stored[column] =
                tokens(&self.scope.local(&self.cx.program.outputs[column].name, ""));
            names.push(self.stored[column].clone());
        }
        let defines = if columns.is_empty() { results.to_vec() } else { Vec::new() };
        Statement { defines, pattern: Some(ops::tuple(&names)), value, is_if: true }
    }

    fn repeat(&mut self, results: &[Var], repeat: &'a Loop) -> TokenStream {
        let source = match &repeat.source {
            Turns::Range { start, end } => {
                let (start, end) = (self.expr(*start).operand(), self.expr(*end).operand());
                quote!(#start..#end)
            }
            Turns::Rows(probe) => {
                let (table, args) = self.probe(probe);
                table.rows(args)
            }
            Turns::RowsOrMiss(probe) => {
                let (table, args) = self.probe(probe);
                table.rows_or_miss(args)
            }
        };
        let init = self.exprs(&repeat.init);
        let state: Vec<TokenStream> = repeat.state.iter().map(|&var| self.name(var, "")).collect();
        let items = match repeat.source {
            Turns::Range { .. } => self.name(repeat.items[0], "_index"),
            _ => ops::tuple(&self.names(&repeat.items)),
        };
        let ahead = self.look_ahead(repeat);
        self.loops += 1;
        let (body, _) = self.block(&repeat.body, Ending::Turn(repeat));
        self.loops -= 1;
        for (result, name) in results.iter().zip(&state) {
            self.values[result.0 as usize] = Some(Expr::atom(name.clone()));
        }
        quote!(#(let mut #state = #init;)* for #items in #source { #ahead #body })
    }

    fn next_turn(&self, repeat: &Loop, next: &[Var]) -> TokenStream {
        let changes = repeat.state.iter().zip(next).filter(|(state, next)| state != next);
        let (state, next): (Vec<Expr>, Vec<Expr>) =
            changes.map(|(&state, &next)| (self.expr(state), self.expr(next))).unzip();
        let (targets, values) = (ops::tuple(&state), ops::tuple(&next));
        let assign = (!state.is_empty()).then(|| quote!(#targets = #values;));
        let stop = repeat
            .stops
            .then(|| self.expr(repeat.state[0]))
            .map(|done| quote!(if #done { break; }));
        quote!(#assign #stop)
    }
}

/// The outputs that a block has stored when it yields.
fn stored_for_later(block: &Block) -> Vec<usize> {
    let columns = |inst: &Inst| match &inst.op {
        Op::Store { column, .. } => vec![*column],
        Op::If { then, otherwise, .. } => {
            [stored_for_later(then), stored_for_later(otherwise)].concat()
        }
        _ => Vec::new(),
    };
    let yields = matches!(block.exit, Exit::Yield(_));
    block.insts.iter().filter(|_| yields).flat_map(columns).collect()
}

fn trap(failure: &Failure) -> TokenStream {
    let (cause, site) = (tokens(&crate::literal::text(&failure.cause)), site(&failure.site));
    let fault = match failure.kind {
        TrapKind::OutOfRange => quote!(out_of_range),
        TrapKind::Conversion => quote!(conversion),
        TrapKind::NullOutput => quote!(null_output),
        TrapKind::ArenaFull => return quote!(Err(Trap::new(Full.into(), #site))),
        TrapKind::WorkLimit => return quote!(Err(Trap::new(Limit::Work.into(), #site))),
        _ => quote!(invalid_input),
    };
    quote!(Err(Trap::new(const { &Fault::#fault(#cause) }, #site)))
}
