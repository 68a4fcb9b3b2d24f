//! Writes models as the bytes that the runtime's kernels read, and chooses among those kernels.
//!
//! The runtime's views say what each section holds.

mod bins;
mod masks;
mod nearest;
mod sliced;
mod walk;

use specgen_runtime::__v1::model::{LINE, MOST_LEAVES};

use self::bins::Bins;
pub use self::nearest::nearest;
use super::forest::{Forest, Tree};
use super::{Dense, Real};

#[derive(Clone)]
pub struct Laid {
    pub bytes: Vec<u8>,
    /// The constant parameter of the runtime's view.
    pub size: usize,
    pub summary: String,
    /// Whether it has a kernel for many requests at once.
    pub has_batches: bool,
}

/// The kernel for one request.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Single {
    Fastest,
    /// For tests: wherever the forest's shape allows.
    Masks,
    /// For tests.
    Walk,
}

#[derive(Default)]
struct Section(Vec<u8>);

impl Section {
    fn words(&mut self, words: &[usize]) {
        words.iter().for_each(|&word| self.0.extend_from_slice(&(word as u32).to_le_bytes()));
    }

    fn short(&mut self, short: usize) {
        self.0.extend_from_slice(&(short as u16).to_le_bytes());
    }

    /// Writes `numbers`, and then zeros up to `count`.
    fn numbers(&mut self, real: Real, numbers: &[f64], count: usize) {
        let end = self.0.len() + count.max(numbers.len()) * real.size();
        for &number in numbers {
            match real {
                Real::F32 => self.0.extend_from_slice(&(number as f32).to_le_bytes()),
                Real::F64 => self.0.extend_from_slice(&number.to_le_bytes()),
            }
        }
        self.0.resize(end, 0);
    }

    /// How many records of that size it holds.
    fn count(&self, size: usize) -> usize {
        self.0.len() / size
    }
}

fn join(sections: impl IntoIterator<Item = Section>) -> Vec<u8> {
    let (mut lengths, mut bytes) = (Section::default(), vec![0; LINE]);
    for section in sections {
        lengths.words(&[section.0.len()]);
        bytes.extend_from_slice(&section.0);
        bytes.resize(bytes.len().next_multiple_of(LINE), 0);
    }
    bytes[..lengths.0.len()].copy_from_slice(&lengths.0);
    bytes
}

pub fn dense(dense: &Dense) -> Laid {
    let Dense { real, sums, start, weights } = dense;
    let (inputs, outputs) = (dense.inputs(), start.len());
    // Four lines of sums keep the adders busy, and still fit in the registers of AVX2.
    let panel = outputs.next_power_of_two().min(4 * LINE / sums.size());
    let [mut shape, mut panels] = <[Section; 2]>::default();
    shape.words(&[inputs, outputs]);
    for first in (0..outputs).step_by(panel) {
        for row in [&start[..]].into_iter().chain(weights.chunks(outputs)) {
            panels.numbers(*real, &row[first..outputs.min(first + panel)], panel);
        }
    }
    let summary = format!("A dense layer of {inputs} inputs and {outputs} outputs");
    Laid { bytes: join([shape, panels]), size: panel, summary, has_batches: false }
}

/// A forest in the order of its outputs, with what its kernels share.
struct Sorted<'a> {
    forest: &'a Forest,
    trees: Vec<&'a Tree>,
    /// The leaves that each tree has room for; 0 if they are packed.
    room: usize,
    bins: Bins,
}

pub fn forest(forest: &Forest, single: Single) -> Laid {
    let mut trees: Vec<&Tree> = forest.trees.iter().collect();
    trees.sort_by_key(|tree| tree.output);
    let largest = trees.iter().map(|tree| tree.leaves()).max().unwrap_or(0);
    let room = largest.next_power_of_two().max(8);
    let values: usize = trees.iter().map(|tree| tree.values.len()).sum();
    let is_even = room * trees.len() * forest.width <= 8 * values + (1 << 17);
    let room = if largest <= MOST_LEAVES && is_even { room } else { 0 };
    let sorted = Sorted { forest, trees, room, bins: Bins::new(forest) };

    let walk_cost = walk::cost(&sorted);
    let masks = match single {
        Single::Fastest => masks::lay(&sorted, walk_cost),
        Single::Masks => masks::lay(&sorted, usize::MAX),
        Single::Walk => None,
    };
    let (kernel, cost) = masks.as_ref().map_or(("walked", walk_cost), |m| ("by masks", m.1));
    let sliced = sliced::lay(&sorted, cost);
    let has_batches = sliced.is_some();
    let summary = format!(
        "{} trees of up to {largest} leaves on {} features, {kernel}{}",
        sorted.trees.len(),
        forest.features,
        if has_batches { ", and bit-sliced in batches" } else { "" },
    );
    let bins = (masks.is_some() || has_batches).then(|| sorted.bins.lay());
    let walk = masks.is_none().then(|| walk::lay(&sorted));
    let sections = (leaves(&sorted).into_iter().chain(bins.unwrap_or_default()))
        .chain(masks.unwrap_or_default().0)
        .chain(walk.unwrap_or_default())
        .chain(sliced.unwrap_or_default());
    Laid { bytes: join(sections), size: room, summary, has_batches }
}

fn leaves(Sorted { forest, trees, room, .. }: &Sorted) -> [Section; 3] {
    let [mut start, mut ends, mut values] = <[Section; 3]>::default();
    start.numbers(forest.real, &forest.start, 0);
    for run in 0..forest.start.len() / forest.width {
        ends.words(&[trees.partition_point(|tree| tree.output <= run)]);
    }
    for tree in trees {
        values.numbers(forest.real, &tree.values, room * forest.width);
    }
    [start, ends, values]
}
