//! The state and the functions of a query over a stream.

use proc_macro2::TokenStream;
use quote::quote;
use specgen_ir::Stream;
use specgen_ir::error::Result;
use specgen_ir::options::Shape;

use super::body::Body;
use super::context::{Context, Passing};
use super::docs::{self, doc};
use super::writer::{Writer, tokens};
use super::{api, cuts, literal};

pub(super) fn state(stream: &Stream, source: &mut Writer) -> Result<()> {
    source.gap();
    source.line("/// What a state keeps. A saved one holds this too.");
    source.nested("const KEPT: &str = concat!(", ");", |source| {
        for line in stream.description.split_inclusive('\n') {
            source.line(&format!("{},", literal::text(line)));
        }
    });
    let count = stream.description.lines().filter(|line| *line == "series").count();
    source.line(&format!("static SERIES: &[stream::Layout; {count}] = &stream::layouts(KEPT);"));
    source.item(quote! {
        /// The earlier events that the query's windows can still reach.
        #[derive(Debug)]
        pub struct State(stream::State);
        impl State {
            /// The limit of [`State::new`]: 1 GiB.
            pub const DEFAULT_LIMIT: usize = stream::State::DEFAULT_LIMIT;
            /// One with no events.
            pub fn new() -> Self { Self::with_limit(Self::DEFAULT_LIMIT) }
            /// The same with another limit. An event that it cannot hold within so many bytes is a trap.
            pub fn with_limit(bytes: usize) -> Self { Self(stream::State::new(KEPT, bytes)) }
            /// Reads what [`State::save`] wrote, and no further. It has the limit that was saved.
            ///
            /// # Errors
            ///
            /// The reader's own, or `InvalidData` if the state is damaged or is for other windows.
            pub fn load(from: impl ::std::io::Read) -> ::std::io::Result<Self> {
                stream::State::load(KEPT, from).map(Self)
            }
            /// Writes it, with a version and checksums.
            ///
            /// # Errors
            ///
            /// The writer's own.
            pub fn save(&self, to: impl ::std::io::Write) -> ::std::io::Result<()> { self.0.save(to) }
            /// How many events it has recorded, which is all that were answered and did not trap.
            pub fn events(&self) -> u64 { self.0.events() }
            /// The bytes that count towards its limit.
            pub fn bytes(&self) -> usize { self.0.bytes() }
            /// The most bytes that it may hold.
            pub fn limit(&self) -> usize { self.0.limit() }
            /// Changes the limit, and drops nothing.
            pub fn set_limit(&mut self, bytes: usize) { self.0.set_limit(bytes) }
        }
        impl Default for State {
            fn default() -> Self { Self::new() }
        }
    })
}

pub(super) fn functions(cx: &Context<'_>, source: &mut Writer) -> Result<()> {
    let (row_in, row_out) = (tokens(&cx.row_in.with("'a")), tokens(&cx.row_out.with("'a")));
    let Passing { public, open, param, arg } = &cx.data;
    let ((gives, answer), (out, result)) = (api::answer(cx), api::query_ends(cx));
    let is_many = cx.shape == Shape::Many;
    let query =
        if is_many { quote!(query(#arg row, arena, out)) } else { quote!(query(#arg row, arena)) };
    let (one, recorded) = (api::one(cx, &query), quote!(state.0.run(|live| #query)));
    let batch = api::batch(cx, &recorded);
    let start: TokenStream = quote! {
        #open
        let arena = call::begin(arena);
    };
    let about = cx.about.map(|about| docs::query(about, cx.program)).unwrap_or_default();
    let one_docs = doc(&format!(
        "Answers one event with {gives}, and then records it.\n\n{}\n\
         So is an event beyond `lateness`, or one that the state cannot hold. An event that fails \
         is not recorded.\n{about}",
        docs::ERRORS
    ));
    source.item(quote! {
        #one_docs
        #[inline]
        pub fn run_one<'a>(#public state: &mut State, row: &#row_in, arena: &'a mut Arena) -> Result<#answer, Trap> {
            #start
            state.0.run(|live| #one)
        }
        /// Gives what [`run_one`] would, and records nothing. Calls on one state take turns.
        ///
        /// # Errors
        ///
        /// Those of [`run_one`], but for a full state.
        #[inline]
        pub fn peek_one<'a>(#public state: &State, row: &#row_in, arena: &'a mut Arena) -> Result<#answer, Trap> {
            #start
            state.0.peek(|live| #one)
        }
        /// Answers and records each event in turn, and gives all their rows.
        ///
        /// # Errors
        ///
        /// That of the first event for which [`run_one`] fails. Those before it stay recorded.
        #[inline]
        pub fn run<'a>(#public state: &mut State, rows: &[#row_in], arena: &'a mut Arena) -> Result<&'a [#row_out], Trap> {
            #start
            #batch
        }
        /// Does what [`run_one`] would for each event, so that a bad one fails alone.
        #[inline]
        pub fn run_each<'a>(#public state: &mut State, rows: &[#row_in], arena: &'a mut Arena) -> &'a [Result<#answer, Trap>] {
            #start
            call::each(rows, arena, |row| state.0.run(|live| #one))
        }
    })?;
    let inline = cuts::is_long(cx, &cx.program.body).then(|| quote!(#[inline(never)]));
    let body = Body::write(cx, &cx.program.body, cx.shape);
    source.item(quote! {
        #inline
        fn query<'a>(#param row: &#row_in, arena: &'a Arena, #out) -> Result<#result, Trap> { #body }
    })
}
