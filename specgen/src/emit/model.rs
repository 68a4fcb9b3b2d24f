//! Models: their statics, and the calls that score them.

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};

use super::Context;
use super::body::site;
use super::source::Source;
use crate::error::Result;
use crate::ir::Site;
use crate::model;

fn name(cx: &Context<'_>, model: usize) -> Ident {
    format_ident!("{}", cx.models[model].to_ascii_uppercase())
}

pub(super) fn write(cx: &Context<'_>, source: &mut Source) -> Result<()> {
    let mut models = cx.program.models.iter().enumerate();
    models.try_for_each(|(at, model)| source.item(model::source::item(model, &name(cx, at))))
}

pub(super) fn call(cx: &Context<'_>, at: usize, args: &[TokenStream]) -> TokenStream {
    let call = model::source::call(&cx.program.models[at], &name(cx, at), args);
    let site = site(&Site { column: "".into(), operation: "predict".into() });
    quote!(#call.at(#site)?)
}
