//! Refuses an output that would take the place of an input.

use std::fs;
use std::path::{Path, PathBuf};

use same_file::is_same_file;
use specgen_duck::statics::{Data, Sources};
use specgen_ir::error::{Error, Result};
use specgen_ir::options::Options;

/// How the names of the files that `specgen build` writes or removes end.
const PRODUCTS: [&str; 13] = [
    "a",
    "dll",
    "duckdb_extension",
    "dylib",
    "h",
    "lib",
    "mjs",
    "pyd",
    "pyi",
    "so",
    "ts",
    "wasm",
    "whl",
];

/// All that a command reads.
pub struct Inputs {
    files: Vec<PathBuf>,
    /// The folders whose files are the parts of one table.
    parted: Vec<PathBuf>,
}

impl Inputs {
    /// `read` is what compiling the query in the file `query` read.
    pub fn new(query: &Path, read: &[PathBuf], options: &Options) -> Result<Self> {
        let sources = Sources::find(options)?;
        let rows = options.rows.as_ref().map(|path| Data::find(&options.base.join(path)));
        let rows = rows.transpose()?;
        let (mut files, mut parted) = ([read, &[query.to_owned()]].concat(), Vec::new());
        files.extend(rows.iter().flat_map(|rows| rows.files.clone()));
        for data in sources.tables().map(|(_, data)| data).chain(&sources.fit).chain(&rows) {
            parted.extend_from_slice(&data.folders);
        }
        files.retain(|path| path.is_file());
        Ok(Self { files, parted })
    }

    /// For the `-o` of `run` and `emit`.
    pub fn spare_from_file(&self, out: &Path) -> Result<()> {
        self.check_place(out)?;
        self.check_file(out)
    }

    /// For the `-o` of `build`, which may be the inputs' own folder.
    pub fn spare_from_products(&self, folder: &Path) -> Result<()> {
        self.check_place(folder)?;
        let found = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
        let mut products = found.filter(|path| {
            PRODUCTS
                .iter()
                .any(|end| path.extension().is_some_and(|it| it.eq_ignore_ascii_case(end)))
        });
        products.try_for_each(|path| self.check_file(&path))
    }

    fn check_file(&self, out: &Path) -> Result<()> {
        // Opening a pipe to compare it would wait for a writer.
        let is_out = |input: &&PathBuf| out.is_file() && is_same_file(input, out).unwrap_or(false);
        let Some(input) = self.files.iter().find(is_out) else { return Ok(()) };
        let (out, input) = (out.display(), input.display());
        Err(Error::usage(format!("cannot write {out}: it would replace the input {input}"))
            .help("give `-o` a path that is no input, and lies in no folder of inputs"))
    }

    /// A file among the parts of a table would be read as more of its rows the next time.
    fn check_place(&self, out: &Path) -> Result<()> {
        let whole = std::path::absolute(out).unwrap_or_default();
        let real = whole.ancestors().find_map(|path| fs::canonicalize(path).ok());
        let real = real.unwrap_or_default();
        let holds_out = |folder: &&PathBuf| {
            let mut around = real.ancestors().filter(|place| place.is_dir());
            around.any(|place| is_same_file(folder, place).unwrap_or(false))
        };
        let Some(folder) = self.parted.iter().find(holds_out) else { return Ok(()) };
        let (out, folder) = (out.display(), folder.display());
        Err(Error::usage(format!(
            "cannot write {out}: all that is in {folder} is read as an input"
        ))
        .help("give `-o` a path outside that folder"))
    }
}
