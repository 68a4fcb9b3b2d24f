//! Every kernel, on every instruction set of this machine, against the plain evaluation.

use specgen_ir::weights::forest::Forest;
use specgen_ir::weights::{Dense, Network, Real};
use specgen_pack::models::{self as layout, Laid, Single};
use specgen_runtime::__v1::model::{self as runtime, Level};
use specgen_runtime::{Arena, List};

/// Calls `$check::<T, SIZE>` for a precision and a size that are known only at run time.
macro_rules! instantiate {
    ($check:ident $args:tt for $real:expr, $size:expr, [$($known:literal),+]) => {
        match ($real, $size) {
            $((Real::F32, $known) => $check::<f32, $known> $args,
            (Real::F64, $known) => $check::<f64, $known> $args,)+
            other => panic!("{other:?} is not a layout"),
        }
    };
}

pub(super) use instantiate;

#[track_caller]
fn assert_same<T: runtime::Real>(ours: List<'_, T>, plain: &[f64], what: &str) {
    let bits = |x: f64| if x.is_nan() { u64::MAX } else { x.to_bits() };
    let ours: Vec<u64> = ours.iter().map(|x| bits(x.unwrap().widen())).collect();
    assert_eq!(ours, plain.iter().map(|&x| bits(x)).collect::<Vec<_>>(), "{what}");
}

/// Panics unless the kernels give the plain walk's bits. Gives the names of those that ran.
pub fn check_forest(forest: &Forest, rows: &[Vec<f64>]) -> Vec<String> {
    let plain: Vec<Vec<f64>> = rows.iter().map(|row| forest.eval(row)).collect();
    let kernels = [Single::Levels, Single::Masks, Single::Walk];
    let mut all = kernels.map(|single| layout::forest(forest, single)).to_vec();
    all.sort_by(|a, b| a.summary.cmp(&b.summary));
    all.dedup_by(|a, b| a.summary == b.summary);
    for laid in &all {
        instantiate!(run_forest(laid, rows, &plain) for forest.real, laid.size, [0, 8, 16, 32, 64, 128, 256]);
    }
    all.into_iter().map(|laid| laid.summary).collect()
}

fn run_forest<T: runtime::Real, const LEAVES: usize>(
    laid: &Laid,
    rows: &[Vec<f64>],
    plain: &[Vec<f64>],
) {
    let (view, arena) = (runtime::Forest::<T, LEAVES>::new(&laid.bytes), Arena::new());
    for level in Level::available() {
        let what = format!("on {}: {}", level.name(), laid.summary);
        for (row, plain) in rows.iter().zip(plain).take(24) {
            assert_same(view.score_on(level, &arena, row).unwrap(), plain, &what);
        }
        let batch = view.batch_on(level, &arena);
        assert_eq!(batch.is_some(), laid.has_batches, "{what}");
        let Some(mut batch) = batch else { continue };
        // Twice, to show that a batch is empty again once it is scored.
        for part in [0..1, 1..rows.len()].into_iter().filter(|part| !part.is_empty()) {
            rows[part.clone()].iter().enumerate().for_each(|(at, row)| batch.put(at, row));
            batch.score(part.len());
            for (at, plain) in plain[part].iter().enumerate() {
                assert_same(batch.get(at).unwrap(), plain, &what);
            }
        }
    }
}

/// Panics unless the kernel gives the bits of the plain sums.
pub fn check_dense(dense: &Dense, x: &[f64]) {
    let laid = layout::dense(dense);
    instantiate!(run_dense(dense, &laid.bytes, x) for dense.real, laid.size, [1, 2, 4, 8, 16, 32, 64]);
}

fn run_dense<T: runtime::Real, const PANEL: usize>(dense: &Dense, bytes: &[u8], x: &[f64]) {
    let (view, arena) = (runtime::Dense::<T, T, PANEL>::new(bytes), Arena::new());
    let narrow: Vec<T> = x.iter().map(|&x| T::narrow(x)).collect();
    for level in Level::available() {
        assert_same(view.score_on(level, &arena, &narrow).unwrap(), &dense.eval(x), level.name());
    }
}

/// Panics unless the kernels give the bits of the plain layers, alone and in a batch.
pub fn check_network(network: &Network, rows: &[Vec<f64>]) {
    match network.real() {
        Real::F32 => run_network::<f32>(network, rows),
        Real::F64 => run_network::<f64>(network, rows),
    }
}

fn run_network<T: runtime::Real>(network: &Network, rows: &[Vec<f64>]) {
    let (laid, arena) = (layout::network(network), Arena::new());
    let view = runtime::Network::<T>::new(&laid.bytes);
    let narrow = rows.iter().map(|row| row.iter().map(|&x| T::narrow(x)).collect());
    let narrow: Vec<Vec<T>> = narrow.collect();
    let plain: Vec<Vec<f64>> = rows.iter().map(|row| network.eval(row)).collect();
    for level in Level::available() {
        let what = format!("on {}: {}", level.name(), laid.summary);
        for (x, plain) in narrow.iter().zip(&plain) {
            assert_same(view.score_on(level, &arena, x).unwrap(), plain, &what);
        }
        // Less than a line of requests, lines that are not full, and lines with a few left over.
        for count in [6, 7, 13, 16, 19, 31, 46, 70] {
            let mut batch = view.batch_on(level, &arena, count).unwrap();
            narrow.iter().cycle().take(count).enumerate().for_each(|(at, x)| batch.put(at, x));
            batch.score(count);
            for (at, plain) in plain.iter().cycle().take(count).enumerate() {
                assert_same(batch.get(at).unwrap(), plain, &what);
            }
        }
    }
}
