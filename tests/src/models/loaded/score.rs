//! Opens a model and scores it. A loaded model runs on one instruction set, so the static kernels
//! take the same bytes through all of them.

use fastrand::Rng;
use specgen_ir::weights::Real::{self, F32, F64};
use specgen_runtime::__v1::Full;
use specgen_runtime::__v1::model::{self as runtime, Level, ROWS, loaded};
use specgen_runtime::{Arena, List};

use super::super::forests::point;
use super::super::kernels::instantiate;
use super::{Sample, View};

type Opened = Result<(), &'static str>;

/// Panics if a kernel does, or if its answer or its use of the arena is out of line.
pub(super) fn score(rng: &mut Rng, sample: &Sample, is_intact: bool) -> Opened {
    let inputs = sample.shape.inputs;
    let mut rows = [f64::INFINITY, f64::NEG_INFINITY, f64::NAN].map(|x| vec![x; inputs]).to_vec();
    for spread in [4, 100, 5000] {
        rows.push((0..inputs).map(|_| point(rng, spread)).collect());
    }
    let trial = &Trial { sample, is_intact, rows, arena: Arena::new() };
    match sample.view {
        View::Forest(F32) => forest::<f32>(trial, F32),
        View::Forest(F64) => forest::<f64>(trial, F64),
        View::Dense(F32, F32) => dense::<f32, f32>(trial),
        View::Dense(F32, F64) => dense::<f32, f64>(trial),
        View::Dense(F64, _) => dense::<f64, f64>(trial),
        View::Network(F32) => network::<f32>(trial),
        View::Network(F64) => network::<f64>(trial),
        View::Nearest => nearest(trial),
    }?;
    // It holds what all the calls took, in chunks that double. The greatest k sets the constant.
    assert!(trial.arena.capacity() <= 256 * sample.bytes.len() + (8 << 20));
    Ok(())
}

struct Trial<'a> {
    sample: &'a Sample,
    is_intact: bool,
    rows: Vec<Vec<f64>>,
    arena: Arena,
}

impl Trial<'_> {
    fn rows<T: runtime::Real>(&self) -> Vec<Vec<T>> {
        self.rows.iter().map(|row| row.iter().map(|&x| T::narrow(x)).collect()).collect()
    }

    /// The bits of an answer for each row, each of which must have the shape's outputs.
    fn answers<'r, T: runtime::Real + 'r>(
        &self,
        get: impl Fn(usize) -> Result<List<'r, T>, Full>,
    ) -> Vec<u64> {
        let bits = |x: f64| if x.is_nan() { u64::MAX } else { x.to_bits() };
        let answers = (0..self.rows.len()).flat_map(|row| {
            let answer = get(row).unwrap();
            assert_eq!(answer.len(), self.sample.shape.outputs);
            answer.parts().0.iter().map(|x| bits(x.widen()))
        });
        answers.collect()
    }

    /// Damage may reach one kernel and not another.
    #[track_caller]
    fn agree<T: PartialEq>(&self, ours: &[T], others: &[T]) {
        assert!(!self.is_intact || ours == others, "the kernels differ");
    }
}

/// Takes the rows through a batch of any type, after slots and counts that are out of its range.
macro_rules! in_batch {
    ($trial:expr, $batch:expr, $rows:expr) => {{
        let mut batch = $batch;
        if $trial.is_intact {
            batch.put(usize::MAX, &$rows[0]);
            batch.score(usize::MAX);
            batch.score(0);
        }
        $rows.iter().enumerate().for_each(|(slot, row)| batch.put(slot, row));
        batch.score($rows.len());
        assert!([$rows.len(), ROWS, usize::MAX].iter().all(|&slot| batch.get(slot).is_err()));
        $trial.answers(|slot| batch.get(slot))
    }};
}

/// Damage to a pack's other values can give an intact model too few inputs, or too many.
macro_rules! with_other_lengths {
    ($trial:expr, $model:expr, $zero:expr) => {
        let (shape, arena) = ($trial.sample.shape, &Arena::new());
        for x in
            [0, shape.inputs + 3].map(|len| vec![$zero; len]).iter().filter(|_| $trial.is_intact)
        {
            assert_eq!($model.score(arena, x).unwrap().len(), shape.outputs);
            if let Some(mut batch) = $model.batch(arena, usize::MAX) {
                batch.put(0, x);
                batch.score(1);
                assert_eq!(batch.get(0).unwrap().len(), shape.outputs);
            }
        }
    };
}

fn forest<T: runtime::Real>(trial: &Trial, real: Real) -> Opened {
    let Trial { sample: Sample { bytes, size, shape, .. }, rows, arena, .. } = trial;
    let forest = loaded::Forest::<T>::open(bytes, *size, *shape)?;
    let ours = trial.answers(|row| forest.score(arena, &rows[row]));
    with_other_lengths!(trial, forest, 0.0);
    let batch = forest.batch(arena, usize::MAX);
    let has_batch = batch.map(|batch| trial.agree(&ours, &in_batch!(trial, batch, rows))).is_some();
    instantiate!(static_forest(trial, &ours, has_batch) for real, *size, [0, 8, 16, 32, 64, 128, 256]);
    Ok(())
}

fn static_forest<T: runtime::Real, const LEAVES: usize>(
    trial: &Trial,
    ours: &[u64],
    has_batch: bool,
) {
    let Trial { sample, rows, arena, .. } = trial;
    let forest = runtime::Forest::<T, LEAVES>::new(&sample.bytes);
    let forest = if sample.shape.takes_start { forest.taking_start() } else { forest };
    for level in Level::available() {
        trial.agree(ours, &trial.answers(|row| forest.score_on(level, arena, &rows[row])));
        let batch = forest.batch_on(level, arena);
        assert_eq!(batch.is_some(), has_batch);
        let Some(mut batch) = batch else { continue };
        rows.iter().enumerate().for_each(|(slot, row)| batch.put(slot, row));
        batch.score(rows.len());
        trial.agree(ours, &trial.answers(|slot| batch.get(slot)));
    }
}

fn dense<T: runtime::Real, S: runtime::Real>(trial: &Trial) -> Opened {
    let Trial { sample: Sample { bytes, size, shape, .. }, arena, .. } = trial;
    let (dense, rows) = (loaded::Dense::<T, S>::open(bytes, *size, *shape)?, trial.rows());
    let ours = trial.answers(|row| dense.score(arena, &rows[row]));
    match size {
        1 => static_dense::<T, S, 1>(trial, &ours),
        2 => static_dense::<T, S, 2>(trial, &ours),
        4 => static_dense::<T, S, 4>(trial, &ours),
        8 => static_dense::<T, S, 8>(trial, &ours),
        16 => static_dense::<T, S, 16>(trial, &ours),
        32 => static_dense::<T, S, 32>(trial, &ours),
        _ => static_dense::<T, S, 64>(trial, &ours),
    }
    Ok(())
}

fn static_dense<T: runtime::Real, S: runtime::Real, const PANEL: usize>(
    trial: &Trial,
    ours: &[u64],
) {
    let (dense, rows) = (runtime::Dense::<T, S, PANEL>::new(&trial.sample.bytes), trial.rows());
    for level in Level::available() {
        trial.agree(ours, &trial.answers(|row| dense.score_on(level, &trial.arena, &rows[row])));
    }
}

fn network<T: runtime::Real>(trial: &Trial) -> Opened {
    let Trial { sample: Sample { bytes, size, shape, .. }, arena, .. } = trial;
    let (network, rows) = (loaded::Network::<T>::open(bytes, *size, *shape)?, trial.rows());
    let ours = trial.answers(|row| network.score(arena, &rows[row]));
    with_other_lengths!(trial, network, T::ZERO);
    trial.agree(&ours, &in_batch!(trial, network.batch(arena, 40).unwrap(), rows));
    let network = runtime::Network::<T>::new(bytes);
    for level in Level::available() {
        trial.agree(&ours, &trial.answers(|row| network.score_on(level, arena, &rows[row])));
        let batch = network.batch_on(level, arena, rows.len()).unwrap();
        trial.agree(&ours, &in_batch!(trial, batch, rows));
    }
    Ok(())
}

fn nearest(trial: &Trial) -> Opened {
    use runtime::{MAGNITUDES, Nearest, PRODUCTS, SQUARES};
    let Trial { sample: Sample { bytes, size, shape, .. }, rows, arena, .. } = trial;
    let points = loaded::Nearest::open(bytes, *size, *shape)?;
    for x in rows.iter().chain([&Vec::new(), &vec![1.0; 9]]) {
        let ours = points.score(arena, x).unwrap().parts().0;
        assert!(ours.is_sorted() && ours.iter().all(|row| (1..bytes.len() as i64).contains(row)));
        for level in Level::available() {
            let others = match *size {
                SQUARES => Nearest::<SQUARES>::new(bytes).score_on(level, arena, x),
                MAGNITUDES => Nearest::<MAGNITUDES>::new(bytes).score_on(level, arena, x),
                _ => Nearest::<PRODUCTS>::new(bytes).score_on(level, arena, x),
            };
            trial.agree(ours, others.unwrap().parts().0);
        }
    }
    Ok(())
}
