//! Builds damaged queries and statics. Each must compile or be refused, within time and memory.

mod damage;

use std::fs;
use std::io::{BufRead, BufReader};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::mpsc::channel;
use std::time::Duration;

use fastrand::Rng;
use specgen::{Error, ErrorKind, Result};
use specgen_duck::check;
use specgen_duck::db::Db;
use specgen_ir::options::Options;

use crate::run::{self, Backend, Built, Job};

/// The folders of `tests/data` that are damaged.
const PROJECTS: [&str; 12] = [
    "mutate/fitted",
    "mutate/fitted",
    "mutate/inferred",
    "mutate/inferred",
    "mutate/nested",
    "mutate/nested",
    "workloads/zscore",
    "edge-cases/sql_duplicate_keys",
    "edge-cases/sql_hostile_names",
    "edge-cases/sql_left_joins",
    "edge-cases/sql_null_keys",
    "edge-cases/sql_unreached_errors",
];

/// The address space of a worker and of its rustc, in KiB. The stacks count towards it.
const MEMORY: u64 = 8 << 20;
/// How long one build, or one run of rustc, may take.
const BUILD_TIME: Duration = Duration::from_secs(60);
const RUSTC_TIME: Duration = Duration::from_secs(900);
/// How many seeds one worker takes.
const BATCH: u64 = 1000;

/// The options of the `mutate` command.
#[derive(clap::Args)]
pub struct Args {
    /// How many mutants to build
    #[arg(long, default_value_t = 10_000)]
    count: u64,
    /// The first mutant's seed
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// With `compiled`, rustc also compiles each mutant that is accepted
    #[arg(long, value_enum, default_value_t)]
    backend: Backend,
    /// Only write the first mutant's files into this folder
    #[arg(long)]
    write: Option<PathBuf>,
    /// Build in this process, and print a line before and after each step
    #[arg(long, hide = true)]
    worker: bool,
}

fn io(cause: std::io::Error) -> Error {
    Error::io(cause)
}

/// Writes the mutant of a seed into `folder`, and gives its query and its options.
fn write(seed: u64, folder: &Path) -> std::io::Result<(String, Options)> {
    let mut rng = Rng::with_seed(seed);
    let project = crate::path("data").join(PROJECTS[rng.usize(..PROJECTS.len())]);
    let names = fs::read_dir(project.join("statics"))?
        .map(|entry| Ok(Path::new("statics").join(entry?.file_name())));
    let mut statics = names.collect::<std::io::Result<Vec<PathBuf>>>()?;
    statics.sort();
    let existing =
        |name: &str| Some(PathBuf::from(name)).filter(|name| project.join(name).exists());
    let (input, fit, query) =
        (existing("input.txt"), existing("train.csv"), PathBuf::from("query.sql"));
    let others: Vec<&PathBuf> = statics.iter().chain(&input).chain(&fit).collect();
    let victim = if rng.bool() { &query } else { others[rng.usize(..others.len())] };
    fs::create_dir_all(folder.join("statics"))?;
    for &name in others.iter().chain([&&query]) {
        let content = fs::read(project.join(name))?;
        fs::write(
            folder.join(name),
            if name == victim { damage::damage(&mut rng, content) } else { content },
        )?;
    }
    let text = |name| {
        fs::read(folder.join(name)).map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
    };
    let input = input.map(text).transpose()?;
    Ok((
        text(query)?,
        Options { base: folder.to_owned(), statics, input, fit, ..Options::default() },
    ))
}

/// Builds one mutant, and holds it to DuckDB. It is `None` if the mutant is refused.
pub fn build(seed: u64, backend: Backend) -> Result<Option<Job>> {
    let folder = tempfile::tempdir().map_err(io)?;
    let (sql, options) = write(seed, folder.path()).map_err(io)?;
    let db = Db::open()?;
    let built = match Built::new(&db, &sql, options) {
        Ok(built) => built,
        Err(error) if error.kind() == ErrorKind::Internal => return Err(error),
        // Showing the error must not fail either.
        Err(error) => {
            return run::caught(|| Ok(error.in_source(&sql, None).to_string())).map(|_| None);
        }
    };
    let examples = run::caught(|| check::examples(&db, &built.prepared, &built.compiled))?;
    built.job(backend, examples.into_iter().map(|example| example.request).collect()).map(Some)
}

fn work(seeds: Range<u64>, backend: Backend) {
    let fail =
        |seed, error: &Error| println!("failed {seed}: {}", error.to_string().replace('\n', " "));
    let (mut accepted, mut jobs) = (Vec::new(), Vec::new());
    for seed in seeds {
        println!("building {seed}");
        match build(seed, backend) {
            Ok(Some(job)) => {
                println!("accepted");
                accepted.push(seed);
                jobs.push(job);
            }
            Ok(None) => {}
            Err(error) => fail(seed, &error),
        }
    }
    println!("running");
    for (seed, answers) in accepted.into_iter().zip(run::run(&jobs.iter().collect::<Vec<_>>())) {
        answers.err().inspect(|error| fail(seed, error));
    }
}

#[derive(Default)]
struct Tally {
    accepted: u64,
    failed: u64,
}

/// Has a worker build some seeds, and gives the first that it did not reach.
fn supervise(seeds: Range<u64>, backend: Backend, tally: &mut Tally) -> std::io::Result<u64> {
    let mut worker = Command::new("sh")
        .args(["-c", &format!("ulimit -v {MEMORY}; exec \"$0\" \"$@\"")])
        .arg(std::env::current_exe()?)
        .args(["mutate", "--worker", &format!("--backend={backend:?}").to_lowercase()])
        .args([format!("--seed={}", seeds.start), format!("--count={}", seeds.end - seeds.start)])
        .stdout(Stdio::piped())
        .spawn()?;
    let (sender, lines) = channel();
    let output = worker.stdout.take().into_iter().flat_map(|out| BufReader::new(out).lines());
    std::thread::spawn(move || output.map_while(|line| sender.send(line.ok()?).ok()).count());
    let (mut seed, mut patience) = (seeds.start, BUILD_TIME);
    let silence = loop {
        match lines.recv_timeout(patience) {
            Ok(line) => match line.split_once(' ').unwrap_or((&line, "")) {
                ("building", number) => seed = number.parse().unwrap_or(seed),
                ("accepted", _) => tally.accepted += 1,
                ("running", _) => patience = RUSTC_TIME,
                _ => {
                    println!("{line}");
                    tally.failed += 1;
                }
            },
            Err(silence) => break silence,
        }
    };
    if silence == std::sync::mpsc::RecvTimeoutError::Timeout {
        worker.kill()?;
    }
    let status = worker.wait()?;
    if !status.success() {
        println!("failed {seed}: the worker hung or died, with {status}");
        tally.failed += 1;
    }
    Ok(seed + 1)
}

/// Gives whether no mutant failed.
pub fn main(args: &Args) -> Result<bool> {
    let (mut next, end) = (args.seed, args.seed + args.count);
    let mut tally = Tally::default();
    if let Some(folder) = &args.write {
        write(next, folder).map_err(io)?;
    } else if args.worker {
        work(next..end, args.backend);
    } else {
        while next < end {
            next = supervise(next..end.min(next + BATCH), args.backend, &mut tally).map_err(io)?;
        }
        println!("{} mutants: {} accepted, {} failed", args.count, tally.accepted, tally.failed);
    }
    Ok(tally.failed == 0)
}
