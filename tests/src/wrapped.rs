//! Builds emitted queries as one program, in which a macro stands between each and its caller.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::path::PathBuf;

use specgen::backend::cargo::{Package, Profile};
use specgen::{Result, Storage};
use specgen_emit::{Emitted, RowStruct};

/// The program, in which each query has its position.
///
/// `wrapper` is the source of the module `wrapper`. Its macro `wrap!` gets the type of a request, and
/// defines `run_one`, `run` and `run_each` around those of the module `query`. For a pack, it also
/// gets a name for their first parameter. With `group`, the word `several` comes before the type.
pub fn build(
    queries: &[&Emitted],
    wrapper: &str,
    profile: Profile,
    data: Storage,
) -> Result<PathBuf> {
    let (param, pack) = if data == Storage::Pack { (", data", " with a pack") } else { ("", "") };
    let mut main = "#![allow(warnings)]\n#[macro_use] mod driver;\n".to_owned();
    main += "#[macro_use] mod wrapper;\n";
    let mut handlers = String::new();
    for (at, Emitted { source, structs, has_group, .. }) in queries.iter().enumerate() {
        let _ = writeln!(main, "mod q{at} {{ mod query {{\n{source}}}\npub use query::*;");
        let ty = |row: &RowStruct| row.with("'a");
        for row in structs {
            let _ = writeln!(main, "row!({} {{ {} }});", ty(row), row.fields.join(" "));
        }
        let (several, groups) = if *has_group { ("several ", ", groups") } else { ("", "") };
        let _ = writeln!(main, "wrap!({several}{}{param}); }}", ty(&structs[0]));
        let _ = write!(handlers, "handler!(q{at}{pack}{groups}), ");
    }
    let _ = writeln!(main, "fn main() {{ driver::serve(&[{handlers}]) }}");
    let files = [
        ("src/main.rs", main.as_str()),
        ("src/wrapper.rs", wrapper),
        ("src/driver.rs", include_str!("../../specgen/src/backend/driver.rs")),
    ];
    let features: BTreeSet<_> = queries.iter().flat_map(|query| query.features.clone()).collect();
    let runtime_features = &Vec::from_iter(features);
    let package = Package { manifest: "", runtime_features, files: &files, profile };
    Ok(package.build(&[&format!("query{}", std::env::consts::EXE_SUFFIX)])?.remove(0))
}
