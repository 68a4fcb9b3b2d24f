//! The function table: each DuckDB overload that the request path serves, and the IR for it.
//!
//! A new function is one function of the runtime, one row in a family's `register`, and one case.

pub(crate) mod cells;
mod cost;
mod data;
pub(crate) mod operand;
pub mod pattern;
pub mod rows;
mod rule;
pub mod series;

pub mod aggregate;
pub(crate) mod generic;
mod hash;
mod json;
mod nested;
mod number;
mod text;
mod time;

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};
use std::sync::LazyLock;

pub use cost::Cost;
pub use data::{BindData, Offsets};
pub use pattern::Pattern;
pub use rule::{Arg, CAST, Call, Lambda, Rule, Rules};
use specgen_ir::error::{Error, Result};
use specgen_ir::types::Type;
pub use specgen_ir::{AnyList, Kernel, kernel, with_int};
use specgen_ir::{Builder, Lane, Var};
pub(crate) use text::indexed;

type Family = (&'static str, fn(&mut Rules));

const FAMILIES: [Family; 7] = [
    ("Numbers", number::register),
    ("Text and bytes", text::register),
    ("Dates and times", time::register),
    ("Hashes", hash::register),
    ("Lists, structs and maps", nested::register),
    ("JSON", json::register),
    ("Any type", generic::register),
];

static RULES: LazyLock<Vec<Rule>> = LazyLock::new(|| {
    let mut rules = Rules::default();
    for (family, register) in FAMILIES {
        rules.family = family;
        register(&mut rules);
    }
    rules.all
});

static BY_NAME: LazyLock<HashMap<&str, Vec<usize>>> = LazyLock::new(|| {
    let mut by_name = HashMap::<_, Vec<_>>::new();
    for (index, rule) in RULES.iter().enumerate() {
        rule.names.iter().for_each(|name| by_name.entry(*name).or_default().push(index));
    }
    by_name
});

thread_local! {
    static REACHED: RefCell<BTreeSet<usize>> = const { RefCell::new(BTreeSet::new()) };
}

/// Every row of the table.
pub fn rules() -> &'static [Rule] {
    &RULES
}

/// The indexes of the rows that this thread has used since it last asked.
pub fn take_reached() -> BTreeSet<usize> {
    REACHED.take()
}

fn find(name: &str, types: &[&Type], result: &Type) -> Option<usize> {
    BY_NAME.get(name)?.iter().copied().find(|&index| RULES[index].accepts(types, result))
}

pub fn has_rule(name: &str, types: &[&Type], result: &Type) -> bool {
    find(name, types, result).is_some() || series::Function::of(name).is_some()
}

/// Whether the overload gives NULL for any NULL argument.
pub fn is_strict(name: &str, types: &[&Type], result: &Type) -> bool {
    find(name, types, result).is_some_and(|index| RULES[index].is_strict)
}

/// Writes the IR for a call, or refuses it by name.
pub fn lower(b: &mut Builder, call: &Call<'_>) -> Result<Lane> {
    let types: Vec<&Type> = call.args.iter().map(|arg| &arg.ty).collect();
    let Some(index) = find(call.name, &types, call.result) else {
        return series::Function::of(call.name).ok_or_else(|| unsupported(call))?.lower(b, call);
    };
    REACHED.with_borrow_mut(|reached| reached.insert(index));
    let rule = &RULES[index];
    let flags = call.args.iter().map(|arg| arg.valid);
    let valid = if rule.is_strict { b.all(flags) } else { Var::TRUE };
    b.when(valid, call.result, |b| {
        for (at, arg) in call.args.iter().enumerate() {
            let is_known = b.value_of(arg.valid).is_some() && b.value_of(arg.value).is_some();
            if !is_known && rule.param(at).is_some_and(|pattern| pattern.is_constant) {
                return Err(call.needs_constant(at));
            }
        }
        (rule.lower)(b, call)
    })
}

/// Calls another function of the table. The arguments must have its overload's exact types.
pub fn apply(b: &mut Builder, name: &str, args: &[Arg], result: &Type) -> Result<Lane> {
    lower(b, &Call { name, args, result, data: &BindData::None, lambda: None })
}

/// `CAST(value AS to)`, or `TRY_CAST`.
pub fn cast(b: &mut Builder, value: &Arg, to: &Type, is_try: bool) -> Result<Lane> {
    if value.ty == *to {
        return Ok(value.lane());
    }
    if value.ty == Type::Null {
        return Ok(b.null(to));
    }
    let args = std::slice::from_ref(value);
    let data = if is_try { &BindData::TryCast } else { &BindData::None };
    let call = Call { name: CAST, args, result: to, data, lambda: None };
    // From JSON, the rule itself makes NULL of all that DuckDB does, and some errors remain.
    if is_try && value.ty != Type::Json { b.attempt(|b| lower(b, &call)) } else { lower(b, &call) }
}

/// The refusal of a call, for a rule that finds that it cannot serve it after all.
pub fn unsupported(call: &Call<'_>) -> Error {
    no_rule(call.name, &Vec::from_iter(call.args.iter().map(|arg| &arg.ty)), call.result)
}

pub fn no_rule(name: &str, types: &[&Type], result: &Type) -> Error {
    let types = types.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ");
    let what = match name {
        CAST => format!("a cast from {types} to {result}"),
        name => format!("`{name}({types})`"),
    };
    let help = match name {
        "approx_quantile" | "reservoir_quantile" => {
            "its answer depends on how DuckDB splits the rows; use `quantile_cont`, in training too"
        }
        _ => "constants and static tables may use all of DuckDB's functions",
    };
    Error::refused(format!("{what} is not supported on values that depend on the request"))
        .help(help)
}
