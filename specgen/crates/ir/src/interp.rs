//! Runs a verified program plainly: the oracle for emitted code.
//!
//! It knows nothing of the tables' layouts or the models' kernels, so that it can check them.

use std::cell::{Cell, OnceCell};
use std::collections::BTreeMap;

use specgen_runtime::__v1::order::SqlOrd;
use specgen_runtime::__v1::stream::{Layout, Live, State, all_layouts};
use specgen_runtime::__v1::{Cause, Full, call, work};
use specgen_runtime::Arena;
use specgen_runtime::TrapKind;

use crate::requests::Key;
use crate::value::Value;
use crate::{
    Access, Block, Cmp, Exit, Failure, Inst, Loop, Op, Prim, Probe, Program, Site, Table, Turns,
    Var, Verified,
};

/// What one request gives: its rows, or the class of its error.
pub type Answer = Result<Vec<Vec<Value>>, TrapKind>;

/// A request with DuckDB's answer, which the interpreter also gave.
#[derive(Clone, Debug, PartialEq)]
pub struct Example {
    /// A value for each input column, for one row after another.
    pub request: Vec<Value>,
    /// The rows are in the order that the program gives them, and each value is
    /// [`Value::same_answer`] as the program's.
    pub answer: Answer,
}

/// A table is scanned this often before it gets a map, which a few requests would not repay.
const SCANS: usize = 64;

/// Runs one request. An [`Interpreter`] is quicker for many.
pub fn run(program: &Verified, request: &[Value]) -> Result<Vec<Vec<Value>>, Failure> {
    Interpreter::new(program).run(request)
}

/// Runs a program on one request after another.
pub struct Interpreter<'a> {
    program: &'a Program,
    indexes: Vec<Index>,
    /// A row is its position in its table, and the miss row is NULL.
    vars: Vec<Value>,
    buffers: BTreeMap<Var, Vec<Value>>,
    stored: Vec<Value>,
    emitted: Vec<Vec<Value>>,
    arena: Arena,
    turns: usize,
    /// The events so far, if the program has a stream. It is the runtime's own, so only DuckDB checks it.
    pub state: Option<Live>,
    layouts: Vec<Layout>,
}

#[derive(Default)]
struct Index {
    scans: Cell<usize>,
    map: OnceCell<BTreeMap<Key, Vec<usize>>>,
}

/// What a block yielded; `None` if it ended the turn or the request.
type Flow = Result<Option<Vec<Value>>, Failure>;

impl<'a> Interpreter<'a> {
    pub fn new(program: &'a Verified) -> Self {
        Self::with_limit(program, Arena::DEFAULT_LIMIT)
    }

    /// A request traps as if its arena were full once a function needs more than `limit` bytes,
    /// or its loops have made that many turns.
    pub fn with_limit(program: &'a Verified, limit: usize) -> Self {
        let constants = program.vars.iter().map(|var| var.constant.clone());
        Self {
            program,
            indexes: program.tables.iter().map(|_| Index::default()).collect(),
            vars: constants.map(|value| value.unwrap_or(Value::Null)).collect(),
            buffers: BTreeMap::new(),
            stored: vec![Value::Null; program.outputs.len()],
            emitted: Vec::new(),
            arena: Arena::with_limit(limit),
            turns: 0,
            layouts: program.stream.iter().flat_map(|it| all_layouts(&it.description)).collect(),
            state: program
                .stream
                .as_ref()
                .map(|it| Live::new(&it.description, State::DEFAULT_LIMIT)),
        }
    }

    /// As [`Arena::set_work_limit`] does for emitted code.
    pub fn set_work_limit(&mut self, steps: u64) {
        self.arena.set_work_limit(steps);
    }

    /// The rows for a request, which holds a value for each input column of each of its rows.
    /// An event is then recorded.
    pub fn run(&mut self, request: &[Value]) -> Result<Vec<Vec<Value>>, Failure> {
        self.answer(request, true)
    }

    /// The same, but an event is not recorded.
    pub fn peek(&mut self, request: &[Value]) -> Result<Vec<Vec<Value>>, Failure> {
        self.answer(request, false)
    }

    fn answer(&mut self, request: &[Value], records: bool) -> Result<Vec<Vec<Value>>, Failure> {
        self.turns = 0;
        work::begin(&self.arena);
        let flow = self.block(&self.program.body, request);
        let rows = std::mem::take(&mut self.emitted);
        if let Some(Err(trap)) =
            self.state.as_mut().map(|live| live.finish(records && flow.is_ok()))
        {
            let site = Site { column: trap.column().into(), operation: trap.operation().into() };
            return Err(Failure { kind: trap.kind(), cause: trap.cause().to_owned(), site });
        }
        flow.map(|_| rows)
    }

    fn get(&self, var: Var) -> &Value {
        &self.vars[var.0 as usize]
    }

    fn holds(&self, flag: Var) -> bool {
        *self.get(flag) == Value::Bool(true)
    }

    fn int(&self, var: Var) -> i128 {
        self.get(var).as_int().expect("verified")
    }

    fn values(&self, vars: &[Var]) -> Vec<Value> {
        vars.iter().map(|&var| self.get(var).clone()).collect()
    }

    fn borrowed(&self, vars: &[Var]) -> Vec<&Value> {
        vars.iter().map(|&var| self.get(var)).collect()
    }

    fn set(&mut self, vars: &[Var], values: Vec<Value>) {
        for (var, value) in vars.iter().zip(values) {
            self.vars[var.0 as usize] = value;
        }
    }

    fn nullable(&self, valid: Option<Var>, value: Var) -> Value {
        if valid.is_none_or(|flag| self.holds(flag)) {
            self.get(value).clone()
        } else {
            Value::Null
        }
    }

    /// A value that may be NULL as `results` hold it: with a flag if there are two.
    fn lanes(&self, value: Value, results: &[Var]) -> Vec<Value> {
        let flag = Value::Bool(!value.is_null());
        let last = results[results.len() - 1];
        let value = if value.is_null() { self.program[last].ty.placeholder() } else { value };
        if results.len() == 2 { vec![flag, value] } else { vec![value] }
    }

    fn block(&mut self, block: &Block, request: &[Value]) -> Flow {
        for inst in &block.insts {
            let Some(values) = self.inst(inst, request)? else { return Ok(None) };
            self.set(&inst.results, values);
        }
        match &block.exit {
            Exit::Yield(vars) => return Ok(Some(self.values(vars))),
            Exit::Trap(failure) => return Err(failure.clone()),
            Exit::Emit => self.emitted.push(self.stored.clone()),
            Exit::Skip => {}
        }
        Ok(None)
    }

    fn inst(&mut self, Inst { results, op }: &Inst, request: &[Value]) -> Flow {
        Ok(Some(match op {
            Op::Input(column) => self.lanes(request[*column].clone(), results),
            Op::Members => vec![position(request.len() / self.program.inputs.len())],
            Op::Member { column, index } => {
                let mut rows = request.chunks(self.program.inputs.len());
                let row = usize::try_from(self.int(*index)).ok().and_then(|at| rows.nth(at));
                self.lanes(row.unwrap_or(request)[*column].clone(), results)
            }
            Op::Prim(prim, args) => self.prim(*prim, args, results),
            Op::Call { kernel, args, site } => {
                call::begin(&mut self.arena);
                let args = Vec::from_iter(args.iter().map(|arg| &self.vars[arg.0 as usize]));
                let state = self.state.as_mut().map(|live| (live, &self.layouts[..]));
                let value = (kernel.run)(&args, &self.arena, state);
                self.lanes(value.map_err(|cause| failure(cause, site))?, results)
            }
            Op::Model { model, args } => self.program.models[*model].eval(&self.borrowed(args)),
            Op::Find(probe) => {
                let row = self.matches(probe).first().copied();
                vec![Value::Bool(row.is_some()), row.map_or(Value::Null, position)]
            }
            Op::Miss(_) => vec![Value::Null],
            Op::Load { table, column, row } => {
                let series = &self.program[*table].columns[*column];
                let row = self.get(*row).as_int();
                let value = row.map_or(&series.miss, |row| &series.values[row as usize]);
                self.lanes(value.clone(), results)
            }
            Op::If { condition, then, otherwise } => {
                return self.block(if self.holds(*condition) { then } else { otherwise }, request);
            }
            Op::For(repeat) => self.repeat(repeat, request)?,
            Op::Try(block) => match self.block(block, request) {
                Err(trap) if !trap.kind.is_limit() => self.lanes(Value::Null, results),
                flow => return flow,
            },
            Op::Store { column, valid, value } => {
                self.stored[*column] = self.nullable(*valid, *value);
                Vec::new()
            }
            Op::Prefetch(_) | Op::Put { .. } | Op::Scores(_) => unreachable!("only a pass has it"),
        }))
    }

    fn prim(&mut self, prim: Prim, args: &[Var], results: &[Var]) -> Vec<Value> {
        match prim {
            Prim::Buffer => drop(self.buffers.insert(results[0], Vec::new())),
            Prim::Push => {
                let item = self.nullable(Some(args[1]), args[2]);
                self.buffers.entry(args[0]).or_default().push(item);
            }
            Prim::Peek => {
                let item = self.buffers[&args[0]].get(self.int(args[1]) as usize).cloned();
                return self.lanes(item.unwrap_or(Value::Null), results);
            }
            Prim::Finish => {
                return vec![Value::List(self.buffers.remove(&args[0]).expect("verified").into())];
            }
            _ => {
                let ty = &self.program[results[results.len() - 1]].ty;
                return prim.eval(&self.borrowed(args), ty).expect("verified");
            }
        }
        Vec::new()
    }

    fn repeat(&mut self, repeat: &Loop, request: &[Value]) -> Result<Vec<Value>, Failure> {
        let turns: Box<dyn Iterator<Item = Vec<Value>>> = match &repeat.source {
            Turns::Range { start, end } => {
                Box::new((self.int(*start)..self.int(*end)).map(|index| vec![Value::Int(index)]))
            }
            Turns::Rows(probe) => {
                Box::new(self.matches(probe).into_iter().map(|row| vec![position(row)]))
            }
            Turns::RowsOrMiss(probe) => {
                let rows = self.matches(probe);
                let miss = rows.is_empty().then(|| vec![Value::Bool(false), Value::Null]);
                let rows = rows.into_iter().map(|row| vec![Value::Bool(true), position(row)]);
                Box::new(rows.chain(miss))
            }
        };
        let mut state = self.values(&repeat.init);
        for items in turns {
            self.turns += 1;
            if self.turns > self.arena.limit() {
                return Err(failure(Full.into(), &Site::default()));
            }
            self.set(&repeat.items, items);
            self.set(&repeat.state, state);
            // Only a loop with no state can end a turn without yielding.
            state = self.block(&repeat.body, request)?.unwrap_or_default();
            if repeat.stops && state[0] == Value::Bool(true) {
                break;
            }
        }
        Ok(state)
    }

    /// The positions of the rows that a probe matches, in order.
    fn matches(&self, probe: &Probe) -> Vec<usize> {
        if !self.holds(probe.enabled) {
            return Vec::new();
        }
        let table = &self.program[probe.table];
        let (keys, rest) = probe.keys.split_at(table.keys.len());
        let rows = self.indexes[probe.table.0 as usize].equal(table, Key(self.values(keys)));
        let Access::Nearest { order, cmp } = &table.access else { return rows };
        let wanted = self.get(rest[0]);
        let passing = rows.into_iter().filter(|&row| cmp.holds(wanted.sql_cmp(&order.values[row])));
        let nearest = passing.min_by(|&a, &b| {
            let ascending = order.values[a].sql_cmp(&order.values[b]);
            if matches!(cmp, Cmp::Lt | Cmp::Le) { ascending } else { ascending.reverse() }
        });
        nearest.into_iter().collect()
    }
}

impl Index {
    /// The rows whose keys equal `key`.
    fn equal(&self, table: &Table, key: Key) -> Vec<usize> {
        if self.scans.replace(self.scans.get().saturating_add(1)) < SCANS {
            let pairs = || table.keys.iter().zip(&key.0);
            let is_equal = |&row: &usize| pairs().all(|(keys, key)| keys.values[row].sql_eq(key));
            return (0..table.rows).filter(is_equal).collect();
        }
        let map = self.map.get_or_init(|| {
            let mut map = BTreeMap::<_, Vec<_>>::new();
            for row in 0..table.rows {
                let key = table.keys.iter().map(|keys| keys.values[row].clone());
                map.entry(Key(key.collect())).or_default().push(row);
            }
            map
        });
        map.get(&key).cloned().unwrap_or_default()
    }
}

fn position(row: usize) -> Value {
    Value::Int(row as i128)
}

fn failure(cause: Cause, site: &Site) -> Failure {
    Failure { kind: cause.kind(), cause: cause.text().to_owned(), site: site.clone() }
}
