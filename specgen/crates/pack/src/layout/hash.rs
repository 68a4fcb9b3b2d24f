//! Builds perfect hashes, in linear time.

use specgen_runtime::__v1::table::{Key, displace, marks, reduce, steer};

pub(super) const QUICK_KEYS: usize = 32;
/// The most slots of a quick hash, and the multipliers tried for each number of slots.
const QUICK_SLOTS: usize = 256;
const QUICK_TRIES: usize = 2000;
/// Up to this many keys, a multiplier that needs no slots is worth looking for.
const DIRECT_KEYS: usize = 9;
/// Of a perfect hash: the most keys, and the multipliers tried, of which about one in three serves.
pub(super) const PERFECT_KEYS: usize = 1 << 16;
const PERFECT_TRIES: usize = 40;
/// Of a filtered hash.
const KEYS_IN_A_BUCKET: usize = 3;
const SEEDS: usize = 8;

/// A function that gives each key of a table a position of its own.
pub enum Hash {
    /// A multiplication of the first `words` words picks the position, or a slot that holds it.
    Quick { words: usize, multiplier: u64, slots: Option<Vec<u32>> },
    /// Such a multiplication picks a pilot, which leads to the position.
    Perfect { words: usize, multiplier: u64, pilots: Vec<u32> },
    /// A pilot and a filter for each bucket.
    Filtered { seed: u64, buckets: Vec<u32> },
}

/// A hash, and for each position the key that stands there.
type Placed = (Hash, Vec<u32>);

/// The same odd numbers in every build.
fn odd_numbers() -> impl Iterator<Item = u64> {
    (1..).map(|count| Key::new().whole(count).hash(0x1319_8a2e_0370_7344) | 1)
}

/// How many words tell the keys apart.
fn telling_words(keys: &[Key]) -> Option<usize> {
    let all = keys[0].bits().div_ceil(64) as usize;
    let tells_apart = |&words: &usize| {
        let hashes = keys.iter().map(|key| key.quick_hash(words, 0x1319_8a2e_0370_7345));
        hashes.collect::<rustc_hash::FxHashSet<_>>().len() == keys.len()
    };
    (1..=all).find(tells_apart)
}

/// There may be [`QUICK_KEYS`] keys at most.
pub(super) fn quick(keys: &[Key]) -> Option<Placed> {
    let words = telling_words(keys)?;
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

/// There may be [`PERFECT_KEYS`] keys at most. No position stays empty.
pub(super) fn perfect(keys: &[Key]) -> Option<Placed> {
    let (words, count) = (telling_words(keys)?, keys.len().next_power_of_two().max(2));
    odd_numbers().take(PERFECT_TRIES).find_map(|multiplier| {
        let hashes: Vec<u64> = keys.iter().map(|key| key.quick_hash(words, multiplier)).collect();
        let position = |hash, pilot| displace(hash, pilot, count);
        let (pilots, picks) = place(&hashes, count, keys.len(), count, position)?;
        Some((Hash::Perfect { words, multiplier, pilots }, picks))
    })
}

/// An empty position repeats a key that belongs elsewhere, so that it matches nothing.
pub(super) fn filtered(keys: &[Key]) -> Option<Placed> {
    let (count, len) = (keys.len().div_ceil(KEYS_IN_A_BUCKET), keys.len() + keys.len() / 16);
    odd_numbers().take(SEEDS).find_map(|seed| {
        let hashes: Vec<u64> = keys.iter().map(|key| key.hash(seed)).collect();
        let position = |hash, pilot| steer(hash, pilot, len);
        let (mut buckets, picks) = place(&hashes, count, len, 1 << 16, position)?;
        for &hash in &hashes {
            buckets[reduce(hash, count)] |= marks(hash);
        }
        Some((Hash::Filtered { seed, buckets }, picks))
    })
}

/// Hash and displace: places `count` buckets from the largest down, each by the first pilot that
/// sends its keys to free positions below `len`. `choices` of pilot is a power of two.
// Build scripts and macros run this unoptimised, where an index is far quicker than an iterator.
fn place(
    hashes: &[u64],
    count: usize,
    len: usize,
    choices: usize,
    position: impl Fn(u64, u16) -> usize,
) -> Option<(Vec<u32>, Vec<u32>)> {
    /// Odd, so that it visits each pilot, and large, so that it leaves a crowded place.
    const STRIDE: usize = 40_503;
    let (members, starts) =
        grouped(hashes.iter().map(|&hash| reduce(hash, count)).collect(), count);
    let sizes: Vec<usize> = starts.windows(2).map(|pair| pair[1] - pair[0]).collect();
    let largest = *sizes.iter().max()?;
    let (order, _) = grouped(sizes.iter().map(|size| largest - size).collect(), largest + 1);

    // Only `taken` is then read out of order, and it is small.
    let hashes: Vec<u64> = members.iter().map(|&key| hashes[key as usize]).collect();
    let (mut pilots, mut picks, mut taken) = (vec![0; count], vec![0; len], vec![false; len]);
    let (mut chosen, taken) = (vec![0; largest], &mut taken[..]);
    let chosen = &mut chosen[..];
    for bucket in order {
        let range = starts[bucket as usize]..starts[bucket as usize + 1];
        let (hashes, members) = (&hashes[range.clone()], &members[range]);
        let (mut pilot, mut placed) = (0_u16, 0);
        while placed < hashes.len() {
            let at = position(hashes[placed], pilot);
            if at < len && !taken[at] {
                (taken[at], chosen[placed]) = (true, at);
                placed += 1;
                continue;
            }
            while placed > 0 {
                placed -= 1;
                taken[chosen[placed]] = false;
            }
            pilot = ((pilot as usize + STRIDE) & (choices - 1)) as u16;
            if pilot == 0 {
                return None;
            }
        }
        while placed > 0 {
            placed -= 1;
            picks[chosen[placed]] = members[placed];
        }
        pilots[bucket as usize] = pilot.into();
    }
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
