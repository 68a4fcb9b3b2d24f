//! The two passes between which a batch's models are scored.

use proc_macro2::TokenStream;
use quote::quote;
use specgen_ir::Passes;
use specgen_ir::options::Shape;

use super::body::Body;
use super::context::{Context, Passing};
use super::model::{batch, name};
use super::writer::tokens;

/// The statement with which a function over `rows` answers them through batches, if it can.
/// `answer` writes its result around a call of the query, whose last argument is `out`.
pub(super) fn in_batches(
    cx: &Context<'_>,
    out: &TokenStream,
    answer: impl Fn(&TokenStream) -> TokenStream,
) -> Option<TokenStream> {
    cx.passes.as_ref()?;
    let arg = &cx.data.arg;
    let slot = quote!(parts.next(|part| score(#arg part, arena, &mut batches)));
    let answer = answer(&quote!(finish(#arg row, arena, #slot, &batches, #out)));
    Some(quote! {
        if let Some(mut batches) = batches(#arg arena, rows.len()) {
            let mut parts = model::Parts::new(rows);
            return #answer;
        }
    })
}

/// The functions behind [`in_batches`]. `finish` has the query's last parameter and its result.
pub(super) fn passes(
    cx: &Context<'_>,
    out: &TokenStream,
    result: &TokenStream,
) -> Option<TokenStream> {
    let Passes { batches, features, rest } = cx.passes.as_ref()?;
    let Passing { param, arg, .. } = &cx.data;
    let row_in = tokens(&cx.row_in.with("'a"));
    let types = batches.iter().map(|&at| batch(cx, at));
    let ty = quote!((#(#types,)*));
    let names = batches.iter().map(|&at| name(cx, at));
    let indexes = (0..batches.len()).map(syn::Index::from);
    let (features, rest) =
        (Body::write(cx, features, Shape::Many), Body::write(cx, rest, cx.shape));
    Some(quote! {
        /// Room to score the models for many requests at once, if there are enough to repay it.
        #[inline]
        fn batches<'a>(#param arena: &'a Arena, rows: usize) -> Option<#ty> {
            Some((#(#names.batch(arena, rows)?,)*))
        }
        /// A request that fails here fails again in `finish`, in its turn.
        #[inline(never)]
        fn score<'a>(#param rows: &[#row_in], arena: &'a Arena, batches: &mut #ty) {
            for (slot, row) in rows.iter().enumerate() {
                let _ = features(#arg row, arena, batches, slot);
            }
            #(batches.#indexes.score(rows.len());)*
        }
        #[inline(always)]
        fn features<'a>(#param row: &#row_in, arena: &'a Arena, batches: &mut #ty, slot: usize) -> Result<(), Trap> { #features }
        #[inline(always)]
        fn finish<'a>(#param row: &#row_in, arena: &'a Arena, slot: usize, batches: &#ty, #out) -> Result<#result, Trap> { #rest }
    })
}
