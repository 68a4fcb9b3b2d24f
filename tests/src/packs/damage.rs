//! Damage to a pack. Most of it keeps the fields whole, to reach what lies behind their lengths.

use fastrand::Rng;
use specgen_runtime::__v1::model::LINE;
use specgen_runtime::__v1::pack::{Head, MAGIC, Reader, VERSION, checksum};
use specgen_runtime::{Arena, PackError};

use crate::models::loaded::damage::{change, resize};

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Number,
    Bytes,
    Aligned,
}

type Field = (Kind, Vec<u8>);

/// A pack that has the right checksum for these bytes, which are all before it.
pub fn seal(mut fields: Vec<u8>) -> Vec<u8> {
    fields.extend(checksum(0, &fields).to_le_bytes());
    fields
}

/// A copy of an intact pack, with a few faults.
pub(super) fn damage(rng: &mut Rng, pack: &[u8]) -> Vec<u8> {
    let (mut fields, head) = split(pack).expect("it is intact");
    for _ in 0..rng.choice([1, 1, 2, 4, 8]).unwrap() {
        // Any change to the head's terms is refused at once.
        let first = if rng.u8(..50) == 0 { 0 } else { head };
        let is_data = |&at: &usize| !fields[at].1.is_empty() && !is_description(&fields[at].1);
        let data = rng.choice((first..fields.len()).filter(is_data).collect::<Vec<_>>());
        let other = rng.usize(first..fields.len());
        let at = data.filter(|_| rng.u8(..8) > 0).unwrap_or(other);
        match rng.u8(..16) {
            0 if fields[at].0 == fields[other].0 => fields.swap(at, other),
            1 | 2 if fields[at].0 != Kind::Number => resize(rng, &mut fields[at].1),
            3 => {
                let start = rng.usize(..=fields[at].1.len());
                let fill = rng.choice([0, 0x7f, 0x80, 0xff]).unwrap();
                fields[at].1[start..].iter_mut().take(rng.usize(1..64)).for_each(|it| *it = fill);
            }
            _ => change(rng, &mut fields[at].1),
        }
    }
    let mut bytes = join(&fields);
    match rng.u8(..40) {
        0 => bytes.truncate(rng.usize(..bytes.len())),
        1 => resize(rng, &mut bytes),
        2 | 3 => change(rng, &mut bytes),
        _ => {}
    }
    seal(bytes)
}

fn is_description(bytes: &[u8]) -> bool {
    bytes.starts_with(br#"{"table":"#) || bytes.starts_with(br#"{"model":"#)
}

/// The fields after the magic, and how many of them are the version and the head.
fn split(pack: &[u8]) -> Result<(Vec<Field>, usize), PackError> {
    use Kind::{Aligned, Bytes, Number};
    let arena = Arena::new();
    let mut from = Reader::new(pack, &arena)?;
    let Head { fingerprint, release, program, terms } = Head::read(&mut from)?;
    let (number, text) =
        (|number: u64| (Number, number.to_le_bytes().into()), |text: &str| (Bytes, text.into()));
    let mut fields = vec![number(VERSION), text(fingerprint), text(release), text(program)];
    fields.push(number(terms.len() as u64));
    fields.extend(terms.into_iter().flat_map(|(name, term)| [text(name), text(term)]));
    let head = fields.len();
    while !from.is_done() {
        let bytes = from.bytes()?;
        fields.push((Bytes, bytes.into()));
        let kinds: &[Kind] = match bytes {
            _ if !is_description(bytes) => &[],
            [_, _, b'm', ..] => &[Number, Aligned],
            _ => &[Number, Aligned, Aligned, Aligned, Number, Number, Aligned],
        };
        for &kind in kinds {
            let field = if kind == Number {
                number(from.number()?)
            } else {
                (kind, from.aligned()?.into())
            };
            fields.push(field);
        }
    }
    Ok((fields, head))
}

fn join(fields: &[Field]) -> Vec<u8> {
    let mut pack = MAGIC.to_vec();
    for (kind, bytes) in fields {
        if *kind != Kind::Number {
            pack.extend((bytes.len() as u64).to_le_bytes());
        }
        if *kind == Kind::Aligned {
            pack.resize(pack.len().next_multiple_of(LINE), 0);
        }
        pack.extend_from_slice(bytes);
    }
    pack
}
