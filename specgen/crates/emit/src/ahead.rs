//! The code with which a batch starts look-ups some requests early.

use proc_macro2::TokenStream;
use quote::quote;
use specgen_ir::options::Shape;

use super::body::Body;
use super::context::Context;
use super::writer::tokens;

/// Wraps a batch's call of the query, and gives the statement that must come before the batch.
pub(super) fn around(cx: &Context<'_>, query: &TokenStream) -> (TokenStream, TokenStream) {
    if cx.prefetches.is_none() {
        return (TokenStream::new(), query.clone());
    }
    let fetch = quote!(
        #[inline(always)]
        |row, fetch| _ = prefetch(row, arena, fetch)
    );
    (
        quote!(let mut ahead = table::Ahead::new(rows, #fetch);),
        quote!(ahead.step(#[inline(always)] || #query)),
    )
}

pub(super) fn function(cx: &Context<'_>) -> Option<TokenStream> {
    let body = Body::write_whole(cx, cx.prefetches.as_ref()?, Shape::Many);
    let row_in = tokens(&cx.row_in.with("'a"));
    Some(quote! {
        #[inline(always)]
        fn prefetch<'a>(row: &#row_in, arena: &'a Arena, fetch: table::Fetch) -> Result<(), Trap> { #body }
    })
}
