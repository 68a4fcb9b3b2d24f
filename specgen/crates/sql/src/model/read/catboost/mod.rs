//! CatBoost's `.cbm` and JSON. It compares in `f32`, and adds in `f64`.

mod binary;
mod counters;
mod file;
mod flat;
mod json;

use indexmap::IndexSet;
use serde_json::Value as Json;
use specgen_ir::error::{Error, Result};
use specgen_ir::weights::Real;
use specgen_ir::weights::forest::{Forest, Part};
use specgen_pack::models::tabled::{self, Explained, MOST_DEPTH, Symmetric};

pub use self::binary::MAGIC;
use self::counters::Splits;
use self::file::{File, Node, Trees};
use super::{item, unknown};
use crate::model::Predictor;
use crate::model::graph::{Graph, Scorer, check_width};
use crate::model::names::Names;
use crate::model::predictor::{Library, Rounds, Variant};
use crate::model::steps::{Binary, Tabled, Unary};

/// The losses whose prediction is the margin.
const PLAIN: &str = "RMSE MAE MAPE Quantile MultiQuantile Expectile LogLinQuantile Lq Huber LogCosh Cox \
    SurvivalAft MultiRMSE MultiRMSEWithMissingValues PairLogit PairLogitPairwise YetiRank YetiRankPairwise \
    QueryRMSE QuerySoftMax QueryCrossEntropy GroupQuantile LambdaMart StochasticFilter StochasticRank \
    PythonUserDefinedPerObject PythonUserDefinedMultiTarget";

pub fn read_binary(name: &str, bytes: &[u8]) -> Result<Predictor> {
    read(name, binary::read(bytes)?)
}

pub fn read_json(name: &str, text: &str) -> Result<Predictor> {
    read(name, json::read(text)?)
}

/// What a classifier's `predict_proba` and a regressor's `predict` do to the margin.
#[derive(Clone, Copy)]
enum Link {
    Identity,
    Logistic,
    Softmax,
    Exp,
    /// A mean, and a variance from the logarithm of its root.
    Uncertainty,
}

impl Link {
    fn of(file: &File) -> Result<Self> {
        let classes = file.classes["class_to_label"].as_array();
        let are_all = classes.is_none_or(|labels| {
            let declared = file.classes["classes_count"].as_u64().unwrap_or(0);
            declared <= labels.len() as u64
                && labels.iter().zip(0..).all(|(label, at)| label.as_f64() == Some(at.into()))
        });
        if file.outputs > 1 && !are_all {
            return Err(Error::refused("some of its classes had no training row")
                .help("train it without `classes_count`, and with only those `class_names` that the rows have"));
        }
        let is_classifier = file.classes != Json::Null;
        Ok(match file.params["loss_function"]["type"].as_str() {
            Some(
                "Logloss" | "CrossEntropy" | "Focal" | "MultiClassOneVsAll" | "MultiLogloss"
                | "MultiCrossEntropy",
            ) => Self::Logistic,
            Some("MultiClass") => Self::Softmax,
            Some("Poisson" | "Tweedie") => Self::Exp,
            Some("RMSEWithUncertainty") if file.outputs == 2 => Self::Uncertainty,
            Some("PythonUserDefinedPerObject") | None if is_classifier => {
                if file.outputs == 1 {
                    Self::Logistic
                } else {
                    Self::Softmax
                }
            }
            Some(loss) if PLAIN.split_whitespace().any(|plain| plain == loss) => Self::Identity,
            loss => return Err(unknown("loss function", loss.unwrap_or("that is not named"))),
        })
    }

    fn word(self) -> &'static str {
        match self {
            Self::Identity => "identity",
            Self::Logistic => "logistic",
            Self::Softmax => "softmax",
            Self::Exp => "exponential",
            Self::Uncertainty => "mean and variance",
        }
    }
}

fn read(name: &str, file: File) -> Result<Predictor> {
    let features = check_width(file.floats.len() + file.categories.len(), "features")?;
    let mut names = vec![None; features];
    for feature in file.floats.iter().chain(&file.categories) {
        item(&names, feature.position, "features")?;
        names[feature.position] = Some(feature.name.clone());
    }
    let names: Option<Vec<String>> = names.into_iter().collect();
    let names = names.ok_or_else(|| Error::refused("two features have one position"))?;
    let is_numbered =
        names.iter().zip(0..).all(|(name, at)| name.is_empty() || *name == at.to_string());
    if file.bias.len() != check_width(file.outputs, "outputs")? {
        return Err(Error::refused("it does not have a bias for each output"));
    }
    let (link, splits) = (Link::of(&file)?, Splits::new(&file)?);
    let (kind, count) = match &file.trees {
        Trees::Symmetric(trees) => ("symmetric", trees.len()),
        Trees::Other { roots, .. } => ("asymmetric", roots.len()),
    };
    let categories = file.categories.iter().map(|it| format!(" {}", it.position + 1));
    let family = format!(
        "{kind} trees, {}, categories at [{} ]",
        link.word(),
        String::from_iter(categories)
    );
    let model = Model { file, splits, link, features };
    let mut predictor =
        Predictor::new(name, Library::CatBoost, move |name, variant| model.scorer(name, variant))?;
    // With early stopping, CatBoost keeps only the trees that count.
    predictor.rounds = Some(Rounds { count, best: Some(count), stops_at_best: true });
    predictor.names = if is_numbered { Names::Numbered("") } else { Names::Given(names) };
    predictor.family = Some(family);
    Ok(predictor)
}

struct Model {
    file: File,
    splits: Splits,
    link: Link,
    features: usize,
}

impl Model {
    fn scorer(&self, name: &str, variant: Variant) -> Result<Scorer> {
        let (File { outputs, scale, bias, categories, .. }, count) =
            (&self.file, variant.rounds.unwrap_or(usize::MAX));
        let mut graph = Graph::new(name, self.features, variant.is_for_pack)?;
        graph.text.features.extend(categories.iter().map(|it| it.position));
        let mut x = graph.features(Real::F64)?;
        // How many counters there are is learnt, so a pack's code cannot know it.
        let is_open = variant.is_for_pack && !categories.is_empty();
        if is_open || !self.splits.combinations.is_empty() {
            let width = if is_open { self.features } else { self.splits.owners.len() };
            x = graph.tabled(
                Tabled::Counters,
                tabled::counters(&self.splits.combinations),
                x,
                width,
            )?;
        }
        if variant.explains {
            let (mut forest, covers) = self.forest(count)?;
            forest.start.clone_from(bias);
            // Counters of the same features are one player.
            let mut owners = IndexSet::new();
            let players = forest
                .tests
                .iter()
                .map(|it| owners.insert_full(self.splits.owners[it.feature].clone()).0);
            let (players, owners) = (players.collect(), owners.into_iter().collect());
            let explained =
                Explained { forest: &forest, covers: &covers, players, owners, scale: *scale };
            let all = graph.explained(&explained, x, self.features)?;
            // CatBoost explains the mean, and not the variance.
            let count =
                if matches!(self.link, Link::Uncertainty) { self.features + 1 } else { all.width };
            let kept = graph.gather(all, (0..count).collect())?;
            return Ok(graph.finish(kept, kept));
        }
        let sums = match &self.file.trees {
            Trees::Symmetric(trees) => {
                let trees = trees.iter().take(count).map(|tree| self.symmetric(tree));
                let trees = trees.collect::<Result<Vec<_>>>()?;
                let bytes = tabled::symmetric(&self.splits.tests, &trees, *outputs);
                graph.symmetric(bytes, trees.len(), x, *outputs)?
            }
            _ if is_open => graph.tabled(
                Tabled::Walk,
                tabled::walk(&self.forest(count)?.0, &[]),
                x,
                *outputs,
            )?,
            _ => graph.forest(self.forest(count)?.0, x)?,
        };
        let scaled = graph.by_any(Binary::Multiply, sums, (*scale != 1.0).then_some(&[*scale]))?;
        let margin = graph.by(Binary::Add, scaled, bias)?;
        let prediction = match self.link {
            Link::Identity => margin,
            Link::Logistic => graph.unary(Unary::Logistic, margin)?,
            Link::Softmax => graph.unary(Unary::Softmax, margin)?,
            Link::Exp => graph.unary(Unary::Exp, margin)?,
            Link::Uncertainty => {
                let (mean, spread) =
                    (graph.gather(margin, vec![0])?, graph.gather(margin, vec![1])?);
                let doubled = graph.by(Binary::Multiply, spread, &[2.0])?;
                let variance = graph.unary(Unary::Exp, doubled)?;
                graph.concat(&[mean, variance])?
            }
        };
        Ok(graph.finish(prediction, margin))
    }

    fn symmetric(&self, tree: &file::Symmetric) -> Result<Symmetric> {
        tree.levels
            .iter()
            .try_for_each(|&split| item(&self.splits.tests, split, "splits").map(drop))?;
        if tree.levels.len() > MOST_DEPTH
            || tree.values.len() != self.file.outputs << tree.levels.len()
        {
            return Err(Error::refused("a tree's leaves do not match its depth"));
        }
        Ok(Symmetric { levels: tree.levels.clone(), values: tree.values.clone() })
    }

    /// The first trees as ordinary ones, with the weight of the training rows at each node.
    fn forest(&self, count: usize) -> Result<(Forest, Vec<Vec<f64>>)> {
        let outputs = self.file.outputs;
        let (mut forest, mut covers) = (
            Forest::new(Real::F64, self.splits.owners.len(), vec![0.0; outputs], true),
            Vec::new(),
        );
        let test = |forest: &mut Forest, split: usize| {
            forest.test(item(&self.splits.tests, split, "splits")?.clone())
        };
        match &self.file.trees {
            Trees::Symmetric(trees) => trees.iter().take(count).try_for_each(|tree| {
                let (levels, weights) = (self.symmetric(tree)?.levels, covers.push_mut(Vec::new()));
                // The last level is the root, as it is in CatBoost's own SHAP values.
                forest.add_tree(
                    0,
                    ((levels.len(), 0), usize::MAX),
                    |forest, (left, leaf): (usize, usize)| {
                        let Some(level) = left.checked_sub(1) else {
                            weights.push(tree.weights.get(leaf).copied().unwrap_or(f64::NAN));
                            return Ok(Part::Wide(
                                tree.values[leaf * outputs..][..outputs].to_vec(),
                            ));
                        };
                        Ok(Part::Split(
                            test(forest, levels[level])?,
                            (level, 2 * leaf + 1),
                            (level, 2 * leaf),
                        ))
                    },
                )
            }),
            Trees::Other { roots, nodes } => {
                let mut is_seen = vec![false; nodes.len()];
                roots.iter().take(count).try_for_each(|&root| {
                    let weights = covers.push_mut(Vec::new());
                    forest.add_tree(0, (root, usize::MAX), |forest, at| {
                        match item(nodes, at, "nodes")? {
                            _ if std::mem::replace(&mut is_seen[at], true) => {
                                Err(Error::refused("a node has two parents"))
                            }
                            &Node::Split { split, yes, no } => {
                                Ok(Part::Split(test(forest, split)?, yes, no))
                            }
                            Node::Leaf { values, weight } => {
                                weights.push(*weight);
                                Ok(Part::Wide(values.clone()))
                            }
                        }
                    })
                })
            }
        }?;
        for (tree, weights) in forest.trees.iter().zip(&mut covers) {
            let mut all = vec![0.0; tree.nodes.len()];
            for (at, node) in tree.nodes.iter().enumerate().rev() {
                all[at] = match node.test {
                    Some(_) => all[at + 1] + all[node.no as usize],
                    None => weights[node.first_leaf as usize],
                };
            }
            *weights = all;
        }
        Ok((forest, covers))
    }
}
