//! DuckDB's prebuilt libraries, and the addresses that they may be had from.

use std::fs;
use std::path::PathBuf;

pub const VERSION: &str = "2.0.0";
const NPM_REVISION: &str = "r.1";
const RELEASES: &str = "https://github.com/duckdb/duckdb/releases/download";

pub struct Platform {
    /// The library's file name.
    pub file: &'static str,
    /// The library's SHA-256. No other is used, whichever archive it came in.
    pub hash: &'static str,
    /// The name in npm's package.
    npm: &'static str,
    /// The name in the release archive.
    release: &'static str,
}

/// A way to get an archive that holds the library.
#[derive(Debug, PartialEq)]
pub enum Route {
    Npm { program: PathBuf, package: String },
    Curl(String),
}

impl Platform {
    pub fn of(target: &str) -> Option<Self> {
        let (linux, mac, windows) = ("libduckdb.so", "libduckdb.dylib", "duckdb.dll");
        let new = |file, npm, release, hash| Self { file, hash, npm, release };
        Some(match target {
            "x86_64-unknown-linux-gnu" => new(
                linux,
                "linux-x64",
                "linux-amd64",
                "1f425596ada498cf1703d98768ba833d79254394c3581e5022b270ec7c2dee07",
            ),
            "aarch64-unknown-linux-gnu" => new(
                linux,
                "linux-arm64",
                "linux-arm64",
                "e81ab176315947cc2000328571cf372f07071bb472f6d54abf8e61c530be4624",
            ),
            "x86_64-unknown-linux-musl" | "x86_64-alpine-linux-musl" => new(
                linux,
                "linux-x64-musl",
                "linux-amd64-musl",
                "25c79704a038b3f3c52598edb8e86449a5f15c35c9087e076a9e3bf21702dc64",
            ),
            "aarch64-unknown-linux-musl" | "aarch64-alpine-linux-musl" => new(
                linux,
                "linux-arm64-musl",
                "linux-arm64-musl",
                "892478434dfd6d91aed1564db9a03249b5f52c4ff9fae0cc388ca245538f31d9",
            ),
            "x86_64-apple-darwin" => new(
                mac,
                "darwin-x64",
                "osx-universal",
                "7ca435043015f7d9a98333b5a9bd269216b253aa7d6a1dcd99d4aa281394bf14",
            ),
            "aarch64-apple-darwin" => new(
                mac,
                "darwin-arm64",
                "osx-universal",
                "72b50268165284d321ec0263b39fafa9551379e72558e443d4b4f1eeb4f4042c",
            ),
            "x86_64-pc-windows-msvc" => new(
                windows,
                "win32-x64",
                "windows-amd64",
                "8785bcbb0f4570c9662c4c890f9fa5c7cfb3239ce25e589c29693ce2139f9897",
            ),
            "aarch64-pc-windows-msvc" => new(
                windows,
                "win32-arm64",
                "windows-arm64",
                "2046e745df3524dbba6dd97a86c29c81a9e474e422edb51f8d7e9a44b72f8097",
            ),
            _ => return None,
        })
    }

    /// The routes to try in turn. `variable` reads the environment, where empty is unset.
    pub fn routes(&self, variable: impl Fn(&str) -> Option<String>) -> Vec<Route> {
        let under = |folder: &str, path: &str| {
            Route::Curl(format!("{}/{path}", folder.trim_end_matches('/')))
        };
        let (name, version) =
            (format!("node-bindings-{}", self.npm), format!("{VERSION}-{NPM_REVISION}"));
        let in_registry = format!("@duckdb/{name}/-/{name}-{version}.tgz");
        let release = format!("duckdb-shared-libs-{}.tar.gz", self.release);
        if let Some(mirror) = variable("SPECGEN_DUCKDB_URL") {
            let paths = [release, format!("duckdb-{name}-{version}.tgz"), in_registry];
            return paths.iter().map(|path| under(&mirror, path)).collect();
        }
        // Windows finds a program by its bare name only if it ends in `.exe`, and npm is a script.
        let programs = if self.file.ends_with(".dll") { &["npm.cmd", "npm"][..] } else { &["npm"] };
        let package = format!("@duckdb/{name}@{version}");
        let npm = |program: &&str| Route::Npm { program: program.into(), package: package.clone() };
        let registry = registry(variable).map(|registry| under(&registry, &in_registry));
        let release = under(RELEASES, &format!("v{VERSION}/{release}"));
        programs.iter().map(npm).chain(registry).chain([release]).collect()
    }
}

/// The registry that npm or Corepack is set up to use, whether or not they are installed.
fn registry(variable: impl Fn(&str) -> Option<String>) -> Option<String> {
    let setting = |name: &str| variable(name).or_else(|| variable(&name.to_uppercase()));
    let home = || variable("HOME").or_else(|| variable("USERPROFILE"));
    let file = setting("npm_config_userconfig").or_else(|| Some(home()? + "/.npmrc"));
    let text = file.and_then(|file| fs::read_to_string(file).ok()).unwrap_or_default();
    let in_file = |wanted: &str| {
        let mut pairs = text.lines().rev().filter_map(|line| line.split_once('='));
        let (_, value) = pairs.find(|(name, _)| name.trim() == wanted)?;
        Some(value.trim().trim_matches(['"', '\'']).to_owned())
    };
    in_file("@duckdb:registry")
        .or_else(|| setting("npm_config_registry"))
        .or_else(|| in_file("registry"))
        .or_else(|| variable("COREPACK_NPM_REGISTRY"))
}
