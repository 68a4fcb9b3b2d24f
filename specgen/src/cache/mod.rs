//! Keeps results by content between builds.
//!
//! An entry is a file or a folder, named by a hash of all that it depends on. A file appears by a
//! rename, so no reader sees half of one. A folder is used only under the lock inside it.

mod sources;

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::{Duration, SystemTime};

use sha2::{Digest, Sha256};
pub use sources::{Generated, source};
use specgen_duck::digest::hex;
use specgen_duck::files::LOCK;
use specgen_ir::error::{Error, Result};
use specgen_runtime::__source::files as runtime_files;

/// The variable that moves the cache.
const LOCATION: &str = "SPECGEN_CACHE_DIR";
const MAX_BYTES: u64 = 2 << 30;
const MAX_ENTRIES: usize = 2000;
/// A file that was handed out this recently may be about to run.
const IN_USE: Duration = Duration::from_secs(60);

/// Tells apart two states of the runtime's source, which may share a version number.
pub static RUNTIME: LazyLock<String> = LazyLock::new(|| {
    use std::hash::BuildHasher;
    format!("{:x}", rustc_hash::FxBuildHasher.hash_one(runtime_files()))
});

/// The name of an entry that depends on `parts`.
pub fn key(kind: &str, parts: &[&str]) -> String {
    let mut hash = Sha256::new();
    for part in parts {
        hash.update(part.len().to_le_bytes());
        hash.update(part);
    }
    format!("{kind}-{}", &hex(hash)[..32])
}

pub struct Cache(PathBuf);

impl Cache {
    pub fn open() -> Result<Self> {
        let failed = |cause: &dyn std::fmt::Display| {
            Error::io(format!("cannot use the cache: {cause}"))
                .help(format!("set {LOCATION} to a folder of your own"))
        };
        let chosen = std::env::var_os(LOCATION).filter(|path| !path.is_empty()).map(PathBuf::from);
        let root = chosen.or_else(|| Some(dirs::cache_dir()?.join("specgen")));
        let root = root.ok_or_else(|| failed(&"there is no home folder"))?;
        Self::at(&root).map_err(|cause| failed(&format!("{}: {cause}", root.display())))
    }

    /// The entries have a folder to themselves, so that trimming touches nobody else's files.
    /// They hold values from the user's files, so it is the user's alone, however it was found.
    fn at(root: &Path) -> io::Result<Self> {
        let folder = std::path::absolute(root)?.join("specgen-v1");
        let mut builder = fs::DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder.recursive(true).create(&folder)?;
        #[cfg(unix)]
        {
            use std::os::unix::fs::PermissionsExt;
            if fs::metadata(&folder)?.permissions().mode() & 0o077 != 0 {
                fs::set_permissions(&folder, fs::Permissions::from_mode(0o700))?;
            }
        }
        Ok(Self(folder))
    }

    pub fn folder(&self) -> &Path {
        &self.0
    }

    /// The file of this name, which then counts as just used.
    pub fn find(&self, key: &str) -> Option<PathBuf> {
        let path = self.0.join(key);
        touch(&path);
        path.is_file().then_some(path)
    }

    pub fn read(&self, key: &str) -> Option<String> {
        fs::read_to_string(self.find(key)?).ok()
    }

    /// A failure only costs a later miss.
    pub fn write(&self, key: &str, contents: &str) {
        if specgen_duck::files::update(&self.0.join(key), contents.as_bytes()).is_ok() {
            self.trim(MAX_BYTES, MAX_ENTRIES);
        }
    }

    /// Moves a file out of a folder that [`Cache::lock`] gave, to be an entry of its own.
    pub fn keep(&self, key: &str, file: &Path) -> io::Result<PathBuf> {
        let path = self.0.join(key);
        touch(file);
        fs::rename(file, &path)?;
        self.trim(MAX_BYTES, MAX_ENTRIES);
        Ok(path)
    }

    /// One of `count` folders of this name, which is the caller's until the file is dropped.
    pub fn lock(&self, key: &str, count: usize) -> io::Result<(PathBuf, File)> {
        for attempt in 0..=count {
            let slot = if attempt < count { attempt } else { fastrand::usize(..count) };
            let folder = self.0.join(format!("{key}-{slot}"));
            fs::create_dir_all(&folder)?;
            let lock = File::create(folder.join(LOCK))?;
            if lock.try_lock().is_ok() || attempt == count && lock.lock().is_ok() {
                touch(&folder);
                return Ok((folder, lock));
            }
        }
        Err(io::Error::other("its file system has no locks"))
    }

    /// Removes the entries that were used longest ago, until the rest is within both bounds.
    fn trim(&self, max_bytes: u64, max_entries: usize) {
        let used = |path: PathBuf| Some((fs::metadata(&path).ok()?.modified().ok()?, path));
        let mut entries: Vec<_> = children(&self.0).filter_map(used).collect();
        entries.sort_by(|a, b| b.cmp(a));
        let mut bytes = 0;
        for (newer, (used, path)) in entries.iter().enumerate() {
            bytes += size(path);
            if (bytes > max_bytes || newer >= max_entries)
                && used.elapsed().is_ok_and(|age| age > IN_USE)
            {
                let _ = remove(path);
            }
        }
    }
}

fn touch(path: &Path) {
    let _ = File::open(path).and_then(|file| file.set_modified(SystemTime::now()));
}

fn children(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

fn size(path: &Path) -> u64 {
    match fs::symlink_metadata(path) {
        Ok(found) if found.is_dir() => children(path).map(|child| size(&child)).sum(),
        found => found.map_or(0, |found| found.len()),
    }
}

fn remove(path: &Path) -> io::Result<()> {
    if !path.is_dir() {
        return fs::remove_file(path);
    }
    let lock = File::open(path.join(LOCK));
    lock.as_ref().map_or(Ok(()), File::try_lock)?;
    fs::remove_dir_all(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn trimming_keeps_the_newest_and_whatever_is_in_use() {
        let root = tempfile::tempdir().unwrap();
        let cache = Cache::at(root.path()).unwrap();
        let (held, _lock) = cache.lock("build", 2).unwrap();
        let (free, _) = cache.lock("build", 2).unwrap();
        assert_ne!(held, free);
        let files = ["old", "new", "read"].map(|key| {
            cache.write(key, "0123456789");
            cache.0.join(key)
        });
        for (hours, path) in (1..6).rev().zip([&held, &free].into_iter().chain(&files)) {
            let then = SystemTime::now() - Duration::from_secs(3600 * hours);
            File::open(path).unwrap().set_modified(then).unwrap();
        }
        cache.trim(25, 100);
        assert!(held.exists() && !free.exists());
        assert_eq!(files.each_ref().map(|path| path.exists()), [false, true, true]);
        assert_eq!(cache.read("read").unwrap(), "0123456789");
        cache.trim(u64::MAX, 0);
        assert_eq!(files.each_ref().map(|path| path.exists()), [false, false, true]);
    }
}
