//! The steps from a key to its entry, and the data of each kind of index.

use proc_macro2::TokenStream;
use quote::quote;
use specgen_ir::{Cmp, Ty};
use specgen_pack::layout::{Hash, Index, Packing, Part, Role};

use super::{Module, Search};
use crate::literal;
use crate::ops::{self, Expr};
use crate::store::{Numbers, label, number};
use crate::writer::{Writer, tokens};

impl<'a> Module<'a> {
    /// `nothing` is what the function gives when the search ends early.
    pub(super) fn locate(&self, nothing: &TokenStream) -> Search {
        let (miss, store) = (self.miss(), self.entries().store);
        let mut tests = vec![quote!((at < #miss))];
        let names: Vec<&TokenStream> = self.keys().iter().map(|(name, _)| name).collect();
        let at = match &self.layout.index {
            Index::Dense { bounds, slots } => return self.dense(bounds, slots.is_some()),
            Index::Hashed { packing, hash } => return self.hashed(packing, hash, nothing),
            Index::Constant => {
                tests = vec![tokens(&(store.miss() > 0).to_string())];
                quote!(0)
            }
            Index::Match => {
                let key = ops::tuple(&names);
                let patterns =
                    store.picks.iter().map(|&pick| tokens(&label(self.types, &store.labels, pick)));
                let positions = (0..store.miss()).map(number);
                quote!(match #key { #(#patterns => #positions,)* _ => #miss })
            }
            Index::Sorted => {
                let compare = |cmp, at: usize| self.compare(cmp, Role::Key(at), at).operand();
                let before =
                    (0..names.len() - 1).rfold(compare(Cmp::Gt, names.len() - 1), |rest, at| {
                        let (is_before, is_equal) = (compare(Cmp::Gt, at), compare(Cmp::Eq, at));
                        quote!((#is_before | (#is_equal & #rest)))
                    });
                let (getter, before) = (self.entries().getter(), ops::without_parentheses(before));
                tests.extend(self.equal_columns());
                quote!(table::search(0, #miss, #miss, |at| { let entry = #getter(at); #before }))
            }
            Index::Phf(_) => {
                let parts = self.keys().iter().map(|(name, ty)| match ty {
                    Ty::F32 | Ty::F64 => quote!(table::float_bits(#name)),
                    _ => name.clone(),
                });
                let key = ops::tuple(&parts.collect::<Vec<_>>());
                let borrow =
                    (!matches!(self.keys(), [(_, Ty::Str | Ty::Bytes)])).then(|| quote!(&));
                quote!(MAP.get(#borrow #key).map_or(#miss, |&at| at as usize))
            }
        };
        Search { position: quote!(let at = #at;), tests, ..Search::default() }
    }

    /// `param cmp entry.field`.
    pub(super) fn compare(&self, cmp: Cmp, role: Role, param: usize) -> Expr {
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
        self.keys().iter().enumerate().map(|(at, (name, ty))| match ty {
            Ty::Str => {
                let held = self.entries().read(&quote!(entry), Role::Key(at));
                quote!(table::same_text(#name, #held))
            }
            _ => self.compare(Cmp::Eq, Role::Key(at), at).operand(),
        })
    }

    fn dense(&self, bounds: &[(i128, i128)], has_slots: bool) -> Search {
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
        let slot = has_slots.then(|| at.clone());
        if has_slots {
            let (slots, miss) = (self.numbers().map(|numbers| numbers.slice()), self.miss());
            at = quote!(table::slot(#slots, #at));
            tests.push(quote!((at < #miss)));
        }
        Search { key: steps, slot, position: quote!(let at = #at;), tests }
    }

    fn hashed(&self, packing: &Packing, hash: &Hash, nothing: &TokenStream) -> Search {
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
        // Reading text has branched on its length already.
        let has_bounds = packing.parts.iter().any(|part| matches!(part, Part::Text { .. }));
        let guard = has_bounds.then(|| quote!(if !key.fits() { return #nothing; }));
        let hashing = match *hash {
            Hash::Quick { words, .. } | Hash::Perfect { words, .. } => {
                let words = number(words);
                quote!(key.quick_hash(#words, SEED))
            }
            Hash::Filtered { .. } => quote!(key.hash(SEED)),
        };
        let position = match hash {
            Hash::Quick { slots: None, .. } => quote!(let at = table::reduce(#hashing, #miss);),
            Hash::Quick { .. } => quote!(let at = table::hashed(#numbers, #hashing);),
            Hash::Perfect { .. } => quote!(let at = table::perfect(#numbers, #hashing);),
            Hash::Filtered { .. } => quote! {
                let Some(at) = table::filtered(#numbers, #hashing, #miss) else { return #nothing; };
            },
        };
        let slot = self.numbers().map(|numbers| number(numbers.values.len()));
        let slot = slot.map(|len| quote!(table::reduce(#hashing, #len)));
        let mut tests = Vec::new();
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
        Search {
            key: quote!(let key = table::Key::new() #(#parts)*; #guard),
            slot,
            position,
            tests,
        }
    }

    pub(super) fn numbers(&self) -> Option<Numbers<'a>> {
        match &self.layout.index {
            Index::Dense { slots: Some(slots), .. }
            | Index::Hashed { hash: Hash::Quick { slots: Some(slots), .. }, .. } => {
                Some(Numbers::narrowest("SLOTS", slots))
            }
            Index::Hashed { hash: Hash::Perfect { pilots, .. }, .. } => {
                Some(Numbers { name: "PILOTS", values: pilots, width: 2 })
            }
            Index::Hashed { hash: Hash::Filtered { buckets, .. }, .. } => {
                Some(Numbers { name: "BUCKETS", values: buckets, width: 4 })
            }
            _ => None,
        }
    }

    pub(super) fn write_index(&self, source: &mut Writer) {
        match &self.layout.index {
            Index::Hashed {
                hash:
                    Hash::Quick { multiplier: seed, .. }
                    | Hash::Perfect { multiplier: seed, .. }
                    | Hash::Filtered { seed, .. },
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
