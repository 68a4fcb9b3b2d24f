//! Writes the programs that the runtime's `text::regex` runs, whose docs give the format.

use std::collections::HashMap;

use indexmap::IndexSet;

use super::syntax::{Flaw, Node};
use super::threads::{MATCHED, SEEKING, TOO_LARGE, Threads};

/// A larger DFA would cost more in cache misses than it saves.
const MOST_CELLS: usize = 1 << 14;
const MOST_DFA_WORK: usize = 2_000_000;
/// The first span after the two fixed ones. It holds a span while others trade places.
const SPARE: usize = 2;

/// A source, a target and tags.
type Copy = (usize, usize, u32);

/// Lists of moves. Equal lists are written once.
struct Moves {
    words: Vec<u32>,
    known: HashMap<Vec<Copy>, usize>,
}

impl Moves {
    fn new() -> Self {
        Self { words: vec![0; 2], known: HashMap::from([(Vec::new(), 0)]) }
    }

    fn add(&mut self, list: Vec<Copy>) -> usize {
        *self.known.entry(list).or_insert_with_key(|list| {
            let first = self.words.len() / 2;
            for (at, &(source, target, tags)) in list.iter().enumerate() {
                let is_last = usize::from(at + 1 == list.len());
                self.words.extend([(is_last << 31 | source << 16 | target) as u32, tags]);
            }
            first
        })
    }
}

struct Tables {
    cells_per_thread: usize,
    spans: usize,
    starts: Vec<usize>,
    cells: Vec<usize>,
    moves: Moves,
}

/// Orders copies that are meant to happen at once, so that none overwrites another's source.
fn in_sequence(mut pending: Vec<Copy>) -> Vec<Copy> {
    pending.retain(|&(source, target, tags)| source != target || tags != 0);
    let mut ordered = Vec::new();
    while let Some(&(_, blocked, _)) = pending.first() {
        let is_free = |copy: &Copy| pending.iter().all(|other| other == copy || other.0 != copy.1);
        if let Some(at) = pending.iter().position(is_free) {
            ordered.push(pending.remove(at));
        } else {
            ordered.push((blocked, SPARE, 0));
            pending.iter_mut().filter(|copy| copy.0 == blocked).for_each(|copy| copy.0 = SPARE);
        }
    }
    ordered
}

/// A state is a context and its threads, best first, each with the place of its span.
fn dfa(threads: &Threads, keeps_spans: bool) -> Option<Tables> {
    let width = threads.contexts.len();
    let mut states = IndexSet::from([(0, Vec::new())]);
    let start = |&context| states.insert_full((context, vec![(SEEKING, SEEKING)])).0 * width;
    let starts = threads.contexts.iter().map(start).collect();
    let (mut cells, mut moves, mut spans, mut work) = (Vec::new(), Moves::new(), SPARE + 1, 0);
    while let Some((context, now)) = states.get_index(cells.len() / width).cloned() {
        for class in 0..width {
            let (mut next, mut copies) = (Vec::<(usize, usize)>::new(), Vec::new());
            let mut kept = IndexSet::new();
            let all = now.iter().flat_map(|&(thread, span)| {
                threads.moves[thread][context][class]
                    .iter()
                    .map(move |&(to, tags)| (span, to, tags))
            });
            for (span, target, tags) in all {
                work += 1 + next.len() / 8;
                if target == MATCHED {
                    copies.push((span, MATCHED, tags));
                    break;
                } else if next.iter().all(|&(thread, _)| thread != target) {
                    let is_unset = (span, tags) == (SEEKING, 0);
                    let mut place = || SPARE + 1 + kept.insert_full((span, tags)).0;
                    next.push((target, if is_unset { SEEKING } else { place() }));
                }
            }
            if !keeps_spans {
                next.retain(|_| copies.is_empty());
                next.sort_unstable();
            }
            spans = spans.max(SPARE + 1 + kept.len());
            copies.extend(
                kept.into_iter().zip(SPARE + 1..).map(|((from, tags), to)| (from, to, tags)),
            );
            let is_over = next.is_empty() || class + 1 == width;
            let state =
                if is_over { 0 } else { states.insert_full((threads.contexts[class], next)).0 };
            let first_move = moves.add(in_sequence(copies));
            if states.len() * width > MOST_CELLS || first_move > 0xffff || work > MOST_DFA_WORK {
                return None;
            }
            cells.push((first_move << 16) | (state * width));
        }
    }
    Some(Tables { cells_per_thread: 0, spans, starts, cells, moves })
}

fn by_thread(threads: &Threads) -> Tables {
    let (width, mut moves) = (threads.contexts.len(), Moves::new());
    let cells = threads.moves.iter().flatten().flatten();
    let cells = cells.map(|cell| moves.add(cell.iter().map(|&(to, tags)| (0, to, tags)).collect()));
    Tables {
        cells_per_thread: threads.moves[SEEKING].len() * width,
        spans: threads.moves.len(),
        starts: threads.contexts.iter().map(|context| context * width).collect(),
        cells: cells.collect(),
        moves,
    }
}

/// A program that keeps the spans of `groups`, which it numbers from 0.
pub(super) fn compile(node: &Node, groups: &[u32]) -> Result<Vec<u8>, Flaw> {
    // Which of the empty turns count depends on how RE2 happens to lay out its program.
    let loops_on_nothing =
        |node: &Node| matches!(node, Node::Repeat { node, most: None, .. } if node.can_be_empty());
    if !groups.is_empty() && node.any(&loops_on_nothing) {
        return Err("it repeats, without limit, something that can be empty");
    }
    if groups.len() > 16 {
        return Err(TOO_LARGE);
    }
    let threads = Threads::new(node, groups)?;
    let Tables { cells_per_thread, spans, starts, cells, moves } =
        dfa(&threads, !groups.is_empty()).unwrap_or_else(|| by_thread(&threads));

    let range_of = |code: u32| threads.ranges.partition_point(|range| range.0 <= code) - 1;
    let wide = &threads.ranges[range_of(0x80)..];
    let header = [cells_per_thread, spans, starts.len(), wide.len(), cells.len()];
    let ranges = wide.iter().map(|&(first, class)| (first as usize) << 8 | class);
    let tables = starts.into_iter().chain(ranges).chain(cells).map(|word| word as u32);
    let mut bytes: Vec<u8> = header.iter().flat_map(|&word| (word as u32).to_le_bytes()).collect();
    bytes.extend((0..0x80).map(|code| threads.ranges[range_of(code)].1 as u8));
    bytes.extend(tables.chain(moves.words).flat_map(u32::to_le_bytes));
    Ok(bytes)
}
