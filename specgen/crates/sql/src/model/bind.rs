//! Answers the calls of `predict` that DuckDB itself makes, in static parts and as the oracle.

use specgen_ir::error::{Error, Result};
use specgen_ir::interp::Interpreter;
use specgen_ir::types::{Column, Type};
use specgen_ir::value::{Rows, Value};
use specgen_ir::{Builder, Exit, Op};

use super::arguments::{Arguments, FIRST_FEATURE, MODEL, is_given};
use super::{Catalog, Output, Predictor};
use crate::functions::Arg;

/// The macros, in the order of [`Output::ALL`]. Each calls the function with `__` before its name.
pub const MACROS: [&str; 3] = ["predict", "predict_raw", "predict_contrib"];

impl Output {
    pub const ALL: [Self; 3] = [Self::Prediction, Self::Margin, Self::Contributions];

    /// What a function of the plan gives, if it calls a model.
    pub fn of(function: &str) -> Option<Self> {
        let name = function.strip_prefix("__")?;
        MACROS.iter().position(|&known| known == name).map(|at| Self::ALL[at])
    }
}

impl Catalog {
    /// Answers DuckDB's call on the interpreter.
    pub fn run(&self, args: &Rows, output: Output) -> Result<Vec<Value>> {
        let name = args.values.get(MODEL).and_then(|names| names.first()?.as_text());
        let predictor = self.get(name.unwrap_or_default())?;
        let args = predictor.without_other_fields(args)?;
        if let Some(ty) = args.columns.iter().find_map(|column| column.ty.unsupported()) {
            return Err(Error::refused(format!("a model's feature cannot be a {ty}")));
        }
        let (mut b, mut inputs) = (Builder::default(), args.columns.clone());
        let lanes = inputs.iter_mut().zip(&args.values).enumerate().map(|(at, (input, values))| {
            input.nullable = values.iter().any(Value::is_null);
            let lane = match &values[..] {
                [first, rest @ ..] if at < FIRST_FEATURE && rest.iter().all(|it| it == first) => {
                    b.sql_constant(&input.ty, first.clone())
                }
                _ => b.input(at, &input.ty, input.nullable),
            };
            Arg::new(&input.ty, lane)
        });
        let lanes: Vec<Arg> = lanes.collect();
        let arguments = Arguments::new(&b, &lanes)?;
        let score = predictor.call(&mut b, &arguments, output)?;
        b.push(Op::Store { column: 0, valid: Some(score.valid), value: score.value }, []);
        let column = Column { name: "score".into(), ty: predictor.result(output), nullable: true };
        let program = b.into_program(inputs, vec![column], Vec::new(), Exit::Emit).verify()?;
        let mut interpreter = Interpreter::new(&program);
        let scores = args.into_rows().into_iter().map(|row| match interpreter.run(&row) {
            Ok(rows) => Ok(rows.into_iter().flatten().next().unwrap_or(Value::Null)),
            Err(failure) => Err(Error::refused(failure.cause)),
        });
        scores.collect()
    }
}

impl Predictor {
    /// The arguments, with only the features left in a struct of them. Its other fields may have
    /// types that the interpreter cannot hold.
    fn without_other_fields(&self, args: &Rows) -> Result<Rows> {
        let mut args = args.clone();
        let features = args.columns.iter_mut().zip(&mut args.values).skip(FIRST_FEATURE);
        let mut features: Vec<_> = features.filter(|(column, _)| is_given(&column.ty)).collect();
        if let [(column, values)] = &mut features[..]
            && let Type::Struct(fields) = column.ty.clone()
        {
            let places = self.find_fields(&fields)?;
            column.ty = Type::Struct(places.iter().map(|&at| fields[at].clone()).collect());
            for value in values.iter_mut() {
                if let Value::Struct(items) = value {
                    *items = places.iter().map(|&at| items[at].clone()).collect();
                }
            }
        }
        Ok(args)
    }
}
