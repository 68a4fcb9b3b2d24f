//! Emitted source, kept with a hash of each file that went into it.

use std::fs::{self, Metadata};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};
use specgen_duck::statics::Sources;
use specgen_ir::error::Result;
use specgen_ir::options::Options;

use super::{Cache, RUNTIME, children, key};

/// The coarsest tick of a file system's clock. Within it a file can change and keep its times.
const TICK: Duration = Duration::from_secs(2);

/// Rust source, and every file and folder that it depends on.
#[doc(hidden)]
pub struct Generated {
    pub source: String,
    pub read: Vec<PathBuf>,
}

/// An entry's first line. The source is the rest.
#[derive(Serialize, Deserialize)]
struct Header {
    read: Vec<(PathBuf, String)>,
    source_len: usize,
}

/// What `generate` gave for the same query, options and files, or else what it gives now.
pub fn source(
    text: &str,
    options: &Options,
    generate: impl FnOnce() -> Result<Generated>,
) -> Result<Generated> {
    let (Ok(cache), Ok(sources), None) = (Cache::open(), Sources::find(options), &options.rows)
    else {
        return generate();
    };
    let place = std::path::absolute(options.base.join(".")).ok();
    let settings = format!("{options:?} {place:?} {:?}", sources.paths());
    let compiler = [env!("SPECGEN_SOURCE_HASH"), env!("SPECGEN_TARGET"), &RUNTIME];
    let key = key(
        "source",
        &[&compiler.join(" "), &specgen_duck::db::library_version()?, &settings, text],
    );
    if let Some(found) = load(&cache, &key) {
        return Ok(found);
    }
    let start = SystemTime::now();
    let generated = generate()?;
    store(&cache, &key, &generated, start);
    Ok(generated)
}

fn load(cache: &Cache, key: &str) -> Option<Generated> {
    let entry = cache.read(key)?;
    let (header, source) = entry.split_once('\n')?;
    let Header { read, source_len } = serde_json::from_str(header).ok()?;
    let is_same = |(path, hash): &(PathBuf, String)| state(cache, path).as_ref() == Some(hash);
    (source.len() == source_len && read.iter().all(is_same)).then(|| Generated {
        source: source.to_owned(),
        read: read.into_iter().map(|(path, _)| path).collect(),
    })
}

fn store(cache: &Cache, key: &str, generated: &Generated, start: SystemTime) -> Option<()> {
    let hashed = |path: &PathBuf| {
        let hash = state(cache, path)?;
        // A file that changed meanwhile is not what the source was made from.
        (changed(&fs::metadata(path).ok()?)? < start).then(|| (path.clone(), hash))
    };
    let read = generated.read.iter().map(hashed).collect::<Option<_>>()?;
    let header =
        serde_json::to_string(&Header { read, source_len: generated.source.len() }).ok()?;
    cache.write(key, &format!("{header}\n{}", generated.source));
    Some(())
}

/// A hash of a folder's names or of a file's bytes. A file is read again only if it has changed.
fn state(cache: &Cache, path: &Path) -> Option<String> {
    let found = fs::metadata(path).ok()?;
    if found.is_dir() {
        let mut names: Vec<_> = children(path).collect();
        names.sort();
        return Some(key("folder", &[&format!("{names:?}")]));
    }
    let changed = changed(&found)?;
    let stamp = (fs::canonicalize(path).ok()?, found.len(), found.modified().ok()?, changed);
    let key = key("hash", &[&format!("{stamp:?}")]);
    let is_settled = changed.elapsed().is_ok_and(|age| age > TICK);
    cache.read(&key).or_else(|| {
        let hash = specgen_duck::digest::hash_file(path).ok()?;
        if is_settled {
            cache.write(&key, &hash);
        }
        Some(hash)
    })
}

/// When the file last changed. Unix has a time that `cp -p` and its kin cannot set back.
fn changed(found: &Metadata) -> Option<SystemTime> {
    #[cfg(unix)]
    {
        use std::os::unix::fs::MetadataExt;
        let age =
            Duration::new(found.ctime().try_into().ok()?, found.ctime_nsec().try_into().ok()?);
        SystemTime::UNIX_EPOCH.checked_add(age)
    }
    #[cfg(not(unix))]
    found.modified().ok()
}
