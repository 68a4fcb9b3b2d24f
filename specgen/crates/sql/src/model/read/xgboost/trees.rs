//! XGBoost's trees.

use rustc_hash::FxHashMap;
use serde::Deserialize;
use specgen_ir::error::{Error, Result};
use specgen_ir::weights::Real;
use specgen_ir::weights::forest::{Forest, Part, Test};

use super::categories::Cats;
use super::count;
use crate::model::read::{category_points, item, natural};

/// No code from here on is in a set, since `f32` no longer tells them apart.
const CATEGORIES: usize = 1 << 24;

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Trees {
    gbtree_model_param: Sizes,
    trees: Vec<Tree>,
    tree_info: Vec<usize>,
    /// Since 2.0: where each round's trees start, and where the last one's end.
    iteration_indptr: Vec<usize>,
    pub weight_drop: Vec<f32>,
    pub cats: Cats,
    /// Of `gblinear`, with the intercepts last.
    pub weights: Vec<f32>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Sizes {
    num_trees: String,
    num_parallel_tree: Option<String>,
    size_leaf_vector: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Tree {
    tree_param: Sizes,
    left_children: Vec<i32>,
    right_children: Vec<i32>,
    split_indices: Vec<i64>,
    split_conditions: Vec<Option<f32>>,
    split_type: Vec<u8>,
    default_left: Vec<Flag>,
    base_weights: Vec<Option<f32>>,
    sum_hessian: Vec<Option<f32>>,
    leaf_weights: Vec<Option<f32>>,
    categories: Vec<usize>,
    categories_nodes: Vec<usize>,
    categories_segments: Vec<usize>,
    categories_sizes: Vec<usize>,
}

/// Before 1.6 it was written as a boolean.
#[derive(Clone, Copy, Deserialize)]
#[serde(untagged)]
enum Flag {
    Number(u8),
    Boolean(bool),
}

fn widen(number: &Option<f32>) -> f64 {
    number.map_or(f64::NAN, f64::from)
}

impl Trees {
    /// How many trees there are after each round.
    pub fn round_ends(&self, forest: &Forest) -> Result<Vec<usize>> {
        let trees = forest.trees.len();
        if let [0, ends @ ..] = &self.iteration_indptr[..] {
            let is_whole = ends.is_sorted() && *ends.last().unwrap_or(&0) == trees;
            let malformed = || Error::refused("`iteration_indptr` is malformed");
            return is_whole.then(|| ends.to_vec()).ok_or_else(malformed);
        }
        // A round adds its trees for one output, then those for the next. Before 1.6, that is the
        // only sign of how many there are for each.
        let runs = forest.start.len() / forest.width;
        let parallel = match &self.gbtree_model_param.num_parallel_tree {
            Some(parallel) => count(parallel, "num_parallel_tree")?,
            None if runs > 1 => self.tree_info.iter().take_while(|&&output| output == 0).count(),
            None => 1,
        };
        let each = parallel.max(1).saturating_mul(runs);
        Ok((1..=trees.div_ceil(each)).map(|round| trees.min(round.saturating_mul(each))).collect())
    }
}

/// Also gives the weight of the training rows at each node.
pub(super) fn forest(
    model: &Trees,
    weights: &[f32],
    features: usize,
    start: Vec<f64>,
) -> Result<(Forest, Vec<Vec<f64>>)> {
    let trees = count(&model.gbtree_model_param.num_trees, "num_trees")?;
    if [model.trees.len(), model.tree_info.len()] != [trees; 2] || weights.len() > trees {
        return Err(Error::refused(format!("it does not have the {trees} trees that it declares")));
    }
    let mut forest = Forest::new(Real::F32, features, start, model.trees.iter().any(Tree::is_wide));
    let (mut known, mut covers) = (FxHashMap::default(), Vec::new());
    for (at, (tree, &output)) in model.trees.iter().zip(&model.tree_info).enumerate() {
        let weight = weights.get(at).map_or(1.0, |&weight| weight.into());
        let sets: FxHashMap<usize, usize> =
            tree.categories_nodes.iter().copied().zip(0..).collect();
        let mut is_seen = vec![false; tree.left_children.len()];
        let covers = covers.push_mut(Vec::new());
        let added = forest.add_tree(output, (0, is_seen.len()), |forest, id: i32| {
            let left = *item(&tree.left_children, id, "left_children")?;
            let (node, right) = (id as usize, *item(&tree.right_children, id, "right_children")?);
            covers.extend(tree.sum_hessian.get(node).map(widen));
            if std::mem::replace(&mut is_seen[node], true) {
                return Err(Error::refused("a node has two parents"));
            } else if left == -1 {
                return tree.leaf(node, right, forest.width, weight);
            }
            Ok(Part::Split(tree.test(forest, &mut known, node, sets.get(&node))?, left, right))
        });
        added.map_err(|error| Error::refused(format!("in tree {at}, {error}")))?;
    }
    Ok((forest, covers))
}

impl Tree {
    fn is_wide(&self) -> bool {
        !["", "0", "1"].contains(&&*self.tree_param.size_leaf_vector)
    }

    fn leaf(&self, node: usize, right: i32, width: usize, weight: f64) -> Result<Part<i32>> {
        let weighted = |value| Real::F32.round(widen(value) * weight);
        if !self.is_wide() {
            return Ok(Part::Leaf(weighted(item(
                &self.split_conditions,
                node,
                "split_conditions",
            )?)));
        }
        // Since 3.2, a leaf's right child is its position among the leaves.
        let (values, at) = match &self.leaf_weights[..] {
            [] => (&self.base_weights, node),
            _ => (&self.leaf_weights, natural(right, "right_children")?),
        };
        let values = (0..width).map(|output| item(values, at * width + output, "leaf_weights"));
        Ok(Part::Wide(values.map(|value| value.map(weighted)).collect::<Result<_>>()?))
    }

    /// The test for going left. `known` has the numerical tests so far.
    fn test(
        &self,
        forest: &mut Forest,
        known: &mut FxHashMap<(usize, u64, bool), u32>,
        node: usize,
        set: Option<&usize>,
    ) -> Result<u32> {
        let feature = natural(*item(&self.split_indices, node, "split_indices")?, "split_indices")?;
        let missing = match *item(&self.default_left, node, "default_left")? {
            Flag::Number(flag) => flag != 0,
            Flag::Boolean(flag) => flag,
        };
        match (self.split_type.get(node), set) {
            (None | Some(0), None) => {
                let limit = widen(item(&self.split_conditions, node, "split_conditions")?);
                let key = (feature, limit.to_bits(), missing);
                if let Some(&test) = known.get(&key) {
                    return Ok(test);
                }
                let holds = |x: f64| if x.is_nan() { missing } else { x < limit };
                Ok(*known.entry(key).or_insert(forest.test(Test::new(feature, &[limit], holds))?))
            }
            (Some(1), Some(&set)) => {
                let codes = self.codes(set)?;
                let has = |x: f64| x >= 0.0 && codes.binary_search(&(x as usize)).is_ok();
                let holds = |x: f64| if x.is_nan() { missing } else { !has(x) };
                forest.test(Test::new(feature, &category_points(&codes), holds))
            }
            _ => Err(Error::refused("a split's type and its categories do not agree")),
        }
    }

    /// The sorted codes of a set, which must start where the set before it ends.
    fn codes(&self, set: usize) -> Result<Vec<usize>> {
        let start = *item(&self.categories_segments, set, "categories_segments")?;
        let size = *item(&self.categories_sizes, set, "categories_sizes")?;
        let end = self.categories_segments.get(set + 1).copied().unwrap_or(self.categories.len());
        let codes = self.categories.get(start..end).filter(|codes| codes.len() == size);
        let mut codes = codes.ok_or_else(|| Error::refused("`categories` is malformed"))?.to_vec();
        codes.retain(|&code| code < CATEGORIES);
        codes.sort_unstable();
        Ok(codes)
    }
}
