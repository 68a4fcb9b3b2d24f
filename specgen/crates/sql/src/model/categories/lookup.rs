//! Writes the IR that finds a category's code.

use specgen_ir::error::{Error, Result};
use specgen_ir::types::{Int, Type};
use specgen_ir::value::Value;
use specgen_ir::weights::Real;
use specgen_ir::{Builder, Cmp, Lane, Var};
use specgen_runtime::{List, Str};

use super::{Categories, Category, Cut, Numbers, is_text};
use crate::functions::{Arg, apply, cast, kernel};

/// From here on, a DOUBLE does not tell integers apart.
const EXACT: u128 = 1 << 53;

/// How an argument is compared with categories.
#[derive(Clone, PartialEq)]
pub(super) enum Method {
    Text,
    /// As one of 64 bits.
    Integer(Int),
    /// As a DOUBLE, after a cast to this type.
    Real(Type),
}

/// A feature's categories, ready for a type of argument.
pub(super) struct Search {
    pub method: Method,
    /// Sorted, and each with its code.
    pub keys: Vec<(Value, usize)>,
}

impl Categories {
    /// The code as an `f64`, which is NaN for an unseen value. It is NULL for a missing one.
    pub fn code(&self, b: &mut Builder, arg: &Arg) -> Result<Lane> {
        let Search { method, keys } = self.search(&arg.ty, false)?;
        let arg = &if method == Method::Text { as_text(b, arg)? } else { arg.clone() };
        let found = method.code(b, arg, |b| {
            let (keys, codes): (Vec<Value>, Vec<f64>) =
                keys.into_iter().map(|(key, code)| (key, code as f64)).unzip();
            let keys = b.sql_constant(&Type::list(method.key()), Value::List(keys.into()));
            [keys.value, b.sql_constant(&Real::F64.list(), Real::F64.values(&codes)).value]
        })?;
        let (Some(Cut { start, length, code }), Method::Text) = (&self.cut, method) else {
            return Ok(found);
        };
        let start = b.literal(start.as_str());
        let rest = |b: &mut Builder| [b.literal(*length as i64), b.literal(*code as f64)];
        Ok(Lane { value: or_cut(b, arg, found.value, start, rest)?, ..found })
    }

    /// For a pack, the method is one of [`Method::all`].
    pub(super) fn search(&self, ty: &Type, is_for_pack: bool) -> Result<Search> {
        if is_text(ty) && self.has_text() {
            return Ok(self.words());
        }
        let mut numbers = self.numbers();
        let integer = |(category, code): &(Category, usize)| match *category {
            Category::Integer(number) => Some((number, *code)),
            _ => None,
        };
        let is_large = |it: &_| integer(it).is_some_and(|it| it.0.unsigned_abs() >= EXACT);
        if is_for_pack && is_small(ty) {
            numbers.retain(|it| !is_large(it));
        }
        if Real::of(ty).is_none() && numbers.iter().any(is_large) {
            let mut integers: Vec<(i128, usize)> = numbers.iter().filter_map(integer).collect();
            let is_signed = integers.iter().all(|it| it.0 <= i64::MAX.into())
                || is_for_pack && *ty == Type::BIGINT;
            let int = if is_signed { Int::I64 } else { Int::U64 };
            integers
                .retain(|it| int.range().is_some_and(|(low, high)| (low..=high).contains(&it.0)));
            integers.sort_unstable();
            let keys = integers.into_iter().map(|(number, code)| (Value::Int(number), code));
            return Ok(Search { method: Method::Integer(int), keys: keys.collect() });
        }
        let ty = if is_text(ty) { spelt_type(&numbers) } else { ty.clone() };
        let real = Real::of(&ty).unwrap_or(Real::F64);
        let keys = numbers.iter().map(|(category, code)| (real.round(category.as_f64()), *code));
        let mut keys: Vec<(f64, usize)> = keys.collect();
        keys.sort_by(|a, b| a.0.total_cmp(&b.0));
        if let Some([(number, _), _]) = keys.windows(2).find(|pair| pair[0].0 == pair[1].0) {
            return Err(Error::refused(format!("as a {ty}, two categories are both {number}"))
                .help("give the feature the type that it had in training, outside of any list"));
        }
        let keys = keys.into_iter().map(|(number, code)| (Value::Double(number), code));
        Ok(Search { method: Method::Real(ty), keys: keys.collect() })
    }

    pub(super) fn words(&self) -> Search {
        let words = self.all.iter().filter_map(|(category, code)| match category {
            Category::Text(word) => Some((word.as_str(), *code)),
            _ => None,
        });
        let mut words: Vec<(&str, usize)> = words.collect();
        words.sort_unstable_by_key(|&(word, _)| (word.len(), word));
        let keys = words.into_iter().map(|(word, code)| (word.into(), code));
        Search { method: Method::Text, keys: keys.collect() }
    }
}

impl Method {
    /// Those that any file can ask of an argument, in a program for a pack.
    pub fn all(ty: &Type, numbers: Numbers) -> Vec<Self> {
        let [signed, unsigned] = [Int::I64, Int::U64].map(Self::Integer);
        if is_text(ty) && numbers == Numbers::Values {
            let spelt = [Type::Boolean, Type::Float, Type::Double].map(Self::Real);
            [Self::Text].into_iter().chain(spelt).chain([signed, unsigned]).collect()
        } else if is_text(ty) {
            vec![Self::Text]
        } else if is_small(ty) || Real::of(ty).is_some() {
            vec![Self::Real(ty.clone())]
        } else if *ty == Type::BIGINT {
            vec![Self::Real(ty.clone()), signed]
        } else {
            vec![Self::Real(ty.clone()), signed, unsigned]
        }
    }

    /// The type of its keys.
    pub fn key(&self) -> Type {
        match self {
            Self::Text => Type::Varchar,
            Self::Integer(int) => Type::Int(*int),
            Self::Real(_) => Type::Double,
        }
    }

    /// As [`Categories::code`]. `lists` gives the sorted keys and their codes.
    pub fn code(
        &self,
        b: &mut Builder,
        arg: &Arg,
        lists: impl FnOnce(&mut Builder) -> [Var; 2],
    ) -> Result<Lane> {
        let search = |b: &mut Builder, find, sought: Lane| {
            let [keys, codes] = lists(b);
            b.call(find, &[keys, codes, sought.value]).value
        };
        match self {
            Self::Text => {
                let find = kernel!(model::category::of_text(List<Str>, List<f64>, &str) -> f64);
                Ok(Lane { valid: arg.valid, value: search(b, find, arg.lane()) })
            }
            Self::Integer(int) => {
                let find = if int.is_signed() {
                    kernel!(model::category::of_number(List<i64>, List<f64>, i64) -> f64)
                } else {
                    kernel!(model::category::of_number(List<u64>, List<f64>, u64) -> f64)
                };
                let (sought, nan) = (cast(b, arg, &self.key(), true)?, b.literal(f64::NAN));
                let found = search(b, find, sought);
                Ok(Lane { valid: arg.valid, value: b.select(sought.valid, found, nan) })
            }
            Self::Real(ty) => {
                let arg = &Arg::new(ty, cast(b, arg, ty, false)?);
                let (sought, nan) = (cast(b, arg, &Type::Double, false)?, b.literal(f64::NAN));
                let find = kernel!(model::category::of_number(List<f64>, List<f64>, f64) -> f64);
                let value = search(b, find, sought);
                let is_number = b.compare(Cmp::Ne, sought.value, nan);
                Ok(Lane { valid: b.and(sought.valid, is_number), value })
            }
        }
    }
}

/// The code that was `found`, or else that of a [`Cut`]. `rest` gives its length and its code.
pub(super) fn or_cut(
    b: &mut Builder,
    arg: &Arg,
    found: Var,
    start: Var,
    rest: impl FnOnce(&mut Builder) -> [Var; 2],
) -> Result<Var> {
    let both = [arg.value, start].map(|it| Arg::new(&Type::Varchar, it));
    let starts = apply(b, "starts_with", &both, &Type::Boolean)?.value;
    let actual = apply(b, "length", &both[..1], &Type::BIGINT)?.value;
    let ([length, code], nan) = (rest(b), b.literal(f64::NAN));
    let tests = [starts, b.compare(Cmp::Eq, actual, length), b.compare(Cmp::Eq, found, nan)];
    let is_cut = b.all(tests);
    Ok(b.select(is_cut, code, found))
}

/// An ENUM as the VARCHAR that [`Method::Text`] takes.
pub(super) fn as_text(b: &mut Builder, arg: &Arg) -> Result<Arg> {
    Ok(Arg::new(&Type::Varchar, cast(b, arg, &Type::Varchar, false)?))
}

/// Whether it holds only integers, and none as large as [`EXACT`].
fn is_small(ty: &Type) -> bool {
    matches!(ty, Type::Int(int) if int.bits() <= 32) || *ty == Type::Boolean
}

/// The type that text is read as, to be one of these numbers.
fn spelt_type(numbers: &[(Category, usize)]) -> Type {
    let is_single = |(it, _): &(Category, usize)| matches!(*it, Category::Real(real) if Real::F32.round(real) == real);
    match numbers {
        [(Category::Boolean(_), _), ..] => Type::Boolean,
        _ if numbers.iter().all(is_single) => Type::Float,
        _ => Type::Double,
    }
}
