//! The functions that look at a document, or at what a path leads to.

use specgen_ir::error::Result;
use specgen_ir::types::Type;
use specgen_ir::value::Value;
use specgen_ir::{Builder, Cmp, Lane, Var};
use specgen_runtime::__v1::json::Tape;
use specgen_runtime::__v1::json::path::{self, Step};
use specgen_runtime::__v1::{Cause, Full, Limit};
use specgen_runtime::{Arena, List, Str, TrapKind};

use super::{DOCUMENT, Node};
use crate::functions::nested::cast::each;
use crate::functions::operand::Operand;
use crate::functions::pattern::{BIGINT, VARCHAR};
use crate::functions::{Arg, Call, Pattern, Rules, kernel};

pub(super) const PATH: Pattern = VARCHAR.such_as(&[
    "'$.a'",
    "'b'",
    "'$.b[#-1].a'",
    "'/b/1'",
    "'$[2][0]'",
    "'$.c.*'",
    "'$..a'",
    "'$.b[*]'",
    "'$'",
    "'$.b[#]'",
    "'/d/e'",
]);
const PATHS: Pattern = Pattern::new("VARCHAR[]", |ty| *ty == Type::list(Type::Varchar))
    .constant(&["['$.a', '/b/0', 'z']"]);
const INDEX: Pattern = BIGINT.such_as(&["0", "2", "-1", "9"]);

type Read = fn(Node, &mut Builder) -> Lane;

pub(super) fn register(rules: &mut Rules) {
    let keys: Read = |node, b| {
        b.call(
            kernel!(json::keys(arena, &str, Tape, i64) -> Result<Option<List<Str>>, Full>),
            &node.args(),
        )
    };
    let exists: Read = |node, b| node.at.is(b, Cmp::Ge, 0_i64).into();
    let (text, none) = (&[&[INDEX][..], &[PATH], &[PATHS]], &[&[][..], &[PATH], &[PATHS]]);
    let all: [(_, Read, &[&[Pattern]]); _] = [
        ("json_extract json_extract_path", Node::json, text),
        ("json_extract_string json_extract_path_text ->>", Node::string, text),
        ("json_value", Node::atom, text),
        ("json_type", Node::type_name, none),
        ("json_array_length", Node::count, none),
        ("json_keys", keys, none),
        ("json_exists", exists, &[&[PATH], &[PATHS]]),
    ];
    for (names, read, overloads) in all {
        for path in overloads {
            rules
                .rule(names, &[&[DOCUMENT], *path].concat(), move |b, call| lower(b, call, read))
                .handles_nulls();
        }
    }
    rules
        .rule("json_valid", &[DOCUMENT], |b, call| {
            Ok(Lane { valid: call.args[0].valid, value: Node::parsed(b, &call.args[0]).1 })
        })
        .handles_nulls();
    rules.rule("json_contains", &[DOCUMENT, DOCUMENT], |b, call| {
        let [whole, part] = [0, 1].map(|at| Node::root(b, &call.args[at]));
        let contains = kernel!(json::contains(work, &str, Tape, &str, Tape) -> Result<bool, Limit>);
        Ok(b.call(contains, &[whole.text, whole.tape, part.text, part.tape]))
    });
}

fn lower(b: &mut Builder, call: &Call<'_>, read: Read) -> Result<Lane> {
    let (document, valid) = (&call.args[0], b.all(call.args.iter().map(|arg| arg.valid)));
    let behind = Node::behind(b, document).filter(|_| call.name != "json_type");
    let root = behind.unwrap_or_else(|| Node::root_if(b, document, valid, TrapKind::InvalidInput));
    let depth = |ty: &Type| std::iter::successors(Some(ty), |ty| ty.element()).count();
    let each_type = call
        .result
        .element()
        .filter(|_| depth(call.result) > 1 + usize::from(call.name == "json_keys"));
    let root = root.only_if(b, valid);
    let found = match (call.args.get(1), each_type) {
        (None, _) => read(root, b),
        (Some(index), _) if index.ty == Type::BIGINT => read(root.element(b, index.value), b),
        (Some(path), None) => read(follow(b, root, path), b),
        (Some(paths), Some(ty)) if paths.ty != Type::Varchar => {
            each(b, paths, ty, |b, path| Ok(read(follow(b, root, path), b)))?.into()
        }
        (Some(path), Some(ty)) => {
            let all =
                kernel!(json::find_all(work, &str, Tape, i64, &str) -> Result<List<i64>, Cause>);
            let args = [root.text, root.tape, root.at, spelt(b, path)];
            let all = b.call(all, &args).value;
            b.map(all, ty, |b, _, at| Ok(read(root.moved(at.value), b)))?.into()
        }
    };
    Ok(Lane { valid: b.and(valid, found.valid), ..found })
}

fn spelt(b: &mut Builder, path: &Arg) -> Var {
    b.call(kernel!(json::path::spelt(arena, &str) -> Result<&str, Full>), &[path.value]).value
}

/// Where a path with no wildcard leads. A constant one is a call for each step, so that paths share their starts.
pub(super) fn follow(b: &mut Builder, root: Node, path: &Arg) -> Node {
    let (path, arena) = (spelt(b, path), Arena::new());
    let constant = b.value_of(path).and_then(Value::as_text).map(str::to_owned);
    let steps = constant.as_deref().and_then(|text| path::steps(&arena, text).ok());
    let stepped = steps.and_then(|steps| {
        steps.iter().try_fold(root, |node, step| match *step {
            Step::Key(key) => Some(node.member(b, key)),
            Step::Token(key) if !key.starts_with(|c: char| c.is_ascii_digit()) => {
                Some(node.member(b, key))
            }
            Step::Index(index) => Some(node.element(b, i64::try_from(index).ok()?)),
            Step::FromEnd(back) => Some(node.element(b, -i64::try_from(back).ok()?)),
            _ => None,
        })
    });
    stepped.unwrap_or_else(|| {
        let find = kernel!(json::find(work, &str, Tape, i64, &str) -> Result<i64, Cause>);
        root.moved(b.call(find, &[root.text, root.tape, root.at, path]).value)
    })
}
