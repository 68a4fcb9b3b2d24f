//! `specgen build --target c`.

mod header;
mod names;
mod types;

use specgen_emit::Description;
use specgen_ir::error::Result;

use self::types::Structs;
use super::{Glue, Product, Shell, shared_library};

pub(super) fn build(shell: &Shell) -> Result<Vec<Product>> {
    let (name, session) = (shell.name, shell.session);
    let (description, fingerprint) =
        (Description::new(&session.compiled.program), &session.prepared.fingerprint);
    let structs = Structs::new(name, &description);
    let items = format!(
        "{}{}::specgen_runtime::__shell::c::library!(\n    \
         Hosted: {name}_run {name}_arena_new {name}_arena_free \
         {name}_arena_set_work_limit {name}_fingerprint c{fingerprint:?}\n);\n",
        description.to_source(&["::specgen_runtime::__shell::c::record"]),
        structs.rust_assertions(&description),
    );
    let glue = Glue {
        feature: "c",
        items: &items,
        crate_types: &["staticlib", "cdylib"],
        apple_flag: &format!("-Wl,-install_name,@rpath/{}", shared_library(name)),
    };
    let libraries = shell.compile(&glue, &[&static_library("query"), &shared_library("query")])?;
    let header = header::header(name, fingerprint, session.compiled.shape, &structs);
    let files = [static_library(name), shared_library(name), format!("{name}.h")];
    Ok(files.into_iter().zip(libraries.into_iter().chain([header.into_bytes()])).collect())
}

fn static_library(name: &str) -> String {
    if cfg!(target_env = "msvc") { format!("{name}.lib") } else { format!("lib{name}.a") }
}
