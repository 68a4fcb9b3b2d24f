//! Finds the DuckDB library, and tells the crate where to load it from.

#[path = "build/fetch.rs"]
mod fetch;
#[path = "build/place.rs"]
mod place;
#[path = "build/platform.rs"]
mod platform;

use std::ffi::OsString;
use std::path::PathBuf;
use std::{env, fs};

use fetch::Result;
use platform::{Platform, VERSION};

const WAYS_OUT: &str = "\
Do one of these:
  - set DUCKDB_LIB_DIR to a folder that holds DuckDB 2.0.0's shared library;
  - put npm on the PATH, with a registry that it can reach;
  - put curl on the PATH, and set SPECGEN_DUCKDB_URL to the address of an npm registry;
  - turn on specgen's `bundled` feature, which compiles DuckDB from source.";

fn main() {
    println!("cargo::rerun-if-env-changed=DUCKDB_LIB_DIR");
    match library_folder() {
        Ok(folder) => println!("cargo::rustc-env=SPECGEN_DUCKDB_DIR={}", folder.display()),
        Err(cause) => {
            let message = format!("cannot get the DuckDB library: {cause}\n{WAYS_OUT}");
            message.lines().for_each(|line| println!("cargo::error={line}"));
        }
    }
}

/// A variable's value. An empty one counts as unset, as it does in most CI settings.
fn variable(name: &str) -> Option<OsString> {
    env::var_os(name).filter(|value| !value.is_empty())
}

fn library_folder() -> Result<PathBuf> {
    let target = env::var("TARGET")?;
    let platform = Platform::of(&target);
    let hash = platform.as_ref().map_or("", |platform| platform.hash);
    println!("cargo::rustc-env=SPECGEN_DUCKDB_SHA256={hash}");
    if env::var_os("CARGO_FEATURE_BUNDLED").is_some() || env::var_os("DOCS_RS").is_some() {
        return Ok(PathBuf::new());
    }
    if let Some(folder) = variable("DUCKDB_LIB_DIR") {
        return fs::canonicalize(&folder)
            .map_err(|cause| format!("DUCKDB_LIB_DIR is {}: {cause}", folder.display()).into());
    }
    let platform = platform.ok_or(format!("none is prebuilt for {target}"))?;
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let cargo_home = variable("CARGO_HOME").map(PathBuf::from);
    let cargo_home = cargo_home.or_else(|| Some(dirs::home_dir()?.join(".cargo")));
    let name = format!("duckdb-{VERSION}-{target}");
    let folders = place::folders([dirs::data_local_dir(), cargo_home], &out, &name);
    let routes = platform.routes(|name| variable(name)?.into_string().ok());
    let folder = fetch::install(&platform, &folders, &routes)?;
    println!("cargo::rerun-if-changed={}", folder.join(platform.file).display());
    Ok(folder)
}
