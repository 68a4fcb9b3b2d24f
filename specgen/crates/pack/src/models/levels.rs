//! The nodes that score one request a level at a time.

use specgen_ir::weights::forest::{Forest, Part, Test};
use specgen_runtime::__v1::model::{LINE, MOST_LEAVES, MOST_PAGES, PAGE};

use super::bins::Bins;
use super::{Section, Sorted};

/// The pages of each feature.
fn pages(forest: &Forest, bins: &Bins) -> impl Iterator<Item = usize> {
    (0..forest.features).map(|feature| (bins.count(feature) - 2).div_ceil(PAGE).max(1))
}

/// The depth of the complete trees and roughly the cycles for a request, if the forest can be
/// scored so.
pub(super) fn plan(Sorted { forest, trees, bins, .. }: &Sorted) -> Option<(u32, usize)> {
    let depth = trees.iter().map(|tree| tree.depth()).max()?.max(3);
    let is_threshold = |test: &Test| test.cuts.len() <= 1;
    let fits = depth <= MOST_LEAVES.ilog2()
        && forest.tests.iter().all(is_threshold)
        && (1..=MOST_PAGES).contains(&pages(forest, bins).sum());
    let line = || (4 << depth) + 10 * depth as usize;
    fits.then(|| {
        (depth, trees.len().div_ceil(LINE) * line() + 8 * forest.features + 2 * trees.len())
    })
}

/// The same forest with every leaf at `depth`, and with the least values going left.
pub(super) fn completed(forest: &Forest, depth: u32) -> Option<Forest> {
    let mut full =
        Forest::new(forest.real, forest.features, forest.start.clone(), forest.width > 1);
    let always = full.test(Test { feature: 0, nan: true, first: true, cuts: Vec::new() }).ok()?;
    let ascending = |test: &Test| Test { nan: test.nan == test.first, first: true, ..test.clone() };
    let tests = forest.tests.iter().map(|test| full.test(ascending(test)).ok());
    let tests: Vec<u32> = tests.collect::<Option<_>>()?;
    for tree in &forest.trees {
        let part = |_: &mut Forest, (at, level): (usize, u32)| {
            let node = tree.nodes[at];
            let (test, left, right) = match node.test.map(|test| test as usize) {
                _ if level == depth => {
                    let values = &tree.values[node.first_leaf as usize * forest.width..];
                    return Ok(Part::Wide(values[..forest.width].to_vec()));
                }
                None => (always, at, at),
                Some(test) if forest.tests[test].first => (tests[test], at + 1, node.no as usize),
                Some(test) => (tests[test], node.no as usize, at + 1),
            };
            Ok(Part::Split(test, (left, level + 1), (right, level + 1)))
        };
        full.add_tree(tree.output, ((0, 0), usize::MAX), part).ok()?;
    }
    Some(full)
}

/// The forest must be [`completed`].
pub(super) fn lay(Sorted { forest, trees, room, bins, .. }: &Sorted) -> Section {
    let mut firsts = vec![0];
    pages(forest, bins).for_each(|pages| firsts.push(firsts[firsts.len() - 1] + pages));
    let split = |test: &Test| {
        let nan_is_above = usize::from(!test.nan);
        let (page, most) = match test.cuts.first() {
            Some(&cut) => {
                let cut = bins.cuts_below(test.feature, cut);
                (cut / PAGE, cut % PAGE + 1)
            }
            None => (0, PAGE + 1),
        };
        [2 * (firsts[test.feature] + page) + nan_is_above, most - nan_is_above].map(|n| n as u8)
    };
    let splits: Vec<[u8; 2]> = forest.tests.iter().map(split).collect();
    let mut section = Section::default();
    for trees in trees.chunks(LINE) {
        // A tree that only fills up a team goes left, to its one leaf.
        let mut nodes = vec![[[0; LINE], [u8::MAX; LINE]]; room - 1];
        for (lane, tree) in trees.iter().enumerate() {
            for node in &tree.nodes {
                let Some(test) = node.test else { continue };
                let at = (1 << node.depth) - 1 + node.first_leaf as usize / (room >> node.depth);
                [nodes[at][0][lane], nodes[at][1][lane]] = splits[test as usize];
            }
        }
        section.0.extend_from_slice(nodes.as_flattened().as_flattened());
    }
    section
}
