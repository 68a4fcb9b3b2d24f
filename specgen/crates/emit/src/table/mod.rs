//! A static table's module: `find` or `matches`, then its data.

mod index;

use proc_macro2::TokenStream;
use quote::quote;
use specgen_ir::error::Result;
use specgen_ir::{Access, Cmp, Series, Table, Ty};
use specgen_pack::layout::{Arranged, Hash, Index, Role, Runs};

use super::docs::{code, doc};
use super::lookup::Lookup;
use super::names::Scope;
use super::ops;
use super::store::{Named, Numbers, number};
use super::types::Types;
use super::writer::{Writer, tokens};

/// The names that the functions of a table's module use themselves.
const RESERVED: &str = "at enabled entry fetch found key offset row run select start";

pub struct Module<'a> {
    name: String,
    rows: Named<'a>,
    is_gated: bool,
    /// Whether a batch starts its look-ups early.
    pub is_prefetched: bool,
    table: &'a Table,
    layout: &'a Arranged<'a>,
    runs: Option<Named<'a>>,
    types: &'a Types,
    /// The keys, and then the order.
    params: Vec<(TokenStream, Ty)>,
}

/// How an index is searched.
#[derive(Default)]
struct Search {
    /// Statements that may end the search with no entry.
    key: TokenStream,
    /// Which of the index's numbers is read next, if any is.
    slot: Option<TokenStream>,
    /// Statements that define `at`, and may end the search too.
    position: TokenStream,
    /// Whether the entry at `at` is the key's. For a hash or a binary search they read `entry`.
    tests: Vec<TokenStream>,
}

impl<'a> Module<'a> {
    pub fn new(
        name: String,
        table: &'a Table,
        layout: &'a Arranged<'a>,
        types: &'a Types,
        is_gated: bool,
    ) -> Self {
        let mut scope = Scope::reserving(RESERVED.split(' '));
        let param = |Series { column, .. }: &Series| {
            (tokens(&scope.local(&column.name, "")), Ty::of(&column.ty))
        };
        let params = table.keys.iter().chain(table.order()).map(param).collect();
        let runs = layout.runs.as_ref().map(|runs| Named::new("Run", &runs.store));
        Self {
            name,
            rows: Named::new("Row", &layout.rows),
            is_gated,
            is_prefetched: false,
            table,
            layout,
            runs,
            types,
            params,
        }
    }

    fn entries(&self) -> &Named<'a> {
        self.runs.as_ref().unwrap_or(&self.rows)
    }

    /// The position of the entry for a miss.
    fn miss(&self) -> TokenStream {
        if self.runs.is_some() { quote!(NO_RUN) } else { quote!(MISS) }
    }

    fn keys(&self) -> &[(TokenStream, Ty)] {
        &self.params[..self.table.keys.len()]
    }

    fn declared_params(&self) -> TokenStream {
        let gate = self.is_gated.then(|| quote!(enabled: bool,));
        let names = self.params.iter().map(|(name, _)| name);
        let types = self.params.iter().map(|(_, ty)| tokens(&self.types.bare(ty, "'_")));
        quote!(#gate #(#names: #types),*)
    }

    fn prefetch(&self) -> TokenStream {
        let (params, entries) = (self.declared_params(), self.entries().slice());
        let Search { key, slot, position, .. } = self.locate(&TokenStream::new());
        let numbers = self.numbers().map(|numbers| numbers.slice());
        let index = slot.map(|slot| quote!(table::prefetch(#numbers, #slot)));
        quote! {
            /// Asks for what a later look-up will read.
            #[inline(always)]
            pub fn prefetch(fetch: table::Fetch, #params) {
                #key
                if fetch == table::Fetch::Index {
                    return #index;
                }
                #position
                table::prefetch(#entries, at);
            }
        }
    }

    fn function(&self) -> TokenStream {
        let params = self.declared_params();
        let nothing = match self.table.access {
            Access::Many => quote!(0..0),
            _ => quote!((false, row(MISS))),
        };
        let Search { key, position, mut tests, .. } = self.locate(&nothing);
        if self.is_gated {
            tests.insert(0, quote!(enabled));
        }
        let found = match &tests[..] {
            [] => quote!(true),
            [only] => ops::without_parentheses(only.clone()),
            _ => quote!(#(#tests)&*),
        };
        let (getter, miss, handle) = (self.entries().getter(), self.miss(), self.rows.handle(None));
        let (fetch, found) = (quote!(let entry = #getter(at);), quote!(let found = #found;));
        let (check, entry) = match self.layout.index {
            // Few absent keys get this far, and a branch lets what follows start before the row is here.
            Index::Hashed { hash: Hash::Filtered { .. }, .. } => (
                quote!(#fetch #found if !found { ::core::hint::cold_path(); return #nothing; }),
                quote!(entry),
            ),
            Index::Hashed { .. } | Index::Sorted => {
                (quote!(#fetch #found), quote!(select(found, entry, #getter(#miss))))
            }
            _ => (found, quote!(#getter(select(found, at, #miss)))),
        };
        let steps = quote!(#key #position #check);
        let run = |role| self.entries().read(&quote!(run), role);
        let (summary, name, result, rest) = match (&self.table.access, &self.layout.runs) {
            (Access::Nearest { cmp, .. }, Some(runs)) => {
                let search = self.search(runs, *cmp);
                let summary =
                    "Whether a row passes, and the nearest that does or else the miss row.";
                (summary, quote!(find), quote!((bool, #handle)), quote!(let run = #entry; #search))
            }
            (_, Some(_)) => {
                let (start, end) = (run(Role::Start), run(Role::End));
                let rest = quote!(let run = #entry; #start as usize..#end as usize);
                (
                    "The positions of the rows that match.",
                    quote!(matches),
                    quote!(::core::ops::Range<usize>),
                    rest,
                )
            }
            (_, None) => {
                let summary = "Whether a row matches, and that row or else the miss row.";
                (summary, quote!(find), quote!((bool, #handle)), quote!((found, #entry)))
            }
        };
        let summary = doc(summary);
        quote!(#summary #[inline(always)] pub fn #name(#params) -> #result { #steps #rest })
    }

    /// Finds the nearest row of `run`.
    fn search(&self, runs: &Runs<'_>, cmp: Cmp) -> TokenStream {
        let run = |role| self.entries().read(&quote!(run), role);
        let (start, end, longest) = (run(Role::Start), run(Role::End), number(runs.longest));
        let from = runs.guide.as_ref().map_or(quote!(start), |guide| {
            let (mut low, mut high) = (run(Role::First), self.params[self.keys().len()].0.clone());
            if matches!(cmp, Cmp::Lt | Cmp::Le) {
                (low, high) = (high, low);
            }
            let (starts, shift) = (Numbers::narrowest("GUIDE", &guide.starts).slice(), number(guide.shift));
            let (part, last) = (run(Role::Guide), run(Role::Last));
            quote!(table::slot(#starts, #part as usize + table::stretch(#low, #high, #shift, #last)))
        });
        let passes = self.compare(cmp, Role::Order, self.keys().len());
        quote! {
            let start = #start as usize;
            let at = table::search(#from, #end as usize, #longest, |at| { let entry = row(at); #passes });
            (at > start, row(select(at > start, at.wrapping_sub(1), MISS)))
        }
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
        self.rows.handle(Some(&self.name))
    }

    fn find(&self, args: TokenStream) -> TokenStream {
        let table = tokens(&self.name);
        quote!(#table::find(#args))
    }

    fn rows(&self, args: TokenStream) -> TokenStream {
        let table = tokens(&self.name);
        quote!(#table::matches(#args).map(#table::row))
    }

    fn rows_or_miss(&self, args: TokenStream) -> TokenStream {
        let table = tokens(&self.name);
        quote!(table::or_miss(#table::matches(#args), #table::MISS, #table::row))
    }

    fn miss_row(&self) -> TokenStream {
        let table = tokens(&self.name);
        quote!(#table::row(#table::MISS))
    }

    fn load(&self, row: TokenStream, column: usize) -> TokenStream {
        self.rows.read(&row, Role::Column(column))
    }

    fn write(&self, source: &mut Writer) -> Result<()> {
        source.gap();
        source.line(&format!("/// Table {}: {}.", code(&self.table.name), self.layout.describe()));
        source.nested(&format!("mod {} {{", self.name), "}", |source| {
            source.line("use super::*;");
            source.item(self.function())?;
            if self.is_prefetched {
                source.item(self.prefetch())?;
            }
            let stores = || self.runs.iter().chain([&self.rows]);
            stores().try_for_each(|store| store.write(self.types, source))?;
            source.gap();
            source.line(&format!("pub const MISS: usize = {};", self.rows.store.miss()));
            if let Some(runs) = &self.runs {
                source.line(&format!("const NO_RUN: usize = {};", runs.store.miss()));
            }
            self.write_index(source);
            stores().for_each(|store| store.write_data(self.types, source));
            Ok(())
        })
    }
}
