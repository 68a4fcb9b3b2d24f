//! Writes the bytes that the kernels of the runtime's `model::tabled` are given.

mod contributions;
mod counters;
mod grams;
mod symmetric;
mod walk;

use specgen_ir::weights::Real;
use specgen_ir::weights::forest::Test;
use specgen_runtime::__v1::model::tabled::FEW_CUTS;

pub use self::contributions::{Explained, contributions};
pub use self::counters::{Combination, Member, counters};
pub use self::grams::{Tokenizer, grams};
pub use self::symmetric::{MOST_DEPTH, Symmetric, symmetric};
pub use self::walk::{Linear, walk};
use super::Section;

impl Section {
    fn of_words(words: &[usize]) -> Self {
        let mut section = Self::default();
        section.words(words);
        section
    }

    fn doubles(&mut self, numbers: &[f64]) {
        self.numbers(Real::F64, numbers, 0);
    }
}

fn join(runs: impl IntoIterator<Item = Section>) -> Vec<u8> {
    let mut all = Section::default();
    for Section(run) in runs {
        all.words(&[run.len()]);
        all.0.extend(run);
    }
    all.0
}

fn tests<'t>(tests: impl IntoIterator<Item = &'t Test>) -> [Section; 2] {
    let [mut records, mut cuts] = <[Section; 2]>::default();
    for test in tests {
        let answers = usize::from(test.nan) | usize::from(test.first) << 1;
        if test.cuts.len() > FEW_CUTS {
            let bit = |byte: u8, at: u8| u8::from(test.holds((8 * byte + at).into())) << at;
            cuts.0.extend((0..32).map(|byte| (0..8).map(|at| bit(byte, at)).sum::<u8>()));
        }
        records.words(&[test.feature, answers, cuts.count(8), test.cuts.len()]);
        cuts.doubles(&test.cuts);
    }
    [records, cuts]
}
