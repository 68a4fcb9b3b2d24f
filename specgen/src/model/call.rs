//! Writes the IR for `predict` and `predict_raw`.

use specgen_runtime::{List, Str, TrapKind};

use super::embedded::number;
use super::graph::{Predictor, Tensor};
use super::steps::Vector;
use super::{Models, Real, bind};
use crate::error::{Error, Result};
use crate::functions::{Arg, Call, cast, kernel};
use crate::ir::{Builder, Cmp, Lane, Ty, Var};
use crate::types::Type;
use crate::value::Value;

/// The IR for a call of a model, or `None` if the call is of another function.
pub fn lower(b: &mut Builder, models: &Models, call: &Call<'_>) -> Option<Result<Lane>> {
    let is_raw = bind::is_raw(call.name)?;
    let [_, _, features @ ..] = call.args else { return None };
    let predictor = call.constant_text(b, 1).and_then(|name| models.get(&name));
    Some(predictor.and_then(|predictor| predictor.call(b, features, is_raw)))
}

impl Predictor {
    /// DOUBLE for one output, and else DOUBLE[].
    pub fn result(&self, is_raw: bool) -> Type {
        if self.output(is_raw).width == 1 { Type::Double } else { Real::F64.list() }
    }

    /// Refuses any other number of features than its own.
    pub(super) fn check_count(&self, count: usize) -> Result<()> {
        let Self { name, features, .. } = self;
        if count == *features {
            return Ok(());
        }
        Err(Error::refused(format!("the model '{name}' takes {features} features, not {count}"))
            .help("give one argument for each, in the order of training, or one list of them"))
    }

    /// `args` are the features, or one list of them.
    pub fn call(&self, b: &mut Builder, args: &[Arg], is_raw: bool) -> Result<Lane> {
        let output = self.output(is_raw);
        match args {
            [list] if list.ty.element().is_some() => {
                b.when(list.valid, &self.result(is_raw), |b| {
                    let features = self.listed(b, list)?;
                    Ok(self.score(b, &features, output).into())
                })
            }
            _ => {
                let features = self.apart(b, args)?;
                Ok(self.score(b, &features, output).into())
            }
        }
    }

    fn score(&self, b: &mut Builder, features: &Vector, output: Tensor) -> Var {
        let scores = self.lower(b, features, output);
        if output.width > 1 {
            return scores.convert(b, Real::F64).list(b);
        }
        let score = scores.item(b, 0);
        b.convert(score, Ty::F64)
    }

    fn apart(&self, b: &mut Builder, args: &[Arg]) -> Result<Vector> {
        self.check_count(args.len())?;
        let items = args.iter().enumerate().map(|(at, arg)| {
            if self.text.features.contains(&at) {
                return self.coded(b, arg, at);
            }
            self.check_type(&arg.ty, &format!("feature {}", at + 1))?;
            number(b, arg)
        });
        Ok(Vector::of_items(Real::F64, items.collect::<Result<_>>()?))
    }

    fn coded(&self, b: &mut Builder, arg: &Arg, at: usize) -> Result<Var> {
        let (Self { name, text, .. }, ty) = (self, &arg.ty);
        if !matches!(ty, Type::Null | Type::Varchar | Type::Enum(_)) {
            let message = format!("feature {} of the model '{name}' is a {ty}, not text", at + 1);
            return Err(Error::refused(message));
        }
        let words =
            Value::List(text.words.iter().map(|word| Value::Text(word.as_str().into())).collect());
        let words = b.constant(Ty::of(&Type::list(Type::Varchar)), words);
        let word = cast(b, arg, &Type::Varchar, false)?;
        let code =
            b.call(kernel!(model::vector::code(List<Str>, &str) -> f64), &[words, word.value]);
        number(b, &Arg::new(&Type::Double, Lane { valid: word.valid, ..code }))
    }

    fn listed(&self, b: &mut Builder, list: &Arg) -> Result<Vector> {
        let element = list.ty.element().unwrap_or(&list.ty);
        if let Some(items) = b.packed(list.value) {
            let items: Vec<Arg> = items.into_iter().map(|item| Arg::new(element, item)).collect();
            return self.apart(b, &items);
        }
        if !self.text.features.is_empty() {
            let message = format!("the model '{}' takes text, so it cannot take a list", self.name);
            return Err(Error::refused(message).help("give one argument for each feature"));
        }
        self.check_type(element, "each feature")?;
        if let Type::Array(_, size) = list.ty {
            self.check_count(size)?;
        }
        let (length, expected) = (b.length(list.value), b.literal(self.features as i64));
        let is_wrong = b.compare(Cmp::Ne, length, expected);
        let cause = format!("the model '{}' takes a list of {} features", self.name, self.features);
        b.trap_if(is_wrong, TrapKind::InvalidInput, &cause);
        let (real, numbers) = match Real::of(element) {
            Some(real) => (real, list.value),
            None => {
                let list = Arg::new(&Type::list(element.clone()), list.value);
                (Real::F64, cast(b, &list, &Real::F64.list(), false)?.value)
            }
        };
        Ok(Vector::of_features(b, real, self.features, numbers))
    }

    fn check_type(&self, ty: &Type, what: &str) -> Result<()> {
        use Type::{Boolean, Decimal, Double, Float, Int, Null};
        if matches!(ty, Null | Boolean | Int(_) | Float | Double | Decimal { .. }) {
            return Ok(());
        }
        Err(Error::refused(format!("{what} of the model '{}' is a {ty}, not a number", self.name))
            .help("give a category as its code, from a static table or a CASE"))
    }
}
