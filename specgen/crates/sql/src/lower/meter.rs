//! Has a program count the work that a request can multiply, as calls that both backends make.
//!
//! A loop whose length the request decides pays for its turns before it starts. A call pays for the
//! size of its arguments if it is in a loop, or if they may have outgrown the request. All else
//! takes one pass over the request, and is left as it is.

use std::collections::HashSet;

use specgen_ir::error::Result;
use specgen_ir::{Block, Builder, Exit, Inst, Loop, Op, Prim, Program, Site, Turns, Ty, Var};
use specgen_runtime::__v1::Limit;

use crate::functions::{Cost, Kernel, kernel};

/// The steps of a look-up, of a model's score, of a value that is kept, and of an output, most
/// of which is the time for new pages of memory.
const FIND_STEPS: u64 = 32;
const MODEL_STEPS: u64 = 2048;
const KEEP_STEPS: u64 = 16;
const OUTPUT_STEPS: u64 = 48;
/// What comparing or hashing a value costs.
const COMPARE: Cost = Cost { call: 0, element: 2, byte: 1, skipped: 0 };

/// Fewer steps are not worth counting for a text, as the call's own stand for them.
const SHORT_TEXT_STEPS: u64 = 64;
/// What each row of a static table adds to the limit, for the work that follows from it.
const ROW_STEPS: u64 = 4096;
/// What is free for each row of a static table, so that a search of an ordinary text never adds up.
const FREE_ROW_STEPS: u64 = 1 << 16;
/// The same for a list, in elements, however dear each is.
const FREE_ROW_ELEMENTS: u64 = 2048;

static SPEND: &Kernel = kernel!(work::spend(work, i64, i64, u64, u64) -> Result<u64, Limit>);

/// What decides how often an instruction runs.
#[derive(Clone, Copy, PartialEq)]
enum Repeats {
    Once,
    /// The static tables and the query alone.
    ByData,
    ByRequest,
}

#[derive(Default)]
struct Meter {
    /// The values that come from static tables and constants alone.
    fixed: HashSet<Var>,
    /// The values that may be much larger than the request.
    grown: HashSet<Var>,
    /// Whether the tables come from a pack, whose numbers could make a loop of any length.
    is_for_pack: bool,
}

pub(super) fn meter(program: &mut Program, is_for_pack: bool) -> Result<()> {
    if !program.body.has(|op| op.counts_steps() || matches!(op, Op::For(_))) {
        return Ok(());
    }
    Builder::rewrite(program, |b, body| {
        let body =
            Meter { is_for_pack, ..Meter::default() }.block(b, body, Repeats::Once, |_| {})?;
        let spends = |op: &Op| matches!(op, Op::Call { kernel, .. } if op.counts_steps() && kernel.signature().returns_result);
        Ok(body.has(spends).then_some(body))
    })
}

impl Meter {
    /// The block with its counting, after what `first` writes.
    fn block(
        &mut self,
        b: &mut Builder,
        block: &Block,
        repeats: Repeats,
        first: impl FnOnce(&mut Builder),
    ) -> Result<Block> {
        b.block(|b| {
            first(b);
            block.insts.iter().try_for_each(|inst| self.inst(b, inst, repeats))?;
            Ok(block.exit.clone())
        })
    }

    fn inst(&mut self, b: &mut Builder, inst: &Inst, repeats: Repeats) -> Result<()> {
        let name = inst.results.last().map(|&var| b.name(var)).unwrap_or_default();
        b.site = match &inst.op {
            Op::Call { site, .. } => site.clone(),
            _ => Site { column: name, operation: "a comparison".into() },
        };
        let (cost, read) = self.reading(b, &inst.op);
        for value in read {
            let is_due = match repeats {
                Repeats::Once => self.grown.contains(&value),
                Repeats::ByData => !self.is_fixed(b, value),
                Repeats::ByRequest => true,
            };
            if is_due {
                weigh(b, value, cost, repeats)?;
            }
        }
        let op = match &inst.op {
            Op::If { condition, then, otherwise } => Op::If {
                condition: *condition,
                then: self.block(b, then, repeats, |_| {})?,
                otherwise: self.block(b, otherwise, repeats, |_| {})?,
            },
            Op::Try(block) => Op::Try(self.block(b, block, repeats, |_| {})?),
            Op::For(repeat) => Op::For(Box::new(self.repeat(b, repeat, repeats)?)),
            Op::Prim(Prim::Pack, args) if matches!(b.ty(inst.results[0]), Ty::Struct(_)) => {
                Op::Prim(Prim::Pack, args.chunks(2).flat_map(|lane| blanked(b, lane)).collect())
            }
            op => op.clone(),
        };
        self.note(b, inst);
        b.keep(Inst { results: inst.results.clone(), op });
        Ok(())
    }

    fn is_fixed(&self, b: &Builder, var: Var) -> bool {
        b.value_of(var).is_some() || self.fixed.contains(&var)
    }

    /// The operands that an instruction takes time to read, and what that costs.
    fn reading(&self, b: &Builder, op: &Op) -> (Cost, Vec<Var>) {
        let (cost, mut read) = match op {
            // A regular expression's table is not read through.
            Op::Call { kernel, args, .. } => {
                let is_table = |&var: &Var| *b.ty(var) == Ty::Bytes && b.value_of(var).is_some();
                let (cost, args) = (Cost::of(b, kernel, args), args.iter().copied());
                (cost, args.skip(cost.skipped).filter(|var| !is_table(var)).collect())
            }
            // Either side bounds a comparison. The later is the likelier to be the loop's element.
            Op::Prim(Prim::Compare(_), args) if !args.iter().any(|&arg| self.is_fixed(b, arg)) => {
                (COMPARE, vec![args[0].max(args[1])])
            }
            Op::Find(probe) => (COMPARE, probe.keys.clone()),
            Op::For(repeat)
                if let Turns::Rows(probe) | Turns::RowsOrMiss(probe) = &repeat.source =>
            {
                (COMPARE, probe.keys.clone())
            }
            _ => (COMPARE, Vec::new()),
        };
        read.retain(|&var| b.ty(var).has_size());
        (cost, read)
    }

    /// Records where an instruction's results come from.
    fn note(&mut self, b: &Builder, Inst { results, op }: &Inst) {
        let sources: Vec<Var> = match op {
            Op::Prim(Prim::Select, args) => args[1..].to_vec(),
            Op::If { .. } | Op::Try(_) => {
                op.blocks().iter().flat_map(|block| block.exit.yielded()).copied().collect()
            }
            _ => op.operands(),
        };
        let grows = op.counts_steps() || matches!(op, Op::For(_) | Op::Prim(Prim::Finish, _));
        if grows || sources.iter().any(|var| self.grown.contains(var)) {
            self.grown.extend(results.iter().filter(|&&var| b.ty(var).has_size()));
        }
        // A flag decides no size.
        let is_fixed = |&var: &Var| self.is_fixed(b, var) || *b.ty(var) == Ty::Bool;
        let is_request =
            op.takes_state() || matches!(op, Op::Input(_) | Op::Members | Op::Member { .. });
        let is_derived = !grows && !is_request && sources.iter().all(is_fixed);
        let is_number = |var: &Var| matches!(b.ty(*var), Ty::Int(_));
        let is_known = match op {
            Op::Load { .. } => !self.is_for_pack || !results.iter().any(is_number),
            _ => is_derived,
        };
        if is_known {
            self.fixed.extend(results);
        }
    }

    fn repeat(&mut self, b: &mut Builder, repeat: &Loop, outer: Repeats) -> Result<Loop> {
        let site = Site { column: b.name(repeat.items[0]), operation: "a loop".into() };
        let each = 1 + half_steps(b, &repeat.body) / 2;
        let bounds = match repeat.source {
            Turns::Range { start, end } => Some([start, end]),
            Turns::Rows(_) | Turns::RowsOrMiss(_) => None,
        };
        let is_fixed = bounds.iter().flatten().all(|&bound| self.is_fixed(b, bound));
        if is_fixed {
            self.fixed.extend(&repeat.items);
        }
        b.site = site;
        let body = match bounds {
            _ if is_fixed && outer != Repeats::ByRequest => {
                self.block(b, &repeat.body, Repeats::ByData, |b| {
                    let steps = b.literal(ROW_STEPS);
                    call(b, kernel!(work::allow(work, u64) -> u64), vec![steps]);
                })?
            }
            Some(bounds) => {
                spend(b, bounds, each, free(outer, 0));
                self.block(b, &repeat.body, Repeats::ByRequest, |_| {})?
            }
            None => self.block(b, &repeat.body, Repeats::ByRequest, |b| {
                let once = [0_i64, 1].map(|bound| b.literal(bound));
                spend(b, once, each, 0);
            })?,
        };
        let Loop { source, items, state, init, stops, body: _ } = repeat;
        let (source, items, state) = (source.clone(), items.clone(), state.clone());
        Ok(Loop { source, items, state, init: init.clone(), stops: *stops, body })
    }
}

/// Twice the steps of a block's longest path, whatever the sizes and without the loops inside it.
fn half_steps(b: &Builder, block: &Block) -> u64 {
    let steps = block.insts.iter().map(|Inst { op, .. }| match op {
        Op::Call { kernel, args, .. } => 2 * Cost::of(b, kernel, args).call,
        Op::Find(_) => 2 * FIND_STEPS,
        Op::For(repeat) if !matches!(repeat.source, Turns::Range { .. }) => 2 * FIND_STEPS,
        Op::Model { .. } => 2 * MODEL_STEPS,
        Op::Store { .. } => 2 * OUTPUT_STEPS,
        Op::Prim(Prim::Push | Prim::Buffer, _) => 2 * KEEP_STEPS,
        Op::Prim(Prim::Pack, args) => args.len() as u64 * KEEP_STEPS,
        Op::Prim(Prim::Compare(_), args) if b.ty(args[0]).has_size() => 8,
        Op::If { .. } | Op::Try(_) => {
            1 + op.blocks().iter().map(|block| half_steps(b, block)).max().unwrap_or(0)
        }
        _ => 1,
    });
    steps.sum()
}

/// The most steps that go uncounted in one place.
fn free(repeats: Repeats, otherwise: u64) -> u64 {
    if repeats == Repeats::ByData { FREE_ROW_STEPS } else { otherwise }
}

/// Pays for reading all of a value.
fn weigh(b: &mut Builder, value: Var, cost: Cost, repeats: Repeats) -> Result<()> {
    let zero = b.literal(0_i64);
    match b.ty(value).clone() {
        ty @ (Ty::Str | Ty::Bytes) if cost.byte > 0 => {
            let length = match ty {
                Ty::Str => kernel!(text::strlen(&str) -> i64),
                _ => kernel!(text::octet_length(&[u8]) -> i64),
            };
            let length = b.call(length, &[value]).value;
            spend(b, [zero, length], cost.byte, free(repeats, SHORT_TEXT_STEPS));
        }
        Ty::List(element) if cost.element > 0 => {
            let length = b.length(value);
            let short =
                if repeats == Repeats::ByData { FREE_ROW_ELEMENTS * cost.element } else { 0 };
            spend(b, [zero, length], cost.element, free(repeats, 0).max(short));
            if cost.byte > 0 && Ty::of(&element).has_size() && b.value_of(value).is_none() {
                // Many elements may be one large value, so none is free as a row's would be.
                let source = Turns::Range { start: zero, end: length };
                b.repeat(source, &[], false, |b, index, _| {
                    let element = b.element(value, index[0]).value;
                    weigh(b, element, cost, Repeats::ByRequest).map(|()| Exit::Yield(Vec::new()))
                })?;
            }
        }
        Ty::Struct(fields) => {
            for (at, _) in fields.iter().enumerate().filter(|(_, (_, ty))| Ty::of(ty).has_size()) {
                let field = b.field(value, at).value;
                weigh(b, field, cost, repeats)?;
            }
        }
        _ => {}
    }
    Ok(())
}

/// Pays `each` for all from the first bound up to the second, unless that is at most `free`.
fn spend(b: &mut Builder, [start, end]: [Var; 2], each: u64, free: u64) {
    let most = b.range(start).zip(b.range(end)).map(|((low, _), (_, high))| high - low);
    if most.is_none_or(|most| most * i128::from(each) > free.into()) {
        let args = vec![start, end, b.literal(each), b.literal(free)];
        call(b, SPEND, args);
    }
}

/// Unlike [`Builder::call`], it is neither folded nor shared.
fn call(b: &mut Builder, kernel: &'static Kernel, args: Vec<Var>) {
    let result = kernel.signature().result.clone();
    b.push(Op::Call { kernel, args, site: b.site.clone() }, result);
}

/// A struct's field with nothing behind its NULL. Emitted code keeps what the interpreter drops
/// there, and the two must count alike.
fn blanked(b: &mut Builder, lane: &[Var]) -> [Var; 2] {
    let (valid, value, ty) = (lane[0], lane[1], b.ty(lane[1]).clone());
    if !ty.has_size() {
        return [valid, value];
    }
    let blank = b.placeholder(ty);
    [valid, b.select(valid, value, blank)]
}
