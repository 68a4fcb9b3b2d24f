//! The loops around a query's function: one request, a batch, and `TRY`.

use core::fmt::Debug;

use super::{Arena, At, Buffer, Fault, Field, Opt, Trap};
use crate::TrapKind;

/// The site of a full arena that no function is to blame for.
pub const OUTPUT: &[&str; 2] = &["", "storing the result"];

/// The site of a full arena while a list is built.
pub const LIST: &[&str; 2] = &["", "building a list"];

/// Ends a path of a `map` query that its tables rule out.
pub const NO_ROW: Trap = Trap::new(&Fault::null_output("the request gave no row"), OUTPUT);

/// Empties the arena and lends it to one call.
#[inline]
pub fn begin(arena: &mut Arena) -> &Arena {
    arena.reset();
    arena
}

/// Runs a query that gives at most one row for a request.
#[inline]
pub fn batch<'a, I, O: Copy>(
    rows: &[I],
    arena: &'a Arena,
    query: impl FnMut(&I) -> Result<Option<O>, Trap>,
) -> Result<&'a [O], Trap> {
    match arena.slots(rows.len()).at(OUTPUT)?.gather(rows, query) {
        Ok(out) => Ok(out),
        Err((request, trap)) => Err(trap.in_request(request)),
    }
}

/// Runs a query that may give many rows for a request.
#[inline]
pub fn batch_many<'a, I, O: Copy>(
    rows: &[I],
    arena: &'a Arena,
    mut query: impl FnMut(&I, &mut Buffer<'a, O>) -> Result<(), Trap>,
) -> Result<&'a [O], Trap> {
    let mut out = arena.buffer();
    for (request, row) in rows.iter().enumerate() {
        query(row, &mut out).map_err(|trap| trap.in_request(request))?;
    }
    out.finish().at(OUTPUT)
}

/// Runs such a query on one request.
#[inline]
pub fn many<'a, O: Copy>(
    arena: &'a Arena,
    query: impl FnOnce(&mut Buffer<'a, O>) -> Result<(), Trap>,
) -> Result<&'a [O], Trap> {
    let mut out = arena.buffer();
    query(&mut out)?;
    out.finish().at(OUTPUT)
}

/// Gives each request its own result.
///
/// The slice has no way to report a full arena, so it is not held to the arena's limit.
#[inline]
pub fn each<'a, I, O: Copy>(
    rows: &[I],
    arena: &'a Arena,
    mut query: impl FnMut(&I) -> Result<O, Trap>,
) -> &'a [Result<O, Trap>] {
    let mut out = arena.slots_past_limit(rows.len());
    for (request, row) in rows.iter().enumerate() {
        out.push(query(row).map_err(|trap| trap.in_request(request)));
    }
    out.finish()
}

/// SQL's `TRY`: an error of the values becomes NULL, while a limit that is reached stays a trap.
#[inline]
pub fn attempt<T: Field>(
    body: impl FnOnce() -> Result<(bool, T), Trap>,
) -> Result<(bool, T), Trap> {
    match body() {
        Err(trap) if !trap.kind().is_limit() => Ok(Opt::NULL.parts()),
        other => other,
    }
}

/// Splits a function's nullable result into its flag and its value.
#[inline]
pub fn lanes<T: Field>(value: Option<T>) -> (bool, T) {
    Opt::from(value).parts()
}

/// `if`, as a conditional move: features are data that a branch predictor cannot learn.
#[inline(always)]
pub fn select<T>(condition: bool, then: T, otherwise: T) -> T {
    core::hint::select_unpredictable(condition, then, otherwise)
}

/// An answer as text, in which any NaN is as any other.
fn shown(answer: &dyn Debug) -> String {
    format!("{answer:?}").replace("-nan", "nan")
}

/// For the generated test: panics unless `run` gave `expected`, once `forgive` has seen each row.
#[track_caller]
pub fn assert_answer<O: Debug + Copy>(
    request: &dyn Debug,
    actual: Result<&[O], Trap>,
    expected: Result<&[O], TrapKind>,
    forgive: impl Fn(&mut O, &O),
) {
    let mut actual = actual.map(<[O]>::to_vec).map_err(|trap| trap.kind());
    if let (Ok(ours), Ok(theirs)) = (&mut actual, expected) {
        ours.iter_mut().zip(theirs).for_each(|(ours, theirs)| forgive(ours, theirs));
    }
    let (actual, expected) = (shown(&actual), shown(&expected));
    assert!(actual == expected, "{request:?}\n    gives {actual}\nin DuckDB {expected}");
}

/// Makes `ours` the same as `theirs` if only floats differ, each by at most `tolerance` times its
/// size, or times 1 if it is smaller. That is for what the platform's maths library computes.
pub fn forgive<T: Debug>(ours: &mut T, theirs: T, tolerance: f64) {
    let float = |word: &str| word.parse::<f64>().ok().filter(|_| word.contains(['.', 'e']));
    let is_close = |(a, b): (&str, &str)| {
        let floats = float(a).zip(float(b));
        a == b || floats.is_some_and(|(a, b)| (a - b).abs() <= tolerance * b.abs().max(1.0))
    };
    let texts = [shown(ours), shown(&theirs)];
    let [a, b] = texts.each_ref().map(|text| text.split([' ', ',', '[', ']']));
    if a.clone().count() == b.clone().count() && a.zip(b).all(is_close) {
        *ours = theirs;
    }
}
