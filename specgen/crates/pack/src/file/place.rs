//! Groups a table's rows by their keys, and gives each key its place in an index.

use specgen_ir::Ty;
use specgen_ir::value::Value;
use specgen_runtime::__v1::order::SqlOrd;
use specgen_runtime::__v1::pack::{Hash, Text, cell};
use specgen_runtime::__v1::table::{reduce, steer};

use super::cells::{fixed, integer};
use super::{Gatherer, Spot};
use crate::layout::bits;

const KEYS_IN_A_BUCKET: usize = 3;
/// Each fails only if two of its hashes are equal, or no pilot serves some bucket.
const SEEDS: u64 = 16;
/// The empty places that even the smallest dense array may have, in bytes.
const SPARE_BYTES: usize = 1 << 15;

/// A row, after its key's hash or offset. It is packed, as there may be millions.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(C, packed(4))]
pub(super) struct Keyed {
    code: u64,
    pub row: u32,
}

/// How a key finds its entry.
pub(super) struct Placed {
    /// The rows, with those of one key together and in their own order.
    pub rows: Vec<Keyed>,
    /// For each place, where its key's rows start among those. An empty one repeats a key that
    /// belongs elsewhere, so that it matches nothing.
    pub places: Vec<u32>,
    pub seed: u64,
    pub pilots: Vec<u16>,
    pub keys: usize,
}

impl Placed {
    /// The rows of each key.
    pub fn groups(&mut self) -> impl Iterator<Item = &mut [Keyed]> {
        self.rows.chunk_by_mut(|a, b| a.code == b.code)
    }
}

impl Gatherer {
    /// `None` if no seed serves, which chance does not bring about.
    pub(super) fn place(&self) -> Option<Placed> {
        if self.form.is_sorted() {
            return Some(self.sorted());
        }
        let seeds = (1..=SEEDS).map(|count| Hash(count).whole(0x1319_8a2e_0370_7344).0);
        self.dense().or_else(|| seeds.filter_map(|seed| self.hashed(seed)).next())
    }

    fn by_code(&self, code: impl Fn(u32) -> u64) -> Vec<Keyed> {
        let mut rows: Vec<_> =
            (0..self.count as u32).map(|row| Keyed { code: code(row), row }).collect();
        rows.sort_unstable_by_key(|&Keyed { code, row }| (code, row));
        rows
    }

    fn sorted(&self) -> Placed {
        let keys = &self.outside[..self.form.keys.len()];
        let key =
            |row: u32| -> Vec<&Value> { keys.iter().map(|it| &it.values[row as usize]).collect() };
        let mut order: Vec<u32> = (0..self.count as u32).collect();
        order.sort_by(|&a, &b| key(a).sql_cmp(&key(b)));
        let groups = order.chunk_by(|&a, &b| key(a).sql_eq(&key(b))).zip(0..);
        let rows = groups.flat_map(|(rows, code)| rows.iter().map(move |&row| Keyed { code, row }));
        let rows: Vec<Keyed> = rows.collect();
        let places: Vec<u32> = firsts(&rows).collect();
        Placed { keys: places.len(), rows, places, seed: 0, pilots: Vec::new() }
    }

    /// An array, if there is no key or one integer whose values lie close.
    fn dense(&self) -> Option<Placed> {
        let number = |row: u32| match &self.form.keys[..] {
            [Spot { ty: Ty::Int(int), .. }] => integer(*int, self.key(row)),
            _ => 0,
        };
        (self.form.is_numbered() || self.form.keys.is_empty() || self.count == 0).then_some(())?;
        let numbers = || (0..self.count as u32).map(number);
        let least = numbers().min().unwrap_or(0);
        let len = usize::try_from(numbers().max().map_or(0, |most| most - least + 1)).ok()?;
        let spare = SPARE_BYTES / self.form.run_bytes.unwrap_or(self.form.row_bytes);
        (len <= self.count + self.count / 2 + spare).then_some(())?;
        let rows = self.by_code(|row| (number(row) - least) as u64);
        let keys = firsts(&rows).count();
        let mut places = vec![0; len];
        firsts(&rows).for_each(|first| places[rows[first as usize].code as usize] = first);
        Some(Placed { rows, places, seed: least as u64, pilots: Vec::new(), keys })
    }

    fn hashed(&self, seed: u64) -> Option<Placed> {
        let rows = self.by_code(|row| self.hash(seed, row));
        let collide = |pair: &[Keyed]| {
            pair[0].code == pair[1].code && !self.have_one_key(pair[0].row, pair[1].row)
        };
        if rows.windows(2).any(collide) {
            return None;
        }
        let keys = firsts(&rows).count();
        let len = keys + keys / 16;
        let pilots = pilots(&rows, keys.div_ceil(KEYS_IN_A_BUCKET), len)?;
        let mut places = vec![0; len];
        for first in firsts(&rows) {
            let hash = rows[first as usize].code;
            places[steer(hash, pilots[reduce(hash, pilots.len())], len)] = first;
        }
        Some(Placed { rows, places, seed, pilots, keys })
    }

    fn text<'a>(&'a self, key: &'a [u8], spot: &Spot) -> &'a [u8] {
        let cell = key[spot.start..].first_chunk().expect("a text's cell is a word");
        Text::of_cell(cell, &self.pools[1].bytes)
    }

    fn hash(&self, seed: u64, row: u32) -> u64 {
        let key = self.key(row);
        let add = |hash: Hash, spot: &Spot| match &spot.ty {
            Ty::Str | Ty::Bytes => hash.text(Text::new(self.text(key, spot))),
            Ty::F32 => hash.float(cell::<f32>(key, spot.start)),
            Ty::F64 => hash.float(cell::<f64>(key, spot.start)),
            Ty::Interval => hash.interval(cell(key, spot.start)),
            Ty::Int(int) if int.bits() > 64 => hash.huge(cell(key, spot.start)),
            ty => hash.whole(bits(&fixed(ty, &key[spot.start..])) as u64),
        };
        self.form.keys.iter().fold(Hash(seed), add).0
    }

    fn have_one_key(&self, a: u32, b: u32) -> bool {
        let (a, b) = (self.key(a), self.key(b));
        a == b
            || self.form.keys.iter().all(|spot| match &spot.ty {
                Ty::Str | Ty::Bytes => self.text(a, spot) == self.text(b, spot),
                ty => fixed(ty, &a[spot.start..]).sql_eq(&fixed(ty, &b[spot.start..])),
            })
    }
}

/// Where each key's rows start.
fn firsts(rows: &[Keyed]) -> impl Iterator<Item = u32> {
    let is_first = |&at: &usize| at == 0 || rows[at].code != rows[at - 1].code;
    (0..rows.len()).filter(is_first).map(|at| at as u32)
}

/// Hash and displace: from the largest of `count` buckets down, the first pilot that sends each
/// one's keys to free places below `len`. Rows in the order of their hashes are in that of buckets.
fn pilots(rows: &[Keyed], count: usize, len: usize) -> Option<Vec<u16>> {
    let bucket = |row: &Keyed| reduce(row.code, count);
    let (mut by_size, mut start) = (Vec::<Vec<u32>>::new(), 0);
    for members in rows.chunk_by(|a, b| bucket(a) == bucket(b)) {
        let size = firsts(members).count();
        by_size.resize(by_size.len().max(size + 1), Vec::new());
        by_size[size].push(start);
        start += members.len() as u32;
    }
    let (mut pilots, mut taken) = (vec![0; count], vec![0_u64; len.div_ceil(64)]);
    let (mut hashes, mut chosen) = (Vec::new(), Vec::new());
    for &start in by_size.iter().rev().flatten() {
        let rest = &rows[start as usize..];
        let own = bucket(&rest[0]);
        hashes.clear();
        hashes.extend(rest.iter().take_while(|row| bucket(row) == own).map(|row| row.code));
        hashes.dedup();
        pilots[own] = (0..=u16::MAX).find(|&pilot| {
            chosen.clear();
            hashes.iter().all(|&hash| {
                let at = steer(hash, pilot, len);
                let is_free = taken[at / 64] >> (at % 64) & 1 == 0 && !chosen.contains(&at);
                chosen.push(at);
                is_free
            })
        })?;
        chosen.iter().for_each(|at| taken[at / 64] |= 1 << (at % 64));
    }
    Some(pilots)
}
