//! The module of a table that is in a pack: a typed view, whose offsets follow from the types.

use proc_macro2::TokenStream;
use quote::quote;
use specgen_ir::error::Result;
use specgen_ir::{Access, Cmp, Table, Ty};
use specgen_pack::file::{Form, Spot};

use super::docs::{code, doc};
use super::lookup::Lookup;
use super::names::Scope;
use super::ops::{self, Expr};
use super::store::number;
use super::types::Types;
use super::writer::{Writer, tokens};

/// The names that the view uses itself.
const RESERVED: &str = "at enabled entry find found from matches read row run select span table";

pub struct Module<'a> {
    name: String,
    table: &'a Table,
    form: Form,
    types: &'a Types,
    is_gated: bool,
    /// For each of [`Table::series`]: that of its parameter or its method, and of its field.
    names: Vec<TokenStream>,
}

impl<'a> Module<'a> {
    pub fn new(name: String, table: &'a Table, types: &'a Types, is_gated: bool) -> Self {
        let mut scope = Scope::reserving(RESERVED.split(' '));
        let names = table.series().map(|series| tokens(&scope.local(&series.column.name, "")));
        Self { name, table, form: Form::of(table), types, is_gated, names: names.collect() }
    }

    /// Each value's name and place.
    fn values(&self) -> impl Iterator<Item = (&TokenStream, &Spot)> {
        self.names.iter().zip(self.form.spots())
    }

    fn keys(&self) -> impl Iterator<Item = (&TokenStream, &Spot)> {
        self.values().take(self.form.keys.len())
    }

    fn ty(&self, spot: &Spot, lifetime: &str) -> TokenStream {
        tokens(&self.types.bare(&spot.ty, lifetime))
    }

    /// The bare value in the bytes of `row`.
    fn read(&self, row: &TokenStream, (name, spot): (&TokenStream, &Spot)) -> TokenStream {
        let (start, ty) = (number(spot.start), self.ty(spot, "'a"));
        match spot.ty {
            Ty::Str => quote!(self.table.text(#row, #start)),
            Ty::Bytes => quote!(self.table.bytes(#row, #start)),
            _ if spot.is_nested() => quote!(pack::nth(&self.#name, pack::cell(#row, #start))),
            _ => quote!(pack::cell::<#ty>(#row, #start)),
        }
    }

    /// `parameter cmp value`.
    fn compare(&self, cmp: Cmp, row: &TokenStream, value: (&TokenStream, &Spot)) -> Expr {
        ops::compare(
            cmp,
            &value.1.ty,
            Expr::atom(value.0.clone()),
            Expr::atom(self.read(row, value)),
        )
    }

    /// Statements that define the `entry` that a key leads to, and whether it was `found` there.
    fn locate(&self) -> TokenStream {
        let getter = if self.form.run_bytes.is_some() { quote!(run) } else { quote!(entry) };
        let entry = &quote!(entry);
        let is_text =
            |spot: &Spot| matches!(spot.ty, Ty::Str | Ty::Bytes) && !self.form.is_sorted();
        let texts = self.keys().filter(|(_, spot)| is_text(spot)).map(|(name, _)| name);
        let parts = self.keys().map(|(name, spot)| match spot.ty {
            Ty::Str | Ty::Bytes => quote!(text(#name)),
            Ty::F32 | Ty::F64 => quote!(float(#name)),
            Ty::Interval => quote!(interval(#name)),
            Ty::Int(int) if int.bits() > 64 => quote!(huge(#name as u128)),
            _ => quote!(whole(#name as u64)),
        });
        let at = match self.names.first().filter(|_| !self.form.keys.is_empty()) {
            None => quote!(0),
            Some(key) if self.form.is_numbered() => quote!(self.table.place_of_number(#key as u64)),
            Some(_) if self.form.is_sorted() => {
                let keys: Vec<_> = self.keys().collect();
                let before = keys.into_iter().rfold(quote!(false), |rest, key| {
                    let [is_before, is_equal] =
                        [Cmp::Gt, Cmp::Eq].map(|cmp| self.compare(cmp, entry, key).operand());
                    quote!((#is_before | (#is_equal & #rest)))
                });
                let places = quote!(self.table.places());
                let before = ops::without_parentheses(before);
                quote!(table::search(0, #places, #places, |at| {
                    let (_, entry) = self.table.#getter(at);
                    #before
                }))
            }
            Some(_) => quote!(self.table.place(self.table.hash() #(.#parts)*)),
        };
        let equal = self.keys().map(|key @ (name, spot)| match number(spot.start) {
            start if is_text(spot) => quote!(self.table.has_key(entry, #start, #name)),
            _ => self.compare(Cmp::Eq, entry, key).operand(),
        });
        let tests = self.is_gated.then(|| quote!(enabled)).into_iter().chain(equal);
        quote! {
            #(let #texts = pack::Text::new(#texts);)*
            let (found, entry) = self.table.#getter(#at);
            let found = found #(& #tests)*;
        }
    }

    fn function(&self) -> TokenStream {
        let probed = self.values().take(self.form.keys.len() + self.form.order.iter().len());
        let params = probed.map(|(name, spot)| {
            // A list is compared with the table's own, so both have one lifetime.
            let ty = self.ty(spot, if spot.is_nested() { "'a" } else { "'_" });
            quote!(#name: #ty)
        });
        let gate = self.is_gated.then(|| quote!(enabled: bool,));
        let (params, steps) = (quote!(&self, #gate #(#params),*), self.locate());
        let after_keys = number(self.form.key_bytes);
        let span = quote!(self.table.span(found, entry, #after_keys));
        let (summary, rest) = match &self.table.access {
            Access::Many => {
                return quote! {
                    /// The positions of the rows that match.
                    #[inline(always)]
                    pub fn matches(#params) -> ::core::ops::Range<usize> { #steps #span }
                };
            }
            Access::Unique => (
                "Whether a row matches, and that row or else the miss row.",
                quote!((found, select(found, entry, self.table.miss()))),
            ),
            Access::Nearest { cmp, .. } => (
                "Whether a row passes, and the nearest that does or else the miss row.",
                self.search(*cmp, &span),
            ),
        };
        let summary = doc(summary);
        quote!(#summary #[inline(always)] pub fn find(#params) -> (bool, Row<'a>) { #steps #rest })
    }

    /// Finds the nearest row of the run in `entry`.
    fn search(&self, cmp: Cmp, span: &TokenStream) -> TokenStream {
        let order = self.values().nth(self.form.keys.len()).expect("it has an order");
        let from = if self.form.is_guided() {
            let [first, guide] = [8, 16].map(|offset| number(self.form.key_bytes + offset));
            let name = order.0;
            let mut ends = [quote!(pack::cell(entry, #first)), quote!(#name.into())];
            if matches!(cmp, Cmp::Lt | Cmp::Le) {
                ends.reverse();
            }
            quote!(self.table.guided(entry, #guide, #(#ends),*))
        } else {
            quote!(span.start)
        };
        let passes = self.compare(cmp, &quote!(row), order);
        quote! {
            let span = #span;
            let from = #from;
            self.table.last_passing(span, from, |row| #passes)
        }
    }

    fn getter(&self, value @ (name, spot): (&TokenStream, &Spot)) -> TokenStream {
        let (mut ty, mut read) = (self.ty(spot, "'a"), self.read(&quote!(row), value));
        if let Some(flag) = spot.flag.map(number) {
            (ty, read) =
                (quote!(Opt<#ty>), quote!(Opt::from_parts(pack::is_set(row, #flag), #read)));
        }
        quote!(#[inline(always)] pub fn #name(&self, row: Row<'a>) -> #ty { #read })
    }

    /// The view in the query's function.
    fn view(&self) -> TokenStream {
        let name = tokens(&self.name);
        quote!(data.#name)
    }
}

impl Lookup for Module<'_> {
    fn name(&self) -> &str {
        &self.name
    }

    fn is_gated(&self) -> bool {
        self.is_gated
    }

    fn handle(&self) -> TokenStream {
        let name = tokens(&self.name);
        quote!(#name::Row<'a>)
    }

    fn find(&self, args: TokenStream) -> TokenStream {
        let view = self.view();
        quote!(#view.find(#args))
    }

    fn rows(&self, args: TokenStream) -> TokenStream {
        let view = self.view();
        quote!(#view.matches(#args).map(|at| #view.table.row(at)))
    }

    fn rows_or_miss(&self, args: TokenStream) -> TokenStream {
        let view = self.view();
        quote!(#view.table.or_miss(#view.matches(#args)))
    }

    fn miss_row(&self) -> TokenStream {
        let view = self.view();
        quote!(#view.table.miss())
    }

    fn load(&self, row: TokenStream, column: usize) -> TokenStream {
        let (view, name) =
            (self.view(), &self.names[self.names.len() - self.form.columns.len() + column]);
        quote!(#view.#name(#row))
    }

    fn write(&self, source: &mut Writer) -> Result<()> {
        let row = number(self.form.row_bytes);
        let run = self.form.run_bytes.map(number).into_iter();
        let nested = self.values().filter(|(_, spot)| spot.is_nested());
        let (lists, types): (Vec<_>, Vec<_>) =
            nested.map(|(name, it)| (name, self.ty(it, "'a"))).unzip();
        let columns = self.values().skip(self.names.len() - self.form.columns.len());
        let (function, getters) = (self.function(), columns.map(|value| self.getter(value)));
        source.gap();
        source.line(&format!("/// Table {}, which is in the pack.", code(&self.table.name)));
        source.nested(&format!("mod {} {{", self.name), "}", |source| {
            source.line("use super::*;");
            source.item(quote! {
                pub type Row<'a> = &'a [u8; #row];
                pub struct View<'a> {
                    pub table: pack::Table<'a, #row #(, #run)*>,
                    #(#lists: Box<[#types]>,)*
                }
                impl<'a> View<'a> {
                    pub fn read(from: &mut pack::Reader<'a>) -> Result<Self, PackError> {
                        Ok(Self { table: pack::Table::read(from)?, #(#lists: from.nested()?),* })
                    }
                    #function
                    #(#getters)*
                }
            })
        })
    }
}
