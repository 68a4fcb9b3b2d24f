//! The instructions that hold no block.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use specgen_ir::types::Type;
use specgen_ir::{CONCAT, Kernel, Op, Piece, Prim, Site, Ty, Var};

use super::{Body, Statement};
use crate::literal;
use crate::ops::{self, Expr, site};
use crate::writer::tokens;

impl Body<'_> {
    pub(super) fn instruction(&mut self, results: &[Var], op: &Op) -> Option<Statement> {
        let cx = self.cx;
        match op {
            Op::Input(_) => None,
            Op::Members => {
                self.define(results[0], Expr::atom(quote!(rows.len())).cast(&quote!(i64)), &[])
            }
            Op::Member { column, index } => {
                let (index, field) =
                    (self.expr(*index).plain(), tokens(&cx.row_in.fields[*column]));
                let ty = &cx.program.inputs[*column].ty;
                self.unpack(results, quote!(group::member(rows, #index).#field), Some(ty))
            }
            Op::Prim(prim, args) => self.prim(*prim, args, results),
            Op::Call { kernel, args, site } if **kernel == CONCAT => {
                Some(self.concat(args, site, results))
            }
            Op::Call { kernel, args, site } => self.call(kernel, args, site, results),
            Op::Model { .. } | Op::Put { .. } | Op::Scores(_) => {
                let args = self.exprs(&op.operands());
                let args: Vec<_> = args.iter().map(Expr::to_token_stream).collect();
                let call = self.scored(results, op, &args);
                Some(self.bind(results, call))
            }
            Op::Find(probe) => {
                let (table, args) = self.probe(probe);
                Some(self.bind(results, table.find(args)))
            }
            Op::Prefetch(probe) => {
                let (table, args) = self.probe(probe);
                let table = tokens(table.name());
                Some(Statement::plain(quote!(#table::prefetch(fetch, #args);)))
            }
            Op::Miss(table) => {
                self.define(results[0], Expr::atom(cx.tables[table.0 as usize].miss_row()), &[])
            }
            Op::Load { table, column, row } => {
                let load = cx.tables[table.0 as usize].load(self.expr(*row).receiver(), *column);
                self.unpack(results, load, None)
            }
            Op::Store { column, valid, value } => {
                let ty = &cx.program.outputs[*column].ty;
                let value = match valid {
                    Some(valid) => self.nullable(*valid, *value, ty),
                    None => self.expr(*value).plain().wrapped(ty).into_token_stream(),
                };
                if self.is_long {
                    let field = tokens(&cx.row_out.fields[*column]);
                    return Some(Statement::plain(quote!(output.#field = #value;)));
                }
                self.stored[*column] = value;
                None
            }
            Op::If { .. } | Op::For(_) | Op::Try(_) => unreachable!("it holds a block"),
        }
    }

    /// Reads a field, which is an `Opt` if there are two results and is wrapped if it has a type.
    pub(super) fn unpack(
        &mut self,
        results: &[Var],
        field: TokenStream,
        ty: Option<&Type>,
    ) -> Option<Statement> {
        let unwrap = |value: Expr| if let Some(ty) = ty { value.unwrapped(ty) } else { value };
        if let [value] = results {
            return self.define(*value, unwrap(Expr::atom(field)), &[]);
        }
        let statement = self.bind(results, quote!(#field.parts()));
        self.adapt(results[1], unwrap);
        Some(statement.never_last())
    }

    fn nullable(&self, valid: Var, value: Var, ty: &Type) -> TokenStream {
        let value = self.expr(value).plain().wrapped(ty);
        match (self.flag(valid), self.expr(valid)) {
            (Some(true), _) => quote!(Opt::new(#value)),
            (Some(false), _) => quote!(Opt::NULL),
            (None, valid) => quote!(Opt::from_parts(#valid, #value)),
        }
    }

    fn prim(&mut self, prim: Prim, args: &[Var], results: &[Var]) -> Option<Statement> {
        let arg = |at: usize| self.expr(args[at]);
        let value = match (prim, self.ty(args.first().copied().unwrap_or_else(|| results[0]))) {
            (Prim::Not | Prim::Neg, ty) => ops::unary(prim, ty, &arg(0)),
            (Prim::Select, _) => ops::select(arg(0), arg(1), arg(2)),
            (Prim::Compare(cmp), ty) => ops::compare(cmp, ty, arg(0), arg(1)),
            (Prim::Convert, _) => {
                arg(0).cast(&tokens(&self.cx.types.bare(self.ty(results[0]), "'_")))
            }
            (Prim::Length, _) => {
                let list = arg(0).receiver();
                Expr::atom(quote!(#list.len())).cast(&quote!(i64))
            }
            (Prim::Element, Ty::List(element)) => {
                let (list, index) = (arg(0), arg(1).plain());
                let statement = self.bind(results, quote!(nested::element(#list, #index)));
                self.adapt(results[1], |value| value.unwrapped(element));
                return Some(statement.never_last());
            }
            (Prim::Field(at), Ty::Struct(fields)) => {
                let (value, name) =
                    (arg(0).receiver(), tokens(&self.cx.types.declared(fields).fields[at]));
                return self.unpack(results, quote!(#value.#name), Some(&fields[at].1));
            }
            (Prim::Pack, _) => return Some(self.pack(args, results[0])),
            (Prim::Buffer, _) if let Ty::Buffer(element) = self.ty(results[0]) => {
                let (element, guess) =
                    (tokens(&self.cx.types.field(element, "'_")), arg(0).plain());
                let buffer = quote!(nested::ListBuffer::<#element>::new(arena, #guess));
                return Some(self.bind(results, quote!(#buffer.at(call::LIST)?)));
            }
            (Prim::Push, Ty::Buffer(element)) => {
                let (buffer, valid, value) = (arg(0), arg(1), arg(2).wrapped(element));
                return Some(Statement::plain(
                    quote!(#buffer.push(#valid, #value).at(call::LIST)?;),
                ));
            }
            (Prim::Peek, Ty::Buffer(element)) => {
                let (buffer, index) = (arg(0), arg(1).plain());
                let value = Expr::atom(quote!(#buffer.peek(#index))).unwrapped(element);
                return Some(self.bind(results, value.into_token_stream()));
            }
            (Prim::Finish, _) => {
                let buffer = arg(0);
                return Some(self.bind(results, quote!(#buffer.finish().at(call::LIST)?)));
            }
            (_, ty) => ops::binary(prim, ty, arg(0), arg(1)),
        };
        self.define(results[0], value, args)
    }

    fn pack(&mut self, args: &[Var], result: Var) -> Statement {
        let (lanes, _) = args.as_chunks();
        let value = match self.ty(result) {
            Ty::Struct(fields) => {
                let declared = self.cx.types.declared(fields);
                let (name, names) =
                    (tokens(&declared.name), declared.fields.iter().map(|name| tokens(name)));
                let values = lanes.iter().zip(&**fields);
                let values =
                    values.map(|(&[valid, value], (_, ty))| self.nullable(valid, value, ty));
                quote!(#name { #(#names: #values),* })
            }
            Ty::List(element) => {
                let ty = tokens(&self.cx.types.field(element, "'_"));
                let values =
                    lanes.iter().map(|&[_, value]| self.expr(value).plain().wrapped(element));
                let flags = lanes.iter().map(|&[valid, _]| self.expr(valid));
                let list = if lanes.iter().all(|&[valid, _]| self.flag(valid) == Some(true)) {
                    quote!(nested::list::<#ty, _>(arena, [#(#values),*]))
                } else {
                    quote!(nested::list_with_nulls::<#ty, _>(arena, [#(#values),*], [#(#flags),*]))
                };
                quote!(#list.at(call::LIST)?)
            }
            other => unreachable!("{other:?} cannot be packed"),
        };
        self.bind(&[result], value)
    }

    fn concat(&mut self, args: &[Var], place: &Site, results: &[Var]) -> Statement {
        let letters = self.cx.program[args[0]].constant.as_ref().and_then(|it| it.as_text());
        let pieces = letters.and_then(|letters| Piece::all(letters, &args[1..])).expect("verified");
        let cased = |case: TokenStream, text: Var| {
            let text = self.expr(text);
            quote!(text::#case(#text))
        };
        let spelt = |piece| match piece {
            Piece::Text(text) => self.expr(text).into_token_stream(),
            Piece::Upper(text) => cased(quote!(Upper), text),
            Piece::Lower(text) => cased(quote!(Lower), text),
            Piece::Digits(flag, value) if self.flag(flag) == Some(true) => {
                self.expr(value).into_token_stream()
            }
            Piece::Digits(flag, value) => {
                let (flag, value) = (self.expr(flag).receiver(), self.expr(value));
                quote!(#flag.then_some(#value))
            }
        };
        let (pieces, site) =
            (ops::tuple(&Vec::from_iter(pieces.into_iter().map(spelt))), site(place));
        self.bind(results, quote!(text::concat(arena, #pieces).at(#site)?))
    }

    fn call(
        &mut self,
        kernel: &Kernel,
        args: &[Var],
        place: &Site,
        results: &[Var],
    ) -> Option<Statement> {
        let signature = kernel.signature();
        let mut path = kernel.name();
        if !signature.generics.is_empty() {
            let generics: Vec<_> =
                signature.generics.iter().map(|ty| self.cx.types.bare(ty, "'_")).collect();
            path = format!("{path}::<{}>", generics.join(", "));
        }
        // A kernel may be generic, so a number keeps its suffix unless Rust would guess right.
        let is_typed = |ty: &Ty| {
            let is_variable =
                |&arg: &Var| self.ty(arg) == ty && self.cx.program[arg].constant.is_none();
            literal::is_default(ty) && args.iter().any(is_variable)
        };
        let values = args.iter().map(|&arg| match self.expr(arg) {
            value if is_typed(self.ty(arg)) => value.plain(),
            value => value,
        });
        let arena = if signature.counts_steps { quote!(Work(arena),) } else { quote!(arena,) };
        let (path, arena) = (tokens(&path), signature.takes_arena.then_some(arena));
        let live = signature.takes_state.then(|| quote!(live, SERIES,));
        let mut value = quote!(#path(#live #arena #(#values),*));
        if signature.returns_result {
            let site = site(place);
            value = quote!(#value.at(#site)?);
        }
        if signature.nullable {
            Some(self.bind(results, quote!(call::lanes(#value))))
        } else if signature.is_pure() {
            self.define(results[0], Expr::atom(value), args)
        } else {
            Some(self.bind(results, value))
        }
    }
}
