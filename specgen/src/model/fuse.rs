//! Folds the steps that follow a matrix into its layer.

use specgen_runtime::__v1::model::Activation;

use super::steps::{Binary, Unary};
use crate::weights::Layer;

impl Layer {
    /// The layer with a step after it, if it can hold that.
    pub(super) fn then_unary(&self, op: Unary) -> Option<Self> {
        let activation = match op {
            _ if self.activation != Activation::Identity => return None,
            Unary::Logistic => Activation::Logistic,
            Unary::Tanh => Activation::Tanh,
            Unary::Softmax => Activation::Softmax,
            _ => return None,
        };
        Some(Self { activation, ..self.clone() })
    }

    /// The same for a step with a constant.
    pub(super) fn then_binary(&self, op: Binary, by: &[f64]) -> Option<Self> {
        let is_zero = |numbers: &[f64]| numbers.iter().all(|&number| number == 0.0);
        match op {
            _ if self.activation != Activation::Identity => None,
            Binary::Add if is_zero(&self.bias) => Some(Self { bias: by.to_vec(), ..self.clone() }),
            Binary::AtLeast if is_zero(by) => {
                Some(Self { activation: Activation::Relu, ..self.clone() })
            }
            _ => None,
        }
    }
}
