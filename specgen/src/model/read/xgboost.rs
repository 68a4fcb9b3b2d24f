//! XGBoost's JSON and UBJSON. All of its arithmetic is in `f32`.

use std::borrow::Cow;

use rustc_hash::FxHashMap;
use serde::Deserialize;

use super::{category_points, item, natural, ubjson, unknown};
use crate::error::{Error, Result};
use crate::model::forest::{Forest, Part, Test};
use crate::model::graph::{Graph, Tensor, check_width};
use crate::model::steps::{Binary, Unary};
use crate::model::{Predictor, Real};

/// No code from here on is in a set, since `f32` no longer tells them apart.
const CATEGORIES: usize = 1 << 24;

#[derive(Deserialize)]
struct File {
    learner: Learner,
    version: Vec<u32>,
}

#[derive(Deserialize)]
struct Learner {
    gradient_booster: Booster,
    learner_model_param: Params,
    objective: Objective,
}

#[derive(Deserialize)]
struct Objective {
    name: String,
}

#[derive(Deserialize)]
struct Params {
    base_score: String,
    num_class: String,
    num_feature: String,
    num_target: Option<String>,
}

#[derive(Deserialize)]
struct Booster {
    name: String,
    #[serde(default)]
    model: Trees,
    /// Before 3.3, DART wraps the trees and keeps their weights beside them.
    gbtree: Option<Box<Booster>>,
    #[serde(default)]
    weight_drop: Vec<f32>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Trees {
    gbtree_model_param: Sizes,
    trees: Vec<Tree>,
    tree_info: Vec<usize>,
    weight_drop: Vec<f32>,
    /// Of `gblinear`, with the intercepts last.
    weights: Vec<f32>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Sizes {
    num_trees: String,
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

pub fn read_json(name: &str, text: &str) -> Result<Predictor> {
    // XGBoost writes these two bare, which is not JSON. No text that we read can hold them.
    let mut text = Cow::Borrowed(text);
    for (bare, number) in [("NaN", "null"), ("Infinity", "3.4028235e38")] {
        if text.contains(bare) {
            text = text.replace(bare, number).into();
        }
    }
    read(name, serde_json::from_str(&text).map_err(not_xgboost)?)
}

pub fn read_ubjson(name: &str, bytes: &[u8]) -> Result<Predictor> {
    read(name, ubjson::from_slice(bytes).map_err(not_xgboost)?)
}

fn not_xgboost(cause: impl std::fmt::Display) -> Error {
    Error::refused(format!("it is not what XGBoost's `save_model` writes ({cause})"))
}

fn count(text: &str, key: &str) -> Result<usize> {
    text.parse().map_err(|_| Error::refused(format!("`{key}` is not a count")))
}

fn widen(number: &Option<f32>) -> f64 {
    number.map_or(f64::NAN, f64::from)
}

/// From the margin to the prediction.
#[derive(Clone, Copy)]
enum Link {
    Identity,
    Logistic,
    Exp,
    Step,
    Softmax,
    Argmax,
    Sorted,
}

impl Link {
    fn of(objective: &str, version: &[u32]) -> Result<Self> {
        Ok(match objective {
            "reg:quantileerror" if version >= &[3, 4][..] => Self::Sorted,
            "reg:squarederror"
            | "reg:linear"
            | "reg:squaredlogerror"
            | "reg:pseudohubererror"
            | "reg:absoluteerror"
            | "reg:quantileerror"
            | "binary:logitraw"
            | "rank:pairwise"
            | "rank:ndcg"
            | "rank:map" => Self::Identity,
            "binary:logistic" | "reg:logistic" => Self::Logistic,
            "count:poisson" | "reg:gamma" | "reg:tweedie" | "survival:cox" | "survival:aft" => {
                Self::Exp
            }
            "binary:hinge" => Self::Step,
            "multi:softprob" => Self::Softmax,
            "multi:softmax" => Self::Argmax,
            other => return Err(unknown("objective", other)),
        })
    }

    /// `base_score` is saved as a prediction.
    fn margin(self, base_score: f32) -> f32 {
        match self {
            Self::Logistic => -(1.0 / base_score.clamp(1e-6, 1.0 - 1e-6) - 1.0).ln(),
            Self::Exp => base_score.ln(),
            _ => base_score,
        }
    }

    fn apply(self, graph: &mut Graph, x: Tensor) -> Result<Tensor> {
        match self {
            Self::Identity => Ok(x),
            Self::Logistic => {
                let capped = graph.by(Binary::AtLeast, x, &[-88.7])?;
                graph.unary(Unary::Logistic, capped)
            }
            Self::Exp => graph.unary(Unary::Exp, x),
            Self::Step => graph.by(Binary::Exceeds, x, &[0.0]),
            Self::Softmax => graph.unary(Unary::Softmax, x),
            Self::Argmax => graph.unary(Unary::Argmax, x),
            Self::Sorted => graph.unary(Unary::Sort, x),
        }
    }
}

fn read(name: &str, File { learner, version }: File) -> Result<Predictor> {
    if !matches!(version[..], [1..=3, _, _]) {
        let parts: Vec<String> = version.iter().map(u32::to_string).collect();
        return Err(unknown("version", parts.join(".")));
    }
    let Learner { gradient_booster: booster, learner_model_param: params, objective } = learner;
    let link = Link::of(&objective.name, &version)?;
    let mut graph = Graph::new(name, count(&params.num_feature, "num_feature")?)?;
    let start = start(&params, link)?;
    let x = graph.features(Real::F32)?;
    let margin = match (&*booster.name, &booster.gbtree) {
        ("gbtree", _) => {
            graph.forest(forest(&booster.model, &booster.model.weight_drop, x.width, start)?, x)?
        }
        ("dart", Some(inner)) => {
            graph.forest(forest(&inner.model, &booster.weight_drop, x.width, start)?, x)?
        }
        ("gblinear", _) => {
            let mut weights: Vec<f64> = booster.model.weights.iter().map(|&w| w.into()).collect();
            let intercepts = weights.split_off(weights.len().saturating_sub(start.len()));
            // Every output starts from the first base score.
            let start = intercepts.iter().map(|intercept| Real::F32.round(start[0] + intercept));
            let present = graph.by(Binary::Impute, x, &[0.0])?;
            graph.dense(present, start.collect(), weights)?
        }
        (other, _) => return Err(unknown("booster", other)),
    };
    let prediction = link.apply(&mut graph, margin)?;
    Ok(graph.finish(prediction, margin))
}

/// Each output's margin before the first tree. Since 3.1 `base_score` is a list.
fn start(params: &Params, link: Link) -> Result<Vec<f64>> {
    let targets = count(params.num_target.as_deref().unwrap_or("1"), "num_target")?;
    let outputs = check_width(count(&params.num_class, "num_class")?.max(targets), "outputs")?;
    let scores = params.base_score.trim_matches(['[', ']']).split(',');
    let margins = scores.map(|score| Some(link.margin(score.trim().parse().ok()?).into()));
    match margins.collect::<Option<Vec<f64>>>().as_deref() {
        Some(&[margin]) => Ok(vec![margin; outputs]),
        Some(margins) if margins.len() == outputs => Ok(margins.to_vec()),
        _ => Err(Error::refused(format!("`base_score` is not 1 or {outputs} numbers"))),
    }
}

fn forest(model: &Trees, weights: &[f32], features: usize, start: Vec<f64>) -> Result<Forest> {
    let trees = count(&model.gbtree_model_param.num_trees, "num_trees")?;
    if [model.trees.len(), model.tree_info.len()] != [trees; 2] || weights.len() > trees {
        return Err(Error::refused(format!("it does not have the {trees} trees that it declares")));
    }
    let mut forest = Forest::new(Real::F32, features, start, model.trees.iter().any(Tree::is_wide));
    let mut known = FxHashMap::default();
    for (at, (tree, &output)) in model.trees.iter().zip(&model.tree_info).enumerate() {
        let weight = weights.get(at).map_or(1.0, |&weight| weight.into());
        let sets: FxHashMap<usize, usize> =
            tree.categories_nodes.iter().copied().zip(0..).collect();
        let mut is_seen = vec![false; tree.left_children.len()];
        let added = forest.add_tree(output, (0, is_seen.len()), |forest, id: i32| {
            let left = *item(&tree.left_children, id, "left_children")?;
            let (node, right) = (id as usize, *item(&tree.right_children, id, "right_children")?);
            if std::mem::replace(&mut is_seen[node], true) {
                return Err(Error::refused("a node has two parents"));
            } else if left == -1 {
                return tree.leaf(node, right, forest.width, weight);
            }
            Ok(Part::Split(tree.test(forest, &mut known, node, sets.get(&node))?, left, right))
        });
        added.map_err(|error| Error::refused(format!("in tree {at}, {error}")))?;
    }
    Ok(forest)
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
