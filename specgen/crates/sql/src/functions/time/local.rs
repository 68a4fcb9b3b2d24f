//! What a TIMESTAMPTZ needs in a zone other than UTC. At UTC, each of these writes nothing.

use specgen_ir::error::{Error, Result};
use specgen_ir::types::Type;
use specgen_ir::{Builder, Var};
use specgen_runtime::__v1::Cause;
use specgen_runtime::List;

use crate::functions::{Arg, Call, Kernel, kernel};

pub(super) type Table<'a> = List<'a, i64>;

/// Whether the zone bears on values of a type.
pub(super) fn applies(b: &Builder, ty: &Type) -> bool {
    *ty == Type::TimestampTz && b.zone.is_some()
}

/// Calls a kernel whose last two arguments are the zone's table.
pub(super) fn call(b: &mut Builder, kernel: &'static Kernel, args: &[Var]) -> Var {
    let zone = b.zone.clone().expect("the zone applies");
    let table = [&zone.changes, &zone.offsets]
        .map(|list| b.sql_constant(&Type::list(Type::BIGINT), list.clone()).value);
    b.call(kernel, &[args, &table].concat()).value
}

/// The TIMESTAMPTZ that shows at UTC what this one shows in the zone. Any other value stays.
pub(super) fn clock(b: &mut Builder, arg: &Arg) -> Arg {
    if !applies(b, &arg.ty) {
        return arg.clone();
    }
    let clock = kernel!(time::local::clock(i64, Table, Table) -> Result<i64, Cause>);
    Arg { value: call(b, clock, &[arg.value]), ..arg.clone() }
}

/// The reverse, for a result of type `ty`.
pub(super) fn instant(b: &mut Builder, clock: Var, ty: &Type) -> Var {
    if !applies(b, ty) {
        return clock;
    }
    call(b, kernel!(time::local::instant(i64, Table, Table) -> Result<i64, Cause>), &[clock])
}

/// The seconds by which a value's clock is ahead of UTC.
pub(super) fn offset(b: &mut Builder, arg: &Arg) -> Var {
    if !applies(b, &arg.ty) {
        return b.literal(0_i64);
    }
    call(b, kernel!(time::local::offset(i64, Table, Table) -> i64), &[arg.value])
}

/// Refuses a call that takes a TIMESTAMPTZ, and that is served only at UTC.
pub(crate) fn only_at_utc(b: &Builder, call: &Call<'_>, what: &str) -> Result<()> {
    match &b.zone {
        Some(zone) if call.args.iter().any(|arg| arg.ty == Type::TimestampTz) => {
            Err(Error::refused(format!(
                "{what} of a TIMESTAMPTZ is not supported in {}",
                zone.name
            ))
            .help(
                "cast it to TIMESTAMP, in training too, to work with what the zone's clock shows",
            ))
        }
        _ => Ok(()),
    }
}
