//! The crate that joins a query's emitted code to one of the runtime's shells.

use std::collections::HashSet;
use std::fs;
use std::path::Path;

use specgen_duck::statics;
use specgen_emit::{Description, Emitted, Record};
use specgen_ir::error::Result;
use specgen_ir::options::{Options, Storage};

use super::Platform;
use crate::backend::cargo::{Package, Profile};
use crate::query::Session;

/// A file's name, and its contents.
pub(super) type Product = (String, Vec<u8>);

/// A shell has no use for derives, and describes the columns itself.
pub(super) fn emit(&Session { prepared, compiled, options, .. }: &Session) -> Result<Emitted> {
    let options = Options { derive: Vec::new(), arrow: false, ..options.clone() };
    crate::emit(prepared, compiled, &options, &[])
}

/// A query to put a shell around.
pub(super) struct Shell<'a> {
    pub session: &'a Session<'a>,
    pub emitted: Emitted,
    pub name: &'a str,
    pub platform: Platform<'a>,
}

pub(super) struct Glue<'a> {
    /// The shell's feature.
    pub feature: &'a str,
    /// Items that see the generated ones.
    pub items: &'a str,
    pub crate_types: &'a [&'a str],
    /// What the shared library needs from Apple's linker alone.
    pub apple_flag: Option<&'a str>,
}

impl Shell<'_> {
    /// Every column of both rows.
    pub fn description(&self) -> Description {
        Description::new(&self.session.compiled.program, self.session.options)
    }

    /// Gives the contents of each of `products`, which are named after the package `query`.
    pub fn compile(&self, glue: &Glue, products: &[&str]) -> Result<Vec<Vec<u8>>> {
        let (Glue { feature, items, crate_types, apple_flag }, emitted) = (glue, &self.emitted);
        let data = match self.session.options.data {
            Storage::Pack => "::specgen_runtime::__shell::data::open!(Data);\n",
            _ => "",
        };
        let state = match emitted.has_stream {
            true => "::specgen_runtime::__shell::state::keep!(State);\n",
            false => "",
        };
        let root =
            format!("#![allow(warnings)]\nmod generated;\nuse generated::*;\n{data}{state}{items}");
        let script = apple_flag.filter(|_| self.platform.is("apple")).map(|flag| {
            format!("fn main() {{ println!(\"cargo::rustc-link-arg-cdylib={flag}\") }}")
        });
        let mut files = vec![("src/lib.rs", &*root), ("src/generated.rs", &emitted.source)];
        files.extend(script.as_deref().map(|script| ("build.rs", script)));
        let package = Package {
            manifest: &format!("[lib]\ncrate-type = {crate_types:?}"),
            runtime_features: &[&emitted.features[..], &[feature]].concat(),
            files: &files,
            // Link-time optimisation would give each static library its own copy of std's symbols.
            // A wasm module is the smaller for it, and no engine inlines its calls.
            profile: if self.platform.is("wasm") { Profile::Fastest } else { Profile::Optimised },
        };
        let read = |path: &Path| fs::read(path).map_err(|cause| statics::unreadable(path, cause));
        package.build_for(self.platform.triple, products)?.iter().map(|path| read(path)).collect()
    }

    /// Gives the contents of a shared library.
    pub fn library(&self, feature: &str, items: &str, apple_flag: Option<&str>) -> Result<Vec<u8>> {
        let glue = Glue { feature, items, crate_types: &["cdylib"], apple_flag };
        Ok(self.compile(&glue, &[&self.platform.shared_library("query")])?.remove(0))
    }
}

/// The items that let the runtime's `rows` read and write a description that has every column.
pub(super) fn described_rows(description: &Description) -> String {
    let kind = if description.has_stream { "Stream" } else { "Query" };
    let row = |(record, columns): (&Record, &str)| {
        format!(
            "::specgen_runtime::__shell::rows::row!(<'a> {}: <Hosted as {kind}>::{columns});\n",
            record.ty
        )
    };
    [(&description.row_in, "INPUTS"), (&description.row_out, "OUTPUTS")].map(row).concat()
}

/// A host holds a name once, so a later column gets `_1`, `_2` and so on. Names are the same if
/// `fold` makes them so.
pub(super) fn rename_repeats(record: &mut Record, fold: fn(&str) -> String) {
    let columns = record.fields.iter().map(|(_, column)| fold(&column.name));
    let (mut taken, mut seen): (HashSet<_>, _) = (columns.collect(), HashSet::new());
    for (_, column) in &mut record.fields {
        if !seen.insert(fold(&column.name)) {
            let mut names = (1..).map(|count| format!("{}_{count}", column.name));
            column.name = names.find(|name| taken.insert(fold(name))).expect("one is free");
        }
    }
}
