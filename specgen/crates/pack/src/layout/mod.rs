//! Chooses each static table's structure from its actual keys.
//!
//! An index takes a key to the position of an entry. The entries are the rows themselves where
//! keys are unique, and otherwise the runs of rows that share a key. After the last entry stands
//! the one for a miss.

mod guide;
mod hash;
mod index;
mod key;
mod pack;
mod phf;
mod runs;
mod store;

pub use guide::Guide;
pub use hash::Hash;
pub use index::Index;
pub use key::{Packing, Part};
pub use pack::{Cell, Packed, Pool, Span};
pub(crate) use pack::{bits, padded};
pub use phf::Phf;
pub use runs::Runs;
pub use specgen_ir::options::{Force, IndexKind as Kind};
use specgen_ir::options::{Layout, Options};
use specgen_ir::{Access, Table};
pub use store::{Field, Role, Store};

/// About what a core's own caches hold.
const CACHED_BYTES: usize = 1 << 20;

/// A table, laid out.
pub struct Arranged<'a> {
    pub index: Index,
    pub rows: Store<'a>,
    /// Present unless the access is [`Access::Unique`].
    pub runs: Option<Runs<'a>>,
}

impl<'a> Arranged<'a> {
    pub fn new(table: &'a Table, options: &Options) -> Self {
        let asked = (options.layout == Layout::Phf).then_some(Kind::Phf);
        let force = Force { index: options.force.index.or(asked), ..options.force };
        if table.access != Access::Unique {
            return runs::arrange(table, force);
        }
        let keys = table.keys.iter().enumerate();
        let keys = keys.map(|(at, series)| Field::of(Role::Key(at), series)).collect();
        let (index, rows) = index::build(keys, Field::columns(table), table.rows, force);
        Self { index, rows, runs: None }
    }

    /// What the index points at.
    pub fn entries(&self) -> &Store<'a> {
        self.runs.as_ref().map_or(&self.rows, |runs| &runs.store)
    }

    /// The bytes that it adds to a 64-bit program, roughly.
    pub fn bytes(&self) -> usize {
        self.index.bytes() + self.rows.bytes() + self.runs.as_ref().map_or(0, Runs::bytes)
    }

    /// Whether a look-up is likely to miss the cache, and can be started early.
    pub fn is_worth_prefetching(&self, force: Force) -> bool {
        let is_direct = matches!(self.index, Index::Dense { .. } | Index::Hashed { .. });
        let entries = self.entries();
        let bytes = self.index.bytes() + entries.row_bytes() * entries.miss();
        is_direct && entries.row_bytes() > 0 && (bytes > CACHED_BYTES || force.is_long)
    }

    /// What kind of structure it is, for a person.
    pub fn describe(&self) -> String {
        let runs = match &self.runs {
            None => "",
            Some(Runs { guide: Some(_), .. }) => " to sorted runs behind a direct index",
            Some(runs) if self.rows.position(Role::Order).is_some() && runs.longest > 0 => {
                " to sorted runs"
            }
            Some(_) => " to runs of rows",
        };
        let rows = if self.rows.packed.is_some() { ", packed as bytes" } else { "" };
        format!("{}{runs}{rows}", self.index.describe())
    }
}

/// The bytes of the narrowest unsigned integer type that holds each of `numbers`.
pub fn width_of(numbers: &[u32]) -> usize {
    match numbers.iter().max() {
        Some(0x1_0000..) => 4,
        Some(0x100..) => 2,
        _ => 1,
    }
}
