//! The tree ensembles of `ai.onnx.ml`.

use indexmap::IndexMap;
use rustc_hash::FxHashMap;
use specgen_ir::error::{Error, Result};
use specgen_ir::weights::forest::{Forest, Part, Test};

use super::array::Array;
use super::classic::classes;
use super::proto::Node;
use super::{Reader, natural, unknown};
use crate::model::graph::{Tensor, check_width};
use crate::model::read::item;
use crate::model::steps::Binary;

/// Nodes that branches share are copied, up to so many times a tree's size.
pub(super) const COPIES: usize = 16;

/// A node's tree, and its number in that tree.
type Id = (i64, i64);

/// The output and the value of each weight of each leaf.
type Weights = FxHashMap<Id, Vec<(usize, f64)>>;

impl Reader<'_> {
    pub(super) fn tree_regressor(&mut self, node: &Node, x: Tensor) -> Result<Array> {
        let outputs = natural(node.int("n_targets", 0), "n_targets")?;
        let forest = forest(node, &weights(node, "target")?, x, outputs)?;
        let trees = forest.trees.len() as f64;
        let sums = self.graph.forest(forest, x)?;
        let scores = match node.text("aggregate_function", "SUM") {
            "SUM" => sums,
            "AVERAGE" => self.graph.by(Binary::Divide, sums, &[trees])?,
            other => return Err(unknown("aggregate_function", other)),
        };
        let scores = self.add_base(node, scores)?;
        self.regress(node, scores)
    }

    pub(super) fn tree_classifier(&mut self, node: &Node, x: Tensor) -> Result<Array> {
        let (weights, classes) = (weights(node, "class")?, classes(node));
        // With two classes, the weights of the first alone stand for the second.
        let is_short = classes == 2 && weights.values().flatten().all(|weight| weight.0 == 0);
        if classes < 2 || classes == 2 && !is_short && !node.numbers("base_values")?.is_empty() {
            return Err(Error::refused("it has one class, or two with weights and base values"));
        }
        let forest = forest(node, &weights, x, if is_short { 1 } else { classes })?;
        let sums = self.graph.forest(forest, x)?;
        let scores = self.add_base(node, sums)?;
        if !is_short {
            return self.transform(node, scores);
        }
        self.two_classes(node, scores, weights.values().flatten().all(|weight| weight.1 >= 0.0))
    }

    fn add_base(&mut self, node: &Node, sums: Tensor) -> Result<Tensor> {
        match &node.numbers("base_values")?[..] {
            [] => self.graph.by_any(Binary::Add, sums, None),
            all if all.len() == sums.width => self.graph.by(Binary::Add, sums, all),
            _ => Err(Error::refused(format!("`base_values` is not {} numbers", sums.width))),
        }
    }
}

/// Refuses lists of attributes that should be equally long and are not.
pub(super) fn check_lengths(what: &str, lengths: &[usize]) -> Result<()> {
    let uneven = || Error::refused(format!("the lists of its {what} differ in length"));
    lengths.iter().all(|&length| length == lengths[0]).then_some(()).ok_or_else(uneven)
}

fn weights(node: &Node, prefix: &str) -> Result<Weights> {
    let lists = ["treeids", "nodeids", "ids"].map(|name| node.ints(&format!("{prefix}_{name}")));
    let ([trees, nodes, outputs], values) = (lists, node.numbers(&format!("{prefix}_weights"))?);
    check_lengths("leaves", &[trees.len(), nodes.len(), outputs.len(), values.len()])?;
    let mut weights = Weights::default();
    for (at, value) in values.into_iter().enumerate() {
        let weight = (natural(outputs[at], "ids")?, value);
        weights.entry((trees[at], nodes[at])).or_default().push(weight);
    }
    for leaf in weights.values_mut() {
        leaf.sort_by_key(|weight| weight.0);
        if leaf.windows(2).any(|pair| pair[0].0 == pair[1].0) {
            return Err(Error::refused("a leaf has two weights for one output"));
        }
    }
    Ok(weights)
}

fn forest(node: &Node, weights: &Weights, x: Tensor, outputs: usize) -> Result<Forest> {
    let lists = ["treeids", "nodeids", "featureids", "truenodeids", "falsenodeids"];
    let lists = lists.map(|name| node.ints(&format!("nodes_{name}")));
    let (modes, limits) = (node.strings("nodes_modes"), node.numbers("nodes_values")?);
    check_lengths("nodes", &[&lists.map(<[_]>::len)[..], &[modes.len(), limits.len()]].concat())?;
    let [trees, ids, features, yes, no] = lists;
    let tracks = node.ints("nodes_missing_value_tracks_true");
    let positions: FxHashMap<Id, usize> =
        trees.iter().copied().zip(ids.iter().copied()).zip(0..).collect();
    if positions.len() != ids.len() {
        return Err(Error::refused("two nodes have the same number"));
    }
    // Each tree's first node, its size, and the least and the greatest output that it adds to.
    let mut roots = IndexMap::<i64, (i64, usize, usize, usize)>::new();
    for (&tree, &id) in trees.iter().zip(ids) {
        let (_, size, least, most) = roots.entry(tree).or_insert((id, 0, usize::MAX, 0));
        *size += 1;
        for &(output, _) in weights.get(&(tree, id)).into_iter().flatten() {
            (*least, *most) = (output.min(*least), output.max(*most));
        }
    }
    let is_wide = roots.values().any(|&(_, _, least, most)| least < most);
    let start = vec![0.0; check_width(outputs, "outputs")?];
    let mut forest = Forest::new(x.real, x.width, start, is_wide);
    for (tree, (root, size, _, output)) in roots {
        item(&forest.start, output, "outputs")?;
        let place = |id| {
            positions
                .get(&(tree, id))
                .copied()
                .ok_or_else(|| Error::refused(format!("tree {tree} has no node {id}")))
        };
        let split = |at: usize| {
            let (compare, limit) = (comparison(&modes[at])?, x.real.round(limits[at]));
            let takes_nan = tracks.get(at) == Some(&1);
            let holds = |x: f64| compare(&x, &limit) || takes_nan && x.is_nan();
            Ok::<_, Error>(Test::new(natural(features[at], "nodes_featureids")?, &[limit], holds))
        };
        let mut left = COPIES * size;
        forest.add_tree(
            if is_wide { 0 } else { output },
            (root, COPIES * size),
            |forest, id| {
                let at = place(id)?;
                if modes[at] == b"LEAF" {
                    let mut values = vec![0.0; forest.width];
                    for &(output, value) in weights.get(&(tree, id)).into_iter().flatten() {
                        values[if is_wide { output } else { 0 }] = x.real.round(value);
                    }
                    return Ok(Part::Wide(values));
                }
                // A set of categories is written as a chain of tests that share their child for yes.
                let (mut chain, mut last) = (vec![split(at)?], at);
                while let next = place(no[last])?
                    && modes[next] != b"LEAF"
                    && (features[next], yes[next]) == (features[at], yes[at])
                    && left > 0
                {
                    chain.push(split(next)?);
                    (last, left) = (next, left - 1);
                }
                Ok(Part::Split(forest.test(any(&chain))?, yes[at], no[last]))
            },
        )?;
    }
    Ok(forest)
}

/// The test that holds where any of these does. They are of one feature, and there must be one.
pub(super) fn any(tests: &[Test]) -> Test {
    let (front @ [_, ..], back) = tests.split_at(tests.len() / 2) else { return tests[0].clone() };
    let (a, b) = (any(front), any(back));
    let points = Vec::from_iter(a.cuts.iter().chain(&b.cuts).map(|cut| cut.next_up()));
    Test::new(a.feature, &points, |x| a.holds(x) || b.holds(x))
}

pub(super) fn comparison(mode: &[u8]) -> Result<fn(&f64, &f64) -> bool> {
    Ok(match mode {
        b"BRANCH_LEQ" => f64::le,
        b"BRANCH_LT" => f64::lt,
        b"BRANCH_GTE" => f64::ge,
        b"BRANCH_GT" => f64::gt,
        b"BRANCH_EQ" => f64::eq,
        b"BRANCH_NEQ" => f64::ne,
        other => return Err(unknown("node mode", String::from_utf8_lossy(other))),
    })
}
