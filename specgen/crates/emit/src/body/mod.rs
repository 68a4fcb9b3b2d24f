//! The function that answers one request: its variables and statements.

mod ahead;
mod control;
mod inst;
mod parts;

use std::collections::HashMap;
use std::sync::Arc;

use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, quote};
use specgen_ir::options::Shape;
use specgen_ir::value::Value;
use specgen_ir::{Block, Inst, LookAhead, Op, Probe, Ty, Var};

use super::context::Context;
use super::lookup::Lookup;
use super::names::Scope;
use super::ops::{self, Expr};
use super::writer::tokens;
use super::{cuts, locals};

/// The names that the functions around a body use themselves.
const RESERVED: &str = "row arena out output select batches slot fetch";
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
    pub defines: Vec<Var>,
    pub pattern: Option<TokenStream>,
    pub value: TokenStream,
    pub is_if: bool,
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

pub(super) struct Body<'a> {
    pub cx: &'a Context<'a>,
    pub shape: Shape,
    pub scope: Scope,
    /// What to name each variable after.
    stems: Vec<Arc<str>>,
    reads: Vec<Reads>,
    /// The name of each variable so far, or its expression if that is to stand where it is read.
    pub values: Vec<Option<Expr>>,
    /// The column of the request that a variable comes from, and the `let` for it if it needs one.
    /// That stands before the first read in a block, so that no value is held longer than it must be.
    pub inputs: HashMap<Var, (usize, Option<TokenStream>)>,
    /// The columns whose `let` is in scope.
    pub declared: Vec<usize>,
    /// The field that was last stored for each output.
    pub stored: Vec<TokenStream>,
    pub loops: usize,
    /// Whether it is cut into parts, which store their fields in `output`.
    pub is_long: bool,
    /// The loop whose features are being written, ahead of its turns.
    pub ahead: Option<&'a LookAhead>,
    pub parts: Vec<TokenStream>,
}

impl<'a> Body<'a> {
    /// The statements of a function of `row` and `arena`, and for [`Shape::Many`] of `out`.
    pub fn write(cx: &'a Context<'a>, block: &'a Block, shape: Shape) -> TokenStream {
        Self::write_as(cx, block, shape, cuts::is_long(cx, block))
    }

    /// The same in one piece, however long.
    pub fn write_whole(cx: &'a Context<'a>, block: &'a Block, shape: Shape) -> TokenStream {
        Self::write_as(cx, block, shape, false)
    }

    fn write_as(cx: &'a Context<'a>, block: &'a Block, shape: Shape, is_long: bool) -> TokenStream {
        let program = cx.program;
        let optional = [
            cx.contract.map(|_| "data"),
            program.stream.as_ref().map(|_| "live"),
            cx.has_group().then_some("rows"),
            cx.has_group().then_some("turns"),
        ];
        let mut body = Self {
            cx,
            shape,
            scope: Scope::reserving(RESERVED.split(' ').chain(optional.into_iter().flatten())),
            stems: locals::names(program, block),
            reads: vec![Reads::default(); program.vars.len()],
            values: vec![None; program.vars.len()],
            inputs: HashMap::new(),
            declared: Vec::new(),
            stored: vec![TokenStream::new(); program.outputs.len()],
            loops: 0,
            is_long,
            ahead: None,
            parts: Vec::new(),
        };
        body.count_reads(block, 0);
        block.walk(&mut |block| block.insts.iter().for_each(|inst| body.note_input(inst)));
        let statements = body.statements(block);
        let (before, result) = body.result(&block.exit);
        let output = body.is_long.then(|| body.output());
        let parts = body.parts;
        let begin = block.has(Op::counts_steps).then(|| quote!(work::begin(arena);));
        quote!(#(#parts)* #begin #output #(#statements)* #before #result)
    }

    fn note_input(&mut self, Inst { results, op }: &Inst) {
        let &Op::Input(column) = op else { return };
        let field = tokens(&self.cx.row_in.fields[column]);
        let row = if self.cx.has_group() { quote!(rows[0]) } else { quote!(row) };
        let (field, ty) = (quote!(#row.#field), &self.cx.program.inputs[column].ty);
        let statement = if let [value] = results[..] {
            self.values[value.0 as usize] = Some(Expr::atom(field).unwrapped(ty));
            None
        } else {
            self.unpack(results, field, Some(ty)).map(Statement::into_token_stream)
        };
        self.inputs.extend(results.iter().map(|&var| (var, (column, statement.clone()))));
    }

    /// The `let`s that reads of `vars` still need.
    fn declare(&mut self, vars: &[Var]) -> Vec<Statement> {
        let mut statements = Vec::new();
        for (column, statement) in vars.iter().filter_map(|var| self.inputs.get(var)) {
            if let Some(statement) = statement
                && !self.declared.contains(column)
            {
                self.declared.push(*column);
                statements.push(Statement::plain(statement.clone()));
            }
        }
        statements
    }

    pub fn read_count(&self, var: Var) -> usize {
        self.reads[var.0 as usize].count
    }

    pub fn is_defined(&self, var: Var) -> bool {
        self.values[var.0 as usize].is_some()
    }

    fn count_reads(&mut self, block: &Block, loops: usize) {
        let operands = block.insts.iter().flat_map(|inst| inst.op.operands());
        for var in operands.chain(block.exit.yielded().iter().copied()) {
            let reads = &mut self.reads[var.0 as usize];
            *reads = Reads { count: reads.count + 1, loops: reads.loops.max(loops) };
        }
        for Inst { op, .. } in &block.insts {
            let inside = loops + usize::from(matches!(op, Op::For(_)));
            op.blocks().into_iter().for_each(|block| self.count_reads(block, inside));
            if let Op::For(repeat) = op
                && let Some((_, ahead)) = self.look_ahead_of(repeat)
            {
                self.count_reads(&ahead.features, inside);
                // The bounds are read again in each turn.
                for bound in op.operands().into_iter().take(2) {
                    self.reads[bound.0 as usize].count += 1;
                }
            }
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
        let is_plain = match value {
            Value::Float(it) => !it.is_nan(),
            Value::Double(it) => !it.is_nan(),
            _ => matches!(ty, Ty::Int(_) | Ty::F32 | Ty::F64),
        };
        let plain = is_plain.then(|| types.bare_value(ty, value));
        Expr::constant(&types.typed_value(ty, value), plain.as_deref())
    }

    pub fn exprs(&self, vars: &[Var]) -> Vec<Expr> {
        vars.iter().map(|&var| self.expr(var)).collect()
    }

    /// Gives a variable a name of its own, unless it has one.
    pub fn plain_name(&mut self, var: Var) -> TokenStream {
        let value = self.expr(var).into_token_stream();
        let is_name =
            matches!(value.clone().into_iter().collect::<Vec<_>>()[..], [TokenTree::Ident(_)]);
        if is_name { value } else { self.name(var, "") }
    }

    pub fn name(&mut self, var: Var, suffix: &str) -> TokenStream {
        let name = tokens(&match (self.ty(var), &*self.stems[var.0 as usize]) {
            (&Ty::Row(table), _) => self.scope.local(&self.cx.program[table].name, "_row"),
            (_, "") => self.scope.local("value", suffix),
            (_, stem) => self.scope.local(stem, suffix),
        });
        self.values[var.0 as usize] = Some(Expr::atom(name.clone()));
        name
    }

    /// Names the variables that something reads.
    pub fn names(&mut self, vars: &[Var]) -> Vec<TokenStream> {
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

    /// Leaves in scope for the block's exit all that it yields.
    pub fn statements(&mut self, block: &'a Block) -> Vec<Statement> {
        let in_scope = self.declared.len();
        let mut statements = Vec::new();
        if self.is_long {
            for stretch in cuts::stretches(self.cx, block) {
                match stretch.is_part {
                    true => statements.push(self.part(stretch.insts)),
                    false => statements.extend(self.each_statement(stretch.insts)),
                }
            }
        } else {
            statements = self.each_statement(&block.insts);
        }
        statements.extend(self.declare(block.exit.yielded()));
        self.declared.truncate(in_scope);
        statements
    }

    pub fn each_statement(&mut self, insts: &'a [Inst]) -> Vec<Statement> {
        let mut statements = Vec::new();
        for inst in insts {
            statements.extend(self.declare(&inst.op.operands()));
            statements.extend(self.statement(inst));
        }
        statements
    }

    /// The table, and the arguments for its look-up.
    pub fn probe(&self, probe: &Probe) -> (&'a dyn Lookup, TokenStream) {
        let module = &self.cx.tables[probe.table.0 as usize];
        let enabled = module.is_gated().then_some(&probe.enabled);
        let args = enabled.into_iter().chain(&probe.keys).map(|&var| self.expr(var).plain());
        (&**module, quote!(#(#args),*))
    }
}
