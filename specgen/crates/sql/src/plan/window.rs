//! A call of a window function.

use specgen_ir::types::Type;

use super::{Aggregate, ExprId, SortKey};

#[derive(Clone, Debug, PartialEq)]
pub struct Window {
    pub function: Function,
    /// Its name, its type, and all that stands in its brackets.
    pub call: Aggregate,
    pub partitions: Vec<ExprId>,
    pub order: Vec<SortKey>,
    pub frame: Frame,
    pub ignores_nulls: bool,
    /// For a rank, the greatest that a later filter lets through.
    pub most: Option<i64>,
    /// Over a stream, what a saved state knows it by.
    pub digest: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Function {
    Aggregate,
    RowNumber,
    Rank,
    DenseRank,
    PercentRank,
    CumeDist,
    Ntile,
    Lead,
    Lag,
    First,
    Last,
    Nth,
    Fill,
    /// Not a value for each row but their order, which [`Op::Seek`](super::Op::Seek) searches.
    Order,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Frame {
    pub start: Bound,
    pub end: Bound,
    /// What EXCLUDE leaves out: the row itself, and its other peers.
    pub drops_row: bool,
    pub drops_ties: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bound {
    Unbounded,
    /// The row's first or last peer.
    Peers,
    /// For [`Unit::Range`], `offset` is the row's key with the offset added.
    Offset {
        unit: Unit,
        offset: ExprId,
        is_following: bool,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    Rows,
    Range,
    Groups,
}

impl Frame {
    pub fn offsets(&self) -> impl Iterator<Item = (Unit, ExprId)> + use<> {
        [self.start, self.end].into_iter().filter_map(|bound| match bound {
            Bound::Offset { unit, offset, .. } => Some((unit, offset)),
            _ => None,
        })
    }
}

impl Window {
    /// One with no arguments and no frame.
    pub fn plain(function: Function, partitions: Vec<ExprId>, order: Vec<SortKey>) -> Self {
        let (start, end) = (Bound::Unbounded, Bound::Unbounded);
        let name = if function == Function::Order { "order" } else { "row_number" };
        Self {
            function,
            call: Aggregate::plain(name, Vec::new(), Type::BIGINT),
            partitions,
            order,
            frame: Frame { start, end, drops_row: false, drops_ties: false },
            ignores_nulls: false,
            most: None,
            digest: String::new(),
        }
    }

    pub fn keys(&self) -> impl Iterator<Item = ExprId> {
        self.partitions.iter().copied().chain(self.order.iter().map(|key| key.key))
    }

    /// All that it reads of each row.
    pub fn inputs(&self) -> impl Iterator<Item = ExprId> {
        self.keys().chain(self.call.inputs()).chain(self.frame.offsets().map(|(_, id)| id))
    }

    /// Whether the frame makes a difference to its function.
    pub fn reads_frame(&self) -> bool {
        match self.function {
            Function::Aggregate | Function::First | Function::Last | Function::Nth => true,
            Function::Fill | Function::Order => false,
            _ => !self.call.order.is_empty(),
        }
    }

    /// Whether each row's frame is its whole partition.
    pub fn is_whole(&self) -> bool {
        let Frame { start, end, drops_row, drops_ties } = self.frame;
        let is_edge =
            |bound| bound == Bound::Unbounded || bound == Bound::Peers && self.order.is_empty();
        is_edge(start) && is_edge(end) && !drops_row && !drops_ties
    }

    /// Whether it has one value for all the rows, which then stands in place of a list.
    pub fn is_constant(&self) -> bool {
        self.function == Function::Aggregate && self.partitions.is_empty() && self.is_whole()
    }

    /// The type of its column in a [`Step::Keep`](super::Step::Keep).
    pub fn column_type(&self) -> Type {
        if self.is_constant() { self.call.ty.clone() } else { Type::list(self.call.ty.clone()) }
    }
}
