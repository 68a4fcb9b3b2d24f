//! Describes what code for a pack depends on in a model's file.
//!
//! Packs hold these lines, so their words and their digest must stay as they are.

use indexmap::IndexSet;
use rustc_hash::FxHashMap;
use specgen_ir::weights::{Kind, Real};
use specgen_runtime::__v1::hash::digest::md5_number_lower;

use super::graph::{Scorer, Step, needed};
use super::names::Names;
use super::predictor::{Library, Predictor, Variant};

/// How many kinds of step a line names.
const MOST_SHOWN: usize = 8;

impl Predictor {
    /// One line, which is equal for two files if they share their code for a pack.
    pub fn structure(&self) -> String {
        let library = match self.library {
            Library::LightGbm => "LightGBM",
            Library::XgBoost => "XGBoost",
            Library::CatBoost => "CatBoost",
            Library::Onnx => "ONNX",
        };
        let names = match &self.names {
            Names::Given(names) if names.iter().any(|name| !name.is_empty()) => &names[..],
            _ => &[],
        };
        let features =
            counted(self.features, if names.is_empty() { "feature" } else { "named feature" });
        let outputs = counted(self.whole.output(true).width, "output");
        let mut unsaid: String =
            names.iter().map(|name| format!("{}:{name}\n", name.len())).collect();
        let (outputs, steps) = match &self.family {
            Some(family) => (outputs, family.clone()),
            None => {
                // Steps that are too many for a pack are refused when they are called.
                let scorer = self
                    .scorer(None, Variant { is_for_pack: true, ..Variant::default() })
                    .unwrap_or_else(|_| self.whole.clone());
                unsaid += &scorer.in_full();
                (counted(scorer.output(false).width, "output"), scorer.in_brief())
            }
        };
        let line = format!("{library}, {features}, {outputs}, {steps}");
        if unsaid.is_empty() {
            return line;
        }
        format!("{line} ({:012x})", md5_number_lower(unsaid.as_bytes()) >> 16)
    }
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

fn listed(numbers: impl IntoIterator<Item = usize>) -> String {
    numbers.into_iter().map(|number| number.to_string()).collect::<Vec<_>>().join(",")
}

impl Step {
    fn word(&self) -> &'static str {
        match self {
            Self::Features => "features",
            Self::BaseMargin => "base_margin",
            Self::Constant(_) => "constant",
            Self::Convert(_) => "convert",
            Self::Known(_) => "known",
            Self::Gather(..) => "gather",
            Self::Select(..) => "select",
            Self::Concat(..) => "concat",
            Self::Tabled(..) => "table",
            Self::Grams(..) => "words",
            Self::Unary(op, _) => op.word(),
            Self::Binary(op, ..) => op.word(),
            Self::Model(model, _) => match model.kind {
                Kind::Forest(_) => "trees",
                Kind::Symmetric(_) => "symmetric_trees",
                Kind::Dense(_) => "matrix",
                Kind::Network(_) => "layers",
                Kind::Nearest(_) => "neighbours",
            },
        }
    }
}

impl Scorer {
    /// The kinds of step that compute, as each first comes.
    fn in_brief(&self) -> String {
        let steps = needed(&self.steps, self.prediction).into_iter().map(|x| &self.steps[x.step]);
        let computing = steps
            .filter(|step| matches!(step, Step::Unary(..) | Step::Binary(..) | Step::Model(..)));
        let words: IndexSet<&str> = computing.map(Step::word).collect();
        let more = (words.len() > MOST_SHOWN).then_some("more");
        match &words.into_iter().take(MOST_SHOWN).chain(more).collect::<Vec<_>>()[..] {
            [] => "identity".to_owned(),
            words => format!("steps {}", words.join(" ")),
        }
    }

    /// The text inputs, and a line for each step of each result. It holds no learnt number.
    fn in_full(&self) -> String {
        let mut text = format!("text {}\n", listed(self.text.features.iter().copied()));
        for result in [self.prediction, self.margin] {
            let order = needed(&self.steps, result);
            let places: FxHashMap<usize, usize> = order.iter().map(|x| x.step).zip(0..).collect();
            for x in order {
                let step = &self.steps[x.step];
                let shape = match step {
                    // A table may grow, and any other constant is as wide as the step that reads it.
                    Step::Constant(_) => String::new(),
                    Step::Grams(feature, _) => listed([*feature, x.width]),
                    Step::Gather(_, at) => listed(at.iter().copied()),
                    _ => x.width.to_string(),
                };
                let real = if x.real == Real::F32 { "f32" } else { "f64" };
                let operands = listed(step.operands().iter().map(|x| places[&x.step]));
                text += &format!("{}({operands}) {real} {shape}\n", step.word());
            }
        }
        text
    }
}
