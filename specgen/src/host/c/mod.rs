//! `specgen build --target c`.

mod header;
mod names;
mod stream;
mod types;

use specgen_emit::Description;
use specgen_ir::error::Result;

use self::header::Header;
use self::types::Structs;
use super::{Glue, Product, Shell, shared_library};

pub(super) fn build(shell: &Shell) -> Result<Vec<Product>> {
    let (name, session) = (shell.name, shell.session);
    let description = Description::new(&session.compiled.program, session.options);
    let structs = Structs::new(name, &description);
    let fingerprint = (!description.has_pack).then_some(&*session.prepared.fingerprint);
    let (shape, has_group) = (session.compiled.shape, !description.group.is_empty());
    let has_stream = description.has_stream;
    let header = Header { name, fingerprint, shape, has_group, has_stream, structs: &structs };
    let (identity, hash) = header.identity();
    let (data, opening) = match description.has_pack {
        true => ("data", opening(name)),
        false => ("", String::new()),
    };
    let answering = match has_stream {
        true => stream::functions(name, shape, data),
        false => format!("c::requests!(Hosted: {name}_run({data}));\n"),
    };
    let items = format!(
        "{}{}use ::specgen_runtime::__shell::c;\n\
         c::library!(\n    {name}_arena_new {name}_arena_free \
         {name}_arena_set_work_limit {name}_{identity} c{hash:?}\n);\n{answering}{opening}",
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
    let files = [static_library(name), shared_library(name), format!("{name}.h")];
    Ok(files.into_iter().zip(libraries.into_iter().chain([header.text().into_bytes()])).collect())
}

/// The functions that open and free a pack.
fn opening(name: &str) -> String {
    format!(
        "::specgen_runtime::__shell::c::pack::functions!(\n    \
         Data: {name}_data_open {name}_data_from_bytes {name}_data_free {name}_data_fingerprint\n);\n"
    )
}

fn static_library(name: &str) -> String {
    if cfg!(target_env = "msvc") { format!("{name}.lib") } else { format!("lib{name}.a") }
}
