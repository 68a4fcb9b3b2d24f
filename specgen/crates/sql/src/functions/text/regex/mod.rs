//! Regular expressions. A pattern is compiled at build time, to straight code or to a table.

mod program;
mod scan;
mod syntax;
mod threads;

use specgen_ir::error::{Error, Result};
use specgen_ir::types::Type;
use specgen_ir::{Builder, Cmp, Lane, Var};
use specgen_runtime::__v1::Limit;
use specgen_runtime::{List, Str, TrapKind};

use self::scan::Scan;
use self::syntax::{Flags, Flaw, Look, Node};
use super::concat::or_empty;
use super::edit::split_with;
use crate::functions::pattern::{INTEGER, VARCHAR};
use crate::functions::{Call, Pattern, Rules, kernel};

const REGEX: Pattern = VARCHAR.constant(&[
    r"'(\d+)'",
    r"'^([a-z]+)(.*)$'",
    r"'([A-Z]+)$'",
    r"'(a|ab)(c|bcd)?'",
    r"'\b(\w)'",
    r"'(\s*)'",
    r"'(?i)(é|\pL{2,3}?)'",
]);
const OPTIONS: Pattern = VARCHAR.constant(&["'i'", "'c'", "'s'"]);
const GROUP: Pattern = INTEGER.such_as(&["0", "1", "2"]);
const NAMES: Pattern =
    Pattern::new("VARCHAR[]", |ty| ty.element() == Some(&Type::Varchar)).constant(&["['first']"]);

pub(super) fn register(rules: &mut Rules) {
    let mut add = |names, params: &[Pattern], options, lower: fn(&mut Builder, &Call<'_>) -> _| {
        rules.rule(names, params, lower);
        rules.rule(names, &[params, &[options]].concat(), lower);
    };
    add("regexp_matches", &[VARCHAR, REGEX], OPTIONS, |b, call| matches(b, call, false));
    add("regexp_full_match", &[VARCHAR, REGEX], OPTIONS, |b, call| matches(b, call, true));
    let replacement = VARCHAR.such_as(&["''", "'-'", r"'<\1>'", r"'\0\\'"]);
    let global = VARCHAR.constant(&["'g'", "'gi'", "'c'"]);
    add("regexp_replace", &[VARCHAR, REGEX, replacement], global, replace);
    add("regexp_extract", &[VARCHAR, REGEX], OPTIONS, extract);
    add("regexp_extract", &[VARCHAR, REGEX, NAMES], OPTIONS, extract_struct);
    add("regexp_extract_all", &[VARCHAR, REGEX, GROUP], OPTIONS, extract_all);
    add("regexp_extract_all", &[VARCHAR, REGEX, NAMES], OPTIONS, extract_all_structs);
    rules.rule("regexp_extract_all", &[VARCHAR, REGEX], extract_all);

    let params = [VARCHAR, REGEX, GROUP.constant(GROUP.examples), OPTIONS];
    for params in [&params[..3], &params] {
        rules.rule("regexp_extract", params, extract).handles_nulls();
    }
    for params in [&[VARCHAR, REGEX][..], &[VARCHAR, REGEX, OPTIONS]] {
        let names = "string_split_regex str_split_regex regexp_split_to_array";
        rules.rule(names, params, split).handles_nulls();
    }
}

struct Regex {
    pattern: String,
    node: Node,
    groups: u32,
    options: String,
}

fn refusal(pattern: &str, flaw: Flaw) -> Error {
    Error::refused(format!("the regular expression {pattern:?} cannot be compiled: {flaw}"))
}

impl Regex {
    /// The options are the last argument, if that is text and at `options_from` or later.
    fn of(b: &Builder, call: &Call<'_>, options_from: usize) -> Result<Self> {
        let last = call.args.len() - 1;
        let has_options = last >= options_from && call.args[last].ty == Type::Varchar;
        let options = if has_options { call.constant_text(b, last)? } else { String::new() };
        let mut flags = Flags::default();
        for option in options.chars() {
            match option {
                'c' | 'i' => flags.ignores_case = option == 'i',
                'm' | 'n' | 'p' | 's' => flags.dot_takes_newline = option == 's',
                'l' => flags.is_literal = true,
                _ => {}
            }
        }
        let pattern = call.constant_text(b, 1)?;
        let (node, groups) = syntax::parse(&pattern, flags).map_err(|f| refusal(&pattern, f))?;
        Ok(Self { pattern, node, groups, options })
    }

    fn program(&self, b: &mut Builder, groups: &[u32]) -> Result<Var> {
        let bytes = program::compile(&self.node, groups).map_err(|f| refusal(&self.pattern, f))?;
        Ok(b.literal(&bytes[..]))
    }

    /// A program for the groups up to the one that `highest` may name.
    fn program_up_to(&self, b: &mut Builder, highest: Var) -> Result<Var> {
        let (_, most) = b.range(highest).unwrap_or((0, i128::MAX));
        self.program(b, &Vec::from_iter(0..=most.clamp(0, self.groups.into()) as u32))
    }

    fn lacks(&self, b: &mut Builder, group: Var) -> Var {
        let count = b.int_like(group, self.groups.into());
        b.compare(Cmp::Gt, group, count)
    }

    fn is_match(&self, b: &mut Builder, text: Var) -> Result<Var> {
        if let Some(scan) = Scan::new(&self.node) {
            return Ok(scan.group(b, text, 0).valid);
        }
        if let Some(found) = scan::contains(b, &self.node, text) {
            return Ok(found);
        }
        let is_match = kernel!(text::regex::is_match(work, &str, &[u8]) -> Result<bool, Limit>);
        let args = [text, self.program(b, &[])?];
        Ok(b.call(is_match, &args).value)
    }

    /// A group of the first match, which is NULL if there is none.
    fn first(&self, b: &mut Builder, text: Var, group: u32) -> Result<Lane> {
        if let Some(scan) = Scan::new(&self.node) {
            return Ok(scan.group(b, text, group));
        }
        let extract =
            kernel!(text::regex::extract(work, &str, &[u8]) -> Result<Option<&str>, Limit>);
        let args = [text, self.program(b, &[group])?];
        Ok(b.call(extract, &args))
    }
}

fn matches(b: &mut Builder, call: &Call<'_>, is_whole: bool) -> Result<Lane> {
    let mut regex = Regex::of(b, call, 2)?;
    if is_whole {
        regex.node =
            Node::Sequence(vec![Node::Look(Look::Start), regex.node, Node::Look(Look::End)]);
    }
    Ok(regex.is_match(b, call.args[0].value)?.into())
}

fn extract(b: &mut Builder, call: &Call<'_>) -> Result<Lane> {
    let (text, is_valid) = (call.args[0].value, b.and(call.args[0].valid, call.args[1].valid));
    b.when(is_valid, call.result, |b| {
        let regex = Regex::of(b, call, 2)?;
        let group = match call.args.get(2).filter(|arg| arg.ty == Type::INTEGER) {
            Some(group) if group.valid == Var::FALSE => None,
            Some(_) => u32::try_from(call.constant_int(b, 2)?).ok(),
            None => Some(0),
        };
        let unmatched = if regex.options.contains('k') { text } else { b.literal("") };
        let Some(group) = group.filter(|&group| group <= regex.groups) else {
            return Ok(unmatched.into());
        };
        let found = regex.first(b, text, group)?;
        Ok(b.select(found.valid, found.value, unmatched).into())
    })
}

/// The groups that fill the fields of a struct.
fn named_groups(ty: &Type) -> std::ops::RangeInclusive<u32> {
    1..=if let Type::Struct(fields) = ty { fields.len() as u32 } else { 0 }
}

fn extract_struct(b: &mut Builder, call: &Call<'_>) -> Result<Lane> {
    let (regex, mut fields) = (Regex::of(b, call, 3)?, Vec::new());
    for group in named_groups(call.result) {
        let found = regex.first(b, call.args[0].value, group)?;
        fields.push(or_empty(b, found).into());
    }
    Ok(b.pack(call.result, &fields).into())
}

fn all_matches(b: &mut Builder, text: Var, program: Var, group: Var) -> Var {
    let all = kernel!(text::regex::extract_all(work, &str, &[u8], i32) -> Result<List<Str>, Limit>);
    b.call(all, &[text, program, group]).value
}

fn extract_all(b: &mut Builder, call: &Call<'_>) -> Result<Lane> {
    let regex = Regex::of(b, call, 3)?;
    let group = call.args.get(2).map_or_else(|| b.literal(0_i32), |arg| arg.value);
    let program = regex.program_up_to(b, group)?;
    let all = all_matches(b, call.args[0].value, program, group);
    let (count, none) = (b.length(all), b.literal(0_i64));
    let flags = [regex.lacks(b, group), b.compare(Cmp::Gt, count, none)];
    let is_missed = b.all(flags);
    b.trap_if(is_missed, TrapKind::InvalidInput, "the pattern has no such group");
    Ok(all.into())
}

fn extract_all_structs(b: &mut Builder, call: &Call<'_>) -> Result<Lane> {
    let (regex, mut columns) = (Regex::of(b, call, 3)?, Vec::new());
    let element = call.result.element().unwrap_or(call.result);
    for group in named_groups(element) {
        let (program, second) = (regex.program(b, &[0, group])?, b.literal(1_i32));
        columns.push(all_matches(b, call.args[0].value, program, second));
    }
    let rows = b.map(columns[0], element, |b, index, _| {
        let fields: Vec<Lane> = columns.iter().map(|&column| b.element(column, index)).collect();
        Ok(b.pack(element, &fields).into())
    });
    rows.map(Lane::from)
}

fn replace(b: &mut Builder, call: &Call<'_>) -> Result<Lane> {
    let (regex, replacement) = (Regex::of(b, call, 3)?, call.args[2].value);
    let highest = b.call(kernel!(text::regex::highest_group(&str) -> i32), &[replacement]).value;
    let is_invalid = regex.lacks(b, highest);
    b.trap_if(is_invalid, TrapKind::InvalidInput, "the replacement has an invalid escape");
    let (program, is_global) = (regex.program_up_to(b, highest)?, regex.options.contains('g'));
    let replace =
        kernel!(text::regex::replace(work, &str, &[u8], &str, bool) -> Result<&str, Limit>);
    let args = [call.args[0].value, program, replacement, b.literal(is_global)];
    Ok(b.call(replace, &args))
}

fn split(b: &mut Builder, call: &Call<'_>) -> Result<Lane> {
    split_with(b, call, |b| {
        let args = [call.args[0].value, Regex::of(b, call, 2)?.program(b, &[0])?];
        Ok(b.call(
            kernel!(text::regex::split(work, &str, &[u8]) -> Result<List<Str>, Limit>),
            &args,
        ))
    })
}
