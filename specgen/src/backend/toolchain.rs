//! All that decides, beside its source, what cargo makes of a crate.

use std::collections::BTreeMap;
use std::env;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::cache::{self, Cache};

/// How the variables that reach the compiler or the linker begin.
const SETTINGS: [&str; 14] = [
    "CARGO_BUILD_",
    "CARGO_ENCODED_RUSTFLAGS",
    "CARGO_HOST_",
    "CARGO_INCREMENTAL",
    "CARGO_PROFILE_",
    "CARGO_TARGET_",
    "CARGO_UNSTABLE_",
    "LD_RUN_PATH",
    "MACOSX_DEPLOYMENT_TARGET",
    "PYO3_",
    "RUSTC",
    "RUSTFLAGS",
    "RUSTUP_TOOLCHAIN",
    "SDKROOT",
];

/// Those among them that say only where and how fast to build.
const HARMLESS: [&str; 5] = [
    "CARGO_BUILD_BUILD_DIR",
    "CARGO_BUILD_JOBS",
    "CARGO_BUILD_TARGET_DIR",
    "CARGO_TARGET_DIR",
    "RUSTUP_TOOLCHAIN_SOURCE",
];

/// A text that differs whenever two builds in the cache could.
pub fn describe(cache: &Cache) -> String {
    let is_setting = |name: &str| {
        SETTINGS.iter().any(|start| name.starts_with(start)) && !HARMLESS.contains(&name)
    };
    let variables = env::vars_os().filter(|(name, _)| name.to_str().is_some_and(is_setting));
    let variables: BTreeMap<_, _> = variables.collect();
    // A program needs the C library that it was linked with, or a later one.
    let system = fs::read_to_string("/etc/os-release").ok();
    let settings = format!("{variables:?} {:?} {system:?}", config_files(cache.folder()));

    let rustc = |arguments: &[&str]| {
        let program = env::var_os("RUSTC").or_else(|| env::var_os("CARGO_BUILD_RUSTC"));
        let mut command = Command::new(program.unwrap_or_else(|| "rustc".into()));
        let output = command.args(arguments).current_dir(cache.folder()).output().ok()?;
        output.status.success().then(|| String::from_utf8_lossy(&output.stdout).into_owned())
    };
    // What was built stays of use where there is no compiler, so its version is remembered.
    let key = cache::key("rustc", &[&settings]);
    let (version, known) = (rustc(&["-vV"]), cache.read(&key));
    if let Some(version) = version.as_ref().filter(|_| version != known) {
        cache.write(&key, version);
    }
    let processor = settings.contains("native").then(|| {
        ["cfg", "target-cpus"].map(|what| rustc(&["-Ctarget-cpu=native", "--print", what]))
    });
    format!("{settings} {:?} {processor:?}", version.or(known))
}

/// The text of each configuration file that cargo reads for a crate below `folder`.
fn config_files(folder: &Path) -> Vec<String> {
    let home = env::var_os("CARGO_HOME").filter(|home| !home.is_empty()).map(PathBuf::from);
    let home = home.or_else(|| Some(dirs::home_dir()?.join(".cargo")));
    let folder = fs::canonicalize(folder).unwrap_or_else(|_| folder.to_owned());
    let places = folder.ancestors().map(|above| above.join(".cargo")).chain(home);
    let mut pending: Vec<_> =
        places.flat_map(|place| ["config", "config.toml"].map(|name| place.join(name))).collect();
    let (mut seen, mut texts) = (Vec::new(), Vec::new());
    while let Some(path) = pending.pop() {
        let Some(real) = fs::canonicalize(&path).ok().filter(|real| !seen.contains(real)) else {
            continue;
        };
        let text = fs::read_to_string(&real).unwrap_or_default();
        // Whatever it may `include`.
        let named = text.split(['"', '\'']).filter(|piece| piece.ends_with(".toml"));
        pending.extend(named.map(|name| path.with_file_name(name)));
        seen.push(real);
        texts.push(text);
    }
    texts
}
