//! Writes IR, folding constants and sharing equal instructions as it goes.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use specgen_runtime::Arena;

use super::{
    Cmp, Inst, Kernel, Model, Native, Op, Prim, Probe, Series, Site, TableId, Ty, Var, VarInfo,
};
use crate::types::{Int, Type};
use crate::value::Value;

/// A nullable value: `value` counts only when `valid` is true.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Lane {
    pub valid: Var,
    pub value: Var,
}

impl From<Var> for Lane {
    fn from(value: Var) -> Self {
        Self { valid: Var::TRUE, value }
    }
}

impl Var {
    /// Every [`Builder`] starts with these two constants.
    pub const FALSE: Self = Self(0);
    pub const TRUE: Self = Self(1);
}

/// What a scope can remember the results of.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Key {
    Prim(Prim, Vec<Var>, Vec<Ty>),
    Call(*const Kernel, Vec<Var>),
    Load(TableId, usize, Var),
    Members,
    Member(usize, Var),
    Find(Probe),
    Miss(TableId),
    Model(usize, Vec<Var>),
    /// A `bool` that is known to be true.
    Holds(Var),
    /// Whatever the builder's user numbers.
    Memo(u64),
}

#[derive(Default)]
pub(super) struct Scope {
    pub insts: Vec<Inst>,
    /// What was learnt here, and what each entry hid.
    pub learnt: Vec<(Key, Option<Vec<Var>>)>,
}

/// A constant's kernel may use this much memory before it is left for run time.
const FOLDING_LIMIT: usize = 1 << 16;

pub struct Builder {
    pub(super) vars: Vec<VarInfo>,
    pub(super) models: Vec<Arc<Model>>,
    pub(super) scopes: Vec<Scope>,
    pub(super) known: FxHashMap<Key, Vec<Var>>,
    constants: FxHashMap<(Ty, Value), Var>,
    ranges: FxHashMap<Var, (i128, i128)>,
    definitions: FxHashMap<Var, (Prim, Vec<Var>)>,
    pub(super) origins: FxHashMap<Var, (&'static Kernel, Vec<Var>)>,
    /// The number of loops around what is being written.
    pub(super) loops: usize,
    /// Names new variables, and places new traps.
    pub site: Site,
    /// `None` stands for UTC.
    pub zone: Option<Arc<Zone>>,
    pub all_zones: Option<AllZones>,
    /// In a program for a pack: a table with no rows, and the values that its miss row is to hold.
    pub(super) slots: Option<(TableId, Vec<Series>)>,
}

/// Gives the runtime's table of every zone that DuckDB knows, which takes seconds to make.
pub type AllZones = fn() -> crate::error::Result<Value>;

/// The time zone that a program is written for.
pub struct Zone {
    pub name: String,
    /// A list of the seconds at which its offset changes.
    pub changes: Value,
    /// A list of the offset before each change, and after the last.
    pub offsets: Value,
}

impl Default for Builder {
    fn default() -> Self {
        let mut builder = Self {
            vars: Vec::new(),
            models: Vec::new(),
            scopes: vec![Scope::default()],
            known: FxHashMap::default(),
            constants: FxHashMap::default(),
            ranges: FxHashMap::default(),
            definitions: FxHashMap::default(),
            origins: FxHashMap::default(),
            loops: 0,
            site: Site::default(),
            zone: None,
            all_zones: None,
            slots: None,
        };
        builder.literal(false);
        builder.literal(true);
        builder
    }
}

impl Builder {
    pub fn is_in_loop(&self) -> bool {
        self.loops > 0
    }

    pub fn ty(&self, var: Var) -> &Ty {
        &self.vars[var.0 as usize].ty
    }

    pub fn name(&self, var: Var) -> Arc<str> {
        self.vars[var.0 as usize].name.clone()
    }

    /// The value of `var`, if it is a constant.
    pub fn value_of(&self, var: Var) -> Option<&Value> {
        self.vars[var.0 as usize].constant.as_ref()
    }

    /// The least and the greatest value that an integer can have where it is not NULL.
    pub fn range(&self, var: Var) -> Option<(i128, i128)> {
        match (self.value_of(var), self.ty(var)) {
            (Some(value), _) => value.as_int().map(|value| (value, value)),
            (_, Ty::Int(int)) => self.ranges.get(&var).copied().or(int.range()),
            (_, Ty::Bool) => Some((0, 1)),
            _ => None,
        }
    }

    /// Records a range that the instruction which defines `var` guarantees.
    pub fn assume_range(&mut self, var: Var, low: i128, high: i128) {
        let (least, most) = self.range(var).unwrap_or((low, high));
        if low.max(least) <= high.min(most) {
            self.ranges.insert(var, (low.max(least), high.min(most)));
        }
    }

    /// Whether every value of the integer `var` is a value of `int`.
    pub fn fits(&self, var: Var, int: Int) -> bool {
        self.range(var).is_some_and(|range| within(range, int))
    }

    /// Whether `var` is an input's value or flag, as the request gave it.
    pub fn is_input(&self, var: Var) -> bool {
        let mut insts = self.scopes.iter().flat_map(|scope| &scope.insts);
        insts.any(|inst| matches!(inst.op, Op::Input(_)) && inst.results.contains(&var))
    }

    /// The primitive and the operands that define `var`, if one does.
    pub fn definition(&self, var: Var) -> Option<(Prim, &[Var])> {
        self.definitions.get(&var).map(|(prim, args)| (*prim, &args[..]))
    }

    /// The kernel and the arguments whose result `var` holds wherever it is not NULL, if known.
    pub fn origin(&self, var: Var) -> Option<(&'static Kernel, &[Var])> {
        self.origins.get(&var).map(|(kernel, args)| (*kernel, &args[..]))
    }

    pub fn fresh(&mut self, ty: Ty) -> Var {
        self.vars.push(VarInfo { ty, name: self.site.column.clone(), constant: None });
        Var(self.vars.len() as u32 - 1)
    }

    pub fn rename(&mut self, var: Var, name: &Arc<str>) {
        if self.value_of(var).is_none() {
            self.vars[var.0 as usize].name = name.clone();
        }
    }

    /// A constant that is not NULL.
    pub fn constant(&mut self, ty: Ty, value: Value) -> Var {
        *self.constants.entry((ty, value)).or_insert_with_key(|(ty, value)| {
            let constant = Some(value.clone());
            self.vars.push(VarInfo { ty: ty.clone(), name: "".into(), constant });
            Var(self.vars.len() as u32 - 1)
        })
    }

    /// A constant of a Rust type: `b.literal(1_i64)`, `b.literal("%Y")`, `b.literal(&bytes[..])`.
    pub fn literal<'a, T: Native<'a>>(&mut self, value: T) -> Var {
        let ty = T::ty().expect("a literal has a type of its own");
        self.constant(ty, value.into_value())
    }

    /// An integer constant of the same type as `like`.
    pub fn int_like(&mut self, like: Var, value: i128) -> Var {
        let wide = self.literal(value);
        self.convert(wide, self.ty(like).clone())
    }

    pub fn placeholder(&mut self, ty: Ty) -> Var {
        let value = ty.placeholder();
        self.constant(ty, value)
    }

    /// A constant of a SQL type, which may be NULL.
    pub fn sql_constant(&mut self, ty: &Type, value: Value) -> Lane {
        match value {
            Value::Null => Lane { valid: Var::FALSE, value: self.placeholder(Ty::of(ty)) },
            value => self.constant(Ty::of(ty), value).into(),
        }
    }

    pub fn null(&mut self, ty: &Type) -> Lane {
        self.sql_constant(ty, Value::Null)
    }

    /// Appends an instruction as it is.
    pub fn push(&mut self, op: Op, types: impl IntoIterator<Item = Ty>) -> Vec<Var> {
        let results: Vec<Var> = types.into_iter().map(|ty| self.fresh(ty)).collect();
        self.keep(Inst { results: results.clone(), op });
        results
    }

    /// Appends an instruction whose results exist.
    pub fn keep(&mut self, inst: Inst) {
        self.scope().insts.push(inst);
    }

    pub(super) fn scope(&mut self) -> &mut Scope {
        self.scopes.last_mut().expect("the body's scope is never closed")
    }

    pub(super) fn learn(&mut self, key: Key, vars: Vec<Var>) {
        let hidden = self.known.insert(key.clone(), vars);
        self.scope().learnt.push((key, hidden));
    }

    pub(super) fn shared(&mut self, key: Key, op: Op, types: Vec<Ty>) -> Vec<Var> {
        if let Some(results) = self.known.get(&key) {
            return results.clone();
        }
        let results = self.push(op, types);
        self.learn(key, results.clone());
        results
    }

    /// Keeps `lane` under `key` until the current block ends.
    pub fn remember(&mut self, key: u64, lane: Lane) {
        self.learn(Key::Memo(key), vec![lane.valid, lane.value]);
    }

    pub fn recall(&self, key: u64) -> Option<Lane> {
        let vars = self.known.get(&Key::Memo(key))?;
        Some(Lane { valid: self.settled(vars[0]), value: vars[1] })
    }

    /// `TRUE` if a guard has shown `flag` to hold, and else `flag`.
    pub(super) fn settled(&self, flag: Var) -> Var {
        if self.known.contains_key(&Key::Holds(flag)) { Var::TRUE } else { flag }
    }

    pub(super) fn prim(&mut self, prim: Prim, args: &[Var], types: Vec<Ty>) -> Vec<Var> {
        let values: Option<Vec<&Value>> = args.iter().map(|&arg| self.value_of(arg)).collect();
        if let Some(values) = values.and_then(|values| prim.eval(&values, types.last()?)) {
            return types.into_iter().zip(values).map(|(ty, v)| self.constant(ty, v)).collect();
        }
        let key = Key::Prim(prim, args.to_vec(), types.clone());
        let results = self.shared(key, Op::Prim(prim, args.to_vec()), types);
        if let [result] = results[..] {
            self.definitions.insert(result, (prim, args.to_vec()));
            if let (Ty::Int(int), Some(range)) = (self.ty(result), self.range_after(prim, args))
                && within(range, *int)
            {
                self.assume_range(result, range.0, range.1);
            }
        }
        results
    }

    /// The range of an integer operation's result if nothing wraps.
    fn range_after(&self, prim: Prim, args: &[Var]) -> Option<(i128, i128)> {
        let (low, high) = self.range(*args.get(usize::from(prim == Prim::Select))?)?;
        let (least, most) = self.range(*args.last()?)?;
        let corners = |op: fn(i128, i128) -> Option<i128>| {
            let all = [op(low, least)?, op(low, most)?, op(high, least)?, op(high, most)?];
            Some((all.into_iter().min()?, all.into_iter().max()?))
        };
        match prim {
            Prim::Convert => Some((low, high)),
            Prim::Select => Some((low.min(least), high.max(most))),
            Prim::Neg => Some((high.checked_neg()?, low.checked_neg()?)),
            Prim::Add => corners(i128::checked_add),
            Prim::Sub => corners(i128::checked_sub),
            Prim::Mul => corners(i128::checked_mul),
            Prim::Div => corners(i128::checked_div),
            Prim::Rem => Some((if low < 0 { 1 - most } else { 0 }, most - 1)),
            Prim::And if least >= 0 => Some((0, most)),
            _ => None,
        }
    }

    /// An arithmetic or bitwise primitive, whose result has its operands' type.
    pub fn arithmetic(&mut self, prim: Prim, args: &[Var]) -> Var {
        self.prim(prim, args, vec![self.ty(args[0]).clone()])[0]
    }

    /// The same on integers, but only if their ranges show that it cannot wrap.
    pub fn exact(&mut self, prim: Prim, args: &[Var]) -> Option<Var> {
        let Ty::Int(int) = self.ty(args[0]) else { return None };
        within(self.range_after(prim, args)?, *int).then(|| self.arithmetic(prim, args))
    }

    /// Rust's `as`.
    pub fn convert(&mut self, value: Var, ty: Ty) -> Var {
        if *self.ty(value) == ty { value } else { self.prim(Prim::Convert, &[value], vec![ty])[0] }
    }

    pub fn compare(&mut self, cmp: Cmp, a: Var, b: Var) -> Var {
        self.prim(Prim::Compare(cmp), &[a, b], vec![Ty::Bool])[0]
    }

    /// Calls a function of the runtime. The lane is NULL only if the kernel gives `None`.
    pub fn call(&mut self, kernel: &'static Kernel, args: &[Var]) -> Lane {
        let signature = kernel.signature();
        let types: Vec<Ty> = args.iter().map(|&arg| self.ty(arg).clone()).collect();
        let types = if *kernel == super::CONCAT { &types[..1] } else { &types };
        let ty = signature.result_for(types).unwrap_or_else(|| {
            panic!("`{}` cannot be called with {types:?}", kernel.name());
        });
        if signature.takes_state {
            let op = Op::Call { kernel, args: args.to_vec(), site: self.site.clone() };
            return lane(&self.push(op, lane_types(signature.nullable, ty)));
        }
        let values: Option<Vec<&Value>> = args.iter().map(|&arg| self.value_of(arg)).collect();
        match values.map(|values| kernel.eval(&values, &Arena::with_limit(FOLDING_LIMIT))) {
            Some(Ok(Value::Null)) => Lane { valid: Var::FALSE, value: self.placeholder(ty) },
            Some(Ok(value)) => self.constant(ty, value).into(),
            // An error is raised only if a request gets here.
            Some(Err(_)) | None => {
                let op = Op::Call { kernel, args: args.to_vec(), site: self.site.clone() };
                let key = Key::Call(kernel, args.to_vec());
                let result = lane(&self.shared(key, op, lane_types(signature.nullable, ty)));
                self.origins.insert(result.value, (kernel, args.to_vec()));
                result
            }
        }
    }

    pub fn model(&mut self, model: &Arc<Model>, args: &[Var]) -> Vec<Var> {
        let known = self.models.iter().position(|other| Arc::ptr_eq(other, model));
        let index = known.unwrap_or_else(|| {
            self.models.push(model.clone());
            self.models.len() - 1
        });
        let op = Op::Model { model: index, args: args.to_vec() };
        self.shared(Key::Model(index, args.to_vec()), op, model.results.clone())
    }

    pub fn input(&mut self, column: usize, ty: &Type, nullable: bool) -> Lane {
        lane(&self.push(Op::Input(column), lane_types(nullable, Ty::of(ty))))
    }

    /// The number of the request's rows, as an `i64`.
    pub fn members(&mut self) -> Var {
        let count = self.shared(Key::Members, Op::Members, vec![Ty::I64])[0];
        self.assume_range(count, 1, 1 << 48);
        count
    }

    /// A column of the request's row at an `i64` index from 0.
    pub fn member(&mut self, column: usize, index: Var, ty: &Type, nullable: bool) -> Lane {
        let (key, op) = (Key::Member(column, index), Op::Member { column, index });
        lane(&self.shared(key, op, lane_types(nullable, Ty::of(ty))))
    }

    /// Whether a row matches, and that row or else the miss row.
    pub fn find(&mut self, probe: Probe) -> (Var, Var) {
        let types = vec![Ty::Bool, Ty::Row(probe.table)];
        let results = self.shared(Key::Find(probe.clone()), Op::Find(probe), types);
        (results[0], results[1])
    }

    pub fn load(&mut self, row: Var, column: usize, ty: &Type, nullable: bool) -> Lane {
        let Ty::Row(table) = *self.ty(row) else { panic!("a load needs a row") };
        let (key, op) = (Key::Load(table, column, row), Op::Load { table, column, row });
        lane(&self.shared(key, op, lane_types(nullable, Ty::of(ty))))
    }

    /// The number of elements of a list, as an `i64`.
    pub fn length(&mut self, list: Var) -> Var {
        let length = self.prim(Prim::Length, &[list], vec![Ty::I64])[0];
        self.assume_range(length, 0, 1 << 48);
        length
    }

    /// The element at an `i64` index from 0; NULL outside the list.
    pub fn element(&mut self, list: Var, index: Var) -> Lane {
        let Ty::List(element) = self.ty(list) else { panic!("an element needs a list") };
        let at = self.value_of(index).and_then(|index| usize::try_from(index.as_int()?).ok());
        let types = lane_types(true, Ty::of(element));
        at.and_then(|at| self.packed(list)?.get(at).copied())
            .unwrap_or_else(|| lane(&self.prim(Prim::Element, &[list, index], types)))
    }

    pub fn field(&mut self, value: Var, index: usize) -> Lane {
        let Ty::Struct(fields) = self.ty(value) else { panic!("a field needs a struct") };
        let types = lane_types(true, Ty::of(&fields[index].1));
        match self.packed(value) {
            Some(fields) => fields[index],
            None => lane(&self.prim(Prim::Field(index), &[value], types)),
        }
    }

    /// The items of a list or a struct that [`Builder::pack`] made.
    pub fn packed(&self, value: Var) -> Option<Vec<Lane>> {
        let (Prim::Pack, args) = self.definition(value)? else { return None };
        Some(args.chunks(2).map(lane).collect())
    }

    /// A list, an array or a struct of type `ty`.
    pub fn pack(&mut self, ty: &Type, items: &[Lane]) -> Var {
        let args: Vec<Var> = items.iter().flat_map(|item| [item.valid, item.value]).collect();
        self.prim(Prim::Pack, &args, vec![Ty::of(ty)])[0]
    }

    /// An empty list to fill with [`Builder::append`], with a guess at its length.
    pub fn buffer(&mut self, element: &Type, capacity: Var) -> Var {
        let ty = Ty::Buffer(Arc::new(element.stored()));
        self.push(Op::Prim(Prim::Buffer, vec![capacity]), [ty])[0]
    }

    pub fn append(&mut self, buffer: Var, item: Lane) {
        self.push(Op::Prim(Prim::Push, vec![buffer, item.valid, item.value]), []);
    }

    pub fn peek(&mut self, buffer: Var, index: Var) -> Var {
        let Ty::Buffer(element) = self.ty(buffer) else { panic!("not a buffer") };
        self.push(Op::Prim(Prim::Peek, vec![buffer, index]), [Ty::of(element)])[0]
    }

    pub fn finish(&mut self, buffer: Var) -> Var {
        let Ty::Buffer(element) = self.ty(buffer).clone() else { panic!("not a buffer") };
        self.push(Op::Prim(Prim::Finish, vec![buffer]), [Ty::List(element)])[0]
    }
}

fn within((low, high): (i128, i128), int: Int) -> bool {
    int.range().map_or(low >= 0, |(least, most)| least <= low && high <= most)
}

fn lane_types(nullable: bool, ty: Ty) -> Vec<Ty> {
    if nullable { vec![Ty::Bool, ty] } else { vec![ty] }
}

pub(super) fn lane(results: &[Var]) -> Lane {
    match *results {
        [valid, value] => Lane { valid, value },
        _ => results[0].into(),
    }
}
