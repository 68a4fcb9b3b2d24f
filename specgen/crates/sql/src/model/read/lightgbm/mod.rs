//! LightGBM's text format.

mod features;

use std::str::FromStr;

use rustc_hash::FxHashMap;
use specgen_ir::error::{Error, Result};
use specgen_ir::weights::Real;
use specgen_ir::weights::forest::{Forest, Part, Test};
use specgen_pack::models::tabled::{Linear, walk};

use super::{category_points, item, unknown};
use crate::model::Predictor;
use crate::model::contributions::{by_feature, unexplained};
use crate::model::graph::{Graph, Tensor, check_width};
use crate::model::predictor::{Library, Rounds};
use crate::model::steps::{Binary, Tabled, Unary};

/// LightGBM reads a value of no greater magnitude as zero.
const ZERO: f64 = 1e-35_f32 as f64;

/// The bits of a `decision_type`. The two above them say which values are missing.
const CATEGORICAL: u8 = 1;
const DEFAULT_LEFT: u8 = 2;
const ZERO_IS_MISSING: u8 = 1;
const NAN_IS_MISSING: u8 = 2;

/// The `key=value` lines of the header or of one tree.
struct Fields<'a>(FxHashMap<&'a str, &'a str>);

impl<'a> Fields<'a> {
    fn new(text: &'a str) -> Self {
        Self(text.lines().map(|line| line.split_once('=').unwrap_or((line, ""))).collect())
    }

    fn text(&self, key: &str) -> Result<&'a str> {
        self.0.get(key).copied().ok_or_else(|| Error::refused(format!("`{key}` is missing")))
    }

    fn list<T: FromStr>(&self, key: &str, count: usize) -> Result<Vec<T>> {
        if count == 0 {
            return Ok(Vec::new());
        }
        let items = self.text(key)?.split(' ').filter(|item| !item.is_empty());
        let items: Option<Vec<T>> = items.map(|item| item.parse().ok()).collect();
        let wrong =
            || Error::refused(format!("`{key}` does not have {count} items that can be read"));
        items.filter(|items| items.len() == count).ok_or_else(wrong)
    }

    fn count(&self, key: &str) -> Result<usize> {
        Ok(self.list::<u32>(key, 1)?[0] as usize)
    }
}

pub fn read(name: &str, text: &str) -> Result<Predictor> {
    // Early files have no mark of their own after the trees.
    let (body, tail) =
        (text.split_once("\nend of trees").or_else(|| text.split_once("\nfeature importances:")))
            .ok_or_else(|| Error::refused("the file is cut short: it has no `end of trees`"))?;
    let mut blocks = body.split("\nTree=").map(Fields::new);
    let header = blocks.next().unwrap_or_else(|| Fields::new(""));
    let version = header.text("version")?;
    if !["v2", "v3", "v4"].contains(&version) {
        return Err(unknown("version", version));
    }
    let features = check_width(header.count("max_feature_idx")?.saturating_add(1), "features")?;
    let outputs = check_width(header.count("num_tree_per_iteration")?, "outputs")?;
    let mut forest = Forest::new(Real::F64, features, vec![0.0; outputs], false);
    let (mut known, mut learnt) = (FxHashMap::default(), Learnt::default());
    for (at, tree) in blocks.enumerate() {
        add_tree(&mut forest, &mut known, &mut learnt, &tree, at % outputs)
            .map_err(|error| Error::refused(format!("in tree {at}, {error}")))?;
    }
    let trees = forest.trees.len();
    let listed = header.text("tree_sizes").map_or(trees, |sizes| sizes.split_whitespace().count());
    if trees != listed || !trees.is_multiple_of(outputs) {
        return Err(Error::refused(format!("it has {trees} trees, and some are missing")));
    }
    let names = features::names(&header, features)?;
    let encoding = features::encoding(&header, tail, &forest)?;
    let (count, is_mean) = (trees / outputs, header.text("average_output").is_ok());
    let link = Link::of(header.text("objective").unwrap_or("custom"))?;
    let is_linear = learnt.is_linear;
    let mut predictor = Predictor::new(name, Library::LightGbm, move |name, variant| {
        let mut graph = Graph::new(name, features, variant.is_for_pack)?;
        let rounds = variant.rounds.unwrap_or(count);
        let x = graph.features(Real::F64)?;
        let forest = forest.first(rounds * outputs);
        let margin = match (is_linear, variant.explains) {
            (true, true) => return Err(unexplained("its leaves are linear models")),
            (true, _) => graph.tabled(Tabled::Walk, walk(&forest, &learnt.leaves), x, outputs)?,
            (_, true) => {
                return graph
                    .explained(&by_feature(&forest, &learnt.covers), x, features)
                    .map(|all| graph.finish(all, all));
            }
            _ => graph.forest(forest, x)?,
        };
        let mean = graph.by_any(Binary::Divide, margin, is_mean.then_some(&[rounds as f64]))?;
        let prediction = link.apply(&mut graph, mean)?;
        Ok(graph.finish(prediction, margin))
    })?;
    // LightGBM saves the rounds up to the best, and scores a file with all that it holds.
    predictor.rounds = Some(Rounds { count, best: Some(count), stops_at_best: true });
    (predictor.names, predictor.encoding) = (names, encoding);
    predictor.family = Some([if is_linear { "linear leaves, " } else { "" }, link.word()].concat());
    Ok(predictor)
}

/// From the margin to the prediction.
#[derive(Clone, Copy)]
enum Link {
    Identity,
    Square,
    Exp,
    Softmax,
    Softplus,
    /// With its slope.
    Logistic(f64),
}

impl Link {
    fn of(objective: &str) -> Result<Self> {
        let mut words = objective.split(' ');
        Ok(match words.next().unwrap_or_default() {
            "regression" | "regression_l1" | "huber" | "fair" | "quantile" | "mape" => {
                if words.any(|word| word == "sqrt") { Self::Square } else { Self::Identity }
            }
            "lambdarank" | "rank_xendcg" | "custom" => Self::Identity,
            "poisson" | "gamma" | "tweedie" => Self::Exp,
            "multiclass" => Self::Softmax,
            "cross_entropy" => Self::Logistic(1.0),
            "cross_entropy_lambda" => Self::Softplus,
            "binary" | "multiclassova" => {
                let slope = words.find_map(|word| word.strip_prefix("sigmoid:")?.parse().ok());
                let slope = slope.filter(|&slope: &f64| slope > 0.0);
                Self::Logistic(slope.ok_or_else(|| unknown("objective", objective))?)
            }
            other => return Err(unknown("objective", other)),
        })
    }

    fn word(self) -> &'static str {
        match self {
            Self::Identity => "identity",
            Self::Square => "signed square",
            Self::Exp => "exponential",
            Self::Softmax => "softmax",
            Self::Softplus => "softplus",
            Self::Logistic(_) => "logistic",
        }
    }

    fn apply(self, graph: &mut Graph, x: Tensor) -> Result<Tensor> {
        match self {
            Self::Identity => Ok(x),
            Self::Square => {
                let magnitude = graph.unary(Unary::Abs, x)?;
                graph.binary(Binary::Multiply, x, magnitude)
            }
            Self::Exp => graph.unary(Unary::Exp, x),
            Self::Softmax => graph.unary(Unary::Softmax, x),
            Self::Softplus => graph.unary(Unary::Softplus, x),
            Self::Logistic(slope) => {
                let x = graph.by_any(Binary::Multiply, x, (slope != 1.0).then_some(&[slope]))?;
                graph.unary(Unary::Logistic, x)
            }
        }
    }
}

/// What the trees hold beyond a [`Forest`].
#[derive(Default)]
struct Learnt {
    /// For each node, the training rows that reached it.
    covers: Vec<Vec<f64>>,
    is_linear: bool,
    /// If so, each leaf's model.
    leaves: Vec<Linear>,
}

/// Each leaf's model, in the file's order.
fn linear_leaves(tree: &Fields<'_>, leaves: usize, features: usize) -> Result<Vec<Linear>> {
    let (intercepts, counts) =
        (tree.list("leaf_const", leaves)?, tree.list::<u32>("num_features", leaves)?);
    let count = counts.iter().map(|&count| count as usize).sum();
    let used: Vec<usize> = tree.list("leaf_features", count)?;
    if used.iter().any(|&feature| feature >= features) {
        return Err(Error::refused("an index in `leaf_features` is out of range"));
    }
    let mut terms = used.into_iter().zip(tree.list("leaf_coeff", count)?);
    let leaf = |(intercept, count)| Linear {
        intercept,
        terms: terms.by_ref().take(count as usize).collect(),
    };
    Ok(intercepts.into_iter().zip(counts).map(leaf).collect())
}

/// `known` has the number of each numerical test so far, since most come many times.
fn add_tree(
    forest: &mut Forest,
    known: &mut FxHashMap<(usize, u64, u8), u32>,
    learnt: &mut Learnt,
    tree: &Fields<'_>,
    output: usize,
) -> Result<()> {
    let is_linear = tree.text("is_linear").is_ok_and(|flag| flag != "0");
    if std::mem::replace(&mut learnt.is_linear, is_linear) != is_linear && !forest.trees.is_empty()
    {
        return Err(Error::refused("`is_linear` is not that of the trees before"));
    }
    let (leaves, sets) = (tree.count("num_leaves")?, tree.count("num_cat")?);
    let splits = leaves.saturating_sub(1);
    let values: Vec<f64> = tree.list("leaf_value", leaves)?;
    let features: Vec<usize> = tree.list("split_feature", splits)?;
    let thresholds: Vec<f64> = tree.list("threshold", splits)?;
    let decisions: Vec<u8> = tree.list("decision_type", splits)?;
    let lefts: Vec<i32> = tree.list("left_child", splits)?;
    let rights: Vec<i32> = tree.list("right_child", splits)?;
    let bounds: Vec<usize> = tree.list("cat_boundaries", if sets == 0 { 0 } else { sets + 1 })?;
    let words: Vec<u32> = tree.list("cat_threshold", bounds.last().copied().unwrap_or(0))?;
    let mut numbered = vec![None; sets];
    let models = if is_linear { linear_leaves(tree, leaves, forest.features)? } else { Vec::new() };
    // Only `predict_contrib` needs these, and not for a tree of one leaf.
    let counts = [("internal_count", splits), ("leaf_count", leaves)];
    let [inner, outer] =
        counts.map(|(key, count)| tree.list::<f64>(key, count).unwrap_or_default());
    let (leaf_models, covers) = (&mut learnt.leaves, learnt.covers.push_mut(Vec::new()));
    // A leaf is the complement of its position.
    forest.add_tree(
        output,
        (if splits == 0 { !0 } else { 0 }, leaves + splits),
        |forest, id: i32| {
            let cover = if id < 0 { outer.get(!id as usize) } else { inner.get(id as usize) };
            covers.extend(cover.or((splits == 0).then_some(&1.0)));
            let Ok(at) = usize::try_from(id) else {
                leaf_models.extend(models.get(!id as usize).cloned());
                return Ok(Part::Leaf(*item(&values, !id, "leaf_value")?));
            };
            let feature = *item(&features, at, "split_feature")?;
            let (threshold, decision) = (thresholds[at], decisions[at]);
            let key = (feature, threshold.to_bits(), decision);
            let test = if decision & CATEGORICAL != 0 {
                let set = threshold as i32;
                let range = *item(&bounds, set, "cat_boundaries")?
                    ..*item(&bounds, set.saturating_add(1), "cat_boundaries")?;
                let bits =
                    words.get(range).filter(|_| numbered[set as usize].replace(at).is_none());
                let bits = bits.ok_or_else(|| Error::refused("`cat_boundaries` is malformed"))?;
                forest.test(categorical(feature, bits))?
            } else if let Some(&test) = known.get(&key) {
                test
            } else {
                *known.entry(key).or_insert(forest.test(numerical(feature, threshold, decision)?)?)
            };
            Ok(Part::Split(test, lefts[at], rights[at]))
        },
    )
}

fn numerical(feature: usize, threshold: f64, decision: u8) -> Result<Test> {
    let missing = decision >> 2;
    if missing > NAN_IS_MISSING {
        return Err(unknown("decision_type", decision));
    }
    Ok(Test::new(feature, &[threshold, -ZERO, ZERO], |x| {
        let x = if x.abs() <= ZERO || x.is_nan() && missing != NAN_IS_MISSING { 0.0 } else { x };
        let is_missing = x.is_nan() || x == 0.0 && missing == ZERO_IS_MISSING;
        if is_missing { decision & DEFAULT_LEFT != 0 } else { x <= threshold }
    }))
}

fn categorical(feature: usize, bits: &[u32]) -> Test {
    let has = |code: usize| bits.get(code / 32).is_some_and(|word| word >> (code % 32) & 1 == 1);
    let codes: Vec<usize> = (0..bits.len() * 32).filter(|&code| has(code)).collect();
    Test::new(feature, &category_points(&codes), |x| x > -1.0 && has(x as usize))
}
