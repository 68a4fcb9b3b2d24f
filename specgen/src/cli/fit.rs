//! `specgen fit`.

use std::fs;
use std::path::Path;

use specgen_duck::check;
use specgen_duck::files::{self, Scratch, unwritable};
use specgen_duck::front::fitted::{self, Pruning};
use specgen_duck::statics::{self, FITTED};
use specgen_ir::error::{Error, Result};

use super::output::Inputs;
use crate::Query;
use crate::query::Session;

/// Writes what the query in `file` freezes to `out`, and gives what `then` makes of it.
pub fn fit<T: Send>(
    file: &Path,
    mut query: Query,
    out: &Path,
    then: impl FnOnce(&Session) -> Result<T> + Send,
) -> Result<T> {
    if query.options.fit.as_deref().is_none_or(statics::is_fitted) {
        return Err(Error::usage("there are no training rows to fit on")
            .help("pass them as `--fit FILE`, in Parquet, CSV or JSON"));
    }
    if !statics::is_fitted(out) {
        return Err(Error::usage(format!("{} must end in .{FITTED}", out.display()))
            .help("that is how `fit` tells it from training rows"));
    }
    let work = Scratch::new_in(&std::env::temp_dir()).map_err(|cause| unwritable(out, cause))?;
    let draft = work.path().join("draft").with_extension(FITTED);
    query.options.also_read = statics::with_logs(&draft);
    query.session(|session| {
        Inputs::new(file, &session.prepared.read, session.options)?.spare_from_file(out)?;
        check::examples(session.db, session.prepared, session.compiled)?;
        let write = |pruning| write_checked(&query, session, pruning, &draft);
        write(Pruning::Needed).or_else(|_| write(Pruning::Selected))?;
        let contents = fs::read(&draft).map_err(|cause| statics::unreadable(&draft, cause))?;
        files::update(out, &contents)?;
        then(session)
    })
}

/// The training rows may soon be gone, so the file must give the very program that they give.
fn write_checked(query: &Query, session: &Session, pruning: Pruning, draft: &Path) -> Result<()> {
    let &Session { db, prepared, compiled, options } = session;
    let _ = fs::remove_file(draft);
    fitted::write(db, prepared, options, pruning, draft)?;
    let again = query.clone().fit(draft).session(|again| {
        Ok(*again.compiled.program == *compiled.program
            && again.compiled.shape == compiled.shape
            && again.prepared.fingerprint == prepared.fingerprint)
    });
    let cause = match again {
        Ok(true) => return Ok(()),
        Ok(false) => "it would give another program".to_owned(),
        Err(cause) => cause.message().to_owned(),
    };
    Err(Error::internal(format!("what was frozen cannot be stored: {cause}"))
        .help("this is a fault of specgen's; please report it with the query"))
}
