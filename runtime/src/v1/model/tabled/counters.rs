//! CatBoost's counters: what training saw of a category, or of a combination of features.

use super::super::data::index;
use super::{Made, Runs, numbers, part};
use crate::__v1::{List, Work};

/// The features, and then each combination's counters.
pub fn counters<'a>(work: Work<'a>, bytes: &[u8], x: List<'_, f64>, _: i64) -> Made<'a> {
    const FACTOR: u64 = 0x4906_ba49_4954_cb65;
    let (mut runs, x) = (Runs(bytes), x.parts().0);
    let ([count, longest_search], tests) = (runs.counts(), runs.tests());
    // A combination has so many members, slots, homes among those, and counters, which follow those of the one before.
    // A member is a category's position, or else a test's number.
    let (combinations, mut members) = (runs.tuples::<4, 4>(), runs.tuples::<4, 2>());
    // A slot has a hash and where its counters start. The last of a table's is for what it lacks.
    let (mut slots, values) = (runs.records::<12>(), runs.records::<4>());
    work.spend(combinations.len(), 32 + longest_search)?;
    work.make(count + members.len(), 4)?;
    numbers(work.0, x.len() + count, |all| {
        let (front, mut rest) = all.split_at_mut(x.len());
        front.copy_from_slice(x);
        for combination in combinations {
            let ([size, places, homes, width], mut hash) = (combination.map(index), 0_u64);
            for member in members.split_off(..size)? {
                let value = match member.map(index) {
                    [0, feature] => *x.get(feature)? as i64 as u64,
                    [_, test] => tests.holds(test, x)?.into(),
                };
                hash = FACTOR.wrapping_mul(hash.wrapping_add(FACTOR.wrapping_mul(value)));
            }
            let (absent, table) = slots.split_off(..places)?.split_last()?;
            let home = ((u128::from(hash) * homes as u128) >> 64) as usize;
            // The hashes ascend, and none stands before its home.
            let key =
                |slot: &[u8; 12]| slot.first_chunk().map_or(0, |&key| u64::from_le_bytes(key));
            let near =
                table.get(home..)?.iter().take(longest_search).find(|slot| key(slot) >= hash);
            let start =
                index(*near.filter(|slot| key(slot) == hash).unwrap_or(absent).last_chunk()?);
            for (out, &value) in
                rest.split_off_mut(..width)?.iter_mut().zip(part(values, start, width)?)
            {
                *out = f32::from_le_bytes(value).into();
            }
        }
        Some(())
    })
}
