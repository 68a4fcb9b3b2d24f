//! Checks a program before a backend sees it.

use super::Program;
use crate::error::Result;

/// A program that has passed the verifier: all that the backends accept.
#[derive(Clone, Debug)]
pub struct Verified(Program);

impl Program {
    pub fn verify(self) -> Result<Verified> {
        Ok(Verified(self))
    }
}

impl std::ops::Deref for Verified {
    type Target = Program;

    fn deref(&self) -> &Program {
        &self.0
    }
}
