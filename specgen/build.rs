//! Names this build of the compiler. Cached results are kept apart by that, since many commits
//! share a version number.

use std::collections::BTreeSet;
use std::hash::{DefaultHasher, Hasher};
use std::path::Path;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    let mut hash = DefaultHasher::new();
    // A published package has its layers elsewhere, at exactly its own version.
    for folder in ["src", "crates"].map(Path::new).into_iter().filter(|it| it.exists()) {
        hash_tree(folder, &mut hash)?;
        println!("cargo::rerun-if-changed={}", folder.display());
    }
    println!("cargo::rustc-env=SPECGEN_SOURCE_HASH={:x}", hash.finish());
    println!("cargo::rustc-env=SPECGEN_TARGET={}", env::var("TARGET").unwrap_or_default());
    Ok(())
}

fn hash_tree(path: &Path, hash: &mut DefaultHasher) -> io::Result<()> {
    if path.is_dir() {
        let children = fs::read_dir(path)?.map(|entry| Ok(entry?.path()));
        let children = children.collect::<io::Result<BTreeSet<_>>>()?;
        children.iter().try_for_each(|child| hash_tree(child, hash))?;
    } else if path.is_file() {
        hash.write(&fs::read(path)?);
    }
    Ok(())
}
