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
    let mut namer = Namer { program, outputs, names, is_column: vec![false; program.vars.len()] };
    namer.block(body);
    namer.names
}

struct Namer<'a> {
    program: &'a Program,
    /// The first output that each variable is the value of.
    outputs: Vec<Option<&'a str>>,
    names: Vec<Arc<str>>,
    /// Whether a variable is a column of the request, of a table or of the result.
    is_column: Vec<bool>,
}

impl Namer<'_> {
    fn block(&mut self, block: &Block) {
        for Inst { results, op } in &block.insts {
            op.blocks().into_iter().for_each(|block| self.block(block));
            let Some(&last) = results.last() else { continue };
            let output = self.outputs[last.0 as usize];
            let is_read = matches!(op, Op::Input(_) | Op::Member { .. } | Op::Load { .. });
            let name = match (output, self.action(op, last)) {
                (Some(output), _) if !is_read => output.into(),
                (_, Some(action)) => format!("{} {action}", self.subject(op, last)).into(),
                _ => self.names[last.0 as usize].clone(),
            };
            for var in results.iter().rev().take(2) {
                self.names[var.0 as usize] = name.clone();
                self.is_column[var.0 as usize] = is_read || output.is_some();
            }
        }
    }

    /// Several outputs may share a function of one column, so that column names it.
    fn subject(&self, op: &Op, result: Var) -> &str {
        let mut operands = op.operands();
        operands.retain(|&var| self.program[var].constant.is_none());
        match operands[..] {
            [only] if self.is_column[only.0 as usize] && op.blocks().is_empty() => {
                &self.names[only.0 as usize]
            }
            _ => &self.names[result.0 as usize],
        }
    }

    fn action(&self, op: &Op, result: Var) -> Option<&'static str> {
        Some(match op {
            Op::Call { kernel, .. } => kernel.path.last()?,
            Op::If { .. } | Op::Prim(Prim::Select, _) => "choice",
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
        })
    }
}
