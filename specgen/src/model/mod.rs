//! Models: read at build time, and evaluated as one instruction for each forest or matrix.
//!
//! A reader turns a file into a [`Predictor`]: its features' names and categories, and a graph of
//! steps on vectors. [`lower`] writes a call's features and that graph as IR, in which the steps
//! that hold data are [`Model`]s. The interpreter evaluates those plainly, and emitted code runs
//! the runtime's kernels on the bytes from [`layout`].

mod arguments;
mod bind;
mod call;
mod catalog;
mod categories;
mod dense;
mod embedded;
pub mod forest;
mod graph;
pub mod layout;
mod names;
mod nearest;
mod network;
mod passes;
mod predictor;
mod read;
mod steps;
mod syntax;

use std::fmt;
use std::sync::{Arc, OnceLock};

pub use self::arguments::{Arguments, FIRST_FEATURE, MODEL, is_given};
pub use self::bind::is_raw;
pub use self::call::lower;
pub use self::catalog::Models;
pub use self::dense::Dense;
pub use self::embedded::{Embedded, Own};
use self::forest::Forest;
use self::layout::Laid;
pub use self::nearest::{Measure, Nearest};
pub use self::network::{Layer, Network};
pub use self::passes::Passes;
pub use self::predictor::Predictor;
pub use self::read::read;
use crate::ir::Ty;
use crate::types::Type;
use crate::value::Value;

/// A forest takes up to this many features one by one, and more as a list.
const LOOSE_FEATURES: usize = 64;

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

    fn sql(self) -> Type {
        if self == Self::F32 { Type::Float } else { Type::Double }
    }

    fn list(self) -> Type {
        Type::list(self.sql())
    }

    fn size(self) -> usize {
        if self == Self::F32 { 4 } else { 8 }
    }

    fn value(self, number: f64) -> Value {
        if self == Self::F32 { Value::Float(number as f32) } else { Value::Double(number) }
    }

    fn values(self, numbers: &[f64]) -> Value {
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
}

/// A pure function from numbers to a list, defined by data.
pub struct Model {
    /// It tells the models of one program apart.
    pub name: String,
    pub params: Vec<Ty>,
    pub results: Vec<Ty>,
    pub kind: Kind,
    laid: OnceLock<Laid>,
}

impl Model {
    pub fn new(name: String, kind: Kind) -> Arc<Self> {
        let (params, result) = match &kind {
            Kind::Forest(forest) if forest.features <= LOOSE_FEATURES => {
                (vec![Ty::F64; forest.features], forest.real.list())
            }
            Kind::Forest(forest) => (vec![Ty::of(&Real::F64.list())], forest.real.list()),
            Kind::Dense(dense) => (vec![Ty::of(&dense.real.list())], dense.sums.list()),
            Kind::Network(network) => (vec![Ty::of(&network.real().list())], network.real().list()),
            Kind::Nearest(_) => (vec![Ty::of(&Real::F64.list())], Type::list(Type::BIGINT)),
        };
        Arc::new(Self { name, params, results: vec![Ty::of(&result)], kind, laid: OnceLock::new() })
    }

    /// Whether its numbers come as one list, which holds no NULL.
    pub fn takes_list(&self) -> bool {
        matches!(self.params[..], [Ty::List(_)])
    }

    /// The plain evaluation, which checks the kernels.
    pub fn eval(&self, args: &[&Value]) -> Vec<Value> {
        let items = args.iter().flat_map(|&arg| arg.items().unwrap_or(std::slice::from_ref(arg)));
        let x: Vec<f64> = items.map(|item| number(item).unwrap_or_default()).collect();
        vec![match &self.kind {
            Kind::Forest(forest) => forest.real.values(&forest.eval(&x)),
            Kind::Dense(dense) => dense.sums.values(&dense.eval(&x)),
            Kind::Network(network) => network.real().values(&network.eval(&x)),
            Kind::Nearest(nearest) => {
                Value::List((1..=nearest.points.len() as i128).map(Value::Int).collect())
            }
        }]
    }

    pub fn laid(&self) -> &Laid {
        self.laid.get_or_init(|| match &self.kind {
            Kind::Forest(forest) => layout::forest(forest, layout::Single::Fastest),
            Kind::Dense(dense) => layout::dense(dense),
            Kind::Network(network) => layout::network(network),
            Kind::Nearest(nearest) => layout::nearest(nearest),
        })
    }
}

impl PartialEq for Model {
    fn eq(&self, other: &Self) -> bool {
        (&self.name, &self.params, &self.results) == (&other.name, &other.params, &other.results)
    }
}

impl fmt::Debug for Model {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Model({:?})", self.name)
    }
}

/// Its shape, its kernels and its size, in one line.
impl fmt::Display for Model {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Laid { summary, bytes, .. } = self.laid();
        write!(f, "{summary}; {} bytes", bytes.len())
    }
}
