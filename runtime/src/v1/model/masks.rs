//! Scores one request with no branch on its features.
//!
//! A tree has one bit for each leaf, from left to right. For each feature and bin, a mask clears
//! the left side of every split that the bin fails. Of the bits that all features leave, the
//! lowest is the leaf reached. A line holds the masks of many trees, and equal lines are shared.

use super::Real;
use super::bins::Bins;
use super::check::{Checked, ensure, product};
use super::data::{Aligned, LINE, Line, Sections, U32, index, short};
use super::simd::Isa;
use super::tally::Tally;

/// The lines of masks that are worked on together.
pub const GROUP: usize = 4;
/// Those of them that fit in registers at once.
const TOGETHER: usize = if cfg!(target_arch = "wasm32") { 2 } else { GROUP };

pub(super) struct Masks<'a> {
    /// For each group of trees: where its features start and end, and where its lines start.
    groups: &'a [[U32; 3]],
    /// A feature that a group tests, its choice for bin 0, and the step to that for the next bin.
    features: &'a [[U32; 3]],
    /// Which of a group's lines hold a bin's masks, as `u16`s. A bin's choices for all the groups
    /// are side by side.
    choices: &'a [[u8; 2 * GROUP]],
    lines: &'a [Line],
}

impl<'a> Masks<'a> {
    pub const fn new(sections: &mut Sections<'a>) -> Self {
        let (groups, features) = (sections.tuples(), sections.tuples());
        Self { groups, features, choices: sections.records(), lines: sections.records() }
    }

    pub fn check(&self, trees: usize, room: usize, bins: &Bins<'_>) -> Checked {
        let fits = (8..=128).contains(&room)
            && self.groups.len() == trees.div_ceil(GROUP * LINE * 8 / room);
        ensure(fits, "the masks do not match the trees")?;
        // A tree's last leaf is on no split's left side, so its bit is always there to be found.
        let mut masks = self.lines.as_flattened().chunks_exact(room / 8);
        ensure(masks.all(|mask| mask[room / 8 - 1] >= 0x80), "a mask leaves a tree no leaf")?;

        const ASTRAY: &str = "a bin's masks are not there";
        // Groups share no features and no choices, which bounds a request's work, and this loop's.
        let (mut next, mut unused) = (0, self.choices.len());
        for group in self.groups {
            let [start, end, first_line] = group.map(index);
            let features = self.features.get(start..end).filter(|_| start == next);
            let lines = self.lines.len().checked_sub(first_line).ok_or(ASTRAY)?;
            for feature in features.ok_or("the groups of masks are out of order")? {
                let [feature, first, step] = feature.map(index);
                let bins = bins.count(feature).ok_or("a tree tests a feature that is not there")?;
                unused = unused.checked_sub(bins).ok_or(ASTRAY)?;
                for bin in 0..bins {
                    let choice = self.choices.get(first.saturating_add(product([step, bin])));
                    let choice = choice.ok_or(ASTRAY)?.as_chunks().0;
                    ensure(choice.iter().all(|&line| short(line) < lines), ASTRAY)?;
                }
            }
            next = end;
        }
        Ok(())
    }

    #[inline(always)]
    pub fn is_absent(&self) -> bool {
        self.groups.is_empty()
    }

    #[inline(always)]
    pub fn score<T: Real, const LEAVES: usize>(
        &self,
        isa: impl Isa,
        bins: &[u32],
        tally: &mut Tally<'_, T>,
    ) {
        // The sum is one long chain, so the next group's loads are started ahead of it.
        let Aligned(reached) = &mut Aligned([[[0; LINE]; GROUP]; 2]);
        for group in 0..=self.groups.len() {
            if group < self.groups.len() {
                for (part, lines) in reached[group % 2].as_chunks_mut().0.iter_mut().enumerate() {
                    self.reach(isa, group, part, bins, lines);
                }
            }
            let Some(done) = group.checked_sub(1) else { continue };
            let masks = reached[done % 2].as_flattened();
            match LEAVES {
                8 => add::<T, 1, 8>(masks, tally),
                16 => add::<T, 2, 16>(masks, tally),
                32 => add::<T, 4, 32>(masks, tally),
                64 => add::<T, 8, 64>(masks, tally),
                _ => add::<T, 16, 128>(masks, tally),
            }
        }
    }

    #[inline(always)]
    fn reach(
        &self,
        isa: impl Isa,
        group: usize,
        part: usize,
        bins: &[u32],
        reached: &mut [Line; TOGETHER],
    ) {
        let [start, end, first_line] = self.groups[group].map(index);
        let (choices, lines) = (self.choices, &self.lines[first_line..]);
        let mut masks = [isa.load(&[u8::MAX; LINE]); TOGETHER];
        for feature in &self.features[start..end] {
            let [feature, first, step] = feature.map(index);
            let choice = &choices[first + step * bins[feature] as usize];
            for (mask, &line) in masks.iter_mut().zip(&choice.as_chunks().0[part * TOGETHER..]) {
                *mask = isa.and(*mask, isa.load(&lines[short(line)]));
            }
        }
        for (line, mask) in reached.iter_mut().zip(masks) {
            *line = isa.store(mask);
        }
    }
}

/// Adds a group of trees, whose masks have `BYTES` for their `LEAVES`.
#[inline(always)]
fn add<T: Real, const BYTES: usize, const LEAVES: usize>(masks: &[u8], tally: &mut Tally<'_, T>) {
    tally.add::<[u8; BYTES], LEAVES>(masks.as_chunks().0, |bytes| {
        let mut mask = [0; 16];
        mask[..BYTES].copy_from_slice(bytes);
        let mask = u128::from_le_bytes(mask);
        let leaf = match BYTES {
            1 => (mask as u8).trailing_zeros(),
            2 => (mask as u16).trailing_zeros(),
            4 => (mask as u32).trailing_zeros(),
            8 => (mask as u64).trailing_zeros(),
            _ => mask.trailing_zeros(),
        };
        leaf as usize
    });
}
