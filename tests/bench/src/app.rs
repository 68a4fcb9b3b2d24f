//! Application crates that are written to the target folder, and built there.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use wait4::Wait4;

use crate::by_hand::Setup;
use crate::report::in_workspace;

const PROFILES: &str = r#"
[workspace]

[profile.fastest]
inherits = "release"
lto = "fat"
codegen-units = 1
"#;

/// A crate of one program.
pub struct App {
    name: String,
    pub folder: PathBuf,
}

pub struct Build {
    pub program: PathBuf,
    pub used: Used,
}

/// What a command cost.
pub struct Used {
    /// Of CPU time, in all its processes.
    pub seconds: f64,
    /// The peak of the largest process.
    pub memory_bytes: u64,
}

impl Used {
    pub fn by(command: &mut Command) -> Setup<Self> {
        let used = command.spawn()?.wait4()?;
        if !used.status.success() {
            return Err(format!("{command:?} failed").into());
        }
        let seconds = (used.rusage.utime + used.rusage.stime).as_secs_f64();
        Ok(Self { seconds, memory_bytes: used.rusage.maxrss })
    }
}

fn scratch() -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("bench")
}

/// A line of a manifest, for a crate of this workspace.
pub fn dependency(name: &str, folder: &str) -> String {
    format!("{name} = {{ path = {:?} }}\n", in_workspace(folder))
}

/// The command line, in the workspace's own release profile, as `cargo install` builds it.
pub fn install_cli() -> Setup<PathBuf> {
    let (root, mut cargo) = (scratch().join("installed"), Command::new(env!("CARGO")));
    cargo
        .args(["install", "--quiet", "--locked", "--force", "--path"])
        .arg(in_workspace("specgen"));
    Used::by(cargo.arg("--root").arg(&root).env("CARGO_TARGET_DIR", root.join("target")))?;
    Ok(root.join("bin/specgen"))
}

impl App {
    /// `manifest` goes on from inside `[dependencies]`, where the runtime is.
    pub fn new(name: &str, manifest: &str) -> Setup<Self> {
        let app = Self { name: name.to_owned(), folder: scratch().join(name) };
        let runtime = in_workspace("runtime");
        app.write(
            "Cargo.toml",
            format!(
                "[package]\nname = {name:?}\nedition = \"2024\"\n\n[dependencies]\n\
                 specgen-runtime = {{ path = {runtime:?}, features = [\"digest\", \"phf\"] }}\n\
                 {manifest}\n{PROFILES}"
            ),
        )?;
        fs::copy(in_workspace("Cargo.lock"), app.folder.join("Cargo.lock"))?;
        Ok(app)
    }

    /// Leaves a file that is up to date untouched, so that cargo does not build it again.
    pub fn write(&self, path: impl AsRef<Path>, contents: impl AsRef<[u8]>) -> Setup<()> {
        let path = self.folder.join(path);
        if !fs::read(&path).is_ok_and(|old| old == contents.as_ref()) {
            fs::create_dir_all(path.parent().unwrap_or(&self.folder))?;
            fs::write(path, contents)?;
        }
        Ok(())
    }

    /// Copies a file or a folder of the workspace into `src`.
    pub fn include(&self, source: &str) -> Setup<()> {
        let source = in_workspace(source);
        let files = match source.is_dir() {
            true => fs::read_dir(&source)?.map(|entry| Ok(entry?.path())).collect::<Setup<_>>()?,
            false => vec![source.clone()],
        };
        for file in files {
            let relative = file.strip_prefix(source.parent().unwrap_or(&source))?;
            self.write(Path::new("src").join(relative), fs::read(&file)?)?;
        }
        Ok(())
    }

    pub fn build(&self, profile: &str) -> Setup<Build> {
        let target = scratch().join("target");
        let mut cargo = Command::new(env!("CARGO"));
        cargo.args(["build", "--quiet", "--profile", profile]).current_dir(&self.folder);
        // A cache of generated source would leave specgen nothing to do.
        let cache = self.folder.join("cache");
        let _ = fs::remove_dir_all(&cache);
        cargo.env("CARGO_TARGET_DIR", &target).env("SPECGEN_CACHE_DIR", cache);
        let used = Used::by(&mut cargo)?;
        let program = format!("{}{}", self.name, std::env::consts::EXE_SUFFIX);
        Ok(Build {
            program: target.join(if profile == "dev" { "debug" } else { profile }).join(program),
            used,
        })
    }

    /// Builds the crate from `files`, with nothing but its dependencies built before.
    /// Also gives the bytes that they add to an empty program.
    pub fn build_afresh(&self, profile: &str, files: &[(&str, String)]) -> Setup<(Build, u64)> {
        files.iter().try_for_each(|(path, _)| self.write(path, "fn main() {}"))?;
        let empty = fs::metadata(self.build(profile)?.program)?.len();
        files.iter().try_for_each(|(path, contents)| self.write(path, contents))?;
        let build = self.build(profile)?;
        let added = fs::metadata(&build.program)?.len().saturating_sub(empty);
        Ok((build, added))
    }
}

/// A program that keeps the code of `run_one` and `run` of the module `query`.
pub const KEEPS_QUERY: &str =
    "fn main() { std::hint::black_box([query::run_one as *const (), query::run as *const ()]); }";
