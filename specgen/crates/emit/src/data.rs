//! `Data`, the open pack of a query.

use quote::quote;
use specgen_ir::Home;
use specgen_ir::error::Result;
use specgen_pack::file::Contract;

use super::context::Context;
use super::writer::{Writer, tokens};
use super::{literal, model};

pub(super) fn write(cx: &Context<'_>, contract: &Contract, source: &mut Writer) -> Result<()> {
    let tables = cx.program.tables.iter().zip(&cx.tables).filter(|(it, _)| it.home != Home::Code);
    let tables = tables.map(|(_, module)| {
        let name = tokens(module.name());
        (name.clone(), (quote!(#name::View<'a>), quote!(#name::View::read(from)?)))
    });
    let models =
        (0..cx.program.models.len()).map(|at| (tokens(&cx.models[at]), model::loaded(cx, at)));
    let (names, (types, reads)): (Vec<_>, (Vec<_>, Vec<_>)) = tables.chain(models).unzip();
    let unused = names.is_empty().then(|| quote!(::core::marker::PhantomData));
    let (unused_type, unused) = (unused.iter(), unused.iter());
    let terms = contract.terms.iter().map(|(name, term)| {
        let [name, term] = [name, term].map(|text| tokens(&literal::text(text)));
        quote!((#name, #term))
    });
    let program = &contract.program;
    source.item(quote! {
        /// The query's tables, frozen statistics and models, from a file that `specgen pack` wrote.
        ///
        /// It is all in memory, so the file may change or go once it is open.
        #[derive(Debug)]
        pub struct Data(pack::Loaded<Contents<'static>>);
        impl Data {
            /// Reads a pack, and checks all of it.
            ///
            /// # Errors
            ///
            /// The file cannot be read, is damaged, or is for other code.
            pub fn open(path: impl AsRef<::std::path::Path>) -> Result<Self, PackError> {
                pack::Loaded::open(path.as_ref()).map(Self)
            }
            /// The same for a pack's bytes, which are copied.
            ///
            /// # Errors
            ///
            /// They are damaged, or are for other code.
            pub fn from_bytes(bytes: impl AsRef<[u8]>) -> Result<Self, PackError> {
                pack::Loaded::from_bytes(bytes.as_ref()).map(Self)
            }
            /// A SHA-256 of the query, its input columns, and the data and models in the pack.
            pub fn fingerprint(&self) -> &str {
                self.0.fingerprint()
            }
        }
        struct Contents<'a> { #(#names: #types,)* #(nothing: #unused_type<&'a ()>)* }
        impl pack::Contents for Contents<'static> {
            type View<'a> = Contents<'a>;
            const TERMS: &'static pack::Terms<'static> = &[#(#terms),*];
            const PROGRAM: &'static str = #program;
            fn read<'a>(from: &mut pack::Reader<'a>) -> Result<Contents<'a>, PackError> {
                Ok(Contents { #(#names: #reads,)* #(nothing: #unused)* })
            }
            fn shorten<'a, 'long: 'a>(view: &'a Contents<'long>) -> &'a Contents<'a> { view }
        }
    })
}
