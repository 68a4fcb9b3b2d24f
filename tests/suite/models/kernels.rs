//! The kernels against the plain evaluation.

use fastrand::Rng;
use specgen_ir::weights::{Dense, Layer, Network, Real};
use specgen_runtime::__v1::model::Activation;
use specgen_tests::models::forests::{self, number};
use specgen_tests::models::kernels::{check_dense, check_network};

#[test]
fn forests_agree_with_the_plain_walk() {
    let layouts = forests::run(0..32).unwrap();
    for kernel in ["by levels", "by masks", "walked", "bit-sliced"] {
        assert!(layouts.iter().filter(|layout| layout.contains(kernel)).count() >= 10, "{kernel}");
    }
}

#[test]
fn dense_layers_agree_with_the_plain_sums() {
    let rng = &mut Rng::with_seed(1);
    for real in [Real::F32, Real::F64] {
        for (inputs, outputs) in [(1, 1), (9, 1), (64, 10), (5, 32), (17, 150)] {
            let mut numbers = |count| (0..count).map(|_| number(rng, real)).collect::<Vec<f64>>();
            let dense = Dense {
                real,
                sums: real,
                start: numbers(outputs),
                weights: numbers(inputs * outputs),
            };
            for x in [numbers(inputs), numbers(inputs / 2), vec![f64::INFINITY]] {
                check_dense(&dense, &x);
            }
        }
    }
}

#[test]
fn networks_agree_with_the_plain_layers() {
    use Activation::{Identity, Logistic, Relu, Softmax, Tanh};
    let rng = &mut Rng::with_seed(1);
    let shapes: [(usize, &[_]); 4] = [
        (1, &[(1, Logistic)]),
        (9, &[(150, Relu), (20, Tanh), (3, Softmax)]),
        (200, &[(9, Identity), (70, Softmax)]),
        (130, &[(33, Relu)]),
    ];
    for (real, (inputs, layers)) in
        [Real::F32, Real::F64].into_iter().flat_map(|real| shapes.map(|it| (real, it)))
    {
        let mut numbers =
            |count| (0..count).map(|_| real.round(rng.f64() - 0.5)).collect::<Vec<f64>>();
        let (mut network, mut width) = (Network(Vec::new()), inputs);
        for &(outputs, activation) in layers {
            let mut weights = numbers(width * outputs);
            // Zero times infinity is NaN, so then a zero cannot be passed over.
            weights[0] = if width == 130 { f64::INFINITY } else { weights[0] };
            let layer = Layer::new(real, outputs, weights);
            network.0.push(Layer { bias: numbers(outputs), activation, ..layer });
            width = outputs;
        }
        let mut sparse = |zero: f64| numbers(inputs).into_iter().map(|x| x.max(zero)).collect();
        // Some inputs are then zero in a whole batch.
        check_network(&network, &[sparse(0.0), sparse(0.0), vec![0.0; inputs]]);
        check_network(&network, &[vec![0.0; inputs]]);
        let sparse = sparse(-0.0);
        let special = [0.0, 1e4, f64::NAN, f64::INFINITY].map(|x| vec![x; inputs]);
        check_network(&network, &[&[numbers(inputs), sparse], &special[..]].concat());
    }
}
