//! A function of the maths library whose argument follows from one small integer, such as
//! `sin(2 * pi() * hour / 24)`, as a list of its values.

use specgen_ir::error::Result;
use specgen_ir::types::{Int, Type};
use specgen_ir::value::Value;
use specgen_ir::{Builder, Kernel, Lane, Prim, Ty, Var};
use specgen_runtime::Arena;

use crate::functions::operand::Operand;

/// The most values of an integer whose range is known: the days of a year.
const LONGEST: i128 = 367;
/// Any other may well be an hour, a month, a week or a minute. Past these, the function is called.
const LIKELY: (i128, i128) = (0, 63);
const MOST_STEPS: usize = 8;

/// The integer that a float is computed from with constants alone, and the variables in between,
/// in order.
fn steps_to(b: &Builder, float: Var) -> Option<(Var, Vec<Var>)> {
    let (mut var, mut steps) = (float, Vec::new());
    while matches!(b.ty(var), Ty::F32 | Ty::F64) {
        let (prim, args) = b.definition(var).filter(|_| steps.len() < MOST_STEPS)?;
        let mut open = args.iter().filter(|&&arg| b.value_of(arg).is_none());
        steps.insert(0, var);
        var = *open.next().filter(|_| prim != Prim::Select && open.next().is_none())?;
    }
    (matches!(b.ty(var), Ty::Int(_)) && b.fits(var, Int::I64)).then_some((var, steps))
}

/// What `kernel` gives when the integer is `value`.
fn evaluate(b: &Builder, kernel: &Kernel, steps: &[Var], value: i128) -> Option<Value> {
    let argument = steps.iter().try_fold(Value::Int(value), |value, &step| {
        let (prim, args) = b.definition(step)?;
        let args: Vec<&Value> = args.iter().map(|&arg| b.value_of(arg).unwrap_or(&value)).collect();
        prim.eval(&args, b.ty(step))?.pop()
    })?;
    kernel.eval(&[&argument], &Arena::new()).ok()
}

/// Calls a kernel from DOUBLE to DOUBLE.
pub(super) fn call(b: &mut Builder, kernel: &'static Kernel, argument: Var) -> Result<Lane> {
    let direct = |b: &mut Builder| Ok(b.call(kernel, &[argument]));
    let Some((integer, steps)) = steps_to(b, argument) else { return direct(b) };
    let known = b.range(integer).filter(|(least, most)| most - least < LONGEST);
    let (least, most) = known.unwrap_or(LIKELY);
    let values = (least..=most).map(|value| evaluate(b, kernel, &steps, value));
    let Some(values) = values.collect() else { return direct(b) };
    let list = b.constant(Ty::of(&Type::list(Type::Double)), Value::List(values));
    let index = b.convert(integer, Ty::I64);
    let index = if least == 0 { index } else { index.minus(b, least as i64) };
    let Lane { valid, value } = b.element(list, index);
    match known {
        Some(_) => Ok(value.into()),
        None => b.choose(valid, |_| Ok(value.into()), direct),
    }
}
