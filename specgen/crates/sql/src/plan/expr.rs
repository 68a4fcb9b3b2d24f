//! Scalar expressions, as a graph in which equal ones are one node.

use std::collections::HashMap;
use std::sync::Arc;

use specgen_ir::Cmp;
use specgen_ir::error::Span;
use specgen_ir::types::Type;
use specgen_ir::value::Value;

use crate::functions::BindData;
use crate::model::Embedded;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ExprId(pub u32);

/// Something that gives columns their values: the request, a step, or a lambda.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Binder(pub u32);

impl Binder {
    pub const REQUEST: Self = Self(0);
    /// The table of [`Op::Slot`]s. No expression lists it, as they are in scope everywhere.
    pub const SLOTS: Self = Self(u32::MAX);
}

/// The column of a step that says whether it found a row.
pub const FOUND: usize = usize::MAX;

/// A table's `rowid`.
pub const ROW_ID: usize = usize::MAX - 1;

/// The column of [`Binder::REQUEST`] that counts its rows, a BIGINT. Only with `group`.
pub const MEMBERS: usize = usize::MAX - 2;

/// The number of rows that a [`Step::Keep`](super::Step::Keep) holds.
pub const COUNT: usize = usize::MAX - 3;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    Column(Binder, usize),
    /// An input of one of the request's rows. Its argument is that row's position from 0, a BIGINT
    /// that is not NULL. Only with `group`.
    Member(usize),
    /// The element of a kept list at a position from 0.
    At,
    /// The first or the last place in an order of kept rows whose keys equal some values. It takes
    /// the order, and then each list of keys with its value.
    Seek {
        is_last: bool,
    },
    Constant(Value),
    /// A value of the data that is the same for all requests: a column of one of the plan's `slots`.
    Slot {
        number: usize,
        field: usize,
    },
    Cast {
        is_try: bool,
    },
    Compare(Cmp),
    /// `IS NOT DISTINCT FROM`.
    Same,
    And,
    Or,
    Not,
    IsNull,
    /// The needle, then the list.
    In,
    /// Pairs of WHEN and THEN, then the ELSE.
    Case,
    Coalesce,
    Try,
    Call {
        name: Arc<str>,
        data: Arc<BindData>,
    },
    /// What stands for a model that the query spells out.
    Embedded(Embedded),
    /// Its argument is the body, and its type the body's. An unused parameter has no type.
    Lambda {
        binder: Binder,
        params: Vec<Option<Type>>,
    },
}

#[derive(Clone, Debug)]
pub struct Expr {
    pub op: Op,
    pub args: Vec<ExprId>,
    pub ty: Type,
    /// The binders whose columns it reads, in order.
    pub reads: Vec<Binder>,
    /// The number of nodes that its SQL would have.
    pub size: usize,
    /// Whether its value can come from a NULL that the query spells or implies, as a CASE does.
    pub has_null_literal: bool,
    pub has_slot: bool,
    /// Where the query first has it.
    pub span: Option<Span>,
}

#[derive(Clone, Default)]
pub struct Exprs {
    nodes: Vec<Expr>,
    ids: HashMap<(Op, Vec<ExprId>, Type), ExprId>,
}

impl std::ops::Index<ExprId> for Exprs {
    type Output = Expr;

    fn index(&self, id: ExprId) -> &Expr {
        &self.nodes[id.0 as usize]
    }
}

impl Exprs {
    /// Whether a static table became a kernel's weights, which takes knowing its values.
    pub fn has_table_kernel(&self) -> bool {
        let mut ops = self.nodes.iter().map(|node| &node.op);
        ops.any(|op| matches!(op, Op::Embedded(Embedded::Product(_) | Embedded::Candidates(_))))
    }

    /// The node as it is, with nothing folded.
    pub fn intern(&mut self, op: Op, args: Vec<ExprId>, ty: Type, span: Option<Span>) -> ExprId {
        *self.ids.entry((op, args, ty)).or_insert_with_key(|(op, args, ty)| {
            let operands = || args.iter().map(|arg| &self.nodes[arg.0 as usize]);
            let mut reads: Vec<Binder> = operands().flat_map(|arg| arg.reads.clone()).collect();
            match op {
                Op::Column(binder, _) => reads.push(*binder),
                Op::Member(_) => reads.push(Binder::REQUEST),
                Op::Lambda { binder, .. } => reads.retain(|other| other != binder),
                _ => {}
            }
            reads.sort();
            reads.dedup();
            let size = operands().fold(1, |size: usize, arg| size.saturating_add(arg.size));
            let has_null_literal = match op {
                Op::Constant(value) => *value == Value::Null,
                Op::Slot { .. } => true,
                Op::Case => args
                    .chunks(2)
                    .any(|arm| self.nodes[arm[arm.len() - 1].0 as usize].has_null_literal),
                Op::Coalesce => operands().next_back().is_some_and(|arg| arg.has_null_literal),
                Op::Same | Op::IsNull | Op::Member(_) => false,
                _ => operands().any(|arg| arg.has_null_literal),
            };
            let has_slot = matches!(op, Op::Slot { .. }) || operands().any(|arg| arg.has_slot);
            let span = span.or_else(|| operands().find_map(|arg| arg.span.clone()));
            let (op, args, ty) = (op.clone(), args.clone(), ty.clone());
            self.nodes.push(Expr { op, args, ty, reads, size, has_null_literal, has_slot, span });
            ExprId(self.nodes.len() as u32 - 1)
        })
    }

    pub fn constant(&mut self, ty: &Type, value: Value) -> ExprId {
        self.intern(Op::Constant(value), Vec::new(), ty.clone(), None)
    }

    pub fn boolean(&mut self, value: bool) -> ExprId {
        self.constant(&Type::Boolean, Value::Bool(value))
    }

    pub fn column(&mut self, binder: Binder, index: usize, ty: &Type) -> ExprId {
        self.intern(Op::Column(binder, index), Vec::new(), ty.clone(), None)
    }

    pub fn found(&mut self, binder: Binder) -> ExprId {
        self.column(binder, FOUND, &Type::Boolean)
    }

    pub fn value_of(&self, id: ExprId) -> Option<&Value> {
        if let Op::Constant(value) = &self[id].op { Some(value) } else { None }
    }

    /// Whether it reads `binder`, and no other.
    pub fn is_of(&self, id: ExprId, binder: Binder) -> bool {
        match binder {
            Binder::SLOTS => self[id].has_slot && self[id].reads.is_empty(),
            _ => self[id].reads == [binder],
        }
    }

    pub fn reads(&self, id: ExprId, binder: Binder) -> bool {
        if binder == Binder::SLOTS { self[id].has_slot } else { self[id].reads.contains(&binder) }
    }

    /// The one binder that it reads.
    pub fn owner(&self, id: ExprId) -> Option<Binder> {
        let first = self[id].reads.first().copied().unwrap_or(Binder::SLOTS);
        self.is_of(id, first).then_some(first)
    }

    /// Whether it reads none of `binders`.
    pub fn is_free_of(&self, id: ExprId, binders: &[Binder]) -> bool {
        !self[id].reads.iter().any(|binder| binders.contains(binder))
    }

    /// The terms of nested ANDs, in order.
    pub fn conjuncts(&self, id: ExprId) -> Vec<ExprId> {
        match self[id].op {
            // The bound keeps a shared term from being listed exponentially often.
            Op::And if self[id].size < 1 << 20 => {
                self[id].args.iter().flat_map(|&arg| self.conjuncts(arg)).collect()
            }
            Op::Constant(Value::Bool(true)) => Vec::new(),
            _ => vec![id],
        }
    }
}
