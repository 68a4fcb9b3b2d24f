//! `specgen build --target wasm`: the C library as a module, and a JavaScript package around it.

mod declarations;
mod marshaller;

use std::fs;
use std::path::Path;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use specgen_duck::digest::hex;
use specgen_ir::error::{Error, Result};

use super::c;
use super::shell::{Product, Shell, rename_repeats};

const MANIFEST: &str = "package.json";
/// It tells a manifest that may be replaced.
const DESCRIPTION: &str = "A query that specgen compiled";

pub(super) fn build(shell: &Shell, folder: &Path) -> Result<Vec<Product>> {
    let (name, shape, path) = (shell.name, shell.session.compiled.shape, folder.join(MANIFEST));
    let is_ours = |text: Vec<u8>| {
        serde_json::from_slice(&text).is_ok_and(|it: Value| it["description"] == DESCRIPTION)
    };
    if !fs::read(&path).map_or(true, is_ours) {
        return Err(Error::usage(format!(
            "cannot write {}: it would replace one that specgen did not write",
            path.display()
        ))
        .help("give `-o` a folder of its own, and `npm install` that"));
    }
    // Each module has its own exports, so they have the same names in all.
    let c::Functions { items, identity, .. } = c::functions(shell, "specgen");
    let module = shell.library("wasm", &items, None)?;
    let mut description = shell.description();
    rename_repeats(&mut description.row_out, str::to_owned);
    let script = marshaller::script(shell, &description, &identity);
    let [wasm, mjs, types] = ["wasm", "mjs", "d.ts"].map(|suffix| format!("{name}.{suffix}"));
    let manifest = json!({
        "name": name.trim_start_matches('_').to_ascii_lowercase(),
        "version": format!("0.0.0-h{}", &hex(Sha256::new_with_prefix(&module))[..12]),
        "description": DESCRIPTION,
        "type": "module",
        "main": mjs,
        "types": types,
        "files": [wasm, mjs, types],
    });
    Ok(vec![
        (wasm, module),
        (mjs, script.into_bytes()),
        (types, declarations::text(&description, shape).into_bytes()),
        (MANIFEST.to_owned(), format!("{manifest:#}\n").into_bytes()),
    ])
}

/// Text as a literal of JavaScript's.
fn literal(text: &str) -> String {
    json!(text).to_string()
}
