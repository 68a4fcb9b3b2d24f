//! The imperative IR: one request's work as typed SSA with structured control flow.
//!
//! NULL is a lane of its own. A variable holds a bare value, and a separate `bool` variable says
//! whether that value counts. The IR knows no SQL syntax and no table layout.

mod builder;
mod control;
pub mod kernel;
mod logic;
mod model;
pub mod native;
mod parse;
mod passes;
mod pieces;
mod prefetch;
mod prim;
mod print;
mod prune;
mod slots;
mod table;
mod verify;

use std::sync::Arc;

pub use builder::{AllZones, Builder, Lane, Zone};
pub use kernel::Kernel;
pub use model::Model;
pub use native::{AnyList, Native};
pub use passes::{LookAhead, Passes};
pub use pieces::{CONCAT, MOST_PIECES, Piece};
pub use prefetch::prefetches;
pub use prim::{Cmp, Prim};
use specgen_runtime::TrapKind;
pub use table::{Access, Home, Series, Table};
pub use verify::{Law, Pass, Verified, Violation};

use crate::types::{Column, Int, Type};
use crate::value::Value;

/// A variable: an index into [`Program::vars`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Var(pub u32);

/// A static table: an index into [`Program::tables`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TableId(pub u32);

/// The type of a variable.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Ty {
    Bool,
    Int(Int),
    F32,
    F64,
    Str,
    Bytes,
    Interval,
    /// Holds the element's [`Type::stored`].
    List(Arc<Type>),
    /// Holds the fields' [`Type::stored`].
    Struct(Arc<[(String, Type)]>),
    /// A list that is being filled: the one type whose variables change.
    Buffer(Arc<Type>),
    Row(TableId),
}

impl Ty {
    pub const I32: Self = Self::Int(Int::I32);
    pub const I64: Self = Self::Int(Int::I64);

    /// How values of a SQL type are computed with.
    ///
    /// # Panics
    ///
    /// If the type is [`Type::unsupported`].
    pub fn of(ty: &Type) -> Self {
        match ty.stored() {
            Type::Boolean => Self::Bool,
            Type::Int(int) => Self::Int(int),
            Type::Float => Self::F32,
            Type::Double => Self::F64,
            Type::Decimal { width: ..=18, .. } | Type::Time | Type::Timestamp(_) => Self::I64,
            Type::Decimal { .. } => Self::Int(Int::I128),
            Type::Varchar => Self::Str,
            Type::Blob => Self::Bytes,
            Type::Uuid => Self::Int(Int::U128),
            Type::Date => Self::I32,
            Type::Interval => Self::Interval,
            Type::List(element) => Self::List(element),
            Type::Struct(fields) => Self::Struct(fields),
            other => unreachable!("{other} reached the request path"),
        }
    }

    /// Whether its values can be of any size.
    pub fn has_size(&self) -> bool {
        match self {
            Self::Str | Self::Bytes | Self::List(_) | Self::Buffer(_) => true,
            Self::Struct(fields) => fields.iter().any(|(_, ty)| Self::of(ty).has_size()),
            _ => false,
        }
    }

    /// The value that stands behind a NULL.
    pub fn placeholder(&self) -> Value {
        match self {
            Self::Bool => Value::Bool(false),
            Self::Int(Int::U128) => Value::Huge(0),
            Self::Int(_) => Value::Int(0),
            Self::F32 => Value::Float(0.0),
            Self::F64 => Value::Double(0.0),
            Self::Str => "".into(),
            Self::Bytes => Value::Blob([].into()),
            Self::Interval => Value::Interval(Default::default()),
            Self::List(_) => Value::List([].into()),
            Self::Struct(fields) => Value::Struct(fields.iter().map(|_| Value::Null).collect()),
            Self::Buffer(_) | Self::Row(_) => Value::Null,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct VarInfo {
    pub ty: Ty,
    /// What emitted code names it after. Many variables share a name.
    pub name: Arc<str>,
    /// A constant is defined by no instruction and is in scope everywhere. It is never NULL.
    pub constant: Option<Value>,
}

/// Where a trap happens, in the user's words.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Site {
    pub column: Arc<str>,
    pub operation: Arc<str>,
}

/// A SQL run-time error: an outcome to compare across backends, not a failure of ours.
#[derive(Clone, Debug, PartialEq)]
pub struct Failure {
    pub kind: TrapKind,
    pub cause: String,
    pub site: Site,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Program {
    pub inputs: Vec<Column>,
    /// The inputs in which no two requests have the same values, if that is known.
    pub key: Vec<usize>,
    /// The inputs whose values the rows of one request share. If there are none, a request is one row.
    pub group: Vec<usize>,
    pub stream: Option<Stream>,
    pub outputs: Vec<Column>,
    pub tables: Vec<Table>,
    pub models: Vec<Arc<Model>>,
    pub vars: Vec<VarInfo>,
    /// Ends in [`Exit::Emit`], [`Exit::Skip`] or [`Exit::Trap`].
    pub body: Block,
}

/// What a program whose requests are events needs of its state.
#[derive(Clone, Debug, PartialEq)]
pub struct Stream {
    /// The input that is an event's time.
    pub column: usize,
    /// What the runtime's `stream::layout` reads.
    pub description: String,
}

impl Program {
    /// The positions of the inputs that it cannot run without, in ascending order.
    pub fn inputs_needed(&self) -> Vec<usize> {
        let mut needed = std::collections::BTreeSet::from_iter(self.group.iter().copied());
        self.body
            .walk(&mut |block| needed.extend(block.insts.iter().filter_map(|it| it.op.input())));
        Vec::from_iter(needed)
    }

    /// Whether `key` or `group` tells its requests apart, so that many can stand in one table.
    pub fn tells_requests_apart(&self) -> bool {
        !self.key.is_empty() || !self.group.is_empty()
    }
}

impl std::ops::Index<Var> for Program {
    type Output = VarInfo;

    fn index(&self, var: Var) -> &VarInfo {
        &self.vars[var.0 as usize]
    }
}

impl std::ops::Index<TableId> for Program {
    type Output = Table;

    fn index(&self, table: TableId) -> &Table {
        &self.tables[table.0 as usize]
    }
}

/// Instructions in order. What they define is in scope to the block's end, nested blocks included.
#[derive(Clone, Debug, PartialEq)]
pub struct Block {
    pub insts: Vec<Inst>,
    pub exit: Exit,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Exit {
    /// Hands values to the instruction that holds the block.
    Yield(Vec<Var>),
    /// Gives the stored row, and ends the turn of the innermost loop or else the request.
    /// Neither this nor `Skip` may be inside a `Try`, or a loop that has state.
    Emit,
    /// Ends the turn of the innermost loop, or else the request, with no row.
    Skip,
    Trap(Failure),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Inst {
    pub results: Vec<Var>,
    pub op: Op,
}

/// Where a result may be NULL, the results are its flag and then its value.
#[derive(Clone, Debug, PartialEq)]
pub enum Op {
    /// A column of the request's first row, with a flag if it is nullable.
    Input(usize),
    /// The number of the request's rows, an `i64` of at least 1. Only with [`Program::group`].
    Members,
    /// A column of the request's row at an `i64` index from 0, or of its first if it has no such
    /// row. It has a flag if the column is nullable. Only with [`Program::group`].
    Member {
        column: usize,
        index: Var,
    },
    Prim(Prim, Vec<Var>),
    /// A function of the runtime, with a flag if the kernel is nullable.
    Call {
        kernel: &'static Kernel,
        args: Vec<Var>,
        site: Site,
    },
    /// One of [`Program::models`]. It raises no SQL error.
    Model {
        model: usize,
        args: Vec<Var>,
    },
    /// Whether a row matches, then that row or else the table's miss row.
    /// For [`Access::Unique`] and [`Access::Nearest`].
    Find(Probe),
    /// The table's miss row.
    Miss(TableId),
    /// A column of a row, with a flag if the series is nullable.
    Load {
        table: TableId,
        column: usize,
        row: Var,
    },
    /// The results are what the block that ran yields.
    If {
        condition: Var,
        then: Block,
        otherwise: Block,
    },
    /// The results are the state after the last turn.
    For(Box<Loop>),
    /// The block yields a flag and a value. If it traps, other than at a limit, the flag is false.
    Try(Block),
    /// Sets an output column, with a flag if and only if it is nullable.
    Store {
        column: usize,
        valid: Option<Var>,
        value: Var,
    },
    /// Starts to load what a probe will read. Only in [`prefetches`].
    Prefetch(Probe),
    /// Gives one of [`Passes::batches`] this request's arguments. Only in [`Passes::features`].
    Put {
        batch: usize,
        args: Vec<Var>,
    },
    /// What the model of such a batch gave for them. Only in [`Passes::rest`].
    Scores(usize),
}

/// A look-up in a static table.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Probe {
    pub table: TableId,
    /// Nothing matches when this is false, as for a NULL key.
    pub enabled: Var,
    /// One for each of [`Table::keys`], then one for the order of [`Access::Nearest`].
    pub keys: Vec<Var>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Loop {
    pub source: Turns,
    /// Defined anew for each turn.
    pub items: Vec<Var>,
    /// Each is defined for the body: first as `init`, then as what the last turn yielded.
    pub state: Vec<Var>,
    pub init: Vec<Var>,
    /// Whether the loop ends as soon as a turn yields true for the first state, a `bool`.
    pub stops: bool,
    pub body: Block,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Turns {
    /// One `i64` item, from `start` up to but without `end`.
    Range { start: Var, end: Var },
    /// The matches in an [`Access::Many`] table, in order. The item is the row.
    Rows(Probe),
    /// The same, or else one turn for the miss row. The items are whether it is a match, and the row.
    RowsOrMiss(Probe),
}

impl Exit {
    /// The variables that it reads.
    pub fn yielded(&self) -> &[Var] {
        if let Self::Yield(vars) = self { vars } else { &[] }
    }
}

impl Probe {
    fn operands_mut(&mut self) -> Vec<&mut Var> {
        [&mut self.enabled].into_iter().chain(&mut self.keys).collect()
    }

    pub fn operands(&self) -> Vec<Var> {
        [self.enabled].into_iter().chain(self.keys.iter().copied()).collect()
    }
}

impl Op {
    /// The variables that it reads itself, apart from its blocks.
    pub fn operands(&self) -> Vec<Var> {
        match self {
            Self::Input(_) | Self::Members | Self::Miss(_) | Self::Try(_) | Self::Scores(_) => {
                Vec::new()
            }
            Self::Prim(_, args)
            | Self::Call { args, .. }
            | Self::Model { args, .. }
            | Self::Put { args, .. } => args.clone(),
            Self::Find(probe) | Self::Prefetch(probe) => probe.operands(),
            Self::Load { row: var, .. }
            | Self::Member { index: var, .. }
            | Self::If { condition: var, .. } => vec![*var],
            Self::Store { valid, value, .. } => valid.iter().chain([value]).copied().collect(),
            Self::For(repeat) => {
                let source = match &repeat.source {
                    Turns::Range { start, end } => vec![*start, *end],
                    Turns::Rows(probe) | Turns::RowsOrMiss(probe) => probe.operands(),
                };
                [source, repeat.init.clone()].concat()
            }
        }
    }

    /// The same, to be changed.
    pub fn operands_mut(&mut self) -> Vec<&mut Var> {
        match self {
            Self::Input(_) | Self::Members | Self::Miss(_) | Self::Try(_) | Self::Scores(_) => {
                Vec::new()
            }
            Self::Prim(_, args)
            | Self::Call { args, .. }
            | Self::Model { args, .. }
            | Self::Put { args, .. } => args.iter_mut().collect(),
            Self::Find(probe) | Self::Prefetch(probe) => probe.operands_mut(),
            Self::Load { row: var, .. }
            | Self::Member { index: var, .. }
            | Self::If { condition: var, .. } => vec![var],
            Self::Store { valid, value, .. } => valid.iter_mut().chain([value]).collect(),
            Self::For(repeat) => {
                let source = match &mut repeat.source {
                    Turns::Range { start, end } => vec![start, end],
                    Turns::Rows(probe) | Turns::RowsOrMiss(probe) => probe.operands_mut(),
                };
                source.into_iter().chain(&mut repeat.init).collect()
            }
        }
    }

    /// The input that it reads.
    pub fn input(&self) -> Option<usize> {
        if let Self::Input(column) | Self::Member { column, .. } = self {
            Some(*column)
        } else {
            None
        }
    }

    /// The look-up that it makes.
    pub fn probe(&self) -> Option<&Probe> {
        match self {
            Self::Find(probe) => Some(probe),
            Self::For(repeat) => match &repeat.source {
                Turns::Rows(probe) | Turns::RowsOrMiss(probe) => Some(probe),
                Turns::Range { .. } => None,
            },
            _ => None,
        }
    }

    pub fn blocks(&self) -> Vec<&Block> {
        match self {
            Self::If { then, otherwise, .. } => vec![then, otherwise],
            Self::For(repeat) => vec![&repeat.body],
            Self::Try(block) => vec![block],
            _ => Vec::new(),
        }
    }

    pub fn blocks_mut(&mut self) -> Vec<&mut Block> {
        match self {
            Self::If { then, otherwise, .. } => vec![then, otherwise],
            Self::For(repeat) => vec![&mut repeat.body],
            Self::Try(block) => vec![block],
            _ => Vec::new(),
        }
    }

    /// Whether it reads or changes a stream's state.
    pub fn takes_state(&self) -> bool {
        matches!(self, Self::Call { kernel, .. } if kernel.signature().takes_state)
    }

    /// Whether it changes the request's count of steps.
    pub fn counts_steps(&self) -> bool {
        matches!(self, Self::Call { kernel, .. } if kernel.signature().counts_steps)
    }
}

impl Block {
    /// Calls `visit` on this block and on each block inside it.
    pub fn walk<'a>(&'a self, visit: &mut dyn FnMut(&'a Self)) {
        visit(self);
        for block in self.insts.iter().flat_map(|inst| inst.op.blocks()) {
            block.walk(visit);
        }
    }

    /// Whether it or a block inside it has an instruction that passes `test`.
    pub fn has(&self, test: impl Fn(&Op) -> bool) -> bool {
        let mut has = false;
        self.walk(&mut |block| has = has || block.insts.iter().any(|inst| test(&inst.op)));
        has
    }

    /// Whether some path through it can raise a SQL error. A limit that is reached is none.
    pub fn can_fail(&self) -> bool {
        matches!(self.exit, Exit::Trap(_))
            || self.insts.iter().any(|inst| match &inst.op {
                Op::Call { kernel, .. } => kernel.signature().can_fail,
                Op::Try(_) => false,
                op => op.blocks().into_iter().any(Self::can_fail),
            })
    }
}
