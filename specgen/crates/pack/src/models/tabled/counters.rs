//! CatBoost's counters, computed for every category that training saw.

use std::collections::BTreeMap;

use specgen_ir::weights::forest::Test;

use super::{Section, join, tests};

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Member {
    /// The feature that is a category's hash.
    Category(usize),
    Test(Test),
}

/// Some features together, and all their counters.
#[derive(Clone, Default)]
pub struct Combination {
    pub members: Vec<Member>,
    /// By the hash of the members' values.
    pub known: BTreeMap<u64, Vec<f32>>,
    pub unseen: Vec<f32>,
}

pub fn counters(all: &[Combination]) -> Vec<u8> {
    let [mut combinations, mut members, mut slots, mut values] = <[Section; 4]>::default();
    let (mut asked, mut longest_search) = (Vec::new(), 1);
    for Combination { members: own, known, unseen } in all {
        for member in own {
            match member {
                Member::Category(feature) => members.words(&[0, *feature]),
                Member::Test(test) => {
                    members.words(&[1, asked.len()]);
                    asked.push(test);
                }
            }
        }
        let mut row = |row: &[f32]| {
            values.0.extend(row.iter().flat_map(|value| value.to_le_bytes()));
            values.count(4) - row.len()
        };
        let (table, longest) = spread(known.keys().copied().collect());
        let (absent, starts) = (row(unseen), Vec::from_iter(known.values().map(|it| row(it))));
        for &(hash, at) in table.iter().chain(&[(0, None)]) {
            slots.0.extend(hash.to_le_bytes());
            slots.words(&[at.map_or(absent, |at| starts[at])]);
        }
        longest_search = longest.max(longest_search);
        combinations.words(&[own.len(), table.len() + 1, 2 * known.len(), unseen.len()]);
    }
    let counts = Section::of_words(&[all.iter().map(|it| it.unseen.len()).sum(), longest_search]);
    join([counts].into_iter().chain(tests(asked)).chain([combinations, members, slots, values]))
}

/// Places ascending hashes, each at its share of twice their number, or as soon after as
/// there is room. A gap has the greatest hash, which ends a search. Also gives the longest search.
fn spread(hashes: Vec<u64>) -> (Vec<(u64, Option<usize>)>, usize) {
    let (size, mut table, mut longest) = (2 * hashes.len(), Vec::new(), 1);
    for (at, &hash) in hashes.iter().enumerate() {
        let home = ((u128::from(hash) * size as u128) >> 64) as usize;
        table.resize(home.max(table.len()), (u64::MAX, None));
        table.push((hash, Some(at)));
        longest = longest.max(table.len() - home);
    }
    table.resize(size.max(table.len()), (u64::MAX, None));
    (table, longest)
}
