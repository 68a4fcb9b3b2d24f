//! The compiled backend: emitted modules, joined to the driver and built as one program.

use std::fmt::Write;
use std::path::PathBuf;
use std::sync::Arc;

use specgen_duck::check::Answer;
use specgen_duck::compile::Compiled;
use specgen_duck::front::Prepared;
use specgen_emit::{self, Emitted};
use specgen_ir::error::{Error, Result};
use specgen_ir::options::Options;

use super::Row;
use super::cargo::{Package, Profile};
use super::process::Process;

const DRIVER: &str = include_str!("driver.rs");

/// The source of one query, ready to be built.
#[derive(Clone, Debug)]
pub struct Unit {
    source: String,
    /// What lets the driver read and write its structs.
    glue: String,
    features: Vec<&'static str>,
    /// The number of inputs, if a request is several rows.
    width: Option<usize>,
    has_stream: bool,
    /// If it was compiled for one.
    pub pack: Option<Arc<[u8]>>,
}

impl Unit {
    pub fn new(prepared: &Prepared, compiled: &Compiled, options: &Options) -> Result<Self> {
        // These only add items, which would need more crates.
        let options = Options { derive: Vec::new(), arrow: false, ..options.clone() };
        let unit = crate::emit(prepared, compiled, &options, &[]).map(Self::from)?;
        let pack =
            compiled.binding.as_ref().map(|it| it.pack(&compiled.program, &prepared.fingerprint));
        Ok(Self { pack: pack.transpose()?.map(Arc::from), ..unit })
    }
}

impl From<Emitted> for Unit {
    fn from(Emitted { source, features, structs, has_group, has_stream, .. }: Emitted) -> Self {
        let glue = structs.iter().map(|row| {
            let lifetime = if row.borrows { "<'a>" } else { "" };
            format!("row!({}{lifetime} {{ {} }});\n", row.name, row.fields.join(" "))
        });
        let width = has_group.then(|| structs[0].fields.len());
        Self { source, glue: glue.collect(), features, width, has_stream, pack: None }
    }
}

/// Queries that were built as one program. Their packs are no part of it.
pub struct Executable {
    path: PathBuf,
    packs: Vec<Option<Arc<[u8]>>>,
    /// Each one's `width` and `has_stream`.
    forms: Vec<(Option<usize>, bool)>,
}

impl Executable {
    /// Starts the query at a position, with its pack open.
    pub fn start(&self, position: usize) -> Result<Process> {
        let (width, has_stream) = self.forms[position];
        let mut process = Process::start(&self.path, position)?.with_groups(width);
        process.has_stream = has_stream;
        if let Some(pack) = &self.packs[position] {
            process.load(pack)?.map_err(Error::internal)?;
        }
        Ok(process)
    }
}

/// Builds the units as one program, in which each has its position.
pub fn build(units: &[&Unit], profile: Profile) -> Result<Executable> {
    let mut main = "#![allow(warnings)]\n#[macro_use]\nmod driver;\n".to_owned();
    let mut files = Vec::new();
    for (at, Unit { source, glue, .. }) in units.iter().enumerate() {
        let _ = writeln!(main, "mod q{at};\nmod glue{at} {{\nuse super::q{at}::*;\n{glue}}}");
        files.push((format!("src/q{at}.rs"), source.as_str()));
    }
    let packs: Vec<_> = units.iter().map(|unit| unit.pack.clone()).collect();
    let handler = |(at, unit): (usize, &&Unit)| {
        let pack = if unit.pack.is_some() { " with a pack" } else { "" };
        let form = match (unit.width, unit.has_stream) {
            (Some(_), _) => ", groups",
            (_, true) => ", events",
            _ => "",
        };
        format!("handler!(q{at}{pack}{form}), ")
    };
    let handlers: String = units.iter().enumerate().map(handler).collect();
    let _ = writeln!(main, "static HANDLERS: &[driver::Handler] = &[{handlers}];");
    main += "fn main() { driver::serve(HANDLERS) }\n";
    let mut files: Vec<_> = files.iter().map(|(path, source)| (path.as_str(), *source)).collect();
    files.extend([("src/main.rs", main.as_str()), ("src/driver.rs", DRIVER)]);

    let mut features: Vec<_> = units.iter().flat_map(|unit| unit.features.clone()).collect();
    features.sort_unstable();
    features.dedup();
    let manifest = match profile {
        Profile::Fastest => "[features]\ndefault = [\"bench\"]\nbench = []",
        Profile::Quick | Profile::Optimised => "",
    };
    let package = Package { manifest, runtime_features: &features, files: &files, profile };
    let path = package.build(&[&format!("query{}", std::env::consts::EXE_SUFFIX)])?.remove(0);
    Ok(Executable {
        path,
        packs,
        forms: units.iter().map(|unit| (unit.width, unit.has_stream)).collect(),
    })
}

/// Builds the units as one unoptimised crate, and gives each one's answers to its requests.
pub fn run_many(jobs: &[(&Unit, &[Row])]) -> Result<Vec<Vec<Answer>>> {
    let units: Vec<_> = jobs.iter().map(|(unit, _)| *unit).collect();
    let program = build(&units, Profile::Quick)?;
    let run = |(at, (_, requests)): (usize, &(_, &[Row]))| {
        let answers = program.start(at)?.answers(requests);
        answers.map_err(|error| error.help(format!("it is the query at position {at}")))
    };
    jobs.iter().enumerate().map(run).collect()
}
