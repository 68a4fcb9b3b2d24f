//! Models: their statics, the calls that score them, and the two passes that score a batch.

use proc_macro2::{Ident, Literal, TokenStream};
use quote::{format_ident, quote};
use specgen_ir::Passes;
use specgen_ir::Site;
use specgen_ir::error::Result;
use specgen_ir::options::Shape;
use specgen_ir::weights::{Kind, Real};

use super::Context;
use super::body::{Body, site};
use super::writer::{Writer, tokens};

fn name(cx: &Context<'_>, model: usize) -> Ident {
    format_ident!("{}", cx.models[model].to_ascii_uppercase())
}

/// The runtime's type for a model, and that type's parameters.
fn view(cx: &Context<'_>, at: usize) -> (TokenStream, TokenStream) {
    let model = &cx.program.models[at];
    let real = |real: Real| tokens(&format!("{real:?}").to_ascii_lowercase());
    let (view, reals) = match &model.kind {
        Kind::Forest(forest) => (quote!(Forest), vec![forest.real]),
        Kind::Dense(dense) => (quote!(Dense), vec![dense.real, dense.sums]),
        Kind::Network(network) => return (quote!(Network), real(network.real())),
        Kind::Nearest(_) => (quote!(Nearest), Vec::new()),
    };
    let reals = reals.into_iter().map(real);
    let size = Literal::usize_unsuffixed(cx.laid[at].size);
    (view, quote!(#(#reals,)* #size))
}

pub(super) fn write(cx: &Context<'_>, source: &mut Writer) -> Result<()> {
    cx.program.models.iter().enumerate().try_for_each(|(at, model)| {
        let (name, (view, params), doc) =
            (name(cx, at), view(cx, at), format!(" {}.", cx.laid[at]));
        // No model's name ends like this, as generated names hold no two underscores in a row.
        let data = format_ident!("{name}__BYTES");
        let takes_start = matches!(&model.kind, Kind::Forest(forest) if forest.takes_start);
        let start = takes_start.then(|| quote!(.taking_start()));
        source.item(quote! {
            #[doc = #doc]
            static #name: model::#view<#params> = model::#view::new(&#data.0) #start;
        })?;
        source.bytes(&data.to_string(), &cx.laid[at].bytes);
        Ok(())
    })
}

/// An [`Op::Model`](specgen_ir::Op::Model), which in a pass may stand for a batch.
pub(super) fn call(
    cx: &Context<'_>,
    at: usize,
    args: &[TokenStream],
    is_read: bool,
) -> TokenStream {
    let batch = at.checked_sub(cx.program.models.len());
    let at = batch.zip(cx.passes.as_ref()).map_or(at, |(batch, passes)| passes.batches[batch]);
    let (model, name) = (&cx.program.models[at], name(cx, at));
    let numbers =
        if model.takes_list() { quote!(#(#args)*.parts().0) } else { quote!(&[#(#args),*]) };
    let site = site(&Site { column: model.name.as_str().into(), operation: "a model".into() });
    match batch.map(syn::Index::from) {
        None => quote!(#name.score(arena, #numbers).at(#site)?),
        Some(batch) if is_read => quote!(batches.#batch.get(slot).at(#site)?),
        Some(batch) => quote!(batches.#batch.put(slot, #numbers)),
    }
}

/// The statement with which a function over `rows` answers them through batches, if it can.
/// `answer` writes its result around a call of the query, whose last argument is `out`.
pub(super) fn in_batches(
    cx: &Context<'_>,
    out: &TokenStream,
    answer: impl Fn(&TokenStream) -> TokenStream,
) -> Option<TokenStream> {
    cx.passes.as_ref()?;
    let slot = quote!(parts.next(|part| score(part, arena, &mut batches)));
    let answer = answer(&quote!(finish(row, arena, #slot, &batches, #out)));
    Some(quote! {
        if let Some(mut batches) = batches(arena, rows.len()) {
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
    let row_in = tokens(&cx.row_in.with("'a"));
    let types = batches.iter().map(|&at| {
        let (model, (_, params)) = (&cx.program.models[at], view(cx, at));
        let is_network = matches!(model.kind, Kind::Network(_));
        let batch = if is_network { quote!(NetworkBatch) } else { quote!(Batch) };
        quote!(model::#batch<'a, #params>)
    });
    let ty = quote!((#(#types,)*));
    let names = batches.iter().map(|&at| name(cx, at));
    let indexes = (0..batches.len()).map(syn::Index::from);
    let (features, rest) =
        (Body::write(cx, features, Shape::Many), Body::write(cx, rest, cx.shape));
    Some(quote! {
        /// Room to score the models for many requests at once, if there are enough to repay it.
        #[inline]
        fn batches<'a>(arena: &'a Arena, rows: usize) -> Option<#ty> {
            Some((#(#names.batch(arena, rows)?,)*))
        }
        /// A request that fails here fails again in `finish`, in its turn.
        #[inline(never)]
        fn score<'a>(rows: &[#row_in], arena: &'a Arena, batches: &mut #ty) {
            for (slot, row) in rows.iter().enumerate() {
                let _ = features(row, arena, batches, slot);
            }
            #(batches.#indexes.score(rows.len());)*
        }
        #[inline(always)]
        fn features<'a>(row: &#row_in, arena: &'a Arena, batches: &mut #ty, slot: usize) -> Result<(), Trap> { #features }
        #[inline(always)]
        fn finish<'a>(row: &#row_in, arena: &'a Arena, slot: usize, batches: &#ty, #out) -> Result<#result, Trap> { #rest }
    })
}
