//! Writes the IR for `predict` and its kin.

use std::cell::RefCell;

use specgen_ir::error::{Error, Result};
use specgen_ir::types::Type;
use specgen_ir::value::Value;
use specgen_ir::weights::Real;
use specgen_ir::{Builder, Lane, Ty, Var};

use super::Catalog;
use super::arguments::{Arguments, MODEL};
use super::categories::{Numbers, is_number};
use super::data::Place;
use super::embedded::number;
use super::features::{Reader, known_length, require_length, vector};
use super::predictor::{Library, Output, Predictor, Variant};
use super::steps::{Inputs, Vector};
use crate::functions::{Arg, Call};

/// The IR for a call of a model, or `None` if the call is of another function.
pub fn lower(b: &mut Builder, models: &Catalog, call: &Call<'_>) -> Option<Result<Lane>> {
    let output = Output::of(call.name).filter(|_| call.args.len() > MODEL)?;
    let predictor = call.constant_text(b, MODEL).and_then(|name| models.get(&name));
    Some(predictor.and_then(|predictor| {
        let arguments = Arguments::new(b, call.args)?;
        predictor.call(b, &arguments, output)
    }))
}

impl Predictor {
    pub fn call(&self, b: &mut Builder, arguments: &Arguments, output: Output) -> Result<Lane> {
        let Arguments { features, rounds, base_margin, .. } = arguments;
        let scorer = self.scorer(
            rounds.as_ref(),
            Variant {
                rounds: None,
                has_base_margin: base_margin.is_some(),
                is_for_pack: b.is_for_pack(),
                explains: output == Output::Contributions,
            },
        )?;
        let whole = features.first().filter(|first| features.len() == 1 && first.ty.is_nested());
        let is_there = b.all(whole.into_iter().chain(base_margin).map(|arg| arg.valid));
        b.when(is_there, &self.result(output), |b| {
            let marker = match &arguments.missing {
                Some(missing) => Some(number(b, missing)?),
                None => self.marker(b),
            };
            let numbers = arguments.numbers.unwrap_or(Numbers::Unsaid);
            let documents = RefCell::default();
            let reader = Reader { model: self, numbers, marker, documents: &documents };
            let features = match whole {
                Some(list) if list.ty.element().is_some() => reader.listed(b, list)?,
                Some(row) => reader.named(b, row)?,
                None => reader.apart(b, features)?,
            };
            let base_margin =
                base_margin.as_ref().map(|arg| self.base_margin(b, arg)).transpose()?;
            let output = scorer.output(output == Output::Margin);
            let scores = scorer.lower(
                b,
                &Inputs { features, base_margin, documents: documents.take() },
                output,
            );
            if output.width > 1 {
                return Ok(scores.convert(b, Real::F64).list(b).into());
            }
            let score = scores.item(b, 0);
            Ok(b.convert(score, Ty::F64).into())
        })
    }

    /// The `f64` that the file says is missing. Any file of XGBoost's may have one.
    fn marker(&self, b: &mut Builder) -> Option<Var> {
        let may_have_one = b.is_for_pack() && self.library == Library::XgBoost;
        let missing = self.missing.or(may_have_one.then_some(f64::NAN))?;
        let place = Place { model: &self.name, what: "missing", number: 0 };
        Some(place.read(b, Type::Double, Value::Double(missing)))
    }

    fn base_margin(&self, b: &mut Builder, arg: &Arg) -> Result<Vector> {
        let (name, ty, outputs) = (&self.name, &arg.ty, self.whole.output(true).width);
        if self.library != Library::XgBoost {
            return Err(Error::refused(format!(
                "`base_margin` is XGBoost's, and the model '{name}' is not"
            ))
            .help("add the offset to `predict_raw`, and write the link function in SQL"));
        }
        match ty.element() {
            None if outputs == 1 && is_number(ty) => {
                Ok(Vector::of_items(Real::F64, vec![number(b, arg)?]))
            }
            Some(element) if outputs > 1 && is_number(element) => {
                let cause = format!("the model '{name}' takes {outputs} numbers as `base_margin`");
                if known_length(b, arg).is_some_and(|length| length != outputs) {
                    return Err(Error::refused(cause));
                }
                require_length(b, arg, outputs, &cause);
                vector(b, arg, outputs)
            }
            _ => {
                let wanted = match outputs {
                    1 => "a number".to_owned(),
                    _ => format!("a list with a number for each of its {outputs} outputs"),
                };
                Err(Error::refused(format!(
                    "`base_margin` is a {ty}, but the model '{name}' takes {wanted}"
                )))
            }
        }
    }
}
