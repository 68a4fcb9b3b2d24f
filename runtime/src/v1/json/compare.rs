//! Whether values are equal, and whether one holds another.

use super::super::{Limit, Work};
use super::Tape;
use super::node::{Kind, Node};

type Found = Result<bool, Limit>;

/// Whether `test` gives `wanted` for any item.
fn finds<T>(
    items: impl Iterator<Item = T>,
    wanted: bool,
    mut test: impl FnMut(T) -> Found,
) -> Found {
    for item in items {
        if test(item)? == wanted {
            return Ok(true);
        }
    }
    Ok(false)
}

fn all<T>(items: impl Iterator<Item = T>, test: impl FnMut(T) -> Found) -> Found {
    Ok(!finds(items, false, test)?)
}

pub(super) fn equals(work: Work<'_>, a: Node<'_, '_>, b: Node<'_, '_>) -> Found {
    use Kind::{Array, Escaped, Object, Plain, Real, Signed, Unsigned};
    let read = if a.is_nested() { a.size() + b.size() } else { a.bare().len() + b.bare().len() };
    work.spend(8 + read, 2)?;
    Ok(match (a.kind(), b.kind()) {
        (Plain | Escaped, Plain | Escaped) => a.compare(b).is_eq(),
        (Signed | Unsigned, Signed | Unsigned) => a.bare().parse::<i128>() == b.bare().parse(),
        (Real, Real) => a.bare().parse().map(f64::to_bits) == b.bare().parse().map(f64::to_bits),
        _ if a.kind() != b.kind() || a.children().count() != b.children().count() => false,
        (Array, _) => all(a.elements().zip(b.elements()), |(a, b)| equals(work, a, b))?,
        // Each search goes on from the last, which shows where a key is repeated.
        (Object, _) => {
            let mut ring = b.members().cycle();
            let count = b.members().count();
            all(a.members(), |own| {
                let mut left = count;
                let found = ring.by_ref().take(count).find(|it| {
                    left -= 1;
                    it.key().compare(own.key()).is_eq()
                });
                work.spend(count - left, 8 + own.key().bare().len())?;
                found.map_or(Ok(false), |found| equals(work, own, found))
            })?
        }
        _ => a.bare() == b.bare(),
    })
}

/// Whether a value is the part, or has all of its members or elements.
fn covers(work: Work<'_>, whole: Node<'_, '_>, part: Node<'_, '_>) -> Found {
    Ok(equals(work, whole, part)?
        || match (whole.kind(), part.kind()) {
            (Kind::Array, Kind::Array) => all(part.elements(), |part| {
                finds(whole.elements(), true, |it| covers(work, it, part))
            })?,
            (Kind::Object, Kind::Object) => all(part.members(), |part| {
                work.spend(whole.size(), 2)?;
                whole.counterpart(part).map_or(Ok(false), |it| covers(work, it, part))
            })?,
            _ => false,
        })
}

/// `json_contains`.
pub fn contains(
    work: Work<'_>,
    text: &str,
    tape: Tape<'_>,
    part_text: &str,
    part_tape: Tape<'_>,
) -> Result<bool, Limit> {
    fn within(work: Work<'_>, whole: Node<'_, '_>, part: Node<'_, '_>) -> Found {
        Ok(covers(work, whole, part)?
            || finds(whole.children(), true, |it| within(work, it, part))?)
    }
    let both = Node::new(text, tape, 0).zip(Node::new(part_text, part_tape, 0));
    both.map_or(Ok(false), |(whole, part)| within(work, whole, part))
}
