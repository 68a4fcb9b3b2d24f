//! What a series keeps, and where in a partition's words each thing is.
//!
//! Those words are a head, then a ring of rows, and then an area for each bag.

use super::cell::Kind;
use super::clock::Span;
use super::texts::Words;

/// The words that every row begins with: its time, and a bit for each column that is not NULL.
pub const TIME: usize = 0;
pub const VALID: usize = 1;

/// The most columns of a series.
pub const MOST_COLUMNS: usize = 64;
/// The most frames of a series, and the most features.
pub const MOST_FEATURES: usize = 32;
/// The most words of data in a row.
pub const LONGEST_ROW: usize = 3 + 2 * MOST_COLUMNS;

/// A frame of no more rows is folded anew each time, which costs less than keeping a cache.
pub const FEW_ROWS: u64 = 12;

/// Where a column is in a row, or a key among a partition's.
#[derive(Clone, Copy, Debug)]
pub struct Column {
    pub kind: Kind,
    pub word: usize,
    pub bit: u64,
    /// These two are for a key of the order.
    pub is_descending: bool,
    pub nulls_first: bool,
}

impl Column {
    pub const NONE: Self =
        Self { kind: Kind::Flag, word: 0, bit: 0, is_descending: false, nulls_first: false };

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
    /// Where the rows of the event's own time start, whatever the rest of the order.
    Earlier,
}

#[derive(Clone, Copy, Debug)]
pub struct Frame {
    pub start: Edge,
    pub end: Edge,
    pub has_row: bool,
    pub has_ties: bool,
}

impl Frame {
    #[inline(always)]
    pub const fn is_running(&self) -> bool {
        matches!(self.start, Edge::Unbounded)
    }

    /// The edge before which no row is needed. A running total has all before its frame's end.
    pub fn reach(&self) -> Edge {
        if self.is_running() { self.end } else { self.start }
    }
}

/// The most values that are kept from an end of a frame.
const MOST_ENDS: usize = 8;
pub const WIDEST: usize = 1 + 3 * MOST_ENDS;

/// A fold's state begins with its count of rows, and all zeros is that of none. The other words are
/// given for each. A saved state holds those of running totals, so they must not change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fold {
    Count,
    /// The sum.
    FloatSum,
    /// The sum in two words.
    WholeSum,
    /// The same, and whether it overflowed.
    WideSum,
    IntervalSum,
    /// The sum, and its error.
    Kahan,
    Product,
    /// Two words.
    And,
    Or,
    Xor,
    /// The mean, the spread and the sum.
    Spread,
    /// The mean, and the sums of the deviations' second to fourth powers.
    Moments,
    /// The [`Fold::Spread`] of each column, and their joint spread.
    Joint,
    /// The value.
    Extreme {
        is_greatest: bool,
        is_wide: bool,
    },
    /// For the first column and then the second, which chooses: a flag and two words.
    Best {
        is_greatest: bool,
    },
    /// A flag and two words for each of the first or last values, from that end.
    Ends {
        is_last: bool,
        has_many: bool,
    },
}

impl Fold {
    pub const fn width(self) -> usize {
        match self {
            Self::Count => 1,
            Self::FloatSum | Self::Product | Self::Extreme { is_wide: false, .. } => 2,
            Self::WholeSum
            | Self::Kahan
            | Self::And
            | Self::Or
            | Self::Xor
            | Self::Extreme { .. } => 3,
            Self::WideSum
            | Self::IntervalSum
            | Self::Spread
            | Self::Ends { has_many: false, .. } => 4,
            Self::Moments => 5,
            Self::Best { .. } => 7,
            Self::Joint => 8,
            Self::Ends { .. } => WIDEST,
        }
    }

    /// The words of a state at which a text stands.
    pub fn texts(self, feature: &Feature) -> impl Iterator<Item = usize> + use<> {
        let kinds = feature.columns.map(|column| column.kind);
        (1..self.width()).filter(move |&word| match self {
            Self::Extreme { .. } => word == 1 && kinds[0] == Kind::Text,
            Self::Best { .. } => word % 3 == 2 && kinds[word / 3] == Kind::Text,
            Self::Ends { .. } => word % 3 == 2 && kinds[0] == Kind::Text,
            _ => false,
        })
    }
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
    /// It reads how many peer groups came before.
    Dense,
}

#[derive(Clone, Copy, Debug)]
pub struct Feature {
    pub method: Method,
    pub frame: usize,
    pub mask: u64,
    pub columns: [Column; 2],
    pub is_running: bool,
    /// Whether its frame never has more than [`FEW_ROWS`].
    pub is_short: bool,
    /// Where it has its words in a partition's head.
    pub head: usize,
    /// Where a fold has its cache in each row. For a bag, the words for each row of the areas before its own.
    pub word: usize,
}

impl Feature {
    pub const NONE: Self = Self {
        method: Method::Size,
        frame: 0,
        mask: 0,
        columns: [Column::NONE; 2],
        is_running: false,
        is_short: false,
        head: 0,
        word: 0,
    };

    #[inline(always)]
    pub fn counts(&self, row: &[u64]) -> bool {
        row[VALID] & self.mask == self.mask
    }

    /// The words of a bag's area for each row of the ring.
    #[inline(always)]
    pub const fn area(&self) -> usize {
        match (self.method, self.columns[0].kind.width()) {
            (Method::Bag(Bag::Distinct | Bag::Entropy), width) => 2 * (1 + width),
            (Method::Bag(Bag::Ranks), 1) => 1,
            _ => 0,
        }
    }
}

/// The words that each kind of feature keeps in a head, apart from a running fold's total.
pub const FOLD_HEAD: usize = 3;
pub const BAG_HEAD: usize = 6;

/// One series of a state.
#[derive(Clone, Copy, Debug)]
pub struct Layout {
    /// The keys, then those of the order, then the other columns.
    columns: [Column; MOST_COLUMNS],
    frames: [Frame; MOST_FEATURES],
    features: [Feature; MOST_FEATURES],
    /// How many there are of those three.
    counts: [usize; 3],
    pub(super) keys: usize,
    orders: usize,
    /// The words of a partition's keys, laid out as a row is, and of its whole head.
    pub(super) key_words: usize,
    pub(super) head_words: usize,
    /// The words of a row that are data, those with its caches, and its share of the bags' areas.
    pub(super) data_words: usize,
    pub(super) row_words: usize,
    pub(super) area_words: usize,
    /// Where a row has the number of its peer group, if it has that.
    pub(super) group: Option<usize>,
    /// Where a head has two hints for each frame, after the group of the last row that it dropped.
    pub(super) hints: usize,
    /// Whether a key with no rows left still has a past, and whether no row is ever dropped.
    pub(super) keeps_keys: bool,
    pub(super) keeps_rows: bool,
}

/// Gives what `words` was, and adds to it.
const fn take(words: &mut usize, count: usize) -> usize {
    *words += count;
    *words - count
}

impl Layout {
    pub(super) const EMPTY: Self = Self {
        columns: [Column::NONE; MOST_COLUMNS],
        frames: [Frame { start: Edge::Rows(0), end: Edge::Rows(0), has_row: true, has_ties: true };
            MOST_FEATURES],
        features: [Feature::NONE; MOST_FEATURES],
        counts: [0; 3],
        keys: 0,
        orders: 0,
        key_words: 2,
        head_words: 0,
        data_words: 2,
        row_words: 0,
        area_words: 0,
        group: None,
        hints: 0,
        keeps_keys: false,
        keeps_rows: false,
    };

    #[inline(always)]
    pub(super) const fn columns(&self) -> &[Column] {
        self.columns.split_at(self.counts[0]).0
    }

    /// The keys of the order after the time.
    #[inline(always)]
    pub(super) fn order(&self) -> &[Column] {
        &self.columns[self.keys..][..self.orders]
    }

    #[inline(always)]
    pub(super) fn frames(&self) -> &[Frame] {
        &self.frames[..self.counts[1]]
    }

    #[inline(always)]
    pub(super) fn features(&self) -> &[Feature] {
        &self.features[..self.counts[2]]
    }

    /// The earliest time that a window of time reaches from an event at `floor`.
    #[inline(always)]
    pub(super) fn earliest(&self, floor: i64) -> i64 {
        self.frames().iter().fold(floor, |earliest, frame| match frame.reach() {
            Edge::Range(span) => earliest.min(span.before(floor)),
            _ => earliest,
        })
    }

    /// The columns that are text: those of a partition's key, or else those of a row.
    pub(super) fn texts(&self, of_key: bool) -> impl Iterator<Item = Column> {
        let (keys, others) = self.columns().split_at(self.keys);
        if of_key { keys } else { others }
            .iter()
            .copied()
            .filter(|column| column.kind == Kind::Text)
    }

    /// The words of a partition with room for so many rows.
    #[inline(always)]
    pub(super) fn words(&self, size: u64) -> usize {
        self.head_words + size as usize * (self.row_words + self.area_words)
    }

    const fn push(&mut self, kind: Kind, word: usize) -> &mut Column {
        let at = take(&mut self.counts[0], 1);
        self.columns[at] = Column { kind, word, bit: 1 << at, ..Column::NONE };
        &mut self.columns[at]
    }

    pub(super) const fn add_key(&mut self, kind: Kind) {
        let word = take(&mut self.key_words, kind.width());
        self.push(kind, word);
        self.keys += 1;
    }

    pub(super) const fn add_order(&mut self, kind: Kind, is_descending: bool, nulls_first: bool) {
        let word = take(&mut self.data_words, kind.width());
        let column = self.push(kind, word);
        (column.is_descending, column.nulls_first) = (is_descending, nulls_first);
        self.orders += 1;
    }

    pub(super) const fn add_column(&mut self, kind: Kind) {
        let word = take(&mut self.data_words, kind.width());
        self.push(kind, word);
    }

    pub(super) const fn add_frame(&mut self, frame: Frame) {
        if matches!(frame.start, Edge::Groups(1..)) || matches!(frame.end, Edge::Groups(1..)) {
            self.group = Some(0);
        }
        self.frames[take(&mut self.counts[1], 1)] = frame;
    }

    pub(super) const fn add_feature(&mut self, feature: Feature) {
        if matches!(feature.method, Method::Dense) {
            self.group = Some(0);
        }
        self.features[take(&mut self.counts[2], 1)] = feature;
    }

    /// Gives each thing its place.
    pub(super) const fn finish(mut self) -> Self {
        if self.group.is_some() {
            self.group = Some(take(&mut self.data_words, 1));
        }
        (self.hints, self.row_words) = (self.key_words + 1, self.data_words);
        self.head_words = self.hints + 2 * self.counts[1];
        let mut at = 0;
        while at < self.counts[2] {
            let feature = &mut self.features[take(&mut at, 1)];
            let frame = self.frames[feature.frame];
            feature.is_running = frame.is_running();
            feature.is_short = matches!(frame.start, Edge::Rows(..=FEW_ROWS));
            match feature.method {
                Method::Fold(fold) if !feature.is_short => {
                    let total = if feature.is_running { fold.width() } else { 0 };
                    feature.head = take(&mut self.head_words, FOLD_HEAD + total);
                    feature.word = take(&mut self.row_words, fold.width());
                }
                Method::Bag(_) => {
                    feature.head = take(&mut self.head_words, BAG_HEAD);
                    feature.word = take(&mut self.area_words, feature.area());
                }
                _ => {}
            }
            self.keeps_keys |= feature.is_running;
            self.keeps_rows |=
                feature.is_running && matches!(feature.method, Method::Bag(_) | Method::Rows);
        }
        self
    }
}
