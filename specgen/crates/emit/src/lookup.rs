//! How a query's function uses a table, wherever that is kept.

use proc_macro2::TokenStream;
use specgen_ir::error::Result;

use super::writer::Writer;

/// Each `args` is the probe's `enabled`, if the table is gated, and then its keys.
pub trait Lookup {
    /// The name of its module.
    fn name(&self) -> &str;

    /// Whether some probe of it can be disabled.
    fn is_gated(&self) -> bool;

    /// The type of a row, whose lifetime is `'a`.
    fn handle(&self) -> TokenStream;

    fn find(&self, args: TokenStream) -> TokenStream;

    /// The rows that match.
    fn rows(&self, args: TokenStream) -> TokenStream;

    fn rows_or_miss(&self, args: TokenStream) -> TokenStream;

    fn miss_row(&self) -> TokenStream;

    /// A column of a row, as an `Opt` if it is nullable.
    fn load(&self, row: TokenStream, column: usize) -> TokenStream;

    /// Writes its module.
    fn write(&self, source: &mut Writer) -> Result<()>;
}
