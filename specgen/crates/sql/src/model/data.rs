//! Brings what a model has learnt into the IR: as constants, or else as slots of a pack.

use std::hash::{DefaultHasher, Hash, Hasher};

use specgen_ir::error::Result;
use specgen_ir::types::{Column, Type};
use specgen_ir::value::Value;
use specgen_ir::{Builder, Exit, Op, Ty, Var};

/// Where a learnt value is in a model. Every read of one place must give the same value.
#[derive(Clone, Copy, Hash)]
pub struct Place<'a> {
    pub model: &'a str,
    pub what: &'static str,
    /// It tells apart the places that have the same words.
    pub number: u64,
}

impl Place<'_> {
    /// Calls share the slot, and so all that they compute from it.
    pub fn read(self, b: &mut Builder, ty: Type, value: Value) -> Var {
        let key = key((self, &ty));
        if let Some(known) = b.recall(key) {
            return known.value;
        }
        let column = Column { name: format!("{} {}", self.model, self.what), ty, nullable: false };
        let lane = b.datum(column, value);
        b.remember(key, lane);
        lane.value
    }
}

/// A number for [`Builder::remember`]. No program depends on which it is.
pub fn key(of: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    of.hash(&mut hasher);
    hasher.finish()
}

/// The `count` variables that `write` gives, unless it has given them for this key before. The
/// builder itself shares no branch.
pub fn once(
    b: &mut Builder,
    (of, count): (impl Hash, usize),
    write: impl FnOnce(&mut Builder) -> Result<Vec<Var>>,
) -> Result<Vec<Var>> {
    let all = key(of);
    let known = (0..count).map(|at| Some(b.recall(key((all, at)))?.value));
    if let Some(known) = known.collect() {
        return Ok(known);
    }
    let vars = write(b)?;
    vars.iter().enumerate().for_each(|(at, &var)| b.remember(key((all, at)), var.into()));
    Ok(vars)
}

/// [`Builder::branch`] that never runs both arms, for a condition that is easy to predict.
pub fn branch(
    b: &mut Builder,
    condition: Var,
    then: impl FnOnce(&mut Builder) -> Result<Vec<Var>>,
    otherwise: impl FnOnce(&mut Builder) -> Result<Vec<Var>>,
) -> Result<Vec<Var>> {
    let then = b.block(|b| then(b).map(Exit::Yield))?;
    let otherwise = b.block(|b| otherwise(b).map(Exit::Yield))?;
    let types: Vec<Ty> = then.exit.yielded().iter().map(|&var| b.ty(var).clone()).collect();
    Ok(b.push(Op::If { condition, then, otherwise }, types))
}
