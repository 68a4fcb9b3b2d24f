//! Models: their statics, and the calls that score them.

use proc_macro2::TokenStream;
use quote::quote;
use specgen_ir::error::Result;
use specgen_ir::weights::{Kind, Network};
use specgen_ir::{Op, Site};

use super::context::Context;
use super::ops::site;
use super::store::number;
use super::writer::{Writer, tokens};

/// The model as a value: a static, or a field of the pack.
pub(super) fn name(cx: &Context<'_>, model: usize) -> TokenStream {
    let name = &cx.models[model];
    tokens(&cx.contract.map_or_else(|| name.to_ascii_uppercase(), |_| format!("data.{name}")))
}

/// The runtime's type for a model, and that type's parameters.
pub(super) fn view(cx: &Context<'_>, at: usize) -> (TokenStream, TokenStream) {
    let kind = &cx.program.models[at].kind;
    let (view, reals) = match kind {
        Kind::Forest(forest) => (quote!(Forest), vec![forest.real]),
        Kind::Dense(dense) => (quote!(Dense), vec![dense.real, dense.sums]),
        Kind::Network(network) => (quote!(Network), vec![network.real()]),
        Kind::Nearest(_) => (quote!(Nearest), Vec::new()),
        Kind::Symmetric(_) => (quote!(Symmetric), Vec::new()),
    };
    let reals = reals.into_iter().map(|real| tokens(&format!("{real:?}").to_ascii_lowercase()));
    let laid = cx.laid.get(at).filter(|_| !matches!(kind, Kind::Network(_) | Kind::Symmetric(_)));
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
        Kind::Symmetric(trees) => (0, trees.outputs, false),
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

/// The type of a model's batch.
pub(super) fn batch(cx: &Context<'_>, at: usize) -> TokenStream {
    let (model, (_, params)) = (&cx.program.models[at], view(cx, at));
    let batch = match cx.contract {
        _ if matches!(model.kind, Kind::Network(_)) => quote!(NetworkBatch),
        _ if matches!(model.kind, Kind::Symmetric(_)) => quote!(SymmetricBatch),
        Some(_) => quote!(loaded::ForestBatch),
        None => quote!(Batch),
    };
    quote!(model::#batch<'a, #params>)
}

/// The type that holds the batches of all the loops.
pub(super) fn turns(cx: &Context<'_>) -> TokenStream {
    let each = cx.loops.iter().map(|ahead| {
        let batches = ahead.batches.iter().map(|&(at, _)| batch(cx, at));
        quote!(model::Turns<(#(#batches,)*)>)
    });
    quote!((#(#each,)*))
}

/// An instruction that scores the model `at`, or fills or reads one of its batches.
pub(super) fn call(cx: &Context<'_>, at: usize, op: &Op, args: &[TokenStream]) -> TokenStream {
    let (model, name) = (&cx.program.models[at], name(cx, at));
    let numbers =
        if model.takes_list() { quote!(#(#args)*.parts().0) } else { quote!(&[#(#args),*]) };
    let site = site(&Site { column: model.name.as_str().into(), operation: "a model".into() });
    match *op {
        Op::Scores(batch) => {
            let batch = syn::Index::from(batch);
            quote!(batches.#batch.get(slot).at(#site)?)
        }
        Op::Put { batch, .. } => {
            let batch = syn::Index::from(batch);
            quote!(batches.#batch.put(slot, #numbers))
        }
        _ => quote!(#name.score(arena, #numbers).at(#site)?),
    }
}
