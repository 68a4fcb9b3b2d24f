//! Divides each feature into bins at the cuts of its tests.

use specgen_ir::weights::Real;
use specgen_ir::weights::forest::Forest;
use specgen_runtime::__v1::model::FAN;

use super::Section;

pub(super) struct Bins {
    /// For each feature, in ascending order.
    cuts: Vec<Vec<f64>>,
    /// For each test, the bins from which on it fails, passes again, fails again, and so on.
    pub flips: Vec<Vec<usize>>,
}

impl Bins {
    pub fn new(forest: &Forest) -> Self {
        let mut cuts = vec![Vec::new(); forest.features];
        forest.tests.iter().for_each(|test| cuts[test.feature].extend(&test.cuts));
        for cuts in &mut cuts {
            cuts.sort_by(f64::total_cmp);
            cuts.dedup();
        }
        let flips = forest.tests.iter().map(|test| {
            let first = [(0, !test.nan), (1, test.first != test.nan)];
            let first = first.into_iter().filter_map(|(bin, flips)| flips.then_some(bin));
            let above = |cut: &f64| 2 + cuts[test.feature].partition_point(|other| other < cut);
            first.chain(test.cuts.iter().map(above)).collect()
        });
        Self { flips: flips.collect(), cuts }
    }

    /// One for NaN, and one on each side of each cut.
    pub fn count(&self, feature: usize) -> usize {
        self.cuts[feature].len() + 2
    }

    /// The position of one of a feature's cuts.
    pub fn cuts_below(&self, feature: usize, cut: f64) -> usize {
        self.cuts[feature].partition_point(|&other| other < cut)
    }

    pub fn lay(&self) -> [Section; 2] {
        let [mut features, mut nodes] = <[Section; 2]>::default();
        for cuts in &self.cuts {
            let (root, depth) = (nodes.count(FAN * 8), cuts.len().max(1).ilog(FAN) + 1);
            // The heap position of a level's first node.
            let mut first = 0;
            for level in (0..depth).rev() {
                let (span, before) = (FAN.pow(level), nodes.count(FAN * 8) - root);
                nodes.numbers(Real::F64, &[], (first - before) * FAN);
                let count = (cuts.len() / span + 1).next_multiple_of(FAN);
                let pivots =
                    (1..=count).map(|at| cuts.get(at * span - 1).unwrap_or(&f64::INFINITY));
                nodes.numbers(Real::F64, &pivots.copied().collect::<Vec<_>>(), 0);
                first = first * FAN + 1;
            }
            features.words(&[root, depth as usize, first - 1, cuts.len() + 2]);
        }
        [features, nodes]
    }
}
