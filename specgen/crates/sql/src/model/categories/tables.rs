//! A call's categories as slots of a pack, which also decides which features have any.
//!
//! The lists of all features lie end to end, so a call has a few slots however wide it is.

use specgen_ir::error::{Error, Result};
use specgen_ir::types::{Int, Type};
use specgen_ir::value::Value;
use specgen_ir::weights::Real;
use specgen_ir::{Builder, Cmp, Lane, Var};

use super::lookup::{Method, Search, as_text, or_cut};
use super::{Categories, Cut, Numbers, Reading, is_text};
use crate::functions::{AnyList, Arg, kernel};
use crate::model::data::{Place, branch, key};
use crate::model::predictor::{Library, Predictor};

/// The types of keys. Each has a list of its own.
const KEYS: [Type; 4] = [Type::Varchar, Type::BIGINT, Type::Int(Int::U64), Type::Double];
/// In place of a method's position, for a feature that is no category.
const PLAIN: i64 = -1;

/// Each list has an item for each feature, but for the keys and their codes.
pub struct Tables {
    numbers: Numbers,
    /// Its position in [`Method::all`], or else [`PLAIN`].
    methods: Var,
    /// The first and the last of its keys, from 1.
    spans: [Var; 2],
    /// The keys and their codes, for each of [`KEYS`].
    lists: Vec<[Var; 2]>,
    /// The start, the length and the code of its [`Cut`], if the library cuts names.
    cuts: Option<[Var; 3]>,
}

/// What a call asks of a model's categories.
#[derive(Clone, Copy)]
pub struct Question<'a> {
    pub model: &'a Predictor,
    pub types: &'a [&'a Type],
    pub numbers: Numbers,
    /// The answer of this file.
    pub readings: &'a [Reading<'a>],
}

impl<'a> Question<'a> {
    fn place(self, what: &'static str) -> Place<'a> {
        Place { model: &self.model.name, what, number: key((self.types, self.numbers)) }
    }

    /// Whether any feature is a category, as a `bool`.
    pub fn has_any(self, b: &mut Builder) -> Var {
        let has_any = self.readings.iter().any(|it| matches!(it, Reading::Category(_)));
        self.place("has categories").read(b, Type::Boolean, Value::Bool(has_any))
    }

    pub fn tables(self, b: &mut Builder) -> Result<Tables> {
        let (mut methods, mut firsts, mut lasts) = (Vec::new(), Vec::new(), Vec::new());
        let mut lists = KEYS.map(|_| (Vec::new(), Vec::new()));
        for (ty, reading) in self.types.iter().zip(self.readings) {
            let search = match reading {
                Reading::Category(categories) => Some(categories.search(ty, true)?),
                Reading::Ignored if is_text(ty) => Some(Categories::default().words()),
                Reading::Ignored | Reading::Number => None,
            };
            let (mut position, mut span) = (PLAIN, (1, 0));
            if let Some(Search { method, keys }) = search {
                let found = Method::all(ty, self.numbers).iter().position(|it| *it == method);
                position = found.ok_or_else(|| Error::internal("an unforeseen category"))? as i64;
                let (all, codes) = &mut lists[kind(&method)];
                span = (all.len() as i64 + 1, (all.len() + keys.len()) as i64);
                codes.extend(keys.iter().map(|&(_, code)| code as f64));
                all.extend(keys.into_iter().map(|(key, _)| key));
            }
            methods.push(position);
            firsts.push(span.0);
            lasts.push(span.1);
        }
        let methods = self.integers(b, "kinds of category", methods);
        let spans = [("first categories", firsts), ("last categories", lasts)];
        let spans = spans.map(|(what, positions)| self.integers(b, what, positions));
        let names = ["text codes", "signed codes", "unsigned codes", "real codes"];
        let lists = KEYS.into_iter().zip(lists).zip(names).map(|((ty, (keys, codes)), name)| {
            let keys = self.place("categories").read(b, Type::list(ty), Value::List(keys.into()));
            [keys, self.place(name).read(b, Real::F64.list(), Real::F64.values(&codes))]
        });
        let lists = lists.collect();
        let cuts = (self.model.library == Library::XgBoost).then(|| self.cuts(b));
        Ok(Tables { numbers: self.numbers, methods, spans, lists, cuts })
    }

    fn integers(self, b: &mut Builder, what: &'static str, all: Vec<i64>) -> Var {
        let all = Value::List(all.into_iter().map(|it| Value::Int(it.into())).collect());
        self.place(what).read(b, Type::list(Type::BIGINT), all)
    }

    fn cuts(self, b: &mut Builder) -> [Var; 3] {
        let cuts = self.readings.iter().map(|reading| match reading {
            Reading::Category(Categories { cut: Some(Cut { start, length, code }), .. }) => {
                (Value::from(start.as_str()), *length as i64, *code as f64)
            }
            // No text has this length.
            _ => ("".into(), -1, f64::NAN),
        });
        let (starts, lengths, codes): (Vec<_>, Vec<_>, Vec<_>) = cuts.collect();
        [
            self.place("cut names").read(b, Type::list(Type::Varchar), Value::List(starts.into())),
            self.integers(b, "cut lengths", lengths),
            self.place("cut codes").read(b, Real::F64.list(), Real::F64.values(&codes)),
        ]
    }
}

/// The position of a method's keys in [`KEYS`].
fn kind(method: &Method) -> usize {
    match method {
        Method::Text => 0,
        Method::Integer(Int::I64) => 1,
        Method::Integer(_) => 2,
        Method::Real(_) => 3,
    }
}

impl Tables {
    /// Whether the feature at an `i64` position is a category. Text always is.
    pub fn is_category(&self, b: &mut Builder, at: Var) -> Var {
        let (method, plain) = (b.element(self.methods, at).value, b.literal(PLAIN));
        b.compare(Cmp::Ne, method, plain)
    }

    /// As [`Categories::code`], for a feature that is a category.
    pub fn code(&self, b: &mut Builder, at: Var, arg: &Arg) -> Result<Lane> {
        let arg = &if is_text(&arg.ty) { as_text(b, arg)? } else { arg.clone() };
        self.by_any(b, at, arg, (&Method::all(&arg.ty, self.numbers), 0))
    }

    /// By the feature's method, which is not before `next`.
    fn by_any(
        &self,
        b: &mut Builder,
        at: Var,
        arg: &Arg,
        (methods, next): (&[Method], usize),
    ) -> Result<Lane> {
        if next + 1 == methods.len() {
            return self.by(b, at, arg, &methods[next]);
        }
        let (method, position) = (b.element(self.methods, at).value, b.literal(next as i64));
        let is_next = b.compare(Cmp::Eq, method, position);
        let vars = |lane: Lane| vec![lane.valid, lane.value];
        let code = branch(
            b,
            is_next,
            |b| self.by(b, at, arg, &methods[next]).map(vars),
            |b| self.by_any(b, at, arg, (methods, next + 1)).map(vars),
        )?;
        Ok(Lane { valid: code[0], value: code[1] })
    }

    fn by(&self, b: &mut Builder, at: Var, arg: &Arg, method: &Method) -> Result<Lane> {
        let found = method.code(b, arg, |b| {
            let [first, last] = self.spans.map(|list| b.element(list, at).value);
            let slice = kernel!(list::slice(AnyList, i64, i64) -> AnyList);
            self.lists[kind(method)].map(|list| b.call(slice, &[list, first, last]).value)
        })?;
        let (Some(cuts), Method::Text) = (self.cuts, method) else { return Ok(found) };
        let nan = b.literal(f64::NAN);
        let is_unseen = b.compare(Cmp::Eq, found.value, nan);
        let cut = |b: &mut Builder| {
            let [start, length, code] = cuts.map(|list| b.element(list, at).value);
            Ok(vec![or_cut(b, arg, found.value, start, |_| [length, code])?])
        };
        Ok(Lane { value: branch(b, is_unseen, cut, |_| Ok(vec![found.value]))?[0], ..found })
    }
}
