//! The descent of many trees at once, for the instruction sets that can look bytes up.

use super::super::data::{LINE, Line};
use super::super::levels::{Splits, Table};

/// Operations on a vector of bytes.
pub(super) trait Lanes: Copy {
    type Bytes: Copy;
    /// A yes or no for each byte.
    type Flags: Copy;

    /// One of the vectors that make up a line.
    fn part(self, line: &Line, part: usize) -> Self::Bytes;
    fn set_part(self, line: &mut Line, part: usize, bytes: Self::Bytes);
    fn equals(self, bytes: Self::Bytes, byte: u8) -> Self::Flags;
    fn at_most(self, a: Self::Bytes, b: Self::Bytes) -> Self::Flags;
    fn select(self, flags: Self::Flags, yes: Self::Bytes, no: Self::Bytes) -> Self::Bytes;
    /// The position in the next level of the left child for yes, and of the right for no.
    fn child(self, at: Self::Bytes, is_left: Self::Flags) -> Self::Bytes;
    /// The entries at positions that are below `used`.
    fn entries(self, table: &Table, used: usize, at: Self::Bytes) -> Self::Bytes;
}

/// [`Isa::descend`](super::Isa::descend).
#[inline(always)]
pub(super) fn descend<L: Lanes, const LEAVES: usize>(
    lanes: L,
    nodes: &[Splits],
    table: &Table,
    used: usize,
) -> Line {
    let mut picks = [0; LINE];
    for part in 0..LINE / size_of::<L::Bytes>() {
        let walk = Walk { lanes, part, table, used };
        let root = lanes.part(&[0; LINE], 0);
        let mut earlier = walk.goes_left(walk.load(&nodes[0]));
        let mut last =
            walk.goes_left(walk.select(earlier, walk.load(&nodes[1]), walk.load(&nodes[2])));
        // Where each tree was before its last two turns.
        let mut ancestor = root;
        for level in 2..LEAVES.trailing_zeros().min(8) {
            let mut node = [root; 2];
            for (at, [a, b, c, d]) in
                nodes[(1 << level) - 1..][..1 << level].as_chunks().0.iter().enumerate()
            {
                let left = walk.select(last, walk.load(a), walk.load(b));
                let right = walk.select(last, walk.load(c), walk.load(d));
                node = walk.select(
                    lanes.equals(ancestor, at as u8),
                    walk.select(earlier, left, right),
                    node,
                );
            }
            (ancestor, earlier, last) =
                (lanes.child(ancestor, earlier), last, walk.goes_left(node));
        }
        lanes.set_part(&mut picks, part, lanes.child(lanes.child(ancestor, earlier), last));
    }
    picks
}

struct Walk<'a, L> {
    lanes: L,
    part: usize,
    table: &'a Table,
    used: usize,
}

/// [`Splits`] in registers.
type Node<L> = [<L as Lanes>::Bytes; 2];

impl<L: Lanes> Walk<'_, L> {
    #[inline(always)]
    fn load(&self, [entry, most]: &Splits) -> Node<L> {
        [self.lanes.part(entry, self.part), self.lanes.part(most, self.part)]
    }

    #[inline(always)]
    fn select(&self, flags: L::Flags, yes: Node<L>, no: Node<L>) -> Node<L> {
        [self.lanes.select(flags, yes[0], no[0]), self.lanes.select(flags, yes[1], no[1])]
    }

    #[inline(always)]
    fn goes_left(&self, [entry, most]: Node<L>) -> L::Flags {
        self.lanes.at_most(self.lanes.entries(self.table, self.used, entry), most)
    }
}

/// [`Isa::turn`](super::Isa::turn).
#[inline(always)]
pub(super) fn turn<L: Lanes>(lanes: L, node: &Splits, table: &Table, used: usize) -> Line {
    let mut turns = [0; LINE];
    for part in 0..LINE / size_of::<L::Bytes>() {
        let (walk, root) = (Walk { lanes, part, table, used }, lanes.part(&[0; LINE], 0));
        lanes.set_part(&mut turns, part, lanes.child(root, walk.goes_left(walk.load(node))));
    }
    turns
}
