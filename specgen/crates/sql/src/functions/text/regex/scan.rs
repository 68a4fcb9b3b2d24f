//! Patterns that match without ever going back, as straight code with no table.

use specgen_ir::{Builder, Cmp, Lane, Var};

use super::super::search::CONTAINS;
use super::super::slice::strlen;
use super::syntax::{Look, Node, Set, span};
use crate::functions::kernel;

/// Past these, a table is quicker.
const MOST_STEPS: usize = 12;
const MOST_RANGES: usize = 5;

enum Step {
    Text(String),
    Run {
        set: Set,
        least: u32,
        most: Option<u32>,
    },
    /// One end of a group.
    Mark(u32),
    Look(Look),
}

/// The set as ranges of bytes, if it holds all the characters past ASCII or none of them.
fn byte_ranges(set: &Set) -> Option<Vec<u8>> {
    let mut outside = span('\u{80}', char::MAX);
    outside.difference(set);
    let byte = |c: char| u8::try_from(c).ok().filter(u8::is_ascii);
    let ranges = set.iter().filter(|range| range.start() <= '\u{80}');
    let ends =
        ranges.flat_map(|r| [byte(r.start()).unwrap_or(0x80), byte(r.end()).unwrap_or(0xff)]);
    let is_simple = set.is_ascii() || outside.ranges().is_empty();
    (is_simple && set.ranges().len() <= MOST_RANGES).then(|| ends.collect())
}

fn run(set: &Set, least: u32, most: Option<u32>) -> Option<Step> {
    // A run counts bytes, which for wider characters only tells none from some.
    let is_countable = set.is_ascii() || least <= 1 && most.is_none();
    (is_countable && byte_ranges(set).is_some()).then(|| Step::Run {
        set: set.clone(),
        least,
        most,
    })
}

fn flatten(node: &Node, steps: &mut Vec<Step>) -> Option<()> {
    match node {
        Node::Set(set) => match (set.ranges(), steps.last_mut()) {
            ([one], Some(Step::Text(text))) if one.len() == 1 => text.push(one.start()),
            ([one], _) if one.len() == 1 => steps.push(Step::Text(one.start().into())),
            _ => steps.push(run(set, 1, Some(1))?),
        },
        Node::Look(look) => steps.push(Step::Look(*look)),
        Node::Group(group, node) => {
            steps.push(Step::Mark(*group));
            flatten(node, steps)?;
            steps.push(Step::Mark(*group));
        }
        Node::Sequence(nodes) => nodes.iter().try_for_each(|node| flatten(node, steps))?,
        Node::Repeat { node, least, most, is_greedy: true } => {
            let Node::Set(set) = &**node else { return None };
            steps.push(run(set, *least, *most)?);
        }
        Node::Repeat { .. } | Node::Either(_) => return None,
    }
    Some(())
}

/// Whether no run could leave a character that a later step would take.
fn is_decided(steps: &[Step], is_backwards: bool) -> bool {
    let mut following = Set::empty();
    for step in steps.iter().rev() {
        match step {
            Step::Look(_) => return false,
            Step::Mark(_) => {}
            Step::Text(text) => {
                let first = if is_backwards { text.chars().last() } else { text.chars().next() };
                following = first.map_or(Set::empty(), |c| span(c, c));
            }
            Step::Run { set, least, most } => {
                let mut shared = set.clone();
                shared.intersect(&following);
                if *most != Some(*least) && !shared.ranges().is_empty() {
                    return false;
                }
                if *least > 0 {
                    following = Set::empty();
                }
                following.union(set);
            }
        }
    }
    true
}

/// Where a scan starts.
enum Start {
    Front,
    Back,
    /// At the first of these bytes, from where the match cannot fail.
    Seek(Vec<u8>),
}

pub(super) struct Scan {
    steps: Vec<Step>,
    start: Start,
    must_end: bool,
}

/// Whether the pattern is somewhere in the text, if it is plain text itself.
pub(super) fn contains(b: &mut Builder, node: &Node, text: Var) -> Option<Var> {
    let mut steps = Vec::new();
    flatten(node, &mut steps)?;
    let [Step::Text(needle)] = &steps[..] else { return None };
    let needle = b.literal(&**needle);
    Some(b.call(CONTAINS, &[text, needle]).value)
}

impl Scan {
    pub(super) fn new(node: &Node) -> Option<Self> {
        let mut steps = vec![Step::Mark(0)];
        flatten(node, &mut steps)?;
        steps.push(Step::Mark(0));
        let is_real = |step: &Step| !matches!(step, Step::Mark(_));
        let strip = |steps: &mut Vec<Step>, at: Option<usize>, anchor: Look| {
            let at = at.filter(|&at| matches!(steps[at], Step::Look(look) if look == anchor));
            at.map(|at| steps.remove(at)).is_some()
        };
        let last = steps.iter().rposition(is_real);
        let ends = strip(&mut steps, last, Look::End);
        let first = steps.iter().position(is_real);
        let starts = strip(&mut steps, first, Look::Start);
        let start = if starts {
            Start::Front
        } else if ends {
            steps.reverse();
            Start::Back
        } else {
            let mut real = steps.iter().filter(|step| is_real(step));
            let Step::Run { set, least: 1, .. } = real.next()? else { return None };
            real.all(|step| matches!(step, Step::Run { least: 0, .. })).then_some(())?;
            Start::Seek(byte_ranges(set)?)
        };
        let is_short = steps.iter().filter(|step| is_real(step)).count() <= MOST_STEPS;
        let must_end = starts && ends;
        (is_short && is_decided(&steps, ends && !starts)).then_some(Self { steps, start, must_end })
    }

    /// The text of a group, which is NULL if nothing matches.
    pub(super) fn group(&self, b: &mut Builder, text: Var, group: u32) -> Lane {
        let mut at = match &self.start {
            Start::Front => b.literal(0_i64),
            Start::Back => strlen(b, text),
            Start::Seek(set) => {
                let args = [text, b.literal(&set[..])];
                b.call(kernel!(text::scan::seek(&str, &[u8]) -> i64), &args).value
            }
        };
        let is_backwards = matches!(self.start, Start::Back);
        let (pass_text, pass_run) = if is_backwards {
            let run = kernel!(text::scan::run_back(&str, i64, &[u8], i64, i64) -> i64);
            (kernel!(text::scan::literal_back(&str, i64, &str) -> i64), run)
        } else {
            let run = kernel!(text::scan::run(&str, i64, &[u8], i64, i64) -> i64);
            (kernel!(text::scan::literal(&str, i64, &str) -> i64), run)
        };
        let mut ends = Vec::new();
        for step in &self.steps {
            match step {
                Step::Text(literal) => {
                    let args = [text, at, b.literal(&**literal)];
                    at = b.call(pass_text, &args).value;
                }
                Step::Run { set, least, most } => {
                    let set = b.literal(&byte_ranges(set).unwrap_or_default()[..]);
                    let (least, most) = (i64::from(*least), most.map_or(-1, i64::from));
                    let args = [text, at, set, b.literal(least), b.literal(most)];
                    at = b.call(pass_run, &args).value;
                }
                Step::Mark(marked) if *marked == group => ends.push(at),
                Step::Mark(_) | Step::Look(_) => {}
            }
        }
        if is_backwards {
            ends.reverse();
        }
        let (cmp, bound) =
            if self.must_end { (Cmp::Eq, strlen(b, text)) } else { (Cmp::Ge, b.literal(0_i64)) };
        let between = kernel!(text::scan::between(&str, i64, i64) -> &str);
        Lane { valid: b.compare(cmp, at, bound), ..b.call(between, &[text, ends[0], ends[1]]) }
    }
}
