//! `specgen build --target c`.

mod header;
mod names;
mod stream;
mod types;

use specgen_ir::error::Result;
use specgen_ir::options::Shape;

use self::header::Header;
use self::types::Structs;
use super::shell::{Glue, Product, Shell, described_rows, rename_repeats};

pub(super) fn build(shell: &Shell) -> Result<Vec<Product>> {
    let (name, platform) = (shell.name, shell.platform);
    let Functions { items, header, .. } = functions(shell, name);
    let install_name = format!("-Wl,-install_name,@rpath/{}", platform.shared_library(name));
    let glue = Glue {
        feature: "c",
        items: &items,
        crate_types: &["staticlib", "cdylib"],
        apple_flag: Some(&install_name),
    };

    let files = |name| [platform.static_library(name), platform.shared_library(name)];
    let libraries = shell.compile(&glue, &files("query").each_ref().map(String::as_str))?;
    Ok(files(name)
        .into_iter()
        .zip(libraries)
        .chain([(format!("{name}.h"), header.into_bytes())])
        .collect())
}

/// A library's functions.
pub(super) struct Functions {
    /// The Rust that defines them.
    pub items: String,
    header: String,
    /// The fingerprint, or with packs the rows' signature.
    pub identity: String,
}

/// Their names start with `name`.
pub(super) fn functions(shell: &Shell, name: &str) -> Functions {
    let (session, mut description) = (shell.session, shell.description());
    let structs = Structs::new(name, &description, shell.platform);
    rename_repeats(&mut description.row_out, str::to_owned);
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
        false => format!(
            "c::requests!(Hosted: {name}_run({data}));\nc::json::function!(Hosted: {name}_run_json({data}) {});\n",
            shape == Shape::Many
        ),
    };
    let items = format!(
        "{}{}{}use ::specgen_runtime::__shell::c;\n\
         c::library!(\n    {name}_arena_new {name}_arena_free \
         {name}_arena_set_work_limit {name}_{identity} c{hash:?}\n);\n{answering}{opening}",
        description.to_source(&["::specgen_runtime::__shell::c::record"]),
        described_rows(&description),
        structs.rust_assertions(&description),
    );
    Functions { items, header: header.text(), identity: hash }
}

/// The functions that open and free a pack.
fn opening(name: &str) -> String {
    format!(
        "::specgen_runtime::__shell::c::pack::functions!(\n    \
         Data: {name}_data_open {name}_data_from_bytes {name}_data_free {name}_data_fingerprint\n);\n"
    )
}
