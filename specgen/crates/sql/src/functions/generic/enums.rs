//! ENUMs, which are held as their labels.

use specgen_ir::types::Type;
use specgen_ir::value::Value;
use specgen_ir::{Builder, Ty, Var};
use specgen_runtime::__v1::Cause;
use specgen_runtime::{List, Str};

use crate::functions::pattern::{ENUM, VARCHAR};
use crate::functions::{Arg, Pattern, Rules, cast, kernel};

const TEXT_OR_ENUM: Pattern =
    Pattern::new("VARCHAR or ENUM", |ty| (VARCHAR.accepts)(ty) || (ENUM.accepts)(ty));

const SCALAR: Pattern = Pattern::new("any other scalar", |ty| {
    !ty.is_nested() && !matches!(ty, Type::Enum(_) | Type::Null | Type::Json)
});

pub(super) fn register(rules: &mut Rules) {
    rules.cast(TEXT_OR_ENUM, ENUM, |b, call| {
        let (from, known) = (&call.args[0], labels(call.result));
        let known_set: std::collections::HashSet<_> = known.iter().collect();
        if matches!(&from.ty, Type::Enum(own) if own.iter().all(|label| known_set.contains(label)))
        {
            return Ok(from.value.into());
        }
        let (sorted, at) = find(b, known, from.value);
        Ok(b.element(sorted, at).value.into())
    });
    rules.cast(ENUM, SCALAR, |b, call| {
        cast(b, &Arg::new(&Type::Varchar, call.args[0].value), call.result, false)
    });
    rules.rule("enum_code", &[ENUM], |b, call| {
        let code = code(b, labels(&call.args[0].ty), call.args[0].value);
        Ok(b.convert(code, Ty::of(call.result)).into())
    });
    type Pick = fn(Vec<Value>) -> Option<Value>;
    let picks: [(_, Pick); _] = [
        ("enum_first", |labels| labels.first().cloned()),
        ("enum_last", |labels| labels.last().cloned()),
        ("enum_range", |labels| Some(Value::List(labels.into()))),
    ];
    for (name, pick) in picks {
        let rule = rules.rule(name, &[ENUM], move |b, call| {
            let all = labels(&call.args[0].ty).iter().map(|label| label.as_str().into());
            Ok(b.sql_constant(call.result, pick(all.collect()).unwrap_or(Value::Null)))
        });
        rule.handles_nulls();
    }
}

fn labels(ty: &Type) -> &[String] {
    if let Type::Enum(labels) = ty { labels } else { &[] }
}

/// The codes, in the order of their labels as text.
fn by_text(labels: &[String]) -> Vec<usize> {
    let mut codes: Vec<usize> = (0..labels.len()).collect();
    codes.sort_by_key(|&code| &labels[code]);
    codes
}

/// The labels sorted as text, and the position of `label` among them. It traps if there is none.
fn find(b: &mut Builder, labels: &[String], label: Var) -> (Var, Var) {
    let sorted = by_text(labels).into_iter().map(|code| labels[code].as_str().into());
    let sorted = b.sql_constant(&Type::list(Type::Varchar), Value::List(sorted.collect())).value;
    let find = kernel!(aggregate::find_label(List<Str>, &str) -> Result<i64, Cause>);
    (sorted, b.call(find, &[sorted, label]).value)
}

/// The code of a label, as an `i64`.
pub(super) fn code(b: &mut Builder, labels: &[String], label: Var) -> Var {
    let (_, at) = find(b, labels, label);
    let codes = by_text(labels).into_iter().map(|code| Value::Int(code as i128));
    let codes = b.sql_constant(&Type::list(Type::BIGINT), Value::List(codes.collect())).value;
    b.element(codes, at).value
}
