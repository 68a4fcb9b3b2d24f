//! What to call each variable: an output's value after its column, and a step on the way after
//! what it does.

use std::sync::Arc;

use specgen_ir::{Block, Inst, Op, Prim, Program, Ty, Var};

pub(super) fn names(program: &Program, body: &Block) -> Vec<Arc<str>> {
    let mut outputs = vec![None; program.vars.len()];
    body.walk(&mut |block| {
        for inst in &block.insts {
            if let Op::Store { column, value, .. } = inst.op {
                outputs[value.0 as usize].get_or_insert(&*program.outputs[column].name);
            }
        }
    });
    let names = program.vars.iter().map(|info| info.name.clone()).collect();
    let (columns, is_telling) = (vec![None; program.vars.len()], vec![false; program.vars.len()]);
    let mut namer = Namer { program, outputs, names, columns, is_telling };
    namer.block(body);
    namer.names
}

struct Namer<'a> {
    program: &'a Program,
    /// The first output that each variable is the value of.
    outputs: Vec<Option<&'a str>>,
    names: Vec<Arc<str>>,
    /// The one column, of the request, of a table or of the result, that a variable is or comes from.
    columns: Vec<Option<Var>>,
    /// Whether a variable's name says what its value is, and so can be part of another's.
    is_telling: Vec<bool>,
}

impl Namer<'_> {
    fn block(&mut self, block: &Block) {
        for Inst { results, op } in &block.insts {
            op.blocks().into_iter().for_each(|block| self.block(block));
            let Some(&last) = results.last() else { continue };
            let output = self.outputs[last.0 as usize];
            let is_read = matches!(op, Op::Input(_) | Op::Member { .. } | Op::Load { .. });
            let (source, formula) = (self.source(op), self.formula(op));
            self.is_telling[last.0 as usize] = is_read || output.is_some() || formula.is_some();
            let name = match (output, self.action(op, last)) {
                (Some(output), _) if !is_read => output.into(),
                _ if let Some(name) = formula => name.into(),
                // Several outputs may share a function of one column, so that column names it.
                (_, Some(action)) => {
                    format!("{} {action}", self.names[source.unwrap_or(last).0 as usize]).into()
                }
                _ => self.names[last.0 as usize].clone(),
            };
            for var in results.iter().rev().take(2) {
                self.names[var.0 as usize] = name.clone();
                self.columns[var.0 as usize] =
                    if is_read || output.is_some() { Some(last) } else { source };
            }
        }
    }

    /// A name such as `hour_times_60` or `age_or_0`, if it is short.
    fn formula(&self, op: &Op) -> Option<String> {
        const LONGEST: usize = 40;
        let (words, operands) = match op {
            Op::Prim(Prim::Select, args) if self.program[args[2]].constant.is_some() => {
                ("or", &args[1..])
            }
            Op::Prim(Prim::Add, args) => ("plus", &args[..]),
            Op::Prim(Prim::Sub, args) => ("minus", &args[..]),
            Op::Prim(Prim::Mul, args) => ("times", &args[..]),
            Op::Prim(Prim::Div, args) => ("over", &args[..]),
            Op::Call { kernel, args, .. } => match kernel.path {
                ["number", "add"] => ("plus", &args[..]),
                ["number", "subtract"] => ("minus", &args[..]),
                ["number", "multiply"] => ("times", &args[..]),
                _ => return None,
            },
            _ => return None,
        };
        let word = |var: Var| match &self.program[var].constant {
            Some(constant) => constant.word(),
            None => self.is_telling[var.0 as usize].then(|| self.names[var.0 as usize].to_string()),
        };
        let is_constant = |var: Var| self.program[var].constant.is_some();
        // A name cannot start with a number, so a constant must be able to go last.
        let (a, b) = match *operands {
            [a, b] if !is_constant(a) => (a, b),
            [a, b] if !is_constant(b) && matches!(words, "plus" | "times") => (b, a),
            _ => return None,
        };
        Some(format!("{} {words} {}", word(a)?, word(b)?)).filter(|name| name.len() <= LONGEST)
    }

    fn source(&self, op: &Op) -> Option<Var> {
        let operands =
            op.operands().into_iter().filter(|&var| self.program[var].constant.is_none());
        let mut columns = operands.map(|var| self.columns[var.0 as usize]);
        let first = columns.next().filter(|_| op.blocks().is_empty())?;
        first.filter(|_| columns.all(|other| other == first))
    }

    fn action(&self, op: &Op, result: Var) -> Option<String> {
        let words = match op {
            Op::Prim(Prim::Compare(cmp), args)
                if let Some(constant) = &self.program[args[1]].constant
                    && let Some(word) = constant.word() =>
            {
                return Some(format!("{} {word}", cmp.words()));
            }
            Op::Call { kernel, .. } => kernel.path.last()?,
            Op::If { .. } | Op::Prim(Prim::Select, _) => "case",
            Op::Prim(Prim::Convert, _) => match self.program[result].ty {
                Ty::Int(int) => int.rust_name(),
                Ty::F32 => "f32",
                _ => "f64",
            },
            Op::Prim(Prim::Compare(_), _) => "test",
            Op::Prim(Prim::Not | Prim::Neg, _) => "negated",
            Op::Prim(Prim::And, _) => "both",
            Op::Prim(Prim::Or | Prim::Xor, _) => "either",
            Op::Prim(Prim::Add, _) => "sum",
            Op::Prim(Prim::Sub, _) => "difference",
            Op::Prim(Prim::Mul, _) => "product",
            Op::Prim(Prim::Div, _) => "quotient",
            Op::Prim(Prim::Rem, _) => "remainder",
            Op::Prim(Prim::Length, _) => "length",
            _ => return None,
        };
        Some(words.into())
    }
}
