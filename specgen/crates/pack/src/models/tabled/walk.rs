//! Trees whose leaves may be linear models.

use specgen_ir::weights::forest::Forest;
use specgen_runtime::__v1::model::LEAF;

use super::{Section, join, tests};

/// A leaf's model, which stands for its value unless one of its features is NaN.
#[derive(Clone)]
pub struct Linear {
    pub intercept: f64,
    /// Features, with their weights.
    pub terms: Vec<(usize, f64)>,
}

/// `linear` has a model for each leaf from left to right, tree after tree, or none at all.
pub fn walk(forest: &Forest, linear: &[Linear]) -> Vec<u8> {
    let [mut trees, mut splits, mut values, mut ranges, mut features, mut weights] =
        <[Section; 6]>::default();
    for (tree, lane) in
        forest.trees.iter().flat_map(|tree| (0..forest.width).map(move |it| (tree, it)))
    {
        let (first_split, first_leaf) = (splits.count(12), ranges.count(8));
        let number = |at: usize| match (tree.nodes[at].test, tree.nodes[at].first_leaf as usize) {
            (Some(_), leaves) => first_split + at - leaves,
            (None, leaves) => (first_leaf + leaves) | LEAF as usize,
        };
        trees.words(&[tree.output + lane, number(0)]);
        for (at, node) in tree.nodes.iter().enumerate() {
            if let Some(test) = node.test {
                splits.words(&[test as usize, number(at + 1), number(node.no as usize)]);
                continue;
            }
            let (value, model) = (
                tree.values[node.first_leaf as usize * forest.width + lane],
                linear.get(ranges.count(8)),
            );
            let terms = model.map_or(&[][..], |model| &model.terms);
            values.doubles(&[value, model.map_or(value, |model| model.intercept)]);
            ranges.words(&[features.count(4), terms.len()]);
            for &(feature, weight) in terms {
                features.words(&[feature]);
                weights.doubles(&[weight]);
            }
        }
    }
    join(tests(&forest.tests).into_iter().chain([trees, splits, values, ranges, features, weights]))
}
