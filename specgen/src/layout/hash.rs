//! Builds perfect hashes, in linear time.

use specgen_runtime::__v1::table::{Key, marks, reduce, steer};

pub(super) const QUICK_KEYS: usize = 256;
/// The most slots of a quick hash, and the multipliers tried for each number of slots.
const QUICK_SLOTS: usize = 4096;
const QUICK_TRIES: usize = 2000;
/// Up to this many keys, a multiplier that needs no slots is worth looking for.
const DIRECT_KEYS: usize = 9;
/// Up to this many keys, no position stays empty.
const MINIMAL: usize = 4096;
const KEYS_IN_A_BUCKET: usize = 3;
const SEEDS: usize = 8;

/// A function that gives each key of a table a position of its own.
pub enum Hash {
    /// A multiplication of the first `words` words picks the position, or a slot that holds it.
    Quick { words: usize, multiplier: u64, slots: Option<Vec<u32>> },
    /// A pilot for each bucket, with a filter beside it or not.
    Steered { seed: u64, buckets: Vec<u32>, is_filtered: bool },
}

/// A hash, and for each position the key that stands there.
type Placed = (Hash, Vec<u32>);

/// The same odd numbers in every build.
fn odd_numbers() -> impl Iterator<Item = u64> {
    (1..).map(|count| Key::new().whole(count).hash(0x1319_8a2e_0370_7344) | 1)
}

/// There may be [`QUICK_KEYS`] keys at most.
pub(super) fn quick(keys: &[Key]) -> Option<Placed> {
    let all = keys[0].bits().div_ceil(64) as usize;
    let tells_apart = |&words: &usize| {
        let prefixes = keys.iter().map(|key| (0..words).map(|at| key.word(at)).collect::<Vec<_>>());
        prefixes.collect::<rustc_hash::FxHashSet<_>>().len() == keys.len()
    };
    let words = (1..=all).find(tells_apart)?;
    // With fewer slots, a lucky multiplier is too rare to look for.
    let fewest = (keys.len() * keys.len() / 16).max(keys.len()).next_power_of_two();
    let mut owners = vec![0; QUICK_SLOTS];
    let sizes = (fewest.ilog2()..=QUICK_SLOTS.ilog2()).map(|bits| 1 << bits);
    let sizes = (keys.len() <= DIRECT_KEYS).then_some(keys.len()).into_iter().chain(sizes);
    let tries = sizes.flat_map(|len| odd_numbers().take(QUICK_TRIES).map(move |odd| (len, odd)));
    for (attempt, (len, multiplier)) in (1..).zip(tries) {
        let slot = |key: &Key| reduce(key.quick_hash(words, multiplier), len);
        if keys.iter().all(|key| std::mem::replace(&mut owners[slot(key)], attempt) != attempt) {
            let mut slots = vec![0; len];
            keys.iter().zip(0..).for_each(|(key, position)| slots[slot(key)] = position);
            let (slots, picks) = match len == keys.len() {
                true => (None, slots),
                false => (Some(slots), (0..keys.len() as u32).collect()),
            };
            return Some((Hash::Quick { words, multiplier, slots }, picks));
        }
    }
    None
}

/// Hash and displace: places the buckets from the largest down, each by the first pilot that
/// sends its keys to free positions. An empty position repeats a key that belongs elsewhere, so
/// that it matches nothing.
pub(super) fn steered(keys: &[Key], is_filtered: bool) -> Option<Placed> {
    let fewest = keys.len().div_ceil(KEYS_IN_A_BUCKET);
    let count = if is_filtered { fewest } else { fewest.next_power_of_two() };
    let len = keys.len() + if keys.len() > MINIMAL { keys.len() / 16 } else { 0 };
    odd_numbers().take(SEEDS).find_map(|seed| {
        let hashes: Vec<u64> = keys.iter().map(|key| key.hash(seed)).collect();
        let (mut buckets, picks) = place(&hashes, count, len)?;
        for &hash in hashes.iter().filter(|_| is_filtered) {
            buckets[reduce(hash, count)] |= marks(hash);
        }
        Some((Hash::Steered { seed, buckets, is_filtered }, picks))
    })
}

// Build scripts and macros run this unoptimised, where an index is far quicker than an iterator.
fn place(hashes: &[u64], count: usize, len: usize) -> Option<(Vec<u32>, Vec<u32>)> {
    const FREE: u32 = u32::MAX;
    let (members, starts) =
        grouped(hashes.iter().map(|&hash| reduce(hash, count)).collect(), count);
    let sizes: Vec<usize> = starts.windows(2).map(|pair| pair[1] - pair[0]).collect();
    let largest = *sizes.iter().max()?;
    let (order, _) = grouped(sizes.iter().map(|size| largest - size).collect(), largest + 1);

    let (mut pilots, mut picks) = (vec![0; count], vec![FREE; len]);
    let (members, taken) = (&members[..], &mut picks[..]);
    for bucket in order {
        let members = &members[starts[bucket as usize]..starts[bucket as usize + 1]];
        let (mut pilot, mut placed) = (0_u16, 0);
        while placed < members.len() {
            let position = steer(hashes[members[placed] as usize], pilot, len);
            if taken[position] == FREE {
                taken[position] = members[placed];
                placed += 1;
                continue;
            }
            while placed > 0 {
                placed -= 1;
                taken[steer(hashes[members[placed] as usize], pilot, len)] = FREE;
            }
            pilot = pilot.checked_add(1)?;
        }
        pilots[bucket as usize] = pilot.into();
    }
    picks.iter_mut().filter(|pick| **pick == FREE).for_each(|pick| *pick = 0);
    Some((pilots, picks))
}

/// A counting sort: the indexes of `groups` by their group, and where each group starts and the
/// last one ends.
pub(super) fn grouped(groups: Vec<usize>, count: usize) -> (Vec<u32>, Vec<usize>) {
    let mut starts = vec![0; count + 1];
    groups.iter().for_each(|group| starts[group + 1] += 1);
    (0..count).for_each(|group| starts[group + 1] += starts[group]);
    let (mut next, mut members) = (starts.clone(), vec![0; groups.len()]);
    for (index, group) in groups.into_iter().enumerate() {
        members[next[group]] = index as u32;
        next[group] += 1;
    }
    (members, starts)
}
