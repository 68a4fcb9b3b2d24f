//! The instruction that evaluates a forest, a matrix or a network.

use std::fmt;
use std::sync::Arc;

use super::Ty;
use crate::types::Type;
use crate::value::Value;
use crate::weights::{Kind, Real, number};

/// A forest takes up to this many features one by one, and more as a list.
const LOOSE_FEATURES: usize = 64;

/// A pure function from numbers to a list, defined by data.
pub struct Model {
    /// It tells the models of one program apart.
    pub name: String,
    pub params: Vec<Ty>,
    pub results: Vec<Ty>,
    pub kind: Kind,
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
            Kind::Symmetric(_) => (vec![Ty::of(&Real::F64.list())], Real::F64.list()),
            Kind::Nearest(_) => (vec![Ty::of(&Real::F64.list())], Type::list(Type::BIGINT)),
        };
        Arc::new(Self { name, params, results: vec![Ty::of(&result)], kind })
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
            Kind::Symmetric(trees) => Real::F64.values(&trees.eval(&x)),
            Kind::Nearest(nearest) => {
                Value::List((1..=nearest.points.len() as i128).map(Value::Int).collect())
            }
        }]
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
