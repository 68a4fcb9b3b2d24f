//! `specgen build`.

use std::path::Path;

use indicatif::ProgressBar;
use specgen_ir::error::Result;

use super::arguments::QueryArgs;
use super::output::Inputs;
use super::{Status, print};
use crate::host::{self, Platform, Target};

pub fn build(
    query: QueryArgs,
    target: Target,
    name: Option<&str>,
    rust_target: Option<&str>,
    folder: &Path,
    progress: &ProgressBar,
) -> Result<Status> {
    let stem = query.file.file_stem().unwrap_or_default().to_string_lossy();
    let name = host::name(name.unwrap_or(&stem), target)?;
    let platform = Platform::of(target, rust_target)?;
    let file = query.file.clone();
    let files = query.query().session(|session| {
        Inputs::new(&file, &session.prepared.read, session.options)?.spare_from_products(folder)?;
        progress.set_message("building the query");
        host::build(session, target, platform, &name, folder)
    })?;
    progress.finish_and_clear();
    print(
        &files.iter().map(|file| format!("{}\n", folder.join(file).display())).collect::<String>(),
    )
}
