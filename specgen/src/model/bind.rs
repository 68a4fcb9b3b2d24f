//! Makes `predict` and `predict_raw` known to DuckDB.
//!
//! The result's type depends on the model's name, which a function of DuckDB's C API cannot
//! express. So each is a macro, which looks the type up in a struct and hands the real function a
//! NULL of that type to choose its overload by.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use super::arguments::{ABSENT, Arguments, FIRST_FEATURE, MODEL, OPTIONS, is_given};
use super::{Models, Predictor};
use crate::db::{Db, Rows};
use crate::error::{Error, Result};
use crate::functions::Arg;
use crate::interp::Interpreter;
use crate::ir::{Builder, Exit, Op};
use crate::sql::{Ident, Quoted};
use crate::types::{Column, Type};
use crate::value::Value;
use crate::weights::Real;

/// The macros, in the order of `is_raw`. Each calls the function with `__` before its name.
pub(super) const MACROS: [&str; 2] = ["predict", "predict_raw"];

/// A model with more features takes them only as a list or a struct.
const MOST_ARGUMENTS: usize = 10_000;

/// Which of the two a function of the plan is, if either.
pub fn is_raw(function: &str) -> Option<bool> {
    let name = function.strip_prefix("__")?;
    MACROS.iter().position(|&known| known == name).map(|at| at == 1)
}

/// The counts of features that each overload takes. DuckDB lets options be given by position too,
/// so counts that are close share an overload. Each has room for one feature too many, which is
/// then refused and not taken for an option.
fn overloads(counts: BTreeSet<usize>) -> Vec<RangeInclusive<usize>> {
    let mut ranges: Vec<RangeInclusive<usize>> = Vec::new();
    for count in counts {
        let near = ranges.pop_if(|last| count <= last.end() + OPTIONS.len());
        ranges.push(near.map_or(count, |near| *near.start())..=count + 1);
    }
    ranges
}

impl Models {
    pub fn register(&self, db: &Db) -> Result<()> {
        if self.usable().next().is_none() {
            return Ok(());
        }
        let counts = self.usable().map(|model| model.features);
        let ranges = overloads(counts.filter(|&n| n <= MOST_ARGUMENTS).chain([1]).collect());
        let absent = format!(" := NULL::ENUM({})", Quoted(ABSENT));
        let options: String = OPTIONS.iter().map(|name| format!(", {name}{absent}")).collect();
        for (name, is_raw) in MACROS.into_iter().zip([false, true]) {
            let models = self.clone();
            let results = [Type::Double, Real::F64.list()];
            db.function(&format!("__{name}"), &results, move |args| models.run(args, is_raw))?;
            let types = self.usable();
            let types = types.map(|m| format!("{} := NULL::{}", Ident(&m.name), m.result(is_raw)));
            let types = types.collect::<Vec<_>>().join(", ");
            // The user's macros may have these functions' names.
            let ty = format!("system.main.struct_extract(system.main.struct_pack({types}), model)");
            let null = format!("system.main.cast_to_type(NULL, {ty})");
            let overloads = ranges.iter().map(|range| {
                let features = |default: &str| -> String {
                    let default = |at| if at > *range.start() { default } else { "" };
                    (1..=*range.end()).map(|at| format!(", feature_{at}{}", default(at))).collect()
                };
                let (params, args, named) = (features(&absent), features(""), OPTIONS.join(", "));
                format!("(model{params}{options}) AS __{name}({null}, model, {named}{args})")
            });
            db.execute(&format!(
                "CREATE MACRO {name}{}",
                overloads.collect::<Vec<_>>().join(", ")
            ))?;
        }
        Ok(())
    }

    /// Answers DuckDB's call on the interpreter.
    fn run(&self, args: &Rows, is_raw: bool) -> Result<Vec<Value>> {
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
        let score = predictor.call(&mut b, &arguments, is_raw)?;
        b.push(Op::Store { column: 0, valid: Some(score.valid), value: score.value }, []);
        let output = Column { name: "score".into(), ty: predictor.result(is_raw), nullable: true };
        let program = b.into_program(inputs, vec![output], Vec::new(), Exit::Emit).verify()?;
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
