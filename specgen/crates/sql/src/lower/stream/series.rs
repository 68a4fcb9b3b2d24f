//! The columns, frames and features that the windows with one partitioning and order need.

use std::fmt;

use specgen_ir::error::{Error, Result};
use specgen_runtime::__v1::stream::{MOST_COLUMNS, MOST_FEATURES};

use crate::functions::cells::kind;
use crate::plan::{Edge, ExprId, Exprs, Length, SortKey, Window};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Slot {
    Key(ExprId),
    Order(SortKey),
    Value(ExprId),
    /// Only whether the value is NULL.
    Present(ExprId),
    /// Only whether the test is true.
    Passes(ExprId),
}

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Frame {
    pub edges: [Edge; 2],
    pub has_row: bool,
    pub has_ties: bool,
}

pub(super) struct Series<'a> {
    pub exprs: &'a Exprs,
    first: &'a Window,
    pub slots: Vec<Slot>,
    pub frames: Vec<Frame>,
    features: Vec<String>,
}

fn place<T: PartialEq>(all: &mut Vec<T>, item: T) -> usize {
    all.iter().position(|known| *known == item).unwrap_or_else(|| {
        all.push(item);
        all.len() - 1
    })
}

impl<'a> Series<'a> {
    pub fn new(exprs: &'a Exprs, first: &'a Window) -> Result<Self> {
        let (slots, frames, features) = Default::default();
        let mut series = Self { exprs, first, slots, frames, features };
        let keys = first.partitions.iter().map(|&key| Slot::Key(key));
        for slot in keys.chain(first.order[1..].iter().map(|&key| Slot::Order(key))) {
            series.column(slot)?;
        }
        Ok(series)
    }

    /// The first key of any order is the time. The rest need not be the same for a window that goes
    /// `by_time` alone.
    pub fn has_room_for(&self, window: &Window, by_time: bool) -> bool {
        let Window { partitions, order, .. } = self.first;
        let has_keys =
            |these: &[ExprId], those: &[ExprId]| these.iter().all(|it| those.contains(it));
        has_keys(partitions, &window.partitions)
            && has_keys(&window.partitions, partitions)
            && (by_time || order[1..] == window.order[1..])
            && self.slots.len() + window.call.inputs().count() <= MOST_COLUMNS
            && self.features.len().max(self.frames.len()) < MOST_FEATURES
    }

    pub fn column(&mut self, slot: Slot) -> Result<usize> {
        if let Slot::Key(id) | Slot::Value(id) | Slot::Order(SortKey { key: id, .. }) = slot {
            kind(&self.exprs[id].ty)?;
        }
        let at = place(&mut self.slots, slot);
        let message = || format!("a window over a stream can read at most {MOST_COLUMNS} values");
        (at < MOST_COLUMNS).then_some(at).ok_or_else(|| Error::refused(message()))
    }

    pub fn frame(&mut self, frame: Frame) -> usize {
        place(&mut self.frames, frame)
    }

    /// A feature of the rows in which none of the columns in `mask` is NULL.
    pub fn feature(&mut self, name: &str, frame: usize, mask: &[usize], read: &[usize]) -> usize {
        let mask = mask.iter().fold(0_u64, |bits, column| bits | 1 << column);
        let read: String = read.iter().map(|column| format!(" {column}")).collect();
        place(&mut self.features, format!("{name} {frame} {mask}{read}"))
    }
}

impl fmt::Display for Series<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = |id: ExprId| kind(&self.exprs[id].ty).unwrap_or_default();
        writeln!(f, "series")?;
        for slot in &self.slots {
            match *slot {
                Slot::Key(id) => writeln!(f, "key {}", kind(id)),
                Slot::Order(SortKey { key, is_descending, nulls_first }) => writeln!(
                    f,
                    "order {} {} {}",
                    if self.exprs[key].ty.has_enum() { "integer" } else { kind(key) },
                    if is_descending { "desc" } else { "asc" },
                    if nulls_first { "first" } else { "last" },
                ),
                Slot::Value(id) => writeln!(f, "column {}", kind(id)),
                Slot::Present(_) | Slot::Passes(_) => writeln!(f, "column flag"),
            }?;
        }
        for Frame { edges, has_row, has_ties } in &self.frames {
            let [start, end] = edges.map(|edge| match edge {
                Edge::Earlier => "earlier".to_owned(),
                Edge::Unbounded => "unbounded".to_owned(),
                Edge::Rows(count) => format!("rows={count}"),
                Edge::Groups(count) => format!("groups={count}"),
                Edge::Range(_, Length::Float(length)) => format!("range_bits={}", length.to_bits()),
                Edge::Range(_, length) => format!("range={length}"),
            });
            let [row, ties] = [has_row, has_ties].map(|&has| if has { "with" } else { "without" });
            writeln!(f, "frame {start} {end} {row} {ties}")?;
        }
        self.features.iter().try_for_each(|feature| writeln!(f, "{feature}"))
    }
}
