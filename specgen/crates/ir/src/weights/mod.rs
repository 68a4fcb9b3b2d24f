//! The data of models: forests, matrices, networks and points, with their plain evaluation.
//! It knows no file format and no SQL.

mod dense;
pub mod forest;
mod nearest;
mod network;
mod symmetric;

pub use self::dense::Dense;
use self::forest::Forest;
pub use self::nearest::{Measure, Nearest};
pub use self::network::{Layer, Network};
pub use self::symmetric::Symmetric;
use crate::types::Type;
use crate::value::Value;

/// The precision of a step. At build time, numbers of either are held as `f64`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Real {
    F32,
    F64,
}

impl Real {
    /// After one `+`, `-`, `*` or `/` in `f64`, this gives what `f32` arithmetic would have.
    pub fn round(self, value: f64) -> f64 {
        if self == Self::F32 { f64::from(value as f32) } else { value }
    }

    pub fn of(ty: &Type) -> Option<Self> {
        [Self::F32, Self::F64].into_iter().find(|real| real.sql() == *ty)
    }

    pub fn sql(self) -> Type {
        if self == Self::F32 { Type::Float } else { Type::Double }
    }

    pub fn list(self) -> Type {
        Type::list(self.sql())
    }

    pub fn size(self) -> usize {
        if self == Self::F32 { 4 } else { 8 }
    }

    pub fn value(self, number: f64) -> Value {
        if self == Self::F32 { Value::Float(number as f32) } else { Value::Double(number) }
    }

    pub fn values(self, numbers: &[f64]) -> Value {
        Value::List(numbers.iter().map(|&number| self.value(number)).collect())
    }
}

/// The number in a FLOAT or a DOUBLE.
pub fn number(value: &Value) -> Option<f64> {
    match *value {
        Value::Float(number) => Some(number.into()),
        Value::Double(number) => Some(number),
        _ => None,
    }
}

#[derive(Debug)]
pub enum Kind {
    Forest(Forest),
    Dense(Dense),
    Network(Network),
    Nearest(Nearest),
    Symmetric(Symmetric),
}
