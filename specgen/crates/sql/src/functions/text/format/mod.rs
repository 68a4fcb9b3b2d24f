//! `printf` and `format`, whose format strings become code, and sizes and bars.

mod field;
mod template;

use specgen_ir::error::Result;
use specgen_ir::types::{Int, Type};
use specgen_ir::{Builder, Lane, Ty, Var};
use specgen_runtime::__v1::{Cause, Full};
use specgen_runtime::TrapKind;

use self::field::{Problem, Writer};
use self::template::Piece;
use super::concat::concat;
use crate::functions::pattern::{BIGINT, DOUBLE, VARCHAR};
use crate::functions::{Call, Pattern, Rules, kernel};

/// The types that DuckDB casts the arguments to.
const PRINTABLE: Pattern = Pattern::new("any", |ty| match ty {
    Type::Int(int) => int.bits() >= 64,
    _ => matches!(ty, Type::Boolean | Type::Double | Type::Varchar),
});

pub(super) fn register(rules: &mut Rules) {
    let percents = &["'%s'", "'%05d'", "'%.2f'", "'%-8s|'", "'%,d'", "'%x'", "'%10.3e'", "'%g%%'"];
    let braces = &["'{}'", "'{:>8}'", "'{:.3f}'", "'{:,}'", "'{0}-{0}'", "'{:+06d}'", "'{:.3}'"];
    for (name, examples) in [("printf", &percents[..]), ("format", &braces[..])] {
        rules.rule(name, &[VARCHAR.constant(examples)], format).variadic(PRINTABLE);
    }

    for (names, is_decimal) in
        [("format_bytes formatReadableSize", false), ("formatReadableDecimalSize", true)]
    {
        rules.rule(names, &[BIGINT], move |b, call| {
            let args = [call.args[0].value, b.literal(is_decimal)];
            Ok(b.call(kernel!(text::format::size(arena, i64, bool) -> Result<&str, Full>), &args))
        });
    }
    let parse = kernel!(text::format::parse_size(&str) -> Result<u64, Cause>);
    rules.direct("parse_formatted_bytes", &[VARCHAR.such_as(&["'1.5 GB'", "'2KiB'"])], parse);
    let params = [DOUBLE, DOUBLE, DOUBLE, DOUBLE.such_as(&["1", "10", "20.5"])];
    for params in [&params[..3], &params] {
        rules.rule("bar", params, |b, call| {
            let mut args = call.values();
            args.resize_with(4, || b.literal(80.0_f64));
            let bar = kernel!(text::format::bar(arena, f64, f64, f64, f64) -> Result<&str, Cause>);
            Ok(b.call(bar, &args))
        });
    }
}

/// A `u64` or a `u128` in capitals, with zeros in front up to `least` digits.
pub(super) fn digits(b: &mut Builder, value: Var, base: u8, least: Var) -> Var {
    let kernel = match b.ty(value) {
        Ty::Int(Int::U64) => {
            kernel!(text::format::digits(arena, u64, u8, i64) -> Result<&str, Full>)
        }
        _ => kernel!(text::format::wide_digits(arena, u128, u8, i64) -> Result<&str, Full>),
    };
    let args = [value, b.literal(base), least];
    b.call(kernel, &args).value
}

fn format(b: &mut Builder, call: &Call<'_>) -> Result<Lane> {
    let (text, args) = (call.constant_text(b, 0)?, &call.args[1..]);
    let mut writer = Writer { b, args, is_printf: call.name == "printf" };
    let pieces = template::parse(&text, args.len(), writer.is_printf).map_err(Problem::from);
    let parts = pieces.and_then(|pieces| {
        let write = |piece: Piece| match piece {
            Piece::Text(text) => Ok(vec![writer.b.literal(&*text)]),
            Piece::Field(field) => writer.field(field),
        };
        pieces.into_iter().map(write).collect::<Result<Vec<_>, _>>()
    });
    match parts {
        Ok(parts) => Ok(concat(b, &parts.concat()).into()),
        Err(Problem::Refused(error)) => Err(error),
        Err(Problem::Invalid(cause)) => {
            b.trap_if(Var::TRUE, TrapKind::InvalidInput, cause);
            Ok(b.literal("").into())
        }
    }
}
