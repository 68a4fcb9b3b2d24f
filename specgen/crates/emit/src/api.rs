//! The functions and constants that an application calls.

use proc_macro2::TokenStream;
use quote::quote;
use specgen_ir::error::Result;
use specgen_ir::options::Shape;

use super::body::Body;
use super::context::{Context, Passing};
use super::docs::{self, doc};
use super::writer::{Writer, tokens};
use super::{ahead, batches, cuts, literal};

pub(super) fn constants(cx: &Context<'_>, source: &mut Writer) -> Result<()> {
    let columns = cx.program.outputs.iter().map(|column| tokens(&literal::text(&column.name)));
    let fingerprint = cx.about.map_or("", |about| about.fingerprint);
    let fingerprint = cx.contract.is_none().then(|| {
        quote! {
            /// A SHA-256 of the query, its input columns, and the data and models that it was built from.
            pub const FINGERPRINT: &str = #fingerprint;
        }
    });
    source.item(quote! {
        /// The SQL names of the output's columns.
        pub const COLUMNS: &[&str] = &[#(#columns),*];
        #fingerprint
    })
}

/// What one request is answered with: in words, and as a type.
pub(super) fn answer(cx: &Context<'_>) -> (&'static str, TokenStream) {
    let row_out = tokens(&cx.row_out.with("'a"));
    match cx.shape {
        Shape::Map => ("its row", row_out),
        Shape::Filter => ("its row, or `None` if the query drops it", quote!(Option<#row_out>)),
        _ => ("its rows", quote!(&'a [#row_out])),
    }
}

/// The last parameter of the query's own function, and its result.
pub(super) fn query_ends(cx: &Context<'_>) -> (TokenStream, TokenStream) {
    let row_out = tokens(&cx.row_out.with("'a"));
    match cx.shape {
        Shape::Many => (quote!(out: &mut Buffer<'a, #row_out>), quote!(())),
        _ => (TokenStream::new(), answer(cx).1),
    }
}

/// The answer to `row`, from a call of the query.
pub(super) fn one(cx: &Context<'_>, query: &TokenStream) -> TokenStream {
    match cx.shape {
        Shape::Many => quote!(call::many(arena, |out| #query)),
        _ => query.clone(),
    }
}

/// The same for all of `rows`.
pub(super) fn batch(cx: &Context<'_>, query: &TokenStream) -> TokenStream {
    match cx.shape {
        Shape::Map => quote!(call::batch(rows, arena, #[inline(always)] |row| #query.map(Some))),
        Shape::Filter => quote!(call::batch(rows, arena, #[inline(always)] |row| #query)),
        _ => quote!(call::batch_many(rows, arena, |row, out| #query)),
    }
}

pub(super) fn functions(cx: &Context<'_>, source: &mut Writer) -> Result<()> {
    let (row_in, row_out) = (tokens(&cx.row_in.with("'a")), tokens(&cx.row_out.with("'a")));
    let Passing { public, open, param, arg } = &cx.data;
    let (gives, answer) = answer(cx);
    let (one, batch) = (|query: &_| one(cx, query), |query: &_| batch(cx, query));
    let each = |query: &TokenStream| {
        let one = one(query);
        quote!(call::each(rows, arena, |row| #one))
    };
    let out = if cx.shape == Shape::Many { quote!(out) } else { TokenStream::new() };
    let (batch_ahead, each_ahead) =
        (batches::in_batches(cx, &out, batch), batches::in_batches(cx, &out, each));
    let query = &quote!(query(#arg row, arena, #out));
    let (start, stepped) = ahead::around(cx, query);
    let (one, batch, each) = (one(query), batch(&stepped), each(&stepped));
    let errors = docs::ERRORS;
    let query = cx.about.map(|about| docs::query(about, cx.program)).unwrap_or_default();
    let one_docs = doc(&format!("Answers one request with {gives}.\n\n{errors}\n{query}"));
    source.item(quote! {
        #one_docs
        #[inline]
        pub fn run_one<'a>(#public row: &#row_in, arena: &'a mut Arena) -> Result<#answer, Trap> {
            #open
            let arena = call::begin(arena);
            #one
        }
        /// Gives the rows of all the requests, in order, as SQL would.
        ///
        /// # Errors
        ///
        /// That of the first request for which [`run_one`] fails.
        #[inline]
        pub fn run<'a>(#public rows: &[#row_in], arena: &'a mut Arena) -> Result<&'a [#row_out], Trap> {
            #open
            let arena = call::begin(arena);
            #batch_ahead
            #start
            #batch
        }
        /// Gives what [`run_one`] would for each request, so that a bad one fails alone.
        #[inline]
        pub fn run_each<'a>(#public rows: &[#row_in], arena: &'a mut Arena) -> &'a [Result<#answer, Trap>] {
            #open
            let arena = call::begin(arena);
            #each_ahead
            #start
            #each
        }
    })?;
    let (out, result) = query_ends(cx);
    let inline = if cuts::is_long(cx, &cx.program.body) { quote!(never) } else { quote!(always) };
    let body = Body::write(cx, &cx.program.body, cx.shape);
    let prefetch = ahead::function(cx);
    let passes = batches::passes(cx, &out, &result);
    source.item(quote! {
        #[inline(#inline)]
        fn query<'a>(#param row: &#row_in, arena: &'a Arena, #out) -> Result<#result, Trap> { #body }
        #prefetch
        #passes
    })
}
