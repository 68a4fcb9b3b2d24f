//! Joining text, and changing its case.

use specgen_ir::error::Result;
use specgen_ir::types::{Int, Type};
use specgen_ir::{Builder, Lane, MOST_PIECES, Piece, Ty, Var};
use specgen_runtime::__v1::{Full, Limit};
use specgen_runtime::{List, Str};

use crate::functions::pattern::{BLOB, VARCHAR};
use crate::functions::{Call, Kernel, Pattern, Rules, kernel};

static UPPER: &Kernel = kernel!(text::upper(arena, &str) -> Result<&str, Full>);
static LOWER: &Kernel = kernel!(text::lower(arena, &str) -> Result<&str, Full>);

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
            Ok(join(b, &Vec::from_iter(call.args.iter().map(|arg| arg.lane()))).into())
        })
        .variadic(VARCHAR)
        .handles_nulls();
    rules
        .rule("concat_ws", &[VARCHAR, TEXT_OR_TEXTS], concat_ws)
        .variadic(TEXT_OR_TEXTS)
        .handles_nulls();
}

/// What `text` was made of, wherever it is not NULL.
fn pieces_of(b: &Builder, text: Var) -> Vec<Piece> {
    let made = b.origin(text).and_then(|(kernel, args)| match *args {
        [text] if kernel == UPPER => Some(vec![Piece::Upper(text)]),
        [text] if kernel == LOWER => Some(vec![Piece::Lower(text)]),
        [value] if kernel.path == ["number", "integer_text"] => {
            matches!(b.ty(value), Ty::Int(Int::I32 | Int::I64))
                .then(|| vec![Piece::Digits(Var::TRUE, value)])
        }
        _ => b.pieces(kernel, args),
    });
    made.unwrap_or_else(|| vec![Piece::Text(text)])
}

/// Joined text changes case as it is joined, so that it is written once.
fn change_case(b: &mut Builder, text: Var, alone: &'static Kernel, case: fn(Var) -> Piece) -> Var {
    let pieces = pieces_of(b, text);
    // One change after another is not always the same as the last alone.
    if pieces.len() == 1 || pieces.iter().any(|it| matches!(it, Piece::Upper(_) | Piece::Lower(_)))
    {
        return b.call(alone, &[text]).value;
    }
    let changed = pieces.into_iter().map(|piece| match piece {
        Piece::Text(text) if b.value_of(text).is_some() => {
            Piece::Text(b.call(alone, &[text]).value)
        }
        Piece::Text(text) => case(text),
        digits => digits,
    });
    let pieces: Vec<Piece> = changed.collect();
    b.concat(&pieces).value
}

pub(super) fn upper(b: &mut Builder, text: Var) -> Var {
    change_case(b, text, UPPER, Piece::Upper)
}

pub(super) fn lower(b: &mut Builder, text: Var) -> Var {
    change_case(b, text, LOWER, Piece::Lower)
}

pub(super) fn or_empty(b: &mut Builder, text: Lane) -> Var {
    let empty = b.literal("");
    b.select(text.valid, text.value, empty)
}

/// The parts joined.
pub(super) fn concat(b: &mut Builder, parts: &[Var]) -> Var {
    join(b, &Vec::from_iter(parts.iter().map(|&part| part.into())))
}

/// The parts that are not NULL, joined from what each was made of.
fn join(b: &mut Builder, parts: &[Lane]) -> Var {
    let empty = b.literal("");
    let parts: Vec<Lane> =
        parts.iter().copied().filter(|it| it.valid != Var::FALSE && it.value != empty).collect();
    if !(2..=MOST_PIECES).contains(&parts.len()) {
        let texts: Vec<Lane> = parts.into_iter().map(|part| or_empty(b, part).into()).collect();
        return match texts[..] {
            [] => empty,
            [only] => only.value,
            _ => {
                let list = b.pack(&Type::list(Type::Varchar), &texts);
                join_list(b, list, empty)
            }
        };
    }
    let mut all: Vec<Piece> = Vec::new();
    for (at, &Lane { valid, value }) in parts.iter().enumerate() {
        let (pieces, room) =
            (pieces_of(b, value), MOST_PIECES - all.len() - (parts.len() - at - 1));
        for piece in if pieces.len() <= room { pieces } else { vec![Piece::Text(value)] } {
            let piece = match piece {
                Piece::Text(value) => Piece::Text(or_empty(b, Lane { valid, value })),
                Piece::Upper(value) => Piece::Upper(or_empty(b, Lane { valid, value })),
                Piece::Lower(value) => Piece::Lower(or_empty(b, Lane { valid, value })),
                Piece::Digits(flag, value) => Piece::Digits(b.and(valid, flag), value),
            };
            match (all.last_mut(), piece) {
                (Some(Piece::Text(last)), Piece::Text(next))
                    if b.value_of(*last).and(b.value_of(next)).is_some() =>
                {
                    *last = b.concat(&[Piece::Text(*last), piece]).value;
                }
                _ => all.push(piece),
            }
        }
    }
    match all[..] {
        [Piece::Text(only)] => only,
        _ => b.concat(&all).value,
    }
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
            parts.extend([between, part]);
            any_before = b.or(any_before, part.valid);
        }
        Ok(join(b, &parts).into())
    })
}
