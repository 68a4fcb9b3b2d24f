//! A static table's module: `find` or `matches`, then its data.

use proc_macro2::TokenStream;
use quote::quote;

use super::docs::{code, doc};
use super::literal;
use super::names::Scope;
use super::ops::{self, Expr};
use super::source::{Source, tokens};
use super::store::{Named, Numbers, label, number};
use super::types::Types;
use crate::error::Result;
use crate::ir::{Access, Cmp, Series, Table, Ty};
use crate::layout::{Arranged, Hash, Index, Packing, Part, Role, Runs};

/// The names that the functions of a table's module use themselves.
const RESERVED: &str = "at enabled entry found key offset row run select start";

pub struct Module<'a> {
    pub name: String,
    pub rows: Named<'a>,
    /// Whether its functions take the probe's `enabled`.
    pub is_gated: bool,
    table: &'a Table,
    layout: &'a Arranged<'a>,
    runs: Option<Named<'a>>,
    types: &'a Types,
    /// The keys, and then the order.
    params: Vec<(TokenStream, Ty)>,
}

impl<'a> Module<'a> {
    pub fn new(
        name: String,
        table: &'a Table,
        layout: &'a Arranged<'a>,
        types: &'a Types,
        is_gated: bool,
    ) -> Self {
        let order =
            if let Access::Nearest { order, .. } = &table.access { Some(order) } else { None };
        let mut scope = Scope::reserving(RESERVED.split(' '));
        let param = |Series { column, .. }: &Series| {
            (tokens(&scope.local(&column.name, "")), Ty::of(&column.ty))
        };
        let params = table.keys.iter().chain(order).map(param).collect();
        let runs = layout.runs.as_ref().map(|runs| Named::new("Run", &runs.store));
        Self {
            name,
            rows: Named::new("Row", &layout.rows),
            is_gated,
            table,
            layout,
            runs,
            types,
            params,
        }
    }

    pub fn uses_phf(&self) -> bool {
        matches!(self.layout.index, Index::Phf(_))
    }

    pub fn write(&self, source: &mut Source) -> Result<()> {
        source.gap();
        source.line(&format!("/// Table {}: {}.", code(&self.table.name), self.layout.describe()));
        source.nested(&format!("mod {} {{", self.name), "}", |source| {
            source.line("use super::*;");
            source.item(self.function())?;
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

    fn function(&self) -> TokenStream {
        let gate = self.is_gated.then(|| quote!(enabled: bool,));
        let names = self.params.iter().map(|(name, _)| name);
        let types = self.params.iter().map(|(_, ty)| tokens(&self.types.bare(ty, "'_")));
        let params = quote!(#gate #(#names: #types),*);

        let (steps, mut tests) = self.locate();
        if self.is_gated {
            tests.insert(0, quote!(enabled));
        }
        let found = if tests.is_empty() { quote!(true) } else { quote!(#(#tests)&*) };
        let found = match &tests[..] {
            [only] => ops::without_parentheses(only.clone()),
            _ => found,
        };
        let (getter, miss, handle) = (self.entries().getter(), self.miss(), self.rows.handle(None));
        let entry = match self.layout.index {
            Index::Hashed { .. } | Index::Sorted => quote!(select(found, entry, #getter(#miss))),
            _ => quote!(#getter(select(found, at, #miss))),
        };
        let steps = quote!(#steps let found = #found;);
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

    /// Statements that define `at`, and the tests of whether the entry there is the key's.
    fn locate(&self) -> (TokenStream, Vec<TokenStream>) {
        let (miss, store) = (self.miss(), self.entries().store);
        let is_entry = quote!((at < #miss));
        let names: Vec<&TokenStream> = self.keys().iter().map(|(name, _)| name).collect();
        match &self.layout.index {
            Index::Constant => (quote!(let at = 0;), vec![tokens(&(store.miss() > 0).to_string())]),
            Index::Match => {
                let key = ops::tuple(&names);
                let patterns =
                    store.picks.iter().map(|&pick| tokens(&label(self.types, &store.labels, pick)));
                let positions = (0..store.miss()).map(number);
                (
                    quote!(let at = match #key { #(#patterns => #positions,)* _ => #miss };),
                    vec![is_entry],
                )
            }
            Index::Dense { bounds, slots } => self.dense(bounds, slots.is_some()),
            Index::Hashed { packing, hash } => self.hashed(packing, hash),
            Index::Sorted => {
                let compare = |cmp, at: usize| self.compare(cmp, Role::Key(at), at).operand();
                let before =
                    (0..names.len() - 1).rfold(compare(Cmp::Gt, names.len() - 1), |rest, at| {
                        let (is_before, is_equal) = (compare(Cmp::Gt, at), compare(Cmp::Eq, at));
                        quote!((#is_before | (#is_equal & #rest)))
                    });
                let (getter, before) = (self.entries().getter(), ops::without_parentheses(before));
                let steps = quote! {
                    let at = table::search(0, #miss, #miss, |at| { let entry = #getter(at); #before });
                    let entry = #getter(at);
                };
                (steps, [is_entry].into_iter().chain(self.equal_columns()).collect())
            }
            Index::Phf(_) => {
                let parts = self.keys().iter().map(|(name, ty)| match ty {
                    Ty::F32 | Ty::F64 => quote!(table::float_bits(#name)),
                    _ => name.clone(),
                });
                let key = ops::tuple(&parts.collect::<Vec<_>>());
                let borrow =
                    (!matches!(self.keys(), [(_, Ty::Str | Ty::Bytes)])).then(|| quote!(&));
                (
                    quote!(let at = MAP.get(#borrow #key).map_or(#miss, |&at| at as usize);),
                    vec![is_entry],
                )
            }
        }
    }

    /// `param cmp entry.field`.
    fn compare(&self, cmp: Cmp, role: Role, param: usize) -> Expr {
        let store = if role == Role::Order { &self.rows } else { self.entries() };
        let (name, ty) = &self.params[param];
        ops::compare(
            cmp,
            ty,
            Expr::atom(name.clone()),
            Expr::atom(store.read(&quote!(entry), role)),
        )
    }

    fn equal_columns(&self) -> impl Iterator<Item = TokenStream> {
        (0..self.keys().len()).map(|at| self.compare(Cmp::Eq, Role::Key(at), at).operand())
    }

    fn dense(&self, bounds: &[(i128, i128)], has_slots: bool) -> (TokenStream, Vec<TokenStream>) {
        let (mut steps, mut tests) = (TokenStream::new(), Vec::new());
        let mut offset = None;
        for ((name, ty), &(least, most)) in self.keys().iter().zip(bounds) {
            let (least, len) = (bound(ty, least), number(most - least + 1));
            steps.extend(quote!(let #name = table::Offset::offset(#name, #least);));
            tests.push(quote!((#name < #len)));
            offset = Some(match offset {
                None => name.clone(),
                Some(offset) => quote!(#offset.wrapping_mul(#len).wrapping_add(#name)),
            });
        }
        let mut at = quote!(#offset as usize);
        if has_slots {
            let (slots, miss) = (self.numbers().map(|numbers| numbers.slice()), self.miss());
            at = quote!(table::slot(#slots, #at));
            tests.push(quote!((at < #miss)));
        }
        (quote!(#steps let at = #at;), tests)
    }

    fn hashed(&self, packing: &Packing, hash: &Hash) -> (TokenStream, Vec<TokenStream>) {
        let parts =
            packing.parts.iter().zip(self.keys()).enumerate().map(|(at, (part, (name, ty)))| {
                let fold = packing.folds_before(at).then(|| quote!(.folded()));
                let part = match *part {
                    Part::Int { least, most } => {
                        let (least, most) = (bound(ty, least), bound(ty, most));
                        quote!(int(#name, #least, #most))
                    }
                    Part::Whole => quote!(whole(#name as u64)),
                    Part::Huge => quote!(huge(#name as u128)),
                    Part::Float => quote!(float(#name)),
                    Part::Interval => quote!(interval(#name)),
                    Part::Text { shortest, longest } => {
                        let (shortest, longest) = (number(shortest), number(longest));
                        quote!(text(#name, #shortest, #longest))
                    }
                    Part::Digest => quote!(digest(#name)),
                };
                quote!(#fold.#part)
            });
        let (numbers, miss) = (self.numbers().map(|numbers| numbers.slice()), self.miss());
        let mut tests = Vec::new();
        // Reading text has branched on its length already.
        let has_bounds = packing.parts.iter().any(|part| matches!(part, Part::Text { .. }));
        let nothing = match self.table.access {
            Access::Many => quote!(0..0),
            _ => quote!((false, row(MISS))),
        };
        let guard = has_bounds.then(|| quote!(if !key.fits() { return #nothing; }));
        let at = match hash {
            Hash::Quick { words, slots, .. } => {
                let words = number(*words);
                match slots {
                    Some(_) => quote!(table::hashed(#numbers, key.quick_hash(#words, SEED))),
                    None => quote!(table::reduce(key.quick_hash(#words, SEED), #miss)),
                }
            }
            Hash::Steered { is_filtered: false, .. } => {
                quote!(table::perfect(#numbers, key.hash(SEED), #miss))
            }
            Hash::Steered { is_filtered: true, .. } => {
                tests.push(quote!((at < #miss)));
                quote!(table::filtered(#numbers, key.hash(SEED), #miss))
            }
        };
        let entries = self.entries();
        for field in &entries.store.fields {
            if let Role::Word(at) = field.role {
                let (word, at) = (entries.read(&quote!(entry), field.role), number(at));
                tests.push(quote!((#word == key.word(#at))));
            }
        }
        if !packing.is_exact {
            tests.extend(self.equal_columns());
        }
        let getter = entries.getter();
        (
            quote!(let key = table::Key::new() #(#parts)*; #guard let at = #at; let entry = #getter(at);),
            tests,
        )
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

    fn numbers(&self) -> Option<Numbers<'a>> {
        match &self.layout.index {
            Index::Dense { slots: Some(slots), .. }
            | Index::Hashed { hash: Hash::Quick { slots: Some(slots), .. }, .. } => {
                Some(Numbers::narrowest("SLOTS", slots))
            }
            Index::Hashed { hash: Hash::Steered { buckets, is_filtered, .. }, .. } => {
                Some(Numbers {
                    name: "PILOTS",
                    values: buckets,
                    width: if *is_filtered { 4 } else { 2 },
                })
            }
            _ => None,
        }
    }

    fn write_index(&self, source: &mut Source) {
        match &self.layout.index {
            Index::Hashed {
                hash: Hash::Quick { multiplier: seed, .. } | Hash::Steered { seed, .. },
                ..
            } => {
                source.line(&format!("const SEED: u64 = {seed:#018x};"));
            }
            Index::Phf(phf) => {
                let key: Vec<String> =
                    phf.types.iter().map(|ty| self.types.bare(ty, "'_")).collect();
                let key = literal::tuple(&key);
                source.gap();
                source.line(&format!("static MAP: table::phf::Map<{key}, u32> = {};", phf.source));
            }
            _ => {}
        }
        let guide = self.layout.runs.as_ref().and_then(|runs| runs.guide.as_ref());
        let guide = guide.map(|guide| Numbers::narrowest("GUIDE", &guide.starts));
        self.numbers().into_iter().chain(guide).for_each(|numbers| numbers.write(source));
    }
}

/// The least or the greatest value of a key.
fn bound(ty: &Ty, value: i128) -> TokenStream {
    if *ty == Ty::Bool { tokens(&(value != 0).to_string()) } else { number(value) }
}
