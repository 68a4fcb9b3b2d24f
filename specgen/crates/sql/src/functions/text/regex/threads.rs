//! A pattern as threads: the places that a match can be in between two characters.

use std::collections::BTreeSet;

use indexmap::IndexSet;

use super::syntax::{Flaw, Look, Node, Set, ascii_set, span};

pub(super) const TOO_LARGE: Flaw = "it is too large";
const MOST_STEPS: usize = 30_000;
/// Bounds the time and the memory that a pattern takes to compile.
const MOST_WORK: usize = 4_000_000;

/// The thread that has not begun to match, and the target of a move that completes a match.
pub(super) const SEEKING: usize = 0;
pub(super) const MATCHED: usize = 1;

enum Step {
    Match,
    Take(usize, usize),
    Look(Look, usize),
    Tag(u32, usize),
    /// The first way is preferred.
    Fork(usize, usize),
}

/// What a [`Look`] can tell about the character on one side.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Side {
    Edge,
    Newline,
    Word,
    Other,
}

fn holds(look: Look, before: Side, after: Side) -> bool {
    match look {
        Look::Start => before == Side::Edge,
        Look::End => after == Side::Edge,
        Look::LineStart => matches!(before, Side::Edge | Side::Newline),
        Look::LineEnd => matches!(after, Side::Edge | Side::Newline),
        Look::Boundary => (before == Side::Word) != (after == Side::Word),
        Look::NoBoundary => (before == Side::Word) == (after == Side::Word),
    }
}

/// Steps that each know the next, built from the last to the first.
struct Graph<'a> {
    steps: Vec<Step>,
    sets: Vec<&'a Set>,
    /// The groups to keep. Each is tagged with its index here.
    groups: &'a [u32],
}

impl<'a> Graph<'a> {
    fn add(&mut self, step: Step) -> usize {
        self.steps.push(step);
        self.steps.len() - 1
    }

    fn set(&mut self, set: &'a Set) -> usize {
        self.sets.iter().position(|known| *known == set).unwrap_or_else(|| {
            self.sets.push(set);
            self.sets.len() - 1
        })
    }

    fn group(&mut self, group: u32, node: &'a Node, next: usize) -> Result<usize, Flaw> {
        let Some(at) = self.groups.iter().position(|&kept| kept == group) else {
            return self.node(node, next);
        };
        let end = self.add(Step::Tag(2 << (2 * at), next));
        let inside = self.node(node, end)?;
        Ok(self.add(Step::Tag(1 << (2 * at), inside)))
    }

    fn node(&mut self, node: &'a Node, next: usize) -> Result<usize, Flaw> {
        if self.steps.len() > MOST_STEPS {
            return Err(TOO_LARGE);
        }
        match node {
            Node::Set(set) => {
                let set = self.set(set);
                Ok(self.add(Step::Take(set, next)))
            }
            Node::Look(look) => Ok(self.add(Step::Look(*look, next))),
            Node::Group(group, node) => self.group(*group, node, next),
            Node::Sequence(nodes) => nodes.iter().try_rfold(next, |next, n| self.node(n, next)),
            Node::Either(nodes) => {
                let starts: Result<Vec<_>, _> = nodes.iter().map(|n| self.node(n, next)).collect();
                let fork = |later, start| self.add(Step::Fork(start, later));
                Ok(starts?.into_iter().rev().reduce(fork).unwrap_or(next))
            }
            &Node::Repeat { ref node, mut least, most, is_greedy } => {
                let fork =
                    |more| if is_greedy { Step::Fork(more, next) } else { Step::Fork(next, more) };
                let mut start = next;
                if most.is_none() {
                    let again = self.add(Step::Match);
                    let body = self.node(node, again)?;
                    self.steps[again] = fork(body);
                    start = if least == 0 { again } else { body };
                    least = least.saturating_sub(1);
                }
                for _ in least..most.unwrap_or(0) {
                    let body = self.node(node, start)?;
                    start = self.add(fork(body));
                }
                (0..least).try_fold(start, |next, _| self.node(node, next))
            }
        }
    }

    /// The `Take` and `Match` steps that `start` leads to, best first, with the tags on the way.
    fn reach(&self, start: usize, sides: (Side, Side), work: &mut usize) -> Vec<(usize, u32)> {
        let (mut reached, mut seen, mut stack) = (Vec::new(), BTreeSet::new(), vec![(start, 0)]);
        while let Some((at, tags)) = stack.pop() {
            *work += 1;
            match self.steps[at] {
                _ if !seen.insert(at) => {}
                Step::Match | Step::Take(..) => reached.push((at, tags)),
                Step::Look(look, next) if holds(look, sides.0, sides.1) => stack.push((next, tags)),
                Step::Look(..) => {}
                Step::Tag(tag, next) => stack.push((next, tags | tag)),
                Step::Fork(first, second) => stack.extend([(second, tags), (first, tags)]),
            }
        }
        reached
    }
}

/// A thread to go on as, and the groups that start and end here.
pub(super) type Move = (usize, u32);

pub(super) struct Threads {
    /// The first code point of each range, and its class.
    pub ranges: Vec<(u32, usize)>,
    /// The context that follows each class. The last class is the edge of the text.
    pub contexts: Vec<usize>,
    /// By thread, context and class, best first.
    pub moves: Vec<Vec<Vec<Vec<Move>>>>,
}

/// Ranges of characters, and for each class of them, which of the sets hold it.
fn classes(sets: &[&Set]) -> (Vec<(u32, usize)>, IndexSet<Vec<bool>>) {
    let ends = sets.iter().flat_map(|set| set.iter());
    let ends = ends.flat_map(|range| [u32::from(range.start()), u32::from(range.end()) + 1]);
    let (mut ranges, mut classes) = (Vec::new(), IndexSet::new());
    for first in ends.chain([0]).collect::<BTreeSet<_>>() {
        let is_in = |set: &&Set| {
            let at = set.ranges().partition_point(|range| u32::from(range.end()) < first);
            set.ranges().get(at).is_some_and(|range| u32::from(range.start()) <= first)
        };
        ranges.push((first, classes.insert_full(sets.iter().map(is_in).collect()).0));
    }
    ranges.dedup_by_key(|(_, class)| *class);
    (ranges, classes)
}

impl Threads {
    pub(super) fn new(node: &Node, groups: &[u32]) -> Result<Self, Flaw> {
        let uses = |looks: &[Look]| node.any(&|n| matches!(n, Node::Look(l) if looks.contains(l)));
        let if_used = |looks, set: Option<Set>| set.filter(|_| uses(looks)).unwrap_or(Set::empty());
        let newline = if_used(&[Look::LineStart, Look::LineEnd], Some(span('\n', '\n')));
        let word = if_used(&[Look::Boundary, Look::NoBoundary], ascii_set("word"));
        let mut graph = Graph { steps: vec![Step::Match], sets: vec![&newline, &word], groups };
        let start = graph.group(0, node, 0)?;

        let (ranges, classes) = classes(&graph.sets);
        if classes.len() > 256 {
            return Err("it tells too many characters apart");
        }
        let side = |sets: &Vec<bool>| match sets[..2] {
            [true, _] => Side::Newline,
            [_, true] => Side::Word,
            _ => Side::Other,
        };
        let sides: Vec<Side> = classes.iter().map(side).chain([Side::Edge]).collect();
        let mut befores = IndexSet::new();
        let looks_back = uses(&[Look::Start, Look::LineStart]);
        let as_before = |&side| if side == Side::Edge && !looks_back { Side::Other } else { side };
        let contexts = sides.iter().map(|side| befores.insert_full(as_before(side)).0).collect();

        // The two fixed threads have keys that no step has.
        let mut threads = IndexSet::from([usize::MAX, usize::MAX - 1]);
        let (mut moves, mut work) = (Vec::new(), 0);
        while let Some(&step) = threads.get_index(moves.len()) {
            let step = [start, 0].get(moves.len()).copied().unwrap_or(step);
            let mut row = |before: &Side| {
                let cell = |(class, &after): (usize, &Side)| {
                    let mut cell = Vec::new();
                    for (at, tags) in graph.reach(step, (*before, after), &mut work) {
                        match graph.steps[at] {
                            Step::Take(set, next) => {
                                if classes.get_index(class).is_some_and(|sets| sets[set]) {
                                    cell.push((threads.insert_full(next).0, tags));
                                }
                            }
                            _ => {
                                cell.push((MATCHED, tags));
                                break;
                            }
                        }
                    }
                    cell
                };
                sides.iter().enumerate().map(cell).collect()
            };
            moves.push(befores.iter().map(&mut row).collect());
            if work > MOST_WORK {
                return Err(TOO_LARGE);
            }
        }
        let mut threads = Self { ranges, contexts, moves };
        threads.keep_seeking();
        Ok(threads)
    }

    /// Lets a match start at any character, unless only the first can start one.
    fn keep_seeking(&mut self) {
        let (rows, inner) = (&mut self.moves[SEEKING], &self.contexts[..self.contexts.len() - 1]);
        if inner.iter().any(|&context| rows[context].iter().any(|cell| !cell.is_empty())) {
            let cells = rows.iter_mut().flatten();
            let open = cells.filter(|cell| cell.last().is_none_or(|last| last.0 != MATCHED));
            open.for_each(|cell| cell.push((SEEKING, 0)));
        }
    }
}
