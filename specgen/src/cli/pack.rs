//! `specgen pack`.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use indicatif::ProgressBar;
use specgen_duck::check;
use specgen_duck::files::{self, unwritable};
use specgen_ir::error::{ErrorKind, Result};
use specgen_ir::options::Storage;

use super::Status;
use super::arguments::QueryArgs;
use super::output::Inputs;
use crate::query::Session;

pub fn pack(query: QueryArgs, out: &Path, progress: &ProgressBar) -> Result<Status> {
    let file = query.file.clone();
    let query = query.query().data(Storage::Pack);
    let is_fitted = query.session(|&Session { db, prepared, compiled, options }| {
        Inputs::new(&file, &prepared.read, options)?.spare_from_file(out)?;
        check::examples(db, prepared, compiled)?;
        progress.set_message("writing the pack");
        let binding = compiled.binding.as_ref().expect("it was compiled for a pack");
        files::replace(out, |draft| {
            let mut file = File::create(draft).map_err(|cause| unwritable(out, cause))?;
            let written = binding.write(db, &compiled.program, &prepared.fingerprint, &mut file);
            written.map_err(|error| match error.kind() {
                ErrorKind::Io => unwritable(out, error.message()),
                _ => error,
            })?;
            // A crash must not leave the name on a file whose bytes never reached the disk.
            let is_file = file.metadata().is_ok_and(|it| it.is_file());
            let synced = if is_file { file.sync_all() } else { Ok(()) };
            synced.map_err(|cause| unwritable(out, cause))
        })?;
        let Some(training) = &prepared.training else { return Ok(true) };
        Ok(db.query(&format!("SELECT 1 FROM {training} LIMIT 1"))?.len > 0)
    })?;
    progress.finish_and_clear();
    if !is_fitted {
        let _ = writeln!(
            io::stderr(),
            "note: there are no rows to fit on, so the pack's statistics are those of none"
        );
    }
    Ok(Status::Success)
}
