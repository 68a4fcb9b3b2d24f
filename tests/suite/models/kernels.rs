//! The kernels against the plain evaluation.

use fastrand::Rng;
use specgen::model::{Dense, Real};
use specgen_tests::models::forests::{self, number};
use specgen_tests::models::kernels::check_dense;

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
