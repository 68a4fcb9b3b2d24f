//! Builds emitted code with cargo, against the runtime's source that specgen carries.

use std::ffi::OsString;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use specgen_duck::files::{self, unwritable};
use specgen_ir::error::{Error, Result};
use specgen_runtime::__source;

use crate::cache::{self, Cache};

/// The platform that specgen runs on.
pub const HOST: &str = env!("SPECGEN_TARGET");

/// What the runtime's manifest inherits, if it came from a checkout and not from a package.
const RUNTIME_WORKSPACE: &str = concat!(
    "[workspace]\nresolver = \"3\"\nmembers = [\"runtime\"]\n[workspace.lints]\n",
    "[workspace.package]\nedition = \"2024\"\nversion = \"",
    env!("CARGO_PKG_VERSION"),
    "\"\nrust-version = \"",
    env!("CARGO_PKG_RUST_VERSION"),
    "\"\nlicense = \"",
    env!("CARGO_PKG_LICENSE"),
    "\"\nreadme = \"README.md\"\n",
);

const PROFILES: &str = "
[workspace]

[profile.quick]
inherits = \"dev\"
debug = false
incremental = false

[profile.optimised]
inherits = \"release\"
codegen-units = 1

[profile.fastest]
inherits = \"optimised\"
lto = \"fat\"
";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Profile {
    /// Unoptimised, with overflow checks.
    Quick,
    Optimised,
    /// With link-time optimisation, which adds seconds to each build.
    Fastest,
}

impl Profile {
    fn name(self) -> &'static str {
        match self {
            Self::Quick => "quick",
            Self::Optimised => "optimised",
            Self::Fastest => "fastest",
        }
    }
}

/// A crate that depends on the runtime.
pub struct Package<'a> {
    /// More of its `Cargo.toml`, which goes on from inside `[dependencies]`.
    pub manifest: &'a str,
    pub runtime_features: &'a [&'a str],
    /// Each is a path in the crate, and its contents.
    pub files: &'a [(&'a str, &'a str)],
    pub profile: Profile,
}

impl Package<'_> {
    /// Gives the path in the cache of each of `products`, which are file names in cargo's output
    /// folder. The package, and so its default target, is called `query`.
    pub fn build(&self, products: &[&str]) -> Result<Vec<PathBuf>> {
        self.build_for(HOST, products)
    }

    /// The same for any of Rust's targets.
    pub fn build_for(&self, target: &str, products: &[&str]) -> Result<Vec<PathBuf>> {
        let cache = Cache::open()?;
        let manifest = self.whole_manifest();
        let setting =
            format!("{target} {} {}", *cache::RUNTIME, super::toolchain::describe(&cache));
        let mut parts = vec![&setting, self.profile.name(), &manifest];
        parts.extend(self.files.iter().flat_map(|(path, contents)| [path, contents]));
        let key = cache::key("built", &parts);
        let keys: Vec<_> = products.iter().map(|product| format!("{key}-{product}")).collect();
        let cached = || keys.iter().map(|key| cache.find(key)).collect::<Option<Vec<_>>>();
        if let Some(found) = cached() {
            return Ok(found);
        }

        // A folder is reused by one query after another, so that the runtime is built once.
        let unusable = |cause| Error::io(format!("cannot build in the cache: {cause}"));
        let (folder, _lock): (_, File) =
            cache.lock(&cache::key("cargo", &[&setting]), super::cores()).map_err(unusable)?;
        if let Some(found) = cached() {
            return Ok(found);
        }
        let made = folder.join("target").join(target).join(self.profile.name());
        self.write(&folder, &made, &manifest)?;
        self.compile(&folder, target)?;
        let keep = |(key, product): (&String, _)| cache.keep(key, &made.join(product));
        keys.iter().zip(products).map(keep).collect::<Result<_, _>>().map_err(unusable)
    }

    fn whole_manifest(&self) -> String {
        let Self { manifest, runtime_features, .. } = self;
        format!(
            "[package]\nname = \"query\"\nedition = \"2024\"\n\n[dependencies]\n\
             specgen-runtime = {{ path = \"../carried/runtime\", features = {runtime_features:?} }}\n\
             {manifest}\n{PROFILES}"
        )
    }

    /// `made` is the folder of cargo's output.
    fn write(&self, folder: &Path, made: &Path, manifest: &str) -> Result<()> {
        let write = |path: PathBuf, contents: &[u8]| {
            let parent = path.parent().unwrap_or(folder);
            fs::create_dir_all(parent).map_err(|cause| unwritable(parent, cause))?;
            files::update(&path, contents)
        };
        write(folder.join("carried/Cargo.toml"), RUNTIME_WORKSPACE.as_bytes())?;
        for (path, contents) in __source::files() {
            write(folder.join("carried/runtime").join(path), contents)?;
        }
        // Cargo goes by times, which on a coarse clock could make it keep the last query's code.

        let marks = fs::read_dir(made.join(".fingerprint")).into_iter().flatten().flatten();
        for mark in marks.filter(|mark| mark.file_name().to_string_lossy().starts_with("query-")) {
            let _ = fs::remove_dir_all(mark.path());
        }
        let root = folder.join("query");
        let _ = fs::remove_dir_all(&root);
        write(root.join("Cargo.toml"), manifest.as_bytes())?;
        self.files
            .iter()
            .try_for_each(|(path, contents)| write(root.join(path), contents.as_bytes()))
    }

    fn compile(&self, folder: &Path, target: &str) -> Result<()> {
        let cargo = |arguments: &[&str]| -> Result<Output> {
            let program = std::env::var_os("CARGO").unwrap_or_else(|| OsString::from("cargo"));
            let mut command = Command::new(program);
            command.args(arguments).args(["--quiet", "--target", target]);
            for variable in ["CARGO_TARGET_DIR", "CARGO_BUILD_BUILD_DIR"] {
                command.env(variable, folder.join("target"));
            }
            command.current_dir(folder.join("query")).output().map_err(|cause| {
                Error::io(format!("cannot run cargo: {cause}"))
                    .help("install Rust; without it, `specgen run` needs `--backend interpreter`")
            })
        };
        // Installing specgen has usually fetched all that is needed, and then no network is.
        let is_fetched = cargo(&["fetch", "--offline"])?.status.success();
        let build = ["build", "--profile", self.profile.name(), "--offline"];
        let output = cargo(&build[..3 + usize::from(is_fetched)])?;
        if output.status.success() {
            return Ok(());
        }
        let said = String::from_utf8_lossy(&output.stderr);
        if said.contains("error[E0463]") {
            return Err(Error::io(format!(
                "Rust's standard library for {target} is not installed"
            ))
            .help(format!("run `rustup target add {target}`")));
        }
        let said = &said[..said.floor_char_boundary(8000)];
        let mut help = format!("it said:\n{}", said.trim_end());
        if target != HOST && said.contains("link") {
            let variable = target.to_ascii_uppercase().replace(['-', '.'], "_");
            help += &format!("\nname a linker for that target in CARGO_TARGET_{variable}_LINKER");
        }
        Err(Error::io(format!("cargo could not build the query in {}", folder.display()))
            .help(help))
    }
}
