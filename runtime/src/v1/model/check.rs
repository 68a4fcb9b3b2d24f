//! What the kernels' checks share.
//!
//! A kernel trusts its bytes. Beside each is a `check`, which passes only bytes with which no
//! request makes it panic, or take time or room out of proportion to them. The vector
//! instructions need none, since they take whole values and never an address.

/// The numbers that the calling code passes to a model, and expects from it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    /// With `takes_start`, this counts the start values too.
    pub inputs: usize,
    /// The length of each result.
    pub outputs: usize,
    /// Whether a forest's outputs start from the last inputs.
    pub takes_start: bool,
}

impl Shape {
    pub(super) fn has_inputs(self, inputs: usize) -> Checked {
        ensure(inputs == self.inputs, "the model takes another number of inputs")
    }

    pub(super) fn has_outputs(self, outputs: usize) -> Checked {
        ensure(outputs > 0, "the model has no outputs")?;
        ensure(outputs == self.outputs, "the model gives another number of outputs")
    }

    pub(super) fn has_no_start(self) -> Checked {
        ensure(!self.takes_start, "only a forest takes start values")
    }
}

/// The error says what is wrong with a model's bytes.
pub(super) type Checked<T = ()> = Result<T, &'static str>;

pub(super) fn ensure(holds: bool, fault: &'static str) -> Checked {
    if holds { Ok(()) } else { Err(fault) }
}

/// A product that is too large stays larger than any slice.
pub(super) fn product<const N: usize>(factors: [usize; N]) -> usize {
    factors.into_iter().fold(1, usize::saturating_mul)
}
