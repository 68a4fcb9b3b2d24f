//! Writes the IR that finds a category's code.

use specgen_ir::error::{Error, Result};
use specgen_ir::types::{Int, Type};
use specgen_ir::value::Value;
use specgen_ir::weights::Real;
use specgen_ir::{Builder, Cmp, Lane, Var};
use specgen_runtime::{List, Str};

use super::{Categories, Category, Cut, is_text};
use crate::functions::{Arg, Kernel, apply, cast, kernel};

/// From here on, a DOUBLE does not tell integers apart.
const EXACT: u128 = 1 << 53;

impl Categories {
    /// The code as an `f64`, which is NaN for an unseen value. It is NULL for a missing one.
    pub fn code(&self, b: &mut Builder, arg: &Arg) -> Result<Lane> {
        if is_text(&arg.ty) && self.has_text() {
            return self.text_code(b, arg);
        }
        let numbers = self.numbers();
        let integers = numbers.iter().filter_map(|(category, code)| match *category {
            Category::Integer(number) => Some((number, *code)),
            _ => None,
        });
        let mut integers: Vec<(i128, usize)> = integers.collect();
        if Real::of(&arg.ty).is_none() && integers.iter().any(|it| it.0.unsigned_abs() >= EXACT) {
            let (int, find) = if integers.iter().any(|it| it.0 > i64::MAX.into()) {
                (Int::U64, kernel!(model::category::of_number(List<u64>, List<f64>, u64) -> f64))
            } else {
                (Int::I64, kernel!(model::category::of_number(List<i64>, List<f64>, i64) -> f64))
            };
            integers
                .retain(|it| int.range().is_some_and(|(low, high)| (low..=high).contains(&it.0)));
            integers.sort_unstable();
            let keys = integers.into_iter().map(|(number, code)| (Value::Int(number), code));
            let (sought, nan) = (cast(b, arg, &Type::Int(int), true)?, b.literal(f64::NAN));
            let found = search(b, find, &Type::Int(int), keys, sought.value);
            return Ok(Lane { valid: arg.valid, value: b.select(sought.valid, found, nan) });
        }
        let ty = if is_text(&arg.ty) { spelt_type(&numbers) } else { arg.ty.clone() };
        let arg = &Arg::new(&ty, cast(b, arg, &ty, false)?);
        let real = Real::of(&ty).unwrap_or(Real::F64);
        let keys = numbers.iter().map(|(category, code)| (real.round(category.as_f64()), *code));
        let mut keys: Vec<(f64, usize)> = keys.collect();
        keys.sort_by(|a, b| a.0.total_cmp(&b.0));
        if let Some([(number, _), _]) = keys.windows(2).find(|pair| pair[0].0 == pair[1].0) {
            return Err(Error::refused(format!("as a {ty}, two categories are both {number}"))
                .help("give the feature the type that it had in training, outside of any list"));
        }
        let keys = keys.into_iter().map(|(number, code)| (Value::Double(number), code));
        let (sought, nan) = (cast(b, arg, &Type::Double, false)?, b.literal(f64::NAN));
        let find = kernel!(model::category::of_number(List<f64>, List<f64>, f64) -> f64);
        let value = search(b, find, &Type::Double, keys, sought.value);
        let is_number = b.compare(Cmp::Ne, sought.value, nan);
        Ok(Lane { valid: b.and(sought.valid, is_number), value })
    }

    fn text_code(&self, b: &mut Builder, arg: &Arg) -> Result<Lane> {
        let words = self.all.iter().filter_map(|(category, code)| match category {
            Category::Text(word) => Some((word.as_str(), *code)),
            _ => None,
        });
        let mut words: Vec<(&str, usize)> = words.collect();
        words.sort_unstable_by_key(|&(word, _)| (word.len(), word));
        let words = words.into_iter().map(|(word, code)| (word.into(), code));
        let text = cast(b, arg, &Type::Varchar, false)?;
        let find = kernel!(model::category::of_text(List<Str>, List<f64>, &str) -> f64);
        let found = search(b, find, &Type::Varchar, words, text.value);
        let Some(Cut { start, length, code }) = &self.cut else {
            return Ok(Lane { value: found, ..text });
        };
        let both = [text.value, b.literal(start.as_str())].map(|it| Arg::new(&Type::Varchar, it));
        let starts = apply(b, "starts_with", &both, &Type::Boolean)?.value;
        let actual = apply(b, "length", &both[..1], &Type::BIGINT)?.value;
        let (length, code, nan) =
            (b.literal(*length as i64), b.literal(*code as f64), b.literal(f64::NAN));
        let tests = [starts, b.compare(Cmp::Eq, actual, length), b.compare(Cmp::Eq, found, nan)];
        let is_cut = b.all(tests);
        Ok(Lane { value: b.select(is_cut, code, found), ..text })
    }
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

/// Calls `find` with the sorted keys of type `ty`, their codes, and what is sought.
fn search(
    b: &mut Builder,
    find: &'static Kernel,
    ty: &Type,
    pairs: impl Iterator<Item = (Value, usize)>,
    sought: Var,
) -> Var {
    let (keys, codes): (Vec<Value>, Vec<f64>) = pairs.map(|(key, code)| (key, code as f64)).unzip();
    let keys = b.sql_constant(&Type::list(ty.clone()), Value::List(keys.into())).value;
    let codes = b.sql_constant(&Real::F64.list(), Real::F64.values(&codes)).value;
    b.call(find, &[keys, codes, sought]).value
}
