//! Random forests, fed values on and beside their thresholds.

use std::ops::Range;

use fastrand::Rng;
use specgen::Result;
use specgen_ir::weights::Real;
use specgen_ir::weights::forest::{Forest, Part, Test};
use specgen_runtime::__v1::model::ROWS;

const SPECIAL: [f64; 7] = [f64::NAN, f64::INFINITY, f64::NEG_INFINITY, 0.0, -0.0, f64::MAX, 5e-324];

/// The most leaves in a tree, for each layout.
pub(super) const LEAVES: [usize; 8] = [1, 8, 13, 32, 64, 100, 256, 700];

/// A number of any sign and of many sizes, so that the order of a sum shows.
pub fn number(rng: &mut Rng, real: Real) -> f64 {
    real.round((rng.f64() - 0.5) * 10_f64.powi(rng.i32(-3..4)))
}

/// One of `spread` whole numbers, or now and then a special value.
pub(super) fn point(rng: &mut Rng, spread: i32) -> f64 {
    if rng.u8(..16) == 0 { rng.choice(SPECIAL).unwrap() } else { rng.i32(-2..spread).into() }
}

/// A plain test has one threshold.
fn random_test(rng: &mut Rng, features: usize, spread: i32, is_plain: bool) -> Test {
    let (feature, nan) = (rng.usize(..features), rng.bool());
    let kind = rng.u8(if is_plain { 2 } else { 0 }..8);
    let points: Vec<f64> = (0..if kind == 0 { 9 } else { 1 }).map(|_| point(rng, spread)).collect();
    let holds = |x: f64| match kind {
        _ if x.is_nan() => nan,
        0 => points.contains(&x),
        1 => x != points[0],
        2 => x > points[0],
        3 | 4 => x < points[0],
        _ => x <= points[0],
    };
    let test = Test::new(feature, &points, holds);
    for x in points.iter().flat_map(|&x| [x.next_down(), x, x.next_up()]).chain(SPECIAL) {
        assert_eq!(test.holds(x), holds(x), "{test:?} at {x}");
    }
    test
}

/// A plain forest has plain tests, and trees no deeper than their leaves need.
pub(super) fn random_forest(
    rng: &mut Rng,
    real: Real,
    leaves: usize,
    spread: i32,
    is_plain: bool,
) -> Forest {
    let (features, outputs) =
        (rng.choice([1, 3, 20, 100]).unwrap(), rng.choice([1, 1, 3]).unwrap());
    let start = (0..outputs).map(|_| number(rng, real)).collect();
    let mut forest = Forest::new(real, features, start, rng.u8(..3) == 0);
    for tree in 0..rng.usize(1..=3000 / leaves.max(8)) {
        let size = if tree == 0 { leaves } else { rng.usize(1..=leaves) };
        let output = rng.usize(..outputs / forest.width);
        let added = forest.add_tree(output, (size, usize::MAX), |forest, leaves| {
            if leaves == 1 {
                return Ok(Part::Wide((0..forest.width).map(|_| number(rng, real)).collect()));
            }
            let most = if is_plain { leaves.next_power_of_two() / 2 } else { leaves - 1 };
            let left = rng.usize(leaves - most..=most);
            let test = random_test(rng, features, spread, is_plain);
            Ok(Part::Split(forest.test(test)?, left, leaves - left))
        });
        added.unwrap();
    }
    forest
}

/// Checks a forest for each seed, and gives the descriptions of the layouts that ran. 32 seeds
/// in a row cover every size in both precisions, plain or not.
pub fn run(seeds: Range<u64>) -> Result<Vec<String>> {
    let layouts = super::each_seed(seeds, |seed| {
        let rng = &mut Rng::with_seed(seed);
        let real = if seed % 2 == 0 { Real::F32 } else { Real::F64 };
        let spread = rng.choice([4, 100, 5000]).unwrap();
        let leaves = LEAVES[seed as usize / 4 % LEAVES.len()];
        let forest = random_forest(rng, real, leaves, spread, seed % 4 < 2);
        let mut feature = |_| {
            let x = point(rng, spread);
            rng.choice([x.next_down(), x, x.next_up()]).unwrap()
        };
        let rows = 0..if seed % 7 == 6 { ROWS + 1 } else { 70 };
        let rows: Vec<Vec<f64>> =
            rows.map(|_| (0..forest.features).map(&mut feature).collect()).collect();
        Ok(super::kernels::check_forest(&forest, &rows))
    });
    Ok(layouts?.concat())
}
