//! The functions that build new text from old.

use specgen_ir::error::Result;
use specgen_ir::{Builder, Lane, Var};
use specgen_runtime::__v1::{Cause, Full, Limit};
use specgen_runtime::{List, Str};

use super::search::NEEDLE;
use super::slice::POSITION;
use crate::functions::pattern::{BIGINT, BLOB, INTEGER, VARCHAR};
use crate::functions::{Call, Kernel, Rules, kernel};

static SPLIT: &Kernel = kernel!(text::split(arena, &str, &str) -> Result<List<Str>, Full>);

pub(super) fn register(rules: &mut Rules) {
    for (name, edit) in [
        ("reverse", kernel!(text::reverse(arena, &str) -> Result<&str, Full>)),
        ("regexp_escape", kernel!(text::regexp_escape(arena, &str) -> Result<&str, Full>)),
        ("nfc_normalize", kernel!(text::unicode::nfc_normalize(arena, &str) -> Result<&str, Full>)),
        ("strip_accents", kernel!(text::unicode::strip_accents(arena, &str) -> Result<&str, Full>)),
    ] {
        rules.direct(name, &[VARCHAR], edit);
    }
    for (name, edit) in [
        ("replace", kernel!(text::replace(work, &str, &str, &str) -> Result<&str, Limit>)),
        ("translate", kernel!(text::translate(arena, &str, &str, &str) -> Result<&str, Full>)),
    ] {
        rules.direct(name, &[VARCHAR, NEEDLE, NEEDLE], edit);
    }
    let width = INTEGER.such_as(&["0", "1", "3", "8", "-1"]);
    for (name, pad) in [
        ("lpad", kernel!(text::lpad(work, &str, i32, &str) -> Result<&str, Cause>)),
        ("rpad", kernel!(text::rpad(work, &str, i32, &str) -> Result<&str, Cause>)),
    ] {
        rules.direct(name, &[VARCHAR, width, NEEDLE], pad);
    }
    for (whole, repeat) in [
        (VARCHAR, kernel!(text::repeat(work, &str, i64) -> Result<&str, Cause>)),
        (BLOB, kernel!(text::repeat_blob(work, &[u8], i64) -> Result<&[u8], Cause>)),
    ] {
        rules.direct("repeat", &[whole, BIGINT.such_as(&["0", "1", "3", "-1"])], repeat);
    }
    let params = [VARCHAR, NEEDLE, POSITION, POSITION];
    for params in [&params[..3], &params] {
        rules.rule("overlay", params, |b, call| {
            let mut args = call.values();
            args.resize_with(4, || b.literal(-1_i64));
            let overlay = kernel!(text::overlay(arena, &str, &str, i64, i64) -> Result<&str, Full>);
            Ok(b.call(overlay, &args))
        });
    }
    let code = INTEGER.such_as(&["0", "97", "233", "55296", "128512", "-1"]);
    rules.direct("chr", &[code], kernel!(text::chr(arena, i32) -> Result<&str, Cause>));
    rules
        .rule("string_split str_split string_to_array split", &[VARCHAR, NEEDLE], |b, call| {
            split_with(b, call, |b| Ok(b.call(SPLIT, &call.values())))
        })
        .handles_nulls();
}

/// Runs `split` where the separator is not NULL. Where it is, the text is the only part.
pub(super) fn split_with(
    b: &mut Builder,
    call: &Call<'_>,
    split: impl FnOnce(&mut Builder) -> Result<Lane>,
) -> Result<Lane> {
    let (text, separator) = (&call.args[0], &call.args[1]);
    b.when(text.valid, call.result, |b| {
        b.choose(separator.valid, split, |b| Ok(b.pack(call.result, &[text.value.into()]).into()))
    })
}

/// `list[index]` without the list, if that came from `string_split`. A loop is better served by
/// the list.
pub(crate) fn element(b: &mut Builder, list: Var, index: Var) -> Option<Lane> {
    let (_, args) = b.origin(list).filter(|(kernel, _)| *kernel == SPLIT && !b.is_in_loop())?;
    let args = [args[0], args[1], index];
    Some(b.call(kernel!(text::split_part(&str, &str, i64) -> Option<&str>), &args))
}
