//! Shells around the generated function: a C library, and a Python module.

mod c;
pub(crate) mod python;

use std::fs;
use std::path::Path;

use specgen_duck::check;
use specgen_duck::files::{self, unwritable};
use specgen_duck::statics;
use specgen_emit::{self, Emitted};
use specgen_ir::error::{Error, Result};
use specgen_ir::options::{Options, Storage};

use crate::backend::cargo::{Package, Profile};
use crate::query::Session;

/// What `specgen build` writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Target {
    /// Static and shared libraries, and their header
    C,
    /// An extension module, its type stubs, and a wheel of both
    Python,
    /// The same for a query that was trained on pandas: a request's NaN is NULL
    Pandas,
}

/// A file's name, and its contents.
type Product = (String, Vec<u8>);

/// The name that a query has in `target`, if its file's stem or the user calls it `given`.
pub fn name(given: &str, target: Target) -> Result<String> {
    let has_letter = given.contains(|c: char| c.is_ascii_alphanumeric());
    if !has_letter || !given.is_ascii() {
        return Err(Error::usage(format!("{given:?} cannot name a library or a module"))
            .help("pass `--name` with ASCII letters, digits and `_`"));
    }
    let mut name = given.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    if name.starts_with(|c: char| c.is_ascii_digit()) {
        name.insert(0, '_');
    }
    if target != Target::C && python::is_reserved(&name) {
        name.push('_');
    }
    Ok(name)
}

/// Builds the query into `folder`, and gives the names of the files. Nothing there changes unless
/// the build succeeds.
pub fn build(session: &Session, target: Target, name: &str, folder: &Path) -> Result<Vec<String>> {
    if folder.exists() && !folder.is_dir() {
        return Err(unwritable(folder, "it is not a folder"));
    }
    check::examples(session.db, session.prepared, session.compiled)?;
    let shell = Shell { session, name, emitted: emit(session)? };
    let products = match target {
        Target::C => c::build(&shell)?,
        Target::Python | Target::Pandas => python::build(&shell, target == Target::Pandas, folder)?,
    };
    fs::create_dir_all(folder).map_err(|cause| unwritable(folder, cause))?;
    for (file, contents) in &products {
        files::update(&folder.join(file), contents)?;
    }
    let written: Vec<String> = products.into_iter().map(|(file, _)| file).collect();
    if target != Target::C {
        python::remove_other_wheels(folder, name, &written)?;
    }
    Ok(written)
}

/// A shell has no use for derives, and describes the columns itself.
fn emit(&Session { prepared, compiled, options, .. }: &Session) -> Result<Emitted> {
    let options = Options { derive: Vec::new(), arrow: false, ..options.clone() };
    crate::emit(prepared, compiled, &options, &[])
}

/// A query to put a shell around.
struct Shell<'a> {
    session: &'a Session<'a>,
    name: &'a str,
    emitted: Emitted,
}

/// The crate that joins the emitted code to one of the runtime's shells.
struct Glue<'a> {
    /// The shell's feature.
    feature: &'a str,
    /// Items that see the generated ones.
    items: &'a str,
    crate_types: &'a [&'a str],
    /// What the shared library needs from Apple's linker alone.
    apple_flag: &'a str,
}

impl Shell<'_> {
    /// Gives the contents of each of `products`, which are named after the package `query`.
    fn compile(&self, glue: &Glue, products: &[&str]) -> Result<Vec<Vec<u8>>> {
        let Glue { feature, items, crate_types, apple_flag } = glue;
        let data = match self.session.options.data {
            Storage::Pack => "::specgen_runtime::__shell::data::open!(Data);\n",
            _ => "",
        };
        let state = match self.emitted.has_stream {
            true => "::specgen_runtime::__shell::state::keep!(State);\n",
            false => "",
        };
        let root =
            format!("#![allow(warnings)]\nmod generated;\nuse generated::*;\n{data}{state}{items}");
        let script =
            format!("fn main() {{ println!(\"cargo::rustc-link-arg-cdylib={apple_flag}\") }}");
        let mut files = vec![("src/lib.rs", &*root), ("src/generated.rs", &self.emitted.source)];
        files.extend(cfg!(target_vendor = "apple").then_some(("build.rs", &*script)));
        let package = Package {
            manifest: &format!("[lib]\ncrate-type = {crate_types:?}"),
            runtime_features: &[&self.emitted.features[..], &[feature]].concat(),
            files: &files,
            // Link-time optimisation would give each static library its own copy of std's symbols.
            profile: Profile::Optimised,
        };
        let read = |path: &Path| fs::read(path).map_err(|cause| statics::unreadable(path, cause));
        package.build(products)?.iter().map(|path| read(path)).collect()
    }
}

/// What this platform calls a shared library.
fn shared_library(name: &str) -> String {
    format!("{}{name}{}", std::env::consts::DLL_PREFIX, std::env::consts::DLL_SUFFIX)
}
