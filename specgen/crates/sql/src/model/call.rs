//! Writes the IR for `predict` and `predict_raw`.

use specgen_ir::error::{Error, Result};
use specgen_ir::types::Type;
use specgen_ir::value::Value;
use specgen_ir::weights::Real;
use specgen_ir::{Builder, Cmp, Lane, Ty, Var};
use specgen_runtime::{List, Str, TrapKind};

use super::arguments::{Arguments, MODEL};
use super::categories::{Numbers, Reading, is_number, is_text};
use super::embedded::number;
use super::graph::NULL_TEXT;
use super::predictor::{Library, Predictor, Variant};
use super::steps::{Inputs, Vector};
use super::{Catalog, bind};
use crate::functions::{Arg, Call, cast, kernel};

/// The IR for a call of a model, or `None` if the call is of another function.
pub fn lower(b: &mut Builder, models: &Catalog, call: &Call<'_>) -> Option<Result<Lane>> {
    let is_raw = bind::is_raw(call.name).filter(|_| call.args.len() > MODEL)?;
    let predictor = call.constant_text(b, MODEL).and_then(|name| models.get(&name));
    Some(predictor.and_then(|predictor| {
        let arguments = Arguments::new(b, call.args)?;
        predictor.call(b, &arguments, is_raw)
    }))
}

impl Predictor {
    pub fn call(&self, b: &mut Builder, arguments: &Arguments, is_raw: bool) -> Result<Lane> {
        let Arguments { features, rounds, base_margin, .. } = arguments;
        let rounds = self.rounds_for(rounds.as_ref())?;
        let scorer = self.scorer(Variant { rounds, has_base_margin: base_margin.is_some() })?;
        let whole = features.first().filter(|first| features.len() == 1 && first.ty.is_nested());
        let is_there = b.all(whole.into_iter().chain(base_margin).map(|arg| arg.valid));
        b.when(is_there, &self.result(is_raw), |b| {
            let marker = match &arguments.missing {
                Some(missing) => Some(number(b, missing)?),
                None => self.missing.map(|missing| b.literal(missing)),
            };
            let numbers = arguments.numbers.unwrap_or(Numbers::Unsaid);
            let reader = Reader { model: self, numbers, marker };
            let features = match whole {
                Some(list) if list.ty.element().is_some() => reader.listed(b, list)?,
                Some(row) => reader.named(b, row)?,
                None => reader.apart(b, features)?,
            };
            let base_margin =
                base_margin.as_ref().map(|arg| self.base_margin(b, arg)).transpose()?;
            let output = scorer.output(is_raw);
            let scores = scorer.lower(b, &Inputs { features, base_margin }, output);
            if output.width > 1 {
                return Ok(scores.convert(b, Real::F64).list(b).into());
            }
            let score = scores.item(b, 0);
            Ok(b.convert(score, Ty::F64).into())
        })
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

/// Turns a call's features into the numbers that the model was trained on.
#[derive(Clone, Copy)]
struct Reader<'a> {
    model: &'a Predictor,
    numbers: Numbers,
    /// The `f64` that means missing.
    marker: Option<Var>,
}

impl Reader<'_> {
    fn named(mut self, b: &mut Builder, row: &Arg) -> Result<Vector> {
        let Type::Struct(fields) = &row.ty else { return Err(Error::internal("not a struct")) };
        let places = self.model.find_fields(fields)?.into_iter();
        let args: Vec<Arg> =
            places.map(|at| Arg::new(&fields[at].1, b.field(row.value, at))).collect();
        if self.numbers == Numbers::Unsaid {
            self.numbers = Numbers::Named;
        }
        self.apart(b, &args)
    }

    fn listed(self, b: &mut Builder, list: &Arg) -> Result<Vector> {
        let (Predictor { name, features, whole, .. }, element) =
            (self.model, list.ty.element().unwrap_or(&list.ty));
        known_length(b, list).map_or(Ok(()), |length| self.model.check_count(length))?;
        if let Some(items) = b.packed(list.value) {
            let items: Vec<Arg> = items.into_iter().map(|item| Arg::new(element, item)).collect();
            return self.apart(b, &items);
        }
        let texts = whole.text.features.len();
        if texts > 0 && texts < *features {
            let message = format!("the model '{name}' takes text, so it cannot take a list");
            return Err(Error::refused(message).help("give one argument for each feature"));
        }
        let cause = format!("the model '{name}' takes a list of {features} features");
        require_length(b, list, *features, &cause);
        let readings = self.readings(&vec![element; *features])?;
        let is_plain = |reading: &Reading<'_>| !matches!(reading, Reading::Category(_));
        if texts > 0 || !is_number(element) || !readings.iter().all(is_plain) {
            let items = (0..*features).map(|at| {
                let at = b.literal(at as i64);
                Arg::new(element, b.element(list.value, at))
            });
            let items: Vec<Arg> = items.collect();
            return self.apart(b, &items);
        }
        let all = vector(b, list, *features)?;
        let Some(marker) = self.marker else { return Ok(all) };
        Ok(all.convert(b, self.precision(element)).without(b, marker))
    }

    /// The text inputs of an ONNX graph are not among the model's categories.
    fn readings(&self, types: &[&Type]) -> Result<Vec<Reading<'_>>> {
        let texts = &self.model.whole.text.features;
        let hide = |(at, &ty)| if texts.contains(&at) { &Type::Null } else { ty };
        self.model.readings(&types.iter().enumerate().map(hide).collect::<Vec<_>>(), self.numbers)
    }

    fn apart(self, b: &mut Builder, args: &[Arg]) -> Result<Vector> {
        self.model.check_count(args.len())?;
        let readings = self.readings(&args.iter().map(|arg| &arg.ty).collect::<Vec<_>>())?;
        let items = args.iter().zip(readings).enumerate();
        let items = items.map(|(at, (arg, reading))| self.feature(b, at, arg, reading));
        Ok(Vector::of_items(Real::F64, items.collect::<Result<_>>()?))
    }

    fn feature(self, b: &mut Builder, at: usize, arg: &Arg, reading: Reading<'_>) -> Result<Var> {
        let nan = b.literal(f64::NAN);
        let value = match reading {
            _ if self.model.whole.text.features.contains(&at) => return self.word(b, at, arg),
            Reading::Ignored => return Ok(nan),
            Reading::Number => number(b, arg)?,
            Reading::Category(categories) => {
                let code = categories.code(b, arg)?;
                // LightGBM takes an unseen category as missing, and knows no other marker.
                if self.model.library == Library::LightGbm {
                    return Ok(b.select(code.valid, code.value, nan));
                }
                let is_nan = b.compare(Cmp::Eq, code.value, nan);
                let is_unseen = b.and(code.valid, is_nan);
                let cause =
                    format!("{} has a category that training did not", self.model.label(at));
                b.trap_if(is_unseen, TrapKind::InvalidInput, &cause);
                b.select(code.valid, code.value, nan)
            }
        };
        let Some(marker) = self.marker else { return Ok(value) };
        let ty = Ty::of(&self.precision(&arg.ty).sql());
        let [rounded, marker] = [value, marker].map(|number| b.convert(number, ty.clone()));
        let is_missing = b.compare(Cmp::Eq, rounded, marker);
        Ok(b.select(is_missing, nan, value))
    }

    /// The precision in which a feature is compared with the marker.
    fn precision(self, ty: &Type) -> Real {
        let is_single = self.model.library == Library::XgBoost || *ty == Type::Float;
        if is_single { Real::F32 } else { Real::F64 }
    }

    /// A text input of an ONNX graph.
    fn word(self, b: &mut Builder, at: usize, arg: &Arg) -> Result<Var> {
        let (text, ty) = (&self.model.whole.text, &arg.ty);
        if !is_text(ty) && *ty != Type::Null {
            return Err(Error::refused(format!("{} is a {ty}, not text", self.model.label(at))));
        }
        if text.never_null.contains(&at) && b.value_of(arg.valid) != Some(&Value::Bool(true)) {
            return Err(Error::refused(format!(
                "{} has the categories 'None' and 'nan', and NULL could be either",
                self.model.label(at)
            ))
            .help("write `coalesce(x, 'nan')` if pandas held NULL as NaN, or 'None' for None"));
        }
        let words = Value::List(text.words.iter().map(|word| word.as_str().into()).collect());
        let words = b.constant(Ty::of(&Type::list(Type::Varchar)), words);
        let word = cast(b, arg, &Type::Varchar, false)?;
        let find = kernel!(model::category::position(List<Str>, &str) -> f64);
        let (code, null) = (b.call(find, &[words, word.value]).value, b.literal(NULL_TEXT));
        Ok(b.select(word.valid, code, null))
    }
}

fn known_length(b: &Builder, list: &Arg) -> Option<usize> {
    match list.ty {
        Type::Array(_, size) => Some(size),
        _ => b.packed(list.value).map(|items| items.len()),
    }
}

fn require_length(b: &mut Builder, list: &Arg, count: usize, cause: &str) {
    let (length, expected) = (b.length(list.value), b.literal(count as i64));
    let is_wrong = b.compare(Cmp::Ne, length, expected);
    b.trap_if(is_wrong, TrapKind::InvalidInput, cause);
}

/// A list of `width` numbers, which is not NULL.
fn vector(b: &mut Builder, list: &Arg, width: usize) -> Result<Vector> {
    let element = list.ty.element().unwrap_or(&list.ty);
    let (real, numbers) = match Real::of(element) {
        Some(real) => (real, list.value),
        None => {
            let list = Arg::new(&Type::list(element.clone()), list.value);
            (Real::F64, cast(b, &list, &Real::F64.list(), false)?.value)
        }
    };
    Ok(Vector::of_features(b, real, width, numbers))
}
