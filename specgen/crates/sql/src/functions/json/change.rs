//! The functions that make a document from others.

use specgen_ir::error::Result;
use specgen_ir::types::Type;
use specgen_ir::{Builder, Lane};
use specgen_runtime::__v1::json::{Change, Style, Tape};
use specgen_runtime::__v1::{Cause, Full, Limit};

use super::paths::PATH;
use super::{DOCUMENT, Node};
use crate::functions::{Arg, Call, Rules, kernel};

pub(super) fn register(rules: &mut Rules) {
    for (name, style) in [
        ("json_pretty", Style::Indented),
        ("json_normalize", Style::Sorted),
        ("json_strip_nulls", Style::WithoutNulls),
    ] {
        rules.rule(name, &[DOCUMENT], move |b, call| {
            Ok(Node::root(b, &call.args[0]).styled(b, style))
        });
    }
    rules.rule("json_structure", &[DOCUMENT], |b, call| {
        let root = Node::root(b, &call.args[0]);
        Ok(b.call(
            kernel!(json::structure(arena, &str, Tape) -> Result<Option<&str>, Full>),
            &[root.text, root.tape],
        ))
    });
    for (name, change) in [
        ("json_set", Change::Set),
        ("json_insert", Change::Insert),
        ("json_replace", Change::Replace),
    ] {
        rules.rule(name, &[DOCUMENT, PATH, DOCUMENT], move |b, call| Ok(edit(b, call, change, 2)));
    }
    rules.rule("json_remove", &[DOCUMENT, PATH], |b, call| Ok(edit(b, call, Change::Remove, 0)));
    for (name, is_deep) in [("json_merge_patch", false), ("json_deep_merge", true)] {
        rules
            .rule(name, &[DOCUMENT; 2], move |b, call| merge(b, call, is_deep))
            .variadic(DOCUMENT)
            .handles_nulls();
    }
    rules
        .rule("json_merge_patch_diff", &[DOCUMENT; 2], |b, call| {
            b.when(call.args[1].valid, call.result, |b| {
                let [old, new] = [0, 1].map(|at| Node::root(b, &call.args[at]));
                let difference =
                    kernel!(json::difference(work, &str, Tape, &str, Tape) -> Result<&str, Limit>);
                Ok(b.call(difference, &[old.text, old.tape, new.text, new.tape]))
            })
        })
        .handles_nulls();
}

/// `value` is the position of the new value among the arguments.
fn edit(b: &mut Builder, call: &Call<'_>, change: Change, value: usize) -> Lane {
    let [root, value] = [0, value].map(|at| Node::root(b, &call.args[at]));
    let args =
        [root.text, root.tape, call.args[1].value, value.text, value.tape, b.literal(change as u8)];
    b.call(
        kernel!(json::edit(arena, &str, Tape, &str, &str, Tape, u8) -> Result<Option<&str>, Cause>),
        &args,
    )
}

fn merge(b: &mut Builder, call: &Call<'_>, is_deep: bool) -> Result<Lane> {
    let merge = kernel!(json::merge(work, &str, Tape, &str, Tape, bool) -> Result<&str, Limit>);
    call.args[1..].iter().try_fold(call.args[0].lane(), |so_far, patch| {
        let [old, new] = [&Arg::new(&Type::Json, so_far), patch].map(|it| Node::root(b, it));
        let args = [old.text, old.tape, new.text, new.tape, b.literal(is_deep)];
        b.when(patch.valid, call.result, |b| Ok(b.call(merge, &args)))
    })
}
