//! Writes the IR for the steps of a model.

use std::collections::BTreeMap;
use std::sync::Arc;

use specgen_ir::types::Type;
use specgen_ir::value::Value;
use specgen_ir::weights::Real;
use specgen_ir::{Builder, Lane, Model, Ty, Var};
use specgen_runtime::__v1::{Full, Limit};
use specgen_runtime::{List, TrapKind};

use super::data::Place;
use super::graph::{Scorer, Step, Tensor, needed};
use crate::functions::{Kernel, kernel};

/// The kernel of `model::vector` for a precision, which `T` stands for in the parameters.
macro_rules! step {
    ($real:expr, $name:ident($($param:ty),+)) => {
        match $real {
            Real::F32 => step!(@ f32, $name($($param),+)),
            Real::F64 => step!(@ f64, $name($($param),+)),
        }
    };
    (@ $rust:ty, $name:ident($($param:ty),+)) => {{
        type T = $rust;
        kernel!(model::vector::$name(arena, $($param),+) -> Result<List<T>, Full>)
    }};
}

macro_rules! operations {
    ($kind:ident $params:tt: $($variant:ident $name:ident),+) => {
        /// Each is a function of the runtime's `model::vector`.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum $kind {
            $($variant),+
        }

        impl $kind {
            pub(super) fn word(self) -> &'static str {
                match self {
                    $(Self::$variant => stringify!($name)),+
                }
            }

            pub(super) fn kernel(self, real: Real) -> &'static Kernel {
                match self {
                    $(Self::$variant => step!(real, $name $params)),+
                }
            }
        }
    };
}

operations!(Unary(List<T>):
    Negate negate, Abs abs, Trunc trunc, Sqrt sqrt, Exp exp, Ln ln, Tanh tanh, Logistic logistic,
    Softplus softplus, Softmax softmax, Argmax argmax, Sort sort, NormalizeL1 normalize_l1,
    NormalizeL2 normalize_l2, NormalizeMax normalize_max);
operations!(Binary(List<T>, List<T>):
    Add add, Subtract subtract, Multiply multiply, Divide divide, AtLeast at_least, AtMost at_most,
    Exceeds exceeds, Equals equals, Greater greater, Power power, Keep keep, Impute impute,
    Leak leak, Position position, Pick pick);

/// Each is a function of the runtime's `model::tabled`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tabled {
    Walk,
    Counters,
    Contributions,
}

impl Tabled {
    fn kernel(self) -> &'static Kernel {
        macro_rules! of {
            ($name:ident) => {
                kernel!(
                    model::tabled::$name(work, &[u8], List<f64>, i64) -> Result<List<f64>, Limit>
                )
            };
        }
        match self {
            Self::Walk => of!(walk),

            Self::Counters => of!(counters),
            Self::Contributions => of!(contributions),
        }
    }
}

/// Numbers in the IR, none of them NULL. They stay apart for as long as the steps allow.
#[derive(Clone)]
pub struct Vector {
    real: Real,
    width: usize,
    form: Form,
}

/// What a call gives a model's steps.
pub struct Inputs {
    pub features: Vector,
    pub base_margin: Option<Vector>,
    /// The text of each feature whose words are counted.
    pub documents: BTreeMap<usize, Var>,
}

#[derive(Clone)]
enum Form {
    Apart(Vec<Var>),
    List(Var),
}

impl Vector {
    pub fn of_items(real: Real, items: Vec<Var>) -> Self {
        Self { real, width: items.len(), form: Form::Apart(items) }
    }

    pub fn of_list(real: Real, width: usize, list: Var) -> Self {
        Self { real, width, form: Form::List(list) }
    }

    /// From a list of that width, with NaN for NULL.
    pub fn of_features(b: &mut Builder, real: Real, width: usize, list: Var) -> Self {
        Self::of_list(real, width, b.call(step!(real, features(List<T>)), &[list]).value)
    }

    /// With NaN for the number that means missing, which is an `f64`.
    pub fn without(&self, b: &mut Builder, marker: Var) -> Self {
        let args = [self.list(b), b.convert(marker, Ty::of(&self.real.sql()))];
        let list = b.call(step!(self.real, without(List<T>, T)), &args).value;
        Self::of_list(self.real, self.width, list)
    }

    pub fn item(&self, b: &mut Builder, at: usize) -> Var {
        match &self.form {
            Form::Apart(items) => items[at],
            Form::List(list) => {
                let at = b.literal(at as i64);
                b.element(*list, at).value
            }
        }
    }

    fn items(&self, b: &mut Builder) -> Vec<Var> {
        (0..self.width).map(|at| self.item(b, at)).collect()
    }

    pub fn list(&self, b: &mut Builder) -> Var {
        match &self.form {
            Form::List(list) => *list,
            Form::Apart(items) => {
                let items: Vec<Lane> = items.iter().map(|&item| item.into()).collect();
                b.pack(&self.real.list(), &items)
            }
        }
    }

    pub fn convert(&self, b: &mut Builder, real: Real) -> Self {
        let kernel = match (&self.form, real) {
            _ if real == self.real => return self.clone(),
            (Form::Apart(items), _) => {
                let items = items.iter().map(|&item| b.convert(item, Ty::of(&real.sql())));
                return Self::of_items(real, items.collect());
            }
            (_, Real::F32) => {
                kernel!(model::vector::convert<f64, f32>(arena, List<f64>) -> Result<List<f32>, Full>)
            }
            (_, Real::F64) => {
                kernel!(model::vector::convert<f32, f64>(arena, List<f32>) -> Result<List<f64>, Full>)
            }
        };
        let list = self.list(b);
        Self::of_list(real, self.width, b.call(kernel, &[list]).value)
    }

    /// The list that a model gives for these numbers.
    pub fn through(&self, b: &mut Builder, model: &Arc<Model>) -> Var {
        let args = if model.takes_list() { vec![self.list(b)] } else { self.items(b) };
        b.model(model, &args)[0]
    }

    fn gather(&self, b: &mut Builder, at: &[usize]) -> Self {
        let (Form::List(_), 2..) = (&self.form, at.len()) else {
            return Self::of_items(self.real, at.iter().map(|&at| self.item(b, at)).collect());
        };
        let positions = b.constant(Ty::of(&Type::list(Type::INTEGER)), positions(at));
        self.at_positions(b, positions, at.len())
    }

    fn at_positions(&self, b: &mut Builder, positions: Var, width: usize) -> Self {
        let (gather, list) = (step!(self.real, gather(List<T>, List<i32>)), self.list(b));
        Self::of_list(self.real, width, b.call(gather, &[list, positions]).value)
    }
}

fn positions(at: &[usize]) -> Value {
    Value::List(at.iter().map(|&at| Value::Int(at as i128)).collect())
}

impl Step {
    pub(super) fn operands(&self) -> Vec<Tensor> {
        match *self {
            Self::Features | Self::BaseMargin | Self::Constant(_) | Self::Grams(..) => Vec::new(),
            Self::Convert(x)
            | Self::Known(x)
            | Self::Gather(x, _)
            | Self::Select(x, _)
            | Self::Unary(_, x)
            | Self::Tabled(_, _, x)
            | Self::Model(_, x) => {
                vec![x]
            }
            Self::Concat(x, y) | Self::Binary(_, x, y) => vec![x, y],
        }
    }

    fn lower(
        &self,
        b: &mut Builder,
        (model, result): (&str, Tensor),
        inputs: &Inputs,
        args: &[&Vector],
    ) -> Vector {
        let Tensor { real, width, step } = result;
        let place = |what| Place { model, what, number: step as u64 };
        let tabled = |b: &mut Builder, kernel, bytes: &Arc<[u8]>, input| {
            let table = place("table").read(b, Type::Blob, Value::Blob(bytes.clone()));
            let args = [table, input, b.literal(width as i64)];
            Vector::of_list(real, width, b.call(kernel, &args).value)
        };
        let kernel = match self {
            Self::Features => return inputs.features.convert(b, real),
            Self::BaseMargin => {
                return inputs.base_margin.as_ref().expect("the variant has one").convert(b, real);
            }
            Self::Convert(_) => return args[0].convert(b, real),
            Self::Known(_) => {
                let list = args[0].list(b);
                let are_known =
                    b.call(kernel!(model::vector::are_finite(List<f64>) -> bool), &[list]);
                let is_wrong = b.not(are_known.value);
                b.trap_if(
                    is_wrong,
                    TrapKind::InvalidInput,
                    "the model does not know this category",
                );
                return args[0].clone();
            }
            Self::Gather(_, at) => return args[0].gather(b, at),
            Self::Select(_, at) => {
                let at = place("columns").read(b, Type::list(Type::INTEGER), positions(at));
                return args[0].at_positions(b, at, width);
            }
            Self::Model(model, _) => {
                return Vector::of_list(real, width, args[0].through(b, model));
            }
            Self::Tabled(kind, bytes, _) => {
                let input = args[0].list(b);
                return tabled(b, kind.kernel(), bytes, input);
            }
            Self::Grams(feature, bytes) => {
                let grams = kernel!(model::tabled::grams(work, &[u8], &str, i64) -> Result<List<f32>, Limit>);
                return tabled(b, grams, bytes, inputs.documents[feature]);
            }
            Self::Constant(values) => {
                let list = place("numbers").read(b, real.list(), real.values(values));
                return Vector::of_list(real, width, list);
            }
            Self::Concat(..) => match (&args[0].form, &args[1].form) {
                (Form::Apart(x), Form::Apart(y)) => {
                    return Vector::of_items(real, [&x[..], y].concat());
                }
                _ => step!(real, concat(List<T>, List<T>)),
            },
            Self::Unary(op, _) => op.kernel(real),
            Self::Binary(op, ..) => op.kernel(real),
        };
        let lists: Vec<Var> = args.iter().map(|arg| arg.list(b)).collect();
        Vector::of_list(real, width, b.call(kernel, &lists).value)
    }
}

impl Scorer {
    /// Writes the steps that `output` needs.
    pub(super) fn lower(&self, b: &mut Builder, inputs: &Inputs, output: Tensor) -> Vector {
        let mut vectors = BTreeMap::new();
        for result in needed(&self.steps, output) {
            let step = &self.steps[result.step];
            let args: Vec<&Vector> = step.operands().iter().map(|x| &vectors[&x.step]).collect();
            vectors.insert(result.step, step.lower(b, (&self.name, result), inputs, &args));
        }
        vectors[&output.step].clone()
    }
}
