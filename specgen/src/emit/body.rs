//! The function that answers one request: its statements and control flow.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use specgen_runtime::TrapKind;

use super::Context;
use super::names::Scope;
use super::ops::{self, Expr};
use super::source::tokens;
use crate::ir::{Block, Exit, Failure, Inst, Loop, Op, Probe, Site, Source, Ty, Var};
use crate::options::Shape;

/// An expression of more operations than this gets a name.
const HEAVIEST: usize = 5;

/// How a variable is read.
#[derive(Clone, Copy, Default)]
struct Reads {
    count: usize,
    /// The most loops around one of the reads.
    loops: usize,
}

/// A statement, kept apart while it might still become its block's value.
pub(super) struct Statement {
    defines: Vec<Var>,
    pattern: Option<TokenStream>,
    value: TokenStream,
    is_if: bool,
}

impl Statement {
    pub fn plain(value: TokenStream) -> Self {
        Self { defines: Vec::new(), pattern: None, value, is_if: false }
    }

    /// For a statement whose variables are not its value as it stands.
    pub fn never_last(self) -> Self {
        Self { defines: Vec::new(), ..self }
    }
}

impl ToTokens for Statement {
    fn to_tokens(&self, out: &mut TokenStream) {
        let value = &self.value;
        out.extend(
            self.pattern.as_ref().map_or(quote!(#value), |names| quote!(let #names = #value;)),
        );
    }
}

/// What a block's `Yield` becomes.
#[derive(Clone, Copy)]
enum Ending<'a> {
    /// Its value, with that of these output columns after it.
    Value(&'a [usize]),
    Attempt,
    Turn(&'a Loop),
}

pub(super) struct Body<'a> {
    pub cx: &'a Context<'a>,
    shape: Shape,
    scope: Scope,
    reads: Vec<Reads>,
    /// The name of each variable so far, or its expression if that is to stand where it is read.
    values: Vec<Option<Expr>>,
    /// The field that was last stored for each output.
    pub stored: Vec<TokenStream>,
    loops: usize,
}

impl<'a> Body<'a> {
    /// The statements of a function of `row` and `arena`, and for [`Shape::Many`] of `out`.
    pub fn write(cx: &'a Context<'a>, block: &'a Block, shape: Shape) -> TokenStream {
        let program = cx.program;
        let mut body = Self {
            cx,
            shape,
            scope: Scope::reserving(["row", "arena", "out", "select", "batches", "slot"]),
            reads: vec![Reads::default(); program.vars.len()],
            values: vec![None; program.vars.len()],
            stored: vec![TokenStream::new(); program.outputs.len()],
            loops: 0,
        };
        body.count_reads(block, 0);
        let statements = body.statements(block);
        let (before, result) = body.result(&block.exit);
        quote!(#(#statements)* #before #result)
    }

    fn count_reads(&mut self, block: &Block, loops: usize) {
        let yielded = if let Exit::Yield(vars) = &block.exit { &vars[..] } else { &[] };
        for var in block.insts.iter().flat_map(|inst| inst.op.operands()).chain(yielded.to_vec()) {
            let reads = &mut self.reads[var.0 as usize];
            *reads = Reads { count: reads.count + 1, loops: reads.loops.max(loops) };
        }
        for Inst { op, .. } in &block.insts {
            let inside = loops + usize::from(matches!(op, Op::For(_)));
            op.blocks().into_iter().for_each(|block| self.count_reads(block, inside));
        }
    }

    pub fn ty(&self, var: Var) -> &'a Ty {
        &self.cx.program[var].ty
    }

    pub fn flag(&self, var: Var) -> Option<bool> {
        self.cx.program[var].constant.as_ref()?.as_bool()
    }

    pub fn expr(&self, var: Var) -> Expr {
        let Some(value) = &self.cx.program[var].constant else {
            return self.values[var.0 as usize].clone().expect("it is defined before it is read");
        };
        let (types, ty) = (self.cx.types, self.ty(var));
        if let Some(list) = self.cx.lists.place(ty, value) {
            return Expr::constant(&list, None);
        }
        let plain =
            matches!(ty, Ty::Int(_) | Ty::F32 | Ty::F64).then(|| types.bare_value(ty, value));
        let plain = plain.filter(|plain| !plain.contains("from_bits"));
        Expr::constant(&types.typed_value(ty, value), plain.as_deref())
    }

    pub fn exprs(&self, vars: &[Var]) -> Vec<Expr> {
        vars.iter().map(|&var| self.expr(var)).collect()
    }

    fn name(&mut self, var: Var, suffix: &str) -> TokenStream {
        let info = &self.cx.program[var];
        let name = tokens(&match info.ty {
            Ty::Row(table) => self.scope.local(&self.cx.program[table].name, "_row"),
            _ if info.name.is_empty() => self.scope.local("value", suffix),
            _ => self.scope.local(&info.name, suffix),
        });
        self.values[var.0 as usize] = Some(Expr::atom(name.clone()));
        name
    }

    /// Names the variables that something reads.
    fn names(&mut self, vars: &[Var]) -> Vec<TokenStream> {
        let name = |(at, &var): (usize, &Var)| match (self.ty(var), vars.get(at + 1)) {
            _ if self.reads[var.0 as usize].count == 0 => quote!(_),
            (Ty::Buffer(_), _) => {
                let name = self.name(var, "_items");
                quote!(mut #name)
            }
            (Ty::Bool, Some(&next)) if let Ty::Row(table) = self.ty(next) => {
                let name = tokens(&self.scope.local(&self.cx.program[*table].name, "_found"));
                self.values[var.0 as usize] = Some(Expr::atom(name.clone()));
                name
            }
            (Ty::Bool, Some(_)) => self.name(var, "_valid"),
            _ => self.name(var, ""),
        };
        vars.iter().enumerate().map(name).collect()
    }

    /// `let results = value;`
    pub fn bind(&mut self, results: &[Var], value: TokenStream) -> Statement {
        if results.iter().all(|var| self.reads[var.0 as usize].count == 0) {
            return Statement::plain(quote!(#value;));
        }
        let pattern = Some(ops::tuple(&self.names(results)));
        Statement { defines: results.to_vec(), pattern, value, is_if: false }
    }

    /// Defines a variable by an expression with no effect, which can wait until it is read.
    pub fn define(&mut self, result: Var, mut value: Expr, operands: &[Var]) -> Option<Statement> {
        let weight = |var: &Var| self.values[var.0 as usize].as_ref().map_or(0, |expr| expr.weight);
        value.weight = 1 + operands.iter().map(weight).sum::<usize>();
        let reads = self.reads[result.0 as usize];
        if reads.count > 1 || reads.loops > self.loops || value.weight > HEAVIEST {
            return Some(self.bind(&[result], value.into_token_stream()));
        }
        self.values[result.0 as usize] = Some(value);
        None
    }

    /// Lets `change` stand between a named variable and its reads.
    pub fn adapt(&mut self, var: Var, change: impl FnOnce(Expr) -> Expr) {
        let value = &mut self.values[var.0 as usize];
        *value = value.take().map(change);
    }

    fn statements(&mut self, block: &'a Block) -> Vec<Statement> {
        let statement = |Inst { results, op }: &'a Inst| match op {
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
        };
        block.insts.iter().filter_map(statement).collect()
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
    fn result(&self, exit: &Exit) -> (TokenStream, TokenStream) {
        let row = || {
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
                (Shape::Many, row) => {
                    return (quote!(out.try_push(#row).at(call::OUTPUT)?;), quote!(Ok(())));
                }
            },
            (Exit::Trap(failure), _) => trap(failure),
            (_, Shape::Map) => quote!(Err(call::NO_ROW)),
            (_, Shape::Filter) => quote!(Ok(None)),
            (_, Shape::Many) => quote!(Ok(())),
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
            Source::Range { start, end } => {
                let (start, end) = (self.expr(*start).operand(), self.expr(*end).operand());
                quote!(#start..#end)
            }
            Source::Rows(probe) => {
                let (table, args) = self.probe(probe);
                quote!(#table::matches(#args).map(#table::row))
            }
            Source::RowsOrMiss(probe) => {
                let (table, args) = self.probe(probe);
                quote!(table::or_miss(#table::matches(#args), #table::MISS, #table::row))
            }
        };
        let init = self.exprs(&repeat.init);
        let state: Vec<TokenStream> = repeat.state.iter().map(|&var| self.name(var, "")).collect();
        let items = match repeat.source {
            Source::Range { .. } => self.name(repeat.items[0], "_index"),
            _ => ops::tuple(&self.names(&repeat.items)),
        };
        self.loops += 1;
        let (body, _) = self.block(&repeat.body, Ending::Turn(repeat));
        self.loops -= 1;
        for (result, name) in results.iter().zip(&state) {
            self.values[result.0 as usize] = Some(Expr::atom(name.clone()));
        }
        quote!(#(let mut #state = #init;)* for #items in #source { #body })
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

    /// The table's module, and the arguments of its `find` or `matches`.
    pub fn probe(&self, probe: &Probe) -> (TokenStream, TokenStream) {
        let module = &self.cx.tables[probe.table.0 as usize];
        let enabled = module.is_gated.then_some(&probe.enabled);
        let args = enabled.into_iter().chain(&probe.keys).map(|&var| self.expr(var).plain());
        (tokens(&module.name), quote!(#(#args),*))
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

/// The argument of `at`.
pub(super) fn site(Site { column, operation }: &Site) -> TokenStream {
    let [column, operation] = [column, operation].map(|text| tokens(&super::literal::text(text)));
    quote!(&[#column, #operation])
}

fn trap(failure: &Failure) -> TokenStream {
    let (cause, site) = (tokens(&super::literal::text(&failure.cause)), site(&failure.site));
    let fault = match failure.kind {
        TrapKind::OutOfRange => quote!(out_of_range),
        TrapKind::Conversion => quote!(conversion),
        TrapKind::NullOutput => quote!(null_output),
        TrapKind::ArenaFull => return quote!(Err(Trap::new(Full.into(), #site))),
        _ => quote!(invalid_input),
    };
    quote!(Err(Trap::new(const { &Fault::#fault(#cause) }, #site)))
}
