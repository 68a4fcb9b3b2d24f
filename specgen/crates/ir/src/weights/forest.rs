//! Decision trees, in one form for every library and for SQL.

use std::hash::{Hash, Hasher};

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::Real;
use crate::error::{Error, Result};

/// The most numbers in all the leaves of a forest.
const MOST_VALUES: usize = 1 << 26;

/// Any yes-or-no question about one feature, as the points where its answer changes.
#[derive(Clone, Debug, PartialEq)]
pub struct Test {
    pub feature: usize,
    /// The answer for NaN.
    pub nan: bool,
    /// The answer for negative infinity.
    pub first: bool,
    /// In ascending order. The answer changes just above each.
    pub cuts: Vec<f64>,
}

impl Test {
    /// The test that agrees with `holds`, whose answer may change only at or just after `points`.
    pub fn new(feature: usize, points: &[f64], holds: impl Fn(f64) -> bool) -> Self {
        Self::sampled(feature, points, &holds)
    }

    fn sampled(feature: usize, points: &[f64], holds: &dyn Fn(f64) -> bool) -> Self {
        // Adding zero turns -0.0 into 0.0.
        let around = points.iter().flat_map(|&point| [point.next_down() + 0.0, point + 0.0]);
        let mut ends: Vec<f64> = around.filter(|end| !end.is_nan()).collect();
        ends.push(f64::INFINITY);
        ends.sort_by(f64::total_cmp);
        let changes = ends.windows(2).filter(|pair| holds(pair[0]) != holds(pair[1]));
        let cuts = changes.map(|pair| pair[0]).collect();
        Self { feature, nan: holds(f64::NAN), first: holds(f64::NEG_INFINITY), cuts }
    }

    pub fn holds(&self, x: f64) -> bool {
        let below = self.cuts.partition_point(|&cut| cut < x);
        if x.is_nan() { self.nan } else { self.first == below.is_multiple_of(2) }
    }
}

impl Eq for Test {}

impl Hash for Test {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.feature, self.nan, self.first).hash(state);
        self.cuts.iter().for_each(|cut| cut.to_bits().hash(state));
    }
}

/// A node as a reader sees it.
pub enum Part<Id> {
    /// The test's number from [`Forest::test`], and the children for yes and for no.
    Split(u32, Id, Id),
    Leaf(f64),
    /// A value for each output.
    Wide(Vec<f64>),
}

/// Nodes are in preorder, so the child for yes is the next.
#[derive(Clone, Copy, Debug)]
pub struct Node {
    /// `None` for a leaf.
    pub test: Option<u32>,
    pub no: u32,
    /// How many leaves are to the left.
    pub first_leaf: u32,
    pub depth: u32,
}

#[derive(Clone, Debug)]
pub struct Tree {
    /// The output that it adds to; 0 if its leaves are wide.
    pub output: usize,
    pub nodes: Vec<Node>,
    /// The leaves' values, from left to right.
    pub values: Vec<f64>,
}

impl Tree {
    /// A tree that is one leaf.
    pub fn constant(values: Vec<f64>) -> Self {
        Self { output: 0, nodes: vec![Node { test: None, no: 0, first_leaf: 0, depth: 0 }], values }
    }

    pub fn leaves(&self) -> usize {
        self.nodes.len().div_ceil(2)
    }

    pub fn depth(&self) -> u32 {
        self.nodes.iter().map(|node| node.depth).max().unwrap_or(0)
    }

    /// Each split's test, its leftmost leaf, and the leftmost leaf of its side for no.
    pub fn splits(&self) -> impl Iterator<Item = (usize, usize, usize)> {
        self.nodes.iter().filter_map(|node| {
            let right = self.nodes[node.no as usize].first_leaf;
            Some((node.test? as usize, node.first_leaf as usize, right as usize))
        })
    }
}

/// Each output is its start plus its trees' leaves, added in the order of the trees.
#[derive(Debug)]
pub struct Forest {
    pub real: Real,
    pub features: usize,
    pub start: Vec<f64>,
    /// Whether each request brings its own start, as the last of the features.
    pub takes_start: bool,
    /// The values in a leaf: one, or one for each output.
    pub width: usize,
    pub tests: IndexSet<Test, FxBuildHasher>,
    pub trees: Vec<Tree>,
    values: usize,
}

impl Forest {
    pub fn new(real: Real, features: usize, start: Vec<f64>, is_wide: bool) -> Self {
        let width = if is_wide { start.len() } else { 1 };
        let (tests, trees) = Default::default();
        Self { real, features, start, takes_start: false, width, tests, trees, values: 0 }
    }

    /// Numbers a test.
    pub fn test(&mut self, test: Test) -> Result<u32> {
        let (feature, features) = (test.feature, self.features);
        if feature >= features {
            return Err(Error::refused(format!("a split tests feature {feature} of {features}")));
        }
        Ok(self.tests.insert_full(test).0 as u32)
    }

    /// Adds the tree under `root`, which must have no more than `most_nodes`. That also stops a
    /// cycle.
    pub fn add_tree<Id>(
        &mut self,
        output: usize,
        (root, most_nodes): (Id, usize),
        mut part: impl FnMut(&mut Self, Id) -> Result<Part<Id>>,
    ) -> Result<()> {
        if output >= self.start.len() / self.width {
            return Err(Error::refused(format!(
                "a tree adds to output {output}, which is not there"
            )));
        }
        let mut tree = Tree { output, nodes: Vec::new(), values: Vec::new() };
        let mut pending = vec![(root, 0, None::<usize>)];
        let mut first_leaf = 0;
        while let Some((id, depth, parent)) = pending.pop() {
            let at = tree.nodes.len();
            if at == most_nodes {
                return Err(Error::refused("a tree's nodes do not form a tree"));
            }
            if let Some(parent) = parent {
                tree.nodes[parent].no = at as u32;
            }
            tree.nodes.push(Node { test: None, no: 0, first_leaf, depth });
            match part(self, id)? {
                Part::Split(test, yes, no) => {
                    tree.nodes[at].test = Some(test);
                    pending.push((no, depth + 1, Some(at)));
                    pending.push((yes, depth + 1, None));
                    continue;
                }
                Part::Leaf(value) => tree.values.push(value),
                Part::Wide(values) => tree.values.extend(values),
            }
            first_leaf += 1;
            self.values += self.width;
            if tree.values.len() != first_leaf as usize * self.width {
                return Err(Error::refused("a leaf has the wrong number of values"));
            } else if self.values > MOST_VALUES {
                let message =
                    format!("its leaves hold more than the limit of {MOST_VALUES} values");
                return Err(Error::refused(message));
            }
        }
        self.trees.push(tree);
        Ok(())
    }

    /// A copy with the first `count` trees, and only their tests.
    pub fn first(&self, count: usize) -> Self {
        let (mut trees, mut tests) = (self.trees[..count].to_vec(), IndexSet::default());
        let mut numbers = vec![None; self.tests.len()];
        let nodes = trees.iter_mut().flat_map(|tree| &mut tree.nodes);
        for test in nodes.filter_map(|node| node.test.as_mut()) {
            let old = *test as usize;
            let add = || tests.insert_full(self.tests[old].clone()).0 as u32;
            *test = *numbers[old].get_or_insert_with(add);
        }
        Self { start: self.start.clone(), tests, trees, ..*self }
    }

    /// The leaves of the largest tree.
    pub fn most_leaves(&self) -> usize {
        self.trees.iter().map(Tree::leaves).max().unwrap_or(0)
    }

    /// Drops the features that no test reads, and gives the positions that the others had.
    pub fn compact(&mut self) -> Vec<usize> {
        let mut used: Vec<usize> = self.tests.iter().map(|test| test.feature).collect();
        used.sort_unstable();
        used.dedup();
        let renumber =
            |test: Test| Test { feature: used.partition_point(|&at| at < test.feature), ..test };
        self.tests = std::mem::take(&mut self.tests).into_iter().map(renumber).collect();
        self.features = used.len();
        used
    }

    pub fn eval(&self, x: &[f64]) -> Vec<f64> {
        let start = if self.takes_start { &x[x.len() - self.start.len()..] } else { &self.start };
        let mut sums = start.to_vec();
        for tree in &self.trees {
            let mut at = 0;
            while let Some(test) = tree.nodes[at].test {
                let test = &self.tests[test as usize];
                at = if test.holds(x[test.feature]) { at + 1 } else { tree.nodes[at].no as usize };
            }
            let leaf =
                &tree.values[tree.nodes[at].first_leaf as usize * self.width..][..self.width];
            for (sum, value) in sums[tree.output..].iter_mut().zip(leaf) {
                *sum = self.real.round(*sum + value);
            }
        }
        sums
    }
}
