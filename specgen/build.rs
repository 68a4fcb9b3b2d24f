//! Finds the DuckDB library, and tells the crate where to load it from.

#[path = "build/fetch.rs"]
mod fetch;

use std::collections::BTreeSet;
use std::hash::{DefaultHasher, Hasher};
use std::path::{Path, PathBuf};
use std::{env, fs};

use fetch::{Platform, Result};

const WAYS_OUT: &str = "\
Do one of these:
  - set DUCKDB_LIB_DIR to a folder that holds DuckDB 2.0.0's shared library;
  - put npm on the PATH, with a registry that it can reach;
  - set SPECGEN_DUCKDB_URL to a mirror of DuckDB's release archives;
  - turn on specgen's `bundled` feature, which compiles DuckDB from source.";

fn main() {
    describe_build();
    println!("cargo::rerun-if-env-changed=DUCKDB_LIB_DIR");
    match library_folder() {
        Ok(folder) => println!("cargo::rustc-env=SPECGEN_DUCKDB_DIR={}", folder.display()),
        Err(cause) => {
            let message = format!("cannot get the DuckDB library: {cause}\n{WAYS_OUT}");
            message.lines().for_each(|line| println!("cargo::error={line}"));
        }
    }
}

/// Cached results are kept apart by these, since many commits share a version number.
fn describe_build() {
    let mut hash = DefaultHasher::new();
    hash_tree(Path::new("src"), &mut hash).expect("the crate's own source is readable");
    println!("cargo::rerun-if-changed=src");
    println!("cargo::rustc-env=SPECGEN_SOURCE_HASH={:x}", hash.finish());
    println!("cargo::rustc-env=SPECGEN_TARGET={}", env::var("TARGET").unwrap_or_default());
}

fn hash_tree(path: &Path, hash: &mut DefaultHasher) -> Result<()> {
    if path.is_dir() {
        let children = fs::read_dir(path)?.map(|entry| Ok(entry?.path()));
        let children = children.collect::<Result<BTreeSet<_>>>()?;
        children.iter().try_for_each(|child| hash_tree(child, hash))?;
    } else if path.is_file() {
        hash.write(&fs::read(path)?);
    }
    Ok(())
}

fn library_folder() -> Result<PathBuf> {
    if env::var_os("CARGO_FEATURE_BUNDLED").is_some() || env::var_os("DOCS_RS").is_some() {
        return Ok(PathBuf::new());
    }
    if let Some(folder) = env::var_os("DUCKDB_LIB_DIR") {
        return fs::canonicalize(&folder)
            .map_err(|cause| format!("DUCKDB_LIB_DIR is {}: {cause}", folder.display()).into());
    }
    let target = env::var("TARGET")?;
    let platform = Platform::of(&target).ok_or(format!("none is prebuilt for {target}"))?;
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let folder = home(&out).join(format!("duckdb-{}-{target}", fetch::VERSION));
    platform.install(&folder, env::var("SPECGEN_DUCKDB_URL").ok().as_deref())?;
    println!("cargo::rerun-if-changed={}", folder.join(platform.file).display());
    Ok(folder)
}

/// The user's data folder and not their cache, since an installed CLI loads the library from it.
fn home(out: &Path) -> PathBuf {
    let home = dirs::data_local_dir().map(|data| data.join("specgen"));
    home.filter(|home| fs::create_dir_all(home).is_ok()).unwrap_or_else(|| out.to_owned())
}
