//! Shells around the generated function, one for each target of `specgen build`.

mod c;
mod databases;
mod platform;
pub(crate) mod python;
mod shell;
mod target;
mod wasm;

use std::fs;
use std::path::Path;

use specgen_duck::check;
use specgen_duck::files::{self, unwritable};
use specgen_ir::error::{Error, Result};

pub use self::platform::Platform;
use self::shell::Shell;
pub use self::target::Target;
use crate::query::Session;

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
    if target.is_python() && python::is_reserved(&name) {
        name.push('_');
    }
    Ok(name)
}

/// Builds the query into `folder`, and gives the names of the files. Nothing there changes unless
/// the build succeeds.
pub fn build(
    session: &Session,
    target: Target,
    platform: Platform,
    name: &str,
    folder: &Path,
) -> Result<Vec<String>> {
    if folder.exists() && !folder.is_dir() {
        return Err(unwritable(folder, "it is not a folder"));
    }
    check::examples(session.db, session.prepared, session.compiled)?;
    let shell = Shell { session, emitted: shell::emit(session)?, name, platform };
    let products = match target {
        Target::C => c::build(&shell)?,
        Target::Python | Target::Pandas => python::build(&shell, target == Target::Pandas, folder)?,
        Target::Duckdb => databases::duckdb(&shell)?,
        Target::Sqlite => databases::sqlite(&shell)?,
        Target::Wasm => wasm::build(&shell, folder)?,
    };
    fs::create_dir_all(folder).map_err(|cause| unwritable(folder, cause))?;
    for (file, contents) in &products {
        files::update(&folder.join(file), contents)?;
    }
    let written: Vec<String> = products.into_iter().map(|(file, _)| file).collect();
    if target.is_python() {
        python::remove_other_wheels(folder, name, platform, &written)?;
    }
    Ok(written)
}
