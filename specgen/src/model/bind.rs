//! Makes `predict` and `predict_raw` known to DuckDB.
//!
//! The result's type depends on the model's name, which a function of DuckDB's C API cannot
//! express. So each is a macro, which looks the type up in a struct and hands the real function a
//! NULL of that type to choose its overload by.

use std::collections::BTreeSet;

use serde_json::Value as Json;

use super::{Models, Real};
use crate::db::{Db, Rows};
use crate::error::{Error, Result};
use crate::functions::Arg;
use crate::interp::Interpreter;
use crate::ir::{Builder, Exit, Op};
use crate::sql::Ident;
use crate::types::{Column, Type};
use crate::value::Value;

/// The macros, in the order of `is_raw`. Each calls the function with `__` before its name.
const MACROS: [&str; 2] = ["predict", "predict_raw"];

/// A model with more features takes them only as a list.
const MOST_ARGUMENTS: usize = 10_000;

/// Which of the two a function of the plan is, if either.
pub fn is_raw(function: &str) -> Option<bool> {
    let name = function.strip_prefix("__")?;
    MACROS.iter().position(|&known| known == name).map(|at| at == 1)
}

impl Models {
    pub fn register(&self, db: &Db) -> Result<()> {
        if self.usable().next().is_none() {
            return Ok(());
        }
        let counts = self.usable().map(|model| model.features);
        let counts: BTreeSet<usize> = counts.filter(|&n| n <= MOST_ARGUMENTS).chain([1]).collect();
        for (name, is_raw) in MACROS.into_iter().zip([false, true]) {
            let models = self.clone();
            let results = [Type::Double, Real::F64.list()];
            db.function(&format!("__{name}"), &results, move |args| models.run(args, is_raw))?;
            let types = self.usable();
            let types = types.map(|m| format!("{}: NULL::{}", Ident(&m.name), m.result(is_raw)));
            let types = types.collect::<Vec<_>>().join(", ");
            let null = format!("cast_to_type(NULL, struct_extract({{{types}}}, model))");
            let overloads = counts.iter().map(|&count| {
                let features: String = (1..=count).map(|at| format!(", feature_{at}")).collect();
                format!("(model{features}) AS __{name}({null}, model{features})")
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
        let name = args.values.get(1).and_then(|names| names.first()?.as_text());
        let predictor = self.get(name.unwrap_or_default())?;
        let (mut b, inputs) = (Builder::default(), &args.columns[2..]);
        if let Some(ty) = inputs.iter().find_map(|column| column.ty.unsupported()) {
            return Err(Error::refused(format!("a model's feature cannot be a {ty}")));
        }
        let features = inputs.iter().enumerate();
        let features =
            features.map(|(at, input)| Arg::new(&input.ty, b.input(at, &input.ty, true)));
        let features: Vec<Arg> = features.collect();
        let score = predictor.call(&mut b, &features, is_raw)?;
        b.push(Op::Store { column: 0, valid: Some(score.valid), value: score.value }, []);
        let output = Column { name: "score".into(), ty: predictor.result(is_raw), nullable: true };
        let program =
            b.into_program(inputs.to_vec(), vec![output], Vec::new(), Exit::Emit).verify()?;
        let mut interpreter = Interpreter::new(&program);
        let scores = (0..args.len).map(|row| match interpreter.run(&args.row(row)[2..]) {
            Ok(rows) => Ok(rows.into_iter().flatten().next().unwrap_or(Value::Null)),
            Err(failure) => Err(Error::refused(failure.cause)),
        });
        scores.collect()
    }

    /// Refuses a call with a wrong name or number of arguments, in better words than DuckDB's.
    /// A query that does not parse is left for the binder to report.
    pub fn check_calls(&self, db: &Db, text: &str) -> Result<()> {
        let is_called = text.to_ascii_lowercase().contains(MACROS[0]);
        let Some(Ok(tree)) = is_called.then(|| db.parse(text)) else { return Ok(()) };
        // With no models, the statics may define a macro of the name.
        let defined = "SELECT 1 FROM duckdb_functions() WHERE function_name ILIKE 'predict%'";
        if self.usable().next().is_none() && db.query(defined)?.len > 0 {
            return Ok(());
        }
        let mut pending = vec![&tree];
        while let Some(node) = pending.pop() {
            let function = node["function_name"].as_str().filter(|_| node["schema"] == "");
            if function.is_some_and(|name| MACROS.iter().any(|m| m.eq_ignore_ascii_case(name))) {
                let number = |key: &str| node[key].as_u64().map(|number| number as usize);
                let span = number("query_location").zip(number("query_location_length"));
                let span = span.map(|(start, length)| start..start.saturating_add(length));
                self.check_call(node).map_err(|error| error.at(span))?;
            }
            pending.extend(node.as_array().into_iter().flatten().rev());
            pending.extend(node.as_object().into_iter().flat_map(|fields| fields.values().rev()));
        }
        Ok(())
    }

    fn check_call(&self, call: &Json) -> Result<()> {
        let args = call["arguments"].as_array().map_or(&[][..], Vec::as_slice);
        let first = &call["arguments"][0]["expression"]["literal"];
        let Some(name) = first["text"].as_str().filter(|_| first["kind"] == "STRING") else {
            return Err(Error::refused("the first argument must be a model's name in quotes"));
        };
        let predictor = self.get(name)?;
        // DuckDB takes a macro's unpacked arguments for named ones.
        if args.iter().any(|arg| arg["expression"]["type"] == "OPERATOR_UNPACK") {
            return Err(Error::refused("a model's features cannot be unpacked")
                .help("put them in a list, as in `[*COLUMNS(...)]`"));
        } else if args.len() == 2 {
            return Ok(());
        }
        predictor.check_count(args.len() - 1)
    }
}
