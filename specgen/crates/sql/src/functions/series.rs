//! `forecast`, `detect_anomalies` and `backtest`. They are specgen's own, so they are no rows of the
//! table, and DuckDB is lent them for a query's static parts.

use specgen_ir::error::{Error, Result};
use specgen_ir::types::Type;
use specgen_ir::value::Value;
use specgen_ir::{Builder, Lane, Var};
use specgen_runtime::__v1::{Cause, Full};
use specgen_runtime::{Arena, List};

use super::{Arg, Call, Kernel, kernel};

/// One of them. Its macro calls `__NAME` with a NULL of the result's type, and then its parameters.
pub struct Function {
    pub name: &'static str,
    /// Each one's name, type and default. The last is `season`.
    pub parameters: &'static [(&'static str, &'static str, Option<&'static str>)],
    /// It gives one list, from which each field is read.
    kernel: fn() -> &'static Kernel,
    fields: fn() -> Vec<Field>,
}

/// A field's name and type, and the kernel that reads it, with any number that it takes.
type Field = (&'static str, Type, &'static Kernel, Option<i64>);

const SERIES: (&str, &str, Option<&str>) = ("v", "DOUBLE[]", None);
const HORIZON: (&str, &str, Option<&str>) = ("horizon", "BIGINT", None);
const MODEL: (&str, &str, Option<&str>) = ("model", "VARCHAR", Some("'auto'"));
const SEASON: (&str, &str, Option<&str>) = ("season", "BIGINT", Some("NULL"));

pub const FUNCTIONS: [Function; 3] = [
    Function {
        name: "forecast",
        parameters: &[SERIES, HORIZON, MODEL, ("level", "DOUBLE", Some("0.95")), SEASON],
        kernel: || {
            kernel!(
                series::forecast(
                    work,
                    List<f64>,
                    i64,
                    &str,
                    f64,
                    bool,
                    i64,
                ) -> Result<Option<List<f64>>, Cause>
            )
        },
        fields: || {
            let path = kernel!(series::path(List<f64>, i64) -> List<f64>);
            let paths = ["mean", "lower", "upper"].into_iter().zip(0..);
            let paths = paths.map(|(name, at)| (name, Type::list(Type::Double), path, Some(at)));
            paths
                .chain([(
                    "model",
                    Type::Varchar,
                    kernel!(series::model_name(List<f64>) -> &str),
                    None,
                )])
                .collect()
        },
    },
    Function {
        name: "detect_anomalies",
        parameters: &[SERIES, ("level", "DOUBLE", Some("0.99")), SEASON],
        kernel: || {
            kernel!(
                series::detect_anomalies(
                    work,
                    List<f64>,
                    f64,
                    bool,
                    i64,
                ) -> Result<List<f64>, Cause>
            )
        },
        fields: || {
            let scores =
                kernel!(series::anomaly_scores(arena, List<f64>) -> Result<List<f64>, Full>);
            let flags =
                kernel!(series::anomaly_flags(arena, List<f64>) -> Result<List<bool>, Full>);
            vec![
                ("score", Type::list(Type::Double), scores, None),
                ("is_anomaly", Type::list(Type::Boolean), flags, None),
            ]
        },
    },
    Function {
        name: "backtest",
        parameters: &[SERIES, HORIZON, ("folds", "BIGINT", Some("3")), MODEL, SEASON],
        kernel: || {
            kernel!(
                series::backtest(
                    work,
                    List<f64>,
                    i64,
                    i64,
                    &str,
                    bool,
                    i64,
                ) -> Result<List<f64>, Cause>
            )
        },
        fields: || {
            let measure = kernel!(series::measure(List<f64>, i64) -> Option<f64>);
            let names = ["mae", "rmse", "mase", "smape", "coverage"].into_iter().zip(0..);
            names.map(|(name, at)| (name, Type::Double, measure, Some(at))).collect()
        },
    },
];

impl Function {
    /// The one that DuckDB's plan calls so.
    pub(super) fn of(name: &str) -> Option<&'static Self> {
        FUNCTIONS.iter().find(|function| name.strip_prefix("__") == Some(function.name))
    }

    pub fn result(&self) -> Type {
        Type::Struct(
            (self.fields)().into_iter().map(|(name, ty, ..)| (name.to_owned(), ty)).collect(),
        )
    }

    pub(super) fn lower(&self, b: &mut Builder, call: &Call<'_>) -> Result<Lane> {
        let [_, args @ .., season] = call.args else { return Err(super::unsupported(call)) };
        let types = Vec::from_iter(call.args[1..].iter().map(|arg| arg.ty.to_string()));
        if types.iter().ne(self.parameters.iter().map(|it| it.1)) {
            return Err(super::unsupported(call));
        }
        self.check_constants(b, &call.args[1..])?;
        let valid = b.all(args.iter().map(|arg| arg.valid));
        b.site.operation = self.name.into();
        b.when(valid, call.result, |b| {
            let values = Vec::from_iter(
                args.iter().map(|arg| arg.value).chain([season.valid, season.value]),
            );
            let all = b.call((self.kernel)(), &values);
            let read = |(_, _, kernel, number): Field| {
                let args =
                    Vec::from_iter([all.value].into_iter().chain(number.map(|it| b.literal(it))));
                b.call(kernel, &args)
            };
            let fields = Vec::from_iter((self.fields)().into_iter().map(read));
            Ok(Lane { valid: all.valid, value: b.pack(call.result, &fields) })
        })
    }

    /// Refuses a constant on which every request would trap, by a call with an empty series.
    fn check_constants(&self, b: &Builder, args: &[Arg]) -> Result<()> {
        let value =
            |arg: &Arg| match (b.value_of(arg.value).filter(|_| arg.valid == Var::TRUE), &arg.ty) {
                (_, Type::List(_)) => Value::List([].into()),
                (Some(constant), _) => constant.clone(),
                (None, Type::Varchar) => "auto".into(),
                (None, Type::Double) => Value::Double(0.5),
                (None, _) => Value::Int(1),
            };
        let values = Vec::from_iter(args.iter().map(value));
        self.eval(&Vec::from_iter(&values)).map(drop)
    }

    /// Calls it on values, with no limit of work.
    pub fn eval(&self, parameters: &[&Value]) -> Result<Value> {
        self.run(parameters)
            .map_err(|cause| Error::refused(format!("in `{}`, {}", self.name, cause.text())))
    }

    fn run(&self, parameters: &[&Value]) -> Result<Value, Cause> {
        let [args @ .., season] = parameters else { return Ok(Value::Null) };
        if args.iter().any(|arg| arg.is_null()) {
            return Ok(Value::Null);
        }
        let arena = Arena::new().with_work_limit(u64::MAX);
        let season = [Value::Bool(!season.is_null()), Value::Int(season.as_int().unwrap_or(0))];
        let all = (self.kernel)().eval(&[args, &season.each_ref()].concat(), &arena)?;
        if all.is_null() {
            return Ok(all);
        }
        let read = |(_, _, kernel, number): Field| {
            let number = number.map(|it| Value::Int(it.into()));
            kernel.eval(&Vec::from_iter([&all].into_iter().chain(&number)), &arena)
        };
        (self.fields)().into_iter().map(read).collect::<Result<_, _>>().map(Value::Struct)
    }
}
