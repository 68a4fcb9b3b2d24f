//! File paths.

use specgen_ir::types::Type;
use specgen_ir::{Builder, Lane, Ty, Var};
use specgen_runtime::__v1::{Cause, Full};
use specgen_runtime::{List, Str};

use super::concat::or_empty;
use crate::functions::pattern::{BOOLEAN, VARCHAR};
use crate::functions::{Arg, Call, Kernel, Pattern, Rules, kernel};

const PATH: Pattern = VARCHAR.such_as(&["'/a/b.csv'", "'a\\b/c.d.e'", "'../a/'", "'s3://a/b'"]);
const SEPARATOR: Pattern = VARCHAR.such_as(&["'system'", "'both_slash'", "'backslash'"]);

pub(super) fn register(rules: &mut Rules) {
    let filename = kernel!(text::path::filename(&str, bool, &str) -> &str);
    for (name, parse) in [
        ("parse_dirname", kernel!(text::path::dirname(&str, &str) -> &str)),
        ("parse_dirpath", kernel!(text::path::dirpath(&str, &str) -> &str)),
        ("parse_path", kernel!(text::path::parts(arena, &str, &str) -> Result<List<Str>, Full>)),
        ("parse_filename", filename),
    ] {
        add(rules, name, &[PATH], parse);
        add(rules, name, &[PATH, SEPARATOR], parse);
    }
    add(rules, "parse_filename", &[PATH, BOOLEAN], filename);
    add(rules, "parse_filename", &[PATH, BOOLEAN, SEPARATOR], filename);
    rules
        .rule("path_join", &[PATH], |b, call| {
            let paths: Vec<Lane> = call.args.iter().map(Arg::lane).collect();
            let paths = b.pack(&Type::list(Type::Varchar), &paths);
            let join = kernel!(text::path::join(arena, List<Str>) -> Result<Option<&str>, Cause>);
            Ok(b.call(join, &[paths]))
        })
        .variadic(PATH)
        .handles_nulls();
}

fn add(rules: &mut Rules, name: &'static str, params: &[Pattern], parse: &'static Kernel) {
    let lower = move |b: &mut Builder, call: &Call<'_>| {
        let mut args = vec![call.args[0].value];
        let options = parse.signature().params[1..].iter().flatten();
        args.extend(options.map(|ty| option(b, call, ty)));
        b.when(call.args[0].valid, call.result, |b| Ok(b.call(parse, &args)))
    };
    rules.rule(name, params, lower).handles_nulls();
}

/// The option of a type. One that is NULL or left out is the default.
fn option(b: &mut Builder, call: &Call<'_>, ty: &Ty) -> Var {
    match call.args[1..].iter().find(|arg| b.ty(arg.value) == ty) {
        None => b.placeholder(ty.clone()),
        Some(flag) if *ty == Ty::Bool => b.and(flag.valid, flag.value),
        Some(separator) => or_empty(b, separator.lane()),
    }
}
