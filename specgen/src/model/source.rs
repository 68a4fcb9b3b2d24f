//! The Rust that holds a model and calls it. It expects the runtime's `model` module to be in scope.

use proc_macro2::{Ident, Literal, TokenStream};
use quote::{format_ident, quote};

use super::{Kind, Model, Real};

/// The `static` that holds the model.
pub fn item(model: &Model, name: &Ident) -> TokenStream {
    let laid = model.laid();
    let (view, real) = match &model.kind {
        Kind::Forest(forest) => (quote!(Forest), forest.real),
        Kind::Dense(dense) => (quote!(Dense), dense.real),
    };
    let real = format_ident!("{}", if real == Real::F32 { "f32" } else { "f64" });
    let (size, bytes) = (Literal::usize_unsuffixed(laid.size), Literal::byte_string(&laid.bytes));
    let length = Literal::usize_unsuffixed(laid.bytes.len());
    let doc = format!(" {model}.");
    quote! {
        #[doc = #doc]
        static #name: model::#view<#real, #size> = {
            static DATA: model::Aligned<[u8; #length]> = model::Aligned(*#bytes);
            model::#view::new(&DATA.0)
        };
    }
}

/// The model's arguments as a slice.
pub fn numbers(model: &Model, args: &[TokenStream]) -> TokenStream {
    if model.takes_list() { quote!(#(#args)*.parts().0) } else { quote!(&[#(#args),*]) }
}

/// An expression of type `Result<List, Full>`.
pub fn call(model: &Model, name: &Ident, args: &[TokenStream]) -> TokenStream {
    let numbers = numbers(model, args);
    quote!(#name.score(arena, #numbers))
}
