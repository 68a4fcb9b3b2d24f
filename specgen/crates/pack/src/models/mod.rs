//! Writes models as the bytes that the runtime's kernels read, and chooses among those kernels.
//!
//! The runtime's views say what each section holds.

mod bins;
mod dense;
mod levels;
mod masks;
mod nearest;
mod sliced;
pub mod tabled;
mod walk;

use std::fmt;

use specgen_ir::weights::forest::{Forest, Tree};
use specgen_ir::weights::{Kind, Real};
use specgen_runtime::__v1::model::{LINE, MOST_LEAVES, TEAM};

use self::bins::Bins;
pub use self::dense::{dense, network};
pub use self::nearest::nearest;

#[derive(Clone)]
pub struct Laid {
    pub bytes: Vec<u8>,
    /// The constant parameter of the runtime's view, if it has one.
    pub size: usize,
    pub summary: String,
    /// Whether it has a kernel for many requests at once.
    pub has_batches: bool,
}

impl Laid {
    pub fn new(kind: &Kind) -> Self {
        match kind {
            Kind::Forest(it) => forest(it, Single::Fastest),
            Kind::Dense(it) => dense(it),
            Kind::Network(it) => network(it),
            Kind::Nearest(it) => nearest(it),
            Kind::Symmetric(it) => Self {
                bytes: it.bytes.to_vec(),
                size: 0,
                summary: format!("{} symmetric trees", it.trees),
                has_batches: true,
            },
        }
    }
}

/// Its shape, its kernels and its size, in one line.
impl fmt::Display for Laid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}; {} bytes", self.summary, self.bytes.len())
    }
}

/// The kernel for one request.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Single {
    Fastest,
    /// For tests: wherever the forest's shape allows.
    Levels,
    /// The same.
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

/// A forest in the order of its outputs, with what its kernels share.
struct Sorted<'a> {
    forest: &'a Forest,
    trees: Vec<&'a Tree>,
    /// The team before which each output's trees end.
    ends: Vec<usize>,
    /// The leaves that each tree has room for; 0 if they are packed.
    room: usize,
    bins: Bins,
}

impl<'a> Sorted<'a> {
    /// `idle` fills up each output's last team.
    fn new(forest: &'a Forest, idle: &'a Tree) -> Self {
        let mut runs = vec![Vec::new(); forest.start.len() / forest.width];
        forest.trees.iter().for_each(|tree| runs[tree.output].push(tree));
        let (mut trees, mut ends) = (Vec::new(), Vec::new());
        for run in runs {
            trees.extend(run);
            trees.resize(trees.len().next_multiple_of(TEAM), idle);
            ends.push(trees.len() / TEAM);
        }
        let room = forest.most_leaves().next_power_of_two().max(8);
        let room =
            if room <= MOST_LEAVES && is_modest(&trees, room * forest.width) { room } else { 0 };
        Self { forest, trees, ends, room, bins: Bins::new(forest) }
    }
}

/// Whether room for so many values in each tree wastes little.
fn is_modest(trees: &[&Tree], room: usize) -> bool {
    room * trees.len() <= 8 * trees.iter().map(|tree| tree.values.len()).sum::<usize>() + (1 << 17)
}

enum Kernel {
    Levels,
    Masks([Section; 4]),
    Walk,
}

pub fn forest(forest: &Forest, single: Single) -> Laid {
    // Adding -0.0 changes no sum.
    let idle = Tree::constant(vec![-0.0; forest.width]);
    let sorted = Sorted::new(forest, &idle);
    let to_beat = if single == Single::Fastest { walk::cost(&sorted) } else { usize::MAX };
    let allows = |kernel| [Single::Fastest, kernel].contains(&single);
    let levels = levels::plan(&sorted).filter(|&(depth, cost)| {
        allows(Single::Levels) && cost < to_beat && is_modest(&sorted.trees, forest.width << depth)
    });
    let to_beat = levels.map_or(to_beat, |(_, cost)| cost);
    let shape = format!(
        "{} trees of up to {} leaves on {} features",
        forest.trees.len(),
        forest.most_leaves(),
        forest.features,
    );
    if allows(Single::Masks)
        && let Some((masks, cost)) = masks::lay(&sorted, to_beat)
    {
        lay(&sorted, Kernel::Masks(masks), cost, &shape)
    } else if let Some((depth, cost)) = levels
        && let Some(completed) = levels::completed(forest, depth)
    {
        lay(&Sorted::new(&completed, &idle), Kernel::Levels, cost, &shape)
    } else {
        lay(&sorted, Kernel::Walk, walk::cost(&sorted), &shape)
    }
}

/// `cost` is roughly the cycles that `kernel` takes for a request.
fn lay(sorted: &Sorted, kernel: Kernel, cost: usize, shape: &str) -> Laid {
    let sliced = sliced::lay(sorted, cost);
    let has_batches = sliced.is_some();
    let bins = (has_batches || !matches!(kernel, Kernel::Walk)).then(|| sorted.bins.lay());
    let (mut levels, mut masks, mut walk) = Default::default();
    let how = match kernel {
        Kernel::Levels => {
            levels = levels::lay(sorted);
            "by levels"
        }
        Kernel::Masks(sections) => {
            masks = sections;
            "by masks"
        }
        Kernel::Walk => {
            walk = walk::lay(sorted);
            "walked"
        }
    };
    let sections = (leaves(sorted).into_iter().chain(bins.unwrap_or_default()))
        .chain([levels])
        .chain(masks)
        .chain(walk)
        .chain(sliced.unwrap_or_default());
    let batches = if has_batches { ", and bit-sliced in batches" } else { "" };
    Laid {
        bytes: join(sections),
        size: sorted.room,
        summary: format!("{shape}, {how}{batches}"),
        has_batches,
    }
}

fn leaves(sorted: &Sorted) -> [Section; 3] {
    let Sorted { forest, trees, room, .. } = sorted;
    let [mut start, mut ends, mut values] = <[Section; 3]>::default();
    start.numbers(forest.real, &forest.start, 0);
    ends.words(&sorted.ends);
    for tree in trees {
        values.numbers(forest.real, &tree.values, room * forest.width);
    }
    [start, ends, values]
}
