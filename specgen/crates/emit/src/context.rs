//! What the parts of the emitter share.

use proc_macro2::TokenStream;
use quote::quote;
use specgen_ir::options::{Options, Shape};
use specgen_ir::{Block, LookAhead, Passes, Program};
use specgen_pack::file::Contract;
use specgen_pack::models::Laid;

use super::docs::About;
use super::lists::Lists;
use super::lookup::Lookup;
use super::rows::Derives;
use super::types::{RowStruct, Types};
use super::writer::tokens;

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
    /// The loops whose models are scored as batches.
    pub loops: Vec<LookAhead>,
    pub prefetches: Option<Block>,
    pub lists: Lists,
}

impl Context<'_> {
    pub fn has_group(&self) -> bool {
        !self.program.group.is_empty()
    }

    /// The shape, if a request gives one row at most, and `run` is only a loop around
    /// `run_one`. Such a query is worth inlining into a host's loop over columns.
    pub fn direct(&self) -> Option<Shape> {
        /// With more columns, that loop takes long to compile, and much of the stack.
        const MOST_COLUMNS: usize = 160;
        let is_direct = self.shape != Shape::Many
            && !self.has_group()
            && self.program.stream.is_none()
            && self.passes.is_none()
            && self.prefetches.is_none()
            && self.program.inputs.len() + self.program.outputs.len() <= MOST_COLUMNS;
        is_direct.then_some(self.shape)
    }

    /// The request as a private function's parameter, and its argument.
    pub fn request(&self) -> (TokenStream, TokenStream) {
        let row_in = tokens(&self.row_in.with("'a"));
        if self.has_group() {
            (quote!(rows: &[#row_in]), quote!(rows))
        } else {
            (quote!(row: &#row_in), quote!(row))
        }
    }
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

    /// The same with a stream's state, which private functions take next.
    pub fn and_state(self) -> Self {
        let Self { param, arg, .. } = &self;
        Self { param: quote!(#param live: &mut stream::Live,), arg: quote!(#arg live,), ..self }
    }
}
