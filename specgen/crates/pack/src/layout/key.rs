//! Fits the packing of a key to the keys that a table has.

use specgen_ir::Ty;
use specgen_ir::value::Value;
use specgen_runtime::__v1::order::normalize;
use specgen_runtime::__v1::table::{KEY_WORDS, Key, float_bits};

use super::Field;
use super::pack::bits;

/// How one column goes into a [`Key`]: each is the method of that name.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Part {
    Int { least: i128, most: i128 },
    Whole,
    Huge,
    Float,
    Interval,
    Text { shortest: u8, longest: u8 },
    Digest,
}

/// A part for each column of a key.
pub struct Packing {
    pub parts: Vec<Part>,
    /// Whether equal words mean equal keys.
    pub is_exact: bool,
}

impl Packing {
    /// `None` if a key is a list or a struct.
    pub(super) fn fit(keys: &[Field<'_>], may_be_exact: bool) -> Option<Self> {
        let mut parts: Vec<Part> = keys.iter().map(Part::fit).collect::<Option<_>>()?;
        // An integer that shares its word with nothing needs no bounds.
        if let ([Part::Int { .. }], Ty::Int(int)) = (&parts[..], &keys[0].ty)
            && int.bits() <= 64
        {
            parts[0] = Part::Whole;
        }
        let is_exact = may_be_exact && !parts.contains(&Part::Digest);
        let exact = Self { parts, is_exact };
        if is_exact && exact.key(keys, 0).bits() as usize <= 64 * KEY_WORDS {
            return Some(exact);
        }
        let digest = |part| if let Part::Text { .. } = part { Part::Digest } else { part };
        Some(Self { parts: exact.parts.into_iter().map(digest).collect(), is_exact: false })
    }

    /// Whether the key is folded before the part at `index`, so that it cannot run out of words.
    pub fn folds_before(&self, index: usize) -> bool {
        !self.is_exact && index >= 2
    }

    pub(super) fn key(&self, keys: &[Field<'_>], row: usize) -> Key {
        let mut key = Key::new();
        for (at, part) in self.parts.iter().enumerate() {
            if self.folds_before(at) {
                key = key.folded();
            }
            key = part.add(key, &keys[at].values[row]);
        }
        key
    }
}

impl Part {
    fn fit(field: &Field<'_>) -> Option<Self> {
        Some(match &field.ty {
            Ty::Bool | Ty::Int(_) => match (bounds(field.values.iter()), &field.ty) {
                (Some((least, most)), _) if most - least < 1 << 56 => Self::Int { least, most },
                (_, Ty::Int(int)) if int.bits() > 64 => Self::Huge,
                _ => Self::Whole,
            },
            Ty::F32 | Ty::F64 => Self::Float,
            Ty::Interval => Self::Interval,
            Ty::Str | Ty::Bytes => {
                let lens = field.values.iter().map(|value| bytes(value).len());
                let (shortest, longest) = (lens.clone().min()?, lens.clone().max()?);
                // Every row has room for the longest, so one outlier must not decide its size.
                let room = (2 * lens.sum::<usize>() / field.values.len()).max(16);
                if longest > 8 * KEY_WORDS || (longest > room && field.values.len() > 1024) {
                    return Some(Self::Digest);
                }
                Self::Text { shortest: shortest as u8, longest: longest as u8 }
            }
            _ => return None,
        })
    }

    fn add(self, key: Key, value: &Value) -> Key {
        match (self, value) {
            (Self::Int { least, most }, _) => key.int(bits(value) as i128, least, most),
            (Self::Text { shortest, longest }, _) => key.text(bytes(value), shortest, longest),
            (Self::Digest, _) => key.digest(bytes(value)),
            (Self::Huge, _) => key.huge(bits(value)),
            (_, Value::Float(value)) => key.float(*value),
            (_, Value::Double(value)) => key.float(*value),
            (_, Value::Interval(value)) => key.interval(*value),
            _ => key.whole(bits(value) as u64),
        }
    }
}

fn bytes(value: &Value) -> &[u8] {
    match value {
        Value::Text(text) => text.as_bytes(),
        Value::Blob(bytes) => bytes,
        _ => &[],
    }
}

/// The least and the greatest of some integers or `bool`s, if they are less than `2^64` apart.
pub(super) fn bounds<'a>(values: impl Iterator<Item = &'a Value>) -> Option<(i128, i128)> {
    let (mut least, mut most) = (i128::MAX, i128::MIN);
    for value in values {
        let number = match value {
            Value::Int(number) => *number,
            Value::Bool(flag) => i128::from(*flag),
            _ => return None,
        };
        if number < least {
            least = number;
        }
        if number > most {
            most = number;
        }
    }
    u64::try_from(most.checked_sub(least)?).ok().map(|_| (least, most))
}

/// A value whose `==` is SQL's `=` on the given one.
pub(super) fn canonical(value: &Value) -> Value {
    match value {
        Value::Float(value) => Value::Int(float_bits(*value).into()),
        Value::Double(value) => Value::Int(float_bits(*value).into()),
        Value::Interval(value) => {
            Value::Struct(<[i64; 3]>::from(normalize(*value)).map(|n| Value::Int(n.into())).into())
        }
        Value::List(items) | Value::Struct(items) => {
            Value::List(items.iter().map(canonical).collect())
        }
        other => other.clone(),
    }
}
