//! Queries for packs, and seeded damage to their packs. With its checksum mended, a damaged pack
//! must be refused or else answer requests.

mod damage;
mod sample;

use std::ops::Range;
use std::path::Path;
use std::process::Command;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use fastrand::Rng;
use specgen::backend::cargo::Profile;
use specgen::backend::{self, Process, Row};
use specgen::{Error, ErrorKind, Result, Storage, explain};
use specgen_ir::Home;

pub use self::damage::seal;
pub use self::sample::{QUERIES, Refit, Sample, trained};
use crate::run::{Backend, Job, Session, caught};
use crate::{cases, path};

/// A mutant that takes longer has hung.
const PATIENCE: Duration = Duration::from_secs(60);
/// Enough for a model to be scored in a batch.
const MOST_REQUESTS: usize = 16;
/// Folders, from `tests/data/trained`, that have each kind of model between them.
const TRAINED: [&str; 9] = [
    "retrained_lightgbm_1",
    "retrained_xgboost_1",
    "retrained_onnx_1",
    "frames_lightgbm",
    "frames_xgboost",
    "../reported/model_catboost_categories",
    "lightgbm_leaves",
    "xgboost_explained",
    "onnx_text",
];

/// The options of the command.
#[derive(clap::Args)]
pub struct Args {
    /// How many damaged packs to open
    #[arg(long, default_value_t = 100_000)]
    count: u64,
    /// The first seed
    #[arg(long, default_value_t = 0)]
    seed: u64,
}

/// A running query, with its intact pack and its requests.
pub struct Victim<'a> {
    /// It runs the query.
    pub process: Process,
    /// The pack that is damaged.
    pub pack: &'a [u8],
    /// What it is asked.
    pub requests: &'a [Row],
}

/// Opens and explains one mutant, and gives whether it answered.
fn trial(victim: &mut Victim, seed: u64, folder: &Path) -> Result<bool> {
    let Victim { process, pack, requests } = victim;
    let mutant = damage::damage(&mut Rng::with_seed(seed), pack);
    let [old, new] = ["old", "new"].map(|name| folder.join(name));
    std::fs::write(&old, pack).and(std::fs::write(&new, &mutant)).map_err(Error::io)?;
    for (first, later) in [(&new, None), (&old, Some(&*new))] {
        let fault = explain::packs(first, later).err();
        fault.filter(|error| error.kind() != ErrorKind::Refused).map_or(Ok(()), Err)?;
    }
    let opens = process.load(&mutant)?.is_ok();
    if opens {
        process.ask_each_way(&requests[..requests.len().min(MOST_REQUESTS)])?;
    }
    Ok(opens)
}

/// Damages a victim's pack for each seed, and gives how many of the mutants opened.
pub fn mutate(mut victim: Victim, seeds: Range<u64>) -> Result<u64> {
    let folder = tempfile::tempdir().map_err(Error::io)?;
    let ((progress, beats), id) = (channel(), victim.process.id().to_string());
    std::thread::spawn(move || {
        let silence = std::iter::repeat_with(|| beats.recv_timeout(PATIENCE)).find_map(Result::err);
        if silence == Some(RecvTimeoutError::Timeout) {
            eprintln!("a mutant hangs, so its process is ended");
            let _ = Command::new("kill").arg(id).status();
        }
    });
    let each = seeds.map(|seed| {
        let _ = progress.send(());
        let opened = caught(|| trial(&mut victim, seed, folder.path()));
        opened.map(u64::from).map_err(|error| Error::internal(format!("seed {seed}: {error}")))
    });
    each.sum()
}

/// Damages the packs of the sample queries, of trained models, and of each case that has a table.
pub fn main(&Args { count, seed }: &Args) -> Result<bool> {
    let mut jobs: Vec<(String, Job)> = Vec::new();
    let sample = Sample::new(Refit { is_odd: true, ..Refit::STORED })?;
    for query in QUERIES {
        let (_, built) = sample.build(query, Storage::Pack)?;
        jobs.push((query.into(), built.job(Backend::Compiled, sample.requests.clone())?));
    }
    for name in TRAINED {
        let (built, requests) = trained(name)?;
        jobs.push((name.into(), built.job(Backend::Compiled, requests)?));
    }
    let mut session = Session::default();
    let has_table =
        |job: &Job| job.program.tables.iter().any(|it| matches!(it.home, Home::Bound(_)));
    for case in cases::load_all(&[path("cases")])? {
        let job = case.job(session.empty()?, Backend::Compiled, Storage::Pack);
        jobs.extend(job.ok().filter(has_table).map(|job| (case.place, job)));
    }
    let units: Vec<_> = jobs.iter().filter_map(|(_, job)| job.unit.as_ref()).collect();
    let program = backend::build_many(&units, Profile::Quick)?;

    // The first jobs have far more in their packs, so each gets the share of many cases.
    let share = |at: usize| if at < QUERIES.len() + TRAINED.len() { 10 } else { 1 };
    let shares: u64 = (0..jobs.len()).map(share).sum();
    let (mut given, mut opened, mut is_well) = (0, 0, true);
    for (at, ((name, job), unit)) in jobs.iter().zip(&units).enumerate() {
        let seeds = [given, given + share(at)].map(|given| seed + count * given / shares);
        given += share(at);
        let (pack, requests) = (unit.pack.as_deref().unwrap_or_default(), &job.requests[..]);
        match mutate(Victim { process: program.start(at)?, pack, requests }, seeds[0]..seeds[1]) {
            Ok(count) => opened += count,
            Err(error) => {
                println!("{name}: {error}");
                is_well = false;
            }
        }
    }
    println!("of {count} damaged packs of {} queries, {opened} opened and answered", jobs.len());
    Ok(is_well)
}
