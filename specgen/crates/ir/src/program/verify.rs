//! Checks a program before a backend sees it. [`Law`] lists what is checked.

mod data;
mod ops;

use std::fmt;

use super::{Block, Exit, Inst, Loop, Op, Program, Turns, Ty, Var};
use crate::error::{Error, Result};

/// A program that has passed the verifier: all that the backends accept.
#[derive(Clone, Debug)]
pub struct Verified(Program);

impl Verified {
    /// The program, to be changed and verified again.
    pub fn into_program(self) -> Program {
        self.0
    }
}

/// What every program must obey.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Law {
    /// Every variable, column, table, model and batch that is named exists.
    Reference,
    /// A variable is defined at most once, and a constant never.
    SingleDefinition,
    /// A variable is read only after its definition, in that block or one inside it.
    Scope,
    /// Operands, results and yielded values have the types that their instruction needs.
    Types,
    /// A flag goes with a value if and only if the value can be NULL.
    Flags,
    /// Constants and tables hold values of their types, in equal numbers, and keys as promised.
    Data,
    /// A table is probed in the way that its access allows.
    Access,
    /// An integer is divided only by a positive constant.
    Divisor,
    /// Each output is stored exactly once before `emit`, and none before `skip`.
    Stores,
    /// The body does not yield, and no `try` or loop with state is left by `emit` or `skip`.
    Exits,
    /// A buffer stays in its variable, and is finished last, in the block that made it.
    Buffers,
    /// `prefetch`, `put` and `scores` stand only in their own passes, and a pass that runs before
    /// the query emits no row.
    Passes,
}

/// What a body over a program's variables is for.
#[derive(Clone, Copy, Debug)]
pub enum Pass<'a> {
    /// It is the program's own.
    Whole,
    Prefetches,
    /// The first of [`Passes`](super::Passes), with the model of each batch.
    Features(&'a [usize]),
    /// The second.
    Rest(&'a [usize]),
}

/// A place where a program breaks a law.
#[derive(Clone, Debug, PartialEq)]
pub struct Violation {
    pub law: Law,
    pub detail: String,
}

impl fmt::Display for Violation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}: {}", self.law, self.detail)
    }
}

impl Program {
    pub fn verify(self) -> Result<Verified> {
        as_error(self.violation()).map(|()| Verified(self))
    }

    /// The first place where the program breaks a law.
    pub fn violation(&self) -> Option<Violation> {
        data::check(self).err().or_else(|| self.violation_in(&self.body, Pass::Whole))
    }

    /// The same for another body over its variables and its data.
    pub fn violation_in(&self, body: &Block, pass: Pass<'_>) -> Option<Violation> {
        let state = |var: &super::VarInfo| match var.constant {
            Some(_) => State::Visible(0),
            None => State::Undefined,
        };
        let mut verifier = Verifier {
            program: self,
            pass,
            states: self.vars.iter().map(state).collect(),
            visible: Vec::new(),
            depth: 0,
            stored: Vec::new(),
        };
        let place = Place { yields: None, may_emit: true, may_skip: true };
        verifier.block(body, &[], place).err()
    }
}

impl Verified {
    pub(super) fn verify_pass(&self, body: &Block, pass: Pass<'_>) -> Result<()> {
        as_error(self.violation_in(body, pass))
    }
}

fn as_error(violation: Option<Violation>) -> Result<()> {
    violation.map_or(Ok(()), |it| Err(Error::internal(format!("ill-formed IR: {it}"))))
}

impl std::ops::Deref for Verified {
    type Target = Program;

    fn deref(&self) -> &Program {
        &self.0
    }
}

type Checked<T = ()> = Result<T, Violation>;

fn broken(law: Law, detail: impl fmt::Display) -> Violation {
    Violation { law, detail: detail.to_string() }
}

fn ensure(holds: bool, law: Law, detail: impl fmt::Display) -> Checked {
    if holds { Ok(()) } else { Err(broken(law, detail)) }
}

fn nth<'a, T>(items: &'a [T], at: usize, what: &str) -> Checked<&'a T> {
    items.get(at).ok_or_else(|| broken(Law::Reference, format_args!("there is no {what} {at}")))
}

fn same_types(found: &[Ty], wanted: &[Ty], what: &str) -> Checked {
    ensure(found == wanted, Law::Types, format_args!("{what} are {found:?}, not {wanted:?}"))
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Undefined,
    /// With the depth of the block that defines it.
    Visible(usize),
    Finished,
    OutOfScope,
}

/// How a block may end.
#[derive(Clone, Copy)]
struct Place<'a> {
    yields: Option<&'a [Ty]>,
    may_emit: bool,
    may_skip: bool,
}

struct Verifier<'a> {
    program: &'a Program,
    pass: Pass<'a>,
    states: Vec<State>,
    visible: Vec<Var>,
    depth: usize,
    /// The outputs that the path so far has stored.
    stored: Vec<usize>,
}

impl Verifier<'_> {
    fn types(&self, vars: &[Var]) -> Checked<Vec<Ty>> {
        let ty = |var: &Var| Ok(nth(&self.program.vars, var.0 as usize, "variable")?.ty.clone());
        vars.iter().map(ty).collect()
    }

    fn read(&self, vars: &[Var]) -> Checked<Vec<Ty>> {
        for &Var(var) in vars {
            let state = *nth(&self.states, var as usize, "variable")?;
            ensure(state != State::Finished, Law::Buffers, format_args!("%{var} is finished"))?;
            let is_visible = matches!(state, State::Visible(_));
            ensure(is_visible, Law::Scope, format_args!("%{var} is not in scope"))?;
        }
        self.types(vars)
    }

    fn define(&mut self, vars: &[Var]) -> Checked {
        for &Var(var) in vars {
            let is_new = *nth(&self.states, var as usize, "variable")? == State::Undefined;
            ensure(is_new, Law::SingleDefinition, format_args!("%{var} is defined again"))?;
            self.states[var as usize] = State::Visible(self.depth);
            self.visible.push(Var(var));
        }
        Ok(())
    }

    /// Gives the outputs that the block stores, if it yields.
    fn block(&mut self, block: &Block, given: &[Var], place: Place) -> Checked<Option<Vec<usize>>> {
        let (visible, stored) = (self.visible.len(), self.stored.len());
        self.depth += 1;
        self.define(given)?;
        for inst in &block.insts {
            self.inst(inst, place).map_err(|violation| located(violation, inst))?;
            self.define(&inst.results)?;
        }
        self.exit(&block.exit, place)?;
        self.depth -= 1;
        for var in self.visible.split_off(visible) {
            self.states[var.0 as usize] = State::OutOfScope;
        }
        let mut stored = self.stored.split_off(stored);
        stored.sort_unstable();
        Ok(matches!(block.exit, Exit::Yield(_)).then_some(stored))
    }

    fn exit(&self, exit: &Exit, place: Place) -> Checked {
        match exit {
            Exit::Yield(vars) => {
                let wanted = place.yields.ok_or_else(|| broken(Law::Exits, "the body yields"))?;
                let found = self.read(vars)?;
                no_buffer(&found)?;
                same_types(&found, wanted, "the yielded values")
            }
            Exit::Emit => {
                let answers = matches!(self.pass, Pass::Whole | Pass::Rest(_));
                ensure(answers, Law::Passes, "`emit` in a pass that runs before the query")?;
                ensure(place.may_emit, Law::Exits, "`emit` in a `try` or a loop with state")?;
                let is_whole = self.stored.len() == self.program.outputs.len();
                ensure(is_whole, Law::Stores, "`emit` before every output is stored")
            }
            Exit::Skip => {
                ensure(place.may_skip, Law::Exits, "`skip` in a `try` or a loop with state")?;
                ensure(self.stored.is_empty(), Law::Stores, "`skip` after a store")
            }
            Exit::Trap(_) => Ok(()),
        }
    }

    fn inst(&mut self, inst: &Inst, place: Place) -> Checked {
        let (args, results) = (self.read(&inst.op.operands())?, self.types(&inst.results)?);
        match &inst.op {
            Op::If { then, otherwise, .. } => {
                same_types(&args, &[Ty::Bool], "the conditions")?;
                let place = Place { yields: Some(&results), ..place };
                let (yes, no) = (self.block(then, &[], place)?, self.block(otherwise, &[], place)?);
                let agree = yes.is_none() || no.is_none() || yes == no;
                ensure(agree, Law::Stores, "the arms store different outputs")?;
                self.stored.extend(yes.or(no).into_iter().flatten());
                Ok(())
            }
            Op::For(repeat) => self.repeat(repeat, &args, &results, place),
            Op::Try(block) => {
                let is_lane = matches!(results[..], [Ty::Bool, _]);
                ensure(is_lane, Law::Flags, "`try` gives a flag and a value")?;
                let place = Place { yields: Some(&results), may_emit: false, may_skip: false };
                self.storing_nothing(block, &[], place)
            }
            _ => self.simple(&inst.op, &args, &results),
        }
    }

    fn repeat(&mut self, repeat: &Loop, args: &[Ty], results: &[Ty], place: Place) -> Checked {
        let (source, init) = args.split_at(args.len() - repeat.init.len());
        let items = match &repeat.source {
            Turns::Range { .. } => {
                same_types(source, &[Ty::I64, Ty::I64], "the bounds")?;
                vec![Ty::I64]
            }
            Turns::Rows(probe) => vec![self.probe(probe, source, true)?],
            Turns::RowsOrMiss(probe) => vec![Ty::Bool, self.probe(probe, source, true)?],
        };
        same_types(&self.types(&repeat.items)?, &items, "the items")?;
        no_buffer(init)?;
        same_types(init, results, "the first states")?;
        same_types(&self.types(&repeat.state)?, results, "the states")?;
        let can_stop = !repeat.stops || results.first() == Some(&Ty::Bool);
        ensure(can_stop, Law::Types, "a loop that stops needs a `bool` as its first state")?;
        let may_skip = results.is_empty();
        let place = Place { yields: Some(results), may_emit: place.may_emit && may_skip, may_skip };
        self.storing_nothing(&repeat.body, &[&repeat.items[..], &repeat.state].concat(), place)
    }

    fn storing_nothing(&mut self, block: &Block, given: &[Var], place: Place) -> Checked {
        let stored = self.block(block, given, place)?.unwrap_or_default();
        ensure(stored.is_empty(), Law::Stores, "a store outlives its loop or `try`")
    }
}

fn no_buffer(types: &[Ty]) -> Checked {
    let has_buffer = types.iter().any(|ty| matches!(ty, Ty::Buffer(_)));
    ensure(!has_buffer, Law::Buffers, "a buffer is passed on")
}

/// Names the instruction, unless it only holds the one at fault.
fn located(violation: Violation, inst: &Inst) -> Violation {
    if !inst.op.blocks().is_empty() {
        return violation;
    }
    broken(violation.law, format_args!("{}, in {inst:?}", violation.detail))
}
