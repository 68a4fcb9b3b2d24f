//! Which outputs may differ in their last digits from one platform or library to another.

use crate::types::Type;
use crate::weights::Kind;
use crate::{Block, Op, Prim, Program, Ty, Var};

/// How far a few wrong last bits can get, relative to the larger of the value and 1.
const DOUBLE: f64 = 1e-9;
const FLOAT: f64 = 1e-6;
/// ONNX Runtime adds its floats in an order of its own.
const LIBRARY: f64 = 1e-5;

/// The steps of a model that only move or test numbers.
const EXACT_STEPS: [&str; 4] = ["are_finite", "convert", "features", "join_digits"];

/// For each output, the tolerance for its floats where the platform's maths library is another.
pub fn across_platforms(program: &Program) -> Vec<f64> {
    Taint::spread(program, false)
}

/// The same where a model's own library computed its scores.
pub fn across_libraries(program: &Program) -> Vec<f64> {
    Taint::spread(program, true)
}

struct Taint<'a> {
    program: &'a Program,
    doubts_models: bool,
    vars: Vec<f64>,
    outputs: Vec<f64>,
    has_grown: bool,
}

impl<'a> Taint<'a> {
    fn spread(program: &'a Program, doubts_models: bool) -> Vec<f64> {
        let (vars, outputs) = (vec![0.0; program.vars.len()], vec![0.0; program.outputs.len()]);
        let mut taint = Self { program, doubts_models, vars, outputs, has_grown: true };
        // A loop's state and a list's elements are read before all is known of them.
        while std::mem::take(&mut taint.has_grown) {
            taint.block(&program.body);
        }
        let outputs = program.outputs.iter().zip(taint.outputs);
        outputs.map(|(output, most)| if output.ty.has_float() { most } else { 0.0 }).collect()
    }

    fn most(&self, vars: &[Var]) -> f64 {
        vars.iter().map(|var| self.vars[var.0 as usize]).fold(0.0, f64::max)
    }

    fn is_single(&self, var: Var) -> bool {
        [Ty::F32, Ty::of(&Type::list(Type::Float))].contains(&self.program[var].ty)
    }

    fn raise(&mut self, vars: &[Var], tolerance: f64) {
        for &var in vars.iter().filter(|_| tolerance > 0.0) {
            let tolerance = if self.is_single(var) { tolerance.max(FLOAT) } else { tolerance };
            let known = &mut self.vars[var.0 as usize];
            self.has_grown |= tolerance > *known;
            *known = tolerance.max(*known);
        }
    }

    fn own(&self, op: &Op, results: &[Var]) -> f64 {
        let is_inexact = match op {
            Op::Call { kernel, .. } => match kernel.path {
                ["maths", ..] | [_, "entropy"] => return DOUBLE,
                ["model", .., step] => !EXACT_STEPS.contains(step),
                _ => false,
            },
            Op::Model { model, .. } => {
                self.doubts_models || matches!(self.program.models[*model].kind, Kind::Network(_))
            }
            _ => false,
        };
        match is_inexact {
            true if self.doubts_models && results.iter().any(|&var| self.is_single(var)) => LIBRARY,
            true => DOUBLE,
            false => 0.0,
        }
    }

    fn block(&mut self, block: &Block) {
        for inst in &block.insts {
            let tolerance = self.most(&inst.op.operands()).max(self.own(&inst.op, &inst.results));
            match &inst.op {
                Op::Store { column, .. } => {
                    self.outputs[*column] = tolerance.max(self.outputs[*column]);
                }
                Op::Prim(Prim::Push, args) => self.raise(&args[..1], tolerance),
                Op::For(repeat) => {
                    let carried = tolerance.max(self.most(repeat.body.exit.yielded()));
                    self.raise(&repeat.state, carried);
                }
                _ => {}
            }
            self.raise(&inst.results, tolerance);
            for inner in inst.op.blocks() {
                self.block(inner);
                for (&result, &yielded) in inst.results.iter().zip(inner.exit.yielded()) {
                    self.raise(&[result], self.most(&[yielded]));
                }
            }
        }
    }
}
