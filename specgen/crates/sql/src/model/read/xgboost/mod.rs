//! XGBoost's JSON and UBJSON. All of its arithmetic is in `f32`.

mod categories;
mod trees;

use serde::Deserialize;
use specgen_ir::error::{Error, Result};
use specgen_ir::weights::Real;

use self::trees::Trees;
use super::{strict_json, ubjson, unknown};
use crate::model::Predictor;
use crate::model::contributions::{by_feature, unexplained};
use crate::model::graph::{Graph, Tensor, check_width};
use crate::model::names::Names;
use crate::model::predictor::{Library, Rounds};
use crate::model::steps::{Binary, Unary};

/// What one expectile is above the one before, at least.
const LEAST_STEP: f32 = 1e-6;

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
    #[serde(default)]
    attributes: Attributes,
    #[serde(default)]
    feature_names: Vec<String>,
}

#[derive(Default, Deserialize)]
struct Attributes {
    /// From 0.
    best_iteration: Option<String>,
    /// An [`Estimator`] as JSON, in a file from the scikit-learn API.
    scikit_learn: Option<String>,
}

/// XGBoost 1 saved an estimator's parameters, and specgen's Python package adds `missing` again.
#[derive(Deserialize)]
struct Estimator {
    missing: Option<f64>,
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

pub fn read_json(name: &str, text: &str) -> Result<Predictor> {
    read(name, serde_json::from_str(&strict_json(text, "3.4028235e38")).map_err(not_xgboost)?)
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
    /// Each output after the first is a step up from the one before.
    Ascending,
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
            "reg:expectileerror" => Self::Ascending,
            "binary:hinge" => Self::Step,
            "multi:softprob" => Self::Softmax,
            "multi:softmax" => Self::Argmax,
            other => return Err(unknown("objective", other)),
        })
    }

    fn word(self) -> &'static str {
        match self {
            Self::Identity => "identity",
            Self::Logistic => "logistic",
            Self::Exp => "exponential",
            Self::Step => "step",
            Self::Softmax => "softmax",
            Self::Argmax => "argmax",
            Self::Sorted => "sorted",
            Self::Ascending => "ascending",
        }
    }

    /// `base_score` is saved as a prediction. `before` is that of the output before.
    fn margin(self, base_score: f32, before: Option<f32>) -> f32 {
        match self {
            Self::Ascending if let Some(before) = before => {
                let step = (base_score - before - LEAST_STEP).max(LEAST_STEP);
                step + (-(-step).exp_m1()).ln()
            }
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
            Self::Ascending => {
                let (steps, mut all) =
                    (graph.unary(Unary::Softplus, x)?, vec![graph.gather(x, vec![0])?]);
                for at in 1..x.width {
                    let raised = graph.by(Binary::Add, all[at - 1], &[LEAST_STEP.into()])?;
                    let step = graph.gather(steps, vec![at])?;
                    all.push(graph.binary(Binary::Add, raised, step)?);
                }
                graph.concat(&all)
            }
        }
    }
}

fn read(name: &str, File { learner, version }: File) -> Result<Predictor> {
    if !matches!(version[..], [1..=3, _, _]) {
        let parts: Vec<String> = version.iter().map(u32::to_string).collect();
        return Err(unknown("version", parts.join(".")));
    }
    let Learner { gradient_booster: booster, learner_model_param: params, .. } = &learner;
    let link = Link::of(&learner.objective.name, &version)?;
    let features = check_width(count(&params.num_feature, "num_feature")?, "features")?;
    let start = start(params, link)?;
    let (model, weights) = match (&*booster.name, &booster.gbtree) {
        ("gbtree", _) => (&booster.model, &booster.model.weight_drop),
        ("dart", Some(inner)) => (&inner.model, &booster.weight_drop),
        ("gblinear", _) => {
            let weights = booster.model.weights.iter().map(|&weight| weight.into()).collect();
            let family = format!("linear, {}", link.word());
            return described(linear(name, features, weights, start, link)?, family, learner);
        }
        (other, _) => return Err(unknown("booster", other)),
    };
    let (forest, covers) = trees::forest(model, weights, features, start)?;
    let ends = model.round_ends(&forest)?;
    let rounds = learner.attributes.rounds(ends.len())?;
    let miscounts_margin = booster.name == "dart" && rounds.stops_at_best;
    let mut predictor = Predictor::new(name, Library::XgBoost, move |name, variant| {
        if variant.has_base_margin && miscounts_margin {
            return Err(Error::refused(
                "an estimator's `predict` adds `base_margin` again for each tree of `dart`, which \
                 neither training nor a booster does",
            )
            .help("score with `get_booster().predict`, and save that booster"));
        }
        let mut forest = forest.first(variant.rounds.map_or(forest.trees.len(), |n| ends[n - 1]));
        forest.takes_start = variant.has_base_margin;
        let mut graph = Graph::new(name, features, variant.is_for_pack)?;
        let x = graph.features(Real::F32)?;
        if variant.explains {
            return graph
                .explained(&by_feature(&forest, &covers), x, features)
                .map(|all| graph.finish(all, all));
        }
        let margin = graph.forest(forest, x)?;
        let prediction = link.apply(&mut graph, margin)?;
        Ok(graph.finish(prediction, margin))
    })?;
    (predictor.rounds, predictor.encoding) = (Some(rounds), model.cats.encoding(features)?);
    described(predictor, link.word().to_owned(), learner)
}

/// `gblinear` keeps no earlier round's weights, so its best iteration changes nothing.
fn linear(
    name: &str,
    features: usize,
    mut weights: Vec<f64>,
    start: Vec<f64>,
    link: Link,
) -> Result<Predictor> {
    let intercepts = weights.split_off(weights.len().saturating_sub(start.len()));
    Predictor::new(name, Library::XgBoost, move |name, variant| {
        if variant.explains {
            return Err(unexplained(
                "it is linear, so a feature's part is its weight times its value",
            ));
        }
        let (mut graph, outputs) =
            (Graph::new(name, features, variant.is_for_pack)?, intercepts.len());
        let x = graph.features(Real::F32)?;
        let present = graph.by(Binary::Impute, x, &[0.0])?;
        let margin = if variant.has_base_margin {
            // As the first inputs, with weights of 1, the margins are added in XGBoost's order.
            let cells = 0..check_width(outputs.saturating_mul(outputs), "weights of margins")?;
            let ones = cells.map(|at| f64::from(at / outputs == at % outputs));
            let given = graph.base_margin(Real::F32, outputs)?;
            let x = graph.concat(&[given, present])?;
            graph.dense(x, intercepts.clone(), ones.chain(weights.iter().copied()).collect())?
        } else {
            // Every output starts from the first base score.
            let start = intercepts.iter().map(|intercept| Real::F32.round(start[0] + intercept));
            graph.dense(present, start.collect(), weights.clone())?
        };
        let prediction = link.apply(&mut graph, margin)?;
        Ok(graph.finish(prediction, margin))
    })
}

/// Adds the features' names, and the estimator's marker of missing values.
fn described(mut predictor: Predictor, family: String, learner: Learner) -> Result<Predictor> {
    predictor.family = Some(family);
    predictor.names = match learner.feature_names.len() {
        0 => Names::Numbered("f"),
        count if count == predictor.features => Names::Given(learner.feature_names),
        _ => return Err(Error::refused("`feature_names` does not name each feature")),
    };
    if let Some(text) = &learner.attributes.scikit_learn {
        let estimator = serde_json::from_str::<Estimator>(&strict_json(text, "1e308"));
        predictor.missing = estimator.map_err(not_xgboost)?.missing;
    }
    Ok(predictor)
}

impl Attributes {
    fn rounds(&self, all: usize) -> Result<Rounds> {
        let best = self.best_iteration.as_ref().map(|best| count(best, "best_iteration"));
        let best = best.transpose()?.map(|best| best.saturating_add(1).min(all));
        Ok(Rounds { count: all, best, stops_at_best: self.scikit_learn.is_some() })
    }
}

/// Each output's margin before the first tree. Since 3.1 `base_score` is a list.
fn start(params: &Params, link: Link) -> Result<Vec<f64>> {
    let targets = count(params.num_target.as_deref().unwrap_or("1"), "num_target")?;
    let outputs = check_width(count(&params.num_class, "num_class")?.max(targets), "outputs")?;
    let scores = params.base_score.trim_matches(['[', ']']).split(',');
    let scores = scores
        .map(|score| score.trim().parse().ok())
        .collect::<Option<Vec<f32>>>()
        .unwrap_or_default();
    let margin =
        |(at, &score): (usize, &f32)| link.margin(score, scores[..at].last().copied()).into();
    match &scores.iter().enumerate().map(margin).collect::<Vec<f64>>()[..] {
        &[margin] => Ok(vec![margin; outputs]),
        margins if margins.len() == outputs => Ok(margins.to_vec()),
        _ => Err(Error::refused(format!("`base_score` is not 1 or {outputs} numbers"))),
    }
}
