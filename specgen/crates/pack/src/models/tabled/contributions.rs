//! Trees with the share of the training rows that went each way, for their SHAP values.

use specgen_ir::weights::forest::{Forest, Tree};
use specgen_runtime::__v1::model::tabled::POINTS;

use super::{Section, join, tests};

/// A forest, and what explaining it needs.
pub struct Explained<'a> {
    pub forest: &'a Forest,
    /// For each tree, the weight of the training rows that reached each node.
    pub covers: &'a [Vec<f64>],
    /// The player that each test counts as, and the features that share each player's value.
    pub players: Vec<usize>,
    pub owners: Vec<Vec<usize>>,
    /// What the leaves are multiplied by.
    pub scale: f64,
}

/// The way from the root to a node.
#[derive(Clone, Copy)]
struct Way {
    edge: usize,
    /// The share of all the rows that come this way, and how many players it has met.
    share: f64,
    players: usize,
}

#[derive(Default)]
struct Writer {
    splits: Section,
    learnt: Section,
    most_players: usize,
}

/// The expected values leave out the forest's start.
pub fn contributions(it: &Explained<'_>) -> Vec<u8> {
    let Explained { forest, covers, owners, scale, .. } = it;
    let (mut writer, mut expected) = (Writer::default(), vec![0.0; forest.start.len()]);
    let [mut trees, mut rules, mut pairs, mut parts, mut means] = <[Section; 5]>::default();
    let lanes = forest
        .trees
        .iter()
        .zip(*covers)
        .flat_map(|it| (0..forest.width).map(move |lane| (it, lane)));
    let mut lanes = Vec::from_iter(lanes);
    lanes.sort_by_key(|((tree, _), lane)| tree.output + lane);
    for ((tree, covers), lane) in lanes {
        trees.words(&[tree.output + lane, tree.leaves() - 1]);
        let value = |at: usize| {
            tree.values[tree.nodes[at].first_leaf as usize * forest.width + lane] * scale
        };
        expected[tree.output + lane] += writer.add(tree, covers, &it.players, value);
    }
    let count = writer.most_players.div_ceil(2).max(1).next_multiple_of(POINTS);
    for rule in Vec::from_iter((0..count).map(|at| gauss_legendre(at, count))).chunks(POINTS) {
        (0..2).for_each(|half| rules.doubles(&Vec::from_iter(rule.iter().map(|it| it[half]))));
    }
    for (player, features) in owners.iter().enumerate() {
        for &feature in features {
            pairs.words(&[player, feature]);
            parts.doubles(&[1.0 / features.len() as f64]);
        }
    }
    means.doubles(&expected);
    let counts = Section::of_words(&[owners.len(), forest.most_leaves()]);
    let rest = [rules, trees, writer.splits, writer.learnt, pairs, parts, means];
    join([counts].into_iter().chain(tests(&forest.tests)).chain(rest))
}

impl Writer {
    /// Adds a tree's splits, and gives its expected value.
    fn add(
        &mut self,
        tree: &Tree,
        covers: &[f64],
        players: &[usize],
        value: impl Fn(usize) -> f64,
    ) -> f64 {
        let mut ways = vec![Way { edge: 0, share: 1.0, players: 0 }; tree.nodes.len()];
        // Each edge's `z`, and for each split its player and the edge that leads to it.
        let (mut passed, mut splits, mut expected) = (vec![1.0; 2], vec![(usize::MAX, 0)], 0.0);
        // Level by level, so that a split seldom waits for the one before it.
        let mut nodes = Vec::from_iter(tree.nodes.iter().enumerate());
        nodes.sort_by_key(|(_, node)| node.depth);
        for (at, node) in nodes {
            let way = ways[at];
            let Some(test) = node.test else {
                expected += way.share * value(at);
                self.most_players = self.most_players.max(way.players);
                continue;
            };
            let (player, mut prior) = (players[test as usize], way.edge);
            while prior > 0 && splits[prior / 2].0 != player {
                prior = splits[prior / 2].1;
            }
            let children = [at + 1, node.no as usize];
            for child in children {
                let part = if covers[at] > 0.0 { covers[child] / covers[at] } else { 0.0 };
                let players = way.players + usize::from(prior == 0);
                ways[child] = Way { edge: passed.len(), share: way.share * part, players };
                passed.push(passed[prior] * part);
            }
            splits.push((player, way.edge));
            self.splits.words(&[test as usize, player, way.edge, prior]);
            self.learnt.doubles(&passed[passed.len() - 2..]);
            self.learnt.doubles(
                &children.map(|at| if tree.nodes[at].test.is_none() { value(at) } else { 0.0 }),
            );
        }
        expected
    }
}

/// One of `count` points from 0 to 1, with its weight, that integrate every polynomial of a degree
/// below twice their number. Bisection needs no maths library, so all machines find the same bits.
fn gauss_legendre(at: usize, count: usize) -> [f64; 2] {
    // The last two Legendre polynomials at `x`, and how many of the last one's roots are above `x`.
    let legendre = |x: f64| {
        (1..=count).fold((0.0, 1.0, 0), |(before, last, above): (f64, f64, usize), n| {
            let next = ((2 * n - 1) as f64 * x * last - (n - 1) as f64 * before) / n as f64;
            (last, next, above + usize::from((next < 0.0) != (last < 0.0)))
        })
    };
    let (mut low, mut high) = (-1.0, 1.0);
    for _ in 0..64 {
        let middle = (low + high) / 2.0;
        (low, high) = if legendre(middle).2 > at { (middle, high) } else { (low, middle) };
    }
    let (before, last, _) = legendre(low);
    let slope = count as f64 * (before - low * last);
    [(low + 1.0) / 2.0, (1.0 - low) * (1.0 + low) / (slope * slope)]
}
