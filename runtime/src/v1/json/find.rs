//! Follows paths.

use super::super::{Buffer, Cause, Limit, List, Work};
use super::node::{Kind, Node};
use super::path::{Step, WILDCARD, steps};
use super::{MISSING, Tape};

#[inline(always)]
fn position(node: Option<Node<'_, '_>>) -> i64 {
    node.map_or(MISSING, |node| node.at as i64)
}

/// Where a step that is no wildcard leads.
#[inline(always)]
fn follow<'a, 't>(node: Node<'a, 't>, step: Step<'_>) -> Option<Node<'a, 't>> {
    match if node.is(Kind::Array) { step.in_array() } else { step } {
        Step::Key(key) | Step::Token(key) => node.members().find(|it| it.key().spells(key)),
        Step::Index(index) | Step::FromEnd(index @ 0) => {
            node.elements().nth(index.try_into().ok()?)
        }
        Step::FromEnd(back) => {
            node.elements().nth(node.elements().count().checked_sub(back.try_into().ok()?)?)
        }
        _ => None,
    }
}

/// An object's first value for a key.
#[inline(always)]
pub fn member(text: &str, tape: Tape<'_>, at: i64, key: &str) -> i64 {
    position(
        Node::new(text, tape, at).and_then(|node| node.members().find(|it| it.key().spells(key))),
    )
}

/// An array's element at an index from 0, or back from -1.
#[inline]
pub fn element(tape: Tape<'_>, at: i64, index: i64) -> i64 {
    let step = if index < 0 { Step::FromEnd } else { Step::Index };
    position(Node::new("", tape, at).and_then(|node| follow(node, step(index.unsigned_abs()))))
}

/// The value at a path with no wildcard.
pub fn find(work: Work<'_>, text: &str, tape: Tape<'_>, at: i64, path: &str) -> Result<i64, Cause> {
    let Some(root) = Node::new(text, tape, at) else { return Ok(MISSING) };
    let steps = steps(work.0, path)?;
    if steps.iter().any(Step::is_wildcard) {
        return Err(WILDCARD);
    }
    Ok(position(steps.iter().try_fold(root, |node, &step| follow(node, step))))
}

/// All the values at a path.
pub fn find_all<'a>(
    work: Work<'a>,
    text: &str,
    tape: Tape<'_>,
    at: i64,
    path: &str,
) -> Result<List<'a, i64>, Cause> {
    let mut found = work.0.buffer();
    if let Some(root) = Node::new(text, tape, at) {
        gather(work, root, steps(work.0, path)?, &mut found)?;
    }
    Ok(List::new(found.finish()?))
}

fn gather(
    work: Work<'_>,
    node: Node<'_, '_>,
    steps: &[Step<'_>],
    found: &mut Buffer<'_, i64>,
) -> Result<(), Limit> {
    // What is found is read next, and with `..` each value is within several others.
    work.spend(node.size(), 2)?;
    let Some((&step, rest)) = steps.split_first() else {
        return Ok(found.try_push(node.at as i64)?);
    };
    let mut go_on = |node| gather(work, node, rest, found);
    match step {
        Step::Members => node.members().try_for_each(go_on),
        Step::Elements => node.elements().try_for_each(go_on),
        Step::Descendants => {
            let (mut queue, mut next) = (work.0.buffer(), 0);
            queue.try_push(node.at)?;
            while let Some(&at) = queue.as_mut_slice().get(next) {
                node.moved(at).children().try_for_each(|child| queue.try_push(child.at))?;
                if next > 0 || !rest.is_empty() {
                    go_on(node.moved(at))?;
                }
                next += 1;
            }
            Ok(())
        }
        _ => follow(node, step).map_or(Ok(()), go_on),
    }
}
