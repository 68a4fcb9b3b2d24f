//! The command line, the builder and the backends, as a user meets them.

#[cfg(unix)]
mod cache;
mod download;
mod emit;
mod fitted;
mod groups;
#[cfg(unix)]
mod manual;
#[cfg(unix)]
mod outputs;
mod packs;
mod parity;
mod run;
mod scripts;
mod streams;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

const CLI: &str = env!("CARGO_BIN_EXE_cli");

/// Shared by the tests and kept between runs, so that the runtime is built once.
fn shared_cache() -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache")
}

/// A folder to run the command in.
struct Project {
    folder: TempDir,
    cache: PathBuf,
}

#[derive(Debug)]
struct Output {
    code: i32,
    out: String,
    err: String,
}

impl Project {
    fn new(files: &[(&str, &str)]) -> Self {
        let folder = tempfile::Builder::new().prefix("it's a \"project\" ").tempdir().unwrap();
        let project = Self { folder, cache: shared_cache() };
        files.iter().for_each(|(name, text)| project.write(name, text));
        project
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// The arguments are split at spaces, but for all that follows `--input`.
    fn command(&self, line: &str) -> Command {
        let (words, input) = line.split_once(" --input ").unzip();
        let mut command = Command::new(CLI);
        command.args(words.unwrap_or(line).split(' '));
        command.args(input.iter().flat_map(|input| ["--input", input]));
        command.current_dir(&self.folder).env("SPECGEN_CACHE_DIR", &self.cache);
        command
    }

    /// Runs the command, which must exit with `code`.
    #[track_caller]
    fn expect(&self, code: i32, line: &str) -> Output {
        let output = Output::from(self.command(line).output().unwrap());
        assert_eq!(output.code, code, "specgen {line}\n{}{}", output.out, output.err);
        output
    }
}

impl From<std::process::Output> for Output {
    fn from(output: std::process::Output) -> Self {
        let [out, err] =
            [output.stdout, output.stderr].map(|text| String::from_utf8(text).unwrap());
        Self { code: output.status.code().unwrap(), out, err }
    }
}
