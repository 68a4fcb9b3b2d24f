//! Hands a compiled query to the emitter.

use specgen_duck::compile::Compiled;
use specgen_duck::front::Prepared;
use specgen_emit::{About, Emitted, Job};
use specgen_ir::error::Result;
use specgen_ir::interp::Example;
use specgen_ir::options::Options;

#[doc(hidden)]
pub fn emit(
    prepared: &Prepared,
    compiled: &Compiled,
    options: &Options,
    examples: &[Example],
) -> Result<Emitted> {
    let Prepared { text, fingerprint, inferred, frozen, .. } = prepared;
    let frozen = frozen.iter().map(|part| (&*part.label, part.is_fitted)).collect();
    let contract = compiled.binding.as_ref().map(|binding| &binding.contract);
    let about = Some(&About { text, fingerprint, inferred, frozen, contract });
    Job { about, examples, ..Job::bare(&compiled.program, compiled.shape, options) }.emit()
}
