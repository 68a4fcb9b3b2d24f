//! Chooses and builds the index over distinct keys.

use specgen_ir::Ty;
use specgen_ir::types::Int;
use specgen_runtime::__v1::table::Key;

use super::key::{Packing, bounds};
use super::pack::bits;
use super::store::compare;
use super::{Field, Force, Hash, Kind, Phf, Role, Store, hash, width_of};

/// Up to this many keys are compared one by one.
const MATCHED: usize = 2;

pub enum Index {
    /// There is no key to compare: one entry, or none.
    Constant,
    /// A `match` on the entries' labels.
    Match,
    /// Each key's distance from its least value is a digit of an offset. That is the position,
    /// or else the index of a slot that holds it.
    Dense {
        bounds: Vec<(i128, i128)>,
        slots: Option<Vec<u32>>,
    },
    Hashed {
        packing: Packing,
        hash: Hash,
    },
    /// A binary search.
    Sorted,
    Phf(Phf),
}

/// An index, the key at each position, and the words that the entries must hold.
type Built<'a> = (Index, Vec<u32>, Vec<Field<'a>>);

/// Indexes `count` distinct keys, and stores `fields` beside them.
pub(super) fn build<'a>(
    keys: Vec<Field<'a>>,
    mut fields: Vec<Field<'a>>,
    count: usize,
    force: Force,
) -> (Index, Store<'a>) {
    let (index, picks, words) = if keys.is_empty() || count == 0 {
        (Index::Constant, in_order(count), Vec::new())
    } else {
        let forced = force.index.and_then(|kind| attempt(kind, &keys, true));
        let kinds =
            [Kind::Dense, Kind::Match, Kind::QuickHash, Kind::PerfectHash, Kind::FilteredHash];
        forced
            .or_else(|| kinds.into_iter().find_map(|kind| attempt(kind, &keys, false)))
            .unwrap_or_else(|| sorted(&keys))
    };
    let compares_columns = match &index {
        Index::Hashed { packing, .. } => !packing.is_exact,
        other => matches!(other, Index::Sorted),
    };
    let (mut held, labels) = if compares_columns { (keys, Vec::new()) } else { (words, keys) };
    if matches!(index, Index::Hashed { hash: Hash::Perfect { .. }, .. }) {
        // An absent key can be led to the miss row, so that holds a key which never is.
        held.iter_mut().for_each(|field| field.miss = field.values[0].clone());
    }
    fields.splice(0..0, held);
    (index, Store { labels, ..Store::new(fields, picks, force) })
}

fn in_order(count: usize) -> Vec<u32> {
    (0..count as u32).collect()
}

fn attempt<'a>(kind: Kind, keys: &[Field<'_>], is_forced: bool) -> Option<Built<'a>> {
    let count = keys[0].values.len();
    let plain = |index| (index, in_order(count), Vec::new());
    match kind {
        Kind::Match => {
            let is_pattern = |key: &Field<'_>| matches!(key.ty, Ty::Bool | Ty::Int(_) | Ty::Str);
            let is_few = count <= if is_forced { 256 } else { MATCHED };
            (is_few && keys.iter().all(is_pattern)).then(|| plain(Index::Match))
        }
        Kind::Dense => dense(keys, if is_forced { 1 << 16 } else { 1024 }),
        Kind::QuickHash if count > hash::QUICK_KEYS => None,
        Kind::QuickHash => hashed(keys, true, hash::quick),
        Kind::PerfectHash | Kind::DigestHash if count > hash::PERFECT_KEYS => None,
        Kind::PerfectHash => hashed(keys, true, hash::perfect),
        Kind::DigestHash => hashed(keys, false, hash::perfect),
        Kind::FilteredHash => hashed(keys, true, hash::filtered),
        Kind::Sorted => Some(sorted(keys)),
        Kind::Phf => Phf::new(keys).map(Index::Phf).map(plain),
    }
}

/// `spare` is how many empty slots even the smallest table may have.
fn dense<'a>(keys: &[Field<'_>], spare: usize) -> Option<Built<'a>> {
    let count = keys[0].values.len();
    let bounds: Vec<_> = keys.iter().map(|key| bounds(key.values.iter())).collect::<Option<_>>()?;
    let lens = bounds.iter().map(|(least, most)| usize::try_from(most - least + 1).ok());
    let lens: Vec<usize> = lens.collect::<Option<_>>()?;
    let len = lens.iter().try_fold(1_usize, |all, &len| all.checked_mul(len))?;
    if len > 2 * count + spare {
        return None;
    }
    let mut slots = vec![count as u32; len];
    for row in 0..count {
        let digits = keys
            .iter()
            .zip(&bounds)
            .map(|(key, (least, _))| bits(&key.values[row]).wrapping_sub(*least as u128) as usize);
        slots[digits.zip(&lens).fold(0, |offset, (digit, len)| offset * len + digit)] = row as u32;
    }
    Some(if len == count {
        (Index::Dense { bounds, slots: None }, slots, Vec::new())
    } else {
        (Index::Dense { bounds, slots: Some(slots) }, in_order(count), Vec::new())
    })
}

fn hashed<'a>(
    keys: &[Field<'_>],
    may_be_exact: bool,
    place: impl Fn(&[Key]) -> Option<(Hash, Vec<u32>)>,
) -> Option<Built<'a>> {
    let packing = Packing::fit(keys, may_be_exact)?;
    let packed: Vec<Key> = (0..keys[0].values.len()).map(|row| packing.key(keys, row)).collect();
    let (hash, picks) = place(&packed)?;
    let words = if packing.is_exact { packed[0].bits().div_ceil(64) as usize } else { 0 };
    let words = (0..words).map(|at| {
        Field::numbers(Role::Word(at), "key", Int::U64, packed.iter().map(|key| key.word(at)))
    });
    Some((Index::Hashed { packing, hash }, picks, words.collect()))
}

fn sorted<'a>(keys: &[Field<'_>]) -> Built<'a> {
    let mut picks = in_order(keys[0].values.len());
    picks.sort_by(|&a, &b| compare(keys.iter(), a, b));
    (Index::Sorted, picks, Vec::new())
}

impl Index {
    pub fn bytes(&self) -> usize {
        match self {
            Self::Dense { slots: Some(numbers), .. }
            | Self::Hashed { hash: Hash::Quick { slots: Some(numbers), .. }, .. }
            | Self::Hashed { hash: Hash::Perfect { pilots: numbers, .. }, .. }
            | Self::Hashed { hash: Hash::Filtered { buckets: numbers, .. }, .. } => {
                numbers.len() * width_of(numbers)
            }
            Self::Phf(phf) => phf.bytes,
            _ => 0,
        }
    }

    pub(super) fn describe(&self) -> &'static str {
        match self {
            Self::Constant => "constant",
            Self::Match => "inline match",
            Self::Dense { .. } => "dense array",
            Self::Hashed { packing: Packing { is_exact: false, .. }, .. } => {
                "perfect hash of a digest"
            }
            Self::Hashed { hash: Hash::Quick { .. }, .. } => "perfect hash by one multiplication",
            Self::Hashed { hash: Hash::Filtered { .. }, .. } => "perfect hash with a filter",
            Self::Hashed { .. } => "perfect hash",
            Self::Sorted => "binary search",
            Self::Phf(_) => "phf::Map",
        }
    }
}
