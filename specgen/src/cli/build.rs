//! `specgen build`.

use std::path::Path;

use indicatif::ProgressBar;

use super::arguments::QueryArgs;
use super::{Status, print};
use crate::error::Result;
use crate::host::{self, Target};

pub fn build(
    query: QueryArgs,
    target: Target,
    name: Option<&str>,
    folder: &Path,
    progress: &ProgressBar,
) -> Result<Status> {
    let stem = query.file.file_stem().unwrap_or_default().to_string_lossy();
    let name = host::name(name.unwrap_or(&stem), target)?;
    let files = query.query().session(|session| {
        progress.set_message("building the query");
        host::build(session, target, &name, folder)
    })?;
    progress.finish_and_clear();
    print(
        &files.iter().map(|file| format!("{}\n", folder.join(file).display())).collect::<String>(),
    )
}
