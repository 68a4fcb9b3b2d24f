//! Damages model files, and checks that each is then refused or else scored without a fault.

use std::fs;
use std::ops::Range;
use std::path::PathBuf;

use fastrand::Rng;
use specgen::{Error, ErrorKind, Result};
use specgen_ir::Builder;
use specgen_ir::types::Type;
use specgen_ir::value::Value;
use specgen_ir::weights::Kind;
use specgen_sql::functions::Arg;
use specgen_sql::model::{self, Arguments, Output, Predictor};

use super::kernels::{check_dense, check_forest, check_network};

/// Larger files add time and no kinds of fault.
const MOST_BYTES: u64 = 12_000;

const NUMBERS: [&str; 12] = [
    "0",
    "1",
    "-1",
    "2",
    "7",
    "-9",
    "255",
    "2147483647",
    "-2147483648",
    "4294967295",
    "1e999",
    "nan",
];

fn originals() -> std::io::Result<Vec<(PathBuf, Vec<u8>)>> {
    let mut paths = Vec::new();
    for set in ["data/edge-cases", "data/trained", "data/workloads"] {
        for case in fs::read_dir(crate::path(set))? {
            for file in fs::read_dir(case?.path().join("models")).into_iter().flatten() {
                let file = file?;
                paths.extend((file.metadata()?.len() <= MOST_BYTES).then(|| file.path()));
            }
        }
    }
    paths.sort();
    paths.into_iter().map(|path| fs::read(&path).map(|bytes| (path, bytes))).collect()
}

fn damage(rng: &mut Rng, bytes: &mut Vec<u8>) {
    let at = rng.usize(..bytes.len());
    let end = bytes.len().min(at + rng.usize(1..40));
    let is_text = str::from_utf8(bytes).is_ok();
    match rng.u8(..10) {
        0 => bytes.truncate(at + 1),
        1 => drop(bytes.drain(at..end - 1)),
        2 => drop(bytes.splice(at..at, bytes[at..end].to_vec())),
        3 => bytes[at] ^= 1 << rng.u8(..8),
        // Another number in a number's place keeps the syntax, and so reaches the checks behind it.
        _ if is_text => {
            let start = at + bytes[at..].iter().position(u8::is_ascii_digit).unwrap_or(0);
            let length = bytes[start..].iter().take_while(|c| b"0123456789.E-".contains(c)).count();
            drop(bytes.splice(start..start + length, NUMBERS[rng.usize(..NUMBERS.len())].bytes()));
        }
        _ => bytes[at] = [0, 1, 2, 3, 0x7f, 0x80, 0xff, rng.u8(..)][rng.usize(..8)],
    }
}

/// Writes the IR for a model, and runs its kernels.
fn score(predictor: &Predictor, rng: &mut Rng) -> Result<()> {
    let (mut b, ty) = (Builder::default(), Type::list(Type::Double));
    let features = Arg::new(&ty, b.input(0, &ty, false));
    let rounds = [None, Some("best".into()), Some(Value::Int(1))][rng.usize(..3)].clone();
    let mut call = Arguments { features: vec![features], rounds, ..Arguments::default() };
    // Not every model takes those, but NULL is of any type.
    if predictor.call(&mut b, &call, Output::ALL[rng.usize(..3)]).is_err() {
        let null = Arg::new(&Type::Null, b.null(&Type::Null));
        (call.features, call.rounds) = (vec![null; predictor.features], Some("all".into()));
        predictor.call(&mut b, &call, Output::ALL[rng.usize(..2)])?;
    }
    for model in predictor.models() {
        let mut numbers = |count| (0..count).map(|_| f64::from(rng.i8(-4..12))).collect::<Vec<_>>();
        match &model.kind {
            Kind::Forest(forest) => drop(check_forest(forest, &[numbers(forest.features)])),
            Kind::Network(network) => {
                check_network(network, &[numbers(network.0[0].product.inputs())])
            }
            Kind::Symmetric(trees) => assert_eq!(trees.eval(&numbers(64)).len(), trees.outputs),
            Kind::Nearest(_) => unreachable!("no file holds one"),
            Kind::Dense(dense) => check_dense(dense, &numbers(dense.inputs())),
        }
    }
    Ok(())
}

/// Tries a file for each seed, and gives how many were scored.
pub fn run(seeds: Range<u64>) -> Result<usize> {
    let originals = originals().map_err(Error::io)?;
    let scored = super::each_seed(seeds, |seed| {
        let rng = &mut Rng::with_seed(seed);
        let (path, mut bytes) = originals[rng.usize(..originals.len())].clone();
        (0..rng.u8(1..3)).for_each(|_| damage(rng, &mut bytes));
        let extension = path.extension().unwrap_or_default().to_string_lossy();
        // Some damage shows only in a call, such as categories that fit no feature.
        match model::read("damaged", &extension, &bytes).and_then(|read| score(&read, rng)) {
            Err(error) if error.kind() == ErrorKind::Refused => Ok(0),
            scored => scored.map(|()| 1),
        }
    });
    Ok(scored?.iter().sum())
}
