//! Trees in which all the nodes of a level ask the same.

use std::sync::Arc;

use specgen_runtime::__v1::model;
use specgen_runtime::Arena;

/// Its features are a list of any length, since CatBoost's counters add to them.
#[derive(Debug)]
pub struct Symmetric {
    pub trees: usize,
    pub outputs: usize,
    /// What the runtime's view reads.
    pub bytes: Arc<[u8]>,
}

impl Symmetric {
    /// By the kernel for one request, which so checks the one for batches.
    pub fn eval(&self, x: &[f64]) -> Vec<f64> {
        let arena = Arena::with_limit(usize::MAX);
        let sums = model::Symmetric::new(&self.bytes).score(&arena, x).expect("there is no limit");
        sums.parts().0.to_vec()
    }
}
