//! The nodes that score one request by walking.

use specgen_ir::weights::Real;
use specgen_ir::weights::forest::Test;
use specgen_runtime::__v1::model::{LEAF, NAN_IS_ABOVE};

use super::{Section, Sorted};

const NODE: usize = 20;

/// Roughly the cycles for a request. Trees are walked together until the deepest path ends.
pub(super) fn cost(sorted: &Sorted) -> usize {
    sorted.trees.iter().map(|tree| 4 + 4 * tree.depth() as usize).sum()
}

pub(super) fn lay(Sorted { forest, trees, room, .. }: &Sorted) -> [Section; 2] {
    let [mut roots, mut nodes] = <[Section; 2]>::default();
    nodes.0.resize(NODE, 0);
    let (mut first_leaf, mut links) = (0, Vec::new());
    for tree in trees {
        links.resize(tree.nodes.len(), 0);
        // Children come first, so that a node knows where they are.
        for (at, node) in tree.nodes.iter().enumerate().rev() {
            links[at] = match node.test {
                None => LEAF as usize | (first_leaf + node.first_leaf as usize),
                Some(test) => {
                    let children = [links[node.no as usize], links[at + 1]];
                    split(&mut nodes, &forest.tests[test as usize], children)
                }
            };
        }
        roots.words(&[links[0]]);
        first_leaf += tree.leaves().max(*room);
    }
    roots.words(&vec![LEAF as usize; trees.len().wrapping_neg() % 8]);
    [roots, nodes]
}

/// Writes a test as a binary search among its cuts. `children` are for no and for yes.
fn split(nodes: &mut Section, test: &Test, children: [usize; 2]) -> usize {
    // NaN follows the first or the second of the ranges between the cuts. No number gets above a
    // cut at infinity, so that makes room for a second where there is none.
    let nan_range = usize::from(test.nan != test.first);
    let cuts = if test.cuts.is_empty() { &[f64::INFINITY][..] } else { &test.cuts };
    let child = |range: usize| children[usize::from(test.first == range.is_multiple_of(2))];
    search(nodes, (test.feature, nan_range), cuts, 0, &child)
}

/// The link that finds a value's range, given that it is one of those from `first` that `cuts` part.
fn search(
    nodes: &mut Section,
    (feature, nan_range): (usize, usize),
    cuts: &[f64],
    first: usize,
    child: &dyn Fn(usize) -> usize,
) -> usize {
    let (low, rest) = cuts.split_at(cuts.len() / 2);
    let Some((&cut, high)) = rest.split_first() else { return child(first) };
    let middle = first + low.len() + 1;
    let below = search(nodes, (feature, nan_range), low, first, child);
    let above = search(nodes, (feature, nan_range), high, middle, child);
    let flag = if nan_range >= middle { NAN_IS_ABOVE as usize } else { 0 };
    nodes.numbers(Real::F64, &[cut], 0);
    nodes.words(&[feature | flag, below, above]);
    nodes.count(NODE) - 1
}
