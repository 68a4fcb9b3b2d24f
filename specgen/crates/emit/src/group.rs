//! The functions of a query whose requests are several rows.

use proc_macro2::TokenStream;
use quote::quote;
use specgen_ir::error::Result;
use specgen_ir::options::Shape;

use super::body::Body;
use super::context::{Context, Passing};
use super::docs::{self, doc};
use super::types::RowStruct;
use super::writer::{Writer, tokens};
use super::{cuts, model};

/// What lets the runtime tell which rows are one request.
pub(super) fn write_keys(cx: &Context<'_>, source: &mut Writer) -> Result<()> {
    if !cx.has_group() {
        return Ok(());
    }
    let group = &cx.program.group;
    source.item(key(&cx.row_in, group.iter().map(|&at| &cx.row_in.fields[at])))?;
    for (fields, declared) in &cx.types.structs {
        let is_it = |ty: &_| matches!(ty, specgen_ir::types::Type::Struct(own) if own == fields);
        if group.iter().any(|&at| cx.program.inputs[at].ty.stored().find(&is_it).is_some()) {
            source.item(key(declared, &declared.fields))?;
        }
    }
    Ok(())
}

fn key<'f>(declared: &RowStruct, fields: impl IntoIterator<Item = &'f String>) -> TokenStream {
    let name = tokens(&declared.with("'_"));
    let fields: Vec<_> = fields.into_iter().map(|field| tokens(field)).collect();
    quote! {
        impl group::Key for #name {
            #[inline]
            fn is_same(&self, other: &Self) -> bool {
                #(group::Key::is_same(&self.#fields, &other.#fields))&&*
            }
            #[inline]
            fn feed(&self, to: &mut group::Hasher) {
                #(group::Key::feed(&self.#fields, to);)*
            }
        }
    }
}

pub(super) fn functions(cx: &Context<'_>, source: &mut Writer) -> Result<()> {
    let (row_in, row_out) = (tokens(&cx.row_in.with("'a")), tokens(&cx.row_out.with("'a")));
    let Passing { public, open, param, arg } = &cx.data;
    let (mut make, mut batches, mut batches_param) = Default::default();
    if !cx.loops.is_empty() {
        let (ty, each) =
            (model::turns(cx), cx.loops.iter().map(|_| quote!(model::Turns::default())));
        make = Some(quote!(let batches = &mut (#(#each,)*);));
        (batches, batches_param) = (Some(quote!(batches,)), Some(quote!(batches: &mut #ty,)));
    }
    let through = |function: TokenStream| {
        quote! {
            #open
            let arena = call::begin(arena);
            #make
            group::#function(rows, arena, |rows, out| query(#arg rows, arena, #batches out))
        }
    };
    let [one, batch, each] = [quote!(one), quote!(batch), quote!(each)].map(through);
    let query = cx.about.map(|about| docs::query(about, cx.program)).unwrap_or_default();
    let one_docs = doc(&format!(
        "Answers one request, which is these rows. No rows give none.\n\n{}\n\
         Rows that are not all of one request are an error too.\n{query}",
        docs::ERRORS
    ));
    source.item(quote! {
        #one_docs
        #[inline]
        pub fn run_one<'a>(#public rows: &[#row_in], arena: &'a mut Arena) -> Result<&'a [#row_out], Trap> { #one }
        /// Finds the requests, whether or not their rows stand together, and gives their answers
        /// in the order of their first rows.
        ///
        /// # Errors
        ///
        /// That of the first request for which [`run_one`] fails, with its first row's position.
        #[inline]
        pub fn run<'a>(#public rows: &[#row_in], arena: &'a mut Arena) -> Result<&'a [#row_out], Trap> { #batch }
        /// Gives what [`run_one`] would for each request, in that order, so that a bad one fails alone.
        #[inline]
        pub fn run_each<'a>(#public rows: &[#row_in], arena: &'a mut Arena) -> &'a [Result<&'a [#row_out], Trap>] { #each }
    })?;
    let inline = cuts::is_long(cx, &cx.program.body).then(|| quote!(#[inline(never)]));
    let body = Body::write(cx, &cx.program.body, Shape::Many);
    source.item(quote! {
        /// There is at least one row.
        #inline
        fn query<'a>(#param rows: &[#row_in], arena: &'a Arena, #batches_param out: &mut Buffer<'a, #row_out>) -> Result<(), Trap> { #body }
    })
}
