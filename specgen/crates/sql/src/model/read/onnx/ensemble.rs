//! `TreeEnsemble`, which succeeds the regressor and the classifier.

use specgen_ir::error::{Error, Result};
use specgen_ir::weights::forest::{Forest, Part, Test};

use super::array::Array;
use super::proto::Node;
use super::trees::{COPIES, any, check_lengths, comparison};
use super::{Reader, natural, unknown};
use crate::model::graph::check_width;
use crate::model::read::item;
use crate::model::steps::Binary;

/// In the order of their codes. The next is for being a member of a set.
const MODES: [&str; 6] =
    ["BRANCH_LEQ", "BRANCH_LT", "BRANCH_GTE", "BRANCH_GT", "BRANCH_EQ", "BRANCH_NEQ"];

fn numbers(node: &Node, name: &str) -> Result<Vec<f64>> {
    node.tensor(name).map_or(Ok(Vec::new()), |tensor| tensor.numbers())
}

fn tests(node: &Node) -> Result<Vec<Test>> {
    let (features, tracks) =
        (node.ints("nodes_featureids"), node.ints("nodes_missing_value_tracks_true"));
    let (modes, limits) = (numbers(node, "nodes_modes")?, numbers(node, "nodes_splits")?);
    check_lengths("nodes", &[features.len(), modes.len(), limits.len()])?;
    let members = numbers(node, "membership_values")?;
    let mut sets = members.split(|member| member.is_nan());
    let test = |at: usize| {
        let feature = natural(features[at], "nodes_featureids")?;
        let compared = |mode: &str, limit: f64| {
            let compare = comparison(mode.as_bytes())?;
            let holds = |x: f64| compare(&x, &limit) || x.is_nan() && tracks.get(at) == Some(&1);
            Ok::<_, Error>(Test::new(feature, &[limit], holds))
        };
        match (MODES.get(modes[at] as usize), modes[at] as usize) {
            (Some(mode), _) => compared(mode, limits[at]),
            (_, 6) if let Some(set @ [_, ..]) = sets.next() => Ok(any(&set
                .iter()
                .map(|&member| compared("BRANCH_EQ", member))
                .collect::<Result<Vec<_>>>()?)),
            _ => Err(unknown("node mode", modes[at])),
        }
    };
    (0..features.len()).map(test).collect()
}

impl Reader<'_> {
    pub(super) fn ensemble(&mut self, node: &Node) -> Result<Array> {
        let (x, tests) = (self.array(node, 0)?.tensor, tests(node)?);
        let children = ["truenodeids", "trueleafs", "falsenodeids", "falseleafs"];
        let [yes, yes_is_leaf, no, no_is_leaf] =
            children.map(|name| node.ints(&format!("nodes_{name}")));
        check_lengths(
            "nodes",
            &[tests.len(), yes.len(), yes_is_leaf.len(), no.len(), no_is_leaf.len()],
        )?;
        let (targets, weights, roots) =
            (node.ints("leaf_targetids"), numbers(node, "leaf_weights")?, node.ints("tree_roots"));
        check_lengths("leaves", &[targets.len(), weights.len()])?;
        let outputs = check_width(natural(node.int("n_targets", 0), "n_targets")?, "outputs")?;
        let mut forest = Forest::new(x.real, x.width, vec![0.0; outputs], outputs > 1);
        let mut left = COPIES * (tests.len() + weights.len());
        for &root in roots {
            forest.add_tree(0, ((root, false), left), |forest, (id, is_leaf)| {
                if is_leaf {
                    let (mut values, target) =
                        (vec![0.0; outputs], *item(targets, id, "leaf_targetids")?);
                    item(&values, target, "outputs")?;
                    values[target as usize] = weights[id as usize];
                    return Ok(Part::Wide(values));
                }
                let (test, at) = (item(&tests, id, "nodes")?.clone(), id as usize);
                Ok(Part::Split(
                    forest.test(test)?,
                    (yes[at], yes_is_leaf[at] != 0),
                    (no[at], no_is_leaf[at] != 0),
                ))
            })?;
            left -= forest.trees.last().map_or(0, |tree| tree.nodes.len());
        }
        let sums = self.graph.forest(forest, x)?;
        let scores = Array::row(match node.int("aggregate_function", 1) {
            0 => self.graph.by(Binary::Divide, sums, &[roots.len() as f64])?,
            1 => sums,
            other => return Err(unknown("aggregate_function", other)),
        });
        // ONNX Runtime numbers these in another order than the format does, so neither can be trusted.
        match node.int("post_transform", 0) {
            0 => Ok(scores),
            other => Err(unknown("post_transform", other)),
        }
    }
}
