//! The [`specialize!`] macro.

mod call;
mod watch;

use std::sync::{Mutex, PoisonError};

use proc_macro::TokenStream;
use quote::quote;
use specgen::Generated;

use self::call::Call;

/// Compiles a DuckDB query over the request table `__THIS__` to Rust, where the macro stands.
///
/// ```
/// use specgen_runtime::Arena;
///
/// specgen_macros::specialize!(
///     "SELECT price * quantity AS total FROM __THIS__",
///     name = order,
///     input = "price DOUBLE, quantity INTEGER NOT NULL",
/// );
///
/// let row = order::RowIn { price: 2.5.into(), quantity: 4 };
/// assert_eq!(order::run_one(&row, &mut Arena::new())?.total.get(), Some(10.0));
/// # Ok::<(), specgen_runtime::Trap>(())
/// ```
///
/// The query is a string, or `file = "PATH"`. Paths start from the crate's manifest. The crate
/// must depend on `specgen-runtime`.
///
/// | Key | Value |
/// |---|---|
/// | `name` | A module to wrap the items in. |
/// | `statics` | A path, or an array of them: a data file, `NAME=PATH`, a folder, a `.duckdb` file or a `.sql` script. |
/// | `models` | A path, or an array of them: a model file, `NAME=PATH` or a folder. |
/// | `input`, `output` | Columns in DuckDB's DDL. |
/// | `this` | Another name for the request table. |
/// | `fit` | A file of training rows, or the `.fitted` file that `specgen fit` made of them. |
/// | `shape` | `map`, `filter` or `many`. |
/// | `layout` | `auto` or `phf`. |
/// | `data` | `embedded`, or `pack` to leave the data to a file that `specgen pack` writes. |
/// | `derive` | More derives for the owned rows, such as `[serde::Serialize]`. |
/// | `fingerprint` | What `FINGERPRINT` must be. |
/// | `arrow` | `true` adds `run_arrow`. |
///
/// A change to a file that was read rebuilds the crate, and so does a file that is added to a
/// folder. On Windows the latter takes a build script that prints `cargo::rerun-if-changed=FOLDER`.
#[proc_macro]
pub fn specialize(input: TokenStream) -> TokenStream {
    // An editor expands on many threads, and `generate` flips a switch that they all share.
    static TURN: Mutex<()> = Mutex::new(());
    let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    syn::parse(input).and_then(expand).unwrap_or_else(|error| error.into_compile_error().into())
}

fn expand(Call { query, name, span }: Call) -> syn::Result<TokenStream> {
    let failed = |cause: &dyn std::fmt::Display| syn::Error::new(span, cause);
    let Generated { source, read } = generate(&query).map_err(|error| failed(&error))?;
    let mut items: TokenStream = source.parse().map_err(|cause| failed(&cause))?;
    if let Some(name) = name {
        let inside = proc_macro2::TokenStream::from(items);
        items = quote!(#[doc = "A query that specgen compiled."] pub mod #name { #inside }).into();
    }
    items.extend([TokenStream::from(watch::items(&read))]);
    Ok(items)
}

/// specgen works on a thread of its own, where the compiler's tokens cannot be made.
fn generate(query: &specgen::Query) -> specgen::Result<Generated> {
    proc_macro2::fallback::force();
    let generated = query.generate();
    proc_macro2::fallback::unforce();
    generated
}
