//! Writes the IR that turns a call's features into the numbers that the model was trained on.

use std::cell::RefCell;
use std::collections::BTreeMap;

use specgen_ir::error::{Error, Result};
use specgen_ir::types::Type;
use specgen_ir::value::Value;
use specgen_ir::weights::Real;
use specgen_ir::{Builder, Cmp, Exit, Lane, Turns, Ty, Var};
use specgen_runtime::{List, Str, TrapKind};

use super::categories::{Numbers, Question, Reading, Tables, is_number, is_text};
use super::data::{Place, branch, once};
use super::embedded::number;
use super::graph::NULL_TEXT;
use super::predictor::{Library, Predictor};
use super::steps::Vector;
use crate::functions::{Arg, cast, kernel};

#[derive(Clone, Copy)]
pub struct Reader<'a> {
    pub model: &'a Predictor,
    pub numbers: Numbers,
    /// The `f64` that means missing.
    pub marker: Option<Var>,
    /// It gets the text of each feature whose words are counted.
    pub documents: &'a RefCell<BTreeMap<usize, Var>>,
}

impl Reader<'_> {
    pub fn named(mut self, b: &mut Builder, row: &Arg) -> Result<Vector> {
        let Type::Struct(fields) = &row.ty else { return Err(Error::internal("not a struct")) };
        let places = self.model.find_fields(fields)?.into_iter();
        let args: Vec<Arg> =
            places.map(|at| Arg::new(&fields[at].1, b.field(row.value, at))).collect();
        if self.numbers == Numbers::Unsaid {
            self.numbers = Numbers::Named;
        }
        self.apart(b, &args)
    }

    pub fn listed(self, b: &mut Builder, list: &Arg) -> Result<Vector> {
        let (Predictor { name, features, whole, .. }, element) =
            (self.model, list.ty.element().unwrap_or(&list.ty));
        known_length(b, list).map_or(Ok(()), |length| self.model.check_count(length))?;
        if let Some(items) = b.packed(list.value) {
            let items: Vec<Arg> = items.into_iter().map(|item| Arg::new(element, item)).collect();
            return self.apart(b, &items);
        }
        let texts = whole.text.features.len();
        if texts > 0 && texts < *features && !matches!(element, Type::Int(_)) {
            let message = format!("the model '{name}' takes text, so it cannot take a list");
            return Err(Error::refused(message).help("give one argument for each feature"));
        }
        let cause = format!("the model '{name}' takes a list of {features} features");
        require_length(b, list, *features, &cause);
        let types = vec![element; *features];
        let readings = self.readings(&types)?;
        if is_number(element) && self.is_open(b, element) {
            return self.open_list(b, list, self.question(&types, &readings));
        }
        let is_plain = |reading: &Reading<'_>| !matches!(reading, Reading::Category(_));
        if texts > 0 || !is_number(element) || !readings.iter().all(is_plain) {
            let items = (0..*features).map(|at| {
                let at = b.literal(at as i64);
                Arg::new(element, b.element(list.value, at))
            });
            let items: Vec<Arg> = items.collect();
            return self.apart(b, &items);
        }
        self.plain_list(b, list)
    }

    /// A list that holds no category.
    fn plain_list(self, b: &mut Builder, list: &Arg) -> Result<Vector> {
        let all = vector(b, list, self.model.features)?;
        let Some(marker) = self.marker else { return Ok(all) };
        Ok(all.convert(b, self.precision(list.ty.element().unwrap_or(&list.ty))).without(b, marker))
    }

    /// Whether the program must leave it to the pack to say how an argument is read.
    fn is_open(self, b: &Builder, ty: &Type) -> bool {
        b.is_for_pack() && self.model.may_be_category(ty, self.numbers)
    }

    fn question<'a>(&'a self, types: &'a [&Type], readings: &'a [Reading<'a>]) -> Question<'a> {
        Question { model: self.model, types, numbers: self.numbers, readings }
    }

    /// A list of numbers, in a loop, so that the code does not grow with it.
    fn open_list(self, b: &mut Builder, list: &Arg, question: Question<'_>) -> Result<Vector> {
        let (Predictor { name, features, .. }, element) = (self.model, question.types[0]);
        let real = self.precision(&Type::Double);
        let each = |b: &mut Builder| {
            let (tables, label) = (question.tables(b)?, format!("a feature of the model '{name}'"));
            let [start, end] = [0, *features as i64].map(|bound| b.literal(bound));
            let all = b.buffer(&real.sql(), end);
            b.repeat(Turns::Range { start, end }, &[], false, |b, at, _| {
                let arg = Arg::new(element, b.element(list.value, at[0]));
                let feature = self.open_feature(b, &tables, (at[0], &label), &arg)?;
                let feature = b.convert(feature, Ty::of(&real.sql()));
                b.append(all, feature.into());
                Ok(Exit::Yield(Vec::new()))
            })?;
            Ok(vec![b.finish(all)])
        };
        let plain = |b: &mut Builder| Ok(vec![self.plain_list(b, list)?.convert(b, real).list(b)]);
        let key = (name, self.numbers, self.marker, element, list.value);
        let all = once(b, (key, 1), |b| {
            let has_any = question.has_any(b);
            branch(b, has_any, each, plain)
        })?;
        Ok(Vector::of_list(real, *features, all[0]))
    }

    /// CatBoost's categories and the text inputs of an ONNX graph are not in the model's encoding.
    fn readings(&self, types: &[&Type]) -> Result<Vec<Reading<'_>>> {
        let texts = &self.model.whole.text.features;
        let hide = |(at, &ty)| if texts.contains(&at) { &Type::Null } else { ty };
        self.model.readings(&types.iter().enumerate().map(hide).collect::<Vec<_>>(), self.numbers)
    }

    pub fn apart(self, b: &mut Builder, args: &[Arg]) -> Result<Vector> {
        self.model.check_count(args.len())?;
        let types: Vec<&Type> = args.iter().map(|arg| &arg.ty).collect();
        let readings = self.readings(&types)?;
        if types.iter().any(|ty| self.is_open(b, ty)) {
            return self.open_apart(b, args, self.question(&types, &readings));
        }
        let items = args.iter().zip(readings).enumerate();
        let items = items.map(|(at, (arg, reading))| self.feature(b, at, arg, reading));
        Ok(Vector::of_items(Real::F64, items.collect::<Result<_>>()?))
    }

    fn open_apart(self, b: &mut Builder, args: &[Arg], question: Question<'_>) -> Result<Vector> {
        let each = |b: &mut Builder| {
            let tables = question.tables(b)?;
            let items = args.iter().enumerate().map(|(at, arg)| {
                let (index, label) = (b.literal(at as i64), self.model.label(at));
                self.open_feature(b, &tables, (index, &label), arg)
            });
            items.collect()
        };
        let plain = |b: &mut Builder| args.iter().map(|arg| self.plain(b, arg)).collect();
        let lanes: Vec<Lane> = args.iter().map(Arg::lane).collect();
        let key = (&self.model.name, self.numbers, self.marker, question.types, lanes);
        let items = once(b, (key, args.len()), |b| {
            if args.iter().any(|arg| is_text(&arg.ty)) {
                return each(b);
            }
            // A model with no categories pays for one test.
            let has_any = question.has_any(b);
            branch(b, has_any, each, plain)
        })?;
        Ok(Vector::of_items(Real::F64, items))
    }

    /// The feature at an `i64` position, which messages call by `label`.
    fn open_feature(
        self,
        b: &mut Builder,
        tables: &Tables,
        (at, label): (Var, &str),
        arg: &Arg,
    ) -> Result<Var> {
        let coded = |b: &mut Builder| {
            let code = tables.code(b, at, arg)?;
            Ok(self.coded(b, code, label))
        };
        if !self.is_open(b, &arg.ty) {
            return self.plain(b, arg);
        } else if is_text(&arg.ty) {
            return coded(b);
        }
        let is_category = tables.is_category(b, at);
        Ok(branch(b, is_category, |b| Ok(vec![coded(b)?]), |b| Ok(vec![self.plain(b, arg)?]))?[0])
    }

    fn feature(self, b: &mut Builder, at: usize, arg: &Arg, reading: Reading<'_>) -> Result<Var> {
        let nan = b.literal(f64::NAN);
        match reading {
            _ if self.model.whole.text.features.contains(&at) => match self.model.library {
                Library::CatBoost => self.hashed(b, at, arg),
                _ => self.word(b, at, arg),
            },
            Reading::Ignored if !b.is_for_pack() => Ok(nan),
            Reading::Number | Reading::Ignored => self.plain(b, arg),
            Reading::Category(categories) => {
                let code = categories.code(b, arg)?;
                Ok(self.coded(b, code, &self.model.label(at)))
            }
        }
    }

    /// The feature for a category's code.
    fn coded(self, b: &mut Builder, code: Lane, label: &str) -> Var {
        let nan = b.literal(f64::NAN);
        // LightGBM takes an unseen category as missing, and knows no other marker.
        if self.model.library == Library::LightGbm {
            return b.select(code.valid, code.value, nan);
        }
        let is_nan = b.compare(Cmp::Eq, code.value, nan);
        let is_unseen = b.and(code.valid, is_nan);
        let cause = format!("{label} has a category that training did not");
        b.trap_if(is_unseen, TrapKind::InvalidInput, &cause);
        let value = b.select(code.valid, code.value, nan);
        self.unmarked(b, value, &Type::Double)
    }

    /// A feature that is no category.
    fn plain(self, b: &mut Builder, arg: &Arg) -> Result<Var> {
        let value = number(b, arg)?;
        Ok(self.unmarked(b, value, &arg.ty))
    }

    /// NaN in place of the marker. The `f64` was of type `ty`.
    fn unmarked(self, b: &mut Builder, value: Var, ty: &Type) -> Var {
        let Some(marker) = self.marker else { return value };
        let (ty, nan) = (Ty::of(&self.precision(ty).sql()), b.literal(f64::NAN));
        let [rounded, marker] = [value, marker].map(|number| b.convert(number, ty.clone()));
        let is_missing = b.compare(Cmp::Eq, rounded, marker);
        b.select(is_missing, nan, value)
    }

    /// The precision in which a feature is compared with the marker.
    fn precision(self, ty: &Type) -> Real {
        let is_single = self.model.library == Library::XgBoost || *ty == Type::Float;
        if is_single { Real::F32 } else { Real::F64 }
    }

    /// A category of CatBoost's, which takes an integer for its digits.
    fn hashed(self, b: &mut Builder, at: usize, arg: &Arg) -> Result<Var> {
        if !is_text(&arg.ty) && !matches!(arg.ty, Type::Int(_) | Type::Null) {
            let (label, ty) = (self.model.label(at), &arg.ty);
            return Err(Error::refused(format!(
                "{label} is a {ty}, but it is a category, which is text or an integer"
            ))
            .help("give the text that training gave; Python spells a boolean 'True' or 'False'"));
        }
        let text = self.present_text(b, at, arg)?;
        Ok(b.call(kernel!(model::category::hashed(&str) -> f64), &[text]).value)
    }

    /// Text for which the library has no missing value.
    fn present_text(self, b: &mut Builder, at: usize, arg: &Arg) -> Result<Var> {
        let text = cast(b, arg, &Type::Varchar, false)?;
        let cause = format!(
            "{} is NULL, which training cannot have had; fill it as training did",
            self.model.label(at)
        );
        let is_null = b.not(text.valid);
        b.trap_if(is_null, TrapKind::InvalidInput, &cause);
        Ok(text.value)
    }

    /// A text input of an ONNX graph.
    fn word(self, b: &mut Builder, at: usize, arg: &Arg) -> Result<Var> {
        let (text, ty) = (&self.model.whole.text, &arg.ty);
        if !is_text(ty) && *ty != Type::Null {
            return Err(Error::refused(format!("{} is a {ty}, not text", self.model.label(at))));
        }
        if text.documents.contains(&at) {
            let document = self.present_text(b, at, arg)?;
            self.documents.borrow_mut().insert(at, document);
        }
        if text.never_null.contains(&at) && b.value_of(arg.valid) != Some(&Value::Bool(true)) {
            return Err(Error::refused(format!(
                "{} has the categories 'None' and 'nan', and NULL could be either",
                self.model.label(at)
            ))
            .help("write `coalesce(x, 'nan')` if pandas held NULL as NaN, or 'None' for None"));
        }
        let words = Value::List(text.words.iter().map(|word| word.as_str().into()).collect());
        let place = Place { model: &self.model.name, what: "words", number: 0 };
        let words = place.read(b, Type::list(Type::Varchar), words);
        let word = cast(b, arg, &Type::Varchar, false)?;
        let find = kernel!(model::category::position(List<Str>, &str) -> f64);
        let (code, null) = (b.call(find, &[words, word.value]).value, b.literal(NULL_TEXT));
        Ok(b.select(word.valid, code, null))
    }
}

pub fn known_length(b: &Builder, list: &Arg) -> Option<usize> {
    match list.ty {
        Type::Array(_, size) => Some(size),
        _ => b.packed(list.value).map(|items| items.len()),
    }
}

pub fn require_length(b: &mut Builder, list: &Arg, count: usize, cause: &str) {
    let (length, expected) = (b.length(list.value), b.literal(count as i64));
    let is_wrong = b.compare(Cmp::Ne, length, expected);
    b.trap_if(is_wrong, TrapKind::InvalidInput, cause);
}

/// A list of `width` numbers, which is not NULL.
pub fn vector(b: &mut Builder, list: &Arg, width: usize) -> Result<Vector> {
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
