//! What a state keeps, read from the description that generated code carries.
//!
//! The description has a line for each thing, and a saved state holds it too. A *series* is the
//! events of one partitioning in one order. Its columns, frames and features are numbered from 0:
//!
//! ```text
//! lateness SPAN                    a SPAN with a point makes the times DOUBLEs
//! window DIGEST NAME               only to tell a person what differs
//! series
//! key KIND                         the columns begin with the partition's keys,
//! order KIND asc|desc first|last   and then those of the order after the time
//! column KIND
//! frame EDGE EDGE ROW TIES         each of the last two is `with` or `without`
//! NAME FRAME MASK COLUMN..         a feature, of the rows in which no column of the mask is NULL
//! ```

use super::cell::Kind;
use super::clock::Span;
use super::folds::Fold;
use super::texts::Words;

/// The words that every row begins with: its time, and a bit for each column that is not NULL.
pub const TIME: usize = 0;
pub const VALID: usize = 1;

/// Where a column is in a row, or a key among a partition's.
#[derive(Clone, Copy, Debug)]
pub struct Column {
    pub kind: Kind,
    pub word: usize,
    pub bit: u64,
}

impl Column {
    #[inline(always)]
    pub fn of(self, row: &[u64]) -> Words {
        match self.kind.width() {
            0 => [0; 2],
            1 => [row[self.word], 0],
            _ => [row[self.word], row[self.word + 1]],
        }
    }

    #[inline(always)]
    pub fn is_valid(self, row: &[u64]) -> bool {
        row[VALID] & self.bit != 0
    }
}

/// Where a frame starts or ends, counted back from its row.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Edge {
    Unbounded,
    Rows(u64),
    Groups(u64),
    /// The event brings the limit, which is at most this far back.
    Range(Span),
}

#[derive(Clone, Copy, Debug)]
pub struct Frame {
    pub start: Edge,
    pub end: Edge,
    pub has_row: bool,
    pub has_ties: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bag {
    Distinct,
    Entropy,
    Ranks,
    Mode,
}

#[derive(Clone, Copy, Debug)]
pub enum Method {
    Fold(Fold),
    Bag(Bag),
    /// The query reads the frame's rows itself.
    Rows,
    /// It reads only how many there are, or came before.
    Size,
}

#[derive(Clone, Copy, Debug)]
pub struct Feature {
    pub method: Method,
    pub frame: usize,
    pub mask: u64,
    pub columns: [Column; 2],
    /// Where it has its words in a partition's head, and a fold in each row.
    pub head: usize,
    pub word: usize,
}

impl Feature {
    #[inline(always)]
    pub fn counts(&self, row: &[u64]) -> bool {
        row[VALID] & self.mask == self.mask
    }
}

/// The words that each kind of feature keeps in a head, apart from a running fold's total.
pub const FOLD_HEAD: usize = 3;
const BAG_HEAD: usize = 6;
/// The bytes of a bag's entry, with the spare room of its map or its pool.
const BAG_BYTES: usize = 128;

#[derive(Clone, Debug, Default)]
pub struct Layout {
    /// The keys, then the other columns.
    pub columns: Vec<Column>,
    pub keys: usize,
    /// Whether each key after the time is descending, and whether NULL comes first in it.
    pub order: Vec<(Column, bool, bool)>,
    pub frames: Vec<Frame>,
    pub features: Vec<Feature>,
    /// The words of a partition's keys, laid out as a row is, and of its whole head.
    pub key_words: usize,
    pub head_words: usize,
    /// The words of a row that are data, and those with its caches.
    pub data_words: usize,
    pub row_words: usize,
    /// Where a row has the number of its peer group, and its number in the stream, if it has them.
    pub group: Option<usize>,
    pub arrival: Option<usize>,
    /// Where a head has two hints for each frame, after the group of the last row that it dropped.
    pub hints: usize,
    /// The columns, keys apart, that are text.
    pub texts: Vec<Column>,
    pub row_bytes: usize,
    /// Whether a key with no rows left still has a past, and whether no row is ever dropped.
    pub keeps_keys: bool,
    pub keeps_rows: bool,
}

/// The lateness and the series, or `None` if the text is no description.
pub fn parse(description: &str) -> Option<(Span, Vec<Layout>)> {
    let (mut lateness, mut all) = (None, Vec::<Layout>::new());
    for line in description.lines() {
        match line.split_whitespace().collect::<Vec<_>>()[..] {
            [] | ["window", ..] => {}
            ["lateness", length] => lateness = Some(span(length)?),
            ["series"] => all.push(Layout { key_words: 2, data_words: 2, ..Layout::default() }),
            ref words => all.last_mut()?.add(words)?,
        }
    }
    all.iter_mut().for_each(Layout::finish);
    Some((lateness?, all))
}

fn span(text: &str) -> Option<Span> {
    text.parse().map(Span::Ticks).or_else(|_| text.parse().map(Span::Float)).ok()
}

fn edge(text: &str) -> Option<Edge> {
    Some(match text.split_once('=') {
        Some(("rows", count)) => Edge::Rows(count.parse().ok()?),
        Some(("groups", count)) => Edge::Groups(count.parse().ok()?),
        Some(("range", length)) => Edge::Range(span(length)?),
        _ => (text == "unbounded").then_some(Edge::Unbounded)?,
    })
}

impl Layout {
    fn column(&mut self, kind: &str, is_key: bool) -> Option<Column> {
        use Kind::{Flag, Float, Integer, Interval, Text, Unsigned, Wide};
        let mut kinds = [Flag, Integer, Float, Wide, Unsigned, Interval, Text].into_iter();
        let kind = kinds.find(|known| format!("{known:?}").eq_ignore_ascii_case(kind))?;
        let words = if is_key { &mut self.key_words } else { &mut self.data_words };
        let bit = 1_u64.checked_shl(self.columns.len() as u32)?;
        self.columns.push(Column { kind, word: *words, bit });
        *words += kind.width();
        self.keys += usize::from(is_key);
        self.columns.last().copied()
    }

    fn add(&mut self, words: &[&str]) -> Option<()> {
        match *words {
            ["key", kind] => _ = self.column(kind, true)?,
            ["column", kind] => _ = self.column(kind, false)?,
            ["order", kind, direction, nulls] => {
                let column = self.column(kind, false)?;
                self.order.push((column, direction == "desc", nulls == "first"));
            }
            ["frame", start, end, row, ties] => {
                let (has_row, has_ties) = (row == "with", ties == "with");
                self.frames.push(Frame { start: edge(start)?, end: edge(end)?, has_row, has_ties });
            }
            [name, frame, mask, ref read @ ..] => {
                let mut columns = [Column { kind: Kind::Flag, word: 0, bit: 0 }; 2];
                for (column, at) in columns.iter_mut().zip(read) {
                    *column = *self.columns.get(at.parse::<usize>().ok()?)?;
                }
                let method = match name {
                    "distinct" => Method::Bag(Bag::Distinct),
                    "entropy" => Method::Bag(Bag::Entropy),
                    "ranks" => Method::Bag(Bag::Ranks),
                    "mode" => Method::Bag(Bag::Mode),
                    "rows" => Method::Rows,
                    "size" => Method::Size,
                    "dense" => {
                        self.group = Some(0);
                        Method::Size
                    }
                    _ => Method::Fold(Fold::named(name, columns[0].kind)?),
                };
                let (frame, mask) = (frame.parse().ok()?, mask.parse().ok()?);
                self.frames.get(frame)?;
                self.features.push(Feature { method, frame, mask, columns, head: 0, word: 0 });
            }
            _ => return None,
        }
        Some(())
    }

    fn finish(&mut self) {
        let take = |words: &mut usize, count: usize| core::mem::replace(words, *words + count);
        let mut edges = self.frames.iter().flat_map(|frame| [frame.start, frame.end]);
        if self.group.is_some() || edges.any(|edge| matches!(edge, Edge::Groups(1..))) {
            self.group = Some(take(&mut self.data_words, 1));
        }
        if self.features.iter().any(|it| matches!(it.method, Method::Bag(Bag::Mode))) {
            self.arrival = Some(take(&mut self.data_words, 1));
        }
        (self.hints, self.row_words) = (self.key_words + 1, self.data_words);
        self.head_words = self.hints + 2 * self.frames.len();
        for feature in &mut self.features {
            let is_running = self.frames[feature.frame].start == Edge::Unbounded;
            let (head, row, bytes) = match feature.method {
                Method::Fold(fold) => {
                    (FOLD_HEAD + fold.width() * usize::from(is_running), fold.width(), 0)
                }
                Method::Bag(bag) => (BAG_HEAD, 0, BAG_BYTES * (1 + usize::from(bag == Bag::Mode))),
                Method::Rows | Method::Size => (0, 0, 0),
            };
            feature.head = take(&mut self.head_words, head);
            feature.word = take(&mut self.row_words, row);
            self.row_bytes += bytes;
            self.keeps_keys |= is_running;
            self.keeps_rows |=
                is_running && matches!(feature.method, Method::Bag(_) | Method::Rows);
        }
        self.row_bytes += 8 * self.row_words;
        self.texts =
            self.columns[self.keys..].iter().copied().filter(|it| it.kind == Kind::Text).collect();
    }
}
