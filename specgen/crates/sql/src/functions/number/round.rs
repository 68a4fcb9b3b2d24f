//! Rounding to a whole number, or at a decimal place.

use specgen_ir::error::{Error, Result};
use specgen_ir::types::Int;
use specgen_ir::{Builder, Lane, Prim, Var};
use specgen_runtime::__v1::Cause;

use super::cast::scale_up;
use super::{SIGNED, digits, int_of, power_of_ten, with_float, with_type, with_unscaled};
use crate::functions::pattern::{ANY_FLOAT, ANY_INT, DECIMAL, INTEGER};
use crate::functions::{Call, Pattern, Rules, kernel, with_int};

#[derive(Clone, Copy, PartialEq)]
enum Mode {
    HalfAway,
    HalfEven,
    Trunc,
    Floor,
    Ceil,
}

const PLACES: &[&str] = &["0", "1", "2", "5", "-1", "-2", "-9", "-19", "20", "400", "-400"];

pub(super) fn register(rules: &mut Rules) {
    use Mode::*;
    for (names, mode) in
        [("round", HalfAway), ("trunc", Trunc), ("floor", Floor), ("ceil ceiling", Ceil)]
    {
        rules.rule(names, &[ANY_FLOAT], move |b, call| Ok(whole_float(b, call, mode)));
        rules.rule(names, &[DECIMAL], move |b, call| Ok(decimal(b, call, mode, 0)));
    }
    for (name, integers) in [("round", SIGNED), ("trunc", ANY_INT)] {
        rules.rule(name, &[integers], |_, call| Ok(call.args[0].value.into()));
    }
    let at_place: [(_, Pattern, _); _] = [
        ("round", SIGNED, HalfAway),
        ("round_even roundbankers", SIGNED, HalfEven),
        ("trunc", ANY_INT, Trunc),
    ];
    for (names, integers, mode) in at_place {
        let places = INTEGER.such_as(PLACES);
        rules.rule(names, &[ANY_FLOAT, places], move |b, call| Ok(float(b, call, mode)));
        rules.rule(names, &[integers, places], move |b, call| integer(b, call, mode));
        let params = [DECIMAL, INTEGER.constant(PLACES)];
        rules.rule(names, &params, move |b, call| decimal_at(b, call, mode)).handles_nulls();
    }
}

fn whole_float(b: &mut Builder, call: &Call<'_>, mode: Mode) -> Lane {
    let kernel = with_float!(b.ty(call.args[0].value), F => match mode {
        Mode::Floor => kernel!(number::floor(F) -> F),
        Mode::Ceil => kernel!(number::ceil(F) -> F),
        Mode::Trunc => kernel!(number::trunc(F) -> F),
        _ => kernel!(number::round(F) -> F),
    });
    b.call(kernel, &call.values())
}

fn float(b: &mut Builder, call: &Call<'_>, mode: Mode) -> Lane {
    let kernel = with_float!(b.ty(call.args[0].value), F => match mode {
        Mode::HalfAway => kernel!(number::round_to(F, i32) -> F),
        Mode::HalfEven => kernel!(number::round_even_to(F, i32) -> F),
        _ => kernel!(number::trunc_to(F, i32) -> F),
    });
    b.call(kernel, &call.values())
}

fn integer(b: &mut Builder, call: &Call<'_>, mode: Mode) -> Result<Lane> {
    let args = call.values();
    if b.range(args[1]).is_some_and(|(least, _)| least >= 0) {
        return Ok(args[0].into());
    }
    let int = int_of(b, args[0]);
    let kernel = match mode {
        Mode::Trunc => with_int!(int, T => kernel!(number::trunc_integer(T, i32) -> T)),
        _ => with_type!(int, T => match mode {
            Mode::HalfAway => kernel!(number::round_integer(T, i32) -> Result<T, Cause>),
            _ => kernel!(number::round_even_integer(T, i32) -> Result<T, Cause>),
        }; Int::I8 => i8, Int::I16 => i16, Int::I32 => i32, Int::I64 => i64, _ => i128),
    };
    Ok(b.call(kernel, &args))
}

fn decimal_at(b: &mut Builder, call: &Call<'_>, mode: Mode) -> Result<Lane> {
    let (value, places) = (&call.args[0], call.constant_int(b, 1)?);
    let (width, scale) = digits(&value.ty);
    let valid = b.and(value.valid, call.args[1].valid);
    let last_place = i128::from(scale) - i128::from(width) + i128::from(mode == Mode::Trunc);
    if places < last_place.min(0) && call.args[1].valid == Var::TRUE {
        // Where no digit can be left, DuckDB gives 0 without looking, so for an input's NULL too.
        // A computed NULL gives 0 or NULL, by how DuckDB happens to hold it.
        if valid != Var::TRUE && !(b.is_input(valid) && b.is_input(value.value)) {
            let cause =
                format!("`{}` to {places} places leaves no digit of a {}", call.name, value.ty);
            return Err(Error::refused(cause).help("write 0, or cast the value to a wider DECIMAL"));
        }
        return Ok(b.int_like(value.value, 0).into());
    }
    b.when(valid, call.result, |b| Ok(decimal(b, call, mode, places)))
}

fn decimal(b: &mut Builder, call: &Call<'_>, mode: Mode, places: i128) -> Lane {
    let (value, (width, scale)) = (call.args[0].value, digits(&call.args[0].ty));
    let dropped = match i128::from(scale) - places {
        ..=0 => return value.into(),
        dropped => dropped.min(width.into()) as u8,
    };
    let operands = [value, b.int_like(value, power_of_ten(dropped))];
    let kernel = with_unscaled!(b.ty(value), T => match mode {
        Mode::HalfAway => Some(kernel!(number::div_round(T, T) -> T)),
        Mode::HalfEven => Some(kernel!(number::div_even(T, T) -> T)),
        Mode::Floor => Some(kernel!(number::div_floor(T, T) -> T)),
        Mode::Ceil => Some(kernel!(number::div_ceil(T, T) -> T)),
        Mode::Trunc => None,
    });
    let units = match kernel {
        Some(kernel) => b.call(kernel, &operands).value,
        None => b.arithmetic(Prim::Div, &operands),
    };
    let zeros = dropped.saturating_sub(scale);
    if (width, scale) == (38, 0) && mode != Mode::Trunc {
        // The one type that cannot be widened for a carry.
        let multiply = kernel!(number::multiply_decimal(i128, i128, u8) -> Result<i128, Cause>);
        let args = [units, operands[1], b.literal(width)];
        return b.call(multiply, &args);
    }
    scale_up(b, units, zeros).into()
}
