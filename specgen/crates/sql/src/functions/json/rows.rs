//! What the decoder makes the rows of `json_each` and `json_tree` from. Each call takes the document first.

use specgen_ir::error::Error;
use specgen_ir::types::Int;
use specgen_ir::{Builder, Lane, Ty, Var};
use specgen_runtime::__v1::json::{Tape, path};
use specgen_runtime::__v1::{Full, Limit};
use specgen_runtime::{Arena, List, TrapKind};

use super::paths::follow;
use super::{DOCUMENT, Node};
use crate::functions::pattern::{ANY, VARCHAR};
use crate::functions::{Rules, kernel};

/// The document's root, and the values of the other arguments.
type Column = fn(&mut Builder, Node, &[Var]) -> Lane;

pub(super) fn register(rules: &mut Rules) {
    rules
        .rule("__json_root", &[DOCUMENT, VARCHAR.constant(&[])], |b, call| {
            let (text, arena) = (call.constant_text(b, 1)?, Arena::new());
            let steps = path::steps(&arena, &text).ok().filter(|_| text.starts_with('$'));
            if call.args[1].valid == Var::TRUE && steps.is_none_or(|it| it.iter().any(path::Step::is_wildcard)) {
                return Err(Error::refused("the path of `json_each` or `json_tree` must start with `$`, and have no wildcard"));
            }
            let root = Node::root_if(b, &call.args[0], call.args[1].valid, TrapKind::InvalidInput).only_if(b, call.args[1].valid);
            Ok(follow(b, root, &call.args[1]).at.into())
        })
        .handles_nulls();
    let columns: [(_, Column); _] = [
        ("__json_rows", |b, it, args| {
            b.call(
                kernel!(json::visit(arena, Tape, i64, bool) -> Result<List<i64>, Full>),
                &[it.tape, args[0], args[1]],
            )
        }),
        ("__json_places", |b, it, _| {
            b.call(kernel!(json::places(arena, Tape) -> Result<List<u64>, Full>), &[it.tape])
        }),
        ("__json_value", |b, it, args| it.moved(args[0]).json(b)),
        ("__json_type", |b, it, args| it.moved(args[0]).type_name(b)),
        ("__json_atom", |b, it, args| it.moved(args[0]).atom(b)),
        ("__json_key", |b, it, args| {
            let key = kernel!(
                json::key_of(arena, &str, Tape, List<u64>, i64, i64) -> Result<Option<&str>, Full>
            );
            b.call(key, &[&[it.text, it.tape], args].concat())
        }),
        ("__json_parent", |b, _, args| {
            let parent = parent(b, args);
            Lane { value: b.convert(parent.value, Ty::Int(Int::U64)), ..parent }
        }),
        ("__json_full_key", full_key),
        ("__json_path", |b, it, args| {
            let parent = parent(b, &args[..3]);
            let at = b.select(parent.valid, parent.value, args[1]);
            full_key(b, it, &[args[0], args[1], at, args[3]])
        }),
    ];
    for (name, column) in columns {
        let rule = rules.rule(name, &[DOCUMENT], move |b, call| {
            let root = Node::parsed(b, &call.args[0]).0;
            Ok(column(b, root, &call.values()[1..]))
        });
        rule.variadic(ANY).handles_nulls();
    }
}

fn parent(b: &mut Builder, args: &[Var]) -> Lane {
    b.call(kernel!(json::parent_of(List<u64>, i64, i64) -> Option<i64>), args)
}

fn full_key(b: &mut Builder, root: Node, args: &[Var]) -> Lane {
    let full_key =
        kernel!(json::full_key(work, &str, Tape, List<u64>, i64, i64, &str) -> Result<&str, Limit>);
    b.call(full_key, &[&[root.text, root.tape], args].concat())
}
