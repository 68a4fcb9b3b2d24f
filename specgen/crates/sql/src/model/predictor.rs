//! A model as its file describes it: what it takes, and the ways in which it can be scored.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use specgen_ir::Model;
use specgen_ir::error::{Error, Result};
use specgen_ir::types::Type;
use specgen_ir::value::Value;
use specgen_ir::weights::Real;

use super::categories::Encoding;
use super::graph::Scorer;
use super::names::Names;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Library {
    LightGbm,
    XgBoost,
    CatBoost,
    Onnx,
}

/// What a call gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Output {
    Prediction,
    Margin,
    Contributions,
}

/// The boosting rounds in a file.
#[derive(Clone, Copy)]
pub struct Rounds {
    pub count: usize,
    /// How many of them early stopping found best, if the file tells.
    pub best: Option<usize>,
    /// Whether the API that saved the file stops at the best round unasked.
    pub stops_at_best: bool,
}

/// What a call can change in a model's steps.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Variant {
    /// `None` for all.
    pub rounds: Option<usize>,
    pub has_base_margin: bool,
    pub is_for_pack: bool,
    /// Whether it gives SHAP values in place of scores.
    pub explains: bool,
}

type Build = Box<dyn Fn(&str, Variant) -> Result<Scorer> + Send + Sync>;

/// A model that `predict` can call.
pub struct Predictor {
    pub name: String,
    pub(super) library: Library,
    /// In words, the kind of booster and its link function. A graph has only its steps.
    pub(super) family: Option<String>,
    pub features: usize,
    pub names: Names,
    pub(super) encoding: Encoding,
    pub(super) rounds: Option<Rounds>,
    /// The number that meant missing in training, if the file tells.
    pub(super) missing: Option<f64>,
    /// The steps of the default [`Variant`].
    pub(super) whole: Arc<Scorer>,
    build: Build,
    /// By name, and by whether they are for a pack. Calls of one variant share its forest.
    variants: Mutex<HashMap<(String, bool), Arc<Scorer>>>,
}

impl Predictor {
    /// `build` gives the steps of a variant, under a name of its own.
    pub(super) fn new(
        name: &str,
        library: Library,
        build: impl Fn(&str, Variant) -> Result<Scorer> + Send + Sync + 'static,
    ) -> Result<Self> {
        let whole = build(name, Variant::default())?;
        Ok(Self {
            name: name.to_owned(),
            library,
            family: None,
            features: whole.features,
            names: Names::default(),
            encoding: Encoding::default(),
            rounds: None,
            missing: None,
            whole: Arc::new(whole),
            build: Box::new(build),
            variants: Mutex::default(),
        })
    }

    /// The steps for a call with this `rounds`.
    pub(super) fn scorer(&self, asked: Option<&Value>, variant: Variant) -> Result<Arc<Scorer>> {
        let variant @ Variant { has_base_margin, is_for_pack, .. } =
            Variant { rounds: self.rounds_for(asked)?, ..variant };
        if variant == Variant::default() {
            return Ok(self.whole.clone());
        }
        // With a pack, calls share a forest only if they would for every file.
        let may_stop_early = self.library == Library::XgBoost && self.rounds.is_some();
        let rounds = match asked.filter(|_| is_for_pack) {
            Some(Value::Int(count)) => Some(count.to_string()),
            Some(word) => word.as_text().filter(|_| may_stop_early).map(str::to_owned),
            None => variant.rounds.filter(|_| !is_for_pack).map(|count| count.to_string()),
        };
        let rounds = rounds.map(|rounds| format!("/{rounds} rounds")).unwrap_or_default();
        let margin = if has_base_margin { "/base margin" } else { "" };
        let explained = if variant.explains { "/explained" } else { "" };
        let key = (format!("{}{rounds}{margin}{explained}", self.name), is_for_pack);
        let mut variants = self.variants.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = variants.get(&key) {
            return Ok(known.clone());
        }
        let scorer = Arc::new((self.build)(&key.0, variant)?);
        variants.insert(key, scorer.clone());
        Ok(scorer)
    }

    /// DOUBLE for one output, and else DOUBLE[].
    pub fn result(&self, output: Output) -> Type {
        if output != Output::Contributions && self.whole.output(output == Output::Margin).width == 1
        {
            Type::Double
        } else {
            Real::F64.list()
        }
    }

    /// Its forests and layers.
    pub fn models(&self) -> impl Iterator<Item = &Model> {
        self.whole.models()
    }

    /// Refuses any other number of features than its own.
    pub fn check_count(&self, count: usize) -> Result<()> {
        let Self { name, features, .. } = self;
        if count == *features {
            return Ok(());
        }
        Err(Error::refused(format!("the model '{name}' takes {features} features, not {count}"))
            .help(self.order_advice()))
    }

    /// How many rounds count for a call with this `rounds`; `None` for all.
    fn rounds_for(&self, asked: Option<&Value>) -> Result<Option<usize>> {
        let (name, word) = (&self.name, asked.and_then(Value::as_text));
        let Some(Rounds { count, best, stops_at_best }) = self.rounds else {
            if asked.is_none() || word == Some("all") {
                return Ok(None);
            }
            let message = format!("the model '{name}' has no rounds of trees to choose from");
            return Err(Error::refused(message).help("leave `rounds` out"));
        };
        let chosen = match (asked, word, best) {
            (None, _, Some(best)) if best < count && !stops_at_best => {
                return Err(Error::refused(format!(
                    "the model '{name}' was best after {best} of its {count} rounds, and a \
                     booster's file does not tell how many of them training scored with"
                ))
                .help("add `rounds := 'all'` if it called `Booster.predict` with no range")
                .help(
                    "add `rounds := 'best'` if it gave the `iteration_range` up to \
                     `best_iteration`, or called an XGBClassifier, XGBRegressor or XGBRanker",
                ));
            }
            (None, ..) => best.unwrap_or(count),
            (_, Some("all"), _) => count,
            (_, Some("best"), Some(best)) => best,
            (_, Some("best"), None) => {
                let message = format!("the file of the model '{name}' records no best round");
                return Err(Error::refused(message)
                    .help(format!("leave `rounds` out for all {count}, or give their number")));
            }
            (Some(&Value::Int(number)), ..) if (1..=count as i128).contains(&number) => {
                number as usize
            }
            _ => {
                return Err(Error::refused(format!(
                    "`rounds` must be 'best', 'all' or 1 to {count}, which is as many as the file \
                     of the model '{name}' holds"
                )));
            }
        };
        Ok((chosen < count).then_some(chosen))
    }
}
