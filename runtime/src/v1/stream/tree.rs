//! Sorted sets that know the rank of each entry: treaps, all in one pool.

use core::cmp::Ordering;

use super::hash::Seeded;
use super::texts::Words;

/// A value, and what else its set orders it by.
#[derive(Clone, Copy, Default)]
pub struct Entry {
    pub value: Words,
    pub position: u64,
    pub count: u32,
}

#[derive(Clone, Copy, Default)]
struct Node {
    entry: Entry,
    children: [u32; 2],
    size: u32,
    /// Random, and no less than its children's, which keeps the tree shallow.
    priority: u32,
}

/// The bytes of an entry, with the spare room of the pool.
pub const NODE_BYTES: usize = 2 * size_of::<Node>();

/// A set is the number of its root. Node 0 is the empty set.
pub struct Trees {
    nodes: Vec<Node>,
    /// The first of the unused nodes, which are linked by their first child.
    free: u32,
    dice: Seeded,
    throws: u64,
}

impl Default for Trees {
    fn default() -> Self {
        Self { nodes: vec![Node::default()], free: 0, dice: Seeded::default(), throws: 0 }
    }
}

impl Trees {
    #[inline(always)]
    fn node(&self, number: u32) -> &Node {
        &self.nodes[number as usize]
    }

    #[inline(always)]
    fn node_mut(&mut self, number: u32) -> &mut Node {
        &mut self.nodes[number as usize]
    }

    pub fn len(&self, root: u32) -> u32 {
        self.node(root).size
    }

    fn set_child(&mut self, parent: u32, side: usize, child: u32) -> u32 {
        let size = 1 + self.len(child) + self.len(self.node(parent).children[1 - side]);
        let node = self.node_mut(parent);
        (node.children[side], node.size) = (child, size);
        parent
    }

    /// Gives the new root. `order` tells how the new entry stands to another.
    pub fn insert(&mut self, root: u32, entry: Entry, order: &impl Fn(&Entry) -> Ordering) -> u32 {
        if root == 0 {
            if self.free == 0 {
                self.free = self.nodes.len() as u32;
                self.nodes.push(Node::default());
            }
            let (number, priority) = (self.free, self.dice.of(&[self.throws]) as u32);
            (self.free, self.throws) = (self.node(number).children[0], self.throws + 1);
            *self.node_mut(number) = Node { entry, children: [0; 2], size: 1, priority };
            return number;
        }
        let side = usize::from(order(&self.node(root).entry).is_ge());
        let child = self.insert(self.node(root).children[side], entry, order);
        if self.node(child).priority <= self.node(root).priority {
            return self.set_child(root, side, child);
        }
        self.set_child(root, side, self.node(child).children[1 - side]);
        self.set_child(child, 1 - side, root)
    }

    /// The same, taking out one entry that `order` finds equal.
    pub fn remove(&mut self, root: u32, order: &impl Fn(&Entry) -> Ordering) -> u32 {
        if root == 0 {
            return 0;
        }
        let (children, side) = (self.node(root).children, order(&self.node(root).entry));
        if side.is_ne() {
            let child = self.remove(children[usize::from(side.is_gt())], order);
            return self.set_child(root, usize::from(side.is_gt()), child);
        }
        self.node_mut(root).children[0] = core::mem::replace(&mut self.free, root);
        self.join(children)
    }

    fn join(&mut self, [first, second]: [u32; 2]) -> u32 {
        if first == 0 || second == 0 {
            return first | second;
        }
        if self.node(first).priority > self.node(second).priority {
            let child = self.join([self.node(first).children[1], second]);
            return self.set_child(first, 1, child);
        }
        let child = self.join([first, self.node(second).children[0]]);
        self.set_child(second, 0, child)
    }

    /// How many entries `is_before` holds for. They must be the first.
    #[inline]
    pub fn rank(&self, mut root: u32, is_before: impl Fn(&Entry) -> bool) -> u32 {
        let mut rank = 0;
        while root != 0 {
            let Node { entry, children, .. } = self.node(root);
            let is_before = is_before(entry);
            rank += u32::from(is_before) * (self.len(children[0]) + 1);
            root = children[usize::from(is_before)];
        }
        rank
    }

    /// The entry that has `rank` others before it.
    #[inline]
    pub fn select(&self, mut root: u32, mut rank: u32) -> Option<&Entry> {
        while root != 0 {
            let Node { entry, children, .. } = self.node(root);
            let before = self.len(children[0]);
            if rank == before {
                return Some(entry);
            }
            root = children[usize::from(rank > before)];
            rank -= u32::from(rank > before) * (before + 1);
        }
        None
    }
}
