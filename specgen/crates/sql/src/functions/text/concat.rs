//! Joining text, and changing its case.

use specgen_ir::error::Result;
use specgen_ir::types::Type;
use specgen_ir::{Builder, Lane, Ty, Var};
use specgen_runtime::__v1::{Full, Limit};
use specgen_runtime::{List, Str};

use crate::functions::pattern::{BLOB, VARCHAR};
use crate::functions::{Call, Kernel, Pattern, Rules, kernel};

/// The kernels that join two to five parts.
type Joins = [&'static Kernel; 4];

macro_rules! joins {
    ($two:ident, $three:ident, $four:ident, $five:ident) => {
        [
            kernel!(text::$two(arena, &str, &str) -> Result<&str, Full>),
            kernel!(text::$three(arena, &str, &str, &str) -> Result<&str, Full>),
            kernel!(text::$four(arena, &str, &str, &str, &str) -> Result<&str, Full>),
            kernel!(text::$five(arena, &str, &str, &str, &str, &str) -> Result<&str, Full>),
        ]
    };
}

static PLAIN: Joins = joins!(concat2, concat3, concat4, concat5);
static UPPER: Joins = joins!(upper_concat2, upper_concat3, upper_concat4, upper_concat5);
static LOWER: Joins = joins!(lower_concat2, lower_concat3, lower_concat4, lower_concat5);

const TEXT_OR_TEXTS: Pattern = Pattern::new("VARCHAR or VARCHAR[]", |ty| match ty {
    Type::List(element) => **element == Type::Varchar,
    _ => *ty == Type::Varchar,
});

pub(super) fn register(rules: &mut Rules) {
    rules.rule("upper ucase", &[VARCHAR], |b, call| Ok(upper(b, call.args[0].value).into()));
    rules.rule("lower lcase", &[VARCHAR], |b, call| Ok(lower(b, call.args[0].value).into()));
    rules
        .rule("||", &[VARCHAR, VARCHAR], |b, call| Ok(concat(b, &call.values()).into()))
        .variadic(VARCHAR);
    let blobs = kernel!(text::concat_blobs(arena, &[u8], &[u8]) -> Result<&[u8], Full>);
    rules.direct("||", &[BLOB, BLOB], blobs);
    rules
        .rule("concat", &[VARCHAR], |b, call| {
            let parts: Vec<Var> = call.args.iter().map(|arg| or_empty(b, arg.lane())).collect();
            Ok(concat(b, &parts).into())
        })
        .variadic(VARCHAR)
        .handles_nulls();
    rules
        .rule("concat_ws", &[VARCHAR, TEXT_OR_TEXTS], concat_ws)
        .variadic(TEXT_OR_TEXTS)
        .handles_nulls();
}

/// The parts of `text`, if it was joined from a few.
fn parts_of(b: &Builder, text: Var) -> Option<Vec<Var>> {
    let (kernel, parts) = b.origin(text)?;
    PLAIN.contains(&kernel).then(|| parts.to_vec())
}

/// Joined text changes case as it is joined, so that it is written once.
fn change_case(b: &mut Builder, text: Var, alone: &'static Kernel, joins: &Joins) -> Var {
    match parts_of(b, text) {
        Some(parts) => b.call(joins[parts.len() - 2], &parts).value,
        None => b.call(alone, &[text]).value,
    }
}

pub(super) fn upper(b: &mut Builder, text: Var) -> Var {
    change_case(b, text, kernel!(text::upper(arena, &str) -> Result<&str, Full>), &UPPER)
}

pub(super) fn lower(b: &mut Builder, text: Var) -> Var {
    change_case(b, text, kernel!(text::lower(arena, &str) -> Result<&str, Full>), &LOWER)
}

pub(super) fn or_empty(b: &mut Builder, text: Lane) -> Var {
    let empty = b.literal("");
    b.select(text.valid, text.value, empty)
}

/// The parts joined.
pub(super) fn concat(b: &mut Builder, parts: &[Var]) -> Var {
    let empty = b.literal("");
    let mut merged: Vec<Var> = Vec::new();
    let inner = |&part: &Var| parts_of(b, part).unwrap_or_else(|| vec![part]);
    let mut flat: Vec<Var> = parts.iter().flat_map(inner).collect();
    if flat.len() > PLAIN.len() + 1 {
        flat = parts.to_vec();
    }
    for part in flat.into_iter().filter(|&part| part != empty) {
        match merged.last_mut() {
            Some(last) if b.value_of(*last).is_some() && b.value_of(part).is_some() => {
                *last = b.call(PLAIN[0], &[*last, part]).value;
            }
            _ => merged.push(part),
        }
    }
    if let Some(joined) = around_integer(b, &merged) {
        return joined;
    }
    match merged.len() {
        0 => empty,
        1 => merged[0],
        count @ 2..=5 => b.call(PLAIN[count - 2], &merged).value,
        _ => {
            let parts: Vec<Lane> = merged.into_iter().map(Lane::from).collect();
            let parts = b.pack(&Type::list(Type::Varchar), &parts);
            join_list(b, parts, empty)
        }
    }
}

/// The parts joined, if one is an integer's digits with at most one other on each side.
fn around_integer(b: &mut Builder, parts: &[Var]) -> Option<Var> {
    let integer = |at: usize| {
        let (kernel, args) = b.origin(*parts.get(at)?)?;
        let is_alone = (2..=at + 2).contains(&parts.len());
        (is_alone && kernel.path == ["number", "integer_text"] && *b.ty(args[0]) == Ty::I64)
            .then(|| (at, args[0]))
    };
    let (at, value) = integer(1).or_else(|| integer(0))?;
    let empty = b.literal("");
    let [before, after] =
        [&parts[..at], &parts[at + 1..]].map(|side| *side.first().unwrap_or(&empty));
    let join = kernel!(text::concat_integer(arena, &str, i64, &str) -> Result<&str, Full>);
    Some(b.call(join, &[before, value, after]).value)
}

fn join_list(b: &mut Builder, parts: Var, separator: Var) -> Var {
    let join = kernel!(text::join_list(work, List<Str>, &str) -> Result<&str, Limit>);
    b.call(join, &[parts, separator]).value
}

fn concat_ws(b: &mut Builder, call: &Call<'_>) -> Result<Lane> {
    let separator = call.args[0].lane();
    b.when(separator.valid, call.result, |b| {
        let (mut parts, mut any_before) = (Vec::new(), Var::FALSE);
        for arg in &call.args[1..] {
            let part = match arg.ty {
                Type::Varchar => arg.lane(),
                _ => b.when(arg.valid, call.result, |b| {
                    let any = b.fold(arg.value, &[Var::FALSE], |b, _, item, any| {
                        Ok(vec![b.or(any[0], item.valid)])
                    })?;
                    Ok(Lane { valid: any[0], value: join_list(b, arg.value, separator.value) })
                })?,
            };
            let between = Lane { valid: b.and(any_before, part.valid), ..separator };
            parts.extend([or_empty(b, between), or_empty(b, part)]);
            any_before = b.or(any_before, part.valid);
        }
        Ok(concat(b, &parts).into())
    })
}
