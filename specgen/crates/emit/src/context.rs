//! What the parts of the emitter share.

use proc_macro2::TokenStream;
use quote::quote;
use specgen_ir::options::{Options, Shape};
use specgen_ir::{Block, Passes, Program};
use specgen_pack::file::Contract;
use specgen_pack::models::Laid;

use super::docs::About;
use super::lists::Lists;
use super::lookup::Lookup;
use super::rows::Derives;
use super::types::{RowStruct, Types};

pub(super) struct Context<'a> {
    pub program: &'a Program,
    pub shape: Shape,
    pub options: &'a Options,
    pub about: Option<&'a About<'a>>,
    pub types: &'a Types,
    pub derives: Derives,
    pub row_in: RowStruct,
    pub row_out: RowStruct,
    pub tables: Vec<Box<dyn Lookup + 'a>>,
    pub uses_phf: bool,
    pub contract: Option<&'a Contract>,
    pub data: Passing,
    /// The name of each model's items.
    pub models: Vec<String>,
    /// Their bytes, if those are embedded.
    pub laid: Vec<Laid>,
    pub passes: Option<Passes>,
    pub prefetches: Option<Block>,
    pub lists: Lists,
}

/// How the pack passes through generated functions. Each is empty if the data is embedded.
#[derive(Default)]
pub(super) struct Passing {
    /// The first parameter of a public function, and the statement that opens it.
    pub public: TokenStream,
    pub open: TokenStream,
    /// The first parameter of a private one, and its argument.
    pub param: TokenStream,
    pub arg: TokenStream,
}

impl Passing {
    pub fn of_pack() -> Self {
        Self {
            public: quote!(data: &'a Data,),
            open: quote!(let data = data.0.view();),
            param: quote!(data: &'a Contents<'a>,),
            arg: quote!(data,),
        }
    }
}
