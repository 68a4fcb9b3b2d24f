//! Models: their statics, the calls that score them, and the two passes that score a batch.

use proc_macro2::TokenStream;
use quote::quote;
use specgen_ir::Passes;
use specgen_ir::error::Result;
use specgen_ir::options::Shape;
use specgen_ir::weights::{Kind, Network};
use specgen_ir::{Op, Site};

use super::Context;
use super::body::{Body, site};
use super::data::Passing;
use super::store::number;
use super::writer::{Writer, tokens};

/// The model as a value: a static, or a field of the pack.
fn name(cx: &Context<'_>, model: usize) -> TokenStream {
    let name = &cx.models[model];
    tokens(&cx.contract.map_or_else(|| name.to_ascii_uppercase(), |_| format!("data.{name}")))
}

/// The runtime's type for a model, and that type's parameters.
fn view(cx: &Context<'_>, at: usize) -> (TokenStream, TokenStream) {
    let kind = &cx.program.models[at].kind;
    let (view, reals) = match kind {
        Kind::Forest(forest) => (quote!(Forest), vec![forest.real]),
        Kind::Dense(dense) => (quote!(Dense), vec![dense.real, dense.sums]),
        Kind::Network(network) => (quote!(Network), vec![network.real()]),
        Kind::Nearest(_) => (quote!(Nearest), Vec::new()),
    };
    let reals = reals.into_iter().map(|real| tokens(&format!("{real:?}").to_ascii_lowercase()));
    let laid = cx.laid.get(at).filter(|_| !matches!(kind, Kind::Network(_)));
    let params = reals.chain(laid.map(|laid| number(laid.size)));
    (view, quote!(#(#params),*))
}

/// The type of a model that is in a pack, and the expression that reads it `from` there.
pub(super) fn loaded(cx: &Context<'_>, at: usize) -> (TokenStream, TokenStream) {
    let (view, params) = view(cx, at);
    let (inputs, outputs, takes_start) = match &cx.program.models[at].kind {
        Kind::Forest(forest) => (forest.features, forest.start.len(), forest.takes_start),
        Kind::Dense(dense) => (dense.inputs(), dense.start.len(), false),
        Kind::Network(Network(layers)) => {
            (layers[0].product.inputs(), layers[layers.len() - 1].bias.len(), false)
        }
        Kind::Nearest(_) => (0, 0, false),
    };
    let [inputs, outputs] = [inputs, outputs].map(number);
    let shape = quote!(model::loaded::Shape { inputs: #inputs, outputs: #outputs, takes_start: #takes_start });
    let read = quote!(from.model(|bytes, size| model::loaded::#view::open(bytes, size, #shape))?);
    (quote!(model::loaded::#view<'a, #params>), read)
}

pub(super) fn write(cx: &Context<'_>, source: &mut Writer) -> Result<()> {
    cx.program.models.iter().zip(&cx.laid).enumerate().try_for_each(|(at, (model, laid))| {
        let (name, (view, params), doc) = (name(cx, at), view(cx, at), format!(" {laid}."));
        // No model's name ends like this, as generated names hold no two underscores in a row.
        let data = tokens(&format!("{name}__BYTES"));
        let takes_start = matches!(&model.kind, Kind::Forest(forest) if forest.takes_start);
        let start = takes_start.then(|| quote!(.taking_start()));
        source.item(quote! {
            #[doc = #doc]
            static #name: model::#view<#params> = model::#view::new(&#data.0) #start;
        })?;
        source.bytes(&data.to_string(), &laid.bytes);
        Ok(())
    })
}

/// An instruction that scores a model, or fills or reads one of its batches.
pub(super) fn call(cx: &Context<'_>, op: &Op, args: &[TokenStream]) -> TokenStream {
    let (at, batch) = match (op, &cx.passes) {
        (&Op::Model { model, .. }, _) => (model, None),
        (&(Op::Put { batch, .. } | Op::Scores(batch)), Some(passes)) => {
            (passes.batches[batch], Some(batch))
        }
        _ => unreachable!("it has no model"),
    };
    let (model, name) = (&cx.program.models[at], name(cx, at));
    let numbers =
        if model.takes_list() { quote!(#(#args)*.parts().0) } else { quote!(&[#(#args),*]) };
    let site = site(&Site { column: model.name.as_str().into(), operation: "a model".into() });
    match batch.map(syn::Index::from) {
        None => quote!(#name.score(arena, #numbers).at(#site)?),
        Some(batch) if matches!(op, Op::Scores(_)) => quote!(batches.#batch.get(slot).at(#site)?),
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
    let types = batches.iter().map(|&at| {
        let (model, (_, params)) = (&cx.program.models[at], view(cx, at));
        let is_network = matches!(model.kind, Kind::Network(_));
        let batch = match cx.contract {
            _ if is_network => quote!(NetworkBatch),
            Some(_) => quote!(loaded::ForestBatch),
            None => quote!(Batch),
        };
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
