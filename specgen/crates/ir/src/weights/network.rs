//! Dense layers with their activations, one after another.

use std::sync::Arc;

use specgen_runtime::__v1::model::Activation;

use super::{Dense, Real};

/// `activation(x * weights + bias)`, added in the order of `x`.
#[derive(Clone, Debug)]
pub struct Layer {
    /// Its sums start from zero.
    pub product: Arc<Dense>,
    pub bias: Vec<f64>,
    pub activation: Activation,
}

impl Layer {
    pub fn new(real: Real, outputs: usize, weights: Vec<f64>) -> Self {
        let bias = vec![0.0; outputs];
        let product = Arc::new(Dense { real, sums: real, start: bias.clone(), weights });
        Self { product, bias, activation: Activation::Identity }
    }

    fn eval(&self, x: &[f64]) -> Vec<f64> {
        let sums = self.product.eval(x).into_iter().zip(&self.bias).map(|(sum, bias)| sum + bias);
        match self.product.real {
            Real::F32 => activated::<f32>(self.activation, sums),
            Real::F64 => activated::<f64>(self.activation, sums),
        }
    }
}

fn activated<T: specgen_runtime::__v1::model::Real>(
    activation: Activation,
    sums: impl Iterator<Item = f64>,
) -> Vec<f64> {
    let mut values: Vec<T> = sums.map(T::narrow).collect();
    let count = values.len();
    values.resize(count.next_multiple_of(8), T::narrow(f64::NEG_INFINITY));
    activation.apply(&mut values, count.next_multiple_of(8));
    values[..count].iter().map(|value| value.widen()).collect()
}

/// It has at least one layer, and all have one precision.
#[derive(Debug)]
pub struct Network(pub Vec<Layer>);

impl Network {
    pub fn real(&self) -> Real {
        self.0[0].product.real
    }

    pub fn eval(&self, x: &[f64]) -> Vec<f64> {
        self.0.iter().fold(x.to_vec(), |x, layer| layer.eval(&x))
    }
}
