//! A dense layer.

use super::Real;

/// `start + x * weights`, added in the order of `x`.
#[derive(Debug)]
pub struct Dense {
    /// Of the inputs, the weights and their products.
    pub real: Real,
    pub sums: Real,
    /// One for each output.
    pub start: Vec<f64>,
    /// For each input, one for each output.
    pub weights: Vec<f64>,
}

impl Dense {
    pub fn inputs(&self) -> usize {
        self.weights.len() / self.start.len()
    }

    pub fn eval(&self, x: &[f64]) -> Vec<f64> {
        let mut sums = self.start.clone();
        for (weights, x) in self.weights.chunks(sums.len()).zip(x) {
            for (sum, weight) in sums.iter_mut().zip(weights) {
                *sum = self.sums.round(*sum + self.real.round(x * weight));
            }
        }
        sums
    }
}
