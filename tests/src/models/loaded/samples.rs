//! Small models of every kind and layout, the odd ones included.

use fastrand::Rng;
use specgen_ir::weights::{Dense, Layer, Measure, Nearest, Network, Real};
use specgen_pack::models::{self as layout, Laid, Single};
use specgen_runtime::__v1::model::loaded::Shape;
use specgen_runtime::__v1::model::{Activation, MOST_NEAREST};

use super::super::forests::{LEAVES, number, random_forest};
use super::{Sample, View};

pub(super) fn random(rng: &mut Rng, seed: u64) -> Sample {
    let real = rng.choice([Real::F32, Real::F64]).unwrap();
    let (view, (laid, shape)) = match seed % 8 {
        0 => {
            let sums = rng.choice([real, Real::F64]).unwrap();
            (View::Dense(real, sums), dense(rng, real, sums))
        }
        1 => (View::Network(real), network(rng, real)),
        2 => (View::Nearest, nearest(rng)),
        _ => (View::Forest(real), forest(rng, real)),
    };
    Sample { view, bytes: laid.bytes, size: laid.size, shape }
}

fn numbers(rng: &mut Rng, real: Real, count: usize) -> Vec<f64> {
    (0..count).map(|_| number(rng, real)).collect()
}

fn forest(rng: &mut Rng, real: Real) -> (Laid, Shape) {
    let (leaves, spread) = (rng.choice(LEAVES).unwrap(), rng.choice([4, 100, 5000]).unwrap());
    let single = [Single::Fastest, Single::Levels, Single::Masks, Single::Walk];
    let single = rng.choice(single).unwrap();
    let is_plain = single == Single::Levels || rng.bool();
    let whole = random_forest(rng, real, leaves, spread, is_plain);
    let trees = rng.choice([0, 1, 2, 5, 5, 9, 9, 20, 70, usize::MAX]).unwrap();
    let mut forest = whole.first(trees.min(whole.trees.len()));
    if rng.bool() {
        forest.compact();
    }
    let (outputs, takes_start) = (forest.start.len(), rng.u8(..4) == 0);
    forest.takes_start = takes_start;
    forest.features += if takes_start { outputs } else { 0 };
    (layout::forest(&forest, single), Shape { inputs: forest.features, outputs, takes_start })
}

fn dense(rng: &mut Rng, real: Real, sums: Real) -> (Laid, Shape) {
    let (inputs, outputs) = (rng.usize(..20), rng.choice([1, 2, 3, 8, 9, 32, 70]).unwrap());
    let (start, weights) = (numbers(rng, real, outputs), numbers(rng, real, inputs * outputs));
    let laid = layout::dense(&Dense { real, sums, start, weights });
    (laid, Shape { inputs, outputs, takes_start: false })
}

fn network(rng: &mut Rng, real: Real) -> (Laid, Shape) {
    use Activation::{Identity, Logistic, Relu, Softmax, Tanh};
    let inputs = rng.choice([0, 1, 9, 130]).unwrap();
    let (mut layers, mut width) = (Vec::new(), inputs);
    for _ in 0..rng.usize(1..4) {
        let outputs = rng.choice([1, 3, 9, 20, 70]).unwrap();
        let activation = rng.choice([Identity, Relu, Logistic, Tanh, Softmax]).unwrap();
        let layer = Layer::new(real, outputs, numbers(rng, real, width * outputs));
        layers.push(Layer { bias: numbers(rng, real, outputs), activation, ..layer });
        width = outputs;
    }
    (layout::network(&Network(layers)), Shape { inputs, outputs: width, takes_start: false })
}

fn nearest(rng: &mut Rng) -> (Laid, Shape) {
    use Measure::{Cosines, Magnitudes, Products, Squares};
    let measure = rng.choice([Squares, Magnitudes, Products, Cosines]).unwrap();
    let (inputs, k) = (rng.usize(1..6), rng.choice([1, 3, 8, MOST_NEAREST]).unwrap());
    let rows = 0..rng.choice([0, 32, 64, 150]).unwrap();
    let points = rows.map(|_| (rng.u8(..16) > 0).then(|| numbers(rng, Real::F64, inputs)));
    let (points, scales) = (points.collect(), vec![1.0; inputs]);
    let laid = layout::nearest(&Nearest { measure, k, scales, most: f64::MAX, points });
    (laid, Shape { inputs, outputs: 0, takes_start: false })
}
