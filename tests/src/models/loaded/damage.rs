//! Damage to a laid-out model. Most of it keeps the sections whole, to reach the checks behind
//! that of their lengths.

use fastrand::Rng;
use specgen_runtime::__v1::model::{LEAF, LINE};

use super::Sample;

const FLOATS: [f64; 9] =
    [f64::NAN, f64::INFINITY, f64::NEG_INFINITY, f64::MAX, 1e18, 1e6, 0.5, 0.0, -1.0];

pub(super) fn damage(rng: &mut Rng, Sample { bytes, size, shape, .. }: &mut Sample) {
    match (rng.u8(..32), split(bytes)) {
        (0, _) => *size = rng.choice([0, 1, 2, 3, 8, 16, 32, 64, 128, 256, usize::MAX]).unwrap(),
        (1, _) => shape.inputs = rng.usize(..shape.inputs + 3),
        (2, _) => shape.outputs = rng.usize(..shape.outputs + 3),
        (3, _) => shape.takes_start ^= true,
        (4, _) => bytes.resize(rng.usize(..bytes.len() + 2 * LINE), 0),
        (5, _) | (_, None) => {
            let header = bytes.len().min(LINE);
            change(rng, &mut bytes[..header]);
        }
        (kind, Some(mut sections)) => {
            let used = (0..sections.len()).filter(|&at| !sections[at].is_empty());
            let at = rng.choice(used.collect::<Vec<_>>()).unwrap_or(0);
            let other = rng.usize(..sections.len());
            match kind {
                6 => sections.swap(at, other),
                7 => sections[other] = sections[at].clone(),
                8..13 => resize(rng, &mut sections[at]),
                _ => change(rng, &mut sections[at]),
            }
            *bytes = join(&sections);
        }
    }
}

/// A section for each length in the first line, unless those are damaged already.
fn split(bytes: &[u8]) -> Option<Vec<Vec<u8>>> {
    let (lengths, mut rest) = bytes.split_at_checked(LINE)?;
    let sections = lengths.as_chunks().0.iter().map(|&length| {
        let length = u32::from_le_bytes(length) as usize;
        Some(rest.split_off(..length.next_multiple_of(LINE))?[..length].to_vec())
    });
    sections.collect()
}

fn join(sections: &[Vec<u8>]) -> Vec<u8> {
    let lengths = sections.iter().flat_map(|section| (section.len() as u32).to_le_bytes());
    let mut bytes: Vec<u8> = lengths.collect();
    for section in sections {
        bytes.extend_from_slice(section);
        bytes.resize(bytes.len().next_multiple_of(LINE), 0);
    }
    bytes
}

/// Mostly by the size of some section's record.
pub(crate) fn resize(rng: &mut Rng, section: &mut Vec<u8>) {
    let by = rng.choice([1, 4, 8, 12, 16, 20, 24, 32, 64, 128, 256, section.len()]).unwrap();
    let kept = section.len().saturating_sub(by);
    if rng.bool() { section.truncate(kept) } else { section.extend_from_within(kept..) }
}

/// Changes one number, often at an end, where a limit is nearest.
pub(crate) fn change(rng: &mut Rng, section: &mut [u8]) {
    let width = rng.choice([1, 2, 2, 4, 4, 4, 4, 8]).unwrap();
    let Some(last) = (section.len() / width).checked_sub(1) else { return };
    let near = rng.usize(..=last.min(7));
    let places = [near, last - near, rng.usize(..=last)];
    let (at, other) = (rng.choice(places).unwrap(), rng.usize(..=last));
    let [old, other] = [at, other].map(|at| {
        let mut number = [0; 8];
        number[..width].copy_from_slice(&section[at * width..][..width]);
        u64::from_le_bytes(number)
    });
    let new = match rng.u8(..8) {
        0..6 if width == 8 => rng.choice(FLOATS).unwrap().to_bits(),
        0 => old.wrapping_add(1),
        1 => old.wrapping_sub(1),
        2 => old.wrapping_add(rng.u64(..64)),
        3 => old ^ 1 << rng.usize(..8 * width),
        4 => rng.choice([0, 0, 1, u64::MAX, LEAF.into(), (LEAF - 1).into()]).unwrap(),
        5 => rng.u64(..20),
        _ => other,
    };
    section[at * width..][..width].copy_from_slice(&new.to_le_bytes()[..width]);
}
