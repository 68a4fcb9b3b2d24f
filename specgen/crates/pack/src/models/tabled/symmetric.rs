//! Trees in which all the nodes of a level ask the same.

use std::collections::{BTreeMap, HashMap};

use specgen_ir::weights::forest::Test;
use specgen_runtime::__v1::model::tabled::SPARE_VALUES;
use specgen_runtime::__v1::model::{FAN, LINE};

use super::{Section, join};

pub const MOST_DEPTH: usize = 16;

/// The cuts that a byte tells apart, and the pages of a table.
const CUTS: usize = 255;
const PAGES: usize = 256;

pub struct Symmetric {
    /// For each bit of a leaf's number, the test that sets it.
    pub levels: Vec<usize>,
    /// Leaf by leaf, a value for each output.
    pub values: Vec<f64>,
}

/// No test may hold for the least number, and none may have more than two cuts.
pub fn symmetric(tests: &[Test], trees: &[Symmetric], outputs: usize) -> Vec<u8> {
    let [mut pages, mut cuts, mut lines, mut roles, mut nodes, mut starts, mut values] =
        <[Section; 7]>::default();
    let mut add_page = |test: &Test, own: &[f64], bits: usize| {
        pages.words(&[test.feature, cuts.count(8 * FAN), if test.nan { CUTS } else { 0 }, bits]);
        let root = Vec::from_iter(own.iter().copied().skip(FAN - 1).step_by(FAN));
        let leaves =
            (0..=root.len()).map(|leaf| &own[FAN * leaf..own.len().min(FAN * leaf + FAN - 1)]);
        for node in [&root[..]].into_iter().chain(leaves) {
            cuts.doubles(&[node, &[f64::INFINITY; FAN][node.len()..]].concat());
        }
        pages.count(16) - 1
    };
    // Each test's page, and the greatest byte for which it fails.
    let (mut places, mut thresholds) = (HashMap::new(), BTreeMap::<_, Vec<usize>>::new());
    for &number in trees.iter().flat_map(|tree| &tree.levels) {
        let test = &tests[number];
        if test.cuts.len() == 1 {
            thresholds.entry((test.feature, test.nan)).or_default().push(number);
        } else {
            places.entry(number).or_insert_with(|| (add_page(test, &test.cuts, 1), 0));
        }
    }
    for mut numbers in thresholds.into_values() {
        numbers.sort_by(|&a, &b| tests[a].cuts[0].total_cmp(&tests[b].cuts[0]).then(a.cmp(&b)));
        numbers.dedup();
        for numbers in numbers.chunks(CUTS) {
            let own = Vec::from_iter(numbers.iter().map(|&number| tests[number].cuts[0]));
            let page = add_page(&tests[numbers[0]], &own, CUTS);
            places.extend(numbers.iter().zip(0..).map(|(&number, most)| (number, (page, most))));
        }
    }
    for trees in trees.chunks(LINE) {
        let mut line = BTreeMap::new();
        for (lane, tree) in trees.iter().enumerate() {
            for (bit, number) in tree.levels.iter().enumerate() {
                let (page, most) = places[number];
                let node = line.entry([page / PAGES, bit]).or_insert([[0; LINE], [u8::MAX; LINE]]);
                (node[0][lane], node[1][lane]) = ((page % PAGES) as u8, most);
            }
            starts.words(&[values.count(8 * outputs)]);
            values.doubles(&tree.values);
        }
        lines.words(&[line.len()]);
        for (role, node) in line {
            roles.words(&role);
            nodes.0.extend(node.as_flattened());
        }
    }
    values.doubles(&[0.0; SPARE_VALUES]);
    let depth = trees.iter().map(|tree| tree.levels.len()).max().unwrap_or(0);
    join([Section::of_words(&[outputs, depth]), pages, cuts, lines, roles, nodes, starts, values])
}
