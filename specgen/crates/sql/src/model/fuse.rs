//! Folds the steps that follow a matrix into its layer.

use specgen_ir::weights::Layer;
use specgen_runtime::__v1::model::Activation;

use super::steps::{Binary, Unary};

/// The layer with a step after it, if it can hold that.
pub(super) fn then_unary(layer: &Layer, op: Unary) -> Option<Layer> {
    let activation = match op {
        _ if layer.activation != Activation::Identity => return None,
        Unary::Logistic => Activation::Logistic,
        Unary::Tanh => Activation::Tanh,
        Unary::Softmax => Activation::Softmax,
        _ => return None,
    };
    Some(Layer { activation, ..layer.clone() })
}

/// The same for a step with a constant.
pub(super) fn then_binary(layer: &Layer, op: Binary, by: &[f64]) -> Option<Layer> {
    let is_zero = |numbers: &[f64]| numbers.iter().all(|&number| number == 0.0);
    match op {
        _ if layer.activation != Activation::Identity => None,
        Binary::Add if is_zero(&layer.bias) => Some(Layer { bias: by.to_vec(), ..layer.clone() }),
        Binary::AtLeast if is_zero(by) => {
            Some(Layer { activation: Activation::Relu, ..layer.clone() })
        }
        _ => None,
    }
}
